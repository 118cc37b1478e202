// Taking k covariates out of n rows ties the rows together: a model that fits most of them is forced to fit the rest,
// so held-out rows seem well predicted, even in pure noise. A rotation leaves n - k error contrasts, free of such ties.
#pragma once

#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// Each contrast stays close to one row of the input, and all products between adjusted columns keep their means.
class ErrorContrasts {
 public:
  /// `basis` is that of `covariate_basis`, or empty.
  ErrorContrasts(MatrixView basis, Index rows);

  /// The rows of the input that stay, ascending. Those of the highest leverage go.
  const std::vector<int>& kept() const { return kept_; }
  bool rotates() const { return mirrors_.cols() > 0; }
  /// In place, on a column of all rows. The rows that go become 0.
  void rotate(double* column) const;
  void rotate_back(double* column) const;

 private:
  std::vector<int> kept_;
  Matrix mirrors_;  // Householder vectors, each of squared length 2.
};

}  // namespace locusnet
