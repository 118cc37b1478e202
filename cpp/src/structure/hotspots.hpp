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

  /// Up to `most` variants that gain by entering, little linked to one another; the best first.
  std::vector<int> entering(Index most) const;
  /// Those of the present `hotspots` that no longer gain.
  std::vector<int> leaving(std::span<const int> hotspots) const;

 private:
  std::vector<int> candidates() const;
  std::vector<double> chi2_of(int variant, std::span<const double> restored) const;
  double gain(std::span<const double> chi2) const;
  double r2(int a, int b) const;
};

}  // namespace locusnet
