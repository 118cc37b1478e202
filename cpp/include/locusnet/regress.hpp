// Many small regressions among the columns of one matrix.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

struct Equation {
  int response = 0;
  std::vector<int> predictors = {};
};

/// One entry for each predictor: NaN if the earlier ones determine it, or if no degree of freedom is left.
struct Estimates {
  std::vector<double> coef, se, partial_r;
  Index df = 0;
};

/// Least squares on centred columns. `df_used` counts the degrees of freedom that centring and covariates took.
/// An equation leaves out the rows in which one of its columns is NaN.
/// With `robust`, a standard error is the larger of the usual one and the sandwich estimate HC3.
/// O(n k^2) for an equation of k predictors.
LOCUSNET_API std::vector<Estimates> regress(MatrixView data, std::span<const Equation> equations, Index df_used,
                                            bool robust = false, const Context& context = {});

/// Column j holds the correlation of equation j's response with each column of `data`, given its predictors
/// (for a predictor: given the others). The p columns are centred and complete. O(n p^2), and O(p k^2) an equation.
LOCUSNET_API Matrix partial_correlations(MatrixView data, std::span<const Equation> equations,
                                         const Context& context = {});

}  // namespace locusnet
