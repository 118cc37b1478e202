#include "locusnet/coexpression.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr Index tile = 256;

// Each node's neighbours and the weights to them. What lies within a merged node counts twice, as a loop.
using Weights = std::vector<std::map<int, double>>;

// Moves single nodes between groups while the modularity rises. Returns the groups, numbered from 0.
std::vector<int> move_nodes(const Weights& weights) {
  std::vector<int> group(weights.size());
  std::iota(group.begin(), group.end(), 0);
  std::vector<double> degree;
  for (const auto& own : weights) {
    degree.push_back(0);
    for (const auto& entry : own) degree.back() += entry.second;
  }
  std::vector<double> of_group = degree;
  const double total = std::reduce(degree.begin(), degree.end());
  for (bool moved = total > 0; std::exchange(moved, false);) {
    for (int node = 0; node < std::ssize(weights); ++node) {
      std::map<int, double> links = {{group[node], 0}};
      for (const auto& [other, weight] : weights[node]) links[group[other]] += other == node ? 0 : weight;
      of_group[group[node]] -= degree[node];
      const auto gain = [&](int to) { return links[to] - degree[node] * of_group[to] / total; };
      for (const auto& entry : links) {
        if (gain(entry.first) > gain(group[node]) + 1e-9) group[node] = entry.first, moved = true;
      }
      of_group[group[node]] += degree[node];
    }
  }
  std::map<int, int> numbers;
  for (int& own : group) own = numbers.try_emplace(own, static_cast<int>(numbers.size())).first->second;
  return group;
}

std::vector<int> louvain(Weights weights) {
  std::vector<int> module(weights.size());
  std::iota(module.begin(), module.end(), 0);
  while (!weights.empty()) {
    const std::vector<int> group = move_nodes(weights);
    Weights merged(std::ranges::max(group) + 1);
    if (merged.size() == weights.size()) break;
    for (int node = 0; node < std::ssize(weights); ++node) {
      for (const auto& [other, weight] : weights[node]) merged[group[node]][group[other]] += weight;
    }
    for (int& own : module) own = group[own];
    weights = std::move(merged);
  }
  return module;
}

}  // namespace

CorrelationSpread correlation_spread(MatrixView genes, const Context& context) {
  require_shape(genes, "the genes"), require_standardised(genes);
  const Index p = genes.cols;
  Dense<float> single(genes.rows, p);
  std::copy_n(genes.data, genes.rows * p, single.col(0));
  CorrelationSpread spread = {std::vector<double>(p), std::vector<double>(p)};
  parallel_blocks(context, "Correlating genes", p, tile, [&](Index first, Index size) {
    Dense<float> products(p, size);
    cross_product(single.view(), single.view().columns(first, size), products.col(0), p, 1.0f / genes.rows);
    for (Index j = 0; j < size; ++j) {
      products(first + j, j) = 0;
      double sum = 0, squares = 0;
      for (const double r : products.column(j)) sum += std::abs(r), squares += r * r;
      const double others = static_cast<double>(std::max<Index>(p - 1, 1)), mean = sum / others;
      spread.mean[first + j] = mean, spread.sd[first + j] = std::sqrt(std::max(squares / others - mean * mean, 0.0));
    }
  });
  return spread;
}

TargetScores target_scores(MatrixView genes, const CorrelationSpread& spread, Index regulator) {
  require_finite(genes, "the genes");
  require(std::ssize(spread.mean) == genes.cols && std::ssize(spread.sd) == genes.cols,
          "give the spread of every gene");
  require(regulator >= 0 && regulator < genes.cols, "the regulator is not among the genes");
  TargetScores found;
  for (Index gene = 0; gene < genes.cols; ++gene) {
    const double r = dot(genes.col(regulator), genes.col(gene), genes.rows) / genes.rows;
    const auto excess = [&](Index of) {
      return spread.sd[of] > 1e-6 ? std::pow(std::max(std::abs(r) - spread.mean[of], 0.0) / spread.sd[of], 2) : 0;
    };
    found.correlation.push_back(r), found.score.push_back(gene == regulator ? 0 : excess(regulator) + excess(gene));
  }
  return found;
}

std::vector<int> find_modules(const std::vector<Edge>& edges, Index genes, Index least_size) {
  require(genes >= 0 && least_size > 0, "a number of genes is out of range");
  Weights weights(genes);
  for (const Edge& edge : edges) {
    require(std::min(edge.source, edge.target) >= 0 && std::max(edge.source, edge.target) < genes,
            "an edge names an unknown node");
    require(edge.probability >= 0 && edge.probability <= 1, "a probability is out of range");
    weights[edge.source][edge.target] += edge.probability, weights[edge.target][edge.source] += edge.probability;
  }
  const std::vector<int> group = louvain(weights);
  std::vector<std::vector<int>> members(genes);
  for (int gene = 0; gene < genes; ++gene) {
    double within = 0;
    for (const auto& [other, weight] : weights[gene]) within += group[other] == group[gene] ? weight : 0;
    if (within >= 0.5) members[group[gene]].push_back(gene);
  }
  std::ranges::stable_sort(members, std::greater(), &std::vector<int>::size);
  std::vector<int> module(genes, -1);
  for (int number = 0; number < genes && std::ssize(members[number]) >= least_size; ++number) {
    for (const int gene : members[number]) module[gene] = number;
  }
  return module;
}

}  // namespace locusnet
