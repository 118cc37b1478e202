// The candidates for a hotspot's regulator, by where they lie and by how their expression goes with the hotspot's.
#include <numeric>

#include "loci/trait.hpp"
#include "locusnet/hotspots.hpp"
#include "model/components.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr Index locus_components = 4, most_factors = 20;
constexpr int steps_between_markers = 8;
/// The sum of many genes follows the cause so closely that a few wrong calls would decide its place. So no variant
/// counts as explaining more of it than this.
constexpr double most_explained = 0.5;

// From the genes outside the hotspot, and free of the locus: they take away noise, and none of its effect.
Matrix hidden_factors(MatrixView variants, int lead, MatrixView genes, std::span<const int> members,
                      const Context& context) {
  std::vector<int> all(genes.cols), others;
  std::iota(all.begin(), all.end(), 0);
  std::ranges::set_difference(all, members, std::back_inserter(others));
  const Index count = std::min({most_factors, genes.rows / 10, std::ssize(others) / 10});
  if (count == 0) return Matrix(genes.rows, 0);
  Matrix rest = take_columns(genes, others);
  const Matrix haplotypes = Components(variants, locus_components, context).leading(locus_components);
  residualise(covariate_basis(side_by_side(variants.columns(lead, 1), haplotypes)), rest, context);
  return Components(rest, count, context).leading(count);
}

// Free of the factors, and of length 1 or else 0.
Matrix cleaned(Matrix columns, MatrixView factors, const Context& context) {
  residualise(factors, columns, context);
  for (Index j = 0; j < columns.cols(); ++j) to_unit_length(columns.col(j), columns.rows(), collinear);
  return columns;
}

struct Place {
  double position, chance;
};

// Where the cause lies. Between two markers, the genotype is taken to change evenly from one to the other.
std::vector<Place> places(MatrixView variants, std::span<const double> positions, const double* sum) {
  const Index n = variants.rows;
  std::vector<Place> grid;
  std::vector<double> r2;
  for (Index j = 0; j + 1 < variants.cols; ++j) {
    const double left = dot(variants.col(j), sum, n), right = dot(variants.col(j + 1), sum, n);
    const double r = dot(variants.col(j), variants.col(j + 1), n), length = positions[j + 1] - positions[j];
    for (int step = 0; step < steps_between_markers && length > 0; ++step) {
      const double t = (step + 0.5) / steps_between_markers, mixed = (1 - t) * left + std::copysign(t, r) * right;
      r2.push_back(mixed * mixed / (1 - 2 * t * (1 - t) * (1 - std::abs(r))));
      grid.push_back({positions[j] + t * length, length});
    }
  }
  if (grid.empty()) return {{positions[0], 1}};
  const double best = std::ranges::max(r2), share = std::min(1.0, most_explained / best);
  for (std::size_t k = 0; k < grid.size(); ++k) {
    grid[k].chance *= std::pow(10, lod_of(share * r2[k], n) - lod_of(share * best, n));
  }
  return grid;
}

double distance_of(const PlacedGene& gene, double position) {
  return std::max({0.0, gene.start - position, position - gene.end});
}

double odds_of(double r) { return r * r / std::max(1 - r * r, collinear); }

}  // namespace

std::vector<Regulator> rank_regulators(const HotspotRegion& region, MatrixView genes, std::span<const int> members,
                                       std::span<const PlacedGene> candidates, const Context& context) {
  const Index n = genes.rows;
  require_rows(genes, n, "the genes");
  require_standardised(genes);
  require_rows(region.variants, n, "the variants");
  require_standardised(region.variants);
  require(region.lead >= 0 && region.lead < region.variants.cols, "the lead is not among the variants");
  require_sorted_below(members, genes.cols, "the hotspot's genes");
  require(!members.empty(), "a hotspot has at least one gene");
  const bool placed = !region.positions.empty();
  require(!placed || (std::ssize(region.positions) == region.variants.cols && region.reach > 0),
          "give a position for every variant, and a positive reach");
  require(std::ranges::is_sorted(region.positions), "the variants must be in map order");
  std::vector<int> chosen;
  for (const PlacedGene& candidate : candidates) {
    require(candidate.gene >= 0 && candidate.gene < genes.cols, "a candidate is not among the genes");
    chosen.push_back(candidate.gene);
  }

  const Matrix factors = hidden_factors(region.variants, region.lead, genes, members, context);
  const Matrix variants = cleaned(copy_of(region.variants), factors, context);
  const Matrix targets = cleaned(take_columns(genes, members), factors, context);
  const Matrix own = cleaned(take_columns(genes, chosen), factors, context);
  const double* lead = variants.col(region.lead);
  Matrix sum = times(targets, transposed_times(targets, as_column(variants.column(region.lead))));
  const double squares = dot(sum.col(0), sum.col(0), n), locus_with_sum = dot(sum.col(0), lead, n);
  to_unit_length(sum.col(0), n, 0);
  const std::vector<Place> grid = placed ? places(variants, region.positions, sum.col(0)) : std::vector<Place>();
  const auto peak = std::ranges::max_element(grid, {}, &Place::chance);

  std::vector<Regulator> found;
  std::vector<double> evidence;
  double near = 0, usual = 0;
  for (Index k = 0; k < own.cols(); ++k) {
    // One of the hotspot's own genes is compared with the sum of the others.
    const double eqtl = dot(own.col(k), lead, n), with_sum = std::sqrt(squares) * dot(own.col(k), sum.col(0), n);
    const double weight = std::ranges::binary_search(members, chosen[k]) ? eqtl : 0;
    const double length = std::sqrt(std::max(squares - 2 * weight * with_sum + weight * weight, collinear));
    const double r = (with_sum - weight) / length, locus = (locus_with_sum - weight * eqtl) / length;
    const double beyond = (r - eqtl * locus) / std::sqrt(std::max((1 - eqtl * eqtl) * (1 - locus * locus), collinear));
    const double partial = std::clamp(eqtl < 0 ? -beyond : beyond, -0.999, 0.999);
    double closeness = placed ? 0 : 1;
    for (const Place& place : grid) {
      closeness += place.chance / std::pow(1 + distance_of(candidates[k], place.position) / region.reach, 2);
    }
    found.push_back({chosen[k], closeness, placed ? distance_of(candidates[k], peak->position) : std::nan(""),
                     lod_of(eqtl * eqtl, n), partial});
    evidence.push_back(odds_of(eqtl) * odds_of(r) * (1 + partial) / (1 - partial));
    near += closeness, usual += closeness * evidence.back();
  }
  for (std::size_t k = 0; k < found.size(); ++k) {
    found[k].score *= (1 / near + (usual > 0 ? evidence[k] / usual : 1 / near)) / 2;
  }
  std::ranges::stable_sort(found, std::greater(), [](const Regulator& gene) { return static_cast<float>(gene.score); });
  return found;
}

}  // namespace locusnet
