// Each gene's eQTL effects as posterior means under a spike and slab, by variational Bayes (Carbonetto and Stephens
// 2012). With many weak eQTLs these take out far more than the few that a selection can afford.
#pragma once

#include "structure/order_search.hpp"

namespace locusnet {

class ShrunkEffects {
 public:
  /// Starts from no effects, at the rate of the variants among `parents`.
  ShrunkEffects(const SearchSpace& space, const Lists& parents);

  /// One pass over the genes, and then over the prior. `data` holds the genes and the variants, with `samples` degrees
  /// of freedom. Each gene is fitted beside its `given` genes or, with `less_effects`, beside what their effects leave.
  void update(View<float> data, double samples, const Lists& given, bool less_effects, const Context& context);

  /// Writes what its effects leave of a gene.
  void residual(View<float> data, int gene, float* out) const;
  /// -2 times the evidence lower bound, if each gene has these `parents`. They enter as in `update`.
  double score(View<float> data, double samples, const Lists& parents, bool less_effects) const;
  /// The variants that probably act on the gene.
  std::vector<int> eqtls(int gene) const;

 private:
  struct Term {
    int variant;
    double chance = 0, mean = 0, variance = 0;  // The last two are given that it acts.
    double effect() const { return chance * mean; }
  };

  void fit(View<float> data, double samples, int gene, View<float> basis, std::span<const float> products, float* left);
  double rate(int variant, int gene) const { return rates_[space_.kind(variant, gene)]; }
  double uncertainty(int gene) const;

  const SearchSpace& space_;
  std::vector<std::vector<Term>> terms_;
  std::vector<double> squares_;
  ByKind rates_ = {};
  double slab_ = 0.1;
};

}  // namespace locusnet
