// A linear Gaussian network over a few traits and the markers that act on them (Scutari et al. 2014).
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Lines in rows. Only traits may be NaN, and a line with no trait takes no part: that is how a fold holds it out.
/// Results number the variables traits first, then markers.
struct TraitData {
  MatrixView markers, traits;
  MatrixView covariates = {};  ///< An intercept is implied.
};

struct TraitOptions {
  double alpha = 0.01;          ///< The level of each independence test.
  int max_depth = 3;            ///< The largest conditioning set; negative for no limit.
  double gamma = 0.5;           ///< Adds 2 gamma log(markers) to a marker's arc, or more if markers outnumber lines.
  std::vector<int> tiers = {};  ///< Empty, or each trait's tier, with -1 for none. No arc points to an earlier tier.
  std::uint64_t seed = 0;
  Index markers = 0;  ///< How many there were before any screening, which sets their penalty. 0: as given.
};

/// Two traits are never joined, and a trait gets no parents, on the evidence of fewer lines (less covariates).
constexpr Index fewest_lines = 8;

/// Each trait's parents and children by SI-HITON-PC (Aliferis et al. 2010) with Student's t, strongest first, on the
/// lines that have the trait. O(n m) a trait, and for each candidate a test for each small set of those already found.
/// Throws std::length_error if one candidate would need millions of tests.
LOCUSNET_API std::vector<std::vector<int>> select_neighbours(const TraitData& data, const TraitOptions& options = {},
                                                             const Context& context = {});

/// What an arc from one of so many `markers` costs, on so many `lines` less covariates. Infinite under fewest_lines.
LOCUSNET_API double marker_penalty(Index lines, Index markers, double gamma);

/// Each trait's parents, ascending, among the other traits and the `selected` markers (indexed as variables), by
///   sum over traits of n log RSS + log n * arcs from traits + marker_penalty * arcs from markers.
/// An arc from a trait costs at least min(2 gamma, 1) 2 log(pairs of traits / 4).
/// With missing values, RSS comes from `complete_traits`, which is given what each trait's clear loci leave of it, and
/// an arc's penalty grows by n / (lines with both its ends).
/// The order of the traits is exact for tiers of up to 12, in O(t 2^t) selections, and found by local search beyond.
LOCUSNET_API std::vector<std::vector<int>> search_parents(const TraitData& data, std::span<const int> selected,
                                                          const TraitOptions& options = {},
                                                          const Context& context = {});

/// For each trait, those of its parent traits whose arc could as well point the other way. The tiers orient an arc, or
/// else two tests at p < 0.001 on the lines that have both traits and all their parents: the source's markers change
/// the target as the arc predicts (Mendelian randomisation), and the arc fits better than its reverse (Vuong 1989).
/// `weights` is empty, or has the inverse of each line's relative variance in each trait.
LOCUSNET_API std::vector<std::vector<int>> unoriented_parents(const TraitData& data,
                                                              std::span<const std::vector<int>> parents,
                                                              const TraitOptions& options = {}, MatrixView weights = {},
                                                              const Context& context = {});

struct CompletedTraits {
  Matrix values;       ///< The traits, with each missing value imputed by its expectation given the rest of its line.
  Matrix uncertainty;  ///< The covariance of the true values about those, summed over the lines.
};

/// Imputes missing values by EM, with the traits jointly normal about a ridge regression on a modest number of markers.
/// O(n m^2 + m^3) once, and for t traits O(n t (m + t)) in each step.
LOCUSNET_API CompletedTraits complete_traits(const TraitData& data, const Context& context = {});

struct RidgeFit {
  std::vector<double> coef;  ///< Per unit of the columns as given.
  double penalty = 0;        ///< Per line, on standardised columns.
};

/// Regresses `y` on `x`, free of `basis` (see covariate_basis). With `penalise`, the penalty is the best of 1e-4 to 10
/// by leave-one-out; without, this is least squares. O(n m^2 + m^3) for each of 16 penalties.
LOCUSNET_API RidgeFit ridge(MatrixView x, std::span<const double> y, MatrixView basis, bool penalise = true);

struct TraitCovariances {
  Matrix genetic, residual;
};

/// Multi-trait variance components by EM. Row i of `rotated` has covariance eigenvalues[i] genetic + residual, as
/// centred traits do after rotation by the eigenvectors of a kinship matrix. O(n t^2 + t^3) a step, for t traits.
/// Throws std::invalid_argument also on a constant trait.
LOCUSNET_API TraitCovariances trait_covariances(MatrixView rotated, std::span<const double> eigenvalues,
                                                int steps = 500, const Context& context = {});

}  // namespace locusnet
