// One sweep over the graph, with the weights and variances integrated out.
#pragma once

#include "sampling/network.hpp"
#include "sampling/schedule.hpp"

namespace locusnet::sampling {

/// For each gene, the genes that it may gain or lose as neighbours. Each pair is listed at both ends.
using PairProposals = std::vector<std::vector<Proposal>>;

struct GraphTarget {
  double log_odds;  ///< The prior's, for one edge in one direction.
  double heat = 1;  ///< The factor on the scores; below 1 only early in the burn-in.

  double operator()(double gain, const Proposal& proposal) const { return heat * gain + log_odds + proposal.boost; }
};

/// Redraws each proposed pair from no edge and the two arrows, then one parent of each gene from all its proposals.
/// `ranks` is empty, or an order that arrows follow.
void move_arrows(Network& network, const PairProposals& proposals, std::span<const int> ranks, GraphTarget target,
                 Random& random);

/// Redraws the direction of each arrow, together with the way in which its two genes share their other parents.
void reverse_blocks(Network& network, GraphTarget target, Random& random);

/// As `move_arrows`, in a decomposable graph. The network then holds it as a DAG without colliders.
void move_chordal_edges(Network& network, const PairProposals& proposals, GraphTarget target, Random& random);

}  // namespace locusnet::sampling
