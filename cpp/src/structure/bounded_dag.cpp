// The most likely graph for each number of edges. Genes share out the edges as items do a knapsack.
#include "runtime/parallel.hpp"
#include "structure/dag_search.hpp"

namespace locusnet {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// best[k] = min(best[k], before[k - size] + score), noting `choice` where that gains.
template <class Choice>
void propose(const double* before, Index size, double score, Choice choice, Index width, double* best,
             Choice* choices) {
  for (Index k = size; k < width; ++k) {
    if (const double total = before[k - size] + score; total < best[k] - 1e-9) best[k] = total, choices[k] = choice;
  }
}

// The subset recursion, with the number of edges as a second index. `search` charges nothing for edges.
std::vector<DagFit> exact_path(MatrixView covariance, const DagSearch& search, const Lists& instruments, Index width,
                               const Context& context) {
  const int genes = static_cast<int>(instruments.size());
  std::vector<std::vector<std::vector<double>>> tables(genes);  // By gene, number of parents and set of candidates.
  parallel_for(context, "Scoring parent sets", genes, [&](Index gene) {
    std::vector<double> scores(std::size_t{1} << (genes - 1));
    score_parent_sets(covariance, search.space(), static_cast<int>(gene), instruments[gene], scores);
    tables[gene].assign(genes, std::vector<double>(scores.size(), infinity));
    for (NodeSet set = 0; set < scores.size(); ++set) tables[gene][std::popcount(set)][set] = scores[set];
    for (auto& table : tables[gene]) take_subset_minima(table);
  });

  using Last = std::pair<std::uint8_t, std::uint8_t>;  // The last gene, and how many parents it has.
  const NodeSet all = (NodeSet{1} << genes) - 1;
  std::vector<double> least((all + 1) * width, infinity);
  std::vector<Last> last(least.size());
  least[0] = 0;
  for (NodeSet set = 1; set <= all; ++set) {
    if (set % 1024 == 0) report(context, "Sharing out edges", set, all);
    const Index count = std::popcount(set), capacity = std::min(width, count * (count - 1) / 2 + 1);
    for (const int gene : members(set, genes)) {
      const NodeSet before = set ^ NodeSet{1} << gene;
      for (Index size = 0; size < count; ++size) {
        propose(&least[before * width], size, tables[gene][size][without_bit(before, gene)], Last(gene, size), capacity,
                &least[set * width], &last[set * width]);
      }
    }
  }

  std::vector<DagFit> path;
  for (Index edges = 0; edges < width && least[all * width + edges] < infinity; ++edges) {
    std::vector<int> order(genes);
    Lists parents = instruments;
    Index left = edges;
    for (NodeSet set = all; set;) {
      const auto [gene, size] = last[set * width + left];
      set ^= NodeSet{1} << gene, left -= size;
      order[std::popcount(set)] = gene;
      const NodeSet chosen = smallest_subset(tables[gene][size], without_bit(set, gene));
      std::ranges::copy(members(chosen, gene), std::back_inserter(parents[gene]));
    }
    path.push_back(search.fit(std::move(order), std::move(parents)));
  }
  return path;
}

struct Sizes {
  std::vector<double> scores;
  Lists parents;
};

// Good parents of each number among the genes before: the better of a forward and a backward pass.
Sizes parents_by_size(MatrixView covariance, const SearchSpace& space, int gene, std::span<const int> before,
                      std::span<const int> instruments, Index most) {
  const Penalties& penalties = *space.fixed_penalties;
  const std::vector<double> diagonal = diagonal_of(covariance);
  PartialCovariance model;
  model.reset(covariance, diagonal.data(), gene);
  for (const int variant : instruments) model.add(variant);
  const Index fixed = model.size();
  Sizes sizes;
  for (;;) {
    sizes.scores.push_back(penalties.misfit(model.residual(), 0));
    sizes.parents.emplace_back(model.predictors().begin() + fixed, model.predictors().end());
    const auto gain = [&](int t) {
      const bool open = model.is_free(t) && space.knowledge.allows(t, gene);
      return open ? model.covariances()[t] * model.covariances()[t] / model.variances()[t] : 0;
    };
    const auto best = std::ranges::max_element(before, {}, gain);
    if (model.size() - fixed >= most || penalties.step_factor(model.size()) == 0) break;
    if (best == before.end() || gain(*best) == 0) break;
    model.add(*best);
  }
  for (LeastSquares fit(gene, model.predictors(), covariance); fit.size() > fixed + 1;) {
    Index weakest = fixed;
    for (Index i = fixed; i < fit.size(); ++i) weakest = fit.loss(i) < fit.loss(weakest) ? i : weakest;
    fit.drop(weakest);
    const double score = penalties.misfit(std::max(fit.residual(), collinear * diagonal[gene]), 0);
    if (const Index size = fit.size() - fixed; score < sizes.scores[size]) {
      sizes.scores[size] = score;
      sizes.parents[size].assign(fit.predictors().begin() + fixed, fit.predictors().end());
    }
  }
  return sizes;
}

// Replaces the entries of `path` that some graph along `order` beats.
void improve_path(std::vector<DagFit>& path, MatrixView covariance, const DagSearch& search, const Lists& instruments,
                  const std::vector<int>& order, Index width, const Context& context) {
  const Index genes = std::ssize(order);
  std::vector<Sizes> sizes(genes);
  parallel_for(context, "Sharing out edges", genes, [&](Index position) {
    // The backward pass needs a few parents to spare.
    sizes[position] = parents_by_size(covariance, search.space(), order[position], std::span(order).first(position),
                                      instruments[order[position]], width + 4);
  });
  std::vector<double> least(width, infinity), before(width);
  std::vector<std::uint8_t> counts(genes * width);
  least[0] = 0;
  for (Index position = 0; position < genes; ++position) {
    before.swap(least);
    std::ranges::fill(least, infinity);
    for (std::uint8_t size = 0; size < sizes[position].scores.size(); ++size) {
      propose(before.data(), size, sizes[position].scores[size], size, width, least.data(), &counts[position * width]);
    }
  }
  for (Index edges = 0; edges < width && least[edges] < infinity; ++edges) {
    if (edges == std::ssize(path)) path.emplace_back().score = infinity;
    if (least[edges] > path[edges].score - 1e-6) continue;
    report(context, "", 0, 0);
    Lists parents = instruments;
    for (Index position = genes - 1, left = edges; position >= 0; --position) {
      const Index size = counts[position * width + left];
      std::ranges::copy(sizes[position].parents[size], std::back_inserter(parents[order[position]]));
      left -= size;
    }
    path[edges] = search.fit(order, std::move(parents));
  }
}

}  // namespace

