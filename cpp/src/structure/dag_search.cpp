#include "structure/dag_search.hpp"

#include <utility>

#include "locusnet/ebic.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double negligible = 1e-6;
constexpr Index most_genes_for_parallel_starts = 200;  // Beyond, one start takes long enough to share out.

Penalties penalties_of(const DagProblem& problem, const DagOptions& options) {
  const Index cap = std::min(most_parents, static_cast<Index>(problem.samples / 2));
  return {problem.samples,
          options.uncapped ? problem.covariance.cols : cap,
          {options.edge_penalty, problem.cis_penalty, problem.trans_penalty},
          options.equal_variances ? options.variance : 0};
}

void check(const DagProblem& problem, const DagOptions& options) {
  const Index genes = problem.genes, variables = problem.covariance.cols;
  require_square(problem.covariance, "the covariance");
  require(genes > 0 && genes <= variables, "the covariance must hold every gene, and there must be one");
  for (Index j = 0; j < variables; ++j) require(problem.covariance(j, j) > 0, "every variance must be positive");
  require(problem.samples >= 3 && problem.samples < 1e15 && options.starts > 0,
          "the search needs 3 samples and a start");
  for (const double value : {options.edge_penalty, problem.cis_penalty, problem.trans_penalty, options.variance}) {
    require(value >= 0 && std::isfinite(value), "a penalty or the variance is negative or not finite");
  }
  require(!options.exact || genes <= most_exact_genes, "too many genes for an exact search");
  require(options.exact || !options.uncapped, "the order search needs its cap on parents");
  require(problem.constraints.required.empty(), "required arrows are not supported");
  require(problem.instruments.empty() || problem.cis_penalty + problem.trans_penalty == 0,
          "give instruments or penalties for variants, not both");
  const Knowledge constraints(problem.constraints, genes), unpenalised({.forbidden = options.unpenalised}, genes);
  for (const auto* lists : {&problem.instruments, &problem.cis}) {
    require(lists->empty() || std::ssize(*lists) == genes, "give variants for every gene or for none");
    for (const auto& list : *lists) {
      for (const int variant : list)
        require(variant >= genes && variant < variables, "a list names an unknown variant");
    }
  }
  for (const auto& list : problem.cis) require_sorted_below(list, variables, "cis variants");
  for (const auto& list : problem.instruments) {
    require(options.uncapped || (std::ssize(list) <= most_instruments && std::ssize(list) < problem.samples / 2),
            "a gene has too many instruments");
  }
  std::vector<int> all(genes);
  std::iota(all.begin(), all.end(), 0);
  require(options.order.empty() || std::ranges::is_permutation(options.order, all),
          "the order must list each gene once");
}

// The pooled residual variance, corrected for the means and the weights.
double common_variance(const DagFit& graph, double samples) {
  double total = 0, df = 0;
  for (std::size_t gene = 0; gene < graph.parents.size(); ++gene) {
    total += graph.residuals[gene] * samples;
    df += samples - 1 - static_cast<double>(graph.parents[gene].size());
  }
  return total / df;
}

}  // namespace

DagSearch::DagSearch(const DagProblem& problem, const DagOptions& options, const Context& context)
    : problem_(problem),
      options_(options),
      context_(context),
      chooses_instruments_(problem.cis_penalty + problem.trans_penalty > 0 && problem.covariance.cols > problem.genes),
      instruments_(problem.instruments.empty() ? std::vector<std::vector<int>>(problem.genes) : problem.instruments),
      tested_(problem.genes),
      knowledge_(without({})),
      penalties_(penalties_of(problem, options)),
      space_{.genes = problem.genes,
             .samples = problem.samples,
             .knowledge = knowledge_,
             .cis = problem.cis,
             .pairs = {1, problem.cis_penalty, problem.trans_penalty, 1},
             .fixed_penalties = &penalties_,
             .tested = tested_},
      exact_(problem.covariance, space_, context) {
  for (const auto& [source, target] : options.unpenalised) {
    if (source != target) tested_[target].push_back(source);
  }
}

Knowledge DagSearch::without(const Arrows& absent) const {
  Constraints constraints = problem_.constraints;
  constraints.forbidden.insert(constraints.forbidden.end(), absent.begin(), absent.end());
  if (!constraints.tiers.empty()) constraints.tiers.resize(problem_.covariance.cols, -1);
  for (int gene = 0; gene < problem_.genes; ++gene) {
    for (const int variant : instruments_[gene]) constraints.required.emplace_back(variant, gene);
  }
  return {constraints, problem_.covariance.cols};
}

DagFit DagSearch::fit(std::vector<int> order, std::vector<std::vector<int>> parents) const {
  DagFit graph = {std::move(order), std::move(parents), {}, 0, options_.equal_variances ? options_.variance : 0};
  for (int gene = 0; gene < problem_.genes; ++gene) {
    std::ranges::sort(graph.parents[gene]);
    const double residual = LeastSquares(gene, graph.parents[gene], problem_.covariance).residual();
    graph.residuals.push_back(std::max(residual, collinear * problem_.covariance(gene, gene)));
    graph.score += penalties_.misfit(graph.residuals.back(), 0);
    for (const int parent : graph.parents[gene]) graph.score += penalties_.parent(space_.kind(parent, gene));
  }
  return graph;
}

