// Variants that act on most genes, each too weakly to be chosen as its parent. Left in, they would join those genes.
//
// Such a variant is a factor that was measured. It enters every equation if that scores better than naming the genes on
// which it acts most clearly.
#pragma once

#include <Eigen/Core>

#include "structure/order_search.hpp"
#include "structure/variables.hpp"

namespace locusnet {

struct HotspotFit {
  MatrixView data;              ///< Genes, then variants.
  const Variables& covariance;  ///< Theirs, given the columns of `removed`.
  const Eigen::MatrixXd& removed;
  const SearchSpace& space;
  const Dag& dag;
  const Context& context;
  /// A chi-squared beyond this is in the model either way, and says no more of the other genes for being larger.
  double plain = 3 * ebic_term_penalty(space.samples, space.genes);

  /// Up to `most` variants that gain by entering, little linked to one another; the best first.
  std::vector<int> entering(Index most) const;
  /// Those of the present `hotspots` that no longer gain.
  std::vector<int> leaving(std::span<const int> hotspots) const;

 private:
  Eigen::VectorXd strengths(MatrixView values, std::span<const int> variants, Index count) const;
  std::vector<int> candidates() const;
  double chi2_of_term(double loss, double left, Index terms) const;
  double chi2_in(int gene, int variant, const LeastSquares::Products& product) const;
  Matrix chi2_of(std::span<const int> variants) const;
  double gain(std::span<const double> chi2) const;
  double r2(int a, int b) const;
};

}  // namespace locusnet
