// Probabilities of eQTLs and of a gene graph's edges, for X = G B + E with a graph on the residuals E.
//
// To run the Markov chains in steps, save them or read their traces, see chain.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

enum class PosteriorModel {
  jdag_rows,     ///< A DAG. A variant acts on every gene or on none (Cao et al. 2020).
  jdag_entries,  ///< A DAG. Each gene has its own variants.
  ssur,          ///< A decomposable graph, own variants and a hotspot prior (Banterle et al. 2018).
  obfbf,         ///< A decomposable graph, shared variants and a fractional Bayes factor (Consonni et al. 2017).
};

template <class T>
struct Hyperparameters {
  T eqtl_rate = {};     ///< The prior probability of an eQTL; for SSUR, a factor on it.
  T edge_rate = {};     ///< The prior probability of an edge.
  T effect_scale = {};  ///< The prior variance of an effect; with shared variants, relative to the residuals'.
  T noise_scale = {};   ///< The prior scale of the genes' own variances, and the prior precision of edge weights.
};

struct PosteriorOptions {
  PosteriorModel model = PosteriorModel::jdag_entries;
  Index covariates = 0;         ///< Degrees of freedom already used, besides the intercept.
  bool centred = true;          ///< Whether an intercept was fitted.
  std::vector<int> ranks = {};  ///< Empty, or each gene's position in an order that arrows must follow.
  /// Those left empty are learned; OBFBF sets its rates to 1 / variants and 1 / genes, and has no scales.
  Hyperparameters<std::optional<double>> fixed = {};
  bool paper_shape = false;       ///< One degree of freedom in the variances' prior, not 3 + parents. Needs `ranks`.
  bool minimal_training = false;  ///< OBFBF: each model trains on its own least sample, not on a common one.
  int max_parents = 20;           ///< Of a gene; at most 63.
  /// Of a gene, or of all if they are shared. It is lowered to half the samples, for OBFBF to a fifth.
  int max_variants = 1000;
  int burn_in = 500;  ///< Sweeps before the first draw.
  /// How many variants and genes are proposed at random to each gene in a sweep. Changes speed, not the posterior.
  double visits = 16;
  std::uint64_t seed = 0;
  /// For `jdag_entries`: sets of linked variants that may act on many genes. Each set learns an eQTL rate of its own,
  /// since at the common rate weak effects are missed and edges are drawn in their place.
  std::vector<std::vector<int>> hotspots = {};
};

struct EdgeProbability {
  int source = 0, target = 0;  ///< In the more probable direction. In a decomposable graph, the lower first.
  double pip = 0;              ///< That the two are joined, either way.
  double pip_range = 0;        ///< How far the chains differ in that. Above 0.5 they have not converged.
  double arrow_pip = 0;        ///< That the arrow is there, and in every equivalent DAG. 0 in a decomposable graph.
};

struct EqtlProbability {
  int gene = 0, variant = 0;
  double pip = 0, pip_range = 0;  ///< As for an edge.
  double effect = 0;              ///< Its mean, given that it is there, per unit of the columns as given.
};

/// Whatever some draw held, the most probable first.
struct Posterior {
  std::vector<EdgeProbability> edges;
  std::vector<EqtlProbability> eqtls;
};

/// Posterior inclusion probabilities from `chains` chains of `draws` draws each, after their burn-in. The columns are
/// standardised, and none is constant; `variants` may have none. Hidden factors are not removed and `hotspots` are
/// not sought: either would show as edges. A sweep is about O(n p visits), and the burn-in looks at all pairs up to
/// 16 times, in O(n p (p + m)).
LOCUSNET_API Posterior sample_posterior(MatrixView variants, MatrixView genes, const PosteriorOptions& options = {},
                                        int chains = 4, Index draws = 1000, const Context& context = {});

}  // namespace locusnet
