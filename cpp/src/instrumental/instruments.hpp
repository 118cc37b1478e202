// The first stage: the part of each gene that its eQTLs predict.
#pragma once

#include "instrumental/equation.hpp"
#include "locusnet/lasso.hpp"

namespace locusnet::instrumental {

/// The variants, wherever they are held. All are free of the covariates and standardised, or 0 if they do not vary.
struct Genotypes {
  std::function<Matrix(const Indices&)> load;
  /// In map order, less each variant that has the calls of one before it in the list.
  std::function<Indices(const Indices&)> distinct;
  /// A fit of each gene's column of the targets on that gene's candidates, by `fit_stepwise`.
  std::function<std::vector<SparseFit>(Matrix targets)> find_eqtls;
  Indices in_map_order;  ///< All distinct variants.
};

struct Instruments {
  Matrix z;                       ///< Samples by genes, in the units of the adjusted genes; 0 without an instrument.
  std::vector<Indices> variants;  ///< Each gene's.
  Mask barred;                    ///< The genes whose eQTLs reach them by way of the trait.
  Mask plain;                     ///< The genes whose eQTLs were chosen with nothing held fixed.

  Instruments copy() const;
  /// Takes `other`'s instruments for the allowed genes that have none.
  void borrow(const Instruments& other, const Mask& allowed);
  /// Ascending.
  Indices variants_of(std::span<const int> genes) const;
};

struct FirstStage {
  const Genotypes& genotypes;
  MatrixView genes;               ///< Free of the covariates and standardised, with 0 for a missing value.
  std::span<const int> observed;  ///< How many values each gene has.
  Index samples;                  ///< The rows less the covariates.
  bool cis_only;

  /// Less the variants that reach a gene by way of the trait, as no cis variant does.
  Instruments plain(Column trait) const;
  /// Chosen and weighted with each gene's column of `residuals` held fixed, as in Moreira (2003).
  ///
  /// A variant that barely passes has caught some of the confounder. Holding the trait's residual fixed makes the
  /// choice independent of the score. It can also hide the eQTLs of a gene that explains much of the trait, so `plain`
  /// instruments that are beyond chance stand in where nothing is found. The orthonormal columns of `structure` are
  /// held fixed too, lest markers of ancestry pass for eQTLs.
  Instruments apart_from(std::span<const Column> residuals, MatrixView structure, const Instruments& plain) const;
};

}  // namespace locusnet::instrumental
