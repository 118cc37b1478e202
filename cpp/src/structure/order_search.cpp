#include "structure/order_search.hpp"

#include <map>
#include <queue>
#include <utility>

#include "runtime/parallel.hpp"
#include "structure/reorder.hpp"
#include "structure/scope.hpp"

namespace locusnet {
namespace {

constexpr Index genes_per_task = 16;
constexpr std::size_t most_siblings = 8;  // From each parent.
constexpr double sketch_penalty = 6;      // Times the usual penalty of an edge.

Lists sorted(Lists lists) {
  for (std::vector<int>& list : lists) std::ranges::sort(list);
  return lists;
}

// Penalties this close, as after a change in one edge of forty, would change hardly any choice.
bool are_close(const Penalties& a, const Penalties& b) {
  const auto close = [](double x, double y) { return x == y || std::abs(x - y) < 0.05; };
  const auto same_kind = [&](Kind kind) { return close(a.parent(kind), b.parent(kind)); };
  const auto same_pool = [&](const auto& x, const auto& y) {
    return x.variant == y.variant && close(x.penalty, y.penalty);
  };
  return std::ranges::all_of(std::array{gene_parent, cis_parent, trans_parent}, same_kind) &&
         std::ranges::equal(a.pools(), b.pools(), same_pool);
}

// Flags the genes that are over two edges from any change of parents. Another round would find nothing new there.
std::vector<char> unchanged_around(const Lists& before, const Lists& now) {
  const int genes = static_cast<int>(now.size());
  std::vector<char> unchanged(genes);
  std::ranges::transform(before, now, unchanged.begin(), std::equal_to());
  for (int step = 0; step < 2; ++step) {
    const std::vector<char> so_far = unchanged;
    for (int gene = 0; gene < genes; ++gene) {
      for (const Lists* graph : {&before, &now}) {
        for (const int parent : (*graph)[gene]) {
          if (parent < genes) unchanged[gene] &= so_far[parent], unchanged[parent] &= so_far[gene];
        }
      }
    }
  }
  return unchanged;
}

class Search {
 public:
  Search(Scopes& scopes, const SearchSpace& space, Index factors, Dag dag, const Context& context)
      : scopes_(scopes),
        covariance_(scopes.variables()),
        space_(space),
        factors_(factors),
        dag_(std::move(dag)),
        context_(context),
        near_misses_(space.genes),
        residuals_(space.genes) {}

  const Dag& dag() const { return dag_; }
  const Lists& near_misses() const { return near_misses_; }
  void resume_from(Dag dag) { dag_ = std::move(dag); }

  Penalties penalties(bool guess = false) const { return space_.penalties(dag_.parents, factors_, guess); }

  // Sets the penalties for the steps that follow. Among many variables, earlier work holds while they hardly change.
  void charge(Penalties penalties) {
    if (in_force_ && !covariance_.stored() && are_close(*in_force_, penalties)) return;
    in_force_ = std::move(penalties);
    last_offered_.clear();
    parent_sets_.clear();
  }

