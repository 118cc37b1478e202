// The kinship as a mixed model uses it: built from markers, and held by its eigenvectors.
#pragma once

#include <memory>
#include <vector>

#include "locusnet/reml.hpp"

namespace locusnet {

/// The genomic relationship matrix, sum of w z z' / sum of w over the standardised columns z. Without `weights` every
/// marker counts alike, as in GCTA; with the markers' variances it is VanRaden's (2008). O(n^2 m).
LOCUSNET_API Matrix genomic_kinship(MatrixView standardised, std::span<const double> weights = {},
                                    const Context& context = {});

/// A kinship K = U diag(values) U', of any rank. Under cov(y) ~ h2 K + (1 - h2) I, the rows of U'y are independent.
/// Copies share their eigenvectors.
class LOCUSNET_API Spectrum {
 public:
  /// The eigenvectors of samples that are related to no others. Those of eigenvalue 0 may be left out.
  struct Block {
    Matrix axes;
    std::vector<double> values;
  };

  /// Of unrelated samples: K = 0.
  explicit Spectrum(Index samples = 0);
  /// `rows` has the sample of each row of the blocks, one block after another.
  Spectrum(std::vector<Block> blocks, std::vector<int> rows);

  /// Negative eigenvalues, which rounding and missing calls leave, become 0. O(n^3).
  static Spectrum of_matrix(MatrixView kinship);
  /// Of a block-diagonal K, with `rows` as above.
  static Spectrum of_families(std::span<const MatrixView> kinships, std::vector<int> rows);
  /// Of `genomic_kinship`, through the smaller of the two Gram matrices. O(n m min(n, m)).
  static Spectrum of_markers(MatrixView standardised, const Context& context = {});

  Index samples() const { return std::ssize(rows_); }
  const std::vector<Block>& blocks() const { return *blocks_; }
  const std::vector<int>& rows() const { return rows_; }
  /// The spectrum in which sample i is this one's `order[i]`.
  Spectrum reordered(std::span<const int> order) const;

  /// The columns times (I + K h2 / (1 - h2))^power. The root is symmetric, so that rows stay samples.
  Matrix whiten(MatrixView columns, double h2, double power = -0.5, const Context& context = {}) const;

  /// The rows of a `MixedModel`: U' columns and then, if the eigenvectors are fewer than the samples, what they leave.
  Matrix rotate(MatrixView columns, const Context& context = {}) const;
  /// One for each row of `rotate`.
  const std::vector<double>& eigenvalues() const { return eigenvalues_; }

  /// `locusnet::reml` on columns that are not rotated. `fixed` must hold the intercept. If covariates were projected
  /// out of K and of all columns instead, give the degrees of freedom that they left as `samples`.
  std::vector<Heritability> reml(MatrixView responses, MatrixView fixed, Index samples = 0,
                                 const Context& context = {}) const;

 private:
  Matrix coordinates(MatrixView columns, Index rows, const Context& context) const;
  void add_combinations(MatrixView coordinates, double* columns, Index stride, const Context& context) const;

  std::shared_ptr<const std::vector<Block>> blocks_;
  std::vector<int> rows_;
  std::vector<double> eigenvalues_;
  Index axes_ = 0;
};

}  // namespace locusnet
