// What the trait kernels share: checking the data, and choosing lines.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "locusnet/adjust.hpp"
#include "locusnet/reml.hpp"
#include "locusnet/traits.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {

inline void require_aligned(const TraitData& data) {
  require_finite_or_missing(data.traits, "the traits");
  require_rows(data.markers, data.traits.rows, "the markers");
  require_rows(data.covariates, data.traits.rows, "the covariates");
}

inline void require_options(const TraitOptions& options, const TraitData& data) {
  require(options.tiers.empty() || std::ssize(options.tiers) == data.traits.cols,
          "give a tier for every trait or for none");
  require(options.gamma >= 0 && std::isfinite(options.gamma), "gamma must be finite, and not negative");
}

inline void require_model(const MixedModel& model, std::span<const double> response) {
  const Index rows = std::ssize(model.eigenvalues);
  require_rows(as_column(response), rows, "the response"), require_finite(as_column(response), "the response");
  require_rows(model.fixed, rows, "the fixed effects"), require_finite(model.fixed, "the fixed effects");
  require(std::ranges::all_of(model.eigenvalues, [](double value) { return value >= 0 && std::isfinite(value); }),
          "an eigenvalue is negative or not finite");
  require(model.samples > model.fixed.cols + 1, "the fixed effects leave too few degrees of freedom");
}

inline TableView as_table(MatrixView matrix) { return {matrix.data, matrix.rows, matrix.cols}; }

/// The rows in which some column has a value.
inline std::vector<int> rows_with_values(MatrixView matrix) {
  std::vector<int> rows;
  for (int i = 0; i < matrix.rows; ++i) {
    Index j = 0;
    while (j < matrix.cols && std::isnan(matrix(i, j))) ++j;
    if (j < matrix.cols) rows.push_back(i);
  }
  return rows;
}

}  // namespace locusnet
