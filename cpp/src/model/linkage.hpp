// Linkage groups from a map or from the markers themselves, and how correlated the markers of different groups are.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"
#include "runtime/disjoint_sets.hpp"

namespace locusnet {

/// Up to `count` evenly spaced numbers from 0 to `total` - 1.
std::vector<int> evenly_spaced(Index total, Index count);

/// The median chi-squared between standardised markers of different `groups` (if empty: any two), over its value in
/// unrelated samples. NaN if there is no such pair.
double median_inflation(MatrixView markers, std::span<const int> groups, Index df, const Context& context);

/// Each marker's group, numbered by size. See `find_relatives` for `chromosomes`.
std::vector<int> linkage_groups(MatrixView markers, std::span<const int> chromosomes, Index df,
                                double effective_markers, const Context& context);

/// Pools groups that are numbered by size into so many of about equal size.
std::vector<int> pooled_groups(std::span<const int> groups, int count);

}  // namespace locusnet
