// What the chains of one network share. Variables are indexed genes first, then variants.
#pragma once

#include <climits>

#include "structure/order_search.hpp"

namespace locusnet {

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
  struct Window {
    int first = INT_MAX, last = -1;
    bool is_full = false;
  };
  std::span<const int> places = {};
  std::vector<Window> windows = {};

  int genes() const { return static_cast<int>(space.genes); }
  /// Speeds up `is_cis`, given each variable's place in an order where most genes' cis variants lie side by side.
  void index_cis(std::span<const int> given_places) {
    places = given_places;
    for (const std::vector<int>& list : space.cis) {
      Window& window = windows.emplace_back();
      for (const int variant : list)
        window = {std::min(window.first, places[variant]), std::max(window.last, places[variant])};
      window.is_full = !list.empty() && window.last - window.first + 1 == std::ssize(list) &&
                       std::ranges::adjacent_find(list) == list.end();
    }
  }
  bool is_cis(int variant, int gene) const {
    if (windows.empty()) return space.is_cis(variant, gene);
    const auto [first, last, is_full] = windows[gene];
    return (places[variant] >= first) & (places[variant] <= last) && (is_full || space.is_cis(variant, gene));
  }
  /// The variant that stands for changes in a gene's product, or -1. Near the target, it could act there directly.
  int marker(int gene, int target) const {
    if (nearest.empty() || nearest[gene] < 0 || space.pairs[trans_parent] == 0) return -1;
    return is_cis(nearest[gene], target) ? -1 : nearest[gene];
  }
};

}  // namespace locusnet
