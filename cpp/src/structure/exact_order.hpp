// The best of all orders of a few nodes, by recursion over their subsets (Silander and Myllymaki 2006).
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "runtime/require.hpp"

namespace locusnet {

/// One bit for each node.
using NodeSet = std::uint32_t;

struct BestOrder {
  std::vector<int> order;
  std::vector<NodeSet> predecessors;  ///< Of each node.
  double score = 0;
};

/// Minimises the sum of score(node, the nodes before it), which is called once for each node and each set of the
/// others: nodes 2^(nodes - 1) times, with 9 * 2^nodes bytes of memory. An infinite score bars that choice.
/// Among orders that differ only by rounding, higher indices come later.
template <class Score>
BestOrder best_order(int nodes, Score score) {
  require(nodes >= 0 && nodes < 31, "too many nodes for an exact search");
  constexpr double rounding = 1e-9;
  const NodeSet all = (NodeSet{1} << nodes) - 1;
  std::vector<double> least(all + 1, 0);
  std::vector<std::uint8_t> last(all + 1);
  for (NodeSet set = 1; set <= all; ++set) {
    double best = std::numeric_limits<double>::infinity();
    int winner = 0;
    for (NodeSet left = set; left; left &= left - 1) {
      const int node = std::countr_zero(left);
      const NodeSet before = set ^ NodeSet{1} << node;
      const double total = least[before] + score(node, before);
      if (total <= best + rounding) best = total, winner = node;
    }
    least[set] = best, last[set] = static_cast<std::uint8_t>(winner);
  }

  BestOrder found = {std::vector<int>(nodes), std::vector<NodeSet>(nodes), least[all]};
  for (NodeSet set = all; set;) {
    const int node = last[set];
    set ^= NodeSet{1} << node;
    found.order[std::popcount(set)] = node, found.predecessors[node] = set;
  }
  return found;
}

}  // namespace locusnet
