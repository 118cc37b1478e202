// What a parent costs, on the scale of -2 log likelihood.
//
// The penalty is the extended BIC of the whole graph, with a pool of pairs for each kind of parent. So an edge costs
// most in a graph that turns out empty, and a cis variant less than a trans one. A variant with many children
// has a pool of its own, and so its own rate of them.
// A likelihood-ratio test compares two fits at the same penalties, so they can be fixed instead.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "locusnet/ebic.hpp"
#include "locusnet/joint.hpp"

namespace locusnet {

enum Kind { gene_parent, cis_parent, trans_parent, tested_parent };
using ByKind = std::array<double, 4>;

class Penalties {
 public:
  /// `pairs` counts the possible parent-child pairs, and `used` those in the graph.
  Penalties(double samples, Index genes, Index factors, const ByKind& pairs, const ByKind& used) : samples_(samples) {
    for (int kind = 0; kind < std::ssize(pairs); ++kind) {
      parent_[kind] = ebic_term_penalty(samples, pairs[kind], used[kind] + 1);
      total_ += ebic_penalty(samples, pairs[kind], used[kind]);
    }
    for (double size = factors + 1; size + 0.5 < samples / 2 && std::ssize(crowding_) <= most_parents; ++size) {
      const double step = crowding_penalty(samples, genes, size);
      crowding_.push_back(crowding_.back() + step);
      step_factors_.push_back(std::exp(-step / samples));
    }
  }

  /// Fixed penalties, for up to `most` parents a gene. `variance` is the error variance of all genes, or 0 if each has
  /// its own.
  Penalties(double samples, Index most, const ByKind& parent = {}, double variance = 0)
      : samples_(samples), variance_(variance), parent_(parent), step_factors_(most, 1) {}

  /// Of fixed penalties: sets `total` for a graph with so many parents.
  Penalties& count(const ByKind& used) {
    return total_ = std::inner_product(used.begin(), used.end(), parent_.begin(), 0.0), *this;
  }

  /// Gives a variant, out of `variants`, its own pool of the genes. Call it in ascending order.
  void add_pool(int variant, double variants, double genes, double children) {
    pools_.push_back({variant, ebic_term_penalty(samples_, genes, children + 1)});
    total_ += pool_penalty(samples_, variants, genes, children);
  }
  /// Of naming the variant, its number of children, and them.
  static double pool_penalty(double samples, double variants, double genes, double children) {
    return search_term_penalty(variants) + 2 * std::log(children * (children + 1)) +
           ebic_penalty(samples, genes, children);
  }
  struct Pool {
    int variant;
    double penalty;
  };
  const std::vector<Pool>& pools() const { return pools_; }

  /// Raises the penalty on edges between genes.
  Penalties& raise_edges(double factor) { return parent_[gene_parent] *= factor, *this; }

  double samples() const { return samples_; }
  double parent(Kind kind) const { return parent_[kind]; }
  double parent(Kind kind, int variable) const {
    const auto pool = std::ranges::lower_bound(pools_, variable, {}, &Pool::variant);
    return kind == trans_parent && pool != pools_.end() && pool->variant == variable ? pool->penalty : parent_[kind];
  }
  /// A parent pays if it shrinks the residual variance to less than this share, times `step_factor`.
  /// With equal variances it pays if it takes off more than this less 1.
  double penalty_factor(Kind kind) const { return factor_of(parent_[kind]); }
  double factor_of(double penalty) const {
    return equal_variances() ? 1 + penalty * variance_ / samples_ : std::exp(-penalty / samples_);
  }
  bool equal_variances() const { return variance_ > 0; }
  /// For the parent that comes after `parents` others; 0 if the gene can take no more.
  double step_factor(Index parents) const { return parents < std::ssize(step_factors_) ? step_factors_[parents] : 0; }
  /// One gene's score, before the penalties of its parents.
  double misfit(double residual, Index parents) const {
    if (equal_variances()) return samples_ * residual / variance_;
    return samples_ * std::log(residual) + crowding_[std::min(parents, std::ssize(crowding_) - 1)];
  }
  /// The penalty of the whole graph.
  double total() const { return total_; }

 private:
  double samples_, variance_ = 0, total_ = 0;
  ByKind parent_;
  std::vector<Pool> pools_;
  std::vector<double> crowding_ = {0}, step_factors_;
};

}  // namespace locusnet
