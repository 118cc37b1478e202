// Scalar formulas that several kernels share.
#pragma once

#include <algorithm>
#include <cmath>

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

/// The inverse of `two_sided_p`.
inline double critical_z(double p) {
  double low = 0, high = 40;
  for (int i = 0; i < 60; ++i) (two_sided_p((low + high) / 2) > p ? low : high) = (low + high) / 2;
  return high;
}

}  // namespace locusnet
