#include "locusnet/ivgc.hpp"

#include <limits>
#include <numeric>

#include "covariance/background.hpp"
#include "locusnet/adjust.hpp"
#include "locusnet/regress.hpp"
#include "locusnet/stepwise.hpp"
#include "regression/ebic_selection.hpp"
#include "regression/tuning.hpp"
#include "runtime/columns.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inseparable_r2 = 0.9;
constexpr int most_rounds = 8;

// Standardised, and on the rows that the covariates leave free.
struct Study {
  MatrixView variants, genes;
  std::span<const double> trait;
  std::span<const int> folds;
};

struct FirstStage {
  std::vector<SparseFit> fits;  // On all rows.
  Matrix z;                     // The predicted expression that the second stage sees.
};

void sort_distinct(std::vector<int>& indices) {
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
}

int index_in(std::span<const int> sorted, int index) {
  return static_cast<int>(std::ranges::lower_bound(sorted, index) - sorted.begin());
}

Matrix predicted_expression(MatrixView variants, std::span<const SparseFit> fits) {
  Matrix predicted(variants.rows, std::ssize(fits));
  Combination<double> sum;
  for (Index gene = 0; const SparseFit& fit : fits) {
    for (std::size_t k = 0; k < fit.columns.size(); ++k) sum.add(fit.coef[k], variants.col(fit.columns[k]));
    sum.evaluate(nullptr, predicted.col(gene++), variants.rows);
  }
  return predicted;
}

FirstStage by_lasso(const Study& study, std::span<const Candidates> candidates, bool& converged,
                    const Context& context) {
  FirstStage stage;
  for (LassoFit& fit : cross_validate_lasso(study.variants, study.genes, study.folds, {}, candidates, context)) {
    stage.fits.push_back(std::move(fit.lasso));
    converged &= fit.converged;
  }
  stage.z = predicted_expression(study.variants, stage.fits);
  return stage;
}

// A gene's shortlist as candidates among the `listed` variants, at the penalties of the whole search.
Candidates shortlisted(const StepwiseFit& found, const Candidates& whole, std::span<const int> listed, Index variants) {
  const Index cis = std::ssize(whole.cis), trans = whole.all_trans ? variants - cis : std::ssize(whole.trans);
  Candidates own = {.all_trans = false,
                    .cis_count = count_or(whole.cis_count, cis),
                    .trans_count = count_or(whole.trans_count, trans)};
  if (found.fit.columns.empty()) return own;
  for (const int variant : found.shortlist) {
    (std::ranges::binary_search(whole.cis, variant) ? own.cis : own.trans).push_back(index_in(listed, variant));
  }
  return own;
}

// A variant that barely passes has caught some of the confounder, in the rows that chose and weighted it.
FirstStage cross_fitted(const Study& study, std::span<const Candidates> candidates, const Context& context) {
  const auto whole = fit_stepwise(study.variants, study.genes, 0, candidates, context);
  FirstStage stage = {{}, Matrix(study.genes.rows, study.genes.cols)};
  std::vector<int> listed;
  for (const StepwiseFit& found : whole) {
    stage.fits.push_back(found.fit);
    if (!found.fit.columns.empty()) listed.insert(listed.end(), found.shortlist.begin(), found.shortlist.end());
  }
  sort_distinct(listed);
  const Matrix variants = take_columns(study.variants, listed);
  std::vector<Candidates> lists;
  for (const StepwiseFit& found : whole) {
    const Candidates& own = candidates.empty() ? Candidates() : candidates[lists.size()];
    lists.push_back(shortlisted(found, own, listed, study.variants.cols));
  }

  const auto centred = [](MatrixView matrix, std::span<const int> rows) {
    Matrix part = take_rows(matrix, rows);
    for (Index j = 0; j < part.cols(); ++j) centre(part.col(j), part.rows());
    return part;
  };
  for (int fold = 0, last = std::ranges::max(study.folds); fold <= last; ++fold) {
    std::vector<int> training, held;
    for (int row = 0; row < variants.rows(); ++row) (study.folds[row] == fold ? held : training).push_back(row);
    std::vector<SparseFit> fits;
    const Matrix x = centred(variants, training), y = centred(study.genes, training);
    for (StepwiseFit& found : fit_stepwise(x, y, 0, lists, context)) fits.push_back(std::move(found.fit));
    const Matrix predicted = predicted_expression(take_rows(variants, held), fits);
    for (Index gene = 0; gene < predicted.cols(); ++gene) {
      for (Index i = 0; i < predicted.rows(); ++i) stage.z(held[i], gene) = predicted(i, gene);
    }
  }
  return stage;
}

