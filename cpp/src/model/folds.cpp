#include "model/folds.hpp"

#include <numeric>

#include "locusnet/lasso.hpp"
#include "locusnet/null_model.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"

namespace locusnet {

std::vector<int> deal_families(std::span<const int> families, int count, std::span<const int> order) {
  require(count >= 2, "there must be at least two folds");
  std::vector<Index> sizes(order.size()), filled(count);
  const auto is_listed = [&](int family) { return family >= 0 && family < std::ssize(order); };
  require(std::ranges::all_of(families, is_listed) && std::ranges::all_of(order, is_listed),
          "families must be numbered from 0, and the order must list each");
  for (const int family : families) ++sizes[family];
  std::vector<int> largest_first(order.begin(), order.end()), fold_of(order.size(), -1), folds(families.size());
  std::ranges::stable_sort(largest_first, std::greater(), [&](int family) { return sizes[family]; });
  for (const int family : largest_first) {
    require(fold_of[family] < 0, "the order lists a family twice");
    fold_of[family] = static_cast<int>(std::ranges::min_element(filled) - filled.begin());
    filled[fold_of[family]] += sizes[family];
  }
  std::ranges::transform(families, folds.begin(), [&](int family) { return fold_of[family]; });
  return folds;
}

std::vector<int> random_folds(Index rows, std::span<const int> families, int count, std::uint64_t seed) {
  require(count >= 2 && count <= rows, "there must be at least two folds, and no more than rows");
  require(families.empty() || (std::ranges::min(families) >= 0 && std::ranges::max(families) < rows),
          "families must be numbered from 0");
  std::vector<int> alone(rows), turns(families.empty() ? rows : std::ranges::max(families) + 1), order(turns.size());
  std::iota(alone.begin(), alone.end(), 0);
  std::iota(turns.begin(), turns.end(), 0);
  Random(seed, 0).shuffle(turns);
  for (int family = 0; family < std::ssize(turns); ++family) order[turns[family]] = family;
  return deal_families(families.empty() ? alone : families, count, order);
}

std::vector<int> deal_folds(Index rows, int count, std::uint64_t seed) { return random_folds(rows, {}, count, seed); }

}  // namespace locusnet
