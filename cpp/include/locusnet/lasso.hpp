// Cross-validated sparse regression of many responses on one design, and the EBIC-selected refit drawn from it.
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Each row's fold, at random and as evenly as can be, for `count` from 2 to `rows`. Any other labels from 0 will do
/// as folds, if each holds out a row and leaves two: keep relatives in one fold.
LOCUSNET_API std::vector<int> deal_folds(Index rows, int count = 10, std::uint64_t seed = 0);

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
  double l1_ratio = 1;     ///< Above 0, and at most 1.
  std::vector<Link> links = {};
};

struct LassoOptions {
  Penalty penalty = {};
  int path_length = 100;            ///< The most penalties to try.
  double smallest_ratio = 0.01;     ///< The last penalty over the first, on a log grid.
  bool stop_early = true;           ///< End the path once the held-out error has clearly passed its minimum.
  bool one_standard_error = false;  ///< Take the largest penalty within one standard error of the minimum.
  /// The `covariate_basis` that x and y were adjusted for, if any. It keeps the adjustment from passing the training
  /// rows' fit on to the held-out rows, and counts as degrees of freedom used.
  MatrixView basis = {};
  bool keep_held_out = false;  ///< Fill in LassoFit::held_out.
  /// For `stop_early`: by how many parts in n the error must have risen, and about over how many penalties. Those past
  /// the minimum cost most. The default almost always finds the lowest minimum, and 0.5 finds one that predicts as
  /// well.
  double patience = 2.5;
};

/// The columns that one response may use. By default: all, as one kind.
struct Candidates {
  std::vector<int> cis = {};    ///< Sorted. Never screened, and penalised apart from the others in the refit.
  bool all_trans = true;        ///< Otherwise only those in `trans`.
  std::vector<int> trans = {};  ///< Sorted.
  /// How many distinct ones there were of each kind before any screening, which sets their penalties. 0: as given.
  Index cis_count = 0, trans_count = 0;
  double screen = 0;  ///< For the lasso: the |r| that a trans column must reach, as in `screen_columns`.
};

struct SparseFit {
  std::vector<int> columns;  ///< Ascending.
  std::vector<double> coef;  ///< Per unit of the columns as given.
};

struct LassoFit {
  std::vector<double> penalties;      ///< As far as the path ran.
  std::vector<double> errors;         ///< Held-out mean squared error at each.
  int chosen = 0;                     ///< An index in those two.
  std::vector<double> held_out = {};  ///< With `keep_held_out`: each row's held-out residual at the chosen penalty.
  SparseFit lasso;                    ///< On all rows, at the chosen penalty.
  SparseFit strict;                   ///< The refit: least squares on the terms of `lasso` that the extended BIC keeps.
  std::vector<double> strict_se;      ///< Standard errors, with no allowance for the selection.
  double strict_r2 = 0;
  bool converged = true;
};

/// Minimises the objective of Penalty for each column of `y` on `x`, with an intercept, at the lambda of least held-out
/// error. The columns may be in any units. `candidates` is empty or has one entry for each response.
/// Each penalty and fold costs at most O(n m) a response, and mostly far less.
LOCUSNET_API std::vector<LassoFit> cross_validate_lasso(MatrixView x, MatrixView y, std::span<const int> folds,
                                                        const LassoOptions& options = {},
                                                        std::span<const Candidates> candidates = {},
                                                        const Context& context = {});

struct ScreenedPair {
  int response, column;
  double r;  ///< On all rows.
};

/// The pairs whose |r| on all n rows, or a fold's k, reaches `threshold` times sqrt(n / k). There may be no folds,
/// which is faster. `basis` is as in LassoOptions. The pairs ascend by response, and then by column. O(n m p), mostly
/// in bytes or single precision, though the result is exact.
LOCUSNET_API std::vector<ScreenedPair> screen_columns(MatrixView x, MatrixView y, std::span<const int> folds,
                                                      double threshold, MatrixView basis = {},
                                                      const Context& context = {});

}  // namespace locusnet
