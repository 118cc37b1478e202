// Columns rounded to 16 bits. Their products cost half of single precision's, and come close to the exact ones.
#pragma once

#include "locusnet/matrix.hpp"
#include "runtime/simd.hpp"

namespace locusnet {

class Shorts {
 public:
  Shorts(Index rows, Index cols);

  /// Returns what an entry of 1 stands for.
  double set(Index j, const double* values);
  void copy(Index j, const std::int16_t* entries) { std::copy_n(entries, length(), entries_.col(j)); }

  /// The length of a column, which ends in zeros.
  Index length() const { return entries_.rows(); }
  const std::int16_t* col(Index j) const { return entries_.col(j); }
  /// The most that rounding moves the product of two columns' entries.
  float slack() const;

 private:
  Index rows_ = 0;
  Dense<std::int16_t> entries_;
};

}  // namespace locusnet
