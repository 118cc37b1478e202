// The eQTLs' half of a chain. It moves them, and keeps the network scored on the residuals that they leave.
#pragma once

#include "sampling/network.hpp"
#include "sampling/problem.hpp"

namespace locusnet::sampling {

class EqtlModel {
 public:
  virtual ~EqtlModel() = default;

  /// Scores the network from scratch, with bits that depend on the chain's state alone.
  virtual void rescore() = 0;
  /// Moves the eQTLs and their prior's parameters, and scores the network again.
  virtual void move(Random& random) = 0;
  /// The variants' proposal rates, renewed after a look at all of them.
  virtual std::vector<ProposalRates> search(Random& random, const Context& context) = 0;

  virtual double log_likelihood() const = 0;
  virtual void record_effects(ChainRecord& record) const = 0;
};

/// One set of variants acts on all genes, and their effects are integrated out.
std::unique_ptr<EqtlModel> shared_variants(const Problem& problem, Chain& chain, Network& network);

/// Each gene has its own variants, and their effects are drawn.
std::unique_ptr<EqtlModel> own_variants(const Problem& problem, Chain& chain, Network& network);

/// A random walk's step on the log scale, for a scale that `count` values inform. Some steps are long, in case
/// the values are weak.
inline double scaled_step(double scale, double count, Random& random) {
  const double width = std::sqrt(2 / (count + 0.2)) * (random.uniform() < 0.75 ? 2.4 : 8);
  return scale * std::exp(width * random.normal());
}

}  // namespace locusnet::sampling
