// Scalar formulas that several kernels share.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#ifdef __APPLE__
extern "C" double lgamma_r(double, int*);  // Its header declares this only under _REENTRANT.
#endif

namespace locusnet {

/// std::lgamma writes to a global, and so is not safe among threads.
inline double log_gamma(double x) {
  int sign;
  return ::lgamma_r(x, &sign);
}

/// A step of `length` on a log scale, from `largest` down to `ratio` times that.
inline double log_grid(double largest, double ratio, double step, int length) {
  return largest * std::pow(ratio, step / std::max(length - 1, 1));
}

/// Of a normal deviate.
inline double two_sided_p(double z) { return std::erfc(z / std::sqrt(2.0)); }

/// The inverse of `two_sided_p`, by Newton's method on its logarithm. That is concave, so it closes in from one side.
inline double critical_z(double p) {
  p = std::clamp(p, 1e-300, 1.0);
  double z = std::sqrt(2 * std::log(1 / p));
  for (double step = 1; std::abs(step) > 1e-9; z += step) {
    const double tail = two_sided_p(z);
    step = std::log(tail / p) * tail * std::sqrt(std::numbers::pi / 2) * std::exp(z * z / 2);
  }
  return z;
}

}  // namespace locusnet
