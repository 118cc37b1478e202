#include "sampling/choice.hpp"
#include "sampling/graph_moves.hpp"

namespace locusnet::sampling {
namespace {

class ArrowMoves {
 public:
  ArrowMoves(Network& network, std::span<const int> ranks, GraphTarget target, Random& random)
      : network_(network), ranks_(ranks), target_(target), random_(random) {}

  void redraw_pair(int gene, const Proposal& proposal) {
    const int ends[2] = {gene, proposal.item};  // State k < 2 is the arrow from ends[k].
    constexpr int none = 2;
    int present = none;
    choice_.clear();
    for (int k = 0; k < 2; ++k) {
      choice_.add(weight(ends[k], ends[1 - k], proposal));
      if (network_.family(ends[1 - k]).has(ends[k])) present = k;
    }
    choice_.add(0);
    bool cleared = present == none;
    const auto allowed = [&](int state) {
      if (!std::exchange(cleared, true)) network_.remove(ends[present], ends[1 - present]);
      return state == none || acyclic(ends[state], ends[1 - state]);
    };
    const int state = choice_.draw(present, allowed, random_);
    if (cleared && state != none) network_.add(ends[state], ends[1 - state]);
  }

  void swap_parent(int gene, const std::vector<Proposal>& proposals) {
    const auto& parents = network_.parents()[gene];
    if (parents.empty()) return;
    const int old = parents[random_.below(parents.size())];
    network_.remove(old, gene);
    const auto& taken = network_.neighbours()[gene];
    choice_.clear();
    for (const Proposal& proposal : proposals) {
      choice_.add(std::ranges::count(taken, proposal.item) ? impossible : weight(proposal.item, gene, proposal));
    }
    const auto allowed = [&](int index) { return acyclic(proposals[index].item, gene); };
    network_.add(proposals[choice_.draw(index_in(proposals, old), allowed, random_)].item, gene);
  }

 private:
  double weight(int parent, int gene, const Proposal& proposal) const {
    return ranks_.empty() || ranks_[parent] < ranks_[gene] ? target_(network_.gain(parent, gene), proposal)
                                                           : impossible;
  }
  bool acyclic(int parent, int gene) const { return !ranks_.empty() || !network_.reaches(gene, parent); }

  Network& network_;
  std::span<const int> ranks_;
  GraphTarget target_;
  Random& random_;
  Choice choice_;
};

}  // namespace

void move_arrows(Network& network, const PairProposals& proposals, std::span<const int> ranks, GraphTarget target,
                 Random& random) {
  ArrowMoves moves(network, ranks, target, random);
  for (int gene = 0; gene < network.size(); ++gene) {
    if (network.scatter().products->is_slow()) {
      for (const Proposal& proposal : proposals[gene]) {
        network.expect(proposal.item, gene);
        if (proposal.item > gene) network.expect(gene, proposal.item);
      }
    }
    for (const Proposal& proposal : proposals[gene]) {
      if (proposal.item > gene) moves.redraw_pair(gene, proposal);
    }
    moves.swap_parent(gene, proposals[gene]);
  }
}

}  // namespace locusnet::sampling
