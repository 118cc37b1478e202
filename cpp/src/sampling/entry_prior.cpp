// Under the hotspot prior, were log(1 - x) just -x, each factor would be gamma given the rest. That gamma is proposed,
// and what is left of the logarithms decides. Power sums make a sweep cost genes + variants, not their product.
#include "sampling/entry_prior.hpp"

#include <array>

#include "sampling/choice.hpp"

namespace locusnet::sampling {
namespace {

double beyond_linear(double x) { return x < 1 ? std::log1p(-x) + x : impossible; }

// The values that one factor is multiplied by.
class Partners {
 public:
  explicit Partners(const std::vector<double>& values) : values_(values), largest_(std::ranges::max(values)) {
    for (const double value : values) {
      const double share = value / largest_;
      double power = 1;
      for (double& sum : power_sums_) {
        sum += power *= share;
        if (power < 1e-20) break;
      }
    }
  }

  double total() const { return power_sums_[0] * largest_; }

  // The sum of beyond_linear(x y) over the values y.
  double remainder(double x) const {
    const double top = x * largest_;
    double sum = 0;
    if (top > 0.3) {
      for (const double value : values_) sum += beyond_linear(x * value);
      return sum;
    }
    double power = top * top;
    for (std::size_t k = 1; k < power_sums_.size() && power * power_sums_[k] > 1e-14; ++k, power *= top) {
      sum -= power * power_sums_[k] / static_cast<double>(k + 1);
    }
    return sum;
  }

 private:
  const std::vector<double>& values_;
  double largest_;
  std::array<double, 32> power_sums_ = {};
};

// Redraws a factor x whose density is Gamma(shape, rate) times exp(remainder(x)), before the pairs in the model are
// counted. Those have the probabilities x y, for y in `present`.
template <class Remainder>
void redraw(double& x, double shape, double rate, std::span<const double> present, Remainder remainder,
            Random& random) {
  for (const double y : present) shape += 1, rate -= y;
  const auto correction = [&](double value) {
    double sum = remainder(value);
    for (const double y : present) sum -= beyond_linear(value * y);
    return sum;
  };
  const double proposed = random.gamma(shape) / rate;
  if (accepts(correction(proposed) - correction(x), random)) x = proposed;
}

// Propensities are Gamma(2, 1), the genes' rates Beta(2, variants - 2), and the common rate is exponential.
void move_hotspot_prior(const Problem& problem, Chain& chain, Random& random) {
  double& common = chain.hyperparameters.eqtl_rate;
  std::vector<std::pair<int, int>> by_variant;
  for (int gene = 0; gene < problem.p; ++gene) {
    for (const int variant : chain.variants[gene]) by_variant.emplace_back(variant, gene);
  }
  std::ranges::sort(by_variant);
  std::vector<double> present;

  const Partners genes(chain.gene_rates);
  auto pair = by_variant.begin();
  for (int variant = 0; variant < problem.m; ++variant) {
    present.clear();
    for (; pair != by_variant.end() && pair->first == variant; ++pair) {
      present.push_back(common * chain.gene_rates[pair->second]);
    }
    const auto remainder = [&](double x) { return genes.remainder(common * x); };
    redraw(chain.propensities[variant], 2, 1 + common * genes.total(), present, remainder, random);
  }

  const Partners variants(chain.propensities);
  const double power = std::max(problem.m - 3, 1);  // Of 1 - rate, in its prior.
  for (int gene = 0; gene < problem.p; ++gene) {
    present.clear();
    for (const int variant : chain.variants[gene]) present.push_back(common * chain.propensities[variant]);
    const auto remainder = [&](double x) { return variants.remainder(common * x) + power * beyond_linear(x); };
    redraw(chain.gene_rates[gene], 2, power + common * variants.total(), present, remainder, random);
  }

  if (problem.options.fixed.eqtl_rate) return;
  present.clear();
  for (const auto& [variant, gene] : by_variant)
    present.push_back(chain.gene_rates[gene] * chain.propensities[variant]);
  const auto remainder = [&](double x) {
    double sum = 0;
    for (const double rate : chain.gene_rates) sum += variants.remainder(x * rate);
    return sum;
  };
  redraw(common, 1, 1 + Partners(chain.gene_rates).total() * variants.total(), present, remainder, random);
}

// The rate of so many variants, whose prior Beta(1, variants) expects them to give each gene about one eQTL.
double draw_rate(double eqtls, double variants, double genes, Random& random) {
  return random.beta(1 + eqtls, variants * (genes + 1) - eqtls);
}

// One rate for each hotspot, and one for all other variants.
void move_rates(const Problem& problem, Chain& chain, Random& random) {
  const auto& hotspots = problem.options.hotspots;
  std::vector<int> genes_of(hotspots.empty() ? 0 : problem.m);
  double eqtls = 0, variants = problem.m;
  for (const auto& own : chain.variants) {
    eqtls += static_cast<double>(own.size());
    if (hotspots.empty()) continue;
    for (const int variant : own) ++genes_of[variant];
  }
  std::vector<double> rates;
  for (const auto& members : hotspots) {
    double count = 0;
    for (const int variant : members) count += genes_of[variant];
    const auto size = static_cast<double>(members.size());
    rates.push_back(draw_rate(count, size, problem.p, random));
    eqtls -= count, variants -= size;
  }
  double& common = chain.hyperparameters.eqtl_rate;
  if (!problem.options.fixed.eqtl_rate) common = draw_rate(eqtls, std::max(variants, 1.0), problem.p, random);
  for (std::size_t k = 0; k < hotspots.size(); ++k) {
    for (const int variant : hotspots[k]) chain.propensities[variant] = rates[k] / common;
  }
}

}  // namespace

void move_entry_prior(const Problem& problem, Chain& chain, Random& random) {
  if (problem.m > 0) (problem.is(PosteriorModel::ssur) ? move_hotspot_prior : move_rates)(problem, chain, random);
}

}  // namespace locusnet::sampling
