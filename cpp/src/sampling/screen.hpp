// Rough looks at every variant, in single precision. They only choose what is proposed often.
#pragma once

#include "sampling/network.hpp"
#include "sampling/problem.hpp"

namespace locusnet::sampling {

/// Variants in less linkage than this are not tried in each other's place.
constexpr double least_linkage_r2 = 0.25;

/// For each of the `responses`, a shortlist of the variants most correlated with it.
Lists best_variants(const Problem& problem, MatrixView responses, const Context& context);

/// A shortlist of the variants that explain most of all the `responses` together.
std::vector<int> best_shared_variants(const Problem& problem, MatrixView responses, const Context& context);

/// For each of the `variants`, a shortlist of those linked to it, the closest first.
Lists linked_variants(const Problem& problem, std::span<const int> variants, const Context& context);

}  // namespace locusnet::sampling
