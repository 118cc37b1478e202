// Genes that the data cannot tell apart. A group's label is its first gene, and a gene with no instrument is alone.
#pragma once

#include "instrumental/own_variation.hpp"

namespace locusnet::instrumental {

/// Below this r^2 between their instruments, one gene is not taken for another.
constexpr double linked_r2 = 0.25;
constexpr Index most_neighbours = 4;

/// Joins the genes whose instruments are all but the same. Those are never told apart.
Indices collinear_groups(const Terms& terms, const Context& context);

/// Gives each of the `leads`' loci to the linked gene that has the most evidence, from its score and its own variation
/// together, and joins to it those that have nearly as much. The leads are the genes that the equation needs, with the
/// columns of `given`.
Indices group_around(Indices& leads, const Terms& given, const OwnParts& parts, const Indices& collinear);

/// For each gene, the nearest few whose effects its interval must allow for beside the leads': the members of its
/// group, and linked `backed` genes that a lead may have crowded out.
std::vector<Indices> ld_neighbours(MatrixView z, const Indices& labels, const Indices& leads, const Mask& backed,
                                   const Context& context);

/// The genes under each label.
std::vector<Indices> members_of(const Indices& labels);

}  // namespace locusnet::instrumental
