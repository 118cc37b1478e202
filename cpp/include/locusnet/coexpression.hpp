// What goes with a gene, whatever the direction: a regulator's likely targets, and modules.
#pragma once

#include "locusnet/graph.hpp"
#include "locusnet/runtime.hpp"

namespace locusnet {

/// Of each gene's absolute correlations with all the others.
struct CorrelationSpread {
  std::vector<double> mean, sd;
};

/// The columns are standardised. It takes O(n p^2) time in single precision, and O(n p) memory.
LOCUSNET_API CorrelationSpread correlation_spread(MatrixView genes, const Context& context = {});

struct TargetScores {
  std::vector<double> score, correlation;  ///< With each gene; the regulator's own score is 0.
};

/// The context likelihood of relatedness (Faith et al. 2007): by how many standard deviations a correlation exceeds
/// those of either gene, squared and summed. It is symmetric, so the caller says which gene is the regulator.
LOCUSNET_API TargetScores target_scores(MatrixView genes, const CorrelationSpread& spread, Index regulator);

/// Groups of genes with more edges inside than chance gives (Louvain; Blondel et al. 2008), each edge weighted by its
/// `probability`. Returns each gene's module, numbered from 0 by falling size. It is -1 for a gene whose edges within
/// its group add up to less than a half, or whose group has fewer than `least_size` genes.
LOCUSNET_API std::vector<int> find_modules(const std::vector<Edge>& edges, Index genes, Index least_size = 5);

}  // namespace locusnet
