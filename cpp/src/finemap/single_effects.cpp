#include "finemap/single_effects.hpp"

#include <cmath>
#include <numeric>

#include "runtime/simd.hpp"

namespace locusnet::finemap {
namespace {

constexpr int max_sweeps = 50;
constexpr int pruning_sweeps = 6;  // Later on, a slot at the edge of being a signal would add and drop another forever.
constexpr double settled = 0.01;   // The largest change of a probability.
constexpr double negligible = 1e-6;   // Of a candidate's probability, in the effect.
constexpr double unmoved = 1e-4;      // The squared change of X b, in z, below which the other slots keep the old one.
constexpr double least_alike = 0.5;   // The |r| of two slots' predictions from which either may be spare.
constexpr double least_noise = 1e-6;  // Of the variance. Single precision cannot tell a better fit.
constexpr double clear_gain = 0.25;   // In the bound, whose own error is smaller.
constexpr Index most_compared = 100;

double purity_of(const Columns& x, std::span<const int> members, double least) {
  double purity = 1;
  const auto compare = [&](int a, int b) {
    purity = std::min(purity, std::abs(x.product(x.columns[a], x.columns[b])));
  };
  // The least likely members are the likeliest to fail.
  for (Index i = std::ssize(members) - 1; i > 0 && purity >= least; --i) compare(members[0], members[i]);
  const Index step = (std::ssize(members) + most_compared - 1) / most_compared;
  for (Index i = step; i < std::ssize(members) && purity >= least; i += step) {
    for (Index j = step; j < i; j += step) compare(members[i], members[j]);
  }
  return purity;
}

// With all ties; 0 if even all hold less.
int fewest_holding(std::span<const float> descending, double wanted) {
  double held = 0;
  int size = 0;
  for (; size < std::ssize(descending); held += descending[size++]) {
    if (held >= wanted && descending[size] <= descending[size - 1] * (1 - 1e-3)) break;
  }
  return held >= wanted ? size : 0;
}

}  // namespace

SingleEffects::SingleEffects(const Problem& problem, std::span<const Effect> start)
    : problem_(problem),
      variants_(std::ssize(problem.z)),
      candidates_(variants_ + (problem.draws ? problem.draws->size() : 0)),
      fitted_(variants_) {
  for (Index j = 0; j < variants_; ++j) {
    if (problem.prior[j] > 0) top_squared_ = std::max(top_squared_, problem.z[j] * problem.z[j]);
  }
  for (const Effect& effect : start) set_effect(slots_.emplace_back(), effect);
  if (slots_.empty()) slots_.emplace_back();
}

bool SingleEffects::fit() {
  ++changes_;
  std::vector<double> before = totals();
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    for (std::size_t at = 0; at < slots_.size(); ++at) {
      if (slots_[at].seen != changes_) update(slots_[at]);
      const bool all_strong = std::ranges::all_of(slots_, [](auto& slot) { return slot.effect.probability >= strong; });
      if (all_strong && std::ssize(slots_) < problem_.max_slots) slots_.emplace_back();
    }
    if (sweep < pruning_sweeps) prune();
    const std::vector<double> after = totals();
    if (std::ranges::all_of(slots_, [&](const State& slot) { return slot.seen == changes_; })) return true;
    const auto is_close = [](double a, double b) { return std::abs(a - b) < settled; };
    if (sweep > 0 && std::ranges::equal(before, after, is_close)) return true;
    before = after;
  }
  return false;
}

// Slots are updated one at a time, so two can hold half of one effect each, or one can stay between two causal variants
// after further slots have found those. Only a fit that starts without the spare slot gets out of that.
bool SingleEffects::drop_spare_slots() {
  bool changed = false;
  for (std::size_t at = 0; at < slots_.size();) {
    const bool dropped = try_dropping(at);
    changed |= dropped, at = dropped ? 0 : at + 1;
  }
  return changed;
}

bool SingleEffects::try_dropping(std::size_t at) {
  const State& spare = slots_[at];
  if (spare.effect.variants.empty()) return false;
  const auto is_alike = [&](const State& other) {
    if (&other == &spare || other.effect.variants.empty()) return false;
    const double shared = problem_.columns().product(spare.image.data(), other.image.data());
    return std::abs(shared) >= least_alike * std::sqrt(spare.squares * other.squares);
  };
  if (std::ranges::none_of(slots_, is_alike)) return false;
  SingleEffects rival = *this;
  rival.set_effect(rival.slots_[at], {});
  // The other slots take up what was freed before an empty one is offered it.
  std::erase_if(rival.slots_, [](const State& slot) { return slot.effect.variants.empty(); });
  for (int sweep = 0; sweep < 3; ++sweep) {
    for (State& slot : rival.slots_) rival.update(slot);
  }
  if (!rival.fit() || rival.bound() < bound() + clear_gain) return false;
  slots_ = std::move(rival.slots_), fitted_ = std::move(rival.fitted_), changes_ = rival.changes_;
  return true;
}

