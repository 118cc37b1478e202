// A variant that shifts a module of correlated genes fits well with all of them or with none, and badly in between.
// This move redraws at once which of a few such genes it acts on, with their effects integrated out.
#pragma once

#include "sampling/choice.hpp"
#include "sampling/minors.hpp"
#include "sampling/network.hpp"
#include "sampling/problem.hpp"

namespace locusnet::sampling {

class ModuleMove {
 public:
  ModuleMove(const Problem& problem, Chain& chain) : problem_(problem), chain_(chain) {}

  /// Around one of the `anchor` gene's variants, which stays with it. Gives the genes whose effects have changed.
  std::span<const int> redraw(int anchor, const SparseRows& precision, MatrixView residuals, Random& random);

 private:
  void grow(int anchor, int variant, const SparseRows& precision, Random& random);
  void take_out(int variant, const SparseRows& precision, MatrixView residuals);
  int draw_set(int variant, Random& random);

  static constexpr int most_genes = 8;

  const Problem& problem_;
  Chain& chain_;
  std::vector<int> genes_, changed_, sets_;
  std::vector<SparseEntry> frontier_;
  /// The effects' posterior precision, and in the last row and column their products with the data.
  double products_[most_genes + 1][most_genes + 1];
  Minors minors_;
  Regression fit_;
  Choice choice_;
};

}  // namespace locusnet::sampling
