// Parts of matrices, as copies, and small operations on their columns.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "runtime/simd.hpp"

namespace locusnet {

inline MatrixView as_column(std::span<const double> values) { return {values.data(), std::ssize(values), 1}; }

inline std::vector<int> indices_between(Index first, Index last) {
  std::vector<int> indices(last - first);
  std::iota(indices.begin(), indices.end(), static_cast<int>(first));
  return indices;
}

inline std::vector<int> all_below(Index count) { return indices_between(0, count); }

inline Matrix copy_of(MatrixView matrix) {
  Matrix copy(matrix.rows, matrix.cols);
  std::copy_n(matrix.data, matrix.rows * matrix.cols, copy.col(0));
  return copy;
}

inline Dense<float> in_single_precision(MatrixView matrix) {
  Dense<float> copy(matrix.rows, matrix.cols);
  std::transform(matrix.data, matrix.col(matrix.cols), copy.col(0), [](double x) { return static_cast<float>(x); });
  return copy;
}

inline Matrix transposed(MatrixView matrix) {
  constexpr Index strip = 16;  // Columns at a time, so that whole cache lines are written.
  Matrix result(matrix.cols, matrix.rows);
  for (Index first = 0; first < matrix.cols; first += strip) {
    for (Index i = 0; i < matrix.rows; ++i) {
      for (Index j = first; j < std::min(first + strip, matrix.cols); ++j) result(j, i) = matrix(i, j);
    }
  }
  return result;
}

inline Matrix side_by_side(MatrixView left, MatrixView right) {
  Matrix both(left.rows, left.cols + right.cols);
  std::copy_n(right.data, left.rows * right.cols, std::copy_n(left.data, left.rows * left.cols, both.col(0)));
  return both;
}

inline Matrix take_rows(MatrixView matrix, std::span<const int> rows) {
  Matrix part(std::ssize(rows), matrix.cols);
  for (Index j = 0; j < matrix.cols; ++j) {
    std::ranges::transform(rows, part.col(j), [column = matrix.col(j)](int i) { return column[i]; });
  }
  return part;
}

inline Matrix take_columns(MatrixView matrix, std::span<const int> columns) {
  Matrix part(matrix.rows, std::ssize(columns));
  for (Index j = 0; j < part.cols(); ++j) std::copy_n(matrix.col(columns[j]), matrix.rows, part.col(j));
  return part;
}

/// The same rows and columns of a square matrix.
inline Matrix take_block(MatrixView matrix, std::span<const int> members) {
  Matrix part(std::ssize(members), std::ssize(members));
  for (Index j = 0; j < part.cols(); ++j) {
    std::ranges::transform(members, part.col(j), [column = matrix.col(members[j])](int i) { return column[i]; });
  }
  return part;
}

inline std::vector<double> diagonal_of(MatrixView matrix) {
  std::vector<double> diagonal(matrix.cols);
  for (Index j = 0; j < matrix.cols; ++j) diagonal[j] = matrix(j, j);
  return diagonal;
}

inline void centre(double* column, Index n) {
  std::for_each_n(column, n, [mean = std::reduce(column, column + n) / n](double& value) { value -= mean; });
}

inline void scale(double* column, Index n, double factor) { simd->scale(column, factor, n); }

inline void scale_rows(Matrix& matrix, std::span<const double> factors) {
  for (Index j = 0; j < matrix.cols(); ++j) {
    std::transform(factors.begin(), factors.end(), matrix.col(j), matrix.col(j), std::multiplies());
  }
}

/// Gives each column that is not 0 a mean square of 1.
inline void standardise_lengths(Matrix& matrix) {
  const Index n = matrix.rows();
  for (Index j = 0; j < matrix.cols(); ++j) {
    if (const double squares = dot(matrix.col(j), matrix.col(j), n); squares > 0) {
      scale(matrix.col(j), n, std::sqrt(n / squares));
    }
  }
}

/// Reorders the values.
inline double median(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Takes from `column` its part along each column of an orthonormal basis in turn.
inline void project_out(MatrixView basis, double* column) {
  for (Index k = 0; k < basis.cols; ++k) axpy(-dot(basis.col(k), column, basis.rows), basis.col(k), column, basis.rows);
}

/// Of independent columns, by Gram and Schmidt.
inline void orthonormalise(Matrix& columns) {
  for (Index k = 0; k < columns.cols(); ++k) {
    // The second pass restores what rounding took from orthogonality.
    for (int pass = 0; pass < 2; ++pass) project_out(columns.view().columns(0, k), columns.col(k));
    scale(columns.col(k), columns.rows(), 1 / std::sqrt(dot(columns.col(k), columns.col(k), columns.rows())));
  }
}

}  // namespace locusnet
