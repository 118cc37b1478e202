// Cross-validated sparse regression of many responses on one design, and the strict fit drawn from it.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Adds weight (b[first] - sign b[second])^2 to the quadratic penalty.
struct Link {
  int first = 0, second = 0;
  double weight = 1, sign = 1;
};

/// The objective, on columns standardised over the training rows, is
///   |y - X b|^2 / 2n + sum_j P(|b_j|; lambda l1_ratio) + lambda (1 - l1_ratio) Q(b) / 2
/// with Q the sum over `links` or, if there are none, |b|^2. A further ridge of 1e-7 makes the solution unique
/// under perfect linkage, and so independent of column order.
struct Penalty {
  enum class Shape { lasso, mcp, scad };
  Shape shape = Shape::lasso;
  double concavity = 3.7;  ///< The gamma of MCP and SCAD.
  double l1_ratio = 1;
  std::vector<Link> links = {};
};

struct LassoOptions {
  Penalty penalty = {};
  int path_length = 100;
  double smallest_ratio = 0.01;     ///< The last penalty over the first, on a log grid.
  bool stop_early = true;           ///< End the path once the held-out error has clearly passed its minimum.
  bool one_standard_error = false;  ///< Take the largest penalty within one standard error of the minimum.
  Index covariates = 0;             ///< Degrees of freedom already spent, besides the intercept.
  Index gram_limit = 20'000;        ///< The most columns for which the Gram matrix (4 m^2 bytes) is formed.
  bool keep_held_out = false;
};

/// The columns that one response may use. By default: all, as one kind.
struct Candidates {
  std::vector<int> cis = {};    ///< Sorted. Never screened, and priced apart from the others in the strict fit.
  bool all_trans = true;        ///< Otherwise only those in `trans`.
  std::vector<int> trans = {};  ///< Sorted.
  double screen = 0;            ///< A trans column enters a fit only if it passes this on the training rows.
  Index trans_count = 0;        ///< Trans candidates before any screening; 0 means as many as were given.
};

struct SparseFit {
  std::vector<int> columns;  ///< Ascending.
  std::vector<double> coef;  ///< Per unit of the columns as given.
};

struct LassoFit {
  std::vector<double> penalties;  ///< As far as the path ran.
  std::vector<double> errors;     ///< Held-out mean squared error at each.
  int chosen = 0;
  std::vector<double> held_out = {};  ///< With `keep_held_out`: each row's held-out residual at the chosen penalty.
  SparseFit lasso;                    ///< On all rows, at the chosen penalty.
  SparseFit strict;                   ///< Least squares after backward elimination from `lasso` by the extended BIC.
  std::vector<double> strict_se;
  double strict_r2 = 0;
  bool converged = true;
};

/// Fits each column of `y` on `x`, with an intercept. `folds` numbers each row's fold from 0.
/// `candidates` is empty or has one entry for each response.
/// Throws std::invalid_argument on mismatched shapes, empty folds or options out of range.
LOCUSNET_API std::vector<LassoFit> cross_validate_lasso(MatrixView x, MatrixView y, std::span<const int> folds,
                                                        const LassoOptions& options = {},
                                                        std::span<const Candidates> candidates = {},
                                                        const Context& context = {});

/// For each response, the columns whose |r| on all n rows, or a fold's k, reaches `threshold` times sqrt(n / k).
LOCUSNET_API std::vector<std::vector<int>> screen_columns(MatrixView x, MatrixView y, std::span<const int> folds,
                                                          double threshold, const Context& context = {});

}  // namespace locusnet
