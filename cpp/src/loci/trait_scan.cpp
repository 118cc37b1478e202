// LOD curves, their permutations, and their peaks.
#include <limits>

#include "loci/trait.hpp"
#include "locusnet/calls.hpp"
#include "regression/association.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr double tie = 1e-7, undefined = std::numeric_limits<double>::quiet_NaN();
/// A variant with a smaller r^2 with a peak is no part of its interval, however high its own LOD.
constexpr double unlinked = 0.1;
/// The least share of a logistic LOD that the linear one is taken to reach.
constexpr double linear_share = 0.7;

// Logistic fits are slow, so they are made only where the linear model comes close to the best.
double best_logistic_lod(std::span<const double> cases, MatrixView basis, const VariantTerms& terms,
                         std::vector<double> r2) {
  for (double best = 0;;) {
    const auto top = std::ranges::max_element(r2);
    if (lod_of(*top, basis.rows) <= linear_share * best) return best;
    best = std::max(best, logistic_lod(cases, basis, terms.of(top - r2.begin()), {}));
    *top = 0;
  }
}

std::vector<double> null_maxima(const MappedTrait& trait, const VariantTerms& terms, MatrixView basis, int permutations,
                                std::uint64_t seed, const Context& context) {
  const Index n = basis.rows, m = terms.size();
  const bool logistic = trait.scale() == TraitScale::log_odds;
  const std::vector<double>& source = logistic ? trait.cases() : trait.residual();
  if (m == 0 || permutations == 0) return std::vector<double>(permutations);
  const Dense<float> rough = in_single_precision(terms.values());
  const Dense<int> orders = permuted_rows(n, permutations, seed);
  std::vector<double> maxima(permutations);
  parallel_blocks(context, "Permuting", permutations, 128, [&](Index first, Index width) {
    Matrix shuffled(n, width), residuals(n, width);
    for (Index k = 0; k < width; ++k) {
      std::ranges::transform(orders.column(first + k), shuffled.col(k), [&](int row) { return source[row]; });
    }
    std::copy_n(shuffled.col(0), n * width, residuals.col(0));
    residualise(basis, residuals);
    for (Index k = 0; k < width; ++k) to_unit_length(residuals.col(k), n, collinear);
    // Single precision finds the best variants, whose LODs are then exact.
    Dense<float> along(2 * m, width);
    cross_product(rough.view(), in_single_precision(residuals).view(), along.col(0), 2 * m);
    std::vector<double> r2(m);
    for (Index k = 0; k < width; ++k) {
      const float* own = along.col(k);
      for (Index j = 0; j < m; ++j) r2[j] = own[2 * j] * own[2 * j] + own[2 * j + 1] * own[2 * j + 1];
      const double least = std::ranges::max(r2) * (1 - 1e-4);
      double best = 0;
      for (Index j = 0; j < m; ++j) {
        if (r2[j] < least) continue;
        r2[j] = 0;
        for (const Index term : {2 * j, 2 * j + 1})
          r2[j] += std::pow(dot(terms.values().col(term), residuals.col(k), n), 2);
        best = std::max(best, r2[j]);
      }
      maxima[first + k] = logistic ? best_logistic_lod(shuffled.column(k), basis, terms, r2) : lod_of(best, n);
    }
  });
  return maxima;
}

std::vector<double> lods_of(const MappedTrait& trait, const VariantTerms& terms, const Context& context) {
  std::vector<double> lod(terms.size());
  parallel_blocks(context, "", terms.size(), 128, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      lod[j] = terms.count(j) ? trait.lod(terms.of(j)) : undefined;
    }
  });
  return lod;
}

// Each variant is set against the peak on the samples that have both, so that missing calls cannot cut it off.
void set_interval(const MappedTrait& trait, const VariantTerms& terms, const LodDesign& others, LodPeak& peak,
                  const Context& context) {
  const LodDesign own = terms.of(peak.variant);
  std::vector<double> gain(terms.size(), -std::numeric_limits<double>::infinity());
  parallel_for(context, "", terms.size(), [&](Index j) {
    if (terms.r2(j, peak.variant) < unlinked) return;
    const LodDesign rival = terms.of(j);
    gain[j] = trait.lod(rival, others.with({{}, own.missing})) - trait.lod(own, others.with({{}, rival.missing}));
  });
  const double least = std::ranges::max(gain) - (terms.count(peak.variant) == 2 ? 1.8 : 1.5);
  for (int j = 0; j < terms.size(); ++j) {
    if (gain[j] >= least) peak.first = std::min(peak.first, j), peak.last = std::max(peak.last, j);
  }
}

void set_effects(const NullModel& null, std::span<const double> calls, std::span<const double> trait, int terms,
                 LodPeak& peak) {
  const Index n = null.samples();
  const CallSummary summary = summarise_calls({calls.data(), n, 1})[0];
  Matrix table(n, 3);
  for (Index i = 0; i < n; ++i) {
    table(i, 0) = calls[i], table(i, 2) = std::isnan(calls[i]) ? calls[i] : trait[i];
    table(i, 1) = -std::abs(2 * calls[i] - summary.lowest - summary.highest) / (summary.highest - summary.lowest);
  }
  const Adjusted adjusted = adjust({table.col(0), n, 3}, null.basis());
  const Matrix white = null.whiten(adjusted.values);
  const auto product = [&](int a, int b) { return dot(white.col(a), white.col(b), n); };
  const LeastSquares fit(2, terms == 2 ? std::vector{0, 1} : std::vector{0}, product);
  const auto coef = [&](int k) {
    return k < fit.size() ? fit.coef()[k] * adjusted.scale[2] / adjusted.scale[k] : undefined;
  };
  peak.effect = coef(0), peak.dominance = coef(1), peak.explained = 1 - fit.residual() / product(2, 2);
}

}  // namespace

