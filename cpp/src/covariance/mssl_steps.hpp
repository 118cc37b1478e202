// The two steps of the multivariate spike-and-slab lasso, each of which raises the posterior with the other part fixed.
#pragma once

#include <memory>

#include "covariance/spike_slab.hpp"
#include "locusnet/glasso.hpp"
#include "locusnet/mssl.hpp"

namespace locusnet {

/// A point of the search. Copies are cheap.
struct MsslMode {
  struct Term {
    int variant;
    double effect;
  };
  std::vector<std::vector<Term>> terms;    ///< For each gene.
  std::shared_ptr<const GlassoFit> graph;  ///< Null for the identity.
  double effect_share = 0.5, edge_share = 0.5;

  double precision(Index i, Index j) const { return graph ? graph->precision(i, j) : i == j; }
};

/// The rates of the two spikes.
struct Rungs {
  double effects, edges;
};

class MsslSteps {
 public:
  /// The options' ladders are filled in.
  MsslSteps(MatrixView variants, MatrixView genes, const MsslOptions& options, const Context& context);

  MsslMode cold_start() const;
  const MsslMode& mode() const { return mode_; }
  void move_to(const MsslMode& mode);

  /// Whether it converged.
  bool fit_effects(double spike);
  /// A start for `alternate`, which has the last word on convergence.
  void fit_edges(double spike);
  /// Whether it converged. With `guarded`, it gives up as soon as the residuals are not `stable`.
  bool alternate(Rungs rungs, bool guarded);

  /// Lets in the effects that narrowly miss, some of which prove themselves only together with other edges.
  void propose_effects(double spike);
  /// Leaps to the graph that stepwise regressions choose at the prior's penalty for an edge. The posterior may fall.
  void propose_edges(double spike);

  /// Whether the condition number of the residuals' covariance is at most 10 n.
  bool stable();
  double log_posterior(Rungs rungs);
  SpikeSlab effect_prior(double spike) const { return {options_.effects.slab, spike, mode_.effect_share}; }
  SpikeSlab edge_prior(double spike) const { return {options_.edges.slab, spike, mode_.edge_share}; }

 private:
  void weigh_residuals(Index gene, double* weighted) const;
  double sweep(const SpikeSlab& prior);
  bool admit(const SpikeSlab& prior);
  void update_effect_share(double spike);
  std::shared_ptr<const GlassoFit> solve_graph(Matrix& penalties);
  double edge_step(double spike);
  MatrixView covariance();

  MatrixView variants_, genes_;
  const MsslOptions& options_;
  const Context& context_;
  double n_;
  std::vector<double> squares_;  // Of the variants.
  MsslMode mode_;
  Matrix residuals_, covariance_;
  bool covariance_known_ = false;
  double effects_moved_ = 0;  // The largest change since it was last reset.
};

}  // namespace locusnet
