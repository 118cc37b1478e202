// Whether the trait follows the part of a gene that its eQTLs leave. A cause moves the trait whatever moved the cause;
// the neighbour of a direct locus does not. All of this is independent of the gene's score.
#pragma once

#include "instrumental/equation.hpp"

namespace locusnet::instrumental {

/// A t statistic for each gene, or NaN without an instrument. Against confounders, the other genes' parts are a random
/// effect. `causes` are the genes whose instruments the trait is known to follow.
struct AdjustedScores {
  AdjustedScores(const Terms& terms, const Indices& causes, const Indices& collinear_labels, const Context& context);

  /// Two-sided.
  double p(Index gene) const;

  std::vector<double> t;
  Index df;
};

/// The z-scores of genes that show no sign of being causes, as a smooth distribution (Efron 2004). It is wide where
/// genes react to the trait or share a confounder with it.
class EmpiricalNull {
 public:
  /// No z-score is larger than the root of `df`.
  EmpiricalNull(Column z, Index df);

  /// With this `variance` in place of the sampling error's 1.
  double density(double z, double variance = 1) const;
  double above(double z) const;
  double widest() const { return widest_; }

 private:
  double widest_;
  std::vector<std::pair<double, double>> mixture_;  // Means, with their shares.
};

/// Each gene less its fit on its instrument, scaled to length 1. They are not stored.
class OwnParts {
 public:
  explicit OwnParts(const Terms& terms);

  const Terms& terms() const { return terms_; }
  bool has(Index gene) const { return lengths_[gene] > 0; }
  /// The product of a gene's part with a column.
  double along(Index gene, Column column) const;

 private:
  const Terms& terms_;
  std::vector<double> slopes_, lengths_;
};

/// Compares the z-score of a gene's part with two distributions. If the gene has no effect, it is drawn like those of
/// the genes whose eQTLs the trait does not follow. If the gene is a cause, it is shifted by what its score predicts.
class OwnEvidence {
 public:
  /// The null is made without the genes that are `left_out`.
  OwnEvidence(const OwnParts& parts, const Equation& equation, const Mask& left_out = {});

  /// For a cause whose score is `t`, against a gene with no effect.
  double bayes_factor(Index gene, double t) const { return bayes_factor(gene, t, ratio(gene)); }
  /// The same, given the `ratio` of the part's z-score to the score that a cause would have.
  double bayes_factor(Index gene, double t, double ratio) const;
  /// The null's chance of so large a Bayes factor; 1 if that speaks against the gene.
  double p(Index gene, double t) const;
  /// The one-sided p-value of a gene's adjusted score in the direction of `t`, against the same genes.
  double adjusted_p(const AdjustedScores& adjusted, Index gene, double t) const;

 private:
  double z_score(Index gene) const;
  double ratio(Index gene) const;
  double density_as_cause(double z, double t, double ratio) const;

  const OwnParts& parts_;
  const Equation& equation_;
  Indices bystanders_;
  EmpiricalNull null_;
};

double normal_density(double deviation, double variance);

}  // namespace locusnet::instrumental
