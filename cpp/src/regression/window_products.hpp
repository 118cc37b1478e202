// The products of several vectors, each with its own columns of one matrix.
#pragma once

#include <span>
#include <vector>

#include "runtime/prefetch.hpp"
#include "runtime/simd.hpp"

namespace locusnet {

struct WindowProducts {
  const double* vector;
  std::span<const int> columns;  ///< Ascending.
  std::vector<double> products = {};
};

/// Fills in the products. Neighbouring genes share most of their variants, so all go over the columns together, and
/// find them in the cache.
inline void multiply_windows(MatrixView x, std::span<WindowProducts> windows) {
  constexpr Index stretch = 8;
  std::vector<Index> done(windows.size());
  for (WindowProducts& window : windows) window.products.resize(window.columns.size());
  for (Index top = 0, next = x.cols; top < x.cols; top = next, next = x.cols) {
    for (std::size_t k = 0; k < windows.size(); ++k) {
      if (k < stretch) prefetch_column(x, top + stretch + k);
      const auto left = windows[k].columns.subspan(done[k]);
      const double* columns[stretch];
      Index count = 0;
      for (; count < std::ssize(left) && left[count] < top + stretch; ++count) columns[count] = x.col(left[count]);
      simd->products(columns, count, windows[k].vector, 0, x.rows, windows[k].products.data() + done[k]);
      done[k] += count;
      if (count < std::ssize(left)) next = std::min<Index>(next, left[count]);
    }
  }
}

}  // namespace locusnet
