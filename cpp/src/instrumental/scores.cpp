#include "instrumental/scores.hpp"

#include <array>
#include <set>

#include "instrumental/corroboration.hpp"
#include "instrumental/groups.hpp"
#include "locusnet/expression.hpp"
#include "runtime/columns.hpp"
#include "runtime/distributions.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

// Left at 0, a missing value would inflate the effect.
Matrix with_predictions(const Problem& problem, MatrixView z) {
  if (problem.missing.empty()) return {};
  Matrix genes = copy_of(problem.first.genes);
  for (Index gene = 0; gene < z.cols; ++gene) {
    for (const int row : problem.missing[gene]) genes(row, gene) = z(row, gene);
  }
  return genes;
}

Matrix without_remnants(Matrix z) {
  for (Index gene = 0; gene < z.cols(); ++gene) {
    if (squares(z.column(gene)) < nothing_left * z.rows()) std::fill_n(z.col(gene), z.rows(), 0);
  }
  return z;
}

bool departs_from_normal(Column residual) {
  Matrix standardised = copy_of(as_column(residual));
  standardise_lengths(standardised);
  const int n = static_cast<int>(residual.size());
  return squares(residual) > 0 && normality(standardised, {&n, 1})[0].departs();
}

// With few cases or a skewed trait, a few samples can carry the score of a rare instrument. Its tail is then that of
// residuals drawn afresh from their own distribution.
double tail_for_any_residual(Column residual, Column own, double t) {
  constexpr std::array first = {0};
  return std::exp(saddlepoint_log_p(as_column(residual), as_column(own), first, first, {&t, 1})[0]);
}

}  // namespace

Scores::Scores(const Problem& given_problem, const Instruments& plain, const Context& context)
    : problem(given_problem),
      completed(with_predictions(problem, plain.z)),
      genes(completed.cols() ? completed : problem.first.genes),
      background(Background::fit(problem.first.genotypes, problem.trait, genes, plain.z, problem.df(),
                                 plain.variants_of(all_below(genes.cols)), problem.relationships, context)),
      y(background.remove(as_column(problem.trait))),
      x(background.remove(genes, context)),
      z(without_remnants(background.remove(plain.z, context))),
      terms(y.column(0), x, z, problem.df() - background.basis.cols()),
      parts(terms),
      collinear(collinear_groups(terms, context)),
      adjusted(terms, background.genes, collinear, context),
      hypothesis_of(genes.cols),
      results(genes.cols) {
  const Index p = genes.cols;
  for (Index gene = 0; gene < p; ++gene) r2.push_back(r_squared(plain.z.column(gene), genes.column(gene)));
  // Expression that the trait does not follow would only add its noise to the residual.
  Mask backed(p);
  for (Index gene = 0; gene < p; ++gene) backed[gene] = !problem.measured() || adjusted.p(gene) < level;
  const Terms given = terms.reduced(backed);
  // Generous, with one chance entrant expected: a missed gene would lend its effect to its neighbours.
  leads = given.stepwise(std::vector(p, given.penalty(1)), background.genes, context);
  labels = group_around(leads, given, parts, collinear);
  std::ranges::sort(leads);
  fit.emplace(given, leads);

  std::set<int> leading;
  for (const int lead : leads) leading.insert(labels[lead]);
  hypotheses.push_back({where(p, [&](int gene) { return !leading.contains(labels[gene]); }), leads, {given, leads}});
  for (const int label : leading) {
    Indices others = leads;
    std::erase_if(others, [&](int lead) { return labels[lead] == label; });
    hypotheses.push_back({where(p, [&](int gene) { return labels[gene] == label; }), others, {given, others}});
    for (const int gene : hypotheses.back().genes) hypothesis_of[gene] = static_cast<int>(hypotheses.size()) - 1;
  }

  if (problem.measured()) {
    std::vector<Matrix> weighted;
    for (const Hypothesis& null : hypotheses)
      weighted.push_back(background.whiten(as_column(null.equation.residual())));
    std::vector<Column> residuals;
    for (const int null : hypothesis_of) residuals.push_back(weighted[null].column(0));
    instruments = problem.first.apart_from(residuals, background.structure, plain);
  } else {
    instruments = plain.copy();
  }
  test(given, backed, context);

  // A gene too weakly instrumented for a test of its own still cannot be ruled out of its group.
  Mask has_test(p), in_tested_group(p);
  for (Index gene = 0; gene < p; ++gene) has_test[labels[gene]] |= !std::isnan(results[gene].p);
  for (Index gene = 0; gene < p; ++gene) in_tested_group[gene] = has_test[labels[gene]];
  instruments.borrow(plain, in_tested_group);
  check_agreement(plain, backed, context);
}