  // Lets every gene that is not settled choose among all that the order allows, and scores the outcome.
  void choose_parents() {
    const Penalties& in_force = *in_force_;
    std::vector<int> position(covariance_.size(), -1);
    for (int i = 0; i < space_.genes; ++i) position[dag_.order[i]] = i;
    const Lists children = covariance_.stored() ? Lists() : all_children();
    Lists chosen = dag_.parents, offered = sorted(dag_.parents);
    std::vector<char> settled;
    if (!last_offered_.empty()) {
      settled = unchanged_around(last_offered_, offered);
      for (int gene = 0; gene < space_.genes; ++gene) settled[gene] &= offered[gene] == last_chosen_[gene];
    }
    // What is close to a parent can hide from a screen of the residual.
    const auto known = [&](int gene) {
      std::vector<int> list = candidates(gene, children[gene]);
      std::ranges::copy(chosen[gene], std::back_inserter(list));
      std::ranges::copy(space_.knowledge.required_parents(gene), std::back_inserter(list));
      for (const int parent : dag_.parents[gene]) {
        if (parent >= space_.genes) continue;
        std::copy_n(children[parent].begin(), std::min(children[parent].size(), most_siblings),
                    std::back_inserter(list));
      }
      return list;
    };
    const auto fit = [&](int gene, Scope& scope) {
      PartialCovariance& model = scope.model;
      const int genes = scope.index_of(space_.genes);
      std::vector<int> parents = space_.knowledge.required_parents(gene);
      near_misses_[gene] = strongest(scope, 0, genes, 6);
      for (const int parent : parents) model.add(scope.index_of(parent));
      const Index fixed = model.size();
      for (const int parent : chosen[gene]) model.add(scope.index_of(parent));
      scope.steps.run(
          model, fixed, scope.penalty_factors.data(), in_force,
          [&](int t) { return position[scope.variable(t)] < position[gene]; }, [](int) {});
      for (Index q = fixed; q < model.size(); ++q) parents.push_back(scope.variable(model.predictors()[q]));
      chosen[gene] = std::move(parents);
      residuals_[gene] = model.residual();
      for (const auto& more : {strongest(scope, 0, genes, 8), strongest(scope, genes, model.width(), 3)}) {
        near_misses_[gene].insert(near_misses_[gene].begin(), more.begin(), more.end());
      }
    };
    scopes_.fit_all({space_, in_force, known, std::span(position).first(space_.genes), genes_only(), settled}, fit,
                    context_);
    last_offered_ = std::move(offered), last_chosen_ = sorted(chosen);
    dag_.parents = std::move(chosen);
    const Penalties implied = penalties();
    dag_.score = implied.total();
    dag_.edge_penalty = implied.parent(gene_parent);
    for (int gene = 0; gene < space_.genes; ++gene) {
      dag_.score += implied.misfit(residuals_[gene], std::ssize(dag_.parents[gene]));
    }
  }

  Reorder reordering(Random& random) {
    const Penalties& in_force = *in_force_;
    const Lists children = all_children(), sorted_parents = sorted(dag_.parents);
    parent_sets_.resize(space_.genes), set_parents_.resize(space_.genes);
    parallel_blocks(context_, "", space_.genes, genes_per_task, [&](Index first, Index size) {
      ParentSet::Workspace workspace;
      ProductMemo::Workspace for_products;
      for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
        std::vector<int> list = candidates(gene, children[gene]);
        const bool same_parents = std::exchange(set_parents_[gene], sorted_parents[gene]) == sorted_parents[gene];
        const std::vector<int>& known = parent_sets_[gene].candidates();
        if (same_parents && !known.empty() && std::ranges::is_permutation(list, known)) continue;
        std::vector<double> costs(list.size());
        std::ranges::transform(list, costs.begin(), [&](int t) { return in_force.parent(space_.kind(t, gene), t); });
        list.push_back(gene);
        Matrix covariance = scopes_.covariances(gene, list, for_products);
        list.pop_back();
        parent_sets_[gene] = ParentSet(std::move(list), std::move(covariance), std::move(costs),
                                       std::ssize(space_.knowledge.required_parents(gene)),
                                       std::ssize(dag_.parents[gene]), in_force, workspace);
      }
    });
    return {parent_sets_, dag_.order, space_.knowledge, random, context_};
  }

  void improve_order(bool shake, Random& random) {
    Reorder reorder = reordering(random);
    reorder.descend();
    if (shake) {
      Lists parents = sorted(reorder.parents());
      reorder.shake(last_shaken_.empty() ? std::vector<char>() : unchanged_around(last_shaken_, parents));
      reorder.descend();
      last_shaken_ = std::move(parents);
    }
    dag_.order = reorder.order();
    dag_.parents = reorder.parents();
  }

 private:
  bool genes_only() const {
    const auto has_variant = [&](const auto& list) { return !list.empty() && std::ranges::max(list) >= space_.genes; };
    return !space_.allows_variants() && std::ranges::none_of(dag_.parents, has_variant);
  }

