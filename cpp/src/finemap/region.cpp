#include "finemap/region.hpp"

#include <cmath>
#include <map>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/random.hpp"

namespace locusnet::finemap {
namespace {

constexpr int draw_count = 300, contender_draws = 4000;
constexpr double contending = 0.2;  // The probability from which a gene gets those.

// For each draw, the place in the signal of the variant that it takes, or -1. The draws cover the posterior evenly.
std::vector<int> stratified(const Eqtl& eqtl, int count, Random& random) {
  std::vector<int> places(count, -1);
  double reached = 0;
  for (int d = 0, k = -1; d < count; ++d) {
    const double quantile = (d + random.uniform()) / count;
    while (reached <= quantile && k + 1 < std::ssize(eqtl.signal->alpha)) reached += eqtl.alpha(++k);
    if (reached > quantile) places[d] = k;
  }
  random.shuffle(places);
  return places;
}

}  // namespace

void Region::prepare(std::uint64_t seed) {
  const Panel panel(*ld_, indices_between(first_, last_));
  const Columns x(panel, all_below(last_ - first_));
  seed_ = seed;
  check_signs(panel), draw_all(panel, x);
  for (Expression& expression : expressions) expression.z = score(panel, x, expression);
}

void Region::mark_contenders() {
  for (std::size_t owner = 0; owner < expressions.size(); ++owner) {
    double alpha = 0;
    for (const SlotShares& slot : shares) alpha += slot.expression[owner];
    if (alpha >= contending) expressions[owner].contender = true, draws_ = {};
  }
}

void Region::draw_all(const Panel& panel, const Columns& x) {
  for (int owner = 0; owner < std::ssize(expressions); ++owner) draw(panel, x, owner);
  draws_ = Draws(draws_);  // Without spare capacity.
}

// A wrong sign looks like a huge effect given a partner in LD. The variant that most of its partners contradict goes.
void Region::check_signs(const Panel& panel) {
  constexpr Index block = 256, reach = 2000;
  const std::span z = gwas_->z.subspan(first_, last_ - first_);
  std::vector<int> clear;
  for (int j = 0; j < std::ssize(z); ++j) {
    dropped_.push_back(panel.sd(j) == 0);
    if (std::abs(z[j]) > 2) clear.push_back(j);
  }
  const Index count = std::ssize(clear);
  Dense<float> x(panel.length(), count), r(std::min(count, block + reach), std::min(count, block));
  for (Index k = 0; k < count; ++k) std::copy_n(panel.column(clear[k]), x.rows(), x.col(k));
  std::vector<int> agreeing(count), conflicting(count);
  for (Index first = 0; first < count; first += block) {
    const Index size = std::min(block, count - first), partners = std::min(block + reach, count - first);
    cross_product(x.view().columns(first, partners), x.view().columns(first, size), r.col(0), r.rows());
    for (Index a = first; a < first + size; ++a) {
      for (Index b = a + 1; b < first + partners; ++b) {
        const double linkage = r(b - first, a - first), za = z[clear[a]], zb = z[clear[b]];
        if (linkage * linkage <= 0.5) continue;
        if (linkage * za * zb > 0) {
          ++agreeing[a], ++agreeing[b];
        } else if (std::abs(za) + std::abs(zb) > 6) {
          ++conflicting[a], ++conflicting[b];
        }
      }
    }
  }
  for (Index k = 0; k < count; ++k) {
    if (conflicting[k] > 0 && conflicting[k] >= agreeing[k])
      dropped_[clear[k]] = true, conflicts.push_back(first_ + clear[k]);
  }
}

void Region::draw(const Panel& panel, const Columns& x, int owner) {
  Expression& expression = expressions[owner];
  const auto is_fixed = [](const Eqtl& eqtl) { return eqtl.signal->alpha[0] == 1 && eqtl.signal->sd[0] == 0; };
  const int usual = expression.contender ? contender_draws : draw_count;
  const int count = std::ranges::all_of(expression.eqtls, is_fixed) ? 1 : usual;
  expression.draws = 0;
  Random random(seed_ + static_cast<std::uint64_t>(expression.tissue), expression.gene);
  std::vector<std::vector<int>> variants(count);
  std::vector<std::vector<double>> weights(count);
  for (const Eqtl& eqtl : expression.eqtls) {
    if (eqtl.probability() <= least_drawn) continue;
    const Signal* signal = eqtl.signal;
    const std::vector<int> places = stratified(eqtl, count, random);
    for (int d = 0; d < count; ++d) {
      if (const int k = places[d]; k >= 0 && holds(signal->variants[k])) {
        const int j = signal->variants[k] - first_;
        // The error takes the mean's sign, so that the draws do not depend on which allele is counted.
        const double error = std::copysign(signal->sd[k], signal->mean[k]) * random.normal();
        variants[d].push_back(j), weights[d].push_back((signal->mean[k] + error) * panel.sd(j));
      }
    }
  }
  const auto is_sound = [&](const std::vector<int>& own) {
    return !own.empty() && std::ranges::none_of(own, [&](int j) { return dropped_[j]; });
  };
  const auto filled = count - std::ranges::count(variants, std::vector<int>());
  expression.conflict = 2 * std::ranges::count_if(variants, is_sound) < filled;
  for (int d = 0; d < count && !expression.conflict; ++d) {
    if (!is_sound(variants[d])) continue;
    const std::vector<float> predicted = x.combine(variants[d], weights[d]);
    const double length = std::sqrt(x.product(predicted.data(), predicted.data()));
    // Weights that cancel in this panel predict nothing but rounding errors.
    if (length <= 1e-3 * std::abs(weights[d][0])) continue;
    for (const double weight : weights[d]) draws_.weights.push_back(static_cast<float>(weight / length));
    draws_.variants.insert(draws_.variants.end(), variants[d].begin(), variants[d].end());
    draws_.starts.push_back(static_cast<int>(draws_.variants.size())), draws_.owners.push_back(owner);
    ++expression.draws;
  }
  expression.share = expression.draws > 0 ? static_cast<double>(filled) / count : 0;
}

double Region::score(const Panel& panel, const Columns& x, const Expression& expression) const {
  std::vector<int> variants;
  std::vector<double> weights;
  double sum = 0;
  for (const auto& [signal, scale] : expression.eqtls) {
    for (std::size_t k = 0; k < signal->variants.size(); ++k) {
      if (const int j = signal->variants[k] - first_; holds(signal->variants[k]) && !dropped_[j]) {
        variants.push_back(j), weights.push_back(scale * signal->alpha[k] * signal->mean[k] * panel.sd(j));
        sum += weights.back() * gwas_->z[first_ + j];
      }
    }
  }
  const std::vector<float> predicted = x.combine(variants, weights);
  return sum / std::sqrt(x.product(predicted.data(), predicted.data()));
}

void Region::set_priors(Problem& problem, const Priors& priors) const {
  for (int j = first_; j < last_; ++j) {
    problem.prior.push_back(dropped_[j - first_] ? 0 : priors.variant + priors.eqtl * eqtl_alpha_[j]);
  }
  for (const int owner : draws_.owners) {
    const Expression& expression = expressions[owner];
    const double factor = priors.gene_factors.empty() ? 1 : priors.gene_factors[expression.gene];
    problem.prior.push_back(priors.tissues[expression.tissue] * factor * expression.share / expression.draws);
  }
  problem.variance_weights = priors.variance_weights;
  problem.noise = {.background = priors.background, .panel_samples = ld_->samples};
}

SlotShares Region::shares_of(const Slot& slot, const Problem& problem, const Priors& priors) const {
  SlotShares own = {0,
                    0,
                    std::vector<double>(expressions.size()),
                    std::vector<double>(expressions.size()),
                    slot.by_variance,
                    slot.effect.probability};
  const Index p = last_ - first_;
  for (Index j = 0; j < p; ++j) {
    const double as_any = problem.prior[j] > 0 ? priors.variant / problem.prior[j] : 0;
    own.variant += slot.alpha[j] * as_any, own.eqtl += slot.alpha[j] * (1 - as_any);
  }
  for (Index d = 0; d < draws_.size(); ++d) {
    own.expression[draws_.owners[d]] += slot.alpha[p + d];
    own.effect[draws_.owners[d]] += slot.alpha[p + d] * slot.shrinkage[p + d] * slot.score[p + d];
  }
  return own;
}

void Region::fit(const Priors& priors, bool last) {
  Panel panel;
  Columns x;
  const auto columns = [&]() -> const Columns& {
    if (x.size() == 0)
      panel = Panel(*ld_, indices_between(first_, last_)), x = Columns(panel, all_below(last_ - first_));
    return x;
  };
  // So many draws are made anew for each fit, since all regions' would take most of the memory.
  const bool has_contenders = std::ranges::any_of(expressions, &Expression::contender);
  if (has_contenders) draw_all(panel, columns());
  Problem problem = {columns, {gwas_->z.begin() + first_, gwas_->z.begin() + last_}, &draws_, {}};
  set_priors(problem, priors);
  SingleEffects model(problem, effects_);
  converged = model.fit();

  const std::vector<Slot> slots = model.slots();
  shares.clear(), effects_.clear(), squared_residuals.clear(), direct.clear();
  for (const Slot& slot : slots) shares.push_back(shares_of(slot, problem, priors)), effects_.push_back(slot.effect);
  for (const double left : model.residual()) squared_residuals.push_back(static_cast<float>(left * left));
  if (last) {
    const FineMapOptions usual;
    for (const Slot& slot : slots) {
      Signal signal = signal_of(slot, problem, usual.coverage, usual.min_purity);
      for (int& variant : signal.variants) variant += first_;
      if (!signal.variants.empty()) direct.push_back(std::move(signal));
    }
    weigh_genes(problem, model.variance());
  }
  if (has_contenders) draws_ = {};
}

// A greedy fit lets one gene absorb two unrelated signals. So each likely gene must beat the best fit without it.
void Region::weigh_genes(const Problem& problem, double variance) {
  std::map<int, double> absent;
  for (const SlotShares& slot : shares) {
    std::map<int, double> alpha;
    for (std::size_t owner = 0; owner < expressions.size(); ++owner) {
      if (expressions[owner].draws > 0) alpha[expressions[owner].gene] += slot.expression[owner];
    }
    for (const auto& [gene, own] : alpha) absent.try_emplace(gene, 1.0).first->second *= std::max(1 - own, 0.0);
  }
  const auto bound_without = [&](int gene, std::span<const Effect> start) {
    Problem rival = problem;
    rival.noise = {.background = variance};
    for (Index d = 0; d < draws_.size(); ++d) {
      if (expressions[draws_.owners[d]].gene == gene) rival.prior[last_ - first_ + d] = 0;
    }
    SingleEffects model(rival, start);
    model.fit();
    return model.bound();
  };
  pips.clear();
  for (const auto& [gene, chance] : absent) {
    const double pip = 1 - chance;
    const double rivals = pip > 0.5 ? std::exp(bound_without(gene, {}) - bound_without(-1, effects_)) : 0;
    pips.emplace_back(gene, pip / (pip + std::max(chance, rivals)));
  }
}

}  // namespace locusnet::finemap
