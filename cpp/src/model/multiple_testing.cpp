#include "model/multiple_testing.hpp"

#include <cmath>
#include <utility>

#include "runtime/require.hpp"

namespace locusnet {
namespace {

// Each p-value with its index.
std::vector<std::pair<double, Index>> ascending(std::span<const double> p) {
  std::vector<std::pair<double, Index>> sorted;
  for (Index k = 0; k < std::ssize(p); ++k) {
    if (!std::isnan(p[k])) sorted.emplace_back(p[k], k);
  }
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace

std::vector<double> q_values(std::span<const double> p, std::optional<double> tests) {
  const auto sorted = ascending(p);
  const double total = tests.value_or(sorted.size());
  std::vector<double> q(p.size(), NAN);
  double least = 1;
  for (Index rank = std::ssize(sorted); rank > 0; --rank) {
    const auto [own, index] = sorted[rank - 1];
    q[index] = least = std::min(least, own * total / rank);
  }
  return q;
}

std::vector<double> simes(std::span<const double> p, std::span<const int> labels, int groups) {
  require(labels.size() == p.size() && std::ranges::all_of(labels, [&](int own) { return own >= 0 && own < groups; }),
          "give every p-value the label of a group");
  const auto sorted = ascending(p);
  std::vector<double> least(groups, NAN), sizes(groups), ranks(groups);
  for (const auto& [own, index] : sorted) ++sizes[labels[index]];
  for (const auto& [own, index] : sorted) {
    const int group = labels[index];
    least[group] = std::fmin(least[group], own * sizes[group] / ++ranks[group]);
  }
  return least;
}

}  // namespace locusnet
