// Cutting the genome into regions that can be fitted apart.
#pragma once

#include "locusnet/gwas.hpp"

namespace locusnet::finemap {

/// The first variant of each region, and then the number of variants. Regions end at gaps of 1 Mb. Longer pieces than
/// 3 Mb are cut where little LD crosses, and between the `spans`: the first and last variants of each gene's sets.
std::vector<int> cut_regions(const Gwas& gwas, const LdPanel& ld, std::span<const std::array<int, 2>> spans,
                             const Context& context);

}  // namespace locusnet::finemap
