// The order of a chain's moves, and its burn-in.
#pragma once

#include "sampling/eqtl_model.hpp"
#include "sampling/graph_moves.hpp"

namespace locusnet::sampling {

/// A chain's working memory. A sweep starts from the chain's state alone, so a saved chain goes on with the same bits.
class Sweeper {
 public:
  Sweeper(const Problem& problem, Chain& chain);

  /// If it is cancelled, the chain is as it was before.
  void sweep(const Context& context);
  double log_likelihood() const { return eqtls_->log_likelihood(); }

 private:
  bool searches_now() const;
  std::vector<ProposalRates> search_pairs(const Context& context) const;
  double edge_log_odds() const;
  void move_graph(double heat, Random& random);
  void move_edge_rate(Random& random);
  void move_noise_scale(Random& random);
  void encourage();

  const Problem& problem_;
  Chain& chain_;
  Network network_;
  std::unique_ptr<EqtlModel> eqtls_;
  PairProposals proposals_;
};

/// Adds the chain's present state to its record.
void record_draw(const Problem& problem, const Network& network, const EqtlModel& eqtls, Chain& chain);

}  // namespace locusnet::sampling
