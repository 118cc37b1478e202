// Directs the edges of a skeleton. Arrows are placed in batches, so the order of nodes cannot matter.
#pragma once

#include "structure/knowledge.hpp"

namespace locusnet {

using Arrow = std::pair<int, int>;

class Orientation {
 public:
  /// Starts with the arrows that `knowledge` forces. Where those would close a cycle, its weakest edge is dropped.
  Orientation(std::vector<Edge> skeleton, Index nodes, const Knowledge& knowledge);

  /// Directs open edges. One that is wanted both ways, or that would lie on a cycle, becomes a conflict.
  void place(std::span<const Arrow> arrows, Reason reason);
  /// Applies Meek's four rules until nothing changes.
  void propagate();

  bool adjacent(int a, int b) const { return find(a, b) >= 0; }
  /// Ascending.
  const std::vector<int>& neighbours(int node) const { return neighbours_[node]; }
  const std::vector<Edge>& edges() const { return edges_; }

 private:
  int find(int a, int b) const;
  bool points(int source, int target) const;
  bool is_open(int a, int b) const;
  bool implied(int source, int target) const;
  std::vector<int> components() const;

  std::vector<Edge> edges_;
  Index nodes_;
  std::vector<std::vector<int>> neighbours_, edge_indices_;
};

}  // namespace locusnet
