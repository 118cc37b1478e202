// The score S = sum of r_i g_i, with the g_i drawn from a variant's own calls, has a known cumulant function K. Its
// tail follows from the t at which K'(t) = S, by the formula of Barndorff-Nielsen (1986).
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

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

double log_normal_tail(double z) {
  if (z < 30) return std::log(std::erfc(z / std::numbers::sqrt2) / 2);
  return -z * z / 2 - std::log(z * std::sqrt(2 * std::numbers::pi)) - 1 / (z * z);
}

// K(t) and its first two derivatives.
std::array<double, 3> cumulants(std::span<const GenotypeClass> classes, std::span<const double> unit, double t) {
  std::array<double, 3> sums = {};
  double product = 1;  // Of the totals since the last logarithm.
  for (const double r : unit) {
    const double slope = t * r, top = slope * (slope > 0 ? classes.back() : classes.front()).value;
    double total = 0, first = 0, second = 0;
    for (const auto& [value, share] : classes) {
      const double term = slope * value == top ? share : share * std::exp(slope * value - top);
      total += term, first += term * value, second += term * value * value;
    }
    first /= total;
    sums[0] += top, sums[1] += r * first, sums[2] += r * r * (second / total - first * first);
    if ((product *= total) < 1e-200) sums[0] += std::log(std::exchange(product, 1));
  }
  sums[0] += std::log(product);
  return sums;
}

// log P(S >= z) for residuals of length 1.
double log_upper_tail(std::span<const GenotypeClass> classes, std::span<const double> unit, double z) {
  double largest = 0;
  for (const double r : unit) largest += r * (r > 0 ? classes.back() : classes.front()).value;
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

double log_p_of_score(std::span<const double> calls, std::span<const double> residuals, double z) {
  const Index n = std::ssize(calls);
  const std::vector<GenotypeClass> classes = classes_of(calls);
  const double length = std::sqrt(dot(residuals.data(), residuals.data(), n));
  z = std::abs(z);
  // Near the centre the normal distribution is good, and the formula unstable.
  if (z < 2 || classes.empty() || length == 0) return std::numbers::ln2 + log_normal_tail(z);

  std::vector<double> unit(residuals.begin(), residuals.end());
  scale(unit.data(), n, 1 / length);
  const double upper = log_upper_tail(classes, unit, z);
  scale(unit.data(), n, -1);
  return log_sum_exp(std::array{upper, log_upper_tail(classes, unit, z)});
}

}  // namespace

std::vector<double> saddlepoint_log_p(MatrixView calls, MatrixView residuals, std::span<const int> variant_of,
                                      std::span<const int> gene_of, std::span<const double> z, const Context& context) {
  require_rows(calls, residuals.rows, "the calls");
  require_finite_or_missing(calls, "the calls"), require_finite(residuals, "the residuals");
  require(variant_of.size() == z.size() && gene_of.size() == z.size(), "give a variant, a gene and a z for every pair");
  std::vector<double> log_p(z.size());
  parallel_blocks(context, "", std::ssize(z), 64, [&](Index first, Index size) {
    for (Index k = first; k < first + size; ++k) {
      require(variant_of[k] >= 0 && variant_of[k] < calls.cols && gene_of[k] >= 0 && gene_of[k] < residuals.cols &&
                  std::isfinite(z[k]),
              "a pair names a variant or a gene that is not there, or its z is not finite");
      log_p[k] = log_p_of_score(calls.column(variant_of[k]), residuals.column(gene_of[k]), z[k]);
    }
  });
  return log_p;
}

}  // namespace locusnet