  // The strongest first.
  Lists all_children() const {
    Lists children(space_.genes);
    for (int gene = 0; gene < space_.genes; ++gene) {
      for (const int parent : dag_.parents[gene]) {
        if (parent < space_.genes) children[parent].push_back(gene);
      }
    }
    parallel_blocks(context_, "", space_.genes, 16 * genes_per_task, [&](Index first, Index size) {
      std::vector<std::pair<double, int>> ranked;
      for (int gene = static_cast<int>(first); gene < first + size; ++gene, ranked.clear()) {
        if (children[gene].size() < 2) continue;
        for (const int child : children[gene]) ranked.emplace_back(-std::abs(covariance_(child, gene)), child);
        std::ranges::sort(ranked);
        std::ranges::transform(ranked, children[gene].begin(), &std::pair<double, int>::second);
      }
    });
    return children;
  }

  // The few variables from `first` to `last` that would add most to the model, if they are at all notable.
  std::vector<int> strongest(const Scope& scope, Index first, Index last, std::size_t count) const {
    const PartialCovariance& model = scope.model;
    std::vector<std::pair<double, int>> top;
    double least = 7 * model.residual() / space_.samples;
    const double *variance = model.variances(), *covariance = model.covariances();
    for (int t = static_cast<int>(first); t < last; ++t) {
      const double square = covariance[t] * covariance[t];
      if (square <= least * variance[t] || scope.penalty_factors[t] == 0 || !model.is_free(t)) continue;
      const std::pair entry(-square / variance[t], t);
      top.insert(std::ranges::upper_bound(top, entry), entry);
      if (top.size() > count) top.pop_back();
      if (top.size() == count) least = -top.back().first;
    }
    std::vector<int> variables;
    for (const auto& entry : top) variables.push_back(scope.variable(entry.second));
    return variables;
  }

  // To turn an edge round, each end needs the other and the other's parents.
  std::vector<int> candidates(int gene, std::span<const int> children) const {
    std::vector<int> list;
    list.reserve(2 * ParentSet::most_candidates);
    list = dag_.parents[gene];
    const auto propose = [&](std::span<const int> variables) {
      for (const int variable : variables) {
        if (std::ssize(list) == ParentSet::most_candidates) return;
        int copies = 0;  // A narrow sum, which compilers vectorise well.
        for (const int listed : list) copies += listed == variable;
        if (copies == 0 && space_.may_parent(variable, gene)) {
          list.push_back(variable);
        }
      }
    };
    children = children.first(std::min<std::size_t>(children.size(), ParentSet::most_candidates / 2));
    propose(space_.tested_parents(gene));
    propose(children);
    propose(near_misses_[gene]);
    for (const int parent : dag_.parents[gene]) {
      if (parent < space_.genes) propose(dag_.parents[parent]);
    }
    for (const int child : children) propose(dag_.parents[child]);
    return list;
  }

  Scopes& scopes_;
  const Variables& covariance_;
  const SearchSpace& space_;
  Index factors_;
  Dag dag_;
  const Context& context_;
  std::optional<Penalties> in_force_;
  Lists near_misses_;
  std::vector<double> residuals_;
  std::vector<ParentSet> parent_sets_;
  // The parents, sorted: before and after they were last chosen, at the last shake, and when each set was made.
  Lists last_offered_, last_chosen_, last_shaken_, set_parents_;
};

}  // namespace

Penalties SearchSpace::penalties(const Lists& parents, Index factors, bool guess) const {
  ByKind used = {};
  std::map<int, double> children;
  for (int gene = 0; gene < genes; ++gene) {
    for (const int parent : parents[gene]) {
      ++used[kind(parent, gene)];
      if (!fixed_penalties && kind(parent, gene) == trans_parent) ++children[parent];
    }
  }
  if (fixed_penalties) return Penalties(*fixed_penalties).count(used);

  // A variant has its own pool if that scores better than a place among all pairs.
  const double variants = pairs[trans_parent] / genes, all = used[trans_parent];
  std::erase_if(children, [&](const auto& entry) {
    const double count = entry.second;
    return count < 3 || Penalties::pool_penalty(samples, variants, genes, count) >=
                            ebic_penalty(samples, pairs[trans_parent], all) -
                                ebic_penalty(samples, pairs[trans_parent], all - count);
  });
  for (const auto& entry : children) used[trans_parent] -= entry.second;
  for (double& count : used) count = guess ? std::max<double>(count, genes) : count;
  Penalties found(samples, genes, factors, pairs, used);
  for (const auto& [variant, count] : children) found.add_pool(variant, variants, genes, count);
  return found;
}

