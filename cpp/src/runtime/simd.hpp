// The hot loops at the chosen instruction set.
#pragma once

#include <vector>

#include "locusnet/matrix.hpp"
#include "runtime/simd_loops.hpp"

namespace locusnet {

extern const SimdLoops* simd;

inline double dot(const double* x, const double* y, Index n) { return simd->dot(x, y, n); }

/// For lengths that are mostly below 32, where the call into the table costs more than it saves.
inline double short_dot(const double* x, const double* y, Index n) {
  if (n >= 32) return dot(x, y, n);
  double even = 0, odd = 0;
  Index i = 0;
  for (; i + 2 <= n; i += 2) even += x[i] * y[i], odd += x[i + 1] * y[i + 1];
  return i < n ? even + odd + x[i] * y[i] : even + odd;
}

/// y += a x.
inline void axpy(double a, const double* x, double* y, Index n) { simd->combine(y, &x, &a, 1, y, n); }

/// A weighted sum of columns, collected term by term and then computed in few passes.
template <class T>
class Combination {
 public:
  void add(double weight, const T* column) {
    weights_.push_back(static_cast<T>(weight));
    columns_.push_back(column);
  }

  /// Writes start + the sum to `out`, and forgets the terms. A null `start` is zero.
  void evaluate(const T* start, T* out, Index n) {
    if constexpr (sizeof(T) == sizeof(float)) {
      simd->combine_single(start, columns_.data(), weights_.data(), std::ssize(weights_), out, n);
    } else {
      simd->combine(start, columns_.data(), weights_.data(), std::ssize(weights_), out, n);
    }
    weights_.clear();
    columns_.clear();
  }

 private:
  std::vector<T> weights_;
  std::vector<const T*> columns_;
};

}  // namespace locusnet
