// What every kernel runs on: threads, progress and cancelling, the BLAS table and the SIMD level.
#pragma once

#include <functional>
#include <string_view>

#include "locusnet/matrix.hpp"

namespace locusnet {

/// Results never depend on `threads`, provided that the BLAS itself is held to one thread.
struct Context {
  int threads = 1;  ///< At least 1. They are started and joined within each call.
  /// Called often, on the calling thread only. Throw from it to cancel: workers stop before the exception leaves.
  /// An empty `stage` is only a chance to cancel, and `total` is 0 where it is not known.
  std::function<void(std::string_view stage, Index done, Index total)> progress = {};
};

template <class T>
struct BlasRoutines {
  void (*gemm)(const char*, const char*, const int*, const int*, const int*, const T*, const T*, const int*, const T*,
               const int*, const T*, T*, const int*) = nullptr;
  void (*syrk)(const char*, const char*, const int*, const int*, const T*, const T*, const int*, const T*, T*,
               const int*) = nullptr;
};

/// Fortran-style routines with 32-bit integers.
struct Blas {
  BlasRoutines<float> single;
  BlasRoutines<double> full;
  using Lapack = void (*)(const char*, const int*, double*, const int*, int*);
  Lapack potrf = nullptr, potri = nullptr;
  /// Optional: if it is null, the one that the library was linked to stays.
  void (*syevd)(const char*, const char*, const int*, double*, const int*, double*, double*, const int*, int*,
                const int*, int*) = nullptr;
};

/// Replaces the BLAS that the library was linked to. Call it while no kernel runs.
/// Throws std::invalid_argument if a routine other than `syevd` is null.
LOCUSNET_API void set_blas(const Blas& blas);

/// "baseline", "avx2" or "avx512": the best that the CPU has, unless set. All give the same bits.
LOCUSNET_API std::string_view simd_level();

/// Chooses one of those levels. Call it while no kernel runs. Throws std::invalid_argument if this CPU lacks it.
LOCUSNET_API void set_simd_level(std::string_view level);

}  // namespace locusnet
