// Compiled once for each instruction set. Sums run in a fixed order over fixed lanes, so all sets give the same bits.
#include "simd_loops.hpp"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace locusnet::LOCUSNET_LEVEL {
namespace {

using Size = SimdLoops::Size;

template <class T>
struct Lanes {
  typedef T Vector __attribute__((vector_size(LOCUSNET_VECTOR_BYTES)));
  static constexpr Size width = LOCUSNET_VECTOR_BYTES / sizeof(T);

  static Vector load(const T* from) {
    Vector value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
  }
  static void store(Vector value, T* to) { __builtin_memcpy(to, &value, sizeof value); }
  static Vector larger(Vector a, Vector b) { return a > b ? a : b; }
  static Vector magnitude(Vector value) { return larger(value, -value); }
};

double dot(const double* x, const double* y, Size n) {
  using L = Lanes<double>;
  constexpr Size lanes = 16, vectors = lanes / L::width;
  L::Vector sums[vectors] = {};
  Size i = 0;
  for (; i + lanes <= n; i += lanes) {
    for (Size v = 0; v < vectors; ++v) sums[v] += L::load(x + i + v * L::width) * L::load(y + i + v * L::width);
  }
  double tail = 0;
  for (; i < n; ++i) tail += x[i] * y[i];
  for (Size half = vectors / 2; half > 0; half /= 2) {
    for (Size v = 0; v < half; ++v) sums[v] += sums[v + half];
  }
  double lane[L::width];
  L::store(sums[0], lane);
  for (Size half = L::width / 2; half > 0; half /= 2) {
    for (Size k = 0; k < half; ++k) lane[k] += lane[k + half];
  }
  return lane[0] + tail;
}

// A fixed number of columns in one pass: few enough streams for the prefetcher, and one store for them all.
template <Size count, class T>
void add_columns(const T* start, const T* const* columns, const T* weights, T* out, Size n) {
  using L = Lanes<T>;
  const T* column[count];
  T weight[count];
  for (Size k = 0; k < count; ++k) column[k] = columns[k], weight[k] = weights[k];
  Size i = 0;
  for (; i + L::width <= n; i += L::width) {
    auto sum = L::load(start + i);
    for (Size k = 0; k < count; ++k) sum += weight[k] * L::load(column[k] + i);
    L::store(sum, out + i);
  }
  for (; i < n; ++i) {
    T sum = start[i];
    for (Size k = 0; k < count; ++k) sum += weight[k] * column[k][i];
    out[i] = sum;
  }
}

// Short columns take all their terms in one pass. The last vector overlaps the one before it.
template <class T>
void combine_short(const T* start, const T* const* columns, const T* weights, Size count, T* out, Size n) {
  using L = Lanes<T>;
  const auto sum_at = [&](Size i) {
    auto sum = start ? L::load(start + i) : typename L::Vector{};
    for (Size k = 0; k < count; ++k) sum += weights[k] * L::load(columns[k] + i);
    return sum;
  };
  const auto last = sum_at(n - L::width);
  for (Size i = 0; i + L::width < n; i += L::width) L::store(sum_at(i), out + i);
  L::store(last, out + n - L::width);
}

template <class T>
void combine(const T* start, const T* const* columns, const T* weights, Size count, T* out, Size n) {
  if (n == 0) return;
  if (n >= Lanes<T>::width && n <= 8 * Lanes<T>::width) return combine_short(start, columns, weights, count, out, n);
  if (!start) start = static_cast<T*>(__builtin_memset(out, 0, n * sizeof(T)));
  if (count == 0 && start != out) __builtin_memcpy(out, start, n * sizeof(T));
  Size k = 0;
  for (; k + 6 <= count; k += 6, start = out) add_columns<6>(start, columns + k, weights + k, out, n);
  for (; k + 2 <= count; k += 2, start = out) add_columns<2>(start, columns + k, weights + k, out, n);
  if (k < count) add_columns<1>(start, columns + k, weights + k, out, n);
}

template <class T>
Size reaching(const T* x, const T* scale, T threshold, Size n, int* indices) {
  using L = Lanes<T>;
  constexpr Size block = 4 * L::width;
  Size found = 0;
  const auto list = [&](Size first, Size last) {
    for (Size i = first; i < last; ++i) {
      const T value = scale ? x[i] * scale[i] : x[i];
      indices[found] = static_cast<int>(i);
      found += (value >= threshold) | (-value >= threshold);
    }
  };
  Size i = 0;
#ifdef __AVX512F__
  if constexpr (sizeof(T) == sizeof(float)) {
    for (__v16si places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}; i + 16 <= n; i += 16, places += 16) {
      const __m512 sizes = L::magnitude(scale ? L::load(x + i) * L::load(scale + i) : L::load(x + i));
      const __mmask16 mask = _mm512_cmp_ps_mask(sizes, _mm512_set1_ps(threshold), _CMP_GE_OQ);
      _mm512_storeu_si512(indices + found, _mm512_maskz_compress_epi32(mask, (__m512i)places));
      found += __builtin_popcount(mask);
    }
  }
#endif
  for (; i + block <= n; i += block) {
    typename L::Vector top = {};
    for (Size k = i; k < i + block; k += L::width) {
      top = L::larger(top, L::magnitude(scale ? L::load(x + k) * L::load(scale + k) : L::load(x + k)));
    }
    const auto mask = top >= threshold;
    unsigned long long words[sizeof mask / 8], any = 0;
    __builtin_memcpy(words, &mask, sizeof mask);
    for (const auto word : words) any |= word;
    if (any) list(i, i + block);
  }
  list(i, n);
  return found;
}

