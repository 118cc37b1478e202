// The score S = sum of r_i g_i, with the g_i drawn from a variant's own calls, has a known cumulant function K. Its
// tail follows from the t at which K'(t) = S, by the formula of Barndorff-Nielsen (1986).
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "locusnet/expression.hpp"
#include "runtime/columns.hpp"
#include "runtime/log_sum_exp.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr double impossible = -std::numeric_limits<double>::infinity();

struct GenotypeClass {
  double value = 0, share = 0;
};

// Standardised, and ascending. Dosages are pooled into narrow classes.
std::vector<GenotypeClass> classes_of(std::span<const double> calls) {
  double low = -impossible, high = impossible, called = 0, mean = 0, variance = 0;
  for (const double call : calls) low = std::fmin(low, call), high = std::fmax(high, call);
  if (!(high > low)) return {};
  std::vector<GenotypeClass> classes(21);
  for (const double call : calls) {
    if (std::isnan(call)) continue;
    const double place = (call - low) / (high - low);
    GenotypeClass& own = classes[std::lround(place * 20)];
    own.value += place, own.share += 1, called += 1, mean += place;
  }
  std::erase_if(classes, [](const GenotypeClass& own) { return own.share == 0; });
  for (auto& [value, share] : classes) {
    value = value / share - mean / called, share /= called;
    variance += share * value * value;
  }
  for (GenotypeClass& own : classes) own.value /= std::sqrt(variance);
  return classes;
}

struct Residual {
  double value, count;
};

// Scaled to length 1. Those within a fifth of a standard deviation become two values with their mean and variance, so
// that a tail costs no more for many samples than for a few hundred. Outliers stay as they are.
std::vector<Residual> pooled(std::span<const double> residuals) {
  const Index n = std::ssize(residuals);
  const double length = std::sqrt(dot(residuals.data(), residuals.data(), n));
  if (length == 0) return {};
  std::vector<double> sorted(residuals.begin(), residuals.end());
  scale(sorted.data(), n, 1 / length);
  std::ranges::sort(sorted);
  const auto bin = [&](double value) { return std::floor(5 * std::sqrt(n) * value); };
  std::vector<Residual> values;
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    end = std::find_if(first, sorted.end(), [&](double value) { return bin(value) != bin(*first); });
    const double count = static_cast<double>(end - first), mean = std::accumulate(first, end, 0.0) / count;
    const auto add_square = [&](double sum, double value) { return sum + (value - mean) * (value - mean); };
    const double spread = std::sqrt(std::accumulate(first, end, 0.0, add_square) / count);
    values.insert(values.end(), {{mean - spread, count / 2}, {mean + spread, count / 2}});
  }
  return values;
}

double log_normal_tail(double z) {
  if (z < 30) return std::log(std::erfc(z / std::numbers::sqrt2) / 2);
  return -z * z / 2 - std::log(z * std::sqrt(2 * std::numbers::pi)) - 1 / (z * z);
}

// K(t) and its first two derivatives.
std::array<double, 3> cumulants(std::span<const GenotypeClass> classes, std::span<const Residual> unit, double t) {
  std::array<double, 3> sums = {};
  for (const auto& [r, count] : unit) {
    const double slope = t * r, top = slope * (slope > 0 ? classes.back() : classes.front()).value;
    double total = 0, first = 0, second = 0;
    for (const auto& [value, share] : classes) {
      const double term = share * std::exp(slope * value - top);
      total += term, first += term * value, second += term * value * value;
    }
    first /= total;
    sums[0] += count * (top + std::log(total)), sums[1] += count * r * first;
    sums[2] += count * r * r * (second / total - first * first);
  }
  return sums;
}

// log P(S >= z) for residuals of length 1.
double log_upper_tail(std::span<const GenotypeClass> classes, std::span<const Residual> unit, double z) {
  double largest = 0;
  for (const auto& [r, count] : unit) largest += count * r * (r > 0 ? classes.back() : classes.front()).value;
  if (z >= largest * (1 - 1e-6)) return impossible;
  // K' rises, so the root stays bracketed, and bisection takes over where Newton's step leaves the bracket.
  double low = 0, high = -impossible, t = z;
  std::array<double, 3> k = cumulants(classes, unit, t);
  while (std::abs(k[1] - z) > 1e-7 * z && high - low > 1e-12 * t) {
    (k[1] < z ? low : high) = t;
    const double next = t - (k[1] - z) / k[2];
    t = next > low && next < std::min(high, 4 * t) ? next : std::min((low + high) / 2, 4 * t);
    k = cumulants(classes, unit, t);
  }
  const double exponent = std::max(t * z - k[0], 1e-12), w = std::sqrt(2 * exponent);
  // Between the steps of a lumpy distribution the formula fails, while Chernoff's bound holds.
  return std::fmin(log_normal_tail(w + std::log(t * std::sqrt(k[2]) / w) / w), -exponent);
}

double log_p_of_score(std::span<const GenotypeClass> classes, std::vector<Residual> unit, double z) {
  // Near the centre the normal distribution is good, and the formula unstable.
  if (z < 2 || classes.empty() || unit.empty()) return std::numbers::ln2 + log_normal_tail(z);
  const double upper = log_upper_tail(classes, unit, z);
  for (Residual& residual : unit) residual.value = -residual.value;
  return log_sum_exp(std::array{upper, log_upper_tail(classes, unit, z)});
}

// summarise(column) for the columns that are `used`.
template <class Summarise>
auto summaries(MatrixView columns, std::span<const int> used, const Context& context, Summarise summarise) {
  std::vector<char> is_used(columns.cols);
  for (const int j : used) {
    require(j >= 0 && j < columns.cols, "a pair names a variant or a gene that is not there");
    is_used[j] = true;
  }
  std::vector<decltype(summarise(columns.column(0)))> found(columns.cols);
  parallel_blocks(context, "", columns.cols, 64, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      if (is_used[j]) found[j] = summarise(columns.column(j));
    }
  });
  return found;
}

}  // namespace

std::vector<double> saddlepoint_log_p(MatrixView calls, MatrixView residuals, std::span<const int> variant_of,
                                      std::span<const int> gene_of, std::span<const double> z, const Context& context) {
  require_rows(calls, residuals.rows, "the calls");
  require_finite_or_missing(calls, "the calls"), require_finite(residuals, "the residuals");
  require(variant_of.size() == z.size() && gene_of.size() == z.size(), "give a variant, a gene and a z for every pair");
  require_finite(as_column(z), "z");
  const auto classes = summaries(calls, variant_of, context, classes_of);
  const auto units = summaries(residuals, gene_of, context, pooled);
  std::vector<double> log_p(z.size());
  parallel_blocks(context, "", std::ssize(z), 64, [&](Index first, Index size) {
    for (Index k = first; k < first + size; ++k)
      log_p[k] = log_p_of_score(classes[variant_of[k]], units[gene_of[k]], std::abs(z[k]));
  });
  return log_p;
}

}  // namespace locusnet
