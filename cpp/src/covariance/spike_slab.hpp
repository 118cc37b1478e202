// A mixture of two Laplace densities, as a prior and as a penalty.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

namespace locusnet {

class SpikeSlab {
 public:
  /// `share` is the slab's weight.
  SpikeSlab(double slab, double spike, double share)
      : slab_(slab), spike_(spike), share_(share), odds_((1 - share) * spike / (share * slab)) {}

  double slab_probability(double x) const { return 1 / (1 + spike_odds(x)); }
  /// The |x| from which the slab is the likelier.
  double crossing() const { return odds_ > 1 ? std::log(odds_) / (spike_ - slab_) : 0; }
  /// The slope of minus the log density at |x|.
  double slope(double x) const { return spike_ + (slab_ - spike_) * slab_probability(x); }
  double log_density(double x) const {
    return std::log(share_ * slab_) - slab_ * std::abs(x) + std::log1p(spike_odds(x));
  }

  // The rest concerns the maximum over b of pull b - curvature b^2 / 2 + log_density(b).

  /// With a smaller |pull|, both updates give zero.
  double least_pull(double curvature) const {
    return std::min(slope(0), std::sqrt(2 * curvature * std::max(std::log1p(odds_) - 1, 0.0)));
  }

  /// The better of the maxima that are reached from zero and from the unpenalised value.
  double best(double pull, double curvature) const {
    const double size = std::abs(pull);
    const auto climb = [&](double b) {
      for (int round = 0; round < 100; ++round) {
        const double before = std::exchange(b, std::max(size - slope(b), 0.0) / curvature);
        if (std::abs(b - before) <= 1e-10 * b) break;
      }
      return b;
    };
    const auto height = [&](double b) { return b * (size - curvature * b / 2) + log_density(b); };
    const double far = climb(size / curvature), near = far > 0 ? climb(0) : 0;
    return std::copysign(far == near || height(far) > height(near) ? far : near, pull);
  }

  /// One step from `old`, with the approximate threshold of Rockova and George (2018).
  double published(double pull, double curvature, double old) const {
    const double evidence = 2 * curvature * std::log1p(odds_), gap = slope(0) - slab_;
    const bool sharp = gap * gap > evidence && spike_ - slab_ > std::sqrt(curvature) / 2;
    if (std::abs(pull) <= (sharp ? std::sqrt(evidence) + slab_ : slope(0))) return 0;
    return std::copysign(std::max(std::abs(pull) - slope(old), 0.0) / curvature, pull);
  }

 private:
  double spike_odds(double x) const { return odds_ * std::exp((slab_ - spike_) * std::abs(x)); }

  double slab_, spike_, share_, odds_;
};

}  // namespace locusnet
