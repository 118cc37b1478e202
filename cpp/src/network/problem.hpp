// What the chains of one network share. Variables are indexed genes first, then variants.
#pragma once

#include "structure/order_search.hpp"

namespace locusnet {

using Lists = std::vector<std::vector<int>>;

struct EdgeProblem {
  /// Samples by variables, free of covariates and factors, with a mean square of 1 or 0.
  View<float> data;
  const SearchSpace& space;
  double samples = 0;            ///< The degrees of freedom that covariates and factors leave.
  std::span<const int> nearest;  ///< Empty, or each gene's nearest variant; -1 for none.
  const Lists& start;            ///< The parents that the search found.
  bool is_adjusted = false;      ///< The genes are what their eQTLs leave, and there are no variants.
  MatrixView further = {};       ///< Orthonormal: patterns that another sample might have shown to be factors.
  Lists owners = {};             ///< For each variable, the genes that it is nearest to.
  Lists candidates = {};         ///< For each gene, the variables that its chains try as parents.

  int genes() const { return static_cast<int>(space.genes); }
  bool is_cis(int variant, int gene) const {
    return !space.cis.empty() && std::ranges::binary_search(space.cis[gene], variant);
  }
  /// The variant that stands for changes in a gene's product, or -1. Near the target, it could act there directly.
  int marker(int gene, int target) const {
    if (nearest.empty() || nearest[gene] < 0 || space.pairs[trans_parent] == 0) return -1;
    return is_cis(nearest[gene], target) ? -1 : nearest[gene];
  }
};

}  // namespace locusnet
