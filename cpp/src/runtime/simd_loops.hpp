// The table of hot loops. No inline code belongs here: the linker would share it between instruction sets.
#pragma once

#include <cstddef>
#include <cstdint>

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

  void (*scale)(double* x, double factor, Size n);
  /// out = the calls, with NaN for `missing`.
  void (*widen_calls)(const std::int8_t* calls, std::int8_t missing, Size n, double* out);
  /// out = x factor.
  void (*narrow)(const double* x, double factor, Size n, float* out);
  /// Rounds x factor to the nearest integers, which fill both `x` and `bytes`. `errors` gets what rounding took.
  void (*round_to_bytes)(float* x, float factor, Size n, std::int8_t* bytes, float* errors);

  /// out[k] = columns[k]'x, for the `n` rows from `first` on.
  void (*products)(const double* const* columns, Size count, const double* x, Size first, Size n, double* out);

  static constexpr Size single_lanes = 16;
  /// out[k] = columns[k]'x, where `n` is a multiple of `single_lanes`.
  void (*products_single)(const float* const* columns, Size count, const float* x, Size n, double* out);

  /// A product of 16-bit columns must fit 32 bits within each run of `short_run` rows.
  static constexpr Size short_lanes = 32, short_run = 512;
  /// out = x scale, to the nearest integer.
  void (*round_to_shorts)(const double* x, double scale, Size n, std::int16_t* out);
  /// out[i + j * count] = columns[i]'others[j], where `n` is a multiple of `short_lanes`.
  void (*products_short)(const std::int16_t* const* columns, Size count, const std::int16_t* const* others,
                         Size other_count, Size n, float* out);

  /// Four log Bayes factors for a score u: offset + slope u^2 or, with a power, offset - power log(1 - slope u^2).
  struct Evidence {
    static constexpr double floor = 1e-12;  ///< Of 1 - slope u^2.
    double offset[4], slope[4], shrinkage[4], power;
  };
  /// For each score, its prior times the sum of the four factors, and their mean shrinkage; and each factor's total.
  /// No log Bayes factor counts as more than 0.
  void (*bayes_factors)(const Evidence& evidence, const double* scores, const double* priors, Size n, double* weights,
                        double* shrinkages, double* totals);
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
