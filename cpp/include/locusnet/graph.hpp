// Partly directed graphs, and what is known about them beforehand.
#pragma once

#include <utility>
#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// Pairs of a source and a target.
using Arrows = std::vector<std::pair<int, int>>;

/// Why an edge points as it does, or why it does not point.
enum class Reason {
  open,         ///< Undirected: both directions fit equally.
  conflict,     ///< Undirected: the evidence points both ways.
  unstable,     ///< Undirected: the direction does not survive resampling and measurement error.
  noisy,        ///< Undirected: the study's genes are so noisy that only a gene's own locus can direct an edge.
  prior,        ///< A required or forbidden edge, or tiers.
  locus,        ///< A variant at the source gene moves the target.
  eqtl,         ///< One end has an eQTL that the other lacks.
  collider,     ///< Two genes that are not linked meet at the target.
  propagation,  ///< The other direction would make a cycle or a new collider.
};

struct Edge {
  int source = 0, target = 0;
  Reason reason = Reason::open;
  double z = 0;        ///< From PC: the evidence that the edge exists, as a normal deviate.
  double support = 0;  ///< From the order search: how much worse the score is with the target before the source.
  /// From `joint_network`: that there is an edge, and that it is an arrow from the source to the target.
  double probability = 0, arrow_probability = 0;

  bool directed() const { return reason >= Reason::prior; }
};

struct Constraints {
  Arrows required = {};   ///< Arrows that must be there.
  Arrows forbidden = {};  ///< Arrows that must not; list both ways to bar the edge.
  /// Empty, or each node's tier, with -1 for none. No arrow points to an earlier tier.
  std::vector<int> tiers = {};
};

/// Keeps the arrows that every DAG equivalent to `dag` shares. Edges that come marked Reason::eqtl keep theirs too.
/// An edge that is left open keeps its source and target. Each round of Meek's rules is O(edges degree^2).
/// Throws std::invalid_argument also on a cycle, a repeated edge or a broken constraint.
LOCUSNET_API std::vector<Edge> equivalence_class(const std::vector<Edge>& dag, Index nodes,
                                                 const Constraints& constraints = {});

}  // namespace locusnet