// The links between these ascending genes, reindexed, and with their signs filled in.
std::vector<Link> links_among(std::span<const int> members, std::span<const Link> graph, MatrixView genes) {
  std::vector<Link> links;
  for (auto [first, second, weight, sign] : graph) {
    if (!std::ranges::binary_search(members, first) || !std::ranges::binary_search(members, second)) continue;
    if (sign == 0) sign = std::copysign(1.0, dot(genes.col(first), genes.col(second), genes.rows));
    links.push_back({index_in(members, first), index_in(members, second), weight, sign});
  }
  return links;
}

// Selects the genes that the data cannot tell from a selected one, and gives them all one group.
void join_groups(MatrixView predicted, std::span<const int> testable, std::vector<GeneEffect>& genes) {
  const auto product = [&](int a, int b) { return dot(predicted.col(a), predicted.col(b), predicted.rows); };
  std::vector<int> leads;
  std::ranges::copy_if(testable, std::back_inserter(leads), [&](int gene) { return genes[gene].selected; });
  for (const int gene : testable) {
    for (const int lead : leads) {
      if (std::pow(product(gene, lead), 2) < inseparable_r2 * product(gene, gene) * product(lead, lead)) continue;
      genes[gene].selected = true;
      const auto [kept, gone] = std::minmax({genes[gene].group, genes[lead].group});
      for (GeneEffect& other : genes) other.group = other.group == gone ? kept : other.group;
    }
  }
}

// A direct locus beside a gene's eQTL makes the trait follow the gene's predicted expression, but not the rest of it.
void corroborate(const Study& study, MatrixView predicted, const Background& background,
                 std::vector<GeneEffect>& genes) {
  std::vector<int> selected;
  for (int gene = 0; gene < std::ssize(genes); ++gene) {
    if (genes[gene].selected) selected.push_back(gene);
  }
  const int count = static_cast<int>(selected.size());
  Matrix data(predicted.rows, 2 * count + 1);
  double* next = data.col(0);
  for (const Matrix& block : {background.whitened(predicted, selected), background.whitened(study.genes, selected),
                              background.whitened(as_column(study.trait), std::array{0})}) {
    next = std::copy_n(block.col(0), block.rows() * block.cols(), next);
  }
  Equation equation = {2 * count, std::vector<int>(2 * count)};
  std::iota(equation.predictors.begin(), equation.predictors.end(), 0);
  const Estimates fit = regress(data, {&equation, 1}, 1)[0];
  std::vector<char> backed(genes.size(), false);
  for (int k = 0; k < count; ++k) {
    backed[genes[selected[k]].group] |= two_sided_p(std::abs(fit.coef[count + k] / fit.se[count + k])) < 0.05;
  }
  for (const int gene : selected) {
    if (!backed[genes[gene].group])
      genes[gene].selected = false, genes[gene].uncorroborated = true, genes[gene].effect = 0;
  }
}

