// Choosing lines, and taking the covariates out over just those.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "locusnet/adjust.hpp"
#include "locusnet/traits.hpp"
#include "runtime/require.hpp"

namespace locusnet {

inline void require_aligned(const TraitData& data) {
  const auto fits = [&](MatrixView part) { return part.cols == 0 || part.rows == data.traits.rows; };
  require(fits(data.markers) && fits(data.covariates), "markers, traits and covariates must have the same rows");
}

inline TableView as_table(MatrixView matrix) { return {matrix.data, matrix.rows, matrix.cols}; }

inline Matrix zeros(Index rows, Index cols) {
  Matrix matrix(rows, cols);
  std::fill_n(matrix.col(0), rows * cols, 0.0);
  return matrix;
}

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

inline Matrix take_rows(MatrixView matrix, std::span<const int> rows) {
  Matrix part(std::ssize(rows), matrix.cols);
  for (Index j = 0; j < matrix.cols; ++j) {
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = matrix(rows[i], j);
  }
  return part;
}

}  // namespace locusnet
