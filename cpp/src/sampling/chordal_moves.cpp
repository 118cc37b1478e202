// An edge's gain needs only its ends' common neighbours (Giudici and Green 1999), and so does its legality.
#include "sampling/choice.hpp"
#include "sampling/graph_moves.hpp"

namespace locusnet::sampling {
namespace {

class ChordalMoves {
 public:
  ChordalMoves(const Network& network, GraphTarget target, Random& random)
      : network_(network), target_(target), random_(random), neighbours_(network.neighbours()), seen_(network.size()) {}

  void redraw_pair(int gene, const Proposal& proposal) {
    const bool present = joined(gene, proposal.item);
    if ((present && !removable(gene, proposal.item)) || holds(weight(gene, proposal), random_) == present) return;
    if (present) {
      cut(gene, proposal.item);
    } else if (addable(gene, proposal.item)) {
      join(gene, proposal.item);
    }
  }

  void swap_neighbour(int gene, const std::vector<Proposal>& proposals) {
    if (neighbours_[gene].empty()) return;
    const int old = neighbours_[gene][random_.below(neighbours_[gene].size())];
    if (!removable(gene, old)) return;
    cut(gene, old);
    choice_.clear();
    for (const Proposal& proposal : proposals)
      choice_.add(joined(gene, proposal.item) ? impossible : weight(gene, proposal));
    const auto allowed = [&](int index) { return addable(gene, proposals[index].item); };
    join(gene, proposals[choice_.draw(index_in(proposals, old), allowed, random_)].item);
  }

  // Maximum cardinality search (Tarjan and Yannakakis 1984): each gene's neighbours that were visited before it.
  Lists perfect_parents() const {
    Lists parents(neighbours_.size()), by_count(most_predictors + 1);
    std::vector<char> visited(neighbours_.size());
    for (int gene = 0; gene < network_.size(); ++gene) by_count[0].push_back(gene);
    for (int top = 0; top >= 0;) {
      if (by_count[top].empty()) {
        --top;
        continue;
      }
      const int gene = by_count[top].back();
      by_count[top].pop_back();
      if (std::exchange(visited[gene], true)) continue;
      for (const int other : neighbours_[gene]) {
        if (visited[other]) continue;
        parents[other].push_back(gene);
        by_count.at(parents[other].size()).push_back(other);
        top = std::max(top, static_cast<int>(parents[other].size()));
      }
    }
    return parents;
  }

 private:
  bool joined(int a, int b) const { return std::ranges::find(neighbours_[a], b) != neighbours_[a].end(); }
  void join(int a, int b) { neighbours_[a].push_back(b), neighbours_[b].push_back(a); }
  void cut(int a, int b) { std::erase(neighbours_[a], b), std::erase(neighbours_[b], a); }

  const std::vector<int>& common(int a, int b) {
    common_.clear();
    for (const int other : neighbours_[a]) {
      if (joined(b, other)) common_.push_back(other);
    }
    return common_;
  }

  double weight(int gene, const Proposal& proposal) {
    return target_(network_.gain(proposal.item, gene, common(gene, proposal.item)), proposal);
  }

  // The common neighbours must be complete.
  bool removable(int a, int b) {
    const auto& both = common(a, b);
    for (std::size_t k = 0; k < both.size(); ++k) {
      if (!std::all_of(both.begin(), both.begin() + k, [&](int other) { return joined(both[k], other); })) return false;
    }
    return true;
  }

  // The common neighbours must separate the two.
  bool addable(int a, int b) {
    queue_ = common(a, b);
    std::size_t next = queue_.size();
    queue_.push_back(a);
    for (const int gene : queue_) seen_[gene] = true;
    for (; next < queue_.size() && !seen_[b]; ++next) {
      for (const int other : neighbours_[queue_[next]]) {
        if (!std::exchange(seen_[other], true)) queue_.push_back(other);
      }
    }
    const bool separated = !seen_[b];
    for (const int gene : queue_) seen_[gene] = false;
    return separated;
  }

  const Network& network_;
  GraphTarget target_;
  Random& random_;
  Lists neighbours_;
  std::vector<char> seen_;
  std::vector<int> common_, queue_;
  Choice choice_;
};

}  // namespace

void move_chordal_edges(Network& network, const PairProposals& proposals, GraphTarget target, Random& random) {
  ChordalMoves moves(network, target, random);
  for (int gene = 0; gene < network.size(); ++gene) {
    for (const Proposal& proposal : proposals[gene]) {
      if (proposal.item > gene) moves.redraw_pair(gene, proposal);
    }
    moves.swap_neighbour(gene, proposals[gene]);
  }
  network.set_parents(moves.perfect_parents());
  network.refit(network.scatter(), network.node_score());
}

}  // namespace locusnet::sampling
