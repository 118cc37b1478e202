#include "model/error_contrasts.hpp"

#include <cmath>

#include "locusnet/adjust.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// The margin keeps rounding from choosing among equal rows, as those of one batch are.
Index most_leveraged(MatrixView span) {
  std::vector<double> leverage(span.rows);
  for (Index k = 0; k < span.cols; ++k) {
    for (Index i = 0; i < span.rows; ++i) leverage[i] += span(i, k) * span(i, k);
  }
  const double bound = std::ranges::max(leverage) * (1 - 1e-6);
  return std::ranges::find_if(leverage, [&](double own) { return own >= bound; }) - leverage.begin();
}

void set_square_length(double* column, Index n, double wanted) {
  scale(column, n, std::sqrt(wanted / dot(column, column, n)));
}

}  // namespace

// Householder's QR with pivoting by rows. It depends on the span of the covariates, and not on their coding.
ErrorContrasts::ErrorContrasts(MatrixView basis, Index n) : kept_(n) {
  std::iota(kept_.begin(), kept_.end(), 0);
  if (basis.cols == 0) return;
  require_rows(basis, n, "the basis"), require_finite(basis, "the basis");
  require(basis.cols < n, "the covariates must be fewer than the rows");
  require(std::abs(std::abs(std::reduce(basis.col(0), basis.col(1))) / std::sqrt(n) - 1) < 1e-6,
          "the basis must come from covariate_basis");
  const Index count = basis.cols - 1;
  if (count == 0) return;

  mirrors_ = Matrix(n, count + 1, 0.0);
  Matrix left(n, count);
  std::copy_n(basis.col(1), n * count, left.col(0));
  for (Index step = 0; step < count; ++step) {
    const Index pivot = most_leveraged(left);
    double* mirror = mirrors_.col(step);
    for (Index k = 0; k < count; ++k) axpy(left(pivot, k), left.col(k), mirror, n);
    set_square_length(mirror, n, 1);
    mirror[pivot] += 1;
    set_square_length(mirror, n, 2);
    for (Index k = 0; k < count; ++k) {
      project_out(mirrors_.view().columns(step, 1), left.col(k));
      left(pivot, k) = 0;
    }
    std::erase(kept_, pivot);
  }

  // The last mirror turns what became of the intercept into a constant on the kept rows.
  double* last = mirrors_.col(count);
  std::fill_n(last, n, 1 / std::sqrt(n));
  project_out(mirrors_.view().columns(0, count), last);
  for (const int row : kept_) last[row] += 1 / std::sqrt(n - count);
  set_square_length(last, n, 2);
}

void ErrorContrasts::rotate(double* column) const {
  const Index n = mirrors_.rows();
  project_out(mirrors_, column);
  scale(column, n, std::sqrt(static_cast<double>(kept_.size()) / n));
}

void ErrorContrasts::rotate_back(double* column) const {
  const Index n = mirrors_.rows();
  for (Index k = mirrors_.cols() - 1; k >= 0; --k) project_out(mirrors_.view().columns(k, 1), column);
  scale(column, n, std::sqrt(n / static_cast<double>(kept_.size())));
}

Rotated error_contrasts(MatrixView adjusted, MatrixView basis) {
  require_rows(adjusted, adjusted.rows, "the columns");
  const ErrorContrasts contrasts(basis, adjusted.rows);
  Rotated rotated = {Matrix(std::ssize(contrasts.kept()), adjusted.cols), contrasts.kept()};
  std::vector<double> column(adjusted.rows);
  for (Index j = 0; j < adjusted.cols; ++j) {
    std::ranges::copy(adjusted.column(j), column.begin());
    if (contrasts.rotates()) contrasts.rotate(column.data());
    std::ranges::transform(rotated.rows, rotated.values.col(j), [&](int row) { return column[row]; });
  }
  return rotated;
}

}  // namespace locusnet
