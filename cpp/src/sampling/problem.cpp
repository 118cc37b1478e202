#include "sampling/problem.hpp"

#include <set>
#include <utility>

#include "runtime/require.hpp"
#include "sampling/regression.hpp"
#include "structure/knowledge.hpp"

namespace locusnet::sampling {
namespace {

bool is_positive(double value) { return value > 0 && std::isfinite(value); }

// Whether there are `count` lists, each of at most `longest` different indices below `items`.
bool are_sets(const std::vector<std::vector<int>>& lists, Index count, Index longest, int items) {
  return std::ssize(lists) == count && std::ranges::all_of(lists, [&](const std::vector<int>& list) {
           const auto once = [&](int item) { return item >= 0 && item < items && std::ranges::count(list, item) == 1; };
           return std::ssize(list) <= longest && std::ranges::all_of(list, once);
         });
}

// With `later`, each list's items come after its own number.
bool are_proposal_rates(const std::vector<ProposalRates>& lists, Index count, int items, bool later) {
  for (int list = 0; list < std::ssize(lists); ++list) {
    for (int last = later ? list : -1; const auto& [item, rate] : lists[list]) {
      if (std::exchange(last, item) >= item || item >= items || !is_positive(rate)) return false;
    }
  }
  return std::ssize(lists) == count;
}

bool is_acyclic(const std::vector<std::vector<int>>& parents) {
  const std::vector<int> component = strong_components(parents);
  for (std::size_t gene = 0; gene < parents.size(); ++gene) {
    if (std::ranges::count(parents[gene], component[gene], [&](int parent) { return component[parent]; })) return false;
  }
  return true;
}

PosteriorOptions settled(MatrixView variants, MatrixView genes, PosteriorOptions options) {
  const bool fractional = options.model == PosteriorModel::obfbf, hotspots = options.model == PosteriorModel::ssur;
  const int samples = static_cast<int>(genes.rows - options.covariates);
  require_rows(variants, genes.rows, "the variants");
  require_finite(variants, "the variants"), require_finite(genes, "the genes");
  require(
      genes.cols > 0 && options.covariates >= 0 && options.covariates < genes.rows && samples >= (fractional ? 5 : 2),
      "too few genes or samples");
  require(options.ranks.empty() || (std::ssize(options.ranks) == genes.cols && !fractional && !hotspots),
          "an order needs a DAG model and a rank for every gene");
  require(!options.paper_shape || !options.ranks.empty(), "the paper's prior needs an order");
  require(options.max_parents >= 0 && options.max_parents < most_predictors, "max_parents must be from 0 to 63");
  require(options.max_variants >= 0 && options.burn_in >= 0, "a count is negative");
  require(is_positive(options.visits), "the visits must be finite, and above 0");
  auto& [eqtl_rate, edge_rate, effect_scale, noise_scale] = options.fixed;
  require(eqtl_rate.value_or(1) > 0 && (eqtl_rate.value_or(0) < 1 || (hotspots && eqtl_rate == 1)) &&
              edge_rate.value_or(1) > 0 && edge_rate.value_or(0) < 1,
          "prior rates must be between 0 and 1");
  require(is_positive(effect_scale.value_or(1)) && is_positive(noise_scale.value_or(1)),
          "prior scales must be finite, and above 0");
  std::vector<char> listed(variants.cols);
  const auto is_new = [&](int variant) { return variant >= 0 && variant < variants.cols && !listed[variant]++; };
  for (const auto& members : options.hotspots) {
    require(options.model == PosteriorModel::jdag_entries && !members.empty() && std::ranges::all_of(members, is_new),
            "hotspots must be separate sets of variants, and need the model jdag_entries");
  }

  options.max_variants = std::min(options.max_variants, samples / (fractional ? 5 : 2));
  if (fractional) {
    options.max_parents = std::min(options.max_parents, samples - options.max_variants - 2);
    eqtl_rate = eqtl_rate.value_or(1 / std::max<double>(variants.cols, 2));
    edge_rate = edge_rate.value_or(1 / std::max<double>(genes.cols, 2));
    effect_scale = std::numeric_limits<double>::infinity(), noise_scale = 0;
  } else if (options.model != PosteriorModel::jdag_rows) {
    options.max_variants = std::min(options.max_variants, most_predictors);
  }
  return options;
}

}  // namespace

Problem::Problem(MatrixView g, MatrixView x, const PosteriorOptions& given, const Context& context)
    : genes(x),
      variants(g),
      p(static_cast<int>(x.cols)),
      m(static_cast<int>(g.cols)),
      options(settled(g, x, given)),
      gene_products(x, shares_variants() ? 6000 : 0, context),
      variant_products(g, shares_variants() ? 0 : 3000, context),
      // Among very many genes, a few more random partners find little.
      gene_schedule(options.visits * std::clamp(std::sqrt(200.0 / p), 0.3, 1.0), p),
      variant_schedule(options.visits, m) {}

NodeScore Problem::node_score(double noise_scale, Index variant_count) const {
  const double samples = genes.rows, covariates = options.covariates;
  if (!is(PosteriorModel::obfbf)) {
    return conjugate_score(samples - covariates - options.centred, noise_scale, options.paper_shape,
                           options.max_parents);
  }
  const double training = covariates + 2 + (options.minimal_training ? variant_count : options.max_variants);
  return fractional_score(samples, training, covariates + variant_count, options.max_parents);
}

void require_own(const Problem& problem, const Chain& chain) {
  const int p = problem.p, m = problem.m;
  const PosteriorOptions& options = problem.options;
  const ChainRecord& record = chain.record;
  const Index lists = problem.shares_variants() ? 1 : p;
  const Index hotspots = problem.is(PosteriorModel::ssur) || !options.hotspots.empty();
  require(are_sets(chain.parents, p, options.max_parents, p) &&
              are_sets(chain.variants, lists, options.max_variants, m) &&
              are_proposal_rates(chain.gene_proposals, p, p, true) &&
              are_proposal_rates(chain.variant_proposals, lists, m, false) &&
              (problem.shares_variants() ||
               std::ranges::equal(chain.variants, chain.effects, {}, std::ranges::size, std::ranges::size)) &&
              std::ssize(chain.gene_rates) == hotspots * p && std::ssize(chain.propensities) == hotspots * m &&
              chain.sweeps >= 0 && record.draws == std::max<Index>(chain.sweeps - options.burn_in, 0) &&
              record.presence_stride > 0 && record.draws <= 64.0 * ChainRecord::presence_words * record.presence_stride,
          "the chain belongs to another problem");
  require(is_acyclic(chain.parents), "the chain's graph has a cycle");
  const auto& [eqtl_rate, edge_rate, effect_scale, noise_scale] = chain.hyperparameters;
  const auto finite = [](const auto& values) {
    return std::isfinite(dot(values.data(), values.data(), std::ssize(values)));
  };
  require(eqtl_rate >= 0 && edge_rate >= 0 && effect_scale > 0 && noise_scale >= 0 && finite(chain.gene_rates) &&
              finite(chain.propensities) && std::ranges::all_of(chain.effects, finite),
          "the chain holds a number that is out of range");
}

void require_own(const Problem& problem, std::span<Chain* const> chains) {
  const std::set<const Chain*> distinct(chains.begin(), chains.end());
  require(distinct.size() == chains.size() && !distinct.contains(nullptr), "a chain is null, or given twice");
  for (const Chain* chain : chains) require_own(problem, *chain);
}

}  // namespace locusnet::sampling
