#include "model/linkage.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "locusnet/null_model.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"

namespace locusnet {
namespace {

constexpr double median_chi_squared = 0.454936, tight_r2 = 0.5;

// The r^2 that the most correlated of so many unlinked markers stay under. Relatives and ancestry raise it.
double chance_r2(Index markers, Index df, double inflation) {
  return -std::expm1(-inflation * 2 * std::log(5.0 * markers * markers) / df);
}

struct LinkedPair {
  float r2;
  int first, second;
};

// The pairs with an unplaced marker that are correlated beyond chance, the closest first.
std::vector<LinkedPair> links_of_unplaced(MatrixView markers, std::span<const int> chromosomes, Index df,
                                          const Context& context) {
  const Index n = markers.rows, m = markers.cols;
  std::vector<int> unplaced;
  for (int marker = 0; marker < m; ++marker) {
    if (chromosomes[marker] < 0) unplaced.push_back(marker);
  }
  if (unplaced.empty()) return {};
  // In one small region most pairs are linked, and that must not pass for inflation.
  const double inflated = chance_r2(m, df, 1.5 * std::fmax(median_inflation(markers, {}, df, context), 1));
  const double least = std::max(chance_r2(m, df, 1), std::min(inflated, tight_r2));

  const Dense<float> all = in_single_precision(markers), own = in_single_precision(take_columns(markers, unplaced));
  constexpr Index width = 1024;
  Dense<float> r(m, width);
  std::vector<LinkedPair> links;
  for (Index first = 0; first < own.cols(); first += width) {
    const Index count = std::min(width, own.cols() - first);
    cross_product(all.view(), own.view().columns(first, count), r.col(0), m, 1.0f / n, context);
    for (Index j = 0; j < count; ++j) {
      for (int marker = unplaced[first + j], other = 0; other < m; ++other) {
        const float r2 = r(other, j) * r(other, j);
        if (r2 >= least && (other < marker || chromosomes[other] >= 0)) links.push_back({r2, marker, other});
      }
    }
  }
  std::ranges::stable_sort(links, std::greater(), &LinkedPair::r2);
  return links;
}

// Single linkage. Among many samples even weak structure links all chromosomes into one group, so the loosest links
// are left out if they alone make a group of over a third of the markers.
DisjointSets joined(DisjointSets sets, std::vector<int> chromosomes, std::span<const LinkedPair> links,
                    bool may_split) {
  const auto has_giant = [&] {
    std::vector<std::size_t> sizes(chromosomes.size());
    return std::ranges::any_of(sets.labels(), [&](int group) { return 3 * ++sizes[group] > sizes.size(); });
  };
  std::optional<DisjointSets> before;
  auto link = links.begin();
  for (const double least : {tight_r2, 0.35, 0.25, 0.15, 0.0}) {
    for (; link != links.end() && link->r2 >= least; ++link) {
      const int a = sets.find(link->first), b = sets.find(link->second),
                known = std::max(chromosomes[a], chromosomes[b]);
      if (a != b && std::min(chromosomes[a], chromosomes[b]) < 0) chromosomes[sets.join(a, b)] = known;
    }
    if (!has_giant()) {
      before = sets;
    } else if (before && may_split) {
      return *before;
    }
  }
  return sets;
}

}  // namespace

std::vector<int> evenly_spaced(Index total, Index count) {
  std::vector<int> indices(std::min(total, count));
  const Index steps = std::ssize(indices) - 1;
  for (Index k = 1; k <= steps; ++k) indices[k] = static_cast<int>(k * (total - 1) / steps);
  return indices;
}

double median_inflation(MatrixView markers, std::span<const int> groups, Index df, const Context& context) {
  const std::vector<int> chosen = evenly_spaced(markers.cols, 1000);
  const Matrix some = take_columns(markers, chosen), products = transposed_times(some, some, context);
  std::vector<double> sizes;
  for (Index j = 0; j < some.cols(); ++j) {
    for (Index i = 0; i < j; ++i) {
      const bool varying = products(i, i) > 0 && products(j, j) > 0;
      if (varying && (groups.empty() || groups[chosen[i]] != groups[chosen[j]]))
        sizes.push_back(std::abs(products(i, j)));
    }
  }
  if (sizes.empty()) return std::numeric_limits<double>::quiet_NaN();
  const double r = std::min(median(sizes) / markers.rows, 1 - 1e-9);
  return -(df - 1.5) * std::log1p(-r * r) / median_chi_squared;
}

std::vector<int> linkage_groups(MatrixView markers, std::span<const int> chromosomes, Index df,
                                double effective_markers, const Context& context) {
  const Index n = markers.rows, m = markers.cols;
  std::vector<int> known(chromosomes.begin(), chromosomes.end());
  known.resize(m, -1);
  DisjointSets sets(m);
  std::map<int, int> first_on;
  for (int marker = 0; marker < m; ++marker) {
    if (known[marker] >= 0) sets.join(first_on.emplace(known[marker], marker).first->second, marker);
  }
  // Under a hundred independent markers may well be one region, whose pieces would pass for unlinked.
  sets = joined(sets, known, links_of_unplaced(markers, known, df, context), effective_markers >= 100);

  // Groups of one size are ordered by a number that the order of the markers and of the samples does not affect.
  std::vector<int> groups = sets.labels();
  std::vector<double> row_squares(n);
  for (Index j = 0; j < m; ++j) {
    for (Index i = 0; i < n; ++i) row_squares[i] += markers(i, j) * markers(i, j);
  }
  std::vector<std::pair<Index, double>> keys(m > 0 ? std::ranges::max(groups) + 1 : 0);
  for (Index j = 0; j < m; ++j) {
    ++keys[groups[j]].first;
    for (Index i = 0; i < n; ++i) keys[groups[j]].second += markers(i, j) * markers(i, j) * row_squares[i];
  }
  std::vector<int> order = evenly_spaced(std::ssize(keys), std::ssize(keys)), rank(keys.size());
  std::ranges::stable_sort(order, std::greater(), [&](int group) { return keys[group]; });
  for (int k = 0; k < std::ssize(order); ++k) rank[order[k]] = k;
  for (int& group : groups) group = rank[group];
  return groups;
}

std::vector<int> pooled_groups(std::span<const int> groups, int count) {
  const Index total = groups.empty() ? 0 : std::ranges::max(groups) + 1;
  return deal_families(groups, count, evenly_spaced(total, total));
}

}  // namespace locusnet
