#include "structure/order_search.hpp"

#include <queue>

#include "runtime/parallel.hpp"
#include "structure/reorder.hpp"

namespace locusnet {
namespace {

constexpr Index genes_per_task = 16;
constexpr double sketch_price = 6;  // Times the usual price of an edge.

class Search {
 public:
  Search(MatrixView covariance, const SearchSpace& space, Index factors, Dag dag, const Context& context)
      : covariance_(covariance),
        diagonal_(diagonal_of(covariance)),
        space_(space),
        factors_(factors),
        dag_(std::move(dag)),
        context_(context),
        near_misses_(space.genes) {}

  const Dag& dag() const { return dag_; }
  void resume_from(Dag dag) { dag_ = std::move(dag); }

  Prices prices(bool guess = false) const { return space_.prices(dag_.parents, factors_, guess); }

  // Lets every gene choose among all that the order allows, and scores the outcome.
  void choose_parents(const Prices& offered) {
    std::vector<int> place(covariance_.cols, -1);
    for (int i = 0; i < space_.genes; ++i) place[dag_.order[i]] = i;
    std::vector<double> residuals(space_.genes);
    parallel_blocks(context_, "Choosing parents", space_.genes, genes_per_task, [&](Index first, Index size) {
      Family::Workspace workspace;
      PartialCovariance& model = workspace.model;
      std::vector<double> discounts(covariance_.cols);
      for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
        space_.fill_discounts(gene, offered, discounts);
        std::vector<int> parents = space_.knowledge.required_parents(gene);
        model.reset(covariance_, diagonal_.data(), gene);
        near_misses_[gene] = strongest(model, discounts, 0, space_.genes, 6);
        for (const int parent : parents) model.add(parent);
        const Index fixed = model.size();
        for (const int parent : dag_.parents[gene]) model.add(parent);
        workspace.stepwise.run(
            model, fixed, discounts.data(), offered, [&](int t) { return place[t] < place[gene]; }, [](int) {});
        parents.insert(parents.end(), model.predictors().begin() + fixed, model.predictors().end());
        dag_.parents[gene] = std::move(parents);
        residuals[gene] = model.residual();
        for (const auto& more : {strongest(model, discounts, 0, space_.genes, 8),
                                 strongest(model, discounts, space_.genes, covariance_.cols, 3)}) {
          near_misses_[gene].insert(near_misses_[gene].begin(), more.begin(), more.end());
        }
      }
    });
    const Prices settled = prices();
    dag_.score = settled.total();
    dag_.edge_price = settled.parent(gene_parent);
    for (int gene = 0; gene < space_.genes; ++gene) {
      dag_.score += settled.misfit(residuals[gene], std::ssize(dag_.parents[gene]));
    }
  }

  Reorder reordering(const Prices& offered, Random& random) const {
    std::vector<std::vector<int>> children(space_.genes);
    for (int gene = 0; gene < space_.genes; ++gene) {
      for (const int parent : dag_.parents[gene]) {
        if (parent < space_.genes) children[parent].push_back(gene);
      }
    }
    std::vector<Family> families(space_.genes);
    parallel_blocks(context_, "", space_.genes, genes_per_task, [&](Index first, Index size) {
      Family::Workspace workspace;
      for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
        std::vector<int> list = candidates(gene, children[gene]);
        std::vector<double> costs;
        for (const int candidate : list) costs.push_back(offered.parent(space_.kind(candidate, gene)));
        families[gene] = Family(covariance_, gene, std::move(list), std::move(costs),
                                std::ssize(space_.knowledge.required_parents(gene)), std::ssize(dag_.parents[gene]),
                                offered, workspace);
      }
    });
    return {std::move(families), dag_.order, space_.knowledge, random, context_};
  }

  void improve_order(const Prices& offered, bool shake, Random& random) {
    Reorder reorder = reordering(offered, random);
    reorder.descend();
    if (shake) reorder.shake(), reorder.descend();
    dag_.order = reorder.order();
    for (int gene = 0; gene < space_.genes; ++gene) dag_.parents[gene] = reorder.parents(gene);
  }

 private:
  bool may_parent(int parent, int gene) const {
    const Kind kind = space_.kind(parent, gene);
    return parent != gene && space_.pairs[kind] > 0 &&
           (parent >= space_.genes || space_.knowledge.allows(parent, gene));
  }

  // The few variables from `first` to `last` that would add most to the model, if they are at all notable.
  std::vector<int> strongest(const PartialCovariance& model, std::span<const double> discounts, Index first, Index last,
                             std::size_t count) const {
    std::vector<std::pair<double, int>> top;
    double least = 7 * model.residual() / space_.samples;
    const double *variance = model.variances(), *covariance = model.covariances();
    for (int t = static_cast<int>(first); t < last; ++t) {
      const double square = covariance[t] * covariance[t];
      if (square <= least * variance[t] || discounts[t] == 0 || !model.is_free(t)) continue;
      const std::pair entry(-square / variance[t], t);
      top.insert(std::ranges::upper_bound(top, entry), entry);
      if (top.size() > count) top.pop_back();
      if (top.size() == count) least = -top.back().first;
    }
    std::vector<int> variables;
    for (const auto& entry : top) variables.push_back(entry.second);
    return variables;
  }

