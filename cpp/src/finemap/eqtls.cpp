// Fine-mapping of each gene's eQTLs.
#include <cmath>

#include "finemap/single_effects.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

using namespace finemap;

struct GeneFit {
  std::vector<Signal> signals;
  double proxy_r2 = 1;
  bool converged = true;
};

// The largest r^2 between the variant with the largest |z| and one that may hold an effect.
double best_proxy(const Columns& x, const Problem& problem) {
  const auto best = std::ranges::max_element(problem.z, {}, [](double z) { return z * z; }) - problem.z.begin();
  const bool is_chance = problem.z[best] * problem.z[best] < 2 * std::log(20.0 * x.size());
  if (problem.prior[best] > 0 || is_chance) return 1;
  const std::vector<double> r = x.products(x.columns[best]);
  double r2 = 0;
  for (Index j = 0; j < x.size(); ++j) r2 = std::max(r2, problem.prior[j] > 0 ? r[j] * r[j] : 0);
  return r2;
}

// An effect far beyond the prior's widest variance fits best in several slots. Only the first keeps its set.
void drop_repeated_sets(std::vector<Signal>& signals) {
  const auto holds_lead = [](const Signal& signal, const Signal& other) {
    return std::ranges::count(std::span(signal.variants).first(signal.set_size), other.variants[0]) > 0;
  };
  for (auto later = signals.begin(); later != signals.end(); ++later) {
    const auto repeats = [&](const Signal& earlier) {
      return earlier.set_size > 0 && (holds_lead(earlier, *later) || holds_lead(*later, earlier));
    };
    if (std::any_of(signals.begin(), later, repeats)) later->set_size = 0, later->purity = 0;
  }
}

GeneFit fit_gene(const Panel& panel, const Adjusted& variants, const Adjusted& genes, int gene,
                 std::span<const int> window, const FineMapOptions& options) {
  const Index n = genes.values.rows();
  const double df = static_cast<double>(n - options.covariates - 1);
  const Columns x(panel, window);
  Problem problem = {.columns = [&]() -> const Columns& { return x; }, .z = {}, .prior = {}, .noise = {.df = df}};
  problem.max_slots = static_cast<int>(std::min<double>(options.max_signals, std::max(1.0, df / 4)));
  for (const int j : window) {
    problem.prior.push_back(variants.scale[j] > 0 && (options.usable.empty() || options.usable[j]));
  }
  const auto usable = std::ranges::count(problem.prior, 1.0);
  if (usable == 0 || genes.scale[gene] == 0) return {{}, 0, true};
  for (double& prior : problem.prior) prior *= eqtl_odds / static_cast<double>(usable);
  std::vector<float> y(x.length);
  std::ranges::transform(genes.values.column(gene), y.begin(),
                         [unit = std::sqrt(df / n)](double value) { return static_cast<float>(value * unit); });
  problem.z = x.products(y.data());

  SingleEffects model(problem);
  GeneFit fit = {{}, best_proxy(x, problem), model.fit()};
  fit.converged |= model.drop_spare_slots();
  std::vector<Slot> slots = model.slots();
  std::ranges::stable_sort(slots, std::greater(), &Slot::log_evidence);
  for (const Slot& slot : slots) {
    Signal signal = signal_of(slot, problem, options.coverage, options.min_purity);
    signal.gene = gene;
    for (std::size_t k = 0; k < signal.variants.size(); ++k) {
      const int j = signal.variants[k] = window[signal.variants[k]];
      const auto per_copy = static_cast<float>(genes.scale[gene] / variants.scale[j] / std::sqrt(df));
      signal.mean[k] *= per_copy, signal.sd[k] *= per_copy;
    }
    if (!signal.variants.empty()) fit.signals.push_back(std::move(signal));
  }
  drop_repeated_sets(fit.signals);
  return fit;
}

}  // namespace

FineMap fine_map(const Adjusted& variants, const Adjusted& genes, std::span<const std::vector<int>> candidates,
                 const FineMapOptions& options, const Context& context) {
  const Index n = genes.values.rows(), m = variants.values.cols(), count = genes.values.cols();
  require_rows(variants.values, n, "the variants");
  require(std::ssize(variants.scale) == m && std::ssize(genes.scale) == count, "each column must have a scale");
  require_finite(variants.values, "the variants"), require_finite(genes.values, "the genes");
  require(options.covariates >= 0 && n - options.covariates >= 4, "there must be 4 samples beyond the covariates");
  require(options.max_signals >= 1, "max_signals must be at least 1");
  require(options.coverage > 0 && options.coverage < 1, "coverage must be between 0 and 1");
  require(options.min_purity >= 0 && options.min_purity <= 1, "min_purity must be from 0 to 1");
  require(options.usable.empty() || std::ssize(options.usable) == m, "usable must have a flag for each variant");
  require(candidates.empty() || std::ssize(candidates) == count, "candidates must have a list for each gene");
  for (const std::vector<int>& window : candidates) require_sorted_below(window, m, "the candidates");

  const Panel panel(variants.values, context);
  const std::vector<int> all = all_below(m);
  std::vector<GeneFit> fits(count);
  parallel_for(context, "Fine-mapping", count, [&](Index gene) {
    const std::vector<int>& window = candidates.empty() ? all : candidates[gene];
    fits[gene] = fit_gene(panel, variants, genes, static_cast<int>(gene), window, options);
  });
  FineMap result;
  for (int gene = 0; gene < count; ++gene) {
    std::ranges::move(fits[gene].signals, std::back_inserter(result.signals));
    result.proxy_r2.push_back(fits[gene].proxy_r2);
    if (!fits[gene].converged) result.unconverged.push_back(gene);
  }
  return result;
}

}  // namespace locusnet
