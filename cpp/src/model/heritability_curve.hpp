// A likelihood as a function of the heritability h2, known everywhere from its values at a few fixed points.
//
// In u = log(1 + d h2 / (1 - h2)), with d the largest eigenvalue, a mixed model's likelihood has no singularity within
// pi of the real line. So Chebyshev interpolation is exact to rounding, and all responses can share the same points.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "locusnet/reml.hpp"

namespace locusnet {

class HeritabilityCurve {
 public:
  static constexpr int points = 36;
  using Values = std::array<double, points>;

  explicit HeritabilityCurve(double largest_eigenvalue) : top_(std::max(largest_eigenvalue, 1e-3)) {
    for (int k = 0; k < points; ++k) {
      knots_[k] = u_of(largest_h2) * (1 - std::cos(std::numbers::pi * k / (points - 1))) / 2;
    }
  }

  /// h2 / (1 - h2) at a point. The first is 0.
  double ratio(int point) const { return std::expm1(knots_[point]) / top_; }

  /// What each point's value counts for at h2.
  Values weights(double h2) const { return weights_at(u_of(h2)); }

  Heritability minimum(const Values& deviances) const {
    const auto [lowest, highest] = std::ranges::minmax_element(deviances);
    constexpr double nan = std::numeric_limits<double>::quiet_NaN(), flat = 1e-5;
    Heritability fit{0, nan, deviances[0], deviances[0], *highest - *lowest > flat};
    const auto at = [&](double u) {
      const Values terms = weights_at(u);
      return std::inner_product(terms.begin(), terms.end(), deviances.begin(), 0.0);
    };
    const auto best = lowest - deviances.begin();
    double low = knots_[std::max<Index>(best - 1, 0)], high = knots_[std::min<Index>(best + 1, points - 1)];
    // Bisecting the slope fixes h2 to ten digits, where comparing values would fix five.
    constexpr double step = 1e-3;
    for (int halving = 0; halving < 34; ++halving) {
      const double middle = (low + high) / 2;
      (at(middle + step) < at(middle - step) ? low : high) = middle;
    }
    if (!fit.identified || low == 0) return fit;
    fit.deviance = at(high);
    fit.h2 = largest_h2;
    if (high == knots_.back()) return fit;
    fit.h2 = 1 - 1 / (1 + std::expm1(high) / top_);
    const double curvature = (at(high + step) - 2 * fit.deviance + at(high - step)) / (step * step);
    fit.se = std::sqrt(2 / curvature) * std::exp(high) / top_ * (1 - fit.h2) * (1 - fit.h2);
    return fit;
  }

 private:
  static constexpr double largest_h2 = 0.99;

  double u_of(double h2) const { return std::log1p(top_ * h2 / (1 - h2)); }

  // The barycentric formula.
  Values weights_at(double u) const {
    Values terms;
    for (int k = 0; k < points; ++k) {
      const double sign = (k % 2 ? -1 : 1) * (k == 0 || k == points - 1 ? 0.5 : 1);
      terms[k] = sign / (u == knots_[k] ? 1e-200 : u - knots_[k]);
    }
    const double total = std::reduce(terms.begin(), terms.end());
    for (double& term : terms) term /= total;
    return terms;
  }

  double top_;
  Values knots_;
};

}  // namespace locusnet
