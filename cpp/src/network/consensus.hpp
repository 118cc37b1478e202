// The edges to report, and which of them have earned an arrow.
#pragma once

#include "network/probabilities.hpp"

namespace locusnet {

/// Beside the parents that the search found.
using ReversalCosts = std::vector<std::vector<double>>;

/// The equivalence class of the search's graph.
std::vector<Edge> searched_class(const EdgeProblem& problem, const ReversalCosts& costs,
                                 const Constraints& constraints);

/// The search's edges less the improbable ones, and any others that are probable. `with_hotspots` is the
/// problem's data before those were taken out, since a hotspot may be a regulator's own locus.
std::vector<Edge> consensus(const EdgeProblem& problem, const ReversalCosts& costs, const Posterior& posterior,
                            View<float> with_hotspots, const Constraints& constraints);

}  // namespace locusnet
