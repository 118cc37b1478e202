// The prior of a graph, with its rates learned from the graph itself.
//
// Each gene and each variant has its own rate of children (beta-binomial), so hubs and hotspots find further targets
// more easily. A gene acts by its mRNA, by a variant in its product, or by both.
#pragma once

#include "network/problem.hpp"
#include "structure/child_rates.hpp"

namespace locusnet {

class EdgePrior {
 public:
  EdgePrior(const EdgeProblem& problem, double samples);

  /// Adds a gene's parents to the counts, or with a `sign` of -1 takes them off.
  void count(int target, std::span<const int> parents, int sign);
  /// Fits the rates to the counts.
  void learn();

  /// The prior odds of one more parent beside `others`, times the Occam factor of its coefficient.
  double odds(int variable, int target, std::span<const int> others) const;
  /// That factor: what a coefficient costs for being unknown.
  double occam(std::size_t others) const { return others < occam_.size() ? occam_[others] : 0; }
  /// The log odds that so many children of one gene, which are in the counts, are another's instead.
  double log_odds_of_moving(int from, int to, int count) const;
  double log_prior(int target, std::span<const int> parents) const;
  /// Of a variant that is a parent without a gene that it marks: the chance that it acts through that gene.
  double credit(int gene, int variant) const { return marker_odds_[gene] / variant_odds(variant); }
  /// Whether one of `parents` is a gene that this variant marks.
  bool has_owner(int variant, int target, std::span<const int> parents) const;

 private:
  double gene_odds(int gene) const;
  double coding_share(int gene) const;
  double variant_odds(int variant) const;
  double both_odds(int gene, int variant) const;

  const EdgeProblem& problem_;
  std::vector<double> occam_;  // By the number of other parents; 0 where a gene can take no more.
  std::vector<int> children_, marked_;
  std::vector<double> marker_odds_, through_owners_;  // Of acting by a marker alone: by gene, and summed by variant.
  Index cis_ = 0;
  ChildRates of_genes_, of_variants_;
  double cis_odds_ = 0, coding_share_ = 0;
};

}  // namespace locusnet
