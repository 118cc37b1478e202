// The null model: what an analysis allows for before it looks at a variant or an edge.
//
//   y = C b + e,   cov(e) ~ W^-1/2 (h2 K + (1 - h2) I) W^-1/2
//
// C holds the intercept, the covariates, genotype PCs and hidden factors; K is the kinship and W the sample weights.
// The other kernels assume independent samples and no covariates. `NullModel::transform` gives them such columns.
// `relatives.hpp` and `expression.hpp` find the parts of the model in the data.
#pragma once

#include "locusnet/adjust.hpp"
#include "locusnet/kinship.hpp"

namespace locusnet {

/// Everything but `rows` has an entry for each chosen row, in their order. The model keeps copies.
struct NullOptions {
  std::span<const int> rows = {};        ///< The rows to take from every table, in order. Empty means all.
  MatrixView fixed = {};                 ///< Covariates, genotype PCs and hidden factors, without the intercept.
  Spectrum kinship = Spectrum();         ///< Scaled to a mean diagonal of 1. The default is none.
  double h2 = 0;                         ///< At which columns are whitened.
  std::span<const double> weights = {};  ///< The inverse of each sample's relative variance. Empty means equal.
  /// Ranks bend a large additive effect, which then cannot be removed. With this, a column is ranked after the fixed
  /// effects are removed if they explain most of it, and more of it than of its ranks.
  bool rank_residuals = false;
};

class LOCUSNET_API NullModel {
 public:
  /// `samples` counts the chosen rows.
  explicit NullModel(Index samples, const NullOptions& options = {});

  Index samples() const { return basis_.rows(); }
  /// The `covariate_basis` of the fixed effects, for the option `basis` of other kernels.
  MatrixView basis() const { return basis_; }
  /// The degrees of freedom that fixed effects take besides the intercept, for the option `covariates`.
  Index covariates() const { return basis_.cols() - 1; }
  const Spectrum& kinship() const { return kinship_; }
  /// Whether `transform` does more than remove the fixed effects.
  bool whitens() const { return white_basis_.cols() > 0; }

  /// Columns `cols` (default: all) of a table, free of the fixed effects, whitened and standardised: least squares on
  /// them is generalised least squares on the input. A missing value (NaN) counts as what the fixed effects predict.
  /// `Adjusted::missing` lists them, so that `scan` can take complete cases, unless whitening has mixed the rows.
  /// `ranked` lists, ascending, the columns of the result for which normal scores stand.
  Adjusted transform(TableView table, std::span<const int> cols = {}, std::span<const int> ranked = {},
                     const Context& context = {}) const;
  Adjusted transform_calls(CallsView calls, std::span<const int> cols = {}, const Context& context = {}) const;

  /// The linear map of `transform`, for columns that are already free of the fixed effects; and its inverse.
  Matrix whiten(MatrixView adjusted, const Context& context = {}) const;
  Matrix unwhiten(MatrixView white, const Context& context = {}) const;

  /// Columns that are not whitened, times W^1/2.
  Matrix weigh(MatrixView columns) const;
  /// The heritability of each column that is not whitened, by REML.
  std::vector<Heritability> heritabilities(MatrixView columns, const Context& context = {}) const;

 private:
  Adjusted scores(TableView table, std::span<const int> sources, const Context& context) const;
  Adjusted whitened(Adjusted columns, const Context& context) const;
  void turn(Matrix& columns, MatrixView source, MatrixView target, const Context& context) const;

  std::vector<int> rows_;
  std::vector<double> root_weights_;
  Spectrum kinship_;
  double h2_;
  bool rank_residuals_;
  Matrix basis_, white_basis_, overlap_inverse_;
};

/// Each row's fold. `families` has each row's label from 0; none is split, and the folds are as even as that allows.
/// Larger families are dealt first, and those of one size as they come in `order`, which lists every label once.
LOCUSNET_API std::vector<int> deal_families(std::span<const int> families, int count, std::span<const int> order);

}  // namespace locusnet
