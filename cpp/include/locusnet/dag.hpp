// Maximum-likelihood Gaussian DAGs, and the pairs of fits that likelihood-ratio tests compare.
//
// Variables are indexed genes first, then variants. A graph's score is the penalty of its parents plus, over the genes,
// samples * log(residual variance), or with equal variances samples * residual variance / the common variance.
#pragma once

#include <cstdint>

#include "locusnet/graph.hpp"
#include "locusnet/runtime.hpp"

namespace locusnet {

/// The most genes for an exact search, and for one under a bound on the number of edges.
constexpr Index most_exact_genes = 20, most_exact_bounded_genes = 16;
constexpr Index most_instruments = 32;  ///< Of one gene.

struct DagProblem {
  MatrixView covariance;  ///< Given the covariates, with a diagonal of about 1.
  Index genes = 0;
  double samples = 0;            ///< Less the covariates.
  Constraints constraints = {};  ///< Forbidden arrows and tiers, among the genes.
  /// Empty, or the variants that always stay in each gene's equation.
  std::vector<std::vector<int>> instruments = {};
  /// Without `instruments`, a positive penalty lets each fit choose its own: among a gene's `cis` variants (sorted),
  /// and among the others.
  double cis_penalty = 0, trans_penalty = 0;
  std::vector<std::vector<int>> cis = {};
};

struct DagOptions {
  double edge_penalty = 0;       ///< Of each arrow between genes. log(samples) gives the BIC.
  Arrows unpenalised = {};       ///< Arrows that cost nothing.
  bool equal_variances = false;  ///< Whether all genes have one error variance, which identifies the directions.
  double variance = 0;           ///< The common variance; 0 to estimate it.
  /// Over all DAGs, in O(p^2 2^p) time and 4 p 2^p bytes. Where the fit chooses its instruments, that choice is the
  /// order search's, and the graph is the best for it.
  bool exact = true;
  bool uncapped = false;        ///< Otherwise a gene has at most 48 regressors, and at most half as many as samples.
  int starts = 10;              ///< Of the order search. All but the first are random.
  std::vector<int> order = {};  ///< The first start. By default, ascending variance.
  std::uint64_t seed = 0;
};

struct DagFit {
  std::vector<int> order;                 ///< Of the genes, parents first.
  std::vector<std::vector<int>> parents;  ///< Genes and variants, ascending.
  std::vector<double> residuals;          ///< Each gene's residual variance, by maximum likelihood.
  double score = 0;
  double variance = 0;  ///< The common one that the score used, or 0.
};

struct DagContrast {
  DagFit alternative, null;  ///< The null never scores better.
};

/// The graph of least score. See DagOptions::exact for the cost; the order search is about O(p^2) a start.
/// Throws std::invalid_argument also on required arrows, or too many genes to be exact.
LOCUSNET_API DagFit best_dag(const DagProblem& problem, const DagOptions& options, const Context& context = {});

/// The best graph, and the best that lacks all the `absent` arrows, at the same penalties and common variance.
/// It costs about two calls of `best_dag`, and throws as that does.
LOCUSNET_API DagContrast contrast_dags(const DagProblem& problem, const Arrows& absent, const DagOptions& options,
                                       const Context& context = {});

/// Entry k is the most likely graph with at most k edges, whatever their penalty; its score includes the penalty. The
/// list ends at `max_edges`, or when no more fit. It is exact if the options are, up to most_exact_bounded_genes.
/// Otherwise the edges are chosen along the best orders for a range of penalties. The exact list takes O(p^2 2^p
/// max_edges) time. Throws as `best_dag` does.
LOCUSNET_API std::vector<DagFit> bounded_dags(const DagProblem& problem, Index max_edges, const DagOptions& options,
                                              const Context& context = {});

}  // namespace locusnet
