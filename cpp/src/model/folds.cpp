// Dealing samples to folds.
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

std::vector<int> deal_folds(Index rows, int count, std::uint64_t seed) {
  require(count >= 2 && count <= rows, "there must be at least two folds, and no more than rows");
  std::vector<int> folds(rows);
  for (int row = 0; row < rows; ++row) folds[row] = row % count;
  Random(seed, 0).shuffle(folds);
  return folds;
}

}  // namespace locusnet
