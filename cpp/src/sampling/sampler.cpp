#include <atomic>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "sampling/sweep.hpp"

namespace locusnet {

using sampling::Problem;

PosteriorSampler::PosteriorSampler(MatrixView variants, MatrixView genes, const PosteriorOptions& options,
                                   const Context& context)
    : problem_(std::make_shared<Problem>(variants, genes, options, context)) {}

Chain PosteriorSampler::start(int number) const {
  require(number >= 0, "a chain's number is negative");
  const Problem& problem = *problem_;
  const auto& fixed = problem.options.fixed;
  const double one_variant = 1.0 / std::max(problem.m, 2), one_gene = 1.0 / std::max(problem.p, 2);
  const bool hotspots = problem.is(PosteriorModel::ssur);
  Chain chain;
  chain.number = number;
  chain.hyperparameters = {fixed.eqtl_rate.value_or(hotspots ? 1 : one_variant), fixed.edge_rate.value_or(one_gene),
                           fixed.effect_scale.value_or(1), fixed.noise_scale.value_or(1)};
  chain.parents.resize(problem.p);
  chain.gene_proposals.resize(problem.p);
  chain.variants.resize(problem.shares_variants() ? 1 : problem.p);
  chain.variant_proposals.resize(chain.variants.size());
  if (!problem.shares_variants()) chain.effects.resize(problem.p);
  if (hotspots) chain.gene_rates.assign(problem.p, one_variant), chain.propensities.assign(problem.m, 1);
  if (!problem.options.hotspots.empty()) chain.gene_rates.assign(problem.p, 1), chain.propensities.assign(problem.m, 1);
  return chain;
}

void PosteriorSampler::advance(std::span<Chain* const> chains, Index sweeps, const Context& context) const {
  require_own(*problem_, chains);
  require(sweeps >= 0, "the number of sweeps is negative");
  std::atomic<Index> done = 0;
  Index total = 0;
  for (const Chain* chain : chains) total += std::max<Index>(sweeps - chain->sweeps, 0);
  const Context counted{context.threads, [&](auto...) { report(context, "Sampling", done, total); }};
  parallel_cancellable(counted, std::ssize(chains), [&](Index task, const Context& own) {
    for (sampling::Sweeper sweeper(*problem_, *chains[task]); chains[task]->sweeps < sweeps; ++done) {
      report(own, "", 0, 0);
      sweeper.sweep(own);
    }
  });
}

double PosteriorSampler::log_likelihood(const Chain& chain) const {
  require_own(*problem_, chain);
  Chain copy = chain;
  return sampling::Sweeper(*problem_, copy).log_likelihood();
}

}  // namespace locusnet
