// The logarithm of a sum whose terms are given as logarithms, without overflow.
#pragma once

#include <cmath>
#include <limits>
#include <span>

namespace locusnet {

class LogSumExp {
 public:
  void add(double term) {
    if (term > top_) {
      sum_ = sum_ * std::exp(top_ - term) + 1, top_ = term;
    } else if (term > top_ - 30) {
      sum_ += std::exp(term - top_);
    }
  }
  /// Minus infinity without terms.
  double value() const { return top_ + std::log(sum_); }

 private:
  double top_ = -std::numeric_limits<double>::infinity(), sum_ = 0;
};

inline double log_sum_exp(std::span<const double> terms) {
  LogSumExp sum;
  for (const double term : terms) sum.add(term);
  return sum.value();
}

}  // namespace locusnet
