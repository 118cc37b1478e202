// Checks that an instrument reaches the trait through its gene, and not by a route of its own.
#pragma once

#include "instrumental/own_variation.hpp"

namespace locusnet::instrumental {

/// The logarithm of each gene's prior chance to be the cause behind a locus that explains `share` of the trait, given
/// the share `r2` of each gene that its eQTLs explain. A gene with a weak eQTL would need a huge effect.
std::vector<double> log_prior_of_genes(Column r2, double share);

/// A gene whose instrument the trait follows, and the variants that could be the reason instead.
struct Locus {
  Index gene;
  Column instrument;    ///< Chosen apart from the trait's residual.
  MatrixView variants;  ///< Those linked to the instrument.
  Index all_variants;   ///< How many they were taken from.
  /// How far the gene's own variation speaks against its reacting to the trait: see `against_reaction`.
  double not_reacting = 1;
};

/// A p-value for "the gene has no effect, and one variant has". It is that of the gene's own variation, divided by the
/// Bayes factor of the gene's instrument against any one variant. Without `own`, only that Bayes factor counts.
double corroboration_p(const Terms& terms, const Equation& equation, const OwnEvidence* own,
                       const AdjustedScores& adjusted, Column r2, const Locus& locus);

/// A p-value for "the gene has no effect", against an `effect` that is known to within a third. It is that of the
/// gene's own variation, divided by the Bayes factor of its score.
double predicted_effect_p(const Terms& terms, const Equation& equation, const OwnEvidence& own, Index gene,
                          double effect);

/// From 0.05 to 1, and small if the gene follows the trait's `other_loci` as it would if the trait moved it.
double against_reaction(Column trait, Column gene, Column instrument, MatrixView other_loci, Index df);

/// Whether one effect fits all the gene's variants: the least Anderson-Rubin statistic over all effects.
/// `first_stage_variance` is the relative variance of the instrument's scale, if that was measured on other samples.
double disagreement_p(const Equation& equation, Column gene, MatrixView variants, double first_stage_variance);

}  // namespace locusnet::instrumental
