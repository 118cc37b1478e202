// The leading principal components of standardised columns.
#pragma once

#include "locusnet/kinship.hpp"
#include "runtime/columns.hpp"

namespace locusnet {

class Components {
 public:
  Components(MatrixView standardised, const Context& context)
      : spectrum_(Spectrum::of_markers(standardised, context)) {}

  Index count() const { return spectrum_.blocks().empty() ? 0 : std::ssize(block().values); }
  /// The k-th largest eigenvalue of the genomic kinship of the columns, from 0.
  double value(Index k) const { return k < count() ? block().values[count() - 1 - k] : 0; }
  /// The first few, with length 1 and the largest first.
  Matrix leading(Index wanted) const {
    Matrix axes(spectrum_.samples(), std::min(wanted, count()));
    for (Index k = 0; k < axes.cols(); ++k) std::ranges::copy(block().axes.column(count() - 1 - k), axes.col(k));
    return axes;
  }

 private:
  const Spectrum::Block& block() const { return spectrum_.blocks().front(); }

  Spectrum spectrum_;
};

}  // namespace locusnet
