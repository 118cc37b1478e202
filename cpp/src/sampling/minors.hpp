// The determinants of all principal submatrices of a small matrix, each from a smaller one by a step of elimination.
#pragma once

#include <cmath>

namespace locusnet::sampling {

class Minors {
 public:
  static constexpr int widest = 12;

  /// The lower triangle, to be filled in: b <= a.
  double& operator()(int a, int b) { return reduced_[0][a][b]; }

  /// Calls visit(set, log determinant, left) for each non-empty subset of the first `free` of `size` variables, as a
  /// mask. `left` is what the set leaves of the last variable's diagonal entry, if that variable is not free.
  /// With `anchored`, only sets with variable 0 are visited. False if a pivot is not positive.
  template <class Visit>
  bool each(int size, int free, bool anchored, Visit visit) {
    size_ = size, free_ = free;
    return extend(0, 0, 0, anchored ? 1 : free, 0, visit);
  }

 private:
  template <class Visit>
  bool extend(int set, int depth, int from, int to, double log_determinant, Visit& visit) {
    const auto& matrix = reduced_[depth];
    auto& next = reduced_[depth + 1];
    for (int k = from; k < to; ++k) {
      if (!(matrix[k][k] > 0)) return false;
      for (int a = k + 1; a < size_; ++a) {
        const double ratio = matrix[a][k] / matrix[k][k];
        for (int b = k + 1; b <= a; ++b) next[a][b] = matrix[a][b] - ratio * matrix[b][k];
      }
      const double larger = log_determinant + std::log(matrix[k][k]);
      visit(set | 1 << k, larger, next[size_ - 1][size_ - 1]);
      if (k + 1 < free_ && !extend(set | 1 << k, depth + 1, k + 1, free_, larger, visit)) return false;
    }
    return true;
  }

  int size_ = 0, free_ = 0;
  double reduced_[widest + 1][widest][widest] = {};
};

}  // namespace locusnet::sampling
