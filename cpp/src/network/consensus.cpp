#include "network/consensus.hpp"

#include "runtime/formulas.hpp"
#include "runtime/single.hpp"

namespace locusnet {
namespace {

// Variants in this much linkage mark one locus: which of them a gene chose says nothing about direction.
constexpr double same_locus_r2 = 0.8;
// The search had all the samples and the whole likelihood, so its edges need less probability than others to be listed.
// Those of the adjusted model need more, because its eQTL effects were fitted beside them.
constexpr double least_kept = 0.03, least_kept_if_adjusted = 0.3, least_added = 0.6;
constexpr double least_together = 0.5;   // Of the three edges of a triangle.
constexpr double least_direction = 0.6;  // An arrow's share of its edge's probability.
// With more noisy regulators than this, which is a little above the prior's share, arrows follow the noise.
constexpr double most_noisy = 1.0 / 3;
constexpr double locus_p = 0.001, own_z = 2.33;

double correlation_of(const EdgeProblem& problem, int a, int b) {
  return dot(problem.data.col(a), problem.data.col(b), problem.data.rows) / problem.data.rows;
}

// Whether one end of an edge has a locus that the other lacks.
bool differ_in_loci(const EdgeProblem& problem, int source, int target) {
  const auto has_own = [&](int gene, int other) {
    return std::ranges::any_of(problem.start[gene], [&](int a) {
      return a >= problem.genes() && std::ranges::none_of(problem.start[other], [&](int b) {
               return b >= problem.genes() && std::pow(correlation_of(problem, a, b), 2) > same_locus_r2;
             });
    });
  };
  return has_own(source, target) || has_own(target, source);
}

std::vector<Edge> searched_arrows(const EdgeProblem& problem, const ReversalCosts& costs) {
  std::vector<Edge> arrows;
  for (int gene = 0; gene < problem.genes(); ++gene) {
    for (std::size_t q = 0; q < problem.start[gene].size(); ++q) {
      if (const int parent = problem.start[gene][q]; parent < problem.genes())
        arrows.push_back({parent, gene, Reason::open, 0, costs[gene][q]});
    }
  }
  return arrows;
}

std::vector<Edge> class_of(const EdgeProblem& problem, std::vector<Edge> dag, const Constraints& constraints) {
  for (Edge& edge : dag) edge.reason = differ_in_loci(problem, edge.source, edge.target) ? Reason::eqtl : Reason::open;
  return equivalence_class(dag, problem.genes(), constraints);
}

std::vector<int> components_of(const std::vector<Edge>& edges, int genes, bool only_directed) {
  Lists children(genes);
  for (const Edge& edge : edges) {
    if (!only_directed || edge.directed()) children[edge.source].push_back(edge.target);
  }
  return strong_components(children);
}

// What a gene's own locus says of an edge. Genotypes are not measured with the genes' error, and no gene moves them.
class OwnLoci {
 public:
  explicit OwnLoci(const EdgeProblem& problem)
      : problem_(problem), least_(std::sqrt(-std::expm1(-std::pow(critical_z(locus_p), 2) / (problem.samples - 1)))) {}

  /// Whether a variant at the source moves the target: through the source's mRNA, or through its product alone.
  bool points(int source, int target) const {
    return std::ranges::any_of(variants(source, target), [&](int variant) {
      if (!moves(variant, target)) return false;
      if (!moves(variant, source)) return variant == problem_.nearest[source];
      // A gene that only responds to a neighbour's variant, as the target does, leaves it nothing to add to either.
      const double own = correlation_of(problem_, variant, source), theirs = correlation_of(problem_, variant, target);
      const double shared = correlation_of(problem_, source, target);
      return partial(own, theirs, shared) * std::copysign(std::sqrt(problem_.samples), own) > own_z ||
             (variant == problem_.nearest[source] && std::abs(partial(theirs, own, shared)) > least_);
    });
  }

 private:
  // The variant's correlation with one gene, given the other.
  static double partial(double with_one, double with_other, double between) {
    return (with_one - between * with_other) / std::sqrt((1 - between * between) * (1 - with_other * with_other));
  }
  bool moves(int a, int b) const { return std::abs(correlation_of(problem_, a, b)) > least_; }

  // The source's nearest variant and cis eQTLs, unless they are linked to the target's locus.
  std::vector<int> variants(int source, int target) const {
    if (problem_.nearest.empty() || problem_.nearest[source] < 0) return {};
    std::vector<int> own = {problem_.nearest[source]};
    std::ranges::copy_if(problem_.start[source], std::back_inserter(own),
                         [&](int parent) { return parent >= problem_.genes() && problem_.is_cis(parent, source); });
    const int theirs = problem_.nearest[target];
    std::erase_if(own, [&](int v) { return problem_.is_cis(v, target) || (theirs >= 0 && moves(v, theirs)); });
    return own;
  }

