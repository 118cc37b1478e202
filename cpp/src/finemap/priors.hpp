// The priors of a GWAS's candidates, estimated from all its regions.
#pragma once

#include "finemap/region.hpp"

namespace locusnet::finemap {

Priors first_priors(int tissues, bool direct_eqtls);

/// By expectation-maximisation, from the regions as they were last fitted under `priors`.
Priors updated(const Priors& priors, std::span<const Region> regions, std::span<const float> eqtl_alpha);

struct GraphPrior {
  double exponent = 0;  ///< 0 if the graph does not tell which genes are causal.
  std::vector<double> factors;
};

/// From regions that were fitted without a graph. Edges within a region do not count, since co-regulated neighbours
/// would vouch for each other.
GraphPrior graph_prior(const Priors& priors, std::span<const Region> regions, int genes,
                       std::span<const std::array<int, 2>> edges);

}  // namespace locusnet::finemap
