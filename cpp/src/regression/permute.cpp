// Each gene's best variant, against the best that it would have with no eQTL.
#include <numeric>
#include <utility>

#include "locusnet/expression.hpp"
#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "regression/window_products.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_to_judge = 50;  // Fewer samples cannot show whether a gene is normal.

// Sorted candidates, as runs of neighbours: each has its first variant and their number.
using Runs = std::vector<std::pair<Index, Index>>;

Runs runs_of(std::span<const int> candidates) {
  Runs runs;
  for (const int variant : candidates) {
    if (runs.empty() || runs.back().first + runs.back().second != variant) runs.emplace_back(variant, 0);
    ++runs.back().second;
  }
  return runs;
}

// Of tied variants, the first.
void find_best(const Adjusted& variants, const WindowProducts& window, PermutationTest& test) {
  for (std::size_t k = 0; k < window.columns.size(); ++k) {
    const double r = window.products[k] / variants.values.rows();
    const bool is_first = test.best.variant < 0 && variants.scale[window.columns[k]] > 0;
    if (is_first || r * r > test.r2 * (1 + 1e-9)) test.r2 = r * r, test.best.variant = window.columns[k];
  }
}

// Normal draws have no ties to keep, so estimates of their correlations serve as well as exact ones. The variants are
// cut into stretches at the ends of all runs, and a gene's null is the largest of its stretches'.
void draw_shared_null(MatrixView variants, MatrixView draws, std::span<const int> genes, std::span<const Runs> runs,
                      std::span<PermutationTest> tests, const Context& context) {
  const Rounding rounding = Rounding::estimating(variants.rows);
  constexpr Index tile = 768;
  std::vector<Index> cuts = {variants.cols};
  for (Index top = 0; top < variants.cols; top += tile) cuts.push_back(top);
  for (const int gene : genes) {
    for (const auto& [first, count] : runs[gene]) cuts.insert(cuts.end(), {first, first + count});
  }
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  const auto stretch_at = [&](Index variant) { return std::ranges::lower_bound(cuts, variant) - cuts.begin(); };

  const auto raise = [count = draws.cols](float* largest, const float* sizes) {
    std::transform(largest, largest + count, sizes, largest, [](float a, float b) { return a > b ? a : b; });
  };
  const Rounded left(rounding, Rounded::Side::left, draws, context);
  Dense<float> largest(draws.cols, std::ssize(cuts) - 1, 0);
  parallel_blocks(context, "Permuting", variants.cols, tile, [&](Index top, Index height) {
    const Rounded right(rounding, Rounded::Side::right, variants.columns(top, height));
    Bounds sizes(rounding, draws.cols);
    for (Index j = 0, stretch = stretch_at(top); j < height; ++j) {
      const Index place = j % rounding.width();
      if (place == 0) sizes.compute(left, 0, draws.cols, right, j, std::min(rounding.width(), height - j));
      stretch += cuts[stretch + 1] == top + j;
      raise(largest.col(stretch), sizes.col(place));
    }
  });
  parallel_for(context, "", std::ssize(genes), [&](Index index) {
    std::vector<float> best(draws.cols);
    for (const auto& [first, count] : runs[genes[index]]) {
      for (Index k = stretch_at(first); cuts[k] < first + count; ++k) raise(best.data(), largest.col(k));
    }
    std::ranges::transform(best, tests[genes[index]].null_r2.begin(), [](double r) { return std::min(r * r, 1.0); });
  });
}

// The largest r^2 of each of up to `Rounding::width` columns of mean square 1. Only the pairs whose bound could be it
// are computed.
void find_maxima(MatrixView variants, const Rounded& rounded, const Rounding& rounding, const Runs& runs,
                 MatrixView columns, double* maxima) {
  const Index n = variants.rows, top = runs.front().first / Rounded::alignment * Rounded::alignment;
  const Index height = runs.back().first + runs.back().second - top;
  Bounds bounds(rounding, height);
  bounds.compute(rounded, top, height, Rounded(rounding, Rounded::Side::right, columns), 0, columns.cols);
  std::vector<int> indices(height);
  for (Index k = 0; k < columns.cols; ++k) {
    double best = 0;
    for (const auto& run : runs) {
      float* own = bounds.col(k) + (run.first - top);
      const auto compute_from = [&](float least) {
        const Index found = simd->reaching_single(own, nullptr, least, run.second, indices.data());
        for (const int index : std::span(indices).first(found)) {
          if (std::exchange(own[index], 0) <= best) continue;
          best = std::max(best, std::abs(dot(variants.col(run.first + index), columns.col(k), n)) / n);
        }
      };
      compute_from(simd->largest_magnitude(own, run.second));
      compute_from(static_cast<float>(best));
    }
    maxima[k] = std::min(best * best, 1.0);
  }
}

// The null of a normal gene depends only on its variants and the covariates. Heavy tails, skew and many ties change it.
bool is_normal(const Adjusted& genes, Index gene) {
  const int n = static_cast<int>(genes.values.rows());
  const Normality shape = normality(genes.values.view().columns(gene, 1), {&n, 1})[0];
  return !shape.departs() && shape.kurtosis > -3 && n >= fewest_to_judge;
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
  std::vector<PermutationTest> tests(genes.values.cols());
  std::vector<Runs> runs(tests.size());
  parallel_blocks(context, "", std::ssize(tests), 32, [&](Index first, Index size) {
    std::vector<WindowProducts> windows;
    for (Index gene = first; gene < first + size; ++gene)
      windows.push_back({genes.values.col(gene), candidates.empty() ? all : candidates[gene]});
    multiply_windows(variants.values, windows);
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      tests[gene].best = {.gene = gene, .variant = -1};
      runs[gene] = runs_of(windows[gene - first].columns);
      find_best(variants, windows[gene - first], tests[gene]);
    }
  });
  std::vector<int> normal, others;
  for (int gene = 0; gene < std::ssize(tests); ++gene) {
    if (tests[gene].best.variant < 0) continue;
    tests[gene].best = associate(variants, genes, basis, tests[gene].best.variant, gene);
    tests[gene].null_r2.resize(permutations);
    if (permutations > 0) (is_normal(genes, gene) ? normal : others).push_back(gene);
  }

  if (!normal.empty()) {
    Matrix draws(n, permutations);
    parallel_for(context, "", permutations, [&](Index k) {
      std::generate_n(draws.col(k), n, [random = Random(~seed, k)]() mutable { return random.normal(); });
    });
    residualise(basis, draws, context);
    draw_shared_null(variants.values, draws, normal, runs, tests, context);
  }
  if (others.empty()) return tests;

  const Rounding rounding = Rounding::shuffled(n, 3 / std::sqrt(n));  // About the best of a few hundred.
  const Rounded rounded(rounding, Rounded::Side::left, variants.values, context);
  const Dense<int> orders = permuted_rows(n, permutations, seed);
  const Index width = rounding.width(), blocks = (permutations + width - 1) / width;
  parallel_for(context, "Permuting", blocks * std::ssize(others), [&](Index task) {
    const Index gene = others[task / blocks], first = task % blocks * width;
    Matrix columns(n, std::min(width, permutations - first));
    std::transform(orders.col(first), orders.col(first + columns.cols()), columns.col(0),
                   [values = genes.values.col(gene)](int row) { return values[row]; });
    if (basis.cols > 1) residualise(basis, columns), standardise_lengths(columns);
    find_maxima(variants.values, rounded, rounding, runs[gene], columns, &tests[gene].null_r2[first]);
  });
  return tests;
}

}  // namespace locusnet
