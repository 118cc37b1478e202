#include "finemap/priors.hpp"

#include <cmath>
#include <numeric>

namespace locusnet::finemap {
namespace {

constexpr double chi_squared_median = 0.455;
constexpr double one_sided_5_percent = 2.71;  // Twice the gain in log likelihood.
constexpr double upper_quantile = 0.9;
constexpr double largest_exponent = 3, largest_prior = 0.5;

// The classes of candidates: any variant, eQTLs, and each tissue's genes.
std::vector<double> by_class(const Priors& priors) {
  std::vector<double> values = {priors.variant, priors.eqtl};
  values.insert(values.end(), priors.tissues.begin(), priors.tissues.end());
  return values;
}

double background_of(std::span<const Region> regions) {
  std::vector<float> squares;
  for (const Region& region : regions) {
    squares.insert(squares.end(), region.squared_residuals.begin(), region.squared_residuals.end());
  }
  const auto middle = squares.begin() + std::ssize(squares) / 2;
  std::ranges::nth_element(squares, middle);
  return std::max(*middle / chi_squared_median, 1.0);
}

// The likelihood of the classes' priors, from what each slot gave to each class under the `fitted` ones.
struct Classes {
  static constexpr std::size_t eqtl = 1;
  std::vector<double> fitted, first, sizes;
  std::vector<double> shares;  // For each slot: one for each class, and then its probability of being empty.

  // Moves the priors to their mode, with that of eQTLs held, and gives the log posterior there. Each class has one
  // imaginary effect, among as many candidates as its first prior would need for that.
  double maximise(std::vector<double>& now) const {
    const std::size_t classes = fitted.size();
    std::vector<double> ratios(classes), effects;
    double posterior = 0;
    for (int round = 0; round < 30; ++round) {
      effects.assign(classes, 1), posterior = 0;
      for (std::size_t c = 0; c < classes; ++c) {
        if (fitted[c] == 0) continue;
        ratios[c] = now[c] / fitted[c], posterior += std::log(now[c]) - now[c] * (sizes[c] + 1 / first[c]);
      }
      for (auto slot = shares.begin(); slot != shares.end(); slot += classes + 1) {
        const double total = std::inner_product(ratios.begin(), ratios.end(), slot, slot[classes]);
        for (std::size_t c = 0; c < classes; ++c) effects[c] += slot[c] * ratios[c] / total;
        posterior += std::log(total);
      }
      for (std::size_t c = 0; c < classes; ++c) now[c] = c == eqtl ? now[c] : effects[c] / (sizes[c] + 1 / first[c]);
    }
    return posterior;
  }

