// LOD curves, their permutations, and their peaks.
#include <limits>
#include <optional>

#include "loci/trait.hpp"
#include "locusnet/calls.hpp"
#include "regression/association.hpp"
#include "regression/bounds.hpp"
#include "regression/least_squares.hpp"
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
/// The variants are taken so many at a time, so that their rounded terms stay in the cache.
constexpr Index variants_at_once = 512;

// The r^2 of a shuffled trait with the variants' terms. Only those whose bound is high enough are computed.
class LinearFits {
 public:
  explicit LinearFits(const VariantTerms& terms) : terms_(terms), indices_(2 * terms.size()) {}

  void take(const double* residual, const float* term_bounds) { residual_ = residual, bounds_ = term_bounds; }

  /// Every r^2 that may reach `least`, with its variant, the largest first.
  std::vector<std::pair<double, int>> reaching(double least) {
    // One of the two terms must explain half.
    const auto half = static_cast<float>(std::sqrt(least / 2));
    const Index count = simd->reaching_single(bounds_, nullptr, half, 2 * terms_.size(), indices_.data());
    std::vector<std::pair<double, int>> fits;
    for (const int term : std::span(indices_).first(count)) {
      const int j = term / 2;
      const float additive = bounds_[2 * j], deviation = bounds_[2 * j + 1];
      const bool is_new = fits.empty() || fits.back().second != j;
      if (is_new && additive * additive + deviation * deviation >= least) {
        fits.emplace_back(terms_.explained(j, residual_), j);
      }
    }
    std::ranges::stable_sort(fits, std::greater(), &std::pair<double, int>::first);
    return fits;
  }

  /// The variant that has the term with the largest bound.
  int likeliest() {
    const Index count = 2 * terms_.size();
    simd->reaching_single(bounds_, nullptr, simd->largest_magnitude(bounds_, count), count, indices_.data());
    return indices_[0] / 2;
  }

 private:
  const VariantTerms& terms_;
  const double* residual_ = nullptr;
  const float* bounds_ = nullptr;
  std::vector<int> indices_;
};

// The shuffled copies of a trait.
class Permutations {
 public:
  Permutations(const MappedTrait& trait, MatrixView basis, int count, std::uint64_t seed, const Context& context)
      : basis_(basis),
        logistic_(trait.scale() == TraitScale::log_odds),
        rounding_(Rounding::shuffled(basis.rows, 3.5 / std::sqrt(basis.rows))),  // About the best of a few thousand.
        cases_(basis.rows, logistic_ ? count : 0),
        residuals_(basis.rows, count) {
    const Index n = basis.rows;
    const std::vector<double>& source = logistic_ ? trait.cases() : trait.residual();
    const Dense<int> orders = permuted_rows(n, count, seed);
    parallel_blocks(context, "", count, 64, [&](Index first, Index size) {
      for (Index k = first; k < first + size; ++k) {
        std::ranges::transform(orders.column(k), residuals_.col(k), [&](int row) { return source[row]; });
        if (logistic_) std::ranges::copy(residuals_.column(k), cases_.col(k));
        project_out(basis, residuals_.col(k)), to_unit_length(residuals_.col(k), n, collinear);
      }
    });
    rounded_.emplace(rounding_, Rounded::Side::right, residuals_, context);
  }

  /// Raises each one's largest LOD to what these variants give it.
  void scan(const VariantTerms& terms, std::span<double> maxima, const Context& context) const {
    if (maxima.empty()) return;
    const Index height = terms.values().cols;
    const Rounded rounded(rounding_, Rounded::Side::left, terms.values(), context);
    parallel_blocks(context, "", std::ssize(maxima), rounding_.width(), [&](Index first, Index width) {
      Bounds bounds(rounding_, height);
      bounds.compute(rounded, 0, height, *rounded_, first, width);
      LinearFits linear(terms);
      for (Index k = first; k < first + width; ++k) {
        linear.take(residuals_.col(k), bounds.col(k - first));
        maxima[k] = largest_lod(k, terms, linear, maxima[k]);
      }
    });
  }

 private:
  // Logistic fits are slow, so they are made only where the linear model comes close to the best.
  double largest_lod(Index k, const VariantTerms& terms, LinearFits& linear, double best) const {
    const Index n = basis_.rows;
    const auto lod = [&](int variant, double r2) {
      return logistic_ ? logistic_lod(cases_.column(k), basis_, terms.of(variant), {}) : lod_of(r2, n);
    };
    const int first = best > 0 ? -1 : linear.likeliest();
    if (first >= 0) best = std::max(lod(first, terms.explained(first, residuals_.col(k))), 0.0);
    const double share = logistic_ ? linear_share : 1;
    for (const auto& [r2, variant] : linear.reaching(1 - std::pow(10, -2 * share * best / n))) {
      if (lod_of(r2, n) <= share * best) break;
      if (variant != first) best = std::max(best, lod(variant, r2));
    }
    return best;
  }

  MatrixView basis_;
  bool logistic_;
  Rounding rounding_;
  Matrix cases_, residuals_;
  std::optional<Rounded> rounded_;
};

std::vector<double> lods_of(const MappedTrait& trait, const VariantTerms& terms, const Context& context) {
  std::vector<double> lod(terms.size());
  parallel_blocks(context, "", terms.size(), 128, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) lod[j] = trait.lod(terms, j);
  });
  return lod;
}

template <class Entry>
LodCurve scan_calls(const NullModel& null, View<Entry> calls, std::span<const double> trait, int permutations,
                    std::uint64_t seed, const LodOptions& options, std::span<const double> earlier,
                    const Context& context) {
  require(permutations >= 0, "the number of permutations is negative");
  require(earlier.empty() || std::ssize(earlier) == permutations, "give an earlier LOD for every permutation or none");
  require_finite(as_column(earlier), "the earlier LODs"), require_genotypes(calls, null.samples());
  const MappedTrait response(null, trait, options.ranks);
  const Permutations shuffled(response, null.basis(), permutations, seed, context);
  LodCurve curve{{}, {}, {earlier.begin(), earlier.end()}, response.scale()};
  curve.null_lod.resize(permutations);
  for (Index first = 0; first < calls.cols; first += variants_at_once) {
    report(context, "Mapping the trait", first, calls.cols);
    const View<Entry> some = calls.columns(first, std::min(variants_at_once, calls.cols - first));
    const VariantTerms terms(null, some, options.dominance, context);
    std::ranges::copy(lods_of(response, terms, context), std::back_inserter(curve.lod));
    for (Index j = 0; j < terms.size(); ++j) curve.samples.push_back(terms.samples(j));
    shuffled.scan(terms, curve.null_lod, context);
  }
  return curve;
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
                    std::uint64_t seed, const LodOptions& options, std::span<const double> earlier,
                    const Context& context) {
  return scan_calls(null, calls, trait, permutations, seed, options, earlier, context);
}

LodCurve scan_trait(const NullModel& null, CallsView calls, std::span<const double> trait, int permutations,
                    std::uint64_t seed, const LodOptions& options, std::span<const double> earlier,
                    const Context& context) {
  return scan_calls(null, calls, trait, permutations, seed, options, earlier, context);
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
