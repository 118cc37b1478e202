// The Markov chains behind posterior.hpp, for programs that run them in steps, save them or read their traces.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "locusnet/posterior.hpp"

namespace locusnet {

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
  Tally hotspots;   ///< Variants whose propensity is above 1.
  /// Bit t of an eQTL (of a variant, if they are shared) tells whether draw t * `presence_stride` held it.
  std::unordered_map<Index, std::array<std::uint64_t, presence_words>> presence;
  Index presence_stride = 1;
};

/// An item that is proposed more often than the rest.
struct ProposalRate {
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
  std::vector<double> gene_rates, propensities;  ///< Factors on the eQTL rate, for SSUR and for hotspots.
  std::vector<std::vector<ProposalRate>> gene_proposals, variant_proposals;
  ChainRecord record;
};

/// A chain as plain words, and back. `unpack_chain` throws std::invalid_argument if they are too few or too many.
LOCUSNET_API std::vector<std::uint64_t> pack_chain(const Chain& chain);
LOCUSNET_API Chain unpack_chain(std::span<const std::uint64_t> words);

namespace sampling {
struct Problem;
}

/// Borrows `variants` and `genes`, which are as for `sample_posterior`.
/// Its members throw std::invalid_argument also on a chain that belongs to another problem.
class LOCUSNET_API PosteriorSampler {
 public:
  PosteriorSampler(MatrixView variants, MatrixView genes, const PosteriorOptions& options = {},
                   const Context& context = {});

  /// A chain with no edge and no eQTL. Its draws depend on the seed and its number alone.
  Chain start(int number) const;

  /// Runs the chains side by side until each has made `sweeps` sweeps, burn-in included. The draws are the same however
  /// a run is cut into calls, and a cancelled call leaves every chain at the end of some sweep.
  void advance(std::span<Chain* const> chains, Index sweeps, const Context& context = {}) const;

  /// Pools chains that have made a draw or more, each with the same weight.
  Posterior summarise(std::span<Chain* const> chains) const;

  /// log p(X | the chain's graph, variants and scales), and for own variants their effects too.
  double log_likelihood(const Chain& chain) const;

 private:
  std::shared_ptr<const sampling::Problem> problem_;
};

}  // namespace locusnet
