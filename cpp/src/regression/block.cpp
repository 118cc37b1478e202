#include "regression/block.hpp"

#include <cmath>
#include <numeric>

#include "runtime/eigendecomposition.hpp"

namespace locusnet {

Block::Block(const double* gram, Index size, Index stride) : rotated_(size) {
  Matrix own(size, size);
  for (Index j = 0; j < size; ++j) std::copy_n(gram + j * stride, size, own.col(j));
  Eigendecomposition eigen(own);
  axes_ = std::move(eigen.vectors);
  // Repeated columns leave a flat direction, along which an unpenalised group would follow rounding errors.
  const double least = std::max(1e-10 * eigen.values[size - 1], 1e-150);
  for (Index k = 0; k < size; ++k) spread_.push_back(std::max(eigen.values[k], least));
}

// Along the axes, b_k = v_k h / (d_k h + level), where h = |b| solves sum_k v_k^2 / (d_k h + level)^2 = 1.
void Block::minimise(const double* target, double ridge, double level, double* b) {
  const Index size = std::ssize(spread_);
  double squares = 0;
  for (Index k = 0; k < size; ++k) {
    rotated_[k] = std::inner_product(target, target + size, axes_.data() + k * size, 0.0);
    squares += rotated_[k] * rotated_[k];
  }
  const double shortest = (std::sqrt(squares) - level) / (spread_.back() + ridge);
  double length = std::max(std::sqrt(std::inner_product(b, b + size, b, 0.0)), shortest);
  std::fill_n(b, size, 0.0);
  if (!(shortest > 0)) return;
  // Newton's method on the sum's inverse root, which is concave and nearly linear in h (More and Sorensen 1983).
  for (int round = 0; round < 100 && level > 0; ++round) {
    double sum = 0, fall = 0;
    for (Index k = 0; k < size; ++k) {
      const double inverse = 1 / ((spread_[k] + ridge) * length + level), term = rotated_[k] * inverse;
      sum += term * term;
      fall += term * term * (spread_[k] + ridge) * inverse;
    }
    const double step = sum * (std::sqrt(sum) - 1) / fall;
    length = std::max(length + step, shortest);
    if (std::abs(step) <= 1e-7 * length) break;
  }
  for (Index k = 0; k < size; ++k) {
    const double along = rotated_[k] * length / ((spread_[k] + ridge) * length + level);
    for (Index i = 0; i < size; ++i) b[i] += along * axes_[k * size + i];
  }
}

}  // namespace locusnet
