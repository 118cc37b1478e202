#include "locusnet/hotspots.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "loci/trait.hpp"
#include "locusnet/scan.hpp"
#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"
#include "structure/factors.hpp"

namespace locusnet {
namespace {

constexpr Index components = 8, columns_at_once = 4096;
constexpr double support = 2;
/// An association is a peak of its own if its z exceeds by this what a higher peak would give it through linkage.
constexpr double own_z = 3;

// For each order of the rows, the `count` variants that then follow the genes' leading components most closely.
Dense<int> closest(MatrixView variants, MatrixView genes, View<int> orders, Index count, const Context& context) {
  const Index n = variants.rows, m = variants.cols;
  Dense<int> chosen(count, orders.cols);
  if (count == m) {
    for (Index k = 0; k < orders.cols; ++k) std::iota(chosen.col(k), chosen.col(k) + m, 0);
    return chosen;
  }
  Random random(0, 0);
  const Index used = std::min({components, n, genes.cols});
  const auto leading = leading_components(genes, used, random, context);
  const Eigen::MatrixXd& scores = leading.second;
  std::array<float, components> squares{};
  std::copy_n(leading.first.data(), used, squares.begin());
  const Rounding rounding = Rounding::estimating(n);
  const Rounded rounded(rounding, Rounded::Side::left, variants, context);
  parallel_blocks(context, "", orders.cols, rounding.width() / components, [&](Index first, Index size) {
    Matrix moved(n, size * components);
    for (Index k = 0; k < moved.cols(); ++k) {
      const int* order = orders.col(first + k / components);
      for (Index i = 0; i < n; ++i) moved(order[i], k) = scores(i, k % components % used);
    }
    Bounds along(rounding, m);
    along.compute(rounded, 0, m, Rounded(rounding, Rounded::Side::right, moved), 0, moved.cols());
    std::vector<float> totals(m);
    std::vector<std::pair<float, int>> sizes(m);
    for (Index k = 0; k < size; ++k) {
      std::ranges::fill(totals, 0);
      for (Index c = 0; c < components; ++c) {
        std::transform(totals.begin(), totals.end(), along.col(k * components + c), totals.begin(),
                       [weight = squares[c]](float total, float r) { return total - weight * r * r; });
      }
      for (int j = 0; j < m; ++j) sizes[j] = {totals[j], j};
      std::ranges::partial_sort(sizes, sizes.begin() + count);
      for (Index j = 0; j < count; ++j) chosen(j, first + k) = sizes[j].second;
    }
  });
  return chosen;
}

double correlation_of(MatrixView variants, int a, int b) {
  return dot(variants.col(a), variants.col(b), variants.rows) / variants.rows;
}

// For each variant, the genes that have a distant peak there.
std::vector<std::vector<int>> genes_at(MatrixView variants, std::span<const int> chromosomes,
                                       std::vector<ScanHit> pairs, double df) {
  // Identical variants differ in the last bits at most.
  const auto key = [](const ScanHit& pair) {
    return std::tuple(pair.gene, -std::round(std::abs(pair.t) * 1e6), !pair.local, pair.variant);
  };
  std::ranges::sort(pairs, {}, key);
  const auto r = [&](const ScanHit& pair) { return 1 / std::sqrt(1 + df / (pair.t * pair.t)); };
  const auto lod = [&](const ScanHit& pair) { return lod_of(r(pair) * r(pair), variants.rows); };
  std::vector<std::vector<int>> genes(variants.cols);
  std::vector<ScanHit> peaks;
  for (const ScanHit& pair : pairs) {
    if (!peaks.empty() && peaks[0].gene != pair.gene) peaks.clear();
    auto peak = std::ranges::find_if(peaks, [&](const ScanHit& higher) {
      return chromosomes[higher.variant] == chromosomes[pair.variant] &&
             r(pair) - r(higher) * std::abs(correlation_of(variants, higher.variant, pair.variant)) <
                 own_z / std::sqrt(df);
    });
    if (peak == peaks.end()) peak = peaks.insert(peak, pair);
    if (!peak->local && !pair.local && lod(pair) >= lod(*peak) - support) genes[pair.variant].push_back(pair.gene);
  }
  return genes;
}

}  // namespace

std::vector<int> permuted_counts(MatrixView variants, const Adjusted& genes, MatrixView basis, double min_t,
                                 int permutations, Index tried, std::uint64_t seed, const Context& context) {
  const Index n = basis.rows;
  require_rows(variants, n, "the variants");
  require_rows(genes.values, n, "the genes");
  require_finite(variants, "the variants");
  require(permutations >= 0 && tried > 0, "permutations must not be negative, and some variants must be tried");
  std::vector<int> counts(permutations);
  if (variants.cols == 0 || genes.values.cols() == 0) return counts;
  tried = std::min(tried, variants.cols);
  const Dense<int> orders = permuted_rows(n, permutations, seed);
  const Dense<int> chosen = closest(variants, genes.values, orders, tried, context);

  const Index step = std::max<Index>(columns_at_once / tried, 1);
  for (Index first = 0; first < permutations; first += step) {
    report(context, "Permuting", first, permutations);
    const Index width = std::min(step, permutations - first);
    Matrix moved(n, width * tried);
    parallel_for(context, "", width, [&](Index k) {
      for (Index column = k * tried; const int j : chosen.column(first + k)) {
        std::ranges::transform(orders.column(first + k), moved.col(column++),
                               [&](int row) { return variants(row, j); });
      }
    });
    const Context quiet{context.threads};
    const Adjusted permuted = adjust({moved.col(0), n, moved.cols()}, basis, {}, {}, quiet);
    std::vector<int> hits(moved.cols());
    for (const Association& pair : scan(permuted, genes, basis, min_t, std::numeric_limits<Index>::max(), {}, quiet)) {
      int& most = counts[first + pair.variant / tried];
      most = std::max(most, ++hits[pair.variant]);
    }
  }
  return counts;
}

std::vector<Hotspot> find_hotspots(MatrixView variants, std::span<const int> chromosomes,
                                   std::span<const ScanHit> pairs, Index df, int least) {
  require_finite(variants, "the variants");
  require(std::ssize(chromosomes) == variants.cols, "give a chromosome for every variant");
  require(df > 0 && least > 0, "df and the least number of genes must be positive");
  for (const ScanHit& pair : pairs) {
    require(pair.variant >= 0 && pair.variant < variants.cols && !std::isnan(pair.t),
            "a pair has no t, or names a variant that is not there");
  }
  const auto genes = genes_at(variants, chromosomes, {pairs.begin(), pairs.end()}, static_cast<double>(df));
  std::vector<int> order(variants.cols);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int j) { return genes[j].size(); });
  std::vector<Hotspot> hotspots;
  for (const int j : order) {
    if (std::ssize(genes[j]) < least) break;
    const bool known = std::ranges::any_of(hotspots, [&](const Hotspot& larger) {
      return chromosomes[larger.variant] == chromosomes[j] &&
             std::pow(correlation_of(variants, larger.variant, j), 2) >= same_locus;
    });
    if (!known) hotspots.push_back({j, genes[j]});
  }
  return hotspots;
}

}  // namespace locusnet
