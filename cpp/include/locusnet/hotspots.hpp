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

struct HotspotRegion {
  MatrixView variants;  ///< Standardised and in map order: the hotspot's lead, and those linked to it.
  int lead = 0;
  std::span<const double> positions = {};  ///< Of the variants. Empty if they or the genes are not placed.
  double reach = 0;  ///< A gene this far from the cause has a quarter of the weight of one that holds it.
};

struct PlacedGene {
  int gene = 0;
  double start = 0, end = 0;
};

struct Regulator {
  int gene = 0;
  double score = 0;     ///< They add up to 1, but are no calibrated probabilities.
  double distance = 0;  ///< From the likeliest place of the cause. NaN without positions.
  double eqtl_lod = 0;  ///< At the lead variant, given hidden factors.
  /// With the sum of the hotspot's genes, given the lead too. It is positive if it goes the way that the eQTL does.
  double r = 0;
};

/// The candidates, best first. The hotspot is mapped by the sum of its `members`, which are ascending columns of the
/// standardised `genes`. Half of the score is shared by closeness to that place alone, as suits a change in a protein.
/// The other half is also weighted by the gene's eQTL and by its correlation with the sum, both in all and
/// beyond the locus. O(n p min(n, p)).
LOCUSNET_API std::vector<Regulator> rank_regulators(const HotspotRegion& region, MatrixView genes,
                                                    std::span<const int> members,
                                                    std::span<const PlacedGene> candidates,
                                                    const Context& context = {});

}  // namespace locusnet
