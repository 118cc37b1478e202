// A score test, an estimate and an interval for each gene, given the other genes that the trait needs.
#pragma once

#include <optional>

#include "instrumental/background.hpp"
#include "instrumental/own_variation.hpp"
#include "locusnet/ivgc.hpp"

namespace locusnet::instrumental {

constexpr double level = 0.05;

/// What is known before any test.
struct Problem {
  FirstStage first;
  Column trait;  ///< Free of the covariates and standardised.
  /// Where the genes are only predicted, by a model of other samples: each gene's variants, and the relative variance
  /// of its prediction's scale. Otherwise empty.
  std::vector<Indices> saved_variants = {};
  Column saved_variance = {};
  /// The rows in which each gene has no value, or empty if there are none.
  std::vector<Indices> missing = {};
  MatrixView relationships = {};  ///< As in `Background::fit`.

  bool measured() const { return saved_variants.empty(); }
  Index df() const { return first.samples - 1; }
};

/// Genes, with the equation that they are tested against: that of the leads outside their group.
struct Hypothesis {
  Indices genes, others;
  Equation equation;
};

/// It refers to its own members, and so stays where it is made.
class Scores {
 public:
  /// `plain` must have an instrument for some gene.
  Scores(const Problem& problem, const Instruments& plain, const Context& context);
  Scores(const Scores&) = delete;

  /// Some genes' columns of `instruments`, free of the background.
  Matrix tested(Index first, Index count) const;

  const Problem& problem;
  Matrix completed;  ///< The genes, with each missing value at its genetic prediction. Empty if none is missing.
  MatrixView genes;  ///< That, or the problem's.
  Background background;
  Matrix y, x, z;  ///< Free of the background, with the plain instruments.
  Terms terms;     ///< Of those.
  OwnParts parts;
  Indices collinear;
  AdjustedScores adjusted;
  std::vector<double> r2;  ///< The share of each gene that its plain instrument explains.
  Indices leads, labels;
  std::vector<Hypothesis> hypotheses;  ///< The first is that of the genes outside the leads' groups.
  Indices hypothesis_of;
  Instruments instruments;  ///< Chosen apart from the residuals.
  /// Each gene's own p, estimate and interval, in standardised units, with `conditional_f` and `pleiotropy_p`.
  std::vector<GeneEffect> results;
  std::optional<Equation> fit;  ///< Of the trait on the leads.

 private:
  void test(const Terms& given, const Mask& backed, const Context& context);
  void check_agreement(const Instruments& plain, const Mask& backed, const Context& context);
};

}  // namespace locusnet::instrumental
