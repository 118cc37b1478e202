#include "locusnet/pc.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"
#include "structure/orientation.hpp"
#include "structure/subset_walk.hpp"

namespace locusnet {
namespace {

constexpr Index nodes_per_task = 16;

struct Neighbour {
  int node;
  double z;  // Of the weakest test from this side.
};

class Search {
 public:
  Search(MatrixView correlation, Index samples, const PcOptions& options, const Context& context)
      : correlation_(correlation),
        nodes_(correlation.cols),
        samples_(samples),
        options_(options),
        context_(context),
        knowledge_(options.constraints, nodes_),
        critical_z_(critical_z(options.alpha)),
        neighbours_(nodes_),
        failed_(nodes_ * nodes_ / 64 + 1),
        limited_(nodes_, false) {}

  PcGraph run() {
    test_pairs();
    const Index deepest = options_.max_depth < 0 ? samples_ - 4 : std::min<Index>(options_.max_depth, samples_ - 4);
    const auto testable = [&](const auto& list) { return std::ssize(list) > depth_ + 1; };
    while (depth_ < deepest && std::ranges::any_of(neighbours_, testable)) test_level(++depth_);

    Orientation graph(surviving_edges(), nodes_, knowledge_);
    graph.place(colliders(graph, static_cast<int>(std::min<Index>(depth_ + 1, deepest))), Reason::collider);
    graph.propagate();
    PcGraph result = {graph.edges(), {}, depth_, tests_ + nodes_ * (nodes_ - 1) / 2};
    for (int node = 0; node < nodes_; ++node) {
      if (limited_[node]) result.limited.push_back(node);
    }
    return result;
  }

 private:
  double z_of(double r2, int level) const {
    return std::sqrt(samples_ - level - 3) * std::atanh(std::sqrt(std::min(r2, 1 - 1e-15)));
  }
  double critical_r(int level) const { return std::tanh(critical_z_ / std::sqrt(samples_ - level - 3)); }

  // The most neighbours whose subsets of this size fit the budget.
  int pool_size(int node, Index neighbours, int size) {
    const auto subsets = [](Index of, Index members) {
      double count = 1;
      for (Index k = 1; k <= members; ++k) count *= static_cast<double>(of - members + k) / k;
      return count;
    };
    // A hub can last for as many levels as it has neighbours. Once a level has been cut short, each later one gets a
    // hundredth of the budget, counted in all steps of the walk and not only in whole sets.
    const bool cut_before = subsets(neighbours, std::min<Index>(size - 1, neighbours / 2)) > options_.max_sets;
    const double budget = options_.max_sets / (cut_before ? 100 : 1);
    int pool = size;
    while (pool < neighbours && subsets(pool + 1 + cut_before, size) <= budget) ++pool;
    if (pool < neighbours) limited_[node] = true;
    return pool;
  }

  // The strongest neighbours explain most edges away, so trying them first ends most walks early.
  void sort_by_strength(int node, std::vector<int>& others) const {
    const double* r = correlation_.col(node);
    std::vector<std::pair<double, int>> ranked;
    ranked.reserve(others.size());
    for (const int other : others) ranked.emplace_back(-std::abs(r[other]), other);
    std::ranges::sort(ranked);
    std::ranges::transform(ranked, others.begin(), &std::pair<double, int>::second);
  }

  void test_pairs() {
    const double threshold = critical_r(0);
    parallel_blocks(context_, "", nodes_, 4 * nodes_per_task, [&](Index first, Index size) {
      std::vector<int> indices(nodes_);
      for (int node = static_cast<int>(first); node < first + size; ++node) {
        const double* r = correlation_.col(node);
        const Index count = simd->reaching(r, nullptr, threshold, nodes_, indices.data());
        std::vector<int> others(indices.begin(), indices.begin() + count);
        for (const auto* required : {&knowledge_.required_parents(node), &knowledge_.required_children(node)}) {
          std::ranges::copy_if(*required, std::back_inserter(others),
                               [&](int j) { return std::abs(r[j]) < threshold; });
        }
        sort_by_strength(node, others);
        neighbours_[node].reserve(others.size());
        for (const int other : others) {
          if (other != node && knowledge_.allows_edge(node, other)) neighbours_[node].push_back({other, untested});
        }
      }
    });
  }

