// One region of a GWAS: its genes' draws, its check of signs, and its fit under given priors.
#pragma once

#include "finemap/single_effects.hpp"

namespace locusnet::finemap {

inline constexpr double least_drawn = 0.05;  ///< The probability of a signal that enters the draws.

/// An eQTL signal, and what its probabilities are multiplied by under the priors that all genes suggest.
struct Eqtl {
  const Signal* signal;
  double scale = 1;

  double probability() const { return scale * signal->probability; }
  double alpha(std::size_t k) const { return scale * signal->alpha[k]; }
};

/// A gene in one tissue.
struct Expression {
  int gene = 0, tissue = 0;
  std::vector<Eqtl> eqtls;  ///< The strongest first.
  double share = 0;         ///< Of its draws that are not empty; 0 if it cannot be tested.
  int draws = 0;            ///< That are kept.
  double z = 0;
  bool conflict = false;
  bool contender = false;  ///< Then it has more draws.
};

struct Priors {
  double variant = 0, eqtl = 0;
  std::vector<double> tissues;
  ByVariance variance_weights = {0.25, 0.25, 0.25, 0.25};
  double background = 1;
  std::vector<double> gene_factors;  ///< From a graph. Empty means 1.
};

/// What a slot gives to each class of candidates.
struct SlotShares {
  double variant = 0, eqtl = 0;
  std::vector<double> expression;  ///< For each of the region's.
  std::vector<double> effect;      ///< Likewise: probability times posterior mean.
  ByVariance by_variance = {};
  double probability = 0;
};

class Region {
 public:
  /// `eqtl_alpha` is each variant's probability of being an eQTL, summed over genes.
  Region(const Gwas& gwas, const LdPanel& ld, std::span<const float> eqtl_alpha, int first, int last)
      : gwas_(&gwas), ld_(&ld), eqtl_alpha_(eqtl_alpha), first_(first), last_(last) {}

  /// Checks the signs, and draws the weights of `expressions`.
  void prepare(std::uint64_t seed);
  /// A few lucky draws can flatter a gene, so those that the last fit found likely get many new ones.
  void mark_contenders();
  /// From the last fit's effects. A `last` fit also finds the genes' probabilities, and the direct variants.
  void fit(const Priors& priors, bool last);

  std::vector<Expression> expressions;
  std::vector<int> conflicts;
  std::vector<SlotShares> shares;
  std::vector<float> squared_residuals;
  std::vector<std::pair<int, double>> pips;  ///< Of genes.
  std::vector<Signal> direct;
  bool converged = true;

 private:
  void check_signs(const Panel& panel);
  void draw(const Panel& panel, const Columns& x, int owner);
  void draw_all(const Panel& panel, const Columns& x);
  double score(const Panel& panel, const Columns& x, const Expression& expression) const;
  void set_priors(Problem& problem, const Priors& priors) const;
  SlotShares shares_of(const Slot& slot, const Problem& problem, const Priors& priors) const;
  void weigh_genes(const Problem& problem, double variance);
  bool holds(int variant) const { return variant >= first_ && variant < last_; }

  const Gwas* gwas_;
  const LdPanel* ld_;
  std::span<const float> eqtl_alpha_;
  int first_, last_;
  std::uint64_t seed_ = 0;
  std::vector<bool> dropped_;
  Draws draws_;
  std::vector<Effect> effects_;
};

}  // namespace locusnet::finemap
