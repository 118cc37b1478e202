// The best of all DAGs on a few genes, from tables of each gene's best score among every set of the others.
#pragma once

#include "structure/exact_order.hpp"
#include "structure/order_search.hpp"

namespace locusnet {

/// A table for one gene has no bit for that gene.
inline NodeSet without_bit(NodeSet set, int gene) {
  const NodeSet low = (NodeSet{1} << gene) - 1;
  return (set & low) | (set >> 1 & ~low);
}

/// The genes in a set that has no bit for `gene`.
std::vector<int> members(NodeSet set, int gene);

/// Fills in the score of `gene` with its `instruments` and each set of the other genes as parents, their penalties
/// included. Infinite for a set that is not allowed, too large or collinear.
void score_parent_sets(MatrixView covariance, const SearchSpace& space, int gene, std::span<const int> instruments,
                       std::span<double> table);

/// Replaces each set's entry by the least among its subsets.
void take_subset_minima(std::span<double> table);

/// After that: a smallest subset of `set` that has its entry.
NodeSet smallest_subset(std::span<const double> table, NodeSet set);

class ExactSearch {
 public:
  /// `space` has fixed penalties.
  ExactSearch(MatrixView covariance, const SearchSpace& space, const Context& context)
      : covariance_(covariance), space_(space), context_(context) {}

  /// `knowledge` may bar more arrows than the space does. Only genes whose instruments changed are tabulated again.
  Dag best(const std::vector<std::vector<int>>& instruments, const Knowledge& knowledge);

 private:
  std::span<double> table(Index gene) { return {tables_.col(gene), static_cast<std::size_t>(tables_.rows())}; }

  MatrixView covariance_;
  const SearchSpace& space_;
  const Context& context_;
  Matrix tables_;  // A column for each gene.
  std::vector<std::vector<int>> instruments_;
};

}  // namespace locusnet