  const EdgeProblem& problem_;
  double least_;
};

// Where it is unsure which of three genes the other two follow, all three edges are probable, yet never together.
// The weakest goes, unless the sum of their probabilities shows that they often are.
template <class Probability>
void drop_rival_edges(std::vector<Edge>& edges, const EdgeProblem& problem, Probability either) {
  std::ranges::stable_sort(edges, std::greater(), [&](const Edge& edge) { return either(edge.source, edge.target); });
  Lists neighbours(problem.genes());
  std::vector<Edge> kept;
  for (const Edge& edge : edges) {
    const int a = edge.source, b = edge.target;
    const auto is_rival = [&](int c) {
      return std::ranges::count(neighbours[b], c) && either(a, b) + either(a, c) + either(b, c) < 2 + least_together;
    };
    if (!problem.space.knowledge.demands(a, b) && std::ranges::any_of(neighbours[a], is_rival)) continue;
    neighbours[a].push_back(b), neighbours[b].push_back(a);
    kept.push_back(edge);
  }
  edges = std::move(kept);
}

void turn(Edge& edge) {
  std::swap(edge.source, edge.target);
  edge.support = NAN;  // The search did not weigh this arrow.
}

}  // namespace

std::vector<Edge> searched_class(const EdgeProblem& problem, const ReversalCosts& costs,
                                 const Constraints& constraints) {
  return class_of(problem, searched_arrows(problem, costs), constraints);
}

std::vector<Edge> consensus(const EdgeProblem& problem, const ReversalCosts& costs, const Posterior& posterior,
                            View<float> with_hotspots, const Constraints& constraints) {
  const Knowledge& knowledge = problem.space.knowledge;
  const bool is_noisy = posterior.noisy_share > most_noisy;
  const auto either = [&](int a, int b) { return std::min(posterior(a, b) + posterior(b, a), 1.0); };
  const auto direction = [&](const Edge& edge) {
    const double forward = posterior(edge.source, edge.target);
    return forward / (forward + posterior(edge.target, edge.source));
  };
  const auto searched = [&](int source, int target) { return std::ranges::count(problem.start[target], source) > 0; };

  std::vector<Edge> edges = searched_arrows(problem, costs);
  std::erase_if(edges, [&](const Edge& edge) {
    return either(edge.source, edge.target) < (problem.is_adjusted ? least_kept_if_adjusted : least_kept);
  });
  for (Edge& edge : edges) {
    if (direction(edge) < 1 - least_direction) turn(edge);
  }
  for (int target = 0; target < problem.genes(); ++target) {
    for (const auto& [source, forward] : posterior.arrows[target]) {
      const bool is_likelier = std::pair(forward, source) > std::pair(posterior(target, source), target);
      if (is_likelier && either(source, target) > least_added && !searched(source, target) && !searched(target, source))
        edges.push_back({source, target, Reason::open, 0, NAN});
    }
  }

  drop_rival_edges(edges, problem, either);

  // The search's own arrows close no cycle, so the others wait where they would.
  std::vector<int> component = components_of(edges, problem.genes(), false);
  const auto cyclic = std::ranges::stable_partition(edges, [&](const Edge& edge) {
    return component[edge.source] != component[edge.target] || searched(edge.source, edge.target);
  });
  std::vector<Edge> found = class_of(problem, {edges.begin(), cyclic.begin()}, constraints);
  for (Edge edge : cyclic) {
    edge.reason = knowledge.forces(edge.source, edge.target) ? Reason::prior : Reason::conflict;
    found.push_back(edge);
  }

  const EdgeProblem whole = {with_hotspots, problem.space, problem.samples, problem.nearest, problem.start};
  const OwnLoci loci(whole);
  for (Edge& edge : found) {
    if (edge.reason == Reason::prior) continue;
    const bool survives = direction(edge) >= least_direction;
    const bool forward = loci.points(edge.source, edge.target), backward = loci.points(edge.target, edge.source);
    if (forward != backward && (forward || direction(edge) < least_direction)) {
      if (backward) turn(edge);
      edge.reason = Reason::locus;
    } else if (backward && !forward) {
      edge.reason = Reason::conflict;
    } else if (edge.directed()) {
      edge.reason = !survives ? Reason::unstable : is_noisy ? Reason::noisy : edge.reason;
    }
  }

  // A cycle loses its least probable arrow. If the constraints force them all, the edge goes.
  for (Edge& edge : found) {
    edge.probability = either(edge.source, edge.target);
    edge.arrow_probability = std::min(posterior(edge.source, edge.target), edge.probability);
  }
  for (bool has_cycle = true; has_cycle;) {
    component = components_of(found, problem.genes(), true);
    std::vector<Edge*> weakest(problem.genes());
    const auto rank = [&](const Edge& edge) {
      return std::tuple(knowledge.demands(edge.source, edge.target), edge.reason == Reason::prior,
                        edge.arrow_probability);
    };
    for (Edge& edge : found) {
      if (!edge.directed() || component[edge.source] != component[edge.target]) continue;
      Edge*& least = weakest[component[edge.source]];
      if (!least || rank(edge) < rank(*least)) least = &edge;
    }
    std::erase(weakest, nullptr);
    for (Edge* edge : weakest) edge->reason = Reason::conflict;
    has_cycle = !weakest.empty();
  }
  std::erase_if(found,
                [&](const Edge& edge) { return !edge.directed() && knowledge.forces(edge.source, edge.target); });
  return found;
}

}  // namespace locusnet
