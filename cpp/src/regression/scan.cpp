#include "locusnet/scan.hpp"

#include <atomic>
#include <limits>
#include <numeric>
#include <utility>

#include "regression/bounds.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/cholesky.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// Products over the complete cases are those over all rows less the few incomplete ones.
Association associate(const Adjusted& variants, const Adjusted& genes, MatrixView basis, int variant, int gene) {
  const Index n = basis.rows;
  const double *x = variants.values.col(variant), *y = genes.values.col(gene);
  double xx = static_cast<double>(n), yy = xx, xy = dot(x, y, n);
  Index rank = basis.cols;
  std::vector<int> gaps;
  std::ranges::set_union(variants.missing[variant], genes.missing[gene], std::back_inserter(gaps));
  if (!gaps.empty()) {
    const auto over_gaps = [&](const double* a, const double* b) {
      double sum = 0;
      for (const int row : gaps) sum += a[row] * b[row];
      return sum;
    };
    Cholesky factor;
    std::vector<const double*> kept;
    std::vector<double> products, with_x, with_y;
    for (Index k = 0; k < basis.cols; ++k) {
      const double* column = basis.col(k);
      products.clear();
      for (const double* earlier : kept) products.push_back(-over_gaps(earlier, column));
      if (!factor.append(products.data(), 1 - over_gaps(column, column), collinear)) continue;
      kept.push_back(column);
      with_x.push_back(over_gaps(column, x));
      with_y.push_back(over_gaps(column, y));
    }
    rank = factor.size();
    factor.forward(with_x.data());
    factor.forward(with_y.data());
    xx -= over_gaps(x, x) + dot(with_x.data(), with_x.data(), rank);
    yy -= over_gaps(y, y) + dot(with_y.data(), with_y.data(), rank);
    xy -= dot(with_x.data(), with_y.data(), rank);
  }
  const int samples = static_cast<int>(n - std::ssize(gaps)), df = samples - static_cast<int>(rank) - 1;
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (df < 1 || xx < collinear * n || yy < collinear * n || variants.scale[variant] == 0 || genes.scale[gene] == 0) {
    return {gene, variant, samples, df, nan, nan};
  }
  const double units = genes.scale[gene] / variants.scale[variant];
  const double residual = std::max(yy - xy * xy / xx, 1e-15 * yy);
  return {gene, variant, samples, df, units * xy / xx, units * std::sqrt(residual / df / xx)};
}

// No direction among the covariates has a larger share of its variance in these rows than this. The share is the
// largest eigenvalue of the basis's products over the rows, which the Frobenius norm of their powers bounds ever
// closer.
double leverage_of(MatrixView basis, std::span<const int> rows) {
  const Index k = basis.cols;
  Matrix factor(std::ssize(rows), k);
  for (Index j = 0; j < k; ++j) std::ranges::transform(rows, factor.col(j), [&](int row) { return basis(row, j); });
  for (int power = 1;; power *= 2) {
    Matrix products(k, k);
    cross_product(factor.view(), factor.view(), products.col(0), k);
    const double bound = std::pow(dot(products.col(0), products.col(0), k * k), 0.5 / power);
    if (bound < 0.1 || power == 16) return bound;
    factor = std::move(products);
  }
}

// What bounds the effect of leaving out rows, for some columns.
struct Gaps {
  Gaps(const Adjusted& table, Index first, Index size, MatrixView basis, bool any, const Context& context)
      : count(size), share(size), leverage(size) {
    parallel_blocks(context, "", any ? size : 0, 256, [&](Index start, Index length) {
      for (Index j = start; j < start + length; ++j) {
        const std::vector<int>& missing = table.missing[first + j];
        const auto [low, high] = std::ranges::minmax(std::span(table.values.col(first + j), basis.rows));
        count[j] = static_cast<float>(missing.size());
        share[j] = static_cast<float>(std::max(low * low, high * high) / basis.rows);
        if (!missing.empty()) leverage[j] = static_cast<float>(leverage_of(basis, missing));
      }
    });
  }

  std::vector<float> count;     // How many rows are missing.
  std::vector<float> share;     // The largest share of the column's variance that lies in one row.
  std::vector<float> leverage;  // Of the missing rows.
};

// The most that going to complete cases could bring |r| closer to `min_r`. If shares a and b of the two variances lie
// in the rows left out, and h is those rows' leverage, then refitting the covariates takes at most a / (1 - h) and
// b / (1 - h) from them, and moves the covariance by at most sqrt(ab) h / (1 - h). The roots are bounded in turn.
float allowance(float min_r, float a, float b, float h) {
  const float lost = (a + b) / std::max(1 - h, 1e-9f);
  return (min_r * (1 + lost) + h) * lost / 2;
}

// Adds to a gene's bounds the allowance for each pair, as if every missing row held the other column's largest share.
void allow_for_gaps(const float* bounds, float min_r, const Gaps& x, float count, float share, float leverage,
                    std::span<float> raised) {
  const float *x_count = x.count.data(), *x_share = x.share.data(), *x_leverage = x.leverage.data();
  for (std::size_t i = 0; i < raised.size(); ++i) {
    raised[i] = bounds[i] + allowance(min_r, count * x_share[i], x_count[i] * share, x_leverage[i] + leverage);
  }
}

// The share of a column's variance that lies in these rows.
float share_in(MatrixView columns, Index column, std::span<const int> rows) {
  double squares = 0;
  for (const int row : rows) squares += columns(row, column) * columns(row, column);
  return static_cast<float>(squares / columns.rows);
}