void SearchSpace::fill_penalty_factors(int gene, const Penalties& in_force, std::span<double> penalty_factors) const {
  const auto penalty_factor = [&](Kind kind) { return pairs[kind] > 0 ? in_force.penalty_factor(kind) : 0; };
  const double of_gene = penalty_factor(gene_parent), of_cis = penalty_factor(cis_parent);
  std::fill_n(penalty_factors.begin(), genes, of_gene);
  for (int other = knowledge.allows_all_into(gene) ? genes : 0; other < genes; ++other) {
    if (!knowledge.allows(other, gene)) penalty_factors[other] = 0;
  }
  penalty_factors[gene] = 0;
  for (const int other : tested_parents(gene)) penalty_factors[other] = knowledge.allows(other, gene);
  std::fill(penalty_factors.begin() + genes, penalty_factors.end(), penalty_factor(trans_parent));
  for (const auto& [variant, penalty] : in_force.pools()) penalty_factors[variant] = in_force.factor_of(penalty);
  for (const int variant : cis.empty() ? std::span<const int>() : cis[gene]) penalty_factors[variant] = of_cis;
}

Lists gene_parents(Lists parents) {
  for (auto& list : parents) std::erase_if(list, [&](int parent) { return parent >= std::ssize(parents); });
  return parents;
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
  const Variables variables(covariance);
  Scopes scopes(variables, space.genes);
  return search_orders(scopes, space, factors, std::move(start), effort, random, context);
}

Dag search_orders(Scopes& scopes, const SearchSpace& space, Index factors, Dag start, Effort effort, Random& random,
                  const Context& context) {
  const bool fresh = start.edge_penalty == 0;
  Search search(scopes, space, factors, std::move(start), context);
  const auto penalties = [&](bool guess) {
    return search.penalties(guess).raise_edges(effort == Effort::sketch ? sketch_penalty : 1);
  };
  search.charge(penalties(fresh));
  search.choose_parents();
  if (effort == Effort::parents) {
    search.charge(search.penalties());
    search.choose_parents();
    return search.dag();
  }

  if (effort == Effort::sketch) {
    for (int round = 0; round < (fresh ? 2 : 1); ++round) {
      search.charge(penalties(true));
      search.improve_order(false, random);
      search.choose_parents();
    }
    return search.dag();
  }

  // A round that gains less than this changes about one edge in a thousand genes.
  const double worthwhile = 0.5 + 0.01 * space.genes;
  Dag best = search.dag();
  const auto gains = [&](bool shake, double least) {
    search.charge(search.penalties());
    search.improve_order(shake, random);
    search.choose_parents();
    const double gain = best.score - search.dag().score;
    if (gain > -1e-6) best = search.dag();
    return gain >= least;
  };
  if (effort == Effort::settle || effort == Effort::converge) {
    while (gains(effort == Effort::converge, 1e-4)) continue;
    return best;
  }
  // With few samples there is always noise left to fit, so the rounds are also limited in number.
  for (int round = 0; round < 6 && gains(false, 20 * worthwhile);) ++round;
  const int shakes = effort != Effort::shake ? 0 : space.genes > 2000 ? 3 : 8;
  for (int round = 0, idle = 0; round < shakes && idle < 2; ++round) idle = gains(true, worthwhile) ? 0 : idle + 1;
  if (effort == Effort::shake) {
    search.resume_from(best);
    search.charge(search.penalties());
    best.reversal_costs = search.reordering(random).reversal_costs(best.parents);
    best.near_misses = search.near_misses();
  }
  return best;
}

}  // namespace locusnet