std::vector<std::vector<int>> DagSearch::instruments_of(const DagFit& graph) const {
  auto variants = graph.parents;
  for (auto& list : variants) std::erase_if(list, [&](int parent) { return parent < problem_.genes; });
  return variants;
}

DagFit DagSearch::start(int number, Random& random) const {
  DagFit graph;
  graph.order = options_.order, graph.parents = instruments_;
  if (graph.order.empty()) {
    graph.order.resize(problem_.genes);
    std::iota(graph.order.begin(), graph.order.end(), 0);
    if (options_.equal_variances) {
      std::ranges::stable_sort(graph.order, {}, [&](int gene) { return problem_.covariance(gene, gene); });
    }
  }
  if (number > 0) random.shuffle(graph.order);
  if (const auto& tiers = problem_.constraints.tiers; !tiers.empty()) {
    std::ranges::stable_sort(graph.order, {}, [&](int gene) { return tiers[gene]; });
  }
  return graph;
}

DagFit DagSearch::improved(const DagFit& graph, const Knowledge& knowledge, Effort effort, Random& random,
                           const Context& context) const {
  Dag dag;
  dag.order = graph.order, dag.parents = graph.parents;
  for (int gene = 0; gene < problem_.genes; ++gene) {
    std::erase_if(dag.parents[gene], [&](int parent) { return !knowledge.allows(parent, gene); });
  }
  const SearchSpace space = {space_.genes, space_.samples, knowledge, space_.cis, space_.pairs, &penalties_, tested_};
  dag = search_orders(problem_.covariance, space, 0, std::move(dag), effort, random, context);
  return fit(std::move(dag.order), std::move(dag.parents));
}

DagFit DagSearch::exact(const std::vector<std::vector<int>>& instruments, const Knowledge& knowledge) {
  Dag dag = exact_.best(instruments, knowledge);
  return fit(std::move(dag.order), std::move(dag.parents));
}

DagFit DagSearch::best(const Knowledge& knowledge, int starts, const DagFit* warm, int first_start) {
  if (is_certain()) return exact(instruments_, knowledge);
  std::vector<DagFit> found(starts - first_start + (warm != nullptr));
  // Free variances make plateaus of equivalent graphs, which single moves cannot cross. Equal ones do not, so there
  // only the best of several starts is shaken.
  const Effort effort = options_.equal_variances ? Effort::settle : Effort::converge;
  const auto search = [&](Index task, const Context& context) {
    const int number = first_start + static_cast<int>(task) - (warm != nullptr);
    Random random(options_.seed, number + 1);
    found[task] = improved(number < first_start ? *warm : start(number, random), knowledge, effort, random, context);
  };
  if (problem_.genes <= most_genes_for_parallel_starts) {
    parallel_for(context_, "Searching orders", std::ssize(found), [&](Index task) { search(task, {}); });
  } else {
    for (Index task = 0; task < std::ssize(found); ++task) search(task, context_);
  }
  DagFit graph = std::move(found[0]);
  for (DagFit& rival : std::span(found).subspan(1)) {
    if (rival.score < graph.score - negligible) graph = std::move(rival);
  }
  Random random(options_.seed, 0);
  if (effort == Effort::settle && options_.starts > 1)
    graph = improved(graph, knowledge, Effort::converge, random, context_);
  while (options_.exact) {
    const DagFit rival = exact(instruments_of(graph), knowledge);
    if (rival.score > graph.score - negligible) break;
    graph = improved(rival, knowledge, effort, random, context_);
    if (graph.score > rival.score + negligible) return rival;  // The order search could not hold all its parents.
  }
  return graph;
}

DagFit DagSearch::best_from(const DagFit& first) {
  return first.order.empty() ? best(knowledge_, options_.starts) : best(knowledge_, options_.starts, &first, 1);
}

DagOptions settled_options(const DagProblem& problem, DagOptions options, DagFit& first, const Context& context) {
  check(problem, options);
  if (!options.equal_variances || options.variance > 0) return options;
  std::vector<double> variances = diagonal_of(problem.covariance);
  variances.resize(problem.genes);
  std::ranges::sort(variances);
  options.variance = variances[problem.genes / 10];

  // The fullest graph fits whichever hypothesis holds, so it is used where it can be found and leaves enough samples.
  DagOptions fullest = options;
  fullest.edge_penalty = 0;
  if (DagSearch search(problem, fullest, context); search.is_certain() && problem.samples >= 3.0 * problem.genes) {
    options.variance = common_variance(search.best(search.space().knowledge, 1), problem.samples);
    return options;
  }
  DagOptions by_orders = options;
  by_orders.exact = by_orders.uncapped = false, by_orders.starts = 1;
  by_orders.edge_penalty = std::max(options.edge_penalty, bic_penalty(problem.samples));
  for (int round = 0; round < 5; ++round) {
    DagSearch search(problem, by_orders, context);
    first = search.best(search.space().knowledge, round == 0, round == 0 ? nullptr : &first);
    options.variance = common_variance(first, problem.samples);
    if (std::abs(std::exchange(by_orders.variance, options.variance) / options.variance - 1) < 0.05) break;
  }
  return options;
}

}  // namespace locusnet
