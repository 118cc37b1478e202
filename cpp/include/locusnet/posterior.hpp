// Markov chains over eQTLs and a gene graph, for X = G B + E with a graph on the residuals E.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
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
  Index covariates = 0;         ///< Degrees of freedom already spent, besides the intercept.
  bool centred = true;          ///< Whether an intercept was spent.
  std::vector<int> ranks = {};  ///< Empty, or each gene's place in an order that arrows must follow.
  /// Those left empty are learned; OBFBF sets its rates to 1 / variants and 1 / genes, and has no scales.
  Hyperparameters<std::optional<double>> fixed = {};
  bool paper_shape = false;       ///< One degree of freedom in the variances' prior, not 3 + parents. Needs `ranks`.
  bool minimal_training = false;  ///< OBFBF: each model trains on its own least sample, not on a common one.
  int most_parents = 20;
  /// Of a gene, or of all if they are shared. It is lowered to half the samples, for OBFBF to a fifth.
  int most_variants = 1000;
  int burn_in = 500;
  /// How many variants and genes are offered at random to each gene in a sweep. Changes speed, not the posterior.
  double visits = 16;
  std::uint64_t seed = 0;
};

/// Sums over a chain's draws, for those of very many items that ever occur.
struct Tally {
  struct Cell {
    Index count = 0;  ///< Draws that held the item.
    double sum = 0;
    Index last_draw = -1;
  };
  std::unordered_map<Index, Cell> cells;

  void add(Index item, Index draw, double value = 0) {
    Cell& cell = cells[item];
    cell.count += cell.last_draw != draw, cell.sum += value, cell.last_draw = draw;
  }
};

/// What a chain has seen since its burn-in. With p genes, the pair (variant or gene a, gene b) is item a p + b.
struct ChainRecord {
  static constexpr Index trace_width = 7, class_stride = 5, presence_words = 8;

  Index draws = 0;
  Index capped = 0;  ///< Draws in which a gene had the most parents or variants allowed.
  /// For each draw: the log likelihood, the numbers of eQTLs and edges, and the four hyperparameters.
  std::vector<double> trace;
  Tally arrows;     ///< Source and target, with expected weights.
  Tally compelled;  ///< Without an order, the arrows of the equivalence class, in every `class_stride`th draw.
  Tally precision;  ///< The expected precision matrix, a <= b. Its counts are those of the moral graph.
  Tally effects;    ///< Variant and gene.
  Tally variants;   ///< Variants that act on some gene, with the number of genes.
  Tally hotspots;   ///< SSUR: variants whose propensity is above 1.
  /// Bit t of an eQTL (of a variant, if they are shared) tells whether draw t * `presence_stride` held it.
  std::unordered_map<Index, std::array<std::uint64_t, presence_words>> presence;
  Index presence_stride = 1;
};

/// An item that is offered more often than the rest.
struct Favourite {
  int item = 0;
  double rate = 0;
};

/// All that a chain needs to go on.
struct Chain {
  int number = 0;
  Index sweeps = 0;
  Hyperparameters<double> hyperparameters;
  std::vector<std::vector<int>> parents;     ///< In a decomposable graph, the earlier neighbours in a perfect order.
  std::vector<std::vector<int>> variants;    ///< A list for each gene, or one list if they are shared.
  std::vector<std::vector<double>> effects;  ///< Of each gene's own variants.
  std::vector<double> gene_rates, propensities;  ///< SSUR's hotspot prior.
  std::vector<std::vector<Favourite>> favourite_genes, favourite_variants;
  ChainRecord record;
};

/// A chain as plain words, and back. `unpack_chain` throws std::invalid_argument if they are too few or too many.
LOCUSNET_API std::vector<std::uint64_t> pack_chain(const Chain& chain);
LOCUSNET_API Chain unpack_chain(std::span<const std::uint64_t> words);

namespace sampling {
struct Problem;
}

/// Borrows `genes` and `variants`, which are adjusted as by `adjust` and have no constant column.
/// Throws std::invalid_argument on mismatched shapes, impossible options, or a chain that belongs to another problem.
class LOCUSNET_API PosteriorSampler {
 public:
  PosteriorSampler(MatrixView genes, MatrixView variants, const PosteriorOptions& options = {},
                   const Context& context = {});

  /// A chain with no edge and no eQTL. Its draws depend on the seed and its number alone.
  Chain start(int number) const;

  /// Runs the chains side by side until each has made `sweeps` sweeps, burn-in included. The draws are the same however
  /// a run is cut into calls, and a cancelled call leaves every chain at the end of some sweep.
  void advance(std::span<Chain* const> chains, Index sweeps, const Context& context = {}) const;

  /// log p(X | the chain's graph, variants and scales), and for own variants their effects too.
  double log_likelihood(const Chain& chain) const;

 private:
  std::shared_ptr<const sampling::Problem> problem_;
};

}  // namespace locusnet
