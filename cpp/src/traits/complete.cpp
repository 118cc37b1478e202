// EM for traits with missing values: rows of Y are N(Z A, Sigma), where Z holds the covariates and the markers.
#include <map>

#include "runtime/blas.hpp"
#include "runtime/cholesky.hpp"
#include "runtime/parallel.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

constexpr int most_steps = 300;
constexpr double settled = 1e-3;  // The largest move of a filled value, in standard deviations.
// A tenth of a line of independent noise keeps Sigma invertible when one trait follows from others.
constexpr double prior_lines = 0.1;

using MissingPatterns =
    std::map<std::vector<int>, std::vector<int>>;  // From the traits that lines lack to those lines.

template <class Entry>
Cholesky factor_of(Index size, Entry entry) {
  Cholesky factor;
  std::vector<double> column(size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) column[i] = entry(i, j);
    require(factor.append(column.data(), column[j], 0), "the data hold values that are not finite");
  }
  return factor;
}

template <class Entry>
Matrix inverse_of(Index size, Entry entry) {
  const Cholesky factor = factor_of(size, entry);
  Matrix inverse(size, size, 0);
  for (Index j = 0; j < size; ++j) inverse(j, j) = 1, factor.solve(inverse.col(j));
  return inverse;
}

// The E step. Moves the missing values of `y` to their expectations, and returns the largest move.
double fill(Matrix& y, MatrixView fitted, MatrixView precision, const MissingPatterns& patterns, Matrix& uncertainty) {
  const Index traits = y.cols();
  uncertainty = Matrix(traits, traits, 0);
  std::vector<double> residual(traits), pull(traits);
  double largest = 0;
  for (const auto& pattern : patterns) {
    const std::vector<int>&lacking = pattern.first, &lines = pattern.second;
    const Index size = std::ssize(lacking);
    const Matrix spread = inverse_of(size, [&](Index a, Index b) { return precision(lacking[a], lacking[b]); });
    for (Index b = 0; b < size; ++b) {
      for (Index a = 0; a < size; ++a) uncertainty(lacking[a], lacking[b]) += lines.size() * spread(a, b);
    }
    for (const int i : lines) {
      for (Index t = 0; t < traits; ++t) residual[t] = y(i, t) - fitted(i, t);
      for (Index a = 0; a < size; ++a) pull[a] = dot(precision.col(lacking[a]), residual.data(), traits);
      for (Index a = 0; a < size; ++a) {
        const double move = dot(spread.col(a), pull.data(), size);
        y(i, lacking[a]) -= move;
        largest = std::max(largest, std::abs(move));
      }
    }
  }
  return largest;
}

// Completes standardised traits in place, and returns the summed uncertainty. The first `free` of `z` go unpenalised.
Matrix run_em(Matrix& y, MatrixView z, Index free, double penalty, const MissingPatterns& patterns, Matrix uncertainty,
              const Context& context) {
  const Index n = y.rows(), traits = y.cols(), p = z.cols;
  Matrix products(p, p), coef(p, traits), fitted(n, traits), scatter(traits, traits), explained(traits, traits);
  gram(z, products.col(0), p, 1.0, context);
  const Cholesky normal =
      factor_of(p, [&](Index i, Index j) { return products(i, j) + (i == j && i >= free) * penalty; });
  for (int step = 0; step < most_steps; ++step) {
    report(context, "", 0, 0);
    cross_product(z, y.view(), coef.col(0), p);
    for (Index t = 0; t < traits; ++t) normal.solve(coef.col(t));
    product(z, coef, 0, fitted.col(0), {});
    cross_product(y.view(), y.view(), scatter.col(0), traits);
    cross_product(fitted.view(), y.view(), explained.col(0), traits);
    const Matrix precision = inverse_of(traits, [&](Index s, Index t) {
      return (scatter(s, t) - explained(s, t) + uncertainty(s, t) + (s == t) * prior_lines) / n;
    });
    if (fill(y, fitted, precision, patterns, uncertainty) < settled) break;
  }
  return uncertainty;
}

}  // namespace

CompletedTraits complete_traits(const TraitData& data, const Context& context) {
  require_aligned(data);
  require_finite(data.markers, "the markers");
  const Index n = data.traits.rows, traits = data.traits.cols, markers = data.markers.cols;
  CompletedTraits result{Matrix(n, traits), Matrix(traits, traits, 0)};
  std::copy_n(data.traits.data, n * traits, result.values.col(0));
  if (std::none_of(data.traits.data, data.traits.data + n * traits, [](double y) { return std::isnan(y); })) {
    return result;
  }

  const Matrix basis = covariate_basis({data.covariates.data, n, data.covariates.cols});
  Adjusted y = adjust(as_table(data.traits), basis.view().columns(0, 1));
  const Adjusted x = adjust({data.markers.data, n, markers}, basis);
  Matrix z(n, basis.cols() + markers), uncertainty(traits, traits, 0);
  std::copy_n(basis.col(0), n * basis.cols(), z.col(0));
  std::copy_n(x.values.col(0), n * markers, z.col(basis.cols()));
  std::vector<std::vector<int>> lacking(n);
  double fewest = static_cast<double>(n);
  for (int t = 0; t < traits; ++t) {
    if (y.scale[t] == 0) continue;
    const auto absent = static_cast<double>(y.missing[t].size());
    for (const int i : y.missing[t]) lacking[i].push_back(t);
    uncertainty(t, t) = absent * n / (n - absent);
    fewest = std::min(fewest, n - absent);
  }
  MissingPatterns patterns;
  for (int i = 0; i < n; ++i) {
    if (!lacking[i].empty()) patterns[lacking[i]].push_back(i);
  }
  // Negligible while the sparsest trait has many more values than there are markers, and strong once it has not.
  const double penalty = std::max(markers * markers / fewest, 1e-3);
  uncertainty = run_em(y.values, z, basis.cols(), penalty, patterns, std::move(uncertainty), context);

  for (int t = 0; t < traits; ++t) {
    for (int s = 0; s < traits; ++s) result.uncertainty(s, t) = uncertainty(s, t) * y.scale[s] * y.scale[t];
    const double mean = std::isnan(y.mean[t]) ? 0 : y.mean[t];  // A trait with no values at all.
    for (const int i : y.missing[t]) result.values(i, t) = mean + y.scale[t] * y.values(i, t);
  }
  return result;
}

}  // namespace locusnet
