// Large matrix products, in float or double. The parallel ones use fixed tiles, so threads change no bits.
#pragma once

#include <optional>
#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// out = a'b over `depth` rows from `first_row` on; `stride` separates the columns of `out`.
template <class T>
void cross_product(View<T> a, View<T> b, Index first_row, Index depth, T* out, Index stride, T factor = 1);

template <class T>
void cross_product(View<T> a, View<T> b, T* out, Index stride, T factor = 1) {
  cross_product(a, b, 0, a.rows, out, stride, factor);
}

/// out = factor a'b, in parallel.
template <class T>
void cross_product(View<T> a, View<T> b, T* out, Index stride, T factor, const Context& context);

/// out = factor a'a, both triangles, in parallel.
template <class T>
void gram(View<T> a, T* out, Index stride, T factor, const Context& context);

/// out = a b over the rows of b from `first_row` on, in parallel.
void product(MatrixView a, MatrixView b, Index first_row, double* out, const Context& context);

/// a b and a'b, in parallel.
Matrix times(MatrixView a, MatrixView b, const Context& context = {});
Matrix transposed_times(MatrixView a, MatrixView b, const Context& context = {});

/// Takes from the columns their parts along an orthonormal basis.
void residualise(MatrixView basis, Matrix& columns, const Context& context = {});

/// The ascending eigenvalues of a large symmetric matrix, which becomes its eigenvectors.
std::vector<double> eigendecompose(Matrix& symmetric);

/// The log determinant of a symmetric matrix, or nothing if it is not positive definite. It spoils the matrix.
std::optional<double> log_determinant(Matrix& symmetric);

/// The same, and the matrix becomes its inverse.
std::optional<double> invert_definite(Matrix& symmetric);

/// Overwrites b with the solution of A x = b, unless A is not positive definite. It spoils the matrix.
bool solve_definite(Matrix& symmetric, double* b);

}  // namespace locusnet
