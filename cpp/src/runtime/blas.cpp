#include "runtime/blas.hpp"

#include <climits>
#include <cmath>
#include <type_traits>
#include <vector>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

#ifdef LOCUSNET_BLAS_PREFIX
#define LOCUSNET_PASTE(prefix, name) prefix##name
#define LOCUSNET_JOIN(prefix, name) LOCUSNET_PASTE(prefix, name)
#define LOCUSNET_LINKED(name) LOCUSNET_JOIN(LOCUSNET_BLAS_PREFIX, name)
extern "C" {
std::remove_pointer_t<decltype(locusnet::BlasRoutines<float>::gemm)> LOCUSNET_LINKED(sgemm_);
std::remove_pointer_t<decltype(locusnet::BlasRoutines<float>::syrk)> LOCUSNET_LINKED(ssyrk_);
std::remove_pointer_t<decltype(locusnet::BlasRoutines<double>::gemm)> LOCUSNET_LINKED(dgemm_);
std::remove_pointer_t<decltype(locusnet::BlasRoutines<double>::syrk)> LOCUSNET_LINKED(dsyrk_);
std::remove_pointer_t<locusnet::Blas::Lapack> LOCUSNET_LINKED(dpotrf_), LOCUSNET_LINKED(dpotri_);
std::remove_pointer_t<decltype(locusnet::Blas::syevd)> LOCUSNET_LINKED(dsyevd_);
}
#else
#define LOCUSNET_LINKED(name) nullptr
#endif

