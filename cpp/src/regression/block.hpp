// The exact update of one group's coefficients.
#pragma once

#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

class Block {
 public:
  Block() = default;
  /// From the group's own Gram matrix A, whose columns lie `stride` apart.
  Block(const double* gram, Index size, Index stride);

  bool empty() const { return spread_.empty(); }

  /// Overwrites b with the minimiser of b'(A + ridge I)b / 2 - target'b + level |b|_2. Its old length is a first guess.
  void minimise(const double* target, double ridge, double level, double* b);

 private:
  std::vector<double> axes_, spread_, rotated_;  // A's eigenvectors and eigenvalues, and scratch.
};

}  // namespace locusnet
