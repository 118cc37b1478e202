// The table of hot loops. No inline code belongs here: the linker would share it between instruction sets.
#pragma once

#include <cstddef>

namespace locusnet {

struct SimdLoops {
  using Size = std::ptrdiff_t;

  double (*dot)(const double* x, const double* y, Size n);
  /// out = start + sum over k of weights[k] * columns[k]. A null `start` is zero, and `out` may be `start`.
  void (*combine)(const double* start, const double* const* columns, const double* weights, Size count, double* out,
                  Size n);
  void (*combine_single)(const float* start, const float* const* columns, const float* weights, Size count, float* out,
                         Size n);
  /// Lists where |x * scale| >= threshold and returns how many there are. `scale` may be null.
  Size (*reaching)(const double* x, const double* scale, double threshold, Size n, int* indices);
  Size (*reaching_single)(const float* x, const float* scale, float threshold, Size n, int* indices);
  float (*largest_magnitude)(const float* x, Size n);
};

namespace baseline {
extern const SimdLoops loops;
}
namespace avx2 {
extern const SimdLoops loops;
}
namespace avx512 {
extern const SimdLoops loops;
}

}  // namespace locusnet
