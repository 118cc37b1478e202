#include "locusnet/relatives.hpp"

#include <cmath>
#include <optional>
#include <tuple>

#include "locusnet/adjust.hpp"
#include "model/components.hpp"
#include "model/linkage.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_markers = 50, fewest_samples = 20, fewest_of_one_ancestry = 4, most_pcs = 10, most_groups = 24;
constexpr Index floor_length = 5;  // How many components after a gap show how closely they follow one another.
// Independent markers' worth. One chromosome of a cross, or one region of a population, has fewer: its leading
// components are its haplotypes, and without a map its pieces may pass for unlinked.
constexpr double least_effective_markers = 40, least_for_replicates = 12;
// Correlations between two samples' genotypes: above second-degree relatives', midway to full sibs', and of copies.
constexpr double second_degree = 0.3, first_degree = 0.375, identical = 0.95;
constexpr double smallest_sibship = 3;

bool is_mapped(std::span<const int> chromosomes) { return !chromosomes.empty() && std::ranges::min(chromosomes) >= 0; }

Matrix adjusted_markers(MatrixView markers, MatrixView basis, const Context& context) {
  return adjust({markers.data, markers.rows, markers.cols}, basis, {}, {}, context).values;
}

// A column of length 1 for each sample, so that products are correlations over the markers. Removing covariates ties
// the samples together; their basis, appended, unties them.
class Profiles {
 public:
  Profiles(MatrixView markers, MatrixView basis, const Context& context) : context_(context) {
    const Index n = markers.rows;
    Matrix restored = copy_of(basis);
    scale(restored.col(0), n * basis.cols,
          std::sqrt(dot(markers.data, markers.data, n * markers.cols) / (n - basis.cols)));
    std::vector<double> factors(n);
    const auto column = [&](Index j) { return j < markers.cols ? markers.col(j) : restored.col(j - markers.cols); };
    const Index m = markers.cols + restored.cols();
    for (Index j = 0; j < m; ++j) {
      std::ranges::transform(factors, std::span(column(j), n), factors.begin(),
                             [](double sum, double x) { return sum + x * x; });
    }
    for (double& factor : factors) factor = factor > 0 ? 1 / std::sqrt(factor) : 0;
    values_ = Dense<float>(m, n);
    parallel_blocks(context, "", m, 16, [&](Index first, Index size) {
      for (Index i = 0; i < n; ++i) {
        for (Index j = first; j < first + size; ++j) values_(j, i) = static_cast<float>(column(j)[i] * factors[i]);
      }
    });

    const std::vector<int> chosen = evenly_spaced(n, 1000);
    Dense<float> some(m, std::ssize(chosen)), products(some.cols(), some.cols());
    for (Index j = 0; j < some.cols(); ++j) std::ranges::copy(values_.column(chosen[j]), some.col(j));
    gram(some.view(), products.col(0), some.cols(), 1.0f, context);
    std::vector<double> sizes;
    for (Index j = 0; j < some.cols(); ++j) {
      for (Index i = 0; i < j; ++i) sizes.push_back(std::abs(products(i, j)));
    }
    spread_ = std::max(1.4826 * median(sizes), 1 / std::sqrt(markers.cols));
  }

  // The standard deviation of the correlation between unrelated samples, and the independent markers that would give
  // it.
  double spread() const { return spread_; }
  double effective_markers() const { return 1 / (spread_ * spread_); }

  using Pair = std::tuple<float, int, int>;
  // Each sample with its nearest few, the closest pairs first.
  std::vector<Pair> nearest_pairs() const {
    constexpr Index width = 256, each = 10;
    const Index n = values_.cols();
    std::vector<Pair> pairs(n * each);
    parallel_blocks(context_, "Looking for relatives", n, width, [&](Index first, Index size) {
      Dense<float> products(n, size);
      cross_product(values_.view(), values_.view().columns(first, size), products.col(0), n);
      std::vector<Pair> own(n);
      for (int j = 0, sample = static_cast<int>(first); j < size; ++j, ++sample) {
        for (int i = 0; i < n; ++i) own[i] = {i == sample ? -1 : products(i, j), sample, i};
        const auto to = pairs.begin() + sample * each;
        std::partial_sort_copy(own.begin(), own.end(), to, to + each, std::greater());
      }
    });
    std::ranges::sort(pairs, std::greater());
    return pairs;
  }

