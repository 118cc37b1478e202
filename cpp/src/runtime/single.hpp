// Single-precision columns.
#pragma once

#include <numeric>

#include "runtime/simd.hpp"

namespace locusnet {

/// The length of a column that ends in zeros, as SimdLoops::products_single needs.
constexpr Index padded_length(Index rows) {
  return (rows + SimdLoops::single_lanes - 1) / SimdLoops::single_lanes * SimdLoops::single_lanes;
}

/// Of any length.
inline double dot(const float* a, const float* b, Index n) {
  const Index whole = n / SimdLoops::single_lanes * SimdLoops::single_lanes;
  double sum = 0;
  if (whole > 0) simd->products_single(&a, 1, b, whole, &sum);
  return std::transform_reduce(a + whole, a + n, b + whole, sum);
}

}  // namespace locusnet
