// From a trait to its loci, and from a locus to the gene that carries its effect.
//
// `calls` are allele counts, in which NaN marks a missing call, and a trait has no missing value. Both have the rows
// that the null model chose, in its order, and are not adjusted.
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/null_model.hpp"

namespace locusnet {

struct LodOptions {
  /// A variant gets a second term, for its heterozygotes, if each of its three genotypes has five samples.
  bool dominance = true;
  bool ranks = true;  ///< Normal scores stand for a trait with heavy tails.
};

enum class TraitScale { values, ranks, log_odds };

struct LodCurve {
  std::vector<double> lod;       ///< NaN for a variant that does not vary.
  std::vector<int> samples;      ///< How many have each variant's call.
  std::vector<double> null_lod;  ///< The largest in each permutation.
  TraitScale scale = TraitScale::values;
};

/// Marker regression: log10 of each variant's likelihood ratio, on the samples that have its call. A trait of two
/// values has a logistic model. If the null model whitens, the model is linear and missing calls count as filled in.
/// The permutations depend on the seed alone, so a genome can be scanned in pieces: give each the `null_lod` of the
/// one before as `earlier`. O(n m) a permutation.
LOCUSNET_API LodCurve scan_trait(const NullModel& null, MatrixView calls, std::span<const double> trait,
                                 int permutations = 1000, std::uint64_t seed = 0, const LodOptions& options = {},
                                 std::span<const double> earlier = {}, const Context& context = {});
LOCUSNET_API LodCurve scan_trait(const NullModel& null, CallsView calls, std::span<const double> trait,
                                 int permutations = 1000, std::uint64_t seed = 0, const LodOptions& options = {},
                                 std::span<const double> earlier = {}, const Context& context = {});

/// The LOD above which the genome-wide p is at most `level`; infinite if the permutations are too few for that.
LOCUSNET_API double lod_threshold(std::span<const double> null_lod, double level);

/// The share of the permutations that reach `lod`. Below 0.05 it goes on as the tail of the likelihood ratio does,
/// unless more of them reach it.
LOCUSNET_API double genome_wide_p(const NullModel& null, std::span<const double> null_lod, double lod);

struct LodPeak {
  int variant = 0;
  double lod = 0;           ///< Its own or, if that is less, its LOD given the higher peaks.
  int first = 0, last = 0;  ///< The 95% support interval reaches from the variant before one to that after the other.
  /// By least squares on the trait's own values: the change for each copy of the allele, the heterozygote's departure
  /// from the middle (NaN without that term), and their share of the variance that the fixed effects leave.
  double effect = 0, dominance = 0, explained = 0;
};

/// The peaks of one chromosome, whose variants are in map order; the highest first. A further peak has an r^2 below
/// 0.25 with each higher one, and passes the threshold given them. An interval holds the variants that come within 1.5
/// LOD of the peak, or 1.8 with two terms, given the other peaks. Variants of a low LOD may be left out of `calls`.
LOCUSNET_API std::vector<LodPeak> find_peaks(const NullModel& null, MatrixView calls, std::span<const double> trait,
                                             double threshold, const LodOptions& options = {},
                                             const Context& context = {});

/// Outside a cross, a cause that was not typed need not lie beside its best marker. This is the distance within which
/// 95% of these standardised variants have their own best proxy; widen an interval by it. O(n m^2).
LOCUSNET_API double proxy_distance(MatrixView variants, std::span<const double> positions, const Context& context = {});

/// What one gene has to do with a locus's effect on the target. The four probabilities add up to 1.
struct Mediator {
  double mediation = 0;  ///< The locus moves the gene, and the gene the target.
  double separate = 0;   ///< The gene has an eQTL here, but the target's locus acts by another path.
  double reaction = 0;   ///< The target moves the gene.
  double unrelated = 0;  ///< The locus does not move the gene.
  double lod_drop = 0;   ///< How much of the target's LOD at the lead variant goes, given the gene.
  int variant = 0;       ///< The gene's best, and its LOD there.
  double eqtl_lod = 0;
  /// The gene's correlation with the target given that variant; and what it would be if the gene carried the whole
  /// effect and were measured without error.
  double correlation = 0, expected = 0;
  double reaction_lod = 0;  ///< log10 of the likelihood ratio for its following the target's other loci.
};

struct Mediation {
  std::vector<Mediator> genes;
  double lod = 0;         ///< Of the target at the lead variant.
  double no_effect = 0;   ///< The probability that the locus does not move the target at all.
  double background = 0;  ///< The root mean square of all genes' correlations with the target, beyond chance.
};

struct LocusCalls {
  MatrixView calls;  ///< Of the lead variant and those linked to it, any of which may be the cause.
  int lead = 0;
  std::span<const int> local = {};  ///< Flags the genes that lie here. Empty if that is not known.
  /// The calls at the target's other loci, which must be beyond chance. A gene that reacts follows them too.
  MatrixView elsewhere = {};
};

/// Which gene, if any, carries a locus's effect to the target. `genes` are standardised, as `null.transform` gives
/// them. At most one mediates, so those probabilities add up to at most 1. Each gene may be measured with error, and
/// may share causes with the target as far as the others do. O(n m (m + p)).
LOCUSNET_API Mediation mediate(const NullModel& null, const LocusCalls& locus, std::span<const double> target,
                               MatrixView genes, const LodOptions& options = {}, const Context& context = {});

}  // namespace locusnet
