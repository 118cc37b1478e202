// Searches for the best-scoring DAG on genes, with variants as possible parents.
//
// Two steps alternate. Given the order, each gene chooses parents among all variables in its scope, which also yields
// a short list of candidates. Given those lists, the order is improved.
#pragma once

#include "locusnet/runtime.hpp"
#include "runtime/random.hpp"
#include "structure/knowledge.hpp"
#include "structure/parent_set.hpp"

namespace locusnet {

using Lists = std::vector<std::vector<int>>;

/// Variables are indexed genes first, then variants.
struct SearchSpace {
  Index genes = 0;
  double samples = 0;
  const Knowledge& knowledge;
  std::span<const std::vector<int>> cis = {};     ///< Empty, or each gene's nearby variants, sorted.
  ByKind pairs = {};                              ///< A kind with no pairs is never a parent.
  const Penalties* fixed_penalties = nullptr;     ///< In place of the extended BIC.
  std::span<const std::vector<int>> tested = {};  ///< Empty, or each gene's parents of that kind.

  std::span<const int> tested_parents(int gene) const { return tested.empty() ? std::span<const int>() : tested[gene]; }
  /// A binary search with no branch to mispredict.
  bool is_cis(int variant, int gene) const {
    if (cis.empty() || cis[gene].empty()) return false;
    const int* at = cis[gene].data();
    for (std::size_t left = cis[gene].size(); left > 1; left -= left / 2) at += at[left / 2] <= variant ? left / 2 : 0;
    return *at == variant;
  }
  Kind kind(int parent, int gene) const {
    if (parent < genes) return std::ranges::count(tested_parents(gene), parent) ? tested_parent : gene_parent;
    return is_cis(parent, gene) ? cis_parent : trans_parent;
  }
  bool may_parent(int parent, int gene) const {
    return parent != gene && pairs[kind(parent, gene)] > 0 && (parent >= genes || knowledge.allows(parent, gene));
  }
  bool allows_variants() const { return pairs[cis_parent] + pairs[trans_parent] > 0; }
  /// The same genes without any variants.
  SearchSpace among_genes(double their_samples) const {
    return {genes, their_samples, knowledge, {}, {pairs[gene_parent]}};
  }
  /// With `guess`, at least one parent of each kind a gene is assumed: an empty graph gives no hint of its own.
  Penalties penalties(const Lists& parents, Index factors, bool guess = false) const;
  /// Each variable's Penalties::penalty_factor as a parent of `gene`, or 0 where it cannot be one.
  void fill_penalty_factors(int gene, const Penalties& penalties, std::span<double> penalty_factors) const;
};

struct Dag {
  std::vector<int> order;
  Lists parents;
  double score = 0;  ///< -2 log likelihood plus the penalty.

  double edge_penalty = 0;                          ///< Of one more gene parent.
  std::vector<std::vector<double>> reversal_costs;  ///< After Effort::shake, beside `parents`.
  Lists near_misses;                                ///< After Effort::shake: what each gene came closest to taking.
};

enum class Effort {
  parents,   ///< Keep the order.
  sketch,    ///< As the next, but with only the strong edges between genes.
  descend,   ///< Reach an order that no single move improves.
  shake,     ///< Also try to leave such local optima.
  settle,    ///< As `descend`, but until nothing at all is gained, which a test statistic needs.
  converge,  ///< Likewise, with shaking.
};

/// Each gene's parents that are genes.
Lists gene_parents(Lists parents);

/// The graph with only the required edges, in an order that keeps them and otherwise follows the indices.
Dag empty_dag(const SearchSpace& space);

class Scopes;

/// Improves `start`. `factors` were taken out of the covariances.
Dag search_orders(Scopes& scopes, const SearchSpace& space, Index factors, Dag start, Effort effort, Random& random,
                  const Context& context);
Dag search_orders(MatrixView covariance, const SearchSpace& space, Index factors, Dag start, Effort effort,
                  Random& random, const Context& context);

}  // namespace locusnet
