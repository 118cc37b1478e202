// Score tests of genotype-by-covariate interactions, with a variance that allows each sample its own.
#include <atomic>
#include <cmath>

#include "locusnet/scan.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr Index genes_at_once = 32, variants_at_once = 256, neighbours = 30;

// For each variant g, with w its interaction free of g and a = w^2 / (1 - leverage).
struct Terms {
  Matrix w, a, a_g;
  std::vector<double> squares, a_g_g;
  std::vector<double> nearest;  // The largest |r| of w with that of one of the variants just before.
};

Terms terms_of(MatrixView g, MatrixView products, MatrixView basis, const Context& context) {
  const Index n = g.rows, m = g.cols;
  std::vector<double> leverage(n), zeros(m);
  for (Index k = 0; k < basis.cols; ++k) {
    for (Index i = 0; i < n; ++i) leverage[i] += basis(i, k) * basis(i, k);
  }
  Terms terms = {copy_of(products), Matrix(n, m), Matrix(n, m), zeros, zeros, zeros};
  parallel_blocks(context, "", m, variants_at_once, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      double* w = terms.w.col(j);
      axpy(-dot(w, g.col(j), n) / n, g.col(j), w, n);
      if (const double squares = dot(w, w, n); squares > 1e-8 * n) terms.squares[j] = squares;
      for (Index i = 0; i < n; ++i) {
        terms.a(i, j) = w[i] * w[i] / std::max(1 - leverage[i] - g(i, j) * g(i, j) / n, 0.05);
        terms.a_g(i, j) = terms.a(i, j) * g(i, j);
      }
      terms.a_g_g[j] = dot(terms.a_g.col(j), g.col(j), n);
    }
  });
  parallel_blocks(context, "", m, variants_at_once, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      for (Index k = std::max<Index>(j - neighbours, 0); k < j; ++k) {
        const double both = terms.squares[j] * terms.squares[k];
        const double r = both > 0 ? std::abs(dot(terms.w.col(j), terms.w.col(k), n)) / std::sqrt(both) : 0;
        terms.nearest[j] = std::max(terms.nearest[j], std::min(r, 1.0));
      }
    }
  });
  return terms;
}

// From the residuals of the fit with the interaction.
double score_sd(const Terms& terms, MatrixView g, Index j, const double* y, double main, double slope) {
  double sum = 0;
  for (Index i = 0; i < g.rows; ++i) {
    const double w = terms.w(i, j), left = y[i] - main * g(i, j) - slope * w;
    // a / w^2 is the inverse of what the other terms' leverage leaves.
    sum += terms.a(i, j) * left * left / std::max(1 - terms.a(i, j) / terms.squares[j], 0.05);
  }
  return std::sqrt(sum);
}

// The chance that a normal score passes z while one that correlates with it by r does not, over that of the first.
// It is a ratio of two values of Owen's T.
double further_test(double z, double r) {
  const auto integral = [z](double to) {
    constexpr int steps = 12;
    const double width = std::atan(std::min(to, 6 / std::max(z, 1e-9))) / steps;
    double sum = 0;
    for (int k = 0; k < steps; ++k) sum += width * std::exp(-std::pow(z * std::tan((k + 0.5) * width), 2) / 2);
    return sum;
  };
  return std::min(2 * integral(std::sqrt((1 - r) / (1 + r))) / integral(1e9), 1.0);
}

// Hunter's (1976) bound on the chance that any of the tests reaches z, in units of that of one.
double effective_tests(const Terms& terms, std::span<const int> window, double z) {
  constexpr int steps = 50;
  std::vector<double> table;
  for (int k = 0; k <= steps; ++k) table.push_back(further_test(z, 1 - std::pow(double(k) / steps, 2)));
  double tests = 0;
  for (const int j : window) {
    const auto step = static_cast<int>(std::ceil(std::sqrt(1 - terms.nearest[j]) * steps - 1e-3));
    if (terms.squares[j] > 0) tests += tests == 0 ? 1 : table[step];
  }
  return tests;
}

}  // namespace

