// EM for traits with missing values: rows of Y are N(Z A, Sigma), where Z holds the covariates and the markers.
#include <map>

#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

constexpr double settled = 1e-3;  // The largest move of a filled value, in standard deviations.
// A tenth of a line of independent noise keeps Sigma invertible when one trait follows from others.
constexpr double prior_lines = 0.1;

using MissingPatterns =
    std::map<std::vector<int>, std::vector<int>>;  // From the traits that lines lack to those lines.

Matrix inverse_of(Matrix symmetric) {
  require(invert_definite(symmetric).has_value(), "the data hold values that are not finite");
  return symmetric;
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
    const Matrix spread = inverse_of(take_block(precision, lacking));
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
  const Index n = y.rows(), traits = y.cols();
  Matrix products = transposed_times(z, z, context);
  for (Index j = free; j < z.cols; ++j) products(j, j) += penalty;
  const Matrix solver = inverse_of(std::move(products));
  for (;;) {  // Each step raises a penalised likelihood that is bounded, so the moves die down.
    report(context, "", 0, 0);
    const Matrix fitted = times(z, times(solver, transposed_times(z, y)));
    const Matrix explained = transposed_times(fitted, y);
    Matrix covariance = transposed_times(y, y);
    for (Index t = 0; t < traits; ++t) {
      for (Index s = 0; s < traits; ++s) {
        covariance(s, t) = (covariance(s, t) - explained(s, t) + uncertainty(s, t) + (s == t) * prior_lines) / n;
      }
    }
    if (fill(y, fitted, inverse_of(std::move(covariance)), patterns, uncertainty) < settled) return uncertainty;
  }
}

}  // namespace

CompletedTraits complete_traits(const TraitData& data, const Context& context) {
  require_aligned(data);
  require_finite(data.markers, "the markers");
  const Index n = data.traits.rows, traits = data.traits.cols, markers = data.markers.cols;
  CompletedTraits result{copy_of(data.traits), Matrix(traits, traits, 0)};
  if (std::none_of(data.traits.data, data.traits.data + n * traits, [](double y) { return std::isnan(y); })) {
    return result;
  }

  const Matrix basis = covariate_basis({data.covariates.data, n, data.covariates.cols});
  Adjusted y = adjust(as_table(data.traits), basis.view().columns(0, 1));
  const Matrix z = side_by_side(basis, adjust({data.markers.data, n, markers}, basis).values);
  Matrix uncertainty(traits, traits, 0);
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
