#include "structure/exact_search.hpp"

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_genes_for_threads = 14;

// Visits the parent sets depth first. Adding a parent is one Schur complement, on the later candidates only.
class ParentSets {
 public:
  ParentSets(MatrixView covariance, const SearchSpace& space, int gene, std::span<const int> instruments,
             std::span<double> table)
      : penalties_(*space.fixed_penalties), table_(table) {
    std::ranges::fill(table, std::numeric_limits<double>::infinity());
    std::vector<int> variables(instruments.begin(), instruments.end());
    // The last candidates change most often, so they get the lowest bits and the table is written nearly in order.
    for (int other = static_cast<int>(space.genes) - 1; other >= 0; --other) {
      if (other != gene && space.knowledge.allows(other, gene)) variables.push_back(other);
    }
    for (const int variable : variables) {
      const bool is_gene = variable < space.genes;
      bits_.push_back(is_gene ? without_bit(NodeSet{1} << variable, gene) : 0);
      costs_.push_back(is_gene ? penalties_.parent(space.kind(variable, gene)) : 0);
    }
    variables.push_back(gene);
    width_ = std::ssize(variables);
    levels_.resize(width_ * width_ * width_);
    for (Index j = 0; j < width_; ++j) {
      floors_.push_back(collinear * covariance(variables[j], variables[j]));
      for (Index i = j; i < width_; ++i) column(0, j)[i] = covariance(variables[i], variables[j]);
    }
    Index size = 0;
    for (Index i = 0; i < std::ssize(instruments); ++i) size += eliminate(size, i);
    visit(size, std::ssize(instruments), 0, 0);
  }

 private:
  // Level k holds the lower triangle of the covariance given k regressors.
  double* column(Index level, Index j) { return &levels_[(level * width_ + j) * width_]; }

  bool eliminate(Index level, Index pivot) {
    const double* __restrict products = column(level, pivot);
    if (!(products[pivot] > floors_[pivot])) return false;
    const double inverse = 1 / products[pivot];
    for (Index j = pivot + 1; j < width_; ++j) {
      const double slope = products[j] * inverse, *before = column(level, j);
      double* __restrict after = column(level + 1, j);
      for (Index i = j; i < width_; ++i) after[i] = before[i] - slope * products[i];
    }
    return true;
  }

  void visit(Index size, Index first, NodeSet set, double cost) {
    const Index last = width_ - 1;
    table_[set] = penalties_.misfit(std::max(column(size, last)[last], floors_[last]), size) + cost;
    if (penalties_.step_factor(size) == 0) return;
    for (Index next = first; next < last; ++next) {
      if (eliminate(size, next)) visit(size + 1, next + 1, set | bits_[next], cost + costs_[next]);
    }
  }

  const Penalties& penalties_;
  std::span<double> table_;
  Index width_ = 0;
  std::vector<NodeSet> bits_;
  std::vector<double> costs_, floors_, levels_;
};

}  // namespace

std::vector<int> members(NodeSet set, int gene) {
  std::vector<int> genes;
  for (; set; set &= set - 1) genes.push_back(std::countr_zero(set) + (std::countr_zero(set) >= gene));
  return genes;
}

void score_parent_sets(MatrixView covariance, const SearchSpace& space, int gene, std::span<const int> instruments,
                       std::span<double> table) {
  const ParentSets visited(covariance, space, gene, instruments, table);
}

void take_subset_minima(std::span<double> table) {
  const std::size_t half = table.size() / 2;
  double *lacking = table.data(), *having = table.data() + half;
  if (half == 2) {
    lacking[1] = std::min(lacking[1], lacking[0]), having[1] = std::min(having[1], having[0]);
  } else if (half > 2) {  // Finishing each half first keeps most of the work in the cache.
    take_subset_minima(table.first(half)), take_subset_minima(table.last(half));
  }
  for (std::size_t i = 0; i < half; ++i) having[i] = std::min(having[i], lacking[i]);
}

NodeSet smallest_subset(std::span<const double> table, NodeSet set) {
  for (NodeSet left = set; left; left &= left - 1) {
    if (const NodeSet fewer = set & ~(left & -left); table[fewer] == table[set]) set = fewer;
  }
  return set;
}

Dag ExactSearch::best(const std::vector<std::vector<int>>& instruments, const Knowledge& knowledge) {
  const int genes = static_cast<int>(space_.genes);
  const Context context = {genes < fewest_genes_for_threads ? 1 : context_.threads, context_.progress};
  const bool fresh = instruments_.empty();
  if (fresh) tables_ = Matrix(Index{1} << (genes - 1), genes);
  parallel_for(context, "Scoring parent sets", genes, [&](Index gene) {
    if (!fresh && instruments_[gene] == instruments[gene]) return;
    score_parent_sets(covariance_, space_, static_cast<int>(gene), instruments[gene], table(gene));
    take_subset_minima(table(gene));
  });
  instruments_ = instruments;
  std::vector<NodeSet> allowed(genes, 0);
  for (int gene = 0; gene < genes; ++gene) {
    for (int other = 0; other < genes; ++other) allowed[gene] |= NodeSet{knowledge.allows(other, gene)} << other;
  }
  const auto eligible = [&](int gene, NodeSet before) { return without_bit(before & allowed[gene], gene); };
  const BestOrder found =
      best_order(genes, [&](int gene, NodeSet before) { return tables_(eligible(gene, before), gene); });

  Dag dag;
  dag.order = found.order, dag.parents = instruments;
  for (int gene = 0; gene < genes; ++gene) {
    const NodeSet parents = smallest_subset(table(gene), eligible(gene, found.predecessors[gene]));
    std::ranges::copy(members(parents, gene), std::back_inserter(dag.parents[gene]));
  }
  return dag;
}

}  // namespace locusnet
