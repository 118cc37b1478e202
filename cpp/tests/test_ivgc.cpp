// IVGC against plain solvers, and on traits that are confounded with genes.
#include <algorithm>
#include <locusnet/adjust.hpp>
#include <locusnet/ivgc.hpp>
#include <numeric>

#include "check.hpp"

using namespace locusnet;

namespace {

using Vector = std::vector<double>;

// Four genes in five have two eQTLs. A hidden factor adds to every third gene, and 1.5 times it to the trait.
struct Study {
  static constexpr Index p = 45;

  Study(Index rows, Index variants, int causal, unsigned seed, double least_eqtl = 0.4, double most_eqtl = 0.9)
      : n(rows), m(variants), g(n * m), x(noise(n * p, 3 * seed)), y(noise(n, 3 * seed + 1)), truth(p) {
    std::mt19937 random(seed);
    const auto uniform = [&](double low, double high) { return low + (high - low) * (random() / 0x1p32); };
    for (Index j = 0; j < m; ++j) {
      const double frequency = uniform(0.1, 0.5);
      for (Index i = 0; i < n; ++i) g[j * n + i] = (uniform(0, 1) < frequency) + (uniform(0, 1) < frequency);
    }
    const Vector hidden = noise(n, 3 * seed + 2);
    std::fill_n(truth.begin(), causal, 0.8);
    for (Index gene = 0; gene < p; ++gene) {
      for (Index k = 0; k < 2 && gene % 5 != 4; ++k) {
        const double effect = uniform(least_eqtl, most_eqtl);
        for (Index i = 0; i < n; ++i) x[gene * n + i] += effect * g[(2 * gene + k) * n + i];
      }
      for (Index i = 0; i < n; ++i) y[i] += truth[gene] * (x[gene * n + i] += (gene % 3 == 0) * hidden[i]);
    }
    for (Index i = 0; i < n; ++i) y[i] += 1.5 * hidden[i];
  }

  IvgcData data() const { return {{g.data(), n, m}, {x.data(), n, p}, y}; }
  IvgcFit fit(const IvgcOptions& options = {}, std::span<const Link> graph = {}) const {
    return fit_ivgc(data(), graph, deal_folds(n), options);
  }
  int selected(const IvgcFit& found, bool causal) const {
    int count = 0;
    for (Index gene = 0; gene < p; ++gene) count += found.genes[gene].selected && (truth[gene] != 0) == causal;
    return count;
  }

