// The multivariate spike-and-slab lasso (Deshpande, Rockova and George 2019): a posterior mode of X = G B + E, where
// the rows of E are normal with a sparse precision matrix.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Each entry of B, and each entry of the precision matrix off its diagonal, has a prior that mixes two Laplace
/// densities: a flat slab and a sharp spike. The spike is sharpened along a ladder of rates.
struct MsslLadder {
  double slab = 0;
  std::vector<double> spikes = {};  ///< Ascending, and none below `slab`.
};

struct MsslOptions {
  enum class Search {
    conditional,  ///< DCPE: up each ladder with the other part held fixed, then both parts in turn at the top.
    joint         ///< DPE: both parts in turn at every pair of rungs, from the best of its neighbours.
  };
  Search search = Search::conditional;
  MsslLadder effects = {};  ///< By default 1, and ten rungs from 10 to n.
  MsslLadder edges = {};    ///< By default n / 100, and ten rungs from n / 10 to n.
  /// Only the published steps, which under a sharp spike let hardly an entry in or out. Otherwise each effect takes its
  /// best value, and at the top of the ladders other graphs are tried for as long as they raise the posterior.
  bool published = false;
  double tolerance = 1e-3;  ///< For a change in an entry, in units of the residuals' conditional spread.
  int max_iterations = 500;
  Index covariates = 0;  ///< Degrees of freedom already used. n is the number of rows less these.
};

struct MsslEffect {
  int gene = 0, variant = 0;
  double effect = 0;
  double slab_probability = 0;  ///< Given the mode. It is no inclusion probability.
};

struct MsslFit {
  std::vector<MsslEffect> effects;  ///< The entries of B that are not zero.
  Matrix precision;
  double least_slab_edge = 0;               ///< A smaller entry of it more likely belongs to the spike.
  double effect_share = 0, edge_share = 0;  ///< The slabs' weights in the two priors.
  double log_posterior = 0;                 ///< Up to a constant.
  bool converged = true;                    ///< At the top of the ladders.
  bool stable = true;  ///< False if the joint search stopped there because the residuals were nearly singular.
};

/// The mode that the search reaches. The columns of `variants` (G) and `genes` (X) are centred. The default rates suit
/// variants of variance 1, and genes whose residuals have about that. Each iteration is O(n m p) and a graphical lasso.
/// Throws std::invalid_argument also on 10 samples or fewer, or for the joint search no more samples than genes.
LOCUSNET_API MsslFit fit_mssl(MatrixView variants, MatrixView genes, const MsslOptions& options = {},
                              const Context& context = {});

}  // namespace locusnet
