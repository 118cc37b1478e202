// Just enough to write tests without a framework.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <locusnet/runtime.hpp>
#include <random>
#include <stdexcept>
#include <vector>

inline int failures = 0;

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : (++failures, void(std::printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__))))

inline bool close(double a, double b, double tolerance = 1e-10) { return std::abs(a - b) <= tolerance; }

template <class Error, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

/// Moves to the SIMD level that LOCUSNET_SIMD names, or exits as a skipped test.
inline void use_given_level() {
  const char* level = std::getenv("LOCUSNET_SIMD");
  if (level && throws<std::invalid_argument>([&] { locusnet::set_simd_level(level); })) std::exit(77);
}

template <class T = double>
std::vector<T> noise(std::ptrdiff_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<T> normal;
  std::vector<T> values(count);
  for (T& value : values) value = normal(random);
  return values;
}