  // Only genes with several eQTLs tell how often an eQTL acts directly, and too low an estimate would name all the
  // genes with one at once. So it is an upper quantile of its posterior, which nears the mode as the data grow.
  std::vector<double> estimate() const {
    std::vector<double> now = fitted;
    if (fitted[eqtl] > 0) {
      constexpr double least = 1e-4, step = 1.1;
      std::vector<double> mass(90);
      now[eqtl] = least;
      for (double& own : mass) own = maximise(now), now[eqtl] *= step;
      const double top = std::ranges::max(mass);
      for (double& own : mass) own = std::exp(own - top);
      double left = upper_quantile * std::reduce(mass.begin(), mass.end()), at = -0.5;
      for (const double own : mass) at += left > 0 ? std::min(left / own, 1.0) : 0, left -= own;
      now[eqtl] = least * std::pow(step, at);
    }
    maximise(now);
    return now;
  }
};

struct Tested {
  int gene;
  double prior_odds, bayes_factor, log_enrichment;
};

// The largest log likelihood of the genes' Bayes factors over the intercept, by golden section.
double profile(std::span<const Tested> genes, double exponent) {
  std::vector<double> odds;
  for (const Tested& gene : genes) odds.push_back(gene.prior_odds * std::exp(exponent * gene.log_enrichment));
  const auto likelihood = [&](double intercept) {
    double sum = 0;
    for (std::size_t k = 0; k < odds.size(); ++k) {
      const double own = odds[k] * std::exp(intercept);
      sum += std::log((1 + own * genes[k].bayes_factor) / (1 + own));
    }
    return sum;
  };
  double low = -8, high = 3;
  while (high - low > 0.01) {
    const double step = 0.382 * (high - low);
    likelihood(low + step) < likelihood(high - step) ? low += step : high -= step;
  }
  return likelihood((low + high) / 2);
}

}  // namespace

Priors first_priors(int tissues, bool direct_eqtls) {
  Priors priors;
  priors.variant = 0.0002, priors.eqtl = direct_eqtls && tissues > 0 ? 0.01 : 0;
  priors.tissues.assign(tissues, 0.02 / std::max(tissues, 1));
  return priors;
}

Priors updated(const Priors& priors, std::span<const Region> regions, std::span<const float> eqtl_alpha) {
  const std::vector<double> fitted = by_class(priors);
  const std::vector<double> first = by_class(first_priors(static_cast<int>(priors.tissues.size()), priors.eqtl > 0));
  const std::size_t classes = fitted.size();
  std::vector<double> sizes(classes), shares;
  sizes[0] = static_cast<double>(eqtl_alpha.size()),
  sizes[1] = std::accumulate(eqtl_alpha.begin(), eqtl_alpha.end(), 0.0);
  ByVariance by_variance = {1, 1, 1, 1};
  for (const Region& region : regions) {
    for (const Expression& expression : region.expressions) sizes[2 + expression.tissue] += expression.share;
    for (const SlotShares& slot : region.shares) {
      const std::size_t at = shares.size();
      shares.resize(at + classes + 1);
      shares[at] = slot.variant, shares[at + 1] = slot.eqtl, shares[at + classes] = std::max(1 - slot.probability, 0.0);
      for (std::size_t k = 0; k < region.expressions.size(); ++k) {
        shares[at + 2 + region.expressions[k].tissue] += slot.expression[k];
      }
      std::ranges::transform(by_variance, slot.by_variance, by_variance.begin(), std::plus());
    }
  }

  const std::vector<double> now = Classes{fitted, first, sizes, shares}.estimate();
  const double total = std::reduce(by_variance.begin(), by_variance.end());
  for (double& weight : by_variance) weight /= total;
  return {now[0], now[1], {now.begin() + 2, now.end()}, by_variance, background_of(regions), priors.gene_factors};
}

GraphPrior graph_prior(const Priors& priors, std::span<const Region> regions, int genes,
                       std::span<const std::array<int, 2>> edges) {
  const double per_gene = std::reduce(priors.tissues.begin(), priors.tissues.end());
  std::vector<double> pip(genes), share(genes);
  std::vector<Index> home(genes, -1);
  for (Index at = 0; at < std::ssize(regions); ++at) {
    for (const Expression& own : regions[at].expressions)
      share[own.gene] += own.share * priors.tissues[own.tissue] / per_gene;
    for (const auto& [gene, probability] : regions[at].pips) pip[gene] = probability, home[gene] = at;
  }
  const double all_shares = std::reduce(share.begin(), share.end());
  const double rate = std::reduce(pip.begin(), pip.end()) / all_shares;
  if (!(rate > 0)) return {};

  // Two imaginary neighbours of the usual rate steady the genes that have few.
  std::vector<double> causal(genes, 2 * rate), tested(genes, 2);
  for (const auto& [a, b] : edges) {
    if (home[a] == home[b]) continue;
    causal[a] += pip[b], tested[a] += share[b], causal[b] += pip[a], tested[b] += share[a];
  }
  std::vector<Tested> list;
  for (int gene = 0; gene < genes; ++gene) {
    if (share[gene] == 0) continue;
    const double prior = std::min(per_gene * share[gene], largest_prior), odds = prior / (1 - prior);
    const double factor = pip[gene] / std::max(1 - pip[gene], 1e-9) / odds;
    list.push_back({gene, odds, factor, std::log(causal[gene] / tested[gene] / rate)});
  }
  const double without = profile(list, 0);
  GraphPrior best;
  double gain = one_sided_5_percent / 2;
  for (int step = 1; step <= 10 * largest_exponent; ++step) {
    if (const double own = profile(list, step / 10.0) - without; own > gain) gain = own, best.exponent = step / 10.0;
  }
  if (best.exponent == 0) return best;

  best.factors.assign(genes, 1);
  double mean = 0;
  for (const Tested& own : list) {
    mean += share[own.gene] * (best.factors[own.gene] = std::exp(best.exponent * own.log_enrichment)) / all_shares;
  }
  for (double& factor : best.factors) factor = std::min(factor / mean, largest_prior / per_gene);
  return best;
}

}  // namespace locusnet::finemap
