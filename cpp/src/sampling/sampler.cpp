#include <atomic>
#include <thread>

#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "sampling/sweep.hpp"

namespace locusnet {
namespace {

using sampling::Problem;

void require_own(const Problem& problem, const Chain& chain) {
  const auto fits = [](const auto& lists, Index count, Index longest, int items, auto item_of) {
    const auto known = [&](int item) { return item >= 0 && item < items; };
    return std::ssize(lists) == count && std::ranges::all_of(lists, [&](const auto& list) {
             return std::ssize(list) <= longest && std::ranges::all_of(list, known, item_of);
           });
  };
  const auto& [p, m, options] = std::tie(problem.p, problem.m, problem.options);
  const Index lists = problem.shares_variants() ? 1 : p, hotspots = problem.is(PosteriorModel::ssur);
  require(fits(chain.parents, p, options.most_parents, p, std::identity()) &&
              fits(chain.variants, lists, options.most_variants, m, std::identity()) &&
              fits(chain.favourite_genes, p, p, p, &Favourite::item) &&
              fits(chain.favourite_variants, lists, m, m, &Favourite::item) &&
              (problem.shares_variants() ||
               std::ranges::equal(chain.variants, chain.effects, {}, std::ranges::size, std::ranges::size)) &&
              std::ssize(chain.gene_rates) == hotspots * p && std::ssize(chain.propensities) == hotspots * m &&
              chain.record.draws == std::max<Index>(chain.sweeps - options.burn_in, 0) &&
              chain.record.presence_stride > 0,
          "the chain belongs to another problem");
}

struct Stopped {};

}  // namespace

PosteriorSampler::PosteriorSampler(MatrixView genes, MatrixView variants, const PosteriorOptions& options,
                                   const Context& context)
    : problem_(std::make_shared<Problem>(genes, variants, options, context)) {}

Chain PosteriorSampler::start(int number) const {
  const Problem& problem = *problem_;
  const auto& fixed = problem.options.fixed;
  const double one_variant = 1.0 / std::max(problem.m, 2), one_gene = 1.0 / std::max(problem.p, 2);
  const bool hotspots = problem.is(PosteriorModel::ssur);
  Chain chain;
  chain.number = number;
  chain.hyperparameters = {fixed.eqtl_rate.value_or(hotspots ? 1 : one_variant), fixed.edge_rate.value_or(one_gene),
                           fixed.effect_scale.value_or(1), fixed.noise_scale.value_or(1)};
  chain.parents.resize(problem.p);
  chain.favourite_genes.resize(problem.p);
  chain.variants.resize(problem.shares_variants() ? 1 : problem.p);
  chain.favourite_variants.resize(chain.variants.size());
  if (!problem.shares_variants()) chain.effects.resize(problem.p);
  if (hotspots) chain.gene_rates.assign(problem.p, one_variant), chain.propensities.assign(problem.m, 1);
  return chain;
}

void PosteriorSampler::advance(std::span<Chain* const> chains, Index sweeps, const Context& context) const {
  std::atomic<Index> done = 0;
  Index total = 0;
  for (const Chain* chain : chains) {
    require_own(*problem_, *chain);
    total += std::max<Index>(sweeps - chain->sweeps, 0);
  }
  // A chain is a long task. The calling thread reports from within its own, and stops the others if it is cancelled.
  std::atomic<bool> stopping = false;
  const auto poll = [&, caller = std::this_thread::get_id()](std::string_view, Index, Index) {
    if (stopping) throw Stopped();
    if (std::this_thread::get_id() == caller) report(context, "Sampling", done, total);
  };
  const Context inner{1, poll};
  parallel_for({context.threads}, "", std::ssize(chains), [&](Index task) {
    try {
      for (sampling::Sweeper sweeper(*problem_, *chains[task]); chains[task]->sweeps < sweeps; ++done) {
        poll("", 0, 0);
        sweeper.sweep(inner);
      }
    } catch (const Stopped&) {
    } catch (...) {
      stopping = true;
      throw;
    }
  });
}

double PosteriorSampler::log_likelihood(const Chain& chain) const {
  require_own(*problem_, chain);
  Chain copy = chain;
  return sampling::Sweeper(*problem_, copy).log_likelihood();
}

}  // namespace locusnet
