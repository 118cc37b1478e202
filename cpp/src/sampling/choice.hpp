// Random decisions from log weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "runtime/random.hpp"

namespace locusnet::sampling {

constexpr double impossible = -std::numeric_limits<double>::infinity();

inline double logit(double probability) { return std::log(probability / (1 - probability)); }

/// Metropolis-Hastings. NaN is refused. It always takes one random number, so rounding near 0 shifts no later draw.
inline bool accepts(double log_ratio, Random& random) { return random.uniform() < std::exp(log_ratio); }

/// Gibbs, between two states.
inline bool holds(double log_odds, Random& random) {
  const double chance = random.uniform();
  return (log_odds > -3 || chance < 0.05) && chance * (1 + std::exp(-log_odds)) < 1;  // Most need no exponential.
}

/// Gibbs, between many states.
class Choice {
 public:
  void clear() { log_weights_.clear(); }
  void add(double log_weight) { log_weights_.push_back(log_weight); }

  /// Draws among the states that are `allowed`, which is costly and so is asked only of those that come up.
  /// The `present` state is not asked.
  template <class Allowed>
  int draw(int present, Allowed allowed, Random& random) {
    while (true) {
      const double top = *std::ranges::max_element(log_weights_);
      if (top == impossible) return present;
      double total = 0;
      totals_.clear();
      for (const double weight : log_weights_)
        totals_.push_back(total += weight < top - 36 ? 0 : std::exp(weight - top));
      const auto found = std::ranges::upper_bound(totals_, random.uniform() * total);
      const int state = found == totals_.end() ? present : static_cast<int>(found - totals_.begin());
      if (state == present || allowed(state)) return state;
      log_weights_[state] = impossible;
    }
  }

  int draw(int present, Random& random) {
    return draw(present, [](int) { return true; }, random);
  }

 private:
  std::vector<double> log_weights_, totals_;
};

}  // namespace locusnet::sampling
