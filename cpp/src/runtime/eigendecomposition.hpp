// Eigenvalues of small symmetric matrices. Eigen's solver is slow to compile, so it is compiled once.
#pragma once

#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

struct Eigendecomposition {
  /// Reads the lower triangle.
  explicit Eigendecomposition(MatrixView symmetric, bool with_vectors = true);

  std::vector<double> values;   ///< Ascending.
  std::vector<double> vectors;  ///< One after another.
};

}  // namespace locusnet
