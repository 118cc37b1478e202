// Constraints, checked and ready to be asked.
#pragma once

#include <algorithm>

#include "locusnet/graph.hpp"
#include "locusnet/matrix.hpp"

namespace locusnet {

class Knowledge {
 public:
  /// Throws std::invalid_argument if the constraints name unknown nodes or contradict one another.
  Knowledge(const Constraints& constraints, Index nodes);

  bool allows(int source, int target) const {
    return (tiers_.empty() || tiers_[target] < 0 || tiers_[source] <= tiers_[target]) &&
           !std::ranges::binary_search(barred_parents_[target], source);
  }
  bool allows_all_into(int target) const { return tiers_.empty() && barred_parents_[target].empty(); }
  bool demands(int source, int target) const { return std::ranges::binary_search(required_parents_[target], source); }
  bool demands_edge(int a, int b) const { return demands(a, b) || demands(b, a); }
  bool allows_edge(int a, int b) const { return allows(a, b) || allows(b, a); }
  /// Whether an edge between the two, if there is one, must point this way.
  bool forces(int source, int target) const { return demands(source, target) || !allows(target, source); }
  const std::vector<int>& required_parents(int node) const { return required_parents_[node]; }
  const std::vector<int>& required_children(int node) const { return required_children_[node]; }

 private:
  std::vector<int> tiers_;
  std::vector<std::vector<int>> barred_parents_, required_parents_, required_children_;
};

/// Numbers the strongly connected components. An arrow lies on a cycle exactly if its ends share a number.
std::vector<int> strong_components(const std::vector<std::vector<int>>& children);

}  // namespace locusnet
