// The probability of each arrow: the average of short chains, each on its own subsample.
#pragma once

#include "network/chain.hpp"

namespace locusnet {

struct Posterior {
  Tally arrows;  ///< Probabilities.
  double noisy_share = 0;

  double operator()(int source, int target) const {
    const auto entry = std::ranges::find(arrows[target], source, &std::pair<int, double>::first);
    return entry == arrows[target].end() ? 0 : entry->second;
  }
};

/// Fills the problem's owners and candidates first. `near_misses` are the variables that the search nearly took.
Posterior arrow_probabilities(EdgeProblem& problem, const Lists& near_misses, Random& random, const Context& context);

}  // namespace locusnet