Matrix Scores::tested(Index first, Index count) const {
  return without_remnants(background.remove(instruments.z.view().columns(first, count)));
}

void Scores::test(const Terms& given, const Mask& backed, const Context& context) {
  const std::vector<Indices> neighbours = ld_neighbours(z, labels, leads, backed, context);
  Mask departs;
  for (const Hypothesis& null : hypotheses) departs.push_back(departs_from_normal(null.equation.residual()));
  std::vector<double> critical;  // By the number of terms.
  for (Index count = 0; count <= std::ssize(leads) + most_neighbours; ++count)
    critical.push_back(t_critical(level, terms.df - count));

  parallel_blocks(context, "Testing genes", genes.cols, 256, [&](Index first, Index count) {
    const Matrix block = tested(first, count);
    for (Index gene = first; gene < first + count; ++gene) {
      const auto& [members, others, equation] = hypotheses[hypothesis_of[gene]];
      const Column whole = block.column(gene - first);
      GeneEffect& result = results[gene];
      const double t = equation.score(equation.partialled(whole));
      if (std::isnan(t)) continue;
      result.p = t_two_sided(t, equation.df_left());
      double widening = 1;
      if (departs[hypothesis_of[gene]] && std::abs(t) > 2) {
        const double exact = tail_for_any_residual(equation.residual(), equation.partialled(whole), t);
        if (exact > result.p) result.p = exact, widening = std::abs(t) / t_critical(exact, equation.df_left());
      }

      const double error = problem.measured() ? 0 : problem.saved_variance[gene];
      const auto estimate = [&](const Equation& beside) {
        const std::vector<double> own = beside.partialled(whole);
        const double bar = widening * critical[terms.df - beside.df_left()];
        const auto [effect, low, high] = beside.estimate(x.column(gene), own, bar, error);
        if (std::isfinite(low) || std::isnan(result.iv_effect)) result.iv_effect = effect;
        result.iv_low = low, result.iv_high = high;
        const double strength =
            error > 0 ? squares(own) / squares(whole) / error : beside.strength(x.column(gene), own);
        result.conditional_f = strength / instruments.variants[gene].size();
      };
      estimate(equation);
      if (neighbours[gene].empty()) continue;
      std::set<int> beside(others.begin(), others.end());
      beside.insert(neighbours[gene].begin(), neighbours[gene].end());
      estimate(Equation(given, Indices(beside.begin(), beside.end())));
    }
  });
}

// Variants with direct effects are left in the trait here, since they are what is looked for.
void Scores::check_agreement(const Instruments& plain, const Mask& backed, const Context& context) {
  const Indices several = where(genes.cols, [&](int gene) { return instruments.variants[gene].size() > 1; });
  const Matrix trait = background.whiten(as_column(problem.trait));
  std::vector<Equation> equations;
  for (const Hypothesis& null : hypotheses) {
    const Matrix own = background.whiten(take_columns(plain.z, null.others));
    const Matrix measured = background.whiten(take_columns(genes, null.others));
    Mask is_backed;
    for (const int lead : null.others) is_backed.push_back(backed[lead]);
    equations.emplace_back(Terms(trait.column(0), measured, own, problem.df()).reduced(is_backed),
                           all_below(own.cols()));
  }
  for (std::size_t first = 0; first < several.size(); first += 1000) {
    const auto some = std::span(several).subspan(first, std::min<std::size_t>(1000, several.size() - first));
    Indices wanted;
    for (const int gene : some) std::ranges::copy(instruments.variants[gene], std::back_inserter(wanted));
    const Matrix calls = background.whiten(problem.first.genotypes.load(wanted), context);
    const Matrix white = background.whiten(take_columns(genes, some), context);
    for (Index k = 0, next = 0; const int gene : some) {
      const Index count = std::ssize(instruments.variants[gene]);
      results[gene].pleiotropy_p =
          disagreement_p(equations[hypothesis_of[gene]], white.column(k++), calls.view().columns(next, count),
                         problem.measured() ? 0 : problem.saved_variance[gene]);
      next += count;
    }
  }
}

}  // namespace locusnet::instrumental
