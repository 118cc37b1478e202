// The leading principal components of standardised columns.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

class Components {
 public:
  /// Finds at least the first `wanted`, or all there are. `standardised` must outlive this object.
  Components(MatrixView standardised, Index wanted, const Context& context);
  /// Given the mean products of its rows or, if they are fewer, those of its columns over their number.
  Components(MatrixView standardised, Matrix products, Index wanted, const Context& context);

  /// The k-th largest eigenvalue of the genomic kinship of the columns, from 0.
  double value(Index k) const { return k < std::ssize(values_) ? values_[k] : 0; }
  /// The first few, with length 1 and the largest first.
  Matrix leading(Index count) const;

 private:
  MatrixView columns_;
  const Context& context_;
  std::vector<double> values_;
  Matrix vectors_;  // Along the shorter side of the columns, the largest last.
};

/// For each part from 0 to `count`, the first `wanted` components of the columns that are not in it. The parts share
/// one matrix of products.
std::vector<Matrix> components_without_each(MatrixView standardised, std::span<const int> parts, int count,
                                            Index wanted, const Context& context);

}  // namespace locusnet
