// A beta-binomial prior on how many children each of many possible parents has.
#pragma once

#include <algorithm>
#include <span>

namespace locusnet {

class ChildRates {
 public:
  ChildRates() = default;
  /// By the method of moments. There are `parents` in all, of which those beyond `children` have none, and each has
  /// so many possible `targets`.
  ChildRates(std::span<const int> children, double parents, double targets) : targets_(targets) {
    double sum = 0, pairs = 0;
    for (const double count : children) sum += count, pairs += count * (count - 1);
    const double mean = (sum + 1) / std::max(parents, 1.0), excess = pairs / (sum + 1) / mean - 1;
    shape_ = std::max(1 / std::max(excess, 1 / largest_shape), std::min(mean, least_shape));
    weight_ = shape_ * std::max(targets / mean - 1, 1.0);
  }

  /// Of one more child, for a parent that has so many others.
  double odds(double children) const {
    return (shape_ + children) / (weight_ + std::max(targets_ - 1 - children, 0.0));
  }

 private:
  // A few large hubs would otherwise leave no room for any other parent.
  static constexpr double least_shape = 0.4, largest_shape = 20;
  double targets_ = 1, shape_ = 1, weight_ = 1;
};

}  // namespace locusnet