  void test_level(int level) {
    if (level == 1) {  // Here most edges fail, and those need no tests from their other end.
      test_edges(level, std::less());
      test_edges(level, [&](int node, int other) { return node > other && !failed(node, other); });
    } else {
      test_edges(level, [](int, int) { return true; });
    }
    // Only now do edges go, so every node has worked from the same graph.
    for (int node = 0; node < nodes_; ++node) {
      std::erase_if(neighbours_[node], [&](const Neighbour& other) { return failed(node, other.node); });
    }
  }

  void test_edges(int level, const std::function<bool(int, int)>& wanted) {
    const double threshold = critical_r(level) * critical_r(level);
    parallel_blocks(context_, "Testing edges", nodes_, nodes_per_task, [&](Index first, Index size) {
      SubsetWalk walk(correlation_);
      std::vector<int> others, tested, targets;
      std::vector<double> weakest;
      Index tests = 0;
      for (int node = static_cast<int>(first); node < first + size; ++node) {
        const Index degree = std::ssize(neighbours_[node]);
        if (degree <= level) continue;
        others.resize(degree), tested.clear(), weakest.assign(degree, 1);
        std::ranges::transform(neighbours_[node], others.begin(), &Neighbour::node);
        for (int t = 0; t < degree; ++t) {
          if (wanted(node, others[t])) tested.push_back(t);
        }
        const bool decreed = !knowledge_.required_parents(node).empty() || !knowledge_.required_children(node).empty();
        const auto stays = [&](int t, double r2) {
          return r2 >= threshold || (decreed && knowledge_.demands_edge(node, others[t]));
        };
        targets = tested;
        walk.run(node, others, pool_size(node, degree, level), level, targets, [&](int t, double r2, const auto&) {
          ++tests;
          weakest[t] = std::min(weakest[t], r2);
          return stays(t, r2);
        });
        for (const int t : tested) {
          if (double& z = neighbours_[node][t].z; stays(t, weakest[t])) {
            z = std::min(z, z_of(weakest[t], level));
          } else {
            const Index bit = bit_of(node, others[t]);
            failed_[bit / 64].fetch_or(std::uint64_t{1} << bit % 64, std::memory_order_relaxed);
          }
        }
      }
      tests_ += tests;
    });
  }

  Index bit_of(int a, int b) const { return std::min(a, b) * nodes_ + std::max(a, b); }
  bool failed(int a, int b) const {
    return failed_[bit_of(a, b) / 64].load(std::memory_order_relaxed) >> bit_of(a, b) % 64 & 1;
  }

  // Benjamini-Hochberg on each edge's largest p-value (Li and Wang 2009).
  std::vector<Edge> surviving_edges() {
    std::vector<Edge> edges;
    for (int node = 0; node < nodes_; ++node) {
      for (const auto& [other, z] : neighbours_[node]) {
        if (other < node) continue;
        const double r = correlation_(other, node);
        const auto back = std::ranges::find(neighbours_[other], node, &Neighbour::node);
        if (back == neighbours_[other].end()) continue;
        edges.push_back({node, other, Reason::open, std::min({z, back->z, z_of(r * r, 0)})});
      }
    }
    if (options_.fdr >= 1) return edges;
    std::ranges::sort(edges, std::greater(), &Edge::z);
    const double step = options_.fdr / (nodes_ * (nodes_ - 1) / 2.0);
    std::size_t passing = edges.size();
    while (passing > 0 && two_sided_p(edges[passing - 1].z) > step * passing) --passing;
    const auto optional = [&](const Edge& edge) { return !knowledge_.demands_edge(edge.source, edge.target); };
    edges.erase(std::remove_if(edges.begin() + passing, edges.end(), optional), edges.end());
    return edges;
  }

  // The best sets that separate one node from each of those two steps away.
  struct Separations {
    std::vector<int> nodes;  // Ascending.
    std::vector<double> z;
    std::vector<int> members;  // The same capacity for each set, padded with -1.