  // Average linkage along the nearest pairs: two sets join if their members' mean correlation reaches `least`.
  // Two sibships stay apart, however related: as one family, what sets them apart would count as independent noise.
  std::vector<int> clusters(std::span<const Pair> pairs, double least, DisjointSets& sets) const {
    if (std::get<0>(pairs[0]) < least) return sets.labels();
    const Index n = values_.cols(), m = values_.rows();
    Matrix sums(m, n, 0);
    std::vector<double> sizes(n);
    for (int sample = 0; sample < n; ++sample) {
      double* sum = sums.col(sets.find(sample));
      std::transform(sum, sum + m, values_.col(sample), sum, std::plus());
      ++sizes[sets.find(sample)];
    }
    for (const auto& [r, first, second] : pairs) {
      if (r < least) break;
      const auto [a, b] = std::minmax({sets.find(first), sets.find(second)});
      const double needed = std::min(sizes[a], sizes[b]) < smallest_sibship ? least : std::max(least, first_degree);
      if (a == b || dot(sums.col(a), sums.col(b), m) < needed * sizes[a] * sizes[b]) continue;
      axpy(1, sums.col(b), sums.col(sets.join(a, b)), m);
      sizes[a] += sizes[b];
    }
    return sets.labels();
  }

 private:
  const Context& context_;
  Dense<float> values_;
  double spread_;
};

// How many leading components a gap sets off: one that is wide, or wide for how closely the next ones follow.
Index components_above_gap(const Components& components, Index df) {
  for (Index count = std::min(most_pcs, df / 10); count > 0; --count) {
    const double last = components.value(count - 1), next = components.value(count),
                 later = components.value(count + floor_length);
    // Haplotypes of a few linkage groups fall off steadily, where ancestry stands above a level floor.
    if (next < 1.8 * later && (last > 1.5 * next || last - next > std::max(2 * (next - later), 0.05 * next)))
      return count;
  }
  return 0;
}

// An axis that lies in the leading components of one half of the genome alone has an overlap of 1 with the two, as does
// any mixture of such axes. One of ancestry approaches 2.
Matrix shown_by_both_halves(MatrixView axes, MatrixView markers, std::span<const int> groups, Index df,
                            const Context& context) {
  const std::vector<int> halves = pooled_groups(groups, 2);
  const Index searched = axes.cols + 2;
  std::vector<double> overlaps(axes.cols);
  for (const int half : {0, 1}) {
    std::vector<int> own;
    for (int marker = 0; marker < markers.cols; ++marker) {
      if (halves[marker] == half) own.push_back(marker);
    }
    const Matrix part = take_columns(markers, own);
    const Matrix cosines = transposed_times(Components(part, searched, context).leading(searched), axes);
    for (Index k = 0; k < axes.cols; ++k) overlaps[k] += dot(cosines.col(k), cosines.col(k), cosines.rows());
  }
  std::vector<int> shown;
  for (int k = 0; k < axes.cols; ++k) {
    if (overlaps[k] > 1.2 + 2.0 * searched / df) shown.push_back(k);
  }
  return take_columns(axes, shown);
}

// An axis that rests on a few samples is their kinship, or a sample that was taken twice.
Matrix spread_over_samples(MatrixView axes) {
  std::vector<int> spread;
  for (int k = 0; k < axes.cols; ++k) {
    double fourth_powers = 0;
    for (Index i = 0; i < axes.rows; ++i) fourth_powers += std::pow(axes(i, k), 4);
    if (1 / fourth_powers >= fewest_of_one_ancestry) spread.push_back(k);
  }
  return take_columns(axes, spread);
}

