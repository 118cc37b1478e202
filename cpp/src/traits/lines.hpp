// What the trait kernels share: checking the data, and choosing lines.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "locusnet/adjust.hpp"
#include "locusnet/traits.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {

inline void require_aligned(const TraitData& data) {
  require_finite_or_missing(data.traits, "the traits");
  require_rows(data.markers, data.traits.rows, "the markers");
  require_rows(data.covariates, data.traits.rows, "the covariates");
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
