#include "locusnet/dag.hpp"

#include "structure/dag_search.hpp"

namespace locusnet {

DagFit best_dag(const DagProblem& problem, const DagOptions& options, const Context& context) {
  DagFit first;
  const DagOptions settled = settled_options(problem, options, first, context);
  return DagSearch(problem, settled, context).best_from(first);
}

DagContrast contrast_dags(const DagProblem& problem, const Arrows& absent, const DagOptions& options,
                          const Context& context) {
  const Knowledge checked({.forbidden = absent}, problem.genes);
  DagFit first;
  const DagOptions settled = settled_options(problem, options, first, context);
  DagSearch search(problem, settled, context);
  const Knowledge &all = search.space().knowledge, restricted = search.without(absent);
  const auto obeys = [&](const DagFit& graph) {
    return std::ranges::none_of(absent, [&](auto a) { return std::ranges::count(graph.parents[a.second], a.first); });
  };

  // Each fit starts from the other, so that luck in a far part of the graph does not enter their difference.
  DagContrast found = {search.best_from(first), {}};
  for (int round = 0; !obeys(found.alternative); ++round) {
    DagFit null = search.best(restricted, round == 0 ? settled.starts : 0, &found.alternative);
    if (round == 0 || null.score < found.null.score) found.null = std::move(null);
    if (search.is_certain()) return found;
    DagFit rival = search.best(all, 0, &found.null);
    if (found.null.score < rival.score) rival = found.null;
    if (rival.score > found.alternative.score - 1e-6) return found;
    found.alternative = std::move(rival);
  }
  found.null = found.alternative;
  return found;
}

}  // namespace locusnet
