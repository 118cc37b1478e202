// Union-find.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// Sets that can be joined, each known by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(Index count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  int find(int member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  /// Of two sets; returns the joint one.
  int join(int first, int second) { return parent_[std::max(first, second)] = std::min(first, second); }
  /// From 0, in the order of the sets' smallest members.
  std::vector<int> labels() {
    std::vector<int> result(parent_.size());
    for (int member = 0, count = 0; member < std::ssize(result); ++member) {
      result[member] = find(member) == member ? count++ : result[find(member)];
    }
    return result;
  }

 private:
  std::vector<int> parent_;
};

}  // namespace locusnet
