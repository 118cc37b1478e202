// Ancestry from variants whose targets are unknown, and tests that allow for its selection (Li, Shen and Pan 2023).
//
// Variables are indexed genes first, then variants. Each gene needs a variant that acts on it alone.
#pragma once

#include "locusnet/dag.hpp"

namespace locusnet {

struct Peeling {
  std::vector<int> order;                   ///< Ancestors first, after the genes that no variant named.
  std::vector<std::vector<int>> ancestors;  ///< Of each gene, ascending.
  std::vector<std::vector<int>> reaching;   ///< The variants with a total effect on each gene.
  std::vector<std::vector<int>> naming;     ///< Those of them that made it a leaf.
};

/// `correlation` is that of genes and variants. A variant has an effect if it lowers samples * log(residual variance)
/// by more than `penalty`, which is above 0. O(k (p + m)) for each gene and step of its regression on k variants.
LOCUSNET_API Peeling peel(MatrixView correlation, Index genes, double samples, double penalty,
                          const Context& context = {});

struct PeelingTest {
  double statistic = 0;
  Index df = 0;  ///< The arrows that do not run against the ancestry.
  /// The perturbed data sets whose ancestry contains that of the data, and those of them that reach `statistic`.
  Index draws = 0, reached = 0;
  double p = 1;
};

/// Tests that all the arrows are absent. `data` is standardised as by `adjust`, with `basis`.
/// Perturbs it up to `draws` times, and stops once 20 draws have reached the statistic (Besag and Clifford 1991).
/// The noise is dealt out along `rows`, an order of all rows. Each draw costs O(n p (p + m)) and a `peel`.
LOCUSNET_API PeelingTest peeling_test(MatrixView data, MatrixView basis, std::span<const int> rows, Index genes,
                                      double penalty, const Arrows& absent, Index draws, std::uint64_t seed,
                                      const Context& context = {});

}  // namespace locusnet
