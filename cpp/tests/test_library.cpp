// The public interface, as a program without Python uses it.
#include <locusnet/chain.hpp>
#include <locusnet/dag.hpp>
#include <locusnet/joint.hpp>
#include <locusnet/lasso.hpp>
#include <locusnet/pc.hpp>
#include <locusnet/peeling.hpp>
#include <locusnet/scan.hpp>
#include <numeric>
#include <stdexcept>

#include "check.hpp"

using namespace locusnet;

namespace {

constexpr Index n = 403, m = 150;

// Variants 0 and 1 move genes 0 and 1, which both drive gene 2, which drives gene 3.
struct Study {
  Study() {
    auto calls = noise(n * m, 1), x = noise(n * 4, 2);
    for (Index i = 0; i < n; ++i) {
      x[i] += calls[i], x[n + i] -= calls[n + i];
      x[2 * n + i] += 0.7 * (x[i] + x[n + i]);
      x[3 * n + i] += 0.7 * x[2 * n + i];
    }
    variants = adjust({calls.data(), n, m}, basis);
    genes = adjust({x.data(), n, 4}, basis);
  }
  Matrix basis = covariate_basis({nullptr, n, 0});
  Adjusted variants, genes;
};

double mean_product(const double* a, const double* b) { return std::inner_product(a, a + n, b, 0.0) / n; }

void lasso_meets_its_optimality_conditions(const Study& study) {
  std::vector<int> folds(n);
  for (int i = 0; i < n; ++i) folds[i] = i % 5;
  const MatrixView x = study.variants.values, y = study.genes.values;
  const auto fits = cross_validate_lasso(x, y, folds, {}, {}, {.threads = 2});
  for (Index gene = 0; gene < 4; ++gene) {
    const auto& [columns, coef] = fits[gene].lasso;
    std::vector<double> residuals(y.col(gene), y.col(gene) + n);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      for (Index i = 0; i < n; ++i) residuals[i] -= coef[k] * x(i, columns[k]);
    }
    const double penalty = fits[gene].penalties[fits[gene].chosen];
    for (Index j = 0; j < m; ++j) CHECK(std::abs(mean_product(x.col(j), residuals.data())) < penalty + 1e-6);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      CHECK(close(mean_product(x.col(columns[k]), residuals.data()), std::copysign(penalty, coef[k]), 1e-6));
    }
  }
  CHECK(fits[2].strict.columns == std::vector{0, 1});
  CHECK(throws<std::invalid_argument>([&] { cross_validate_lasso(x, y, std::span(folds).first(10)); }));
}

void scan_lists_exactly_the_pairs_past_its_threshold(const Study& study) {
  const auto pairs = scan(study.variants, study.genes, study.basis, 2, 1000);
  auto next = pairs.begin();
  for (int gene = 0; gene < 4; ++gene) {
    for (int variant = 0; variant < m; ++variant) {
      const double r = mean_product(study.variants.values.col(variant), study.genes.values.col(gene));
      const double t = r * std::sqrt((n - 2) / (1 - r * r));
      if (std::abs(t) < 2) continue;
      CHECK(next != pairs.end() && next->gene == gene && next->variant == variant && close(next->effect / next->se, t));
      if (next != pairs.end()) ++next;
    }
  }
  CHECK(next == pairs.end() && pairs.size() > 6);
}

bool is_the_true_graph(const std::vector<Edge>& edges) {
  std::vector<std::pair<int, int>> arrows;
  for (const Edge& edge : edges) arrows.emplace_back(edge.directed() ? edge.source : -1, edge.target);
  return arrows == std::vector<std::pair<int, int>>{{0, 2}, {1, 2}, {2, 3}};
}

void both_searches_find_the_network(const Study& study) {
  const Matrix r = correlation(study.genes.values);
  CHECK(is_the_true_graph(pc(r, n).edges));
  const JointNetwork joint = joint_network(study.variants.values, study.genes.values);
  CHECK(is_the_true_graph(joint.edges) && joint.model == JointModel::propagating && joint.factors.cols() == 0);
  CHECK(joint.eqtls == std::vector<std::vector<int>>{{0}, {1}, {}, {}});
  CHECK(throws<std::invalid_argument>([&] { pc(r, n, {.constraints = {.required = {{0, 1}, {1, 0}}}}); }));
}

void both_dag_searches_agree_and_the_null_pays_for_a_true_arrow(const Study& study) {
  const Matrix r = correlation(study.genes.values);
  const DagProblem problem = {r, 4, n};
  const DagFit exact = best_dag(problem, {.edge_penalty = 10});
  CHECK(exact.parents == std::vector<std::vector<int>>{{}, {}, {0, 1}, {2}});
  CHECK(close(best_dag(problem, {.edge_penalty = 10, .exact = false}).score, exact.score, 1e-6));
  CHECK(bounded_dags(problem, 3, {.edge_penalty = 10}).back().parents == exact.parents);
  const DagContrast fits = contrast_dags(problem, {{2, 3}}, {.edge_penalty = 10, .unpenalised = {{2, 3}, {3, 2}}});
  CHECK(close(fits.alternative.score, exact.score - 10, 1e-6));
  // Turning the arrow round undoes the collider, which costs one more edge less its chance gain.
  CHECK(close(fits.null.score - fits.alternative.score, 8, 2));
  CHECK(throws<std::invalid_argument>([&] { contrast_dags(problem, {{2, 4}}, {}); }));
  CHECK(throws<std::invalid_argument>([&] { peel(r, 5, n, 10); }));
}

void the_summary_averages_the_chains() {
  const auto x = noise(n * 3, 3), g = noise(n * 2, 4);
  const PosteriorSampler sampler({g.data(), n, 2}, {x.data(), n, 3}, {.burn_in = 0});
  Chain first = sampler.start(0), second = sampler.start(1);
  first.sweeps = first.record.draws = 10, second.sweeps = second.record.draws = 20;
  constexpr Index from_0_to_2 = 2, from_2_to_0 = 6, variant_1_on_gene_2 = 5;
  first.record.arrows.cells = {{from_0_to_2, {2}}, {from_2_to_0, {8}}};
  second.record.arrows.cells = {{from_2_to_0, {8}}};
  first.record.compelled.cells = {{from_2_to_0, {1}}};  // Of two tallied draws.
  second.record.effects.cells = {{variant_1_on_gene_2, {10, -5}}};
  const auto [edges, eqtls] = sampler.summarise(std::array{&first, &second});
  CHECK(edges.size() == 1 && edges[0].source == 2 && edges[0].target == 0);
  CHECK(close(edges[0].pip, 0.7) && close(edges[0].pip_range, 0.6) && close(edges[0].arrow_pip, 0.25));
  CHECK(eqtls.size() == 1 && eqtls[0].variant == 1 && eqtls[0].gene == 2);
  CHECK(close(eqtls[0].pip, 0.25) && close(eqtls[0].pip_range, 0.5) && close(eqtls[0].effect, -0.5));
}

}  // namespace

int main() {
  use_given_level();
  const Study study;
  lasso_meets_its_optimality_conditions(study);
  scan_lists_exactly_the_pairs_past_its_threshold(study);
  both_searches_find_the_network(study);
  both_dag_searches_agree_and_the_null_pays_for_a_true_arrow(study);
  the_summary_averages_the_chains();
  return failures > 0;
}