LodCurve scan_trait(const NullModel& null, MatrixView calls, std::span<const double> trait, int permutations,
                    std::uint64_t seed, const LodOptions& options, const Context& context) {
  require(permutations >= 0, "the number of permutations is negative");
  const MappedTrait response(null, trait, options.ranks);
  const VariantTerms terms(null, calls, options.dominance, context);
  LodCurve curve{lods_of(response, terms, context),
                 {},
                 null_maxima(response, terms, null.basis(), permutations, seed, context),
                 response.scale()};
  for (Index j = 0; j < calls.cols; ++j) {
    const auto called = std::ranges::count_if(calls.column(j), [](double call) { return !std::isnan(call); });
    curve.samples.push_back(static_cast<int>(called));
  }
  return curve;
}

double lod_threshold(std::span<const double> null_lod, double level) {
  require(level > 0 && level <= 1, "the level must be above 0 and at most 1");
  require_finite({null_lod.data(), std::ssize(null_lod), 1}, "the permutations' LODs");
  std::vector<double> sorted(null_lod.begin(), null_lod.end());
  std::ranges::sort(sorted, std::greater());
  sorted.push_back(0);
  const auto rank = static_cast<Index>(level * sorted.size() + 1e-9);
  return rank ? sorted[rank - 1] + tie : std::numeric_limits<double>::infinity();
}

double genome_wide_p(const NullModel& null, std::span<const double> null_lod, double lod) {
  const double anchor = lod_threshold(null_lod, 0.05), tries = null_lod.size() + 1.0;
  const auto reached = std::ranges::count_if(null_lod, [&](double own) { return own + tie >= lod; });
  if (!(lod > anchor)) return (reached + 1) / tries;
  // One test of two terms has this exponential tail. The number of tests that count grows with the LOD.
  const double rate = static_cast<double>(null.samples() - null.covariates() - 3) / null.samples();
  const double tail = 0.05 * std::min(lod / anchor * std::pow(10, rate * (anchor - lod)), 1.0);
  return std::max({tail, reached / tries, std::numeric_limits<double>::min()});
}

std::vector<LodPeak> find_peaks(const NullModel& null, MatrixView calls, std::span<const double> trait,
                                double threshold, const LodOptions& options, const Context& context) {
  require(threshold >= 0, "the threshold must not be negative");
  const MappedTrait response(null, trait, options.ranks);
  const VariantTerms terms(null, calls, options.dominance, context);
  std::vector<double> lod = lods_of(response, terms, context);
  std::vector<LodPeak> peaks;
  for (LodDesign given;;) {
    int best = -1;
    for (int j = 0; j < terms.size(); ++j) {
      if (lod[j] > (best < 0 ? threshold : lod[best] + tie)) best = j;
    }
    if (best < 0) break;
    // Both flanks of a cause that was not typed tell of it, and make one peak.
    const auto own =
        std::ranges::find_if(peaks, [&](const LodPeak& peak) { return terms.r2(peak.variant, best) >= same_locus; });
    if (own == peaks.end()) {
      peaks.push_back({best, lod[best], best, best});
    } else {
      own->first = std::min(own->first, best), own->last = std::max(own->last, best);
    }
    lod[best] = 0;
    given = given.with(terms.of(best));
    parallel_for(context, "", terms.size(), [&](Index j) {
      if (lod[j] > threshold) lod[j] = std::min(lod[j], response.lod(terms.of(j), given));
    });
  }
  for (LodPeak& peak : peaks) {
    LodDesign others;
    for (const LodPeak& other : peaks) {
      if (&other != &peak) others = others.with(terms.of(other.variant));
    }
    set_interval(response, terms, others, peak, context);
    set_effects(null, calls.column(peak.variant), trait, terms.count(peak.variant), peak);
  }
  return peaks;
}

double proxy_distance(MatrixView variants, std::span<const double> positions, const Context& context) {
  require(std::ssize(positions) == variants.cols, "give a position for every variant");
  require_finite({positions.data(), variants.cols, 1}, "the positions");
  const Matrix r = correlation(variants, context);
  std::vector<double> distances;
  for (Index j = 0; j < variants.cols; ++j) {
    double best = same_locus, distance = -1;
    for (Index k = 0; k < variants.cols; ++k) {
      const double r2 = r(k, j) * r(k, j);
      if (k != j && r2 > best + tie) best = r2, distance = std::abs(positions[k] - positions[j]);
    }
    if (distance >= 0) distances.push_back(distance);
  }
  std::ranges::sort(distances);
  return distances.empty() ? 0 : distances[distances.size() * 19 / 20];
}

}  // namespace locusnet
