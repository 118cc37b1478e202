// Folds from the library's own random stream.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// `deal_families` in a random order. Without `families`, every row is one.
std::vector<int> random_folds(Index rows, std::span<const int> families, int count, std::uint64_t seed);

}  // namespace locusnet
