// The prior probability that a variant acts on a gene.
#pragma once

#include "sampling/problem.hpp"

namespace locusnet::sampling {

/// One rate for all pairs, times, for SSUR and for hotspots, the gene's rate and the variant's propensity.
inline double entry_probability(const Chain& chain, int variant, int gene) {
  const double rate = chain.hyperparameters.eqtl_rate;
  return chain.propensities.empty() ? rate : rate * chain.gene_rates[gene] * chain.propensities[variant];
}

/// Redraws those rates and propensities, given the eQTLs.
void move_entry_prior(const Problem& problem, Chain& chain, Random& random);

}  // namespace locusnet::sampling
