#include "instrumental/select.hpp"

#include <utility>

#include "locusnet/adjust.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"

namespace locusnet::instrumental {
namespace {

Instruments saved_instruments(const Problem& problem) {
  const MatrixView genes = problem.first.genes;
  return {copy_of(genes), problem.saved_variants, Mask(genes.cols), Mask(genes.cols, true)};
}

// Two-stage least squares on all the selected genes' variants, with the graph's penalty at its cross-validated weight.
void refit(const Scores& scores, std::span<const Link> graph, const CrossValidation& validation, Selection& selection,
           const Context& context) {
  std::vector<GeneEffect>& genes = selection.fit.genes;
  const Indices selected = where(std::ssize(genes), [&](int gene) { return genes[gene].selected; });
  if (selected.empty()) return;
  Indices variants, groups;
  for (const int gene : selected) {
    const Indices& plain = selection.plain.variants[gene];
    std::ranges::copy(plain.empty() ? scores.instruments.variants[gene] : plain, std::back_inserter(variants));
    groups.push_back(genes[gene].group);
  }
  if (variants.empty()) return;
  const Genotypes& genotypes = scores.problem.first.genotypes;
  const Matrix basis = span_of(scores.background.remove(genotypes.load(genotypes.distinct(variants))));
  const Matrix x = scores.background.remove(take_columns(scores.genes, selected));
  const Matrix z = validation.rotate(times(basis, transposed_times(basis, x)));
  const std::vector<double> effects = refit_effects(z, validation.rotate(scores.y).column(0),
                                                    links_among(selected, graph), validation.folds, groups, context);
  for (std::size_t k = 0; k < selected.size(); ++k) genes[selected[k]].effect = effects[k];
}

}  // namespace

Matrix CrossValidation::rotate(MatrixView columns) const {
  return error_contrasts(take_rows(columns, order), basis).values;
}

std::vector<Link> links_among(const Indices& genes, std::span<const Link> graph) {
  const auto place = [&](int gene) { return static_cast<int>(std::ranges::lower_bound(genes, gene) - genes.begin()); };
  std::vector<Link> links;
  for (const auto& [first, second, weight, sign] : graph) {
    if (std::ranges::binary_search(genes, first) && std::ranges::binary_search(genes, second)) {
      links.push_back({place(first), place(second), weight, sign});
    }
  }
  return links;
}

void fit_penalised(Matrix z, Column y, const Indices& allowed, std::span<const Link> graph, std::span<const int> folds,
                   const IvgcOptions& options, IvgcFit& fit, const Context& context) {
  for (const int gene : allowed) fit.genes[gene].effect = fit.genes[gene].penalised_effect = 0;
  Indices usable = allowed;
  std::erase_if(usable, [&](int gene) { return squares(z.column(gene)) <= nothing_left * z.rows(); });
  if (usable.empty()) return;
  z = take_columns(z, usable);
  const SecondStage stage = fit_second_stage(z, y, links_among(usable, graph), folds, options, context);
  fit.penalty = stage.penalty, fit.l1_ratio = stage.l1_ratio, fit.converged &= stage.converged;
  for (std::size_t k = 0; k < usable.size(); ++k) fit.genes[usable[k]].penalised_effect = stage.coef[k];
}

Selection select_genes(const Problem& problem, std::span<const Link> graph, const CrossValidation& validation,
                       Penalty::Shape shape, const Context& context) {
  const Index p = problem.first.genes.cols;
  Selection selection;
  selection.fit.genes.resize(p);
  selection.plain = problem.measured() ? problem.first.plain(problem.trait) : saved_instruments(problem);
  const Instruments& plain = selection.plain;
  if (std::ranges::all_of(plain.variants, &Indices::empty)) {
    for (int gene = 0; gene < p; ++gene) selection.fit.genes[gene].group = gene;
    selection.instruments = plain.copy();
    return selection;
  }

  Scores scores(problem, plain, context);
  Findings found = find(scores, plain, graph, context);
  IvgcFit& fit = selection.fit;
  fit.genes = std::move(found.genes);
  for (Index gene = 0; gene < p; ++gene) fit.genes[gene].instruments = scores.instruments.variants[gene];
  fit.polygenic_share = scores.background.h2, fit.genotype_pcs = scores.background.structure.cols();
  fit.direct_variants = scores.background.direct;

  std::vector<double>& reduced = selection.reduced_trait;
  reduced.assign(scores.fit->residual().begin(), scores.fit->residual().end());
  for (std::size_t k = 0; k < scores.leads.size(); ++k) {
    axpy(scores.fit->coef()[k], scores.z.col(scores.leads[k]), reduced.data(), std::ssize(reduced));
  }
  // The reduced trait has the leads' shares of an effect built in, which would tell against any graph.
  const Matrix y = validation.rotate(graph.empty() ? as_column(reduced) : scores.y);
  const Indices testable = where(p, [&](int gene) { return !std::isnan(fit.genes[gene].p); });
  // Each of these is as large as the expression, and is given up before the next is made.
  scores.x = {};
  Matrix z = take_rows(std::exchange(scores.z, {}), validation.order);
  z = error_contrasts(z, validation.basis).values;
  fit_penalised(std::move(z), y.column(0), testable, graph, validation.folds, {shape}, fit, context);
  refit(scores, graph, validation, selection, context);

  selection.leads = scores.leads, selection.noise = scores.fit->noise(), selection.bars = std::move(found.bars);
  selection.corroborated = std::move(found.corroborated);
  selection.instruments = std::move(scores.instruments), selection.background = std::move(scores.background);
  return selection;
}

}  // namespace locusnet::instrumental
