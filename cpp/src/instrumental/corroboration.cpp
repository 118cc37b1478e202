#include "instrumental/corroboration.hpp"

#include "instrumental/background.hpp"
#include "instrumental/groups.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/distributions.hpp"
#include "runtime/eigendecomposition.hpp"
#include "runtime/log_sum_exp.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double typical_effect = 0.4;  // Of a cause, in standard deviations of the trait for one of the gene.
constexpr double spare_level = 0.1;     // The share of the level that each of two lesser tests takes.
// A direct variant may well be some gene's eQTL, so that a perfect fit counts for no more than this Bayes factor.
constexpr double most_for_one_locus = 4;

}  // namespace

std::vector<double> log_prior_of_genes(Column r2, double share) {
  std::vector<double> logs(r2.size(), -HUGE_VAL);
  for (std::size_t gene = 0; gene < r2.size(); ++gene) {
    if (r2[gene] > 0) logs[gene] = -(std::log(r2[gene]) + share / r2[gene] / (typical_effect * typical_effect)) / 2;
  }
  const double total = log_sum_exp(logs);
  for (double& value : logs) value -= total;
  return logs;
}

// The Bayes factors of all genes have a sum whose mean is 1 if a variant acts directly. So they may weight the genes'
// p-values, which are independent of them, and the smallest result needs no further correction within a locus.
double corroboration_p(const Terms& terms, const Equation& equation, const OwnEvidence* own,
                       const AdjustedScores& adjusted, Column r2, const Locus& locus) {
  const Index gene = locus.gene;
  if (!(r2[gene] > 0) || locus.variants.cols == 0) return 1;
  const auto log_likelihood = [&](Column z) { return evidence(equation.score_of(z), equation.df_left()) / 2; };
  std::vector<double> of_variants, of_eqtls;
  for (Index k = 0; k < locus.variants.cols; ++k) of_variants.push_back(log_likelihood(locus.variants.column(k)));
  const double best = std::ranges::max(of_variants), anywhere = log_sum_exp(of_variants) - std::log(locus.all_variants);

  const double t = equation.score_of(terms.z[gene]), of_gene = log_likelihood(locus.instrument);
  const std::vector<double> prior = log_prior_of_genes(r2, t * t / terms.df);
  for (Index other = 0; other < terms.size(); ++other) {
    if (other == gene || (r2[other] > 0 && r_squared(terms.z[gene], terms.z[other]) >= linked_r2)) {
      of_eqtls.push_back(prior[other] + std::min(log_likelihood(terms.z[other]), best));
    }
  }
  const double direct = std::max(anywhere, log_sum_exp(of_eqtls) - std::log(most_for_one_locus));
  const double by_fit = std::exp(direct - prior[gene] - of_gene);
  if (!own) return std::min(by_fit, 1.0);

  // A gene that its eQTL all but determines has no variation of its own to show, but few genes are like that.
  const double as_strong = std::ranges::count_if(r2, [&](double other) { return other >= r2[gene] - 1e-9; });
  const double by_strength = as_strong * std::exp(anywhere - of_gene) / spare_level;
  // A confounder of most genes widens the null, and can turn a cause's own variation round. Adjusting undoes that.
  const double by_own =
      std::min(own->p(gene, t) / (1 - 2 * spare_level), own->adjusted_p(adjusted, gene, t) / spare_level);
  return std::min({by_fit * by_own / locus.not_reacting, by_strength, 1.0});
}

double predicted_effect_p(const Terms& terms, const Equation& equation, const OwnEvidence& own, Index gene,
                          double effect) {
  const std::vector<double> instrument = equation.partialled(terms.z[gene]);
  if (squares(instrument) == 0) return 1;
  const double expected =
      effect * product(instrument, terms.x[gene]) / std::sqrt(squares(instrument)) / equation.noise();
  const double t = equation.score(instrument);
  const double factor = normal_density(t - expected, 1 + expected * expected / 9) / normal_density(t, 1);
  return std::fmin(own.p(gene, expected) / std::min(factor, most_for_one_locus), 1);
}

double against_reaction(Column trait, Column gene, Column instrument, MatrixView other_loci, Index df) {
  if (other_loci.cols == 0) return 1;
  Matrix columns = side_by_side(side_by_side(as_column(trait), as_column(gene)), other_loci);
  residualise(span_of(as_column(instrument)), columns);
  const Column y = columns.column(0), part = columns.column(1);
  const Matrix loci = span_of(columns.view().columns(2, other_loci.cols));
  if (loci.cols() == 0) return 1;
  const Matrix genetic = times(loci, transposed_times(loci, as_column(y)));
  // A z-score whose mean is 0 for a cause, and `expected` for a gene that reacts.
  const double z = correlation(part, genetic.column(0)) * std::sqrt(df);
  const double expected = correlation(part, y) * correlation(genetic.column(0), y) * std::sqrt(df);
  // Never 0, since other loci may act through the gene too.
  return std::clamp(2 / (1 + std::exp(expected * (z - expected / 2))), 0.05, 1.0);
}

double disagreement_p(const Equation& equation, Column gene, MatrixView variants, double first_stage_variance) {
  const Matrix axes = span_of(equation.partialled(variants));
  const std::vector<double> x = equation.unexplained(gene);
  const double r2 = r_squared(equation.residual(), x), k = axes.cols(), df = equation.df_left() - k;
  if (k < 2 || df < 1 || !(r2 < 1 - 1e-12) || !(equation.squares() * squares(x) > 0)) return NAN;
  Matrix both = side_by_side(as_column(equation.residual()), as_column(x));
  orthonormalise(both);
  const Matrix cosines = transposed_times(axes, both);
  const double least = std::max(Eigendecomposition(transposed_times(cosines, cosines), false).values[0], 0.0);
  const double f = least / std::max(1 - least, nothing_left) * df / (k - 1);
  return f_above(f / (1 + df * r2 / (1 - r2) * first_stage_variance), k - 1, df);
}

}  // namespace locusnet::instrumental
