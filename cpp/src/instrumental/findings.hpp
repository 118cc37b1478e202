// From the genes' scores to one list of findings, at a false discovery rate.
#pragma once

#include "instrumental/scores.hpp"

namespace locusnet::instrumental {

struct Findings {
  /// The scores' results, with each group's p, q and `corroboration_p`, and the flags that follow from them.
  std::vector<GeneEffect> genes;
  std::vector<double> bars;  ///< The p-value that each gene had to reach.
  Mask passed;               ///< By the score alone.
  Mask corroborated;         ///< Only the groups that passed and those of the leads are tried.
};

/// A finding must pass twice, by its score and by its corroboration, unless the graph supports it.
Findings find(const Scores& scores, const Instruments& plain, std::span<const Link> graph, const Context& context);

/// A gene's neighbours that are findings, each with the sign of its edge.
using Supporters = std::vector<std::pair<int, double>>;
/// The p-value of a gene, for the effect that its supporters predict. `adjacent` flags all genes that have any.
using NeighbourTest = std::function<double(int gene, const Supporters&, const Mask& adjacent)>;

/// If the findings' neighbours mostly have a `p` under the level, the graph has proved right. The other neighbours are
/// then tested as a family of their own (Yekutieli 2008), which may lower their `q`. Only `usable` genes take part.
std::vector<double> with_graph(Column p, Column q, const Mask& usable, std::span<const Link> graph,
                               const NeighbourTest& test);

}  // namespace locusnet::instrumental