// The sum over the slots, but for one, of b'values.
double SingleEffects::sum_with(const State* but, const std::vector<double>& values) const {
  double sum = 0;
  for (const State& slot : slots_) {
    for (std::size_t k = 0; &slot != but && k < slot.effect.variants.size(); ++k) {
      sum += slot.effect.sizes[k] * values[slot.effect.variants[k]];
    }
  }
  return sum;
}

double SingleEffects::variance() const {
  if (problem_.noise.panel_samples == 0) return problem_.noise.background;
  double apart = 0;
  for (const State& slot : slots_) apart += slot.squares;
  const double strongest = std::max({top_squared_, apart, sum_with(nullptr, fitted_)});
  return problem_.noise.background + strongest / problem_.noise.panel_samples;
}

std::vector<double> SingleEffects::residual() const {
  std::vector<double> left = problem_.z;
  axpy(-1, fitted_.data(), left.data(), variants_);
  return left;
}

void SingleEffects::update(State& slot) {
  const Draws* draws = problem_.draws;
  std::vector<double>& u = slot.score = residual();
  if (!slot.fitted.empty()) axpy(1, slot.fitted.data(), u.data(), variants_);
  u.resize(candidates_);
  for (Index d = 0; d < candidates_ - variants_; ++d) {
    for (int k = draws->starts[d]; k < draws->starts[d + 1]; ++k) {
      u[variants_ + d] += draws->weights[k] * u[draws->variants[k]];
    }
  }

  const double df = problem_.noise.df;
  slot.noise = df > 0 ? df - sum_with(&slot, problem_.z) - sum_with(&slot, u) : variance();
  for (const State& other : slots_) slot.noise += df > 0 && &other != &slot ? other.excess : 0;
  slot.noise = std::max(slot.noise, least_noise * df);
  double largest = 0;
  for (Index c = 0; c < candidates_; ++c) largest = std::max(largest, problem_.prior[c] > 0 ? u[c] * u[c] : 0);

  SimdLoops::Evidence evidence = {};
  evidence.power = df / 2;
  double top = 0;
  for (int v = 0; v < 4; ++v) {
    const double k = effect_variances[v] / (effect_variances[v] + (df > 0 ? 1 : slot.noise));
    evidence.shrinkage[v] = k;
    evidence.slope[v] = df > 0 ? k / slot.noise : k / (2 * slot.noise);
    evidence.offset[v] = std::log(problem_.variance_weights[v]) + std::log1p(-k) / 2;
    const double rise = evidence.slope[v] * largest;
    top = std::max(top, evidence.offset[v] + (df > 0 ? -df / 2 * std::log(std::max(1 - rise, evidence.floor)) : rise));
  }
  for (double& offset : evidence.offset) offset -= top;
  slot.alpha.resize(candidates_), slot.shrinkage.resize(candidates_);
  simd->bayes_factors(evidence, u.data(), problem_.prior.data(), candidates_, slot.alpha.data(), slot.shrinkage.data(),
                      slot.by_variance.data());
  const double found = std::reduce(slot.by_variance.begin(), slot.by_variance.end()), total = std::exp(-top) + found;
  for (double& alpha : slot.alpha) alpha *= 1 / total;
  for (double& share : slot.by_variance) share /= total;
  slot.log_evidence = top + std::log(total);

  Effect effect = {found / total, {}, {}};
  double second_moment = 0;
  slot.with_residual = 0;
  if (effect.probability >= 0.5) {
    std::vector<double> b(variants_);
    for (Index c = 0; c < candidates_; ++c) {
      if (slot.alpha[c] < negligible) continue;
      const double mean = slot.shrinkage[c] * u[c], size = slot.alpha[c] * mean;
      second_moment += size * mean, slot.with_residual += size * u[c];
      if (c < variants_) {
        b[c] += size;
        continue;
      }
      for (int k = draws->starts[c - variants_]; k < draws->starts[c - variants_ + 1]; ++k) {
        b[draws->variants[k]] += size * draws->weights[k];
      }
    }
    for (int j = 0; j < variants_; ++j) {
      if (b[j] != 0) effect.variants.push_back(j), effect.sizes.push_back(b[j]);
    }
  }
  set_effect(slot, std::move(effect));
  slot.excess = std::max(second_moment - slot.squares, 0.0);
  slot.seen = changes_;
}

