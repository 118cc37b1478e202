#include "sampling/problem.hpp"

#include "runtime/require.hpp"
#include "sampling/regression.hpp"

namespace locusnet::sampling {
namespace {

PosteriorOptions settled(MatrixView genes, MatrixView variants, PosteriorOptions options) {
  const bool fractional = options.model == PosteriorModel::obfbf, hotspots = options.model == PosteriorModel::ssur;
  const int samples = static_cast<int>(genes.rows - options.covariates);
  require(variants.cols == 0 || variants.rows == genes.rows, "genes and variants must have the same rows");
  require(genes.cols > 0 && options.covariates >= 0 && samples >= (fractional ? 5 : 2), "too few genes or samples");
  require(options.ranks.empty() || (std::ssize(options.ranks) == genes.cols && !fractional && !hotspots),
          "an order needs a DAG model and a rank for every gene");
  require(!options.paper_shape || !options.ranks.empty(), "the paper's prior needs an order");
  require(options.most_parents >= 0 && options.most_parents < most_predictors, "most_parents must be from 0 to 63");
  require(options.most_variants >= 0 && options.burn_in >= 0 && options.visits > 0, "a count is negative");
  auto& [eqtl_rate, edge_rate, effect_scale, noise_scale] = options.fixed;
  require(eqtl_rate.value_or(1) > 0 && (eqtl_rate.value_or(0) < 1 || (hotspots && eqtl_rate == 1)) &&
              edge_rate.value_or(1) > 0 && edge_rate.value_or(0) < 1,
          "prior rates must be between 0 and 1");
  require(effect_scale.value_or(1) > 0 && noise_scale.value_or(1) > 0, "prior scales must be above 0");

  options.most_variants = std::min(options.most_variants, samples / (fractional ? 5 : 2));
  if (fractional) {
    options.most_parents = std::min(options.most_parents, samples - options.most_variants - 2);
    eqtl_rate = eqtl_rate.value_or(1 / std::max<double>(variants.cols, 2));
    edge_rate = edge_rate.value_or(1 / std::max<double>(genes.cols, 2));
    effect_scale = std::numeric_limits<double>::infinity(), noise_scale = 0;
  } else if (options.model != PosteriorModel::jdag_rows) {
    options.most_variants = std::min(options.most_variants, most_predictors);
  }
  return options;
}

}  // namespace

Problem::Problem(MatrixView x, MatrixView g, const PosteriorOptions& given, const Context& context)
    : genes(x),
      variants(g),
      p(static_cast<int>(x.cols)),
      m(static_cast<int>(g.cols)),
      options(settled(x, g, given)),
      gene_products(x, shares_variants() ? 6000 : 0, context),
      variant_products(g, shares_variants() ? 0 : 3000, context),
      // Among very many genes, a few more random partners find little.
      gene_schedule(options.visits * std::clamp(std::sqrt(200.0 / p), 0.3, 1.0), p),
      variant_schedule(options.visits, m) {}

NodeScore Problem::node_score(double noise_scale, Index variant_count) const {
  const double samples = genes.rows, covariates = options.covariates;
  if (!is(PosteriorModel::obfbf)) {
    return conjugate_score(samples - covariates - options.centred, noise_scale, options.paper_shape,
                           options.most_parents);
  }
  const double training = covariates + 2 + (options.minimal_training ? variant_count : options.most_variants);
  return fractional_score(samples, training, covariates + variant_count, options.most_parents);
}

}  // namespace locusnet::sampling
