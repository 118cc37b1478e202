// Genomic prediction: heritability for traits with missing lines, a model of few and many loci, and reliabilities.
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/reml.hpp"

namespace locusnet {

/// As `reml`, for one response and many fixed effects, none of them redundant. The indicator of a line, as a fixed
/// effect, leaves that line out: so traits that lack different lines can share one kinship's eigenvectors.
/// O(rows * fixed^2), at the speed of a matrix product.
LOCUSNET_API Heritability reml_with_many_effects(const MixedModel& model, std::span<const double> response,
                                                 const Context& context = {});

struct MixtureOptions {
  int burn_in = 200, sweeps = 600;
  Index markers = 0;  ///< How many there were before any screening. 0: as given.
  std::uint64_t seed = 0;
};

/// Posterior means.
struct MixtureFit {
  std::vector<double> effects, squares;  ///< Of each marker's effect, and of its square.
  double polygenic = 0, residual = 0;    ///< The variances.
  /// The effective number of parameters beyond the fixed ones: the fitted values' summed variances, over `residual`.
  double parameters = 0;
};

/// The Bayesian sparse linear mixed model (Zhou, Carbonetto and Stephens 2013), by Gibbs sampling:
///   y = fixed a + markers b + u + e,  cov(u) = polygenic K,  b_j ~ N(0, s) with probability pi, and else 0.
/// The standardised `markers` and the response are turned as the model's rows are. The expected number of loci is
/// log-uniform from 1 to 300. Their share of the variance is the cube of a uniform number. So is u's share of the
/// rest, but it is absent with probability one half. O(rows (markers + fixed)) a sweep.
LOCUSNET_API MixtureFit sparse_mixed_model(const MixedModel& model, MatrixView markers,
                                           std::span<const double> response, const MixtureOptions& options = {},
                                           const Context& context = {});

/// What records with a known covariance tell of the genetic value g of any line, when fixed effects are estimated too.
class LOCUSNET_API PredictionErrors {
 public:
  /// `fixed` has no redundant column. `average` is the row of it at which lines are predicted. O(n^3 / 3).
  /// For records that are turned to be independent, `covariance` is one column of variances, and the n^2 below is n.
  /// Throws std::invalid_argument also if the covariance is not positive definite.
  PredictionErrors(MatrixView covariance, MatrixView fixed, std::span<const double> average);

  struct Variances {
    std::vector<double> explained;  ///< Of the BLUP. Over var(g) it is the reliability; var(g) less it is the PEV.
    std::vector<double> level;      ///< What the estimated mean adds to the PEV. It may be negative.
  };
  /// `cross` has a column for each line: the covariance of its g with the records. O(n^2) a line.
  Variances of(MatrixView cross, const Context& context = {}) const;

 private:
  void whiten(double* columns, Index count) const;

  Matrix root_;   // The Cholesky factor's transpose, with each diagonal block replaced by its inverse.
                  // Or one column: the inverse roots of the variances.
  Matrix fixed_;  // Whitened, and then orthonormal.
  std::vector<double> average_;
};

}  // namespace locusnet