float largest_magnitude(const float* x, Size n) {
  using L = Lanes<float>;
  L::Vector tops = {};
  Size i = 0;
  for (; i + L::width <= n; i += L::width) tops = L::larger(tops, L::magnitude(L::load(x + i)));
  for (Size k = 0; i < n; ++i, ++k) tops[k] = __builtin_fabsf(x[i]) > tops[k] ? __builtin_fabsf(x[i]) : tops[k];
  float top = 0;
  for (Size k = 0; k < L::width; ++k) top = tops[k] > top ? tops[k] : top;
  return top;
}

void scale(double* x, double factor, Size n) {
  for (Size i = 0; i < n; ++i) x[i] *= factor;
}

void widen_calls(const std::int8_t* __restrict calls, std::int8_t missing, Size n, double* __restrict out) {
  std::int8_t any = 0;
  for (Size i = 0; i < n; ++i) any |= calls[i] == missing;
  for (Size i = 0; i < n; ++i) out[i] = calls[i];
  for (Size i = 0; any && i < n; ++i) out[i] = calls[i] == missing ? __builtin_nan("") : out[i];
}

void narrow(const double* x, double factor, Size n, float* out) {
  for (Size i = 0; i < n; ++i) out[i] = static_cast<float>(x[i] * factor);
}

void round_to_bytes(float* __restrict x, float factor, Size n, std::int8_t* __restrict bytes,
                    float* __restrict errors) {
  constexpr float shifter = 3 << 22;  // Adding it leaves no bits for a fraction.
  for (Size i = 0; i < n; ++i) {
    const float exact = x[i] * factor;
    x[i] = exact + shifter - shifter, errors[i] = exact - x[i];
  }
  for (Size i = 0; i < n; ++i) bytes[i] = static_cast<std::int8_t>(static_cast<int>(x[i]));
}

template <Size count>
void some_products(const double* const* columns, const double* x, Size first, Size n, double* out) {
  using L = Lanes<double>;
  constexpr Size lanes = 8, vectors = lanes / L::width;
  L::Vector sums[count][vectors] = {};
  const Size end = first + n;
  for (Size i = first; i + lanes <= end; i += lanes) {
    for (Size v = 0; v < vectors; ++v) {
      const L::Vector value = L::load(x + i + v * L::width);
      for (Size k = 0; k < count; ++k) sums[k][v] += value * L::load(columns[k] + i + v * L::width);
    }
  }
  // The last step overlaps the one before, and zeros stand in for the rows that were counted.
  static constexpr double fresh[2 * lanes] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  for (Size v = 0; v < vectors; ++v) {
    const Size i = end - lanes + v * L::width;
    const L::Vector value = L::load(x + i) * L::load(fresh + n % lanes + v * L::width);
    for (Size k = 0; k < count; ++k) sums[k][v] += value * L::load(columns[k] + i);
  }
  typedef double Two __attribute__((vector_size(16)));
  for (Size k = 0; k < count; ++k) {
    Two quarters[4];
    __builtin_memcpy(quarters, sums[k], sizeof quarters);
    const Two sum = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    out[k] = sum[0] + sum[1];
  }
}

void products(const double* const* columns, Size count, const double* x, Size first, Size n, double* out) {
  constexpr Size together = LOCUSNET_VECTOR_BYTES == 16 ? 2 : 4;
  Size k = 0;
  for (; n < 8 && k < count; ++k) out[k] = dot(columns[k] + first, x + first, n);
  for (; k + together <= count; k += together) some_products<together>(columns + k, x, first, n, out + k);
  for (; k + 2 <= count; k += 2) some_products<2>(columns + k, x, first, n, out + k);
  for (; k < count; ++k) some_products<1>(columns + k, x, first, n, out + k);
}