Matrix genotype_pcs(MatrixView markers, std::span<const int> chromosomes, MatrixView basis, const Context& context) {
  const Index df = markers.rows - basis.cols;
  const Components components(markers, most_pcs + floor_length + 1, context);
  Matrix axes = spread_over_samples(components.leading(components_above_gap(components, df)));
  if (axes.cols() == 0) return axes;
  const Matrix wider = side_by_side(basis, axes), rest = adjusted_markers(markers, wider, context);
  const double effective = Profiles(rest, wider, context).effective_markers();
  if (!is_mapped(chromosomes) && effective < least_effective_markers) return Matrix(markers.rows, 0);
  const std::vector<int> groups = linkage_groups(rest, chromosomes, df - axes.cols(), effective, context);
  return shown_by_both_halves(axes, markers, groups, df, context);
}

// Lines from a few founders have few independent markers too, but many once the founders' axes are removed.
bool is_genome_beyond_leading_axes(MatrixView markers, MatrixView basis, const Context& context) {
  const Index count = std::min(most_pcs, (markers.rows - basis.cols) / 4);
  const Matrix wider = side_by_side(basis, Components(markers, count, context).leading(count));
  const Matrix rest = adjusted_markers(markers, wider, context);
  return Profiles(rest, wider, context).effective_markers() >= 2 * least_effective_markers;
}

// Chernoff's bound for markers of two equally common values, which make identical samples soonest.
bool is_beyond_chance(double r, double effective_markers, Index samples) {
  const double p = std::clamp((1 + r) / 2, 0.5, 1 - 1e-9);
  const double divergence = p * std::log(2 * p) + (1 - p) * std::log(2 * (1 - p));
  return r > second_degree && effective_markers * divergence > std::log(500.0 * samples * samples);
}

}  // namespace

Relatives find_relatives(MatrixView markers, std::span<const int> chromosomes, MatrixView basis,
                         const Context& context) {
  const Index n = markers.rows, m = markers.cols;
  require_rows(markers, n, "the markers"), require_finite(markers, "the markers");
  require(chromosomes.empty() || std::ssize(chromosomes) == m, "give a chromosome for every marker or none");
  Matrix adjusted = adjusted_markers(markers, basis, context);
  const bool enough = m >= fewest_markers && n - basis.cols >= fewest_samples;

  Relatives found;
  found.genotype_pcs = enough ? genotype_pcs(adjusted, chromosomes, basis, context) : Matrix(n, 0);
  const Matrix fixed = side_by_side(basis, found.genotype_pcs);
  if (fixed.cols() > basis.cols) adjusted = adjusted_markers(markers, fixed, context);
  const Index df = std::max<Index>(n - fixed.cols(), 2);
  const std::optional<Profiles> profiles = enough ? std::optional(Profiles(adjusted, fixed, context)) : std::nullopt;
  const double effective = profiles ? profiles->effective_markers() : 0;
  const std::vector<int> groups = linkage_groups(adjusted, chromosomes, df, effective, context);
  found.groups = pooled_groups(groups, most_groups);
  found.inflation = median_inflation(adjusted, groups, df, context);
  DisjointSets sets(n);
  found.families = found.copies = sets.labels();
  if (!enough) return found;

  const std::vector<Profiles::Pair> pairs = profiles->nearest_pairs();
  // The usual tolerance of genomic control, several standard errors, and some neighbours whose linkage went unnoticed.
  const double chance = 1.05 + 20 / effective + 20.0 / m;
  const std::vector<int> copies = profiles->clusters(pairs, identical, sets);
  const bool replicated = 3 * (std::ranges::max(copies) + 1) <= 2 * n && effective >= least_for_replicates;
  const bool unlinked = is_mapped(chromosomes) || replicated || effective >= least_effective_markers ||
                        (found.inflation > 2 * chance && is_genome_beyond_leading_axes(adjusted, fixed, context));
  found.related = (unlinked && found.inflation > chance) || is_beyond_chance(std::get<0>(pairs[0]), effective, n);
  if (!found.related) return found;
  found.copies = copies;
  found.families = profiles->clusters(pairs, std::clamp(3 * profiles->spread(), second_degree, identical), sets);
  return found;
}

}  // namespace locusnet
