// The sum of single effects, for eQTLs and for a GWAS alike.
//
// The candidates for an effect are the variants and then any draws: sparse vectors d over the variants with d'Rd = 1.
// Each slot holds one candidate or none, and is updated in turn on what the others leave of the z scores.
#pragma once

#include <array>

#include "finemap/panel.hpp"

namespace locusnet::finemap {

using ByVariance = std::array<double, 4>;
inline constexpr ByVariance effect_variances = {9, 36, 144, 900};
/// That a gene has an eQTL, or a further one.
inline constexpr double eqtl_odds = 0.5;
/// From this probability on, a slot counts as a signal.
inline constexpr double strong = 0.8;

struct Draws {
  std::vector<int> starts = {0}, variants;
  std::vector<float> weights;
  std::vector<int> owners;  ///< From 0. Probabilities must settle for each owner, not for each of its draws.

  Index size() const { return std::ssize(owners); }
};

struct Noise {
  double df = 0;  ///< If positive, z = X'y with |y|^2 = df, and the variance is integrated out.
  /// Otherwise it is the background, plus the strongest signal over the size of the LD panel, if that is not 0.
  double background = 1, panel_samples = 0;
};

struct Problem {
  /// It is asked for only once a slot has an effect to take from the others.
  std::function<const Columns&()> columns;
  std::vector<double> z;
  const Draws* draws = nullptr;
  std::vector<double> prior;  ///< The odds of each candidate.
  ByVariance variance_weights = {0.25, 0.25, 0.25, 0.25};
  Noise noise = {};
  int max_slots = 10;
};

/// A slot's posterior mean over the variants, from which a later fit can start.
struct Effect {
  double probability = 0;
  std::vector<int> variants;
  std::vector<double> sizes;
};

struct Slot {
  Effect effect;                     ///< Without variants while its probability is under one half.
  std::vector<double> alpha, score;  ///< Of each candidate: its probability, and its z given the other slots.
  std::vector<double> shrinkage;     ///< Its posterior mean is this times its score.
  ByVariance by_variance = {};
  double log_evidence = 0;
  double noise = 1;  ///< The variance at its last update or, where that is integrated out, the sum of squares.
};

class SingleEffects {
 public:
  /// The problem must outlive it. Its priors and noise may change between calls of `fit`.
  explicit SingleEffects(const Problem& problem, std::span<const Effect> start = {});

  /// Whether the probabilities settled.
  bool fit();
  /// After `fit`: refits without each slot that predicts much as another does, and keeps the fit with the best `bound`.
  /// Whether that is a new fit, which has then settled.
  bool drop_spare_slots();
  /// The lower bound on the log evidence, up to a constant that depends on the variance unless that is integrated out.
  double bound() const;
  double variance() const;
  std::vector<double> residual() const;
  std::vector<Slot> slots() const;

 private:
  struct State : Slot {
    std::vector<float> image;    // X b
    std::vector<double> fitted;  // R b
    double squares = 0;          // b'Rb
    double excess = 0;           // What uncertainty about the variant adds to the expected sum of squares.
    double with_residual = 0;    // r'b at the last update
    long seen = -1;              // The count of changes at the last update.
  };

  void update(State& slot);
  void set_effect(State& slot, Effect effect);
  void prune();
  bool try_dropping(std::size_t at);
  std::vector<double> totals() const;
  double sum_with(const State* but, const std::vector<double>& values) const;

  const Problem& problem_;
  Index variants_, candidates_;
  double top_squared_ = 0;
  std::vector<State> slots_;
  std::vector<double> fitted_;
  long changes_ = 0;
};

/// The variants' part of a slot, with effects in z, and with its credible set if that is pure enough.
Signal signal_of(const Slot& slot, const Problem& problem, double coverage, double min_purity);

}  // namespace locusnet::finemap
