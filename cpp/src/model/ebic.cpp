#include "locusnet/ebic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/formulas.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

void require_amount(double value) {
  require(value >= 0 && std::isfinite(value), "a count or gamma of the extended BIC is negative or not finite");
}

// value * n / df, for the `df` that are left of n.
double inflated(double value, double n, double df) {
  return df > 0 ? value * n / df : std::numeric_limits<double>::infinity();
}

// A chance gain among `size` terms. Bartlett's correction takes the intercept and another half.
double chance_gain(double nominal, double samples, double size) {
  return inflated(nominal, samples, samples - size - 1.5);
}

}  // namespace

double bic_penalty(double samples) {
  require(samples > 0 && std::isfinite(samples), "the extended BIC needs a positive number of samples");
  return std::log(samples);
}

double search_penalty(double pool, double count) {
  require_amount(pool), require_amount(count);
  count = std::min(count, pool / 2);
  return 2 * (log_gamma(pool + 1) - log_gamma(count + 1) - log_gamma(pool - count + 1));
}

double search_term_penalty(double pool, double count) {
  require_amount(pool), require_amount(count);
  require(count > 0, "a model with no terms has no last one");
  return 2 * std::log(std::max((pool - count + 1) / count, 1.0));
}

double ebic_penalty(double samples, double pool, double count) {
  return count * bic_penalty(samples) + search_penalty(pool, count);
}

double ebic_term_penalty(double samples, double pool, double count, double gamma) {
  require_amount(gamma);
  return bic_penalty(samples) + gamma * search_term_penalty(pool, count);
}

double floored_term_penalty(double samples, double pool, double count, double size) {
  require_amount(size);
  const double critical = 3 + search_term_penalty(pool, count);
  return std::max(ebic_term_penalty(samples, pool, count), chance_gain(critical, samples, size));
}

double fixed_floor_term_penalty(double samples, double pool, double gamma) {
  const double best_by_chance = std::min(2 * gamma, 1.0) * search_term_penalty(pool);
  return std::max(ebic_term_penalty(samples, pool, 1, gamma), chance_gain(best_by_chance, samples, 5));
}

double crowding_penalty(double samples, double nodes, double size) {
  require_amount(nodes), require_amount(size);
  // The excess n / df - 1, on the largest penalty that a parent can have.
  const double df_used = size + 0.5;
  return inflated(ebic_term_penalty(samples, nodes + 1), df_used, samples - df_used);
}

}  // namespace locusnet
