// Partial correlations of one node with many others, given every small subset of its neighbours.
//
// The subsets form a tree. Each step down adds one row to a Cholesky factor and serves all targets at once.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "regression/least_squares.hpp"

namespace locusnet {

class SubsetWalk {
 public:
  /// What becomes of a target that a subset determines, and that therefore cannot be tested.
  enum class Determined { keep, strike };

  explicit SubsetWalk(MatrixView correlation, Determined determined = Determined::keep)
      : correlation_(correlation), keeps_determined_(determined == Determined::keep) {}

  /// For each subset of `size` among the first `pool` of `nodes`, and each index in `targets`, calls
  /// visit(index, r^2, indices of the subset). A target for which that returns false is struck from `targets`.
  template <class Visit>
  void run(int centre, std::span<const int> nodes, int pool, int size, std::vector<int>& targets, Visit visit) {
    nodes_ = nodes, pool_ = pool, width_ = std::ssize(nodes);
    subset_.resize(size);
    for (auto* rows : {&factor_, &variances_, &covariances_}) rows->resize((size + 1) * width_);
    for (Index t = 0; t < width_; ++t) variances_[t] = 1, covariances_[t] = correlation_(nodes[t], centre);
    if (size > 0) return descend(0, 0, 1, targets, visit);
    std::erase_if(targets, [&](int t) { return !visit(t, covariances_[t] * covariances_[t], subset_); });
  }

 private:
  template <class Visit>
  void descend(int depth, int first, double centre_variance, std::vector<int>& targets, Visit& visit) {
    const double *variance = &variances_[depth * width_], *covariance = &covariances_[depth * width_];
    const int below = static_cast<int>(subset_.size()) - 1 - depth;
    for (int s = first; s < pool_ - below && !targets.empty(); ++s) {
      // A set that determines a variable can say nothing about it.
      if (!(variance[s] > collinear)) continue;
      const double scale = 1 / std::sqrt(variance[s]), centre_entry = covariance[s] * scale;
      const double centre_left = centre_variance - centre_entry * centre_entry;
      if (!(centre_left > collinear)) continue;
      subset_[depth] = s;
      const double* column = correlation_.col(nodes_[s]);
      const auto entry = [&](Index t) {
        double value = column[nodes_[t]];
        for (int q = 0; q < depth; ++q) value -= factor_[q * width_ + s] * factor_[q * width_ + t];
        return value * scale;
      };

      if (below == 0) {
        std::size_t kept = 0;
        for (const int t : targets) {
          const double value = entry(t), left = variance[t] - value * value,
                       shared = covariance[t] - centre_entry * value;
          targets[kept] = t;
          kept += left > collinear ? visit(t, shared * shared / (left * centre_left), subset_) : keeps_determined_;
        }
        targets.resize(kept);
        continue;
      }
      for (Index t = 0; t < width_; ++t) {
        const double value = factor_[depth * width_ + t] = entry(t);
        variances_[(depth + 1) * width_ + t] = variance[t] - value * value;
        covariances_[(depth + 1) * width_ + t] = covariance[t] - centre_entry * value;
      }
      descend(depth + 1, s + 1, centre_left, targets, visit);
    }
  }

  MatrixView correlation_;
  bool keeps_determined_;
  std::span<const int> nodes_;
  int pool_ = 0;
  Index width_ = 0;
  std::vector<int> subset_;
  std::vector<double> factor_, variances_, covariances_;  // One row for each depth.
};

}  // namespace locusnet
