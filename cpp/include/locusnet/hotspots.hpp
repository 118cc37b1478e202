// Hotspots: loci at which more genes have a distant peak than permutations give any variant (Breitling et al. 2008).
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/adjust.hpp"

namespace locusnet {

/// For each permutation of the samples, the most genes that reach |t| >= min_t at one variant. The genes move together,
/// and so keep their correlations. Both tables were adjusted for `basis`, and the variants are standardised.
/// Each permutation counts at the `tried` variants that it brings closest to the genes' leading components, or at all
/// if there are no more. It depends on the seed alone, so a genome can be taken in pieces. O(n p tried) a permutation.
LOCUSNET_API std::vector<int> permuted_counts(MatrixView variants, const Adjusted& genes, MatrixView basis,
                                              double min_t, int permutations, Index tried, std::uint64_t seed,
                                              const Context& context = {});

/// A gene and a variant that passed the scan.
struct ScanHit {
  int gene = 0, variant = 0;
  double t = 0;
  bool local = false;  ///< Whether the variant lies in the gene's cis window.
};

struct Hotspot {
  int variant = 0;
  std::vector<int> genes;  ///< Ascending.
};

/// The loci with at least `least` genes, the largest first. A gene counts at a variant if that lies within 2 LOD of one
/// of its peaks, and the peak is not local. A further hotspot has an r^2 below 0.25 with those on its chromosome.
/// The variants are standardised and in map order, and those without a chromosome share a label. t has `df` degrees
/// of freedom. O(n) for each pair and each peak of its gene.
LOCUSNET_API std::vector<Hotspot> find_hotspots(MatrixView variants, std::span<const int> chromosomes,
                                                std::span<const ScanHit> pairs, Index df, int least);

}  // namespace locusnet