template <Size count>
void some_products(const float* const* columns, const float* x, Size n, double* out) {
  using L = Lanes<float>;
  constexpr Size lanes = SimdLoops::single_lanes, vectors = lanes / L::width;
  L::Vector sums[count][vectors] = {};
  for (Size i = 0; i < n; i += lanes) {
    for (Size v = 0; v < vectors; ++v) {
      const L::Vector value = L::load(x + i + v * L::width);
      for (Size k = 0; k < count; ++k) sums[k][v] += value * L::load(columns[k] + i + v * L::width);
    }
  }
  typedef float Four __attribute__((vector_size(16)));
  for (Size k = 0; k < count; ++k) {
    Four quarters[4];
    __builtin_memcpy(quarters, sums[k], sizeof quarters);
    const Four sum = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    out[k] = (sum[0] + sum[2]) + (sum[1] + sum[3]);
  }
}

void products_single(const float* const* columns, Size count, const float* x, Size n, double* out) {
  constexpr Size together = LOCUSNET_VECTOR_BYTES == 16 ? 2 : 4;
  Size k = 0;
  for (; k + together <= count; k += together) some_products<together>(columns + k, x, n, out + k);
  for (; k < count; ++k) some_products<1>(columns + k, x, n, out + k);
}

void round_to_shorts(const double* x, double scale, Size n, std::int16_t* out) {
  for (Size i = 0; i < n; ++i) out[i] = static_cast<std::int16_t>(static_cast<int>(x[i] * scale + 32'768.5) - 32'768);
}

// Compilers turn the loop over the rows into the instruction that multiplies and adds pairs. The sums are exact.
template <Size height, Size width>
void short_tile(const std::int16_t* const* columns, const std::int16_t* const* others, Size n, float* out,
                Size stride) {
  float totals[width][height] = {};
  for (Size first = 0; first < n; first += SimdLoops::short_run) {
    const Size rows = (n - first < SimdLoops::short_run ? n - first : SimdLoops::short_run) & -SimdLoops::short_lanes;
    std::int32_t sums[width][height] = {};
    for (Size row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (Size j = 0; j < width; ++j) {
#pragma GCC unroll 4
        for (Size i = 0; i < height; ++i) sums[j][i] += columns[i][first + row] * others[j][first + row];
      }
    }
    for (Size j = 0; j < width; ++j) {
      for (Size i = 0; i < height; ++i) totals[j][i] += static_cast<float>(sums[j][i]);
    }
  }
  for (Size j = 0; j < width; ++j) __builtin_memcpy(out + j * stride, totals[j], sizeof totals[j]);
}

#ifdef __AVX512BW__
// The sixteen sums are folded together, which takes a third of the steps of folding each alone.
template <>
void short_tile<4, 4>(const std::int16_t* const* columns, const std::int16_t* const* others, Size n, float* out,
                      Size stride) {
  using Ints = __v16si;
  const auto fold = [](Ints a, Ints b) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
  };
  Lanes<float>::Vector totals = {};
  for (Size first = 0; first < n; first += SimdLoops::short_run) {
    const Size end = n - first < SimdLoops::short_run ? n : first + SimdLoops::short_run;
    Ints sums[16] = {};
    for (Size row = first; row < end; row += SimdLoops::short_lanes) {
#pragma GCC unroll 16
      for (Size k = 0; k < 16; ++k) {
        sums[k] +=
            (Ints)_mm512_madd_epi16(_mm512_loadu_si512(columns[k % 4] + row), _mm512_loadu_si512(others[k / 4] + row));
      }
    }
    const auto four = [&](Size k) { return fold(fold(sums[k], sums[k + 1]), fold(sums[k + 2], sums[k + 3])); };
    totals += __builtin_convertvector(fold(fold(four(0), four(4)), fold(four(8), four(12))), Lanes<float>::Vector);
  }
  float all[16];
  Lanes<float>::store(totals, all);
  for (Size j = 0; j < 4; ++j) __builtin_memcpy(out + j * stride, all + 4 * j, 4 * sizeof(float));
}
#endif

template <Size width>
void short_strip(const std::int16_t* const* columns, Size count, const std::int16_t* const* others, Size n,
                 float* out) {
  constexpr Size height = LOCUSNET_VECTOR_BYTES == 64 || width == 1 ? 4 : 2;
  Size i = 0;
  for (; i + height <= count; i += height) short_tile<height, width>(columns + i, others, n, out + i, count);
  for (; i + 2 <= count; i += 2) short_tile<2, width>(columns + i, others, n, out + i, count);
  for (; i < count; ++i) short_tile<1, width>(columns + i, others, n, out + i, count);
}

