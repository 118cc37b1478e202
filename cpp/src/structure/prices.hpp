// What a parent costs, on the scale of -2 log likelihood.
//
// The penalty is the extended BIC (Chen and Chen 2008) of the whole graph, k log n + 2 log C(pairs, k) for each kind
// of parent. So an edge is dear in a graph that turns out empty, and a cis variant is cheaper than a trans one.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "locusnet/joint.hpp"

namespace locusnet {

enum Kind { gene_parent, cis_parent, trans_parent, hotspot_parent };
using ByKind = std::array<double, 4>;

class Prices {
 public:
  /// `pairs` counts the possible parent-child pairs, and `used` those in the graph.
  Prices(double samples, Index genes, Index factors, const ByKind& pairs, const ByKind& used) : samples_(samples) {
    for (int kind = 0; kind < std::ssize(pairs); ++kind) {
      // Past half of the pairs the count of graphs would fall again.
      const double all = pairs[kind], k = std::min(used[kind], all / 2);
      parent_[kind] = std::log(samples) + 2 * std::log(std::max((all - k) / (k + 1), 1.0));
      total_ +=
          used[kind] * std::log(samples) + 2 * (std::lgamma(all + 1) - std::lgamma(k + 1) - std::lgamma(all - k + 1));
    }
    // With few residual degrees of freedom, chance gains grow. Charging for that by the count of parents alone keeps
    // equivalent graphs at equal scores.
    const double dearest = std::log(samples) + 2 * std::log(genes + 1.0);
    for (double spent = factors + 1.5; spent < samples / 2 && std::ssize(crowding_) <= most_parents; ++spent) {
      const double step = dearest * spent / (samples - spent);
      crowding_.push_back(crowding_.back() + step);
      step_discounts_.push_back(std::exp(-step / samples));
    }
  }

  /// For a score that prices each parent itself: up to `room` of them, at no further charge.
  Prices(double samples, Index room) : samples_(samples), parent_{}, step_discounts_(room, 1.0) {}

  /// Makes edges between genes dearer.
  Prices& raise_edges(double factor) { return parent_[gene_parent] *= factor, *this; }

  double samples() const { return samples_; }
  double parent(Kind kind) const { return parent_[kind]; }
  /// A parent pays if it shrinks the residual variance to less than this share, times `step_discount`.
  double discount(Kind kind) const { return std::exp(-parent_[kind] / samples_); }
  /// For the parent that comes after `parents` others; 0 if there is no room.
  double step_discount(Index parents) const {
    return parents < std::ssize(step_discounts_) ? step_discounts_[parents] : 0;
  }
  /// One gene's score, before the prices of its parents.
  double misfit(double residual, Index parents) const {
    return samples_ * std::log(residual) + crowding_[std::min(parents, std::ssize(crowding_) - 1)];
  }
  /// The penalty of the whole graph.
  double total() const { return total_; }

 private:
  double samples_, total_ = 0;
  ByKind parent_;
  std::vector<double> crowding_ = {0}, step_discounts_;
};

}  // namespace locusnet