  Index n, m;
  Vector g, x, y, truth;
};

double mean_product(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / std::ssize(a);
}

// The coordinate update of Gao (2015), on standardised columns. With no penalty it is least squares.
Vector descend(MatrixView z, std::span<const double> y, double l1 = 0, double l2 = 0,
               std::span<const Link> graph = {}) {
  Vector b(z.cols), left(y.begin(), y.end());
  for (double moved = 1; moved > 1e-12;) {
    moved = 0;
    for (int j = 0; j < z.cols; ++j) {
      double pull = mean_product(z.column(j), left) + b[j], curvature = 1;
      for (const auto& [first, second, weight, sign] : graph) {
        if (first == j || second == j) pull += l2 * weight * sign * b[first + second - j], curvature += l2 * weight;
      }
      const double step = std::copysign(std::max(std::abs(pull) - l1, 0.0), pull) / curvature - b[j];
      for (Index i = 0; i < z.rows; ++i) left[i] -= step * z(i, j);
      b[j] += step, moved = std::max(moved, std::abs(step));
    }
  }
  return b;
}

Adjusted standardised_columns(MatrixView table, std::span<const int> columns) {
  return adjust({table.data, table.rows, table.cols}, covariate_basis({nullptr, table.rows, 0}), {}, columns);
}

void the_second_stage_is_the_published_objective() {
  const Study study(300, 100, 4, 1);
  const Adjusted z = standardise(study.data().genes.columns(0, 12)), y = standardise({study.y.data(), study.n, 1});
  const std::vector<Link> graph = {{0, 1}, {1, 2, 2}, {2, 3}, {5, 6, 1, -1}};
  const SecondStage fit = fit_second_stage(z.values, study.y, graph, deal_folds(study.n), {.published = true});
  const Vector expected =
      descend(z.values, y.values.column(0), fit.penalty * fit.l1_ratio, fit.penalty * (1 - fit.l1_ratio), graph);
  CHECK(fit.l1_ratio < 1 && fit.converged && expected[0] > 0.1);
  for (Index j = 0; j < 12; ++j) CHECK(close(fit.coef[j], expected[j] * y.scale[0], 1e-5));
}

void the_effects_are_two_stage_least_squares_in_the_inputs_units() {
  Study study(1500, 100, 3, 2);
  for (Index i = 0; i < study.n; ++i) study.x[i] = 7 - 100 * study.x[i], study.y[i] *= 0.1;
  const IvgcFit fit = study.fit();
  std::vector<int> selected, instruments;
  for (int gene = 0; gene < Study::p; ++gene) {
    if (!fit.genes[gene].selected) continue;
    selected.push_back(gene);
    std::ranges::copy(fit.genes[gene].instruments, std::back_inserter(instruments));
  }
  CHECK(study.selected(fit, true) == 3);
  CHECK(std::isnan(fit.genes[4].effect) && fit.genes[4].instruments.empty() && fit.genes[44].group == 44);

  const Adjusted g = standardised_columns(study.data().variants, instruments);
  const Adjusted x = standardised_columns(study.data().genes, selected);
  Matrix predicted(study.n, x.values.cols(), 0);
  for (Index k = 0; k < predicted.cols(); ++k) {
    const Vector coef = descend(g.values, x.values.column(k));
    for (Index j = 0; j < g.values.cols(); ++j) {
      for (Index i = 0; i < study.n; ++i) predicted(i, k) += coef[j] * g.values(i, j) * x.scale[k];
    }
  }
  const Adjusted z = standardise(predicted);
  const Vector expected = descend(z.values, study.y);
  for (Index k = 0; k < predicted.cols(); ++k)
    CHECK(close(fit.genes[selected[k]].effect * z.scale[k], expected[k], 1e-7));
  CHECK(fit.genes[0].q < 0.05 && fit.genes[0].iv_low < fit.genes[0].effect &&
        fit.genes[0].effect < fit.genes[0].iv_high);
  CHECK(close(fit.genes[0].effect, -0.8e-3, 0.4e-3) && close(fit.genes[1].effect, 0.08, 0.04));
}

void genes_on_one_eqtl_are_one_finding() {
  Study study(1000, 100, 1, 3, 1, 1.5);
  const Vector own = noise(study.n, 99);
  for (Index i = 0; i < study.n; ++i) study.x[4 * study.n + i] = -study.x[i] + 0.5 * own[i];
  const IvgcFit fit = study.fit();
  CHECK(fit.genes[0].selected && fit.genes[4].selected && fit.genes[4].group == 0);
  CHECK(close(fit.genes[0].effect, 0.4, 0.15) && close(fit.genes[4].effect, -0.4, 0.15));
}

void many_covariates_make_no_noise_look_predictable() {
  int selected = 0;
  for (unsigned seed = 0; seed < 4; ++seed) {
    Study study(80, 100, 0, seed, 2, 3);
    study.y = noise(study.n, 100 + seed);
    const Vector covariates = noise(study.n * 40, 200 + seed);
    IvgcData data = study.data();
    data.covariates = {covariates.data(), study.n, 40};
    for (const bool published : {false, true}) {
      selected += study.selected(fit_ivgc(data, {}, deal_folds(study.n), {.published = published}), false);
    }
  }
  CHECK(selected < 8 * 3);
}

void a_direct_locus_is_found_unless_it_is_a_covariate() {
  Study study(1000, 100, 0, 4);
  for (Index i = 0; i < study.n; ++i) study.y[i] += 2 * study.g[i];
  CHECK(study.fit().direct_variants == std::vector{0});
  IvgcData data = study.data();
  data.covariates = data.variants.columns(0, 1);
  const IvgcFit fit = fit_ivgc(data, {}, deal_folds(study.n));
  CHECK(fit.direct_variants.empty() && !fit.genes[0].selected);
}

// The trait follows the only eQTL of gene 4, and not the rest of it.
void a_direct_locus_passes_for_no_unconfounded_gene() {
  Study study(2000, 100, 0, 8, 1, 1);
  for (Index i = 0; i < study.n; ++i) {
    study.x[4 * study.n + i] += study.g[8 * study.n + i], study.y[i] += 0.5 * study.g[8 * study.n + i];
  }
  const GeneEffect gene = study.fit().genes[4];
  CHECK(gene.p < 1e-3 && gene.q > 0.05 && gene.uncorroborated && !gene.selected && gene.effect == 0);
}

// Two populations differ in their allele frequencies and in the trait.
void population_structure_passes_for_no_gene() {
  Study study(400, 300, 0, 6);
  const Vector shifts = noise(study.m + Study::p, 98);
  for (Index i = 0; i < study.n / 2; ++i) {
    for (Index j = 0; j < study.m; ++j) study.g[j * study.n + i] += 0.4 * shifts[j];
    for (Index gene = 0; gene < Study::p; ++gene) study.x[gene * study.n + i] += shifts[study.m + gene];
    study.y[i] += 4;
  }
  const IvgcFit fit = study.fit();
  CHECK(fit.genotype_pcs == 1 && study.selected(fit, false) == 0);
}

// Every variant acts on the trait directly, the eQTLs too.
void a_polygenic_background_passes_for_no_gene() {
  Study study(1000, 100, 0, 7);
  const Vector direct = noise(study.m, 97);
  for (Index at = 0; at < study.n * study.m; ++at) study.y[at % study.n] += 0.4 * direct[at / study.n] * study.g[at];
  const IvgcFit fit = study.fit();
  CHECK(close(fit.polygenic_share, 0.65, 0.15) && study.selected(fit, false) == 0);
}

void candidates_limit_the_instruments_and_threads_change_nothing() {
  const Study study(600, 100, 3, 5);
  const std::vector<Link> graph = {{0, 1, 1, 0}, {1, 2}, {2, 4}};
  std::vector<Candidates> cis;
  for (int gene = 0; gene < Study::p; ++gene) cis.push_back({.cis = {2 * gene}, .all_trans = false});
  const IvgcFit alone = fit_ivgc(study.data(), graph, deal_folds(study.n), {}, cis);
  const IvgcFit shared = fit_ivgc(study.data(), graph, deal_folds(study.n), {}, cis, {.threads = 3});
  CHECK(alone.genes[1].instruments == std::vector{2} && alone.penalty == shared.penalty);
  for (int gene = 0; gene < 3; ++gene)
    CHECK(alone.genes[gene].effect == shared.genes[gene].effect && alone.genes[gene].q == shared.genes[gene].q);
}

void only_the_published_method_selects_confounded_genes() {
  int by_default = 0, published = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Study study(200, 300, 0, seed);
    by_default += study.selected(study.fit(), false) > 0;
    if (seed < 4) published += study.selected(study.fit({.published = true}), false);
  }
  CHECK(by_default <= 2 && published >= 4 * 4);
}

}  // namespace

int main() {
  the_second_stage_is_the_published_objective();
  the_effects_are_two_stage_least_squares_in_the_inputs_units();
  genes_on_one_eqtl_are_one_finding();
  many_covariates_make_no_noise_look_predictable();
  a_direct_locus_is_found_unless_it_is_a_covariate();
  a_direct_locus_passes_for_no_unconfounded_gene();
  population_structure_passes_for_no_gene();
  a_polygenic_background_passes_for_no_gene();
  candidates_limit_the_instruments_and_threads_change_nothing();
  only_the_published_method_selects_confounded_genes();
  return failures > 0;
}
