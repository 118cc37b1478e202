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

/// The extended BIC's charge for choosing `count` of `pool` terms: 2 log C(pool, count). Past half of the pool the
/// choices grow fewer again, which must not make a fuller model cheaper.
inline double search_penalty(double pool, double count) {
  count = std::min(count, pool / 2);
  return 2 * (log_gamma(pool + 1) - log_gamma(count + 1) - log_gamma(pool - count + 1));
}

/// What the last of those `count` terms adds to that charge.
inline double last_search_penalty(double pool, double count) {
  return 2 * std::log(std::max((pool - count + 1) / count, 1.0));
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
