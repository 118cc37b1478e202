#include "runtime/eigendecomposition.hpp"

#include <Eigen/Eigenvalues>

namespace locusnet {

Eigendecomposition::Eigendecomposition(MatrixView symmetric, bool with_vectors) {
  const Index n = symmetric.rows;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(symmetric.data, n, n),
      with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  values.assign(solver.eigenvalues().data(), solver.eigenvalues().data() + n);
  if (with_vectors) vectors.assign(solver.eigenvectors().data(), solver.eigenvectors().data() + n * n);
}

}  // namespace locusnet