namespace locusnet {
namespace {

Blas table = {{LOCUSNET_LINKED(sgemm_), LOCUSNET_LINKED(ssyrk_)},
              {LOCUSNET_LINKED(dgemm_), LOCUSNET_LINKED(dsyrk_)},
              LOCUSNET_LINKED(dpotrf_),
              LOCUSNET_LINKED(dpotri_),
              LOCUSNET_LINKED(dsyevd_)};

template <class T>
const BlasRoutines<T>& routines() {
  require(table.full.gemm, "no BLAS is set: call set_blas first");
  if constexpr (std::is_same_v<T, float>) {
    return table.single;
  } else {
    return table.full;
  }
}

int narrow(Index size) {
  require(size <= INT_MAX, "a matrix dimension exceeds the BLAS's 32-bit integers");
  return static_cast<int>(size);
}

template <class T>
void gemm(const char* transpose_a, Index rows, Index cols, Index depth, T factor, const T* a, Index a_stride,
          const T* b, Index b_stride, T* out, Index out_stride) {
  if (rows == 0 || cols == 0) return;
  const int m = narrow(rows), n = narrow(cols), k = narrow(depth);
  const int lda = narrow(a_stride), ldb = narrow(std::max<Index>(b_stride, 1)), ldc = narrow(out_stride);
  const T zero = 0;
  routines<T>().gemm(transpose_a, "N", &m, &n, &k, &factor, a, &lda, b, &ldb, &zero, out, &ldc);
}

// Wide tiles are faster; narrow ones share a small matrix more evenly between threads.
Index tile_width(Index cols) { return cols > 2048 ? 512 : 256; }

template <class T>
void mirror_tile(T* out, Index stride, Index first_row, Index rows, Index first_col, Index cols) {
  constexpr Index strip = 16;
  for (Index start = first_col; start < first_col + cols; start += strip) {
    const Index end = std::min(start + strip, first_col + cols);
    for (Index i = std::max(first_row, start + 1); i < first_row + rows; ++i) {
      for (Index j = start; j < std::min(end, i); ++j) out[i * stride + j] = out[j * stride + i];
    }
  }
}

}  // namespace

void set_blas(const Blas& blas) {
  require(blas.single.gemm && blas.single.syrk && blas.full.gemm && blas.full.syrk && blas.potrf && blas.potri,
          "the BLAS table lacks a routine");
  table = blas;
  if (!table.syevd) table.syevd = LOCUSNET_LINKED(dsyevd_);
}

template <class T>
void cross_product(View<T> a, View<T> b, Index first_row, Index depth, T* out, Index stride, T factor) {
  gemm("T", a.cols, b.cols, depth, factor, a.data + first_row, a.rows, b.data + first_row, b.rows, out, stride);
}

template <class T>
void cross_product(View<T> a, View<T> b, T* out, Index stride, T factor, const Context& context) {
  const Index width = tile_width(std::max(a.cols, b.cols)), down = (a.cols + width - 1) / width;
  parallel_for(context, "", down * ((b.cols + width - 1) / width), [&](Index tile) {
    const Index i = tile % down * width, j = tile / down * width;
    cross_product(a.columns(i, std::min(width, a.cols - i)), b.columns(j, std::min(width, b.cols - j)),
                  out + j * stride + i, stride, factor);
  });
}

template <class T>
void gram(View<T> a, T* out, Index stride, T factor, const Context& context) {
  const Index width = tile_width(a.cols);
  std::vector<std::pair<Index, Index>> tiles;  // The cheaper diagonal ones last, to even out the threads.
  for (Index j = 0; j < a.cols; j += width) {
    for (Index i = j + width; i < a.cols; i += width) tiles.emplace_back(i, j);
  }
  for (Index j = 0; j < a.cols; j += width) tiles.emplace_back(j, j);
  parallel_for(context, "", std::ssize(tiles), [&](Index tile) {
    const auto [i, j] = tiles[tile];
    const Index rows = std::min(width, a.cols - i), cols = std::min(width, a.cols - j);
    if (i == j) {
      const int n = narrow(cols), k = narrow(a.rows), ldc = narrow(stride);
      const T zero = 0;
      routines<T>().syrk("L", "T", &n, &k, &factor, a.col(j), &k, &zero, out + j * stride + j, &ldc);
    } else {
      cross_product(a.columns(i, rows), a.columns(j, cols), out + j * stride + i, stride, factor);
    }
    mirror_tile(out, stride, i, rows, j, cols);
  });
}

void product(MatrixView a, MatrixView b, Index first_row, double* out, const Context& context) {
  const Index width = 512, down = (a.rows + width - 1) / width;
  parallel_for(context, "", down * ((b.cols + width - 1) / width), [&](Index tile) {
    const Index i = tile % down * width, j = tile / down * width;
    gemm("N", std::min(width, a.rows - i), std::min(width, b.cols - j), a.cols, 1.0, a.data + i, a.rows,
         b.col(j) + first_row, b.rows, out + j * a.rows + i, a.rows);
  });
}

Matrix times(MatrixView a, MatrixView b, const Context& context) {
  Matrix result(a.rows, b.cols);
  product(a, b, 0, result.col(0), context);
  return result;
}

Matrix transposed_times(MatrixView a, MatrixView b, const Context& context) {
  Matrix result(a.cols, b.cols);
  if (a.data == b.data && a.cols == b.cols) {
    gram(a, result.col(0), a.cols, 1.0, context);
  } else {
    cross_product(a, b, result.col(0), a.cols, 1.0, context);
  }
  return result;
}

void residualise(MatrixView basis, Matrix& columns, const Context& context) {
  if (basis.cols == 0) return;
  const Matrix fitted = times(basis, transposed_times(basis, columns, context), context);
  axpy(-1, fitted.col(0), columns.col(0), columns.rows() * columns.cols());
}

std::vector<double> eigendecompose(Matrix& symmetric) {
  require(table.syevd, "no BLAS is set: call set_blas first");
  const int n = narrow(symmetric.rows());
  std::vector<double> values(n);
  if (n == 0) return values;
  const int doubles = narrow(1 + 64 * Index{n} + 2 * Index{n} * n), integers = narrow(3 + 5 * Index{n});
  Matrix work(doubles, 1);
  std::vector<int> integer_work(integers);
  int failed = 0;
  table.syevd("V", "L", &n, symmetric.col(0), &n, values.data(), work.col(0), &doubles, integer_work.data(), &integers,
              &failed);
  require(!failed, "the eigenvalues did not converge");
  return values;
}

std::optional<double> log_determinant(Matrix& symmetric) {
  require(table.potrf, "no BLAS is set: call set_blas first");
  const int n = narrow(symmetric.rows());
  int failed = 0;
  if (n > 0) table.potrf("L", &n, symmetric.col(0), &n, &failed);
  double log_det = 0;
  for (int j = 0; j < n; ++j) log_det += 2 * std::log(symmetric(j, j));
  return failed || !std::isfinite(log_det) ? std::nullopt : std::optional(log_det);
}

std::optional<double> invert_definite(Matrix& symmetric) {
  const std::optional<double> log_det = log_determinant(symmetric);
  const int n = narrow(symmetric.rows());
  if (int failed = 0; log_det && n > 0) table.potri("L", &n, symmetric.col(0), &n, &failed);
  mirror_tile(symmetric.col(0), n, 0, n, 0, n);
  return log_det;
}

bool solve_definite(Matrix& symmetric, double* b) {
  if (!log_determinant(symmetric)) return false;
  const Index n = symmetric.rows();
  const auto below = [&](Index j) { return symmetric.col(j) + j + 1; };  // Of the Cholesky factor's diagonal.
  for (Index j = 0; j < n; ++j) axpy(-(b[j] /= symmetric(j, j)), below(j), b + j + 1, n - j - 1);
  for (Index j = n - 1; j >= 0; --j) b[j] = (b[j] - dot(below(j), b + j + 1, n - j - 1)) / symmetric(j, j);
  return true;
}

template void cross_product(View<float>, View<float>, Index, Index, float*, Index, float);
template void cross_product(View<double>, View<double>, Index, Index, double*, Index, double);
template void cross_product(View<double>, View<double>, double*, Index, double, const Context&);
template void cross_product(View<float>, View<float>, float*, Index, float, const Context&);
template void gram(View<float>, float*, Index, float, const Context&);
template void gram(View<double>, double*, Index, double, const Context&);

}  // namespace locusnet
