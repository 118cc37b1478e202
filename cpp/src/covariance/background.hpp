// A trait's genetic background: a polygenic random effect, and fixed effects of the genotype PCs that stand out from
// it.
#pragma once

#include <vector>

#include "locusnet/kinship.hpp"

namespace locusnet {

class Background {
 public:
  /// Of standardised variants.
  Background(MatrixView variants, const Context& context);

  /// Takes in what `y` shows of it beyond the `fixed` columns, and returns whether that is more than before.
  /// All are centred.
  bool grow(std::span<const double> y, MatrixView fixed);
  /// These columns without the ancestry, and scaled so that the random effect looks like the other noise.
  Matrix whitened(MatrixView matrix, std::span<const int> columns) const;

  /// The heritability of the random effect, by REML; 0 unless there is evidence for it.
  double h2() const { return h2_; }
  Index genotype_pcs() const { return std::ssize(removed_); }

 private:
  bool add_ancestry(MatrixView data);
  double fit_h2(MatrixView data) const;
  MatrixView pcs() const { return kinship_.blocks().front().axes; }

  const Context& context_;
  Spectrum kinship_;
  std::vector<int> clear_, removed_;  // The PCs that a gap sets off from the rest: not yet removed, and removed.
  double h2_ = 0;
};

}  // namespace locusnet