  // To turn an edge round, each end needs the other and the other's parents.
  std::vector<int> candidates(int gene, std::vector<int> children) const {
    std::vector<int> list = dag_.parents[gene];
    const auto offer = [&](std::span<const int> variables) {
      for (const int variable : variables) {
        if (std::ssize(list) < Family::most_candidates && may_parent(variable, gene) &&
            !std::ranges::count(list, variable)) {
          list.push_back(variable);
        }
      }
    };
    std::ranges::sort(children, {}, [&](int child) { return std::pair(-std::abs(covariance_(child, gene)), child); });
    children.resize(std::min<std::size_t>(children.size(), Family::most_candidates / 2));
    offer(space_.tested_parents(gene));
    offer(children);
    offer(near_misses_[gene]);
    for (const int parent : dag_.parents[gene]) {
      if (parent < space_.genes) offer(dag_.parents[parent]);
    }
    for (const int child : children) offer(dag_.parents[child]);
    return list;
  }

  MatrixView covariance_;
  std::vector<double> diagonal_;
  const SearchSpace& space_;
  Index factors_;
  Dag dag_;
  const Context& context_;
  std::vector<std::vector<int>> near_misses_;
};

}  // namespace

Prices SearchSpace::prices(const std::vector<std::vector<int>>& parents, Index factors, bool guess) const {
  ByKind used = {};
  for (int gene = 0; gene < genes; ++gene) {
    for (const int parent : parents[gene]) ++used[kind(parent, gene)];
  }
  if (fixed_prices) return Prices(*fixed_prices).count(used);
  for (double& count : used) count = guess ? std::max<double>(count, genes) : count;
  return {samples, genes, factors, pairs, used};
}

void SearchSpace::fill_discounts(int gene, const Prices& offered, std::span<double> discounts) const {
  const auto discount = [&](Kind kind) { return pairs[kind] > 0 ? offered.discount(kind) : 0; };
  const double of_gene = discount(gene_parent), of_cis = discount(cis_parent);
  for (int other = 0; other < genes; ++other) {
    discounts[other] = other != gene && knowledge.allows(other, gene) ? of_gene : 0;
  }
  for (const int other : tested_parents(gene)) discounts[other] = knowledge.allows(other, gene);
  std::fill(discounts.begin() + genes, discounts.end(), discount(trans_parent));
  for (const int variant : cis.empty() ? std::span<const int>() : cis[gene]) discounts[variant] = of_cis;
  for (const int variant : hotspots) discounts[variant] = discount(hotspot_parent);
}

Dag empty_dag(const SearchSpace& space) {
  Dag dag;
  std::vector<Index> waiting(space.genes);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int gene = 0; gene < space.genes; ++gene) {
    dag.parents.push_back(space.knowledge.required_parents(gene));
    if ((waiting[gene] = std::ssize(dag.parents[gene])) == 0) ready.push(gene);
  }
  while (!ready.empty()) {
    dag.order.push_back(ready.top());
    ready.pop();
    for (const int child : space.knowledge.required_children(dag.order.back())) {
      if (--waiting[child] == 0) ready.push(child);
    }
  }
  return dag;
}

Dag search_orders(MatrixView covariance, const SearchSpace& space, Index factors, Dag start, Effort effort,
                  Random& random, const Context& context) {
  const bool fresh = start.edge_price == 0;
  Search search(covariance, space, factors, std::move(start), context);
  const auto prices = [&](bool guess) {
    return search.prices(guess).raise_edges(effort == Effort::sketch ? sketch_price : 1);
  };
  search.choose_parents(prices(fresh));
  if (effort == Effort::parents) {
    search.choose_parents(search.prices());
    return search.dag();
  }

  if (effort == Effort::sketch) {
    for (int round = 0; round < (fresh ? 2 : 1); ++round) {
      const Prices offered = prices(true);
      search.improve_order(offered, false, random);
      search.choose_parents(offered);
    }
    return search.dag();
  }

  // A round that gains less than this changes about one edge in a thousand genes.
  const double worthwhile = 0.5 + 0.01 * space.genes;
  Dag best = search.dag();
  const auto gains = [&](bool shake, double least) {
    const Prices offered = search.prices();
    search.improve_order(offered, shake, random);
    search.choose_parents(offered);
    const double gain = best.score - search.dag().score;
    if (gain > -1e-6) best = search.dag();
    return gain >= least;
  };
  if (effort == Effort::settle || effort == Effort::converge) {
    for (int round = 0; round < 20 && gains(effort == Effort::converge, 1e-4);) ++round;
    return best;
  }
  // With few samples there is always noise left to fit, so the rounds are also limited in number.
  for (int round = 0; round < 6 && gains(false, 20 * worthwhile);) ++round;
  const int shakes = effort != Effort::shake ? 0 : space.genes > 2000 ? 3 : 8;
  for (int round = 0, idle = 0; round < shakes && idle < 2; ++round) idle = gains(true, worthwhile) ? 0 : idle + 1;
  if (effort == Effort::shake) {
    search.resume_from(best);
    const Prices offered = search.prices();
    Reorder reorder = search.reordering(offered, random);
    for (const int gene : best.order) {
      report(context, "", 0, 0);
      for (const int parent : best.parents[gene]) {
        if (parent < space.genes) best.reversal_costs[{parent, gene}] = reorder.reversal_cost(parent, gene);
      }
    }
  }
  return best;
}

}  // namespace locusnet