void products_short(const std::int16_t* const* columns, Size count, const std::int16_t* const* others, Size other_count,
                    Size n, float* out) {
  Size j = 0;
  for (; j + 4 <= other_count; j += 4) short_strip<4>(columns, count, others + j, n, out + j * count);
  for (; j < other_count; ++j) short_strip<1>(columns, count, others + j, n, out + j * count);
}

// The library's exp and log take one number at a time, and differ between systems. These are right to ten digits.
using Doubles = Lanes<double>::Vector;
typedef unsigned long long Bits __attribute__((vector_size(LOCUSNET_VECTOR_BYTES)));
constexpr double log_two = 0.6931471805599453;

// Of x <= 0. It goes no lower than e^-400, which keeps products clear of the slow subnormal numbers.
inline Doubles exp_of(Doubles x) {
  constexpr double rounder = 0x1.8p52;
  x = x < -400.0 ? Doubles{} - 400.0 : x;
  const Doubles shifted = x * (1 / log_two) + rounder, r = x - (shifted - rounder) * log_two;
  constexpr double terms[] = {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1};
  Doubles sum = r * (1.0 / 362880) + 1.0 / 40320;
  for (const double term : terms) sum = sum * r + term;
  return (Doubles)((Bits)sum + ((Bits)shifted << 52));
}

inline Doubles log_of(Doubles x) {
  constexpr unsigned long long root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
  const Bits moved = (Bits)x + (one - root_half);
  const Doubles exponent = (Doubles)((moved >> 52) | 0x4330000000000000) - (0x1p52 + 1023);
  const Doubles m = (Doubles)((moved & 0x000fffffffffffff) + root_half), s = (m - 1) / (m + 1), square = s * s;
  constexpr double terms[] = {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2};
  Doubles sum = square * (2.0 / 13) + 2.0 / 11;
  for (const double term : terms) sum = sum * square + term;
  return exponent * log_two + s * sum;
}

void bayes_factors(const SimdLoops::Evidence& given, const double* scores, const double* priors, Size n,
                   double* weights, double* shrinkages, double* totals) {
  using L = Lanes<double>;
  constexpr Size lanes = 8, vectors = lanes / L::width;
  const SimdLoops::Evidence evidence = given;
  Doubles sums[4][vectors] = {};
  const auto weigh = [&](const double* u, const double* prior, double* weight, double* shrinkage) {
    for (Size at = 0; at < lanes; at += L::width) {
      const Doubles square = L::load(u + at) * L::load(u + at);
      Doubles factors = {}, shrunk = {};
#pragma GCC unroll 4
      for (int v = 0; v < 4; ++v) {
        Doubles rise = evidence.slope[v] * square;
        if (evidence.power > 0) rise = -evidence.power * log_of(L::larger(1 - rise, Doubles{} + evidence.floor));
        const Doubles factor = exp_of(-L::larger(-evidence.offset[v] - rise, Doubles{}));
        factors += factor, shrunk += evidence.shrinkage[v] * factor;
        sums[v][at / L::width] += factor * L::load(prior + at);
      }
      L::store(factors * L::load(prior + at), weight + at), L::store(shrunk / factors, shrinkage + at);
    }
  };
  const Size whole = n / lanes * lanes;
  for (Size i = 0; i < whole; i += lanes) weigh(scores + i, priors + i, weights + i, shrinkages + i);
  double u[lanes] = {}, prior[lanes] = {}, weight[lanes], shrinkage[lanes];
  for (Size i = whole; i < n; ++i) u[i - whole] = scores[i], prior[i - whole] = priors[i];
  weigh(u, prior, weight, shrinkage);
  for (Size i = whole; i < n; ++i) weights[i] = weight[i - whole], shrinkages[i] = shrinkage[i - whole];
  for (int v = 0; v < 4; ++v) {
    double lane[lanes];
    __builtin_memcpy(lane, sums[v], sizeof lane);
    totals[v] = 0;
    for (const double sum : lane) totals[v] += sum;
  }
}

}  // namespace

const SimdLoops loops = {
    dot,          combine<double>, combine<float>, reaching<double>, reaching<float>, largest_magnitude, scale,
    widen_calls,  narrow,          round_to_bytes, products,         products_single, round_to_shorts,   products_short,
    bayes_factors};

}  // namespace locusnet::LOCUSNET_LEVEL