bool has_gaps(const Adjusted& table) {
  return !std::ranges::all_of(table.missing, [](const auto& rows) { return rows.empty(); });
}

void require_aligned(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                     std::span<const std::vector<int>> candidates) {
  require(variants.values.rows() == basis.rows && genes.values.rows() == basis.rows,
          "variants, genes and basis must have the same rows");
  require(candidates.empty() || std::ssize(candidates) == genes.values.cols(),
          "give candidates for every gene or none");
  for (const std::vector<int>& own : candidates) {
    require(own.empty() || (std::ranges::is_sorted(own) && own.front() >= 0 && own.back() < variants.values.cols()),
            "candidates must be sorted variants");
  }
}

// Each permutation's largest r^2 among the sorted `candidates`. Only those whose bound could be it are computed.
std::vector<double> null_maxima(MatrixView x, const Rounded& rounded, const Rounding& rounding,
                                std::span<const int> candidates, const double* y, MatrixView basis, View<int> orders) {
  const Index n = x.rows, top = candidates.front() / Rounded::alignment * Rounded::alignment;
  const Index height = candidates.back() + 1 - top;
  std::vector<int> places(height), others;
  std::iota(places.begin(), places.end(), static_cast<int>(top));
  std::ranges::set_difference(places, candidates, std::back_inserter(others));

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
        const Index count = simd->reaching_single(bound, nullptr, least, height, places.data());
        for (const int place : std::span(places).first(count)) {
          if (std::exchange(bound[place], 0) <= best) continue;
          best = std::max(best, std::abs(dot(x.col(top + place), permuted.col(k), n)) / n);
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

std::vector<Association> scan(const Adjusted& variants, const Adjusted& genes, MatrixView basis, double min_t,
                              Index max_pairs, std::span<const std::vector<int>> candidates, const Context& context) {
  require_aligned(variants, genes, basis, candidates);
  const Index n = basis.rows, m = variants.values.cols(), p = genes.values.cols();
  if (m == 0 || p == 0) return {};
  const auto min_r = static_cast<float>(1 / std::sqrt(1 + std::max<Index>(n - basis.cols - 1, 1) / (min_t * min_t)));
  const bool any_gaps = has_gaps(variants) || has_gaps(genes);
  const Rounding rounding(n, min_r);
  const Rounded y(rounding, Rounded::Side::right, genes.values, context);
  const Gaps y_gaps(genes, 0, p, basis, any_gaps, context);

  const Tiling tiling(rounding, m, p, context);
  std::vector<std::vector<Association>> found(tiling.tasks());
  std::atomic<Index> total = 0;
  parallel_for(context, "Scanning", tiling.tasks(), [&](Index task) {
    const Index top = tiling.left(task).first, height = tiling.left(task).second;
    const Rounded x(rounding, Rounded::Side::left, variants.values.view().columns(top, height));
    const Gaps x_gaps(variants, top, height, basis, any_gaps, {});
    const bool complete = std::ranges::max(x_gaps.count) == 0;
    std::vector<float> raised(height);
    std::vector<int> places(height);
    auto& hits = found[task];
    tiling.sweep(task, x, y, [&](Index gene, const float* bounds) {
      // With gaps, a rough bound on their shares thins out the pairs, and then the shares themselves do.
      const float count = y_gaps.count[gene], share = y_gaps.share[gene], leverage = y_gaps.leverage[gene];
      const bool gaps = !complete || count > 0;
      if (gaps) allow_for_gaps(bounds, min_r, x_gaps, count, share, leverage, raised);
      const Index reached = simd->reaching_single(gaps ? raised.data() : bounds, nullptr, min_r, height, places.data());
      const std::size_t before = hits.size();
      for (const int place : std::span(places).first(reached)) {
        const int variant = static_cast<int>(top + place);
        if (!candidates.empty() && !std::ranges::binary_search(candidates[gene], variant)) continue;
        if (gaps) {
          const float a = share_in(variants.values, variant, genes.missing[gene]);
          const float b = share_in(genes.values, gene, variants.missing[variant]);
          const float least = min_r - allowance(min_r, a, b, x_gaps.leverage[place] + leverage) - 1e-5f;
          if (bounds[place] < least) continue;
          if (std::abs(dot(variants.values.col(variant), genes.values.col(gene), n)) < least * n) continue;
        }
        const Association pair = associate(variants, genes, basis, variant, static_cast<int>(gene));
        if (std::abs(pair.effect) >= min_t * pair.se) hits.push_back(pair);
      }
      if (hits.size() > before && (total += static_cast<Index>(hits.size() - before)) > max_pairs) {
        throw std::length_error("too many pairs pass the threshold");
      }
    });
  });

  std::vector<Association> pairs;
  pairs.reserve(total);
  for (const auto& hits : found) pairs.insert(pairs.end(), hits.begin(), hits.end());
  std::ranges::stable_sort(pairs, {}, &Association::gene);
  return pairs;
}

std::vector<PermutationTest> permute_best(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                          std::span<const std::vector<int>> candidates, int permutations,
                                          std::uint64_t seed, const Context& context) {
  require_aligned(variants, genes, basis, candidates);
  require(permutations >= 0, "the number of permutations is negative");
  std::vector<int> all(candidates.empty() ? variants.values.cols() : 0);
  std::iota(all.begin(), all.end(), 0);
  const Index n = basis.rows;
  Dense<int> orders(n, permutations);
  for (int k = 0; k < permutations; ++k) {
    std::iota(orders.col(k), orders.col(k) + n, 0);
    Random(seed, k).shuffle({orders.col(k), static_cast<std::size_t>(n)});
  }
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
