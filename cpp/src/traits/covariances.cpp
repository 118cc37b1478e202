// Each EM step first turns the traits into combinations that are independent in both components.
#include <Eigen/Eigenvalues>

#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "traits/lines.hpp"

namespace locusnet {

TraitCovariances trait_covariances(MatrixView rotated, std::span<const double> eigenvalues, int steps,
                                   const Context& context) {
  using Eigen::MatrixXd;
  const Index n = rotated.rows, traits = rotated.cols;
  require_rows(rotated, std::ssize(eigenvalues), "the traits"),
      require_finite(as_column(eigenvalues), "the eigenvalues");
  require(traits > 0 && steps > 0, "there must be a trait and a step");
  const auto scatter = [&](MatrixView values) {
    MatrixXd result(traits, traits);
    cross_product(values, values, result.data(), traits, 1.0 / n);
    return result;
  };
  MatrixXd genetic = scatter(rotated) / 2, residual = genetic;
  require(genetic.allFinite() && genetic.diagonal().minCoeff() > 0, "each trait must be finite, and vary");
  // Keeps the residual covariance invertible when one trait follows from others.
  const Eigen::VectorXd floor = 1e-6 * genetic.diagonal();
  Matrix z(n, traits), a(n, traits);
  Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> canonical;
  std::vector<double> roots(n);
  std::ranges::transform(eigenvalues, roots.begin(), [](double d) { return std::sqrt(std::max(d, 0.0)); });

  for (int step = 0; step < steps; ++step) {
    report(context, "", step, steps);
    residual.diagonal() += floor;
    canonical.compute(genetic, residual);
    const MatrixXd& w = canonical.eigenvectors();
    product(rotated, {w.data(), traits, traits}, 0, z.col(0), {});
    Eigen::VectorXd genetic_spread(traits), residual_spread(traits);
    for (Index t = 0; t < traits; ++t) {
      const double ratio = std::max(canonical.eigenvalues()[t], 0.0);
      double shares = 0;
      for (Index i = 0; i < n; ++i) {
        const double share = 1 / (roots[i] * roots[i] * ratio + 1);
        z(i, t) *= share, a(i, t) = z(i, t) * ratio * roots[i], shares += share;
      }
      genetic_spread[t] = ratio * shares / n, residual_spread[t] = 1 - shares / n;
    }
    const MatrixXd back = residual.lazyProduct(w);  // The inverse of w', since w' residual w = I.
    const auto mapped = [&](MatrixView values, const Eigen::VectorXd& spread) -> MatrixXd {
      MatrixXd inner = scatter(values);
      inner.diagonal() += spread;
      return back.lazyProduct(inner).eval().lazyProduct(back.transpose());
    };
    genetic = mapped(a, genetic_spread), residual = mapped(z, residual_spread);
  }
  TraitCovariances result{Matrix(traits, traits), Matrix(traits, traits)};
  std::copy_n(genetic.data(), genetic.size(), result.genetic.col(0));
  std::copy_n(residual.data(), residual.size(), result.residual.col(0));
  return result;
}

}  // namespace locusnet