void SingleEffects::set_effect(State& slot, Effect effect) {
  slot.effect.probability = effect.probability;
  if (effect.variants.empty() && slot.effect.variants.empty()) return;
  const Columns& x = problem_.columns();
  std::vector<float> image = x.combine(effect.variants, effect.sizes);
  const double squares = x.product(image.data(), image.data());
  if (!slot.image.empty()) {
    double moved = 0;
    for (Index i = 0; i < x.length; ++i) moved += (image[i] - slot.image[i]) * (image[i] - slot.image[i]);
    if (moved < unmoved) return;
    axpy(-1, slot.fitted.data(), fitted_.data(), variants_);
  }
  slot.fitted = effect.variants.empty() ? std::vector<double>(variants_) : x.products(image.data());
  axpy(1, slot.fitted.data(), fitted_.data(), variants_);
  slot.effect = std::move(effect), slot.image = std::move(image), slot.squares = squares;
  ++changes_;
}

// Keeps the signals, and the likeliest other slot.
void SingleEffects::prune() {
  const auto is_weak = [](const State& slot) { return slot.effect.probability < strong; };
  while (std::ranges::count_if(slots_, is_weak) > 1) {
    const auto weakest =
        std::ranges::min_element(slots_, {}, [](const State& slot) { return slot.effect.probability; });
    set_effect(*weakest, {});
    slots_.erase(weakest);
  }
}

std::vector<double> SingleEffects::totals() const {
  const Draws* draws = problem_.draws;
  std::vector<double> sums(variants_ + (candidates_ > variants_ ? std::ranges::max(draws->owners) + 1 : 0));
  for (const State& slot : slots_) {
    if (slot.alpha.empty()) continue;
    axpy(1, slot.alpha.data(), sums.data(), variants_);
    for (Index c = variants_; c < candidates_; ++c) sums[variants_ + draws->owners[c - variants_]] += slot.alpha[c];
  }
  return sums;
}

double SingleEffects::bound() const {
  if (const double df = problem_.noise.df; df > 0) {
    // The expected log likelihood, less each slot's divergence from its prior.
    const auto log_squares = [&](double squares) { return df / 2 * std::log(std::max(squares, least_noise * df)); };
    double squares = df - 2 * sum_with(nullptr, problem_.z) + sum_with(nullptr, fitted_), bound = 0;
    for (const State& slot : slots_) {
      squares += slot.excess;
      bound += slot.log_evidence + log_squares(slot.noise - 2 * slot.with_residual + slot.squares + slot.excess) -
               log_squares(slot.noise);
    }
    return bound - log_squares(squares);
  }
  const double s2 = variance();
  double bound = (sum_with(nullptr, problem_.z) - sum_with(nullptr, fitted_) / 2) / s2;
  for (const State& slot : slots_) bound += slot.log_evidence + (slot.squares / 2 - slot.with_residual) / s2;
  return bound;
}

std::vector<Slot> SingleEffects::slots() const { return {slots_.begin(), slots_.end()}; }

Signal signal_of(const Slot& slot, const Problem& problem, double coverage, double min_purity) {
  const Index p = std::ssize(problem.z);
  std::vector<double> alpha(slot.alpha.begin(), slot.alpha.begin() + p);
  Signal signal;
  signal.probability = std::min(std::reduce(alpha.begin(), alpha.end()), 1.0);
  // A weak slot is spread over all its variants, and would take most of the memory. So its unlikely variants are
  // thinned, and each that stays stands for those before it.
  const bool is_weak = signal.probability < strong;
  const double least = is_weak ? 1e-3 : 1e-5 * std::min(1.0, 20 * (1 - coverage));
  double passed = least / 2;
  for (int j = 0; j < p; ++j) {
    if (is_weak && alpha[j] < least && (passed += alpha[j]) >= least) passed -= least, alpha[j] = least;
    if (alpha[j] >= least) signal.variants.push_back(j);
  }
  std::ranges::stable_sort(signal.variants, std::greater(), [&](int j) { return static_cast<float>(alpha[j]); });
  for (const int j : signal.variants) {
    const double u = slot.score[j], k = slot.shrinkage[j], df = problem.noise.df;
    const double variance = k * (df > 0 ? std::max(slot.noise - k * u * u, 0.0) / df : slot.noise);
    signal.alpha.push_back(static_cast<float>(alpha[j]));
    signal.mean.push_back(static_cast<float>(k * u));
    signal.sd.push_back(static_cast<float>(std::sqrt(variance)));
  }
  // Effects too small to be found shift the evidence among variants in LD, so a set that holds just its share covers
  // less often than that. Where its purity allows, it leaves out only 0.7 times as much.
  for (const double share : {1 - 0.7 * (1 - coverage), coverage}) {
    const int size = is_weak || signal.set_size > 0 ? 0 : fewest_holding(signal.alpha, share * signal.probability);
    const double purity =
        size > 0 ? purity_of(problem.columns(), std::span(signal.variants).first(size), min_purity) : 0;
    if (size > 0 && purity >= min_purity) signal.set_size = size, signal.purity = purity;
  }
  return signal;
}

}  // namespace locusnet::finemap
