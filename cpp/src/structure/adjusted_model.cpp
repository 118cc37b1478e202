#include "structure/adjusted_model.hpp"

#include <numeric>

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

using Lists = std::vector<std::vector<int>>;

// A gene's neighbours in the DAG explain much of its noise. Given them, weaker variants come into view.
void add_weaker_variants(Variables& variables, Scopes& scopes, const SearchSpace& space, Index factors, const Dag& dag,
                         Lists& eqtls, const Context& context) {
  Lists neighbours = dag.parents;
  for (int gene = 0; gene < space.genes; ++gene) {
    for (const int parent : dag.parents[gene]) {
      if (std::ssize(neighbours[parent]) < std::min<Index>(16, space.samples / 10)) neighbours[parent].push_back(gene);
    }
  }
  const Penalties penalties = space.penalties(eqtls, factors);
  const auto known = [&](int gene) {
    std::vector<int> list = eqtls[gene];
    std::ranges::copy(neighbours[gene], std::back_inserter(list));
    return list;
  };
  const Scopes::Request request = {space, penalties, known};
  // Returns the share of the residual that new variants explain.
  const auto refit = [&](int gene, Scope& scope) {
    for (const int variable : known(gene)) scope.model.add(scope.index_of(variable));
    const double before = scope.model.residual();
    scope.steps.run(
        scope.model, scope.model.size(), scope.penalty_factors.data(), penalties, [](int) { return true; }, [](int) {});
    return 1 - scope.model.residual() / before;
  };

  // A variant missed at one gene also shows at its neighbours. The gene where it shows most gets it first.
  std::vector<std::pair<double, int>> gains(space.genes);
  scopes.fit_all(request, [&](int gene, Scope& scope) { gains[gene] = {-refit(gene, scope), gene}; }, context);
  std::erase_if(gains, [](const auto& entry) { return entry.first >= 0; });
  std::ranges::sort(gains);
  Scope scope;
  for (const auto& [gain, gene] : gains) {
    scopes.open(scope, gene, request);
    if (refit(gene, scope) == 0) continue;
    const Effects all = scope.effects();
    Effects effects;
    for (std::size_t q = 0; q < all.coef.size(); ++q) {
      if (all.variables[q] < space.genes) continue;
      effects.variables.push_back(all.variables[q]);
      effects.coef.push_back(all.coef[q]);
    }
    variables.subtract({&gene, 1}, {&effects, 1}, context);
    eqtls[gene] = effects.variables;
  }
}

}  // namespace

Dag search_adjusted(Variables& variables, Scopes& scopes, const SearchSpace& space, Index factors,
                    std::vector<int> order, Random& random, const Context& context) {
  const Knowledge nothing({}, space.genes);
  const SearchSpace variants = {space.genes,
                                space.samples,
                                nothing,
                                space.cis,
                                {0, space.pairs[cis_parent], space.pairs[trans_parent], space.pairs[hotspot_parent]},
                                space.hotspots};
  const SearchSpace genes = {space.genes, space.samples, space.knowledge, {}, {space.pairs[gene_parent], 0, 0}};

  Lists eqtls = search_orders(scopes, variants, factors, empty_dag(variants), Effort::parents, random, context).parents;
  std::vector<Effects> effects(space.genes);
  parallel_blocks(context, "", space.genes, 256, [&](Index first, Index size) {
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      const LeastSquares model(gene, eqtls[gene], std::cref(variables));
      effects[gene] = {model.predictors(), model.coef()};
    }
  });
  std::vector<int> all(space.genes);
  std::iota(all.begin(), all.end(), 0);
  variables.subtract(all, effects, context);
  scopes.forget();

  Dag dag = empty_dag(genes);
  dag.order = std::move(order);
  dag = search_orders(scopes, genes, factors, std::move(dag), Effort::descend, random, context);
  add_weaker_variants(variables, scopes, variants, factors, dag, eqtls, context);
  dag = search_orders(scopes, genes, factors, std::move(dag), Effort::shake, random, context);

  // Scored like the propagating model: for all its parents together.
  const Penalties penalties = variants.penalties(eqtls, factors);
  dag.score += penalties.total();
  for (int gene = 0; gene < space.genes; ++gene) {
    dag.score -= penalties.misfit(1, std::ssize(dag.parents[gene]));
    std::ranges::copy(eqtls[gene], std::back_inserter(dag.parents[gene]));
    dag.score += penalties.misfit(1, std::ssize(dag.parents[gene]));
  }
  return dag;
}

}  // namespace locusnet
