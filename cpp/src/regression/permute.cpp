// Each gene's best variant, against the best after permuting the gene.
#include <numeric>
#include <utility>

#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// Each permutation's largest r^2 among the sorted `candidates`. Only those whose bound could be it are computed.
std::vector<double> null_maxima(MatrixView x, const Rounded& rounded, const Rounding& rounding,
                                std::span<const int> candidates, const double* y, MatrixView basis, View<int> orders) {
  const Index n = x.rows, top = candidates.front() / Rounded::alignment * Rounded::alignment;
  const Index height = candidates.back() + 1 - top;
  std::vector<int> indices(height), others;
  std::iota(indices.begin(), indices.end(), static_cast<int>(top));
  std::ranges::set_difference(indices, candidates, std::back_inserter(others));

  Bounds bounds(rounding, height);
  Matrix permuted(n, rounding.width()), explained(basis.cols, rounding.width());
  std::vector<double> maxima;
  for (Index first = 0; first < orders.cols; first += rounding.width()) {
    const Index width = std::min(rounding.width(), orders.cols - first);
    std::transform(orders.col(first), orders.col(first + width), permuted.col(0), [y](int row) { return y[row]; });
    const MatrixView shuffled = permuted.view().columns(0, width);
    bounds.compute(rounded, top, height, Rounded(rounding, Rounded::Side::right, shuffled), 0, width);
    // A permuted column is no longer free of the covariates; only its free part counts as its variance.
    cross_product(basis.columns(1, basis.cols - 1), shuffled, explained.col(0), basis.cols);
    for (Index k = 0; k < width; ++k) {
      float* bound = bounds.col(k);
      for (const int other : others) bound[other - top] = 0;
      double best = 0;
      const auto compute_from = [&](float least) {
        const Index count = simd->reaching_single(bound, nullptr, least, height, indices.data());
        for (const int index : std::span(indices).first(count)) {
          if (std::exchange(bound[index], 0) <= best) continue;
          best = std::max(best, std::abs(dot(x.col(top + index), permuted.col(k), n)) / n);
        }
      };
      compute_from(simd->largest_magnitude(bound, height));
      compute_from(static_cast<float>(best));
      const double free = n - dot(explained.col(k), explained.col(k), basis.cols - 1);
      maxima.push_back(std::min(best * best * n / std::max(free, collinear), 1.0));
    }
  }
  return maxima;
}

}  // namespace

Dense<int> permuted_rows(Index n, int permutations, std::uint64_t seed) {
  Dense<int> orders(n, permutations);
  for (int k = 0; k < permutations; ++k) {
    std::iota(orders.col(k), orders.col(k) + n, 0);
    Random(seed, k).shuffle({orders.col(k), static_cast<std::size_t>(n)});
  }
  return orders;
}

std::vector<PermutationTest> permute_best(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                          std::span<const std::vector<int>> candidates, int permutations,
                                          std::uint64_t seed, const Context& context) {
  require_aligned(variants, genes, basis, candidates);
  require_finite(genes.values, "the genes");
  require(permutations >= 0, "the number of permutations is negative");
  std::vector<int> all(candidates.empty() ? variants.values.cols() : 0);
  std::iota(all.begin(), all.end(), 0);
  const Index n = basis.rows;
  const Dense<int> orders = permuted_rows(n, permutations, seed);
  const Rounding rounding(n, 3 / std::sqrt(n));  // About the best of a few hundred.
  const Rounded rounded(rounding, Rounded::Side::left, variants.values, context);

  std::vector<PermutationTest> tests(genes.values.cols());
  parallel_for(context, "Permuting", std::ssize(tests), [&](Index gene) {
    PermutationTest& test = tests[gene];
    const double* y = genes.values.col(gene);
    const std::vector<int>& own = candidates.empty() ? all : candidates[gene];
    test.best = {.gene = static_cast<int>(gene), .variant = -1};
    for (const int variant : own) {
      const double r = dot(variants.values.col(variant), y, n) / n;
      const bool first = test.best.variant < 0 && variants.scale[variant] > 0;
      if (first || r * r > test.r2 * (1 + 1e-9)) test.r2 = r * r, test.best.variant = variant;
    }
    if (test.best.variant < 0) return;
    test.best = associate(variants, genes, basis, test.best.variant, static_cast<int>(gene));
    test.null_r2 = null_maxima(variants.values, rounded, rounding, own, y, basis, orders);
  });
  return tests;
}

}  // namespace locusnet
