// From repeated records, such as the plots of a field trial, to one value for each line.
//
//   y = environment + covariates b + line + line:environment + blocks + e
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Labels count from 0, and everything has an entry for each record.
struct TrialDesign {
  std::span<const int> lines, environments;
  std::vector<std::vector<int>> blocks = {};  ///< A random factor each. Labels must differ between environments.
  MatrixView covariates = {};                 ///< Fixed, as the environments are.
};

struct LineValues {
  Matrix values;     ///< Lines by traits, in the average environment. NaN for a line with no record.
  Matrix errors;     ///< The variance of each value's error, about the mean error of all lines.
  Matrix variances;  ///< Rows: line, line:environment, residual, and then each factor of blocks.
  /// The line variance over itself plus the mean of `errors`. NaN, as the variances are, if no line is repeated.
  std::vector<double> heritability;
  std::vector<char> converged;
};

/// Estimates each trait's variances by REML with lines random, and then its line values with lines fixed (BLUEs).
/// The interaction is 0 unless some lines are repeated within environments and some across them. NaN marks a missing
/// record. O(records + p^3) for each of about ten steps, with p environments, blocks and covariates.
/// Throws std::invalid_argument also if shared lines do not connect all environments that have a trait.
LOCUSNET_API LineValues line_values(const TrialDesign& design, MatrixView records, const Context& context = {});

}  // namespace locusnet