    Index index_of(int node) const { return std::ranges::lower_bound(nodes, node) - nodes.begin(); }
    std::span<int> set(Index i) {
      return std::span(members).subspan(i * members.size() / z.size(), members.size() / z.size());
    }
  };

  // For each node two steps away, the subset of this node's neighbours that leaves the weakest correlation.
  Separations separations(const Orientation& graph, int node, int deepest, SubsetWalk& walk) {
    std::vector<int> nodes = graph.neighbours(node), far, targets;
    for (const int middle : nodes) {
      std::ranges::copy_if(graph.neighbours(middle), std::back_inserter(far),
                           [&](int other) { return other != node && !graph.adjacent(node, other); });
    }
    std::ranges::sort(far);
    far.erase(std::unique(far.begin(), far.end()), far.end());
    const int degree = static_cast<int>(nodes.size());
    sort_by_strength(node, nodes);
    deepest = std::min(degree, deepest);
    Separations best = {far, std::vector(far.size(), untested), std::vector(far.size() * deepest, -1)};
    for (const int other : far) {
      targets.push_back(static_cast<int>(nodes.size()));
      nodes.push_back(other);
    }

    for (int size = 0; size <= deepest && !far.empty(); ++size) {
      const double df = static_cast<double>(samples_ - size - 3);
      walk.run(node, nodes, size ? pool_size(node, degree, size) : 0, size, targets,
               [&](int t, double r2, const auto& subset) {
                 double& so_far = best.z[t - degree];
                 if (df * r2 >= so_far * so_far) return true;  // As atanh(r) >= r.
                 if (const double z = z_of(r2, size); z < so_far) {
                   so_far = z;
                   std::ranges::transform(subset, best.set(t - degree).begin(),
                                          [&](int index) { return nodes[index]; });
                 }
                 return true;
               });
    }
    return best;
  }

  std::vector<Arrow> colliders(const Orientation& graph, int deepest) {
    std::vector<Separations> found(nodes_);
    parallel_blocks(context_, "Orienting", nodes_, nodes_per_task, [&](Index first, Index size) {
      SubsetWalk walk(correlation_);
      for (int node = static_cast<int>(first); node < first + size; ++node) {
        found[node] = separations(graph, node, deepest, walk);
      }
    });
    std::vector<Arrow> arrows;
    for (int a = 0; a < nodes_; ++a) {
      for (Index here = found[a].index_of(a); here < std::ssize(found[a].nodes); ++here) {
        const int b = found[a].nodes[here];
        const Index there = found[b].index_of(a);
        const auto set = found[a].z[here] <= found[b].z[there] ? found[a].set(here) : found[b].set(there);
        // Two nodes that were kept apart by decree may not be separable at all.
        if (!knowledge_.allows_edge(a, b) && std::min(found[a].z[here], found[b].z[there]) > critical_z_) continue;
        for (const int middle : graph.neighbours(a)) {
          if (!graph.adjacent(middle, b) || std::ranges::count(set, middle)) continue;
          arrows.emplace_back(a, middle);
          arrows.emplace_back(b, middle);
        }
      }
    }
    return arrows;
  }

  static constexpr double untested = std::numeric_limits<double>::infinity();

  MatrixView correlation_;
  Index nodes_, samples_;
  const PcOptions& options_;
  const Context& context_;
  Knowledge knowledge_;
  double critical_z_;
  std::vector<std::vector<Neighbour>> neighbours_;  // The strongest first.
  std::vector<std::atomic<std::uint64_t>> failed_;  // One bit for each pair.
  std::vector<char> limited_;
  int depth_ = 0;
  std::atomic<Index> tests_ = 0;
};

}  // namespace

PcGraph pc(MatrixView correlation, Index samples, const PcOptions& options, const Context& context) {
  require_correlation(correlation);
  require(options.max_sets >= 1, "max_sets must be at least 1");
  require(samples >= 5, "the tests need at least 5 samples");
  require(options.alpha > 0 && options.alpha < 1 && options.fdr > 0, "alpha and fdr must lie between 0 and 1");
  return Search(correlation, samples, options, context).run();
}

}  // namespace locusnet