std::vector<DagFit> bounded_dags(const DagProblem& problem, Index max_edges, const DagOptions& options,
                                 const Context& context) {
  require(max_edges >= 0, "the bound on the edges is negative");
  DagFit first;
  const DagOptions penalised = settled_options(problem, options, first, context);
  DagSearch search(problem, penalised, context);
  const DagFit best = search.best_from(first);
  const Lists instruments = search.instruments_of(best);

  // From here on the instruments stay as that fit chose them.
  const DagProblem given = {problem.covariance, problem.genes, problem.samples, problem.constraints, instruments};
  DagOptions unpenalised = penalised;
  unpenalised.edge_penalty = 0;
  const DagSearch likelihood(given, unpenalised, context);
  const Index width = std::min(max_edges, problem.genes * (problem.genes - 1) / 2) + 1;
  std::vector<DagFit> path;
  if (penalised.exact && problem.genes <= most_exact_bounded_genes) {
    path = exact_path(problem.covariance, likelihood, instruments, width, context);
  } else {
    improve_path(path, problem.covariance, likelihood, instruments, best.order, width, context);
    for (const double factor : {0.4, 2.5, 6.0, 15.0}) {
      DagOptions other = penalised;
      other.edge_penalty *= factor;
      DagSearch again(given, other, context);
      const std::vector<int> order = again.best(again.space().knowledge, 0, &best).order;
      improve_path(path, problem.covariance, likelihood, instruments, order, width, context);
    }
  }
  for (DagFit& graph : path) graph = search.fit(std::move(graph.order), std::move(graph.parents));
  return path;
}

}  // namespace locusnet
