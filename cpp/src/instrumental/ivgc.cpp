// The two methods on columns that are held in memory.
#include "locusnet/ivgc.hpp"

#include <set>

#include "instrumental/select.hpp"
#include "locusnet/adjust.hpp"
#include "locusnet/stepwise.hpp"
#include "regression/tuning.hpp"
#include "runtime/columns.hpp"

namespace locusnet {
namespace {

using namespace instrumental;

IvgcFit as_published(MatrixView variants, MatrixView genes, Column trait, std::span<const Link> graph,
                     std::span<const int> folds, const IvgcOptions& options, std::span<const Candidates> candidates,
                     const Context& context) {
  IvgcFit fit = {std::vector<GeneEffect>(genes.cols)};
  Matrix z(genes.rows, genes.cols, 0);
  Indices testable;
  for (int gene = 0; const LassoFit& first : cross_validate_lasso(variants, genes, folds, {}, candidates, context)) {
    const auto& [columns, coef] = first.lasso;
    for (std::size_t k = 0; k < columns.size(); ++k) axpy(coef[k], variants.col(columns[k]), z.col(gene), genes.rows);
    fit.genes[gene].instruments = columns, fit.genes[gene].group = gene, fit.converged &= first.converged;
    if (!columns.empty()) testable.push_back(gene);
    ++gene;
  }
  fit_penalised(std::move(z), trait, testable, graph, folds, options, fit, context);
  for (const int gene : testable) {
    fit.genes[gene].effect = fit.genes[gene].penalised_effect, fit.genes[gene].selected = fit.genes[gene].effect != 0;
  }
  return fit;
}

// Variants with the same calls count once towards the size of a search.
Genotypes in_memory(MatrixView calls, MatrixView variants, Index genes, Index covariates,
                    std::span<const Candidates> given, const Context& context) {
  const auto distinct = [firsts = first_copies(standardise(calls).values, 1e-9, context)](Indices some) {
    std::set<int> seen;
    std::erase_if(some, [&](int variant) { return !seen.insert(firsts[variant]).second; });
    std::ranges::sort(some);
    return some;
  };
  const Indices all = distinct(all_below(variants.cols));
  std::vector<Candidates> candidates(given.begin(), given.end());
  if (given.empty()) candidates.resize(genes);
  for (Candidates& own : candidates) {
    require_sorted_below(own.cis, variants.cols, "the cis candidates");
    const Index near = std::ssize(distinct(own.cis));
    if (own.cis_count == 0) own.cis_count = near;
    if (own.trans_count == 0 && own.all_trans) own.trans_count = std::ssize(all) - near;
  }
  const auto find_eqtls = [=, &context](const Matrix& targets) {
    std::vector<SparseFit> fits;
    for (StepwiseFit& found : fit_stepwise(variants, targets, covariates, candidates, context)) {
      fits.push_back(std::move(found.fit));
    }
    return fits;
  };
  return {[=](const Indices& some) { return take_columns(variants, some); }, distinct, find_eqtls, all};
}

}  // namespace

IvgcFit fit_ivgc(const IvgcData& data, std::span<const Link> graph, std::span<const int> folds,
                 const IvgcOptions& options, std::span<const Candidates> candidates, const Context& context) {
  const Index n = std::ssize(data.trait), p = data.genes.cols;
  require_rows(data.variants, n, "the variants"), require_rows(data.genes, n, "the genes");
  require_rows(data.covariates, n, "the covariates");
  require(data.variants.cols > 0 && p > 0, "there must be a variant and a gene");
  require_finite(data.genes, "the genes"), require_finite(as_column(data.trait), "the trait");
  validate(graph, p);

  const Matrix basis = covariate_basis({data.covariates.data, n, data.covariates.cols});
  const Indices labels = Folds(folds, n, basis).labels();
  const CrossValidation validation = {all_below(n), basis, labels};
  const auto adjusted = [&](MatrixView part) { return adjust({part.data, n, part.cols}, basis, {}, {}, context); };
  const Adjusted variants = adjusted(data.variants), genes = adjusted(data.genes), y = adjusted(as_column(data.trait));
  require(y.scale[0] > 0, "the trait is constant, or follows from the covariates");
  std::vector<Link> links(graph.begin(), graph.end());
  for (auto& [first, second, weight, sign] : links) {
    if (sign == 0) sign = std::copysign(1.0, product(genes.values.column(first), genes.values.column(second)));
  }

  IvgcFit fit;
  if (options.published) {
    fit = as_published(validation.rotate(variants.values), validation.rotate(genes.values),
                       validation.rotate(y.values).column(0), links, validation.folds, options, candidates, context);
  } else {
    const Index covariates = basis.cols() - 1;
    require(n - covariates >= 10, "there must be at least 10 samples beyond the covariates");
    const Genotypes genotypes = in_memory(data.variants, variants.values, p, covariates, candidates, context);
    const Indices observed(p, static_cast<int>(n));
    const bool cis_only = !candidates.empty() && std::ranges::all_of(candidates, [](const Candidates& own) {
      return !own.all_trans && own.trans.empty();
    });
    const Problem problem = {{genotypes, genes.values, observed, n - covariates, cis_only}, y.values.column(0)};
    fit = select_genes(problem, links, validation, options.shape, context).fit;
  }
  for (Index k = 0; GeneEffect& gene : fit.genes) {
    const double units = y.scale[0] / genes.scale[k++];
    for (double* value : {&gene.effect, &gene.penalised_effect, &gene.iv_effect, &gene.iv_low, &gene.iv_high}) {
      *value *= units;
    }
  }
  return fit;
}

}  // namespace locusnet
