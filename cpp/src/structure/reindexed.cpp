#include "structure/reindexed.hpp"

#include <numeric>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

std::vector<int> order_by(std::span<const double> keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int j) { return keys[j]; });
  return order;
}

// The key ignores signs and row order.
std::vector<int> order_by_data(MatrixView columns, std::span<const double> row_weights, const Context& context) {
  std::vector<double> keys(columns.cols);
  parallel_blocks(context, "", columns.cols, 256, [&](Index first, Index size) {
    std::vector<double> weighted(columns.rows);
    for (Index j = first; j < first + size; ++j) {
      std::ranges::transform(columns.column(j), row_weights, weighted.begin(), std::multiplies());
      keys[j] = dot(weighted.data(), columns.col(j), columns.rows);
    }
  });
  return order_by(keys);
}

}  // namespace

Reindexed::Reindexed(MatrixView variants, MatrixView genes, const JointOptions& options, const Context& context)
    : data(genes.rows, genes.cols + variants.cols) {
  const int p = static_cast<int>(genes.cols);
  std::vector<double> row_weights(genes.rows, 0);
  for (Index j = 0; j < p; ++j) {
    for (Index i = 0; i < genes.rows; ++i) row_weights[i] += genes(i, j) * genes(i, j);
  }
  rows = order_by(row_weights);
  original = order_by_data(genes, row_weights, context);
  for (const int variant : order_by_data(variants, row_weights, context)) original.push_back(p + variant);
  std::vector<int> number(original.size());
  parallel_blocks(context, "", data.cols(), 256, [&](Index first, Index size) {
    for (int j = static_cast<int>(first); j < first + size; ++j) {
      number[original[j]] = j;
      const double* column = j < p ? genes.col(original[j]) : variants.col(original[j] - p);
      // The data set the signs too: the search for factors starts from a random mix of the genes.
      const double sign = dot(column, row_weights.data(), genes.rows) < 0 ? -1 : 1;
      std::ranges::transform(rows, data.col(j), [&](int row) { return sign * column[row]; });
    }
  });

  const Constraints& given = options.constraints;
  for (const auto& [source, target] : given.required) constraints.required.emplace_back(number[source], number[target]);
  for (const auto& [source, target] : given.forbidden)
    constraints.forbidden.emplace_back(number[source], number[target]);
  for (int j = 0; j < std::ssize(given.tiers); ++j) constraints.tiers.push_back(given.tiers[original[j]]);
  cis.resize(options.cis.size());
  for (int j = 0; j < std::ssize(cis); ++j) {
    for (const int variant : options.cis[original[j]]) {
      require(variant >= 0 && variant < variants.cols, "a cis list names an unknown variant");
      cis[j].push_back(number[p + variant]);
    }
    std::ranges::sort(cis[j]);
  }
  for (int j = 0; j < std::ssize(options.nearest); ++j) {
    const int variant = options.nearest[original[j]];
    require(variant == -1 || (!cis.empty() && std::ranges::count(options.cis[original[j]], variant)),
            "a gene's nearest variant is not among its cis variants");
    nearest.push_back(variant < 0 ? -1 : number[p + variant]);
  }
}

}  // namespace locusnet