InteractionScan scan_interactions(const Adjusted& variants, const Adjusted& products, const Adjusted& genes,
                                  MatrixView basis, double min_t, Index max_pairs,
                                  std::span<const std::vector<int>> candidates, const Context& context) {
  const Index n = genes.values.rows(), m = variants.values.cols(), count = genes.values.cols();
  for (const Adjusted* table : {&variants, &products, &genes}) {
    require_rows(table->values, n, "each table"), require_finite(table->values, "each table");
    require(std::ssize(table->scale) == table->values.cols(), "each column must have a scale");
  }
  require_rows(basis, n, "the basis"), require_finite(basis, "the basis");
  require(products.values.cols() == m, "there must be a product for each variant");
  require(n - basis.cols >= 3 && min_t >= 0,
          "there must be 3 samples beyond the basis, and min_t must not be negative");
  require(candidates.empty() || std::ssize(candidates) == count, "candidates must have a list for each gene");
  for (const std::vector<int>& window : candidates) require_sorted_below(window, m, "the candidates");

  const Terms terms = terms_of(variants.values, products.values, basis, context);
  std::vector<int> all(m);
  std::iota(all.begin(), all.end(), 0);
  const auto window_of = [&](Index gene) { return std::span<const int>(candidates.empty() ? all : candidates[gene]); };
  const int df = static_cast<int>(n - basis.cols - 2);
  InteractionScan result = {{}, std::vector<Interaction>(count, {{.variant = -1}}), std::vector<double>(count)};
  std::vector<std::vector<Interaction>> passing(count);
  std::atomic<Index> found = 0;
  parallel_blocks(context, "Scanning", count, genes_at_once, [&](Index first_gene, Index size) {
    const MatrixView y = genes.values.view().columns(first_gene, size);
    Matrix squared = copy_of(y);
    std::for_each_n(squared.col(0), n * size, [](double& value) { value *= value; });
    std::vector<double> best(size, -1);
    for (Index first = 0; first < m; first += variants_at_once) {
      const Index width = std::min(variants_at_once, m - first);
      const auto within = [&](Index gene) {
        const auto window = window_of(first_gene + gene);
        return std::span(std::ranges::lower_bound(window, first), std::ranges::lower_bound(window, first + width));
      };
      bool is_wanted = false;
      for (Index gene = 0; gene < size; ++gene) is_wanted |= !within(gene).empty();
      if (!is_wanted) continue;
      const auto with = [&](MatrixView x, MatrixView right) {
        return transposed_times(x.columns(first, width), right);
      };
      const Matrix g_y = with(variants.values, y), w_y = with(terms.w, y);
      const Matrix a_y_y = with(terms.a, squared), a_g_y = with(terms.a_g, y);
      for (Index k = 0; k < size; ++k) {
        const int gene = static_cast<int>(first_gene + k);
        for (const int j : within(k)) {
          const double main = g_y(j - first, k) / n, score = w_y(j - first, k);
          const double variance = a_y_y(j - first, k) - 2 * main * a_g_y(j - first, k) + main * main * terms.a_g_g[j];
          if (terms.squares[j] == 0 || !(variance > 1e-12 * terms.squares[j])) continue;
          // As Student's t follows from the score statistic where the variances are equal.
          const double share = std::min(score * score / variance / (df + 1), 1 - 1e-12);
          const double t = std::sqrt(df * share / (1 - share));
          if (t < min_t && t <= best[k] * (1 + 1e-9)) continue;
          const double unit = genes.scale[gene] / products.scale[j] / terms.squares[j];
          const double spread = score_sd(terms, variants.values, j, y.col(k), main, score / terms.squares[j]);
          const Interaction pair = {{gene, j, static_cast<int>(n), df, unit * score, unit * spread},
                                    std::copysign(t, score)};
          if (t > best[k] * (1 + 1e-9)) best[k] = t, result.best[gene] = pair;
          if (t >= min_t) passing[gene].push_back(pair);
          if (t >= min_t && ++found > max_pairs) throw std::length_error("too many pairs pass");
        }
      }
    }
    for (Index k = 0; k < size; ++k) {
      const double z = std::sqrt(df * std::log1p(best[k] * best[k] / df));
      result.tests[first_gene + k] = effective_tests(terms, window_of(first_gene + k), z);
    }
  });
  for (const auto& own : passing) result.pairs.insert(result.pairs.end(), own.begin(), own.end());
  return result;
}

}  // namespace locusnet
