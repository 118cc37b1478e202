// Compiled once for each instruction set. Sums run in a fixed order over fixed lanes, so all sets give the same bits.
#include "simd_loops.hpp"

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

template <class T>
void combine(const T* start, const T* const* columns, const T* weights, Size count, T* out, Size n) {
  if (n == 0) return;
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

}  // namespace

const SimdLoops loops = {dot, combine<double>, combine<float>, reaching<double>, reaching<float>, largest_magnitude};

}  // namespace locusnet::LOCUSNET_LEVEL
