// Columns rounded to 16 bits. Their products cost a quarter of single precision's, and bound the exact ones closely.
#pragma once

#include <vector>

#include "locusnet/matrix.hpp"
#include "runtime/simd_loops_integer.hpp"

namespace locusnet {

class Shorts {
 public:
  Shorts() = default;
  Shorts(Index rows, Index cols);

  /// Makes column j stand for `factor` times the values.
  void set(Index j, const double* values, double factor = 1);

  /// No less than the size of the exact product of column j with the first column of `other`.
  float bound(Index j, const Shorts& other) const {
    const float product = loops_->short_product(entries_.col(j), other.entries_.col(0), entries_.rows());
    return (__builtin_fabsf(product) + slack_[j] + other.slack_[0]) * unit_[j] * other.unit_[0];
  }

 private:
  const IntegerLoops* loops_ = &integer_simd();
  Index rows_ = 0;
  Dense<std::int16_t> entries_;
  std::vector<float> unit_, slack_;
};

}  // namespace locusnet
