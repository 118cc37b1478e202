// Linkage groups from a map or from the markers themselves, and how correlated the markers of different groups are.
#pragma once

#include <numeric>
#include <vector>

#include "locusnet/runtime.hpp"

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

/// Up to `count` evenly spaced numbers below `total`.
std::vector<int> evenly_spaced(Index total, Index count);

/// The median chi-squared between standardised markers of different `groups` (if empty: any two), over its value in
/// unrelated samples. NaN if there is no such pair.
double median_inflation(MatrixView markers, std::span<const int> groups, Index df, const Context& context);

/// Each marker's group, numbered by size. See `find_relatives` for `chromosomes`.
std::vector<int> linkage_groups(MatrixView markers, std::span<const int> chromosomes, Index df,
                                double effective_markers, const Context& context);

/// Pools groups that are numbered by size into so many of about equal size.
std::vector<int> pooled_groups(std::span<const int> groups, int count);

}  // namespace locusnet