void refit_selected(const Study& study, std::span<const Link> graph, const Background& background,
                    std::vector<GeneEffect>& genes, const Context& context) {
  std::vector<int> selected, groups, instruments;
  for (int gene = 0; gene < std::ssize(genes); ++gene) {
    if (!genes[gene].selected) continue;
    selected.push_back(gene), groups.push_back(genes[gene].group);
    std::ranges::copy(genes[gene].instruments, std::back_inserter(instruments));
  }
  if (selected.empty()) return;
  sort_distinct(instruments);
  const Matrix basis = covariate_basis(background.whitened(study.variants, instruments));
  Matrix z = background.whitened(study.genes, selected);
  for (Index k = 0; k < z.cols(); ++k) {
    std::vector<double> left(z.col(k), z.col(k + 1));
    project_out(basis, left.data());
    axpy(-1, left.data(), z.col(k), z.rows());
  }
  const Matrix y = background.whitened(as_column(study.trait), std::array{0});
  const auto links = links_among(selected, graph, study.genes);
  const std::vector<double> effects = refit_effects(z, y.column(0), links, study.folds, groups, context);
  for (Index k = 0; k < z.cols(); ++k) genes[selected[k]].effect = effects[k];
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
  const Folds free(folds, n, basis);
  const auto adjusted = [&](MatrixView part) {
    Adjusted columns = adjust({part.data, n, part.cols}, basis, {}, {}, context);
    if (free.adjusted()) columns.values = error_contrasts(columns.values, basis).values;
    return columns;
  };
  const Adjusted variants = adjusted(data.variants), genes = adjusted(data.genes), y = adjusted(as_column(data.trait));
  require(y.scale[0] > 0, "the trait is constant, or follows from the covariates");
  const std::vector<int> labels = free.labels();
  const Study study = {variants.values, genes.values, y.values.column(0), labels};

  IvgcFit fit = {std::vector<GeneEffect>(p), nan};
  const FirstStage first = options.published ? by_lasso(study, candidates, fit.converged, context)
                                             : cross_fitted(study, candidates, context);
  std::vector<int> testable;
  for (int gene = 0; gene < p; ++gene) {
    fit.genes[gene] = {nan, nan, false, false, gene, first.fits[gene].columns};
    if (dot(first.z.col(gene), first.z.col(gene), free.rows()) > 1e-9 * n) testable.push_back(gene);
  }
  if (testable.empty()) return fit;

  const std::vector<Link> links = links_among(testable, graph, study.genes);
  const auto select = [&](MatrixView z, std::span<const double> trait) {
    const SecondStage second = fit_second_stage(z, trait, links, labels, options, context);
    fit.penalty = second.penalty, fit.l1_ratio = second.l1_ratio, fit.converged &= second.converged;
    std::vector<int> chosen;
    for (int k = 0; k < z.cols; ++k) {
      GeneEffect& gene = fit.genes[testable[k]];
      gene.effect = gene.penalised_effect = second.coef[k];
      gene.selected = second.coef[k] != 0;
      if (gene.selected) chosen.push_back(testable[k]);
    }
    return chosen;
  };
  std::vector<int> selected = select(take_columns(first.z, testable), study.trait);
  if (!options.published) {
    const Matrix predicted = predicted_expression(study.variants, first.fits);
    Background background(study.variants, context);
    // False genes hide some of the background that they stand in for, so it grows as they go.
    for (int round = 0; round < most_rounds; ++round) {
      if (!background.grow(study.trait, take_columns(predicted, selected))) break;
      const Matrix trait = background.whitened(y.values, std::array{0});
      selected = select(background.whitened(first.z, testable), trait.column(0));
    }
    fit.polygenic_share = background.h2(), fit.genotype_pcs = background.genotype_pcs();
    join_groups(predicted, testable, fit.genes);
    corroborate(study, predicted, background, fit.genes);
    refit_selected(study, graph, background, fit.genes, context);
  }
  for (const int gene : testable) {
    const double units = y.scale[0] / genes.scale[gene];
    fit.genes[gene].effect *= units, fit.genes[gene].penalised_effect *= units;
  }
  return fit;
}

}  // namespace locusnet
