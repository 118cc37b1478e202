#include "locusnet/prediction.hpp"

#include "model/heritability_curve.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

constexpr Index block = 48;

// Of the upper triangle of a diagonal block, in place; the rest of the block becomes 0.
void invert_block(Matrix& upper, Index first, Index size) {
  const auto at = [&](Index i, Index j) -> double& { return upper(first + i, first + j); };
  for (Index j = 0; j < size; ++j) {
    at(j, j) = 1 / at(j, j);
    for (Index i = 0; i < j; ++i) {
      double sum = 0;
      for (Index k = i; k < j; ++k) sum += at(i, k) * at(k, j);
      at(i, j) = -sum * at(j, j), at(j, i) = 0;
    }
  }
}

}  // namespace

Heritability reml_with_many_effects(const MixedModel& model, std::span<const double> response, const Context& context) {
  require_model(model, response);
  const Index n = std::ssize(response), c = model.fixed.cols;
  const HeritabilityCurve curve(std::ranges::max(model.eigenvalues));
  const Matrix both = side_by_side(model.fixed, as_column(response));
  HeritabilityCurve::Values deviances;
  parallel_for(context, "", HeritabilityCurve::points, [&](Index point) {
    std::vector<double> scales;
    double log_det = 0;
    for (const double value : model.eigenvalues) {
      const double variance = 1 + curve.ratio(static_cast<int>(point)) * value;
      scales.push_back(1 / std::sqrt(variance)), log_det += std::log(variance);
    }
    Matrix white(n, c + 1);
    for (Index j = 0; j <= c; ++j) std::ranges::transform(both.column(j), scales, white.col(j), std::multiplies());
    Matrix products = transposed_times(white, white);
    // The last pivot of the Cholesky factor is the root of the residual sum of squares.
    const std::optional<double> all = log_determinant(products);
    require(all.has_value(), "a fixed effect is redundant, or they determine the response");
    deviances[point] = log_det + *all + 2 * (model.samples - c - 1) * std::log(products(c, c));
  });
  return curve.minimum(deviances);
}

PredictionErrors::PredictionErrors(MatrixView covariance, MatrixView fixed, std::span<const double> average)
    : average_(average.begin(), average.end()) {
  require_rows(covariance, covariance.rows, "the covariance"), require_finite(covariance, "the covariance");
  require(covariance.cols == 1 || covariance.cols == covariance.rows, "the covariance must be square, or one column");
  require_rows(fixed, covariance.rows, "the fixed effects"), require_finite(fixed, "the fixed effects");
  require(fixed.cols == std::ssize(average), "give an average for each fixed effect");
  const Index n = covariance.rows;
  root_ = copy_of(covariance);
  if (covariance.cols == 1) {
    require(std::ranges::min(covariance.column(0)) > 0, "the covariance is not positive definite");
    std::for_each_n(root_.col(0), n, [](double& value) { value = 1 / std::sqrt(value); });
  } else {
    require(log_determinant(root_).has_value(), "the covariance is not positive definite");
    root_ = transposed(root_);
    for (Index first = 0; first < n; first += block) invert_block(root_, first, std::min(block, n - first));
  }

  fixed_ = fixed.cols ? copy_of(fixed) : Matrix(n, 0);
  whiten(fixed_.col(0), fixed.cols);
  for (Index j = 0; j < fixed.cols; ++j) {
    for (Index k = 0; k < j; ++k) {
      const double along = dot(fixed_.col(k), fixed_.col(j), n);
      axpy(-along, fixed_.col(k), fixed_.col(j), n), average_[j] -= along * average_[k];
    }
    const double length = std::sqrt(dot(fixed_.col(j), fixed_.col(j), n));
    require(length > 0, "a fixed effect is redundant");
    scale(fixed_.col(j), n, 1 / length), average_[j] /= length;
  }
}

// Forward substitution, a block of rows at a time.
void PredictionErrors::whiten(double* columns, Index count) const {
  const Index n = root_.rows();
  if (root_.cols() == 1) {
    for (double* column = columns; column < columns + count * n; column += n) {
      std::transform(column, column + n, root_.col(0), column, std::multiplies());
    }
    return;
  }
  const MatrixView all = {columns, n, count};
  Matrix part(block, count);
  for (Index first = 0; first < n; first += block) {
    const Index size = std::min(block, n - first);
    const MatrixView own = root_.view().columns(first, size);
    if (first > 0) {
      cross_product(own, all, 0, first, part.col(0), block);
      for (Index j = 0; j < count; ++j) axpy(-1, part.col(j), columns + j * n + first, size);
    }
    cross_product(own, all, first, size, part.col(0), block);
    for (Index j = 0; j < count; ++j) std::copy_n(part.col(j), size, columns + j * n + first);
  }
}

PredictionErrors::Variances PredictionErrors::of(MatrixView cross, const Context& context) const {
  const Index n = root_.rows(), c = fixed_.cols();
  require_rows(cross, n, "the covariances"), require_finite(cross, "the covariances");
  Variances found{std::vector<double>(cross.cols), std::vector<double>(cross.cols)};
  const double own = dot(average_.data(), average_.data(), c);
  parallel_blocks(context, "Reliabilities", cross.cols, 256, [&](Index first, Index size) {
    Matrix white = copy_of(cross.columns(first, size));
    whiten(white.col(0), size);
    const Matrix along = transposed_times(fixed_, white);
    for (Index j = 0; j < size; ++j) {
      found.explained[first + j] = dot(white.col(j), white.col(j), n) - dot(along.col(j), along.col(j), c);
      found.level[first + j] = own - 2 * dot(average_.data(), along.col(j), c);
    }
  });
  return found;
}

}  // namespace locusnet
