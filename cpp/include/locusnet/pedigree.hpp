// Relationships from a pedigree: twice the kinship coefficient, on the autosomes.
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// Each member's father and mother, or -1 if unknown. Parents come before their children, and may be one plant.
struct Pedigree {
  std::span<const int> fathers, mothers;
};

/// Each member's inbreeding coefficient (Meuwissen and Luo 1992). Each couple costs about its number of ancestors.
/// Throws std::invalid_argument also if a parent does not come before its child.
LOCUSNET_API std::vector<double> inbreeding(const Pedigree& pedigree, const Context& context = {});

/// The relationships among the `chosen` members, in O(members) for each (Colleau 2002). Ancestors who are not chosen
/// count in full, and add nothing to the matrix. A member may be chosen twice, as identical twins are.
/// Throws as `inbreeding` does.
LOCUSNET_API Matrix relationships(const Pedigree& pedigree, std::span<const int> chosen, const Context& context = {});

}  // namespace locusnet
