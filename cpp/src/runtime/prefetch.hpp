// Columns of a large matrix arrive from memory while the one before is worked on.
#pragma once

#include <algorithm>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// Asks for column j, if there is one. Of a long column only the start, since the CPU then sees the pattern itself.
inline void prefetch_column(MatrixView matrix, Index j) {
  for (Index i = 0; j < matrix.cols && i < std::min<Index>(matrix.rows, 1024); i += 8) {
    __builtin_prefetch(matrix.col(j) + i, 0, 2);
  }
}

}  // namespace locusnet
