// The trait's genetic effects that pass through no measured gene. Linkage would pin them on the nearest eQTL.
#pragma once

#include "instrumental/instruments.hpp"
#include "locusnet/kinship.hpp"

namespace locusnet::instrumental {

/// The kinship and the search for direct variants take no more than so many, spread evenly over the genome.
constexpr Index most_spaced_variants = 3000;

/// A polygenic random effect, and the variants and genotype PCs whose effects stand out from it.
struct Background {
  /// Lets variants, genotype PCs, genes and the random effect compete for the trait. Genes have a lower penalty than
  /// variants, so a gene is not displaced by its own eQTL. The variants are the spaced ones and the `instruments`.
  /// `relationships`, if given, take the place of those that the spaced variants give, and are free of the covariates.
  static Background fit(const Genotypes& genotypes, Column trait, MatrixView genes, MatrixView predicted, Index df,
                        const Indices& instruments, MatrixView relationships, const Context& context);

  Matrix whiten(MatrixView columns, const Context& context = {}) const;
  /// Whitened, and free of the direct variants and the PCs.
  Matrix remove(MatrixView columns, const Context& context = {}) const;

  Spectrum kinship;
  double h2 = 0;     ///< The random effect's share of the residual variance.
  Indices direct;    ///< The variants with direct effects.
  Matrix structure;  ///< The genotype PCs, orthonormal.
  Matrix basis;      ///< Orthonormal, of the whitened direct variants and PCs.
  Indices genes;     ///< Those that the equation needed beside them.
  Matrix variants;   ///< All that competed.
};

/// The standardised variants that could stand in for an instrument.
Matrix linked_to(MatrixView variants, Column instrument);

/// An orthonormal basis of centred columns, of any rank.
Matrix span_of(MatrixView columns);

}  // namespace locusnet::instrumental
