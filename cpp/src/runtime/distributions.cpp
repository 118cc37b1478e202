#include "runtime/distributions.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "runtime/formulas.hpp"

namespace locusnet {
namespace {

struct Fraction {
  double numerator, denominator;
};

/// first + a(1) / (b(1) + a(2) / (b(2) + ...)), by Lentz's method.
template <class Term>
double continued_fraction(double first, Term term) {
  const auto off_zero = [](double value) { return std::abs(value) < 1e-300 ? 1e-300 : value; };
  double value = off_zero(first), upper = value, lower = 0;
  for (int i = 1; i < 1'000'000; ++i) {
    const auto [a, b] = term(i);
    upper = off_zero(b + a / upper);
    lower = 1 / off_zero(b + a * lower);
    value *= upper * lower;
    if (std::abs(upper * lower - 1) < 1e-15) return value;
  }
  throw std::runtime_error("A tail probability did not converge.");
}

/// `rest` is 1 - x, which the caller can often form without cancellation. DLMF 8.17.22.
double incomplete_beta(double x, double rest, double a, double b) {
  if (std::isnan(x + rest + a + b)) return NAN;
  if (x <= 0 || rest <= 0) return x <= 0 ? 0 : 1;
  const bool mirrored = x > (a + 1) / (a + b + 2);
  if (mirrored) std::swap(x, rest), std::swap(a, b);
  const double fraction = continued_fraction(1, [&](int i) {
    const double m = i / 2;
    return Fraction{x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i)), 1};
  });
  const double log_front = a * std::log(x) + b * std::log(rest) + log_gamma(a + b) - log_gamma(a) - log_gamma(b);
  const double tail = std::exp(log_front) / (a * fraction);
  return mirrored ? 1 - tail : tail;
}

}  // namespace

double beta_below(double x, double a, double b) { return incomplete_beta(x, 1 - x, a, b); }

double f_above(double f, double df1, double df2) {
  if (std::isinf(f)) return f > 0 ? 0 : 1;
  return incomplete_beta(df2 / (df2 + df1 * f), df1 * f / (df2 + df1 * f), df2 / 2, df1 / 2);
}

double t_two_sided(double t, double df) { return f_above(t * t, 1, df); }

double t_above(double t, double df) { return t > 0 ? t_two_sided(t, df) / 2 : 1 - t_two_sided(t, df) / 2; }

double t_critical(double p, double df) {
  double low = 0, high = 4;
  while (t_two_sided(high, df) > p && std::isfinite(high)) low = high, high *= 2;
  for (int i = 0; i < 55; ++i) (t_two_sided((low + high) / 2, df) > p ? low : high) = (low + high) / 2;
  return high;
}

// DLMF 8.7.1 below the mean, and 8.9.2 above it.
double chi_squared_above(double x, double df) {
  const double a = df / 2, z = x / 2;
  if (std::isnan(a + z)) return NAN;
  if (z <= 0 || std::isinf(z)) return z <= 0 ? 1 : 0;
  const double front = std::exp(a * std::log(z) - z - log_gamma(a));
  if (z > a + 1) {
    return front / continued_fraction(z + 1 - a, [&](int i) { return Fraction{i * (a - i), z + 1 - a + 2 * i}; });
  }
  double term = 1 / a, sum = term;
  for (int i = 1; term > 1e-17 * sum; ++i) sum += term *= z / (a + i);
  return 1 - front * sum;
}

}  // namespace locusnet
