#include "instrumental/groups.hpp"

#include <map>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double collinear_r2 = 0.9;
constexpr double rival_log_odds = 3;  // A gene that is 20 times less likely than another is no rival to it.
constexpr Index block = 256, least_sketch = 100;

}  // namespace

// Collinear genes are close on every few samples too, so a small sketch of the columns rules out nearly all pairs.
Indices collinear_groups(const Terms& terms, const Context& context) {
  const Indices genes = where(terms.size(), [&](int gene) { return squares(terms.z[gene]) > 0; });
  const Index n = std::ssize(terms.y), count = std::ssize(genes);
  Dense<float> sketch(std::min(n, std::max(n / 5, least_sketch)), count), products(count, block);
  std::vector<float> needed(count);
  for (Index k = 0; k < count; ++k) {
    const Column z = terms.z[genes[k]], part = z.first(sketch.rows());
    const double total = squares(z);
    std::ranges::transform(part, sketch.col(k), [factor = 1 / std::sqrt(total)](double v) { return v * factor; });
    // |a -+ b|^2 <= 2 (1 - |r|) holds for any subset of the rows.
    needed[k] = (squares(part) / total - (1.001 - std::sqrt(collinear_r2))) / 2;
  }
  Indices labels = all_below(terms.size());
  for (Index first = 0; first < count; first += block) {
    const Index width = std::min(block, count - first), rest = count - first;
    const View<float> all = sketch.view();
    cross_product(all.columns(first, rest), all.columns(first, width), products.col(0), count, 1.f, context);
    for (Index a = 0; a < width; ++a) {
      const int gene = genes[first + a];
      if (labels[gene] != gene) continue;
      for (Index b = a + 1; b < rest; ++b) {
        if (std::abs(products(b, a)) < needed[first + a] + needed[first + b]) continue;
        const int other = genes[first + b];
        if (labels[other] == other && r_squared(terms.z[gene], terms.z[other]) >= collinear_r2) labels[other] = gene;
      }
    }
  }
  return labels;
}

Indices group_around(Indices& leads, const Terms& given, const OwnParts& parts, const Indices& collinear) {
  const int p = static_cast<int>(given.size());
  Indices labels = collinear;  // Those from p on are of the leads' groups.
  for (int k = 0; k < std::ssize(leads); ++k) {
    Indices others = leads;
    others.erase(others.begin() + k);
    const Equation equation(given, others);
    const OwnEvidence own(parts, equation);
    std::map<int, double> log_odds;
    for (int gene = 0; gene < p; ++gene) {
      if (r_squared(given.z[leads[k]], given.z[gene]) < linked_r2) continue;
      const double t = equation.score_of(given.z[gene]);
      if (std::abs(t) <= 2 && gene != leads[k]) continue;
      log_odds[gene] = evidence(t, equation.df_left()) / 2 + std::log(own.bayes_factor(gene, t));
    }
    for (const auto& [gene, odds] : log_odds) {
      if (odds > log_odds[leads[k]] + 1e-6) leads[k] = gene;  // The margin keeps rounding from choosing.
    }
    for (int gene = 0; gene < p; ++gene) {
      const bool rival = log_odds.contains(gene) && log_odds[gene] > log_odds[leads[k]] - rival_log_odds;
      if (!rival && r_squared(given.z[leads[k]], given.z[gene]) < collinear_r2) continue;
      if (labels[gene] >= p) std::ranges::replace(labels, int{labels[gene]}, p + k);
      labels[gene] = p + k;
    }
  }
  std::map<int, int> firsts;
  for (int gene = 0; gene < p; ++gene) labels[gene] = firsts.emplace(labels[gene], gene).first->second;
  return labels;
}

std::vector<Indices> ld_neighbours(MatrixView z, const Indices& labels, const Indices& leads, const Mask& backed,
                                   const Context& context) {
  const auto r2 = [&](int a, int b) { return r_squared(z.column(a), z.column(b)); };
  const Indices crowded = where(z.cols, [&](int gene) {
    return backed[gene] && !std::ranges::binary_search(leads, gene) &&
           std::ranges::any_of(leads, [&](int lead) { return r2(lead, gene) >= linked_r2; });
  });
  Matrix crowd = take_columns(z, crowded);
  standardise_lengths(crowd);
  const std::vector<Indices> members = members_of(labels);
  std::vector<Indices> neighbours(z.cols);
  parallel_blocks(context, "", z.cols, block, [&](Index first, Index count) {
    const Matrix products = transposed_times(crowd, z.columns(first, count));
    for (int gene = first; gene < first + count; ++gene) {
      std::vector<std::pair<double, int>> nearest;
      const auto add = [&](int other, double share) { nearest.emplace_back(-std::round(1e9 * share), other); };
      for (const int other : members[labels[gene]]) {
        if (other != gene) add(other, r2(gene, other));
      }
      const double total = z.rows * squares(z.column(gene));
      for (Index k = 0; k < crowd.cols(); ++k) {
        const double share = std::pow(products(k, gene - first), 2) / total;
        if (share >= linked_r2 && labels[crowded[k]] != labels[gene]) add(crowded[k], share);
      }
      std::ranges::sort(nearest);
      nearest.resize(std::min(std::ssize(nearest), most_neighbours));
      for (const auto& [share, other] : nearest) neighbours[gene].push_back(other);
    }
  });
  return neighbours;
}

std::vector<Indices> members_of(const Indices& labels) {
  std::vector<Indices> members(labels.size());
  for (int gene = 0; gene < std::ssize(labels); ++gene) members[labels[gene]].push_back(gene);
  return members;
}

}  // namespace locusnet::instrumental
