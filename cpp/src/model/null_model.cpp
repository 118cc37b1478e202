#include "locusnet/null_model.hpp"

#include <cmath>
#include <limits>

#include "locusnet/expression.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/eigendecomposition.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// V f(values) V'.
template <class Function>
Matrix with_eigenvalues(const Eigendecomposition& eigen, Function f) {
  const Index k = std::ssize(eigen.values);
  const MatrixView vectors = {eigen.vectors.data(), k, k};
  Matrix scaled = copy_of(vectors);
  for (Index j = 0; j < k; ++j) scale(scaled.col(j), k, f(eigen.values[j]));
  return times(scaled, transposed(vectors));
}

}  // namespace

NullModel::NullModel(Index samples, const NullOptions& options)
    : rows_(options.rows.begin(), options.rows.end()),
      kinship_(options.kinship.samples() > 0 ? options.kinship : Spectrum(samples)),
      h2_(options.h2),
      rank_residuals_(options.rank_residuals) {
  require_rows(options.fixed, samples, "the fixed effects");
  for (const Index size : {std::ssize(rows_), std::ssize(options.weights), kinship_.samples()}) {
    require(size == 0 || size == samples, "rows, kinship and weights must have an entry for each sample");
  }
  require(h2_ >= 0 && h2_ < 1, "h2 must be from 0 to below 1");
  for (const double weight : options.weights) {
    require(weight > 0 && std::isfinite(weight), "a sample's weight is not a positive number");
    root_weights_.push_back(std::sqrt(weight));
  }
  basis_ = covariate_basis({options.fixed.data, samples, options.fixed.cols});
  if (h2_ == 0 && root_weights_.empty()) return;

  // Whitening moves the fixed effects too, and the intercept is then no longer constant. The smallest rotation that
  // takes them back keeps every inner product. So columns stay centred, and rows stay close to samples.
  Matrix white = kinship_.whiten(weigh(basis_), h2_);
  orthonormalise(white);
  const Matrix overlap = transposed_times(white, basis_);
  const Eigendecomposition cosines(transposed_times(overlap, overlap));
  white_basis_ =
      times(white, times(overlap, with_eigenvalues(cosines, [](double square) { return 1 / std::sqrt(square); })));
  overlap_inverse_ = with_eigenvalues(cosines, [](double square) { return 1 / (1 + std::sqrt(square)); });
}

// Rotates what is orthogonal to `source` in the columns to be orthogonal to `target`.
void NullModel::turn(Matrix& columns, MatrixView source, MatrixView target, const Context& context) const {
  residualise(source, columns, context);
  Matrix both = copy_of(source);
  axpy(1, target.data, both.col(0), both.rows() * both.cols());
  const Matrix shift = times(both, times(overlap_inverse_, transposed_times(target, columns, context)), context);
  axpy(-1, shift.col(0), columns.col(0), columns.rows() * columns.cols());
}

Matrix NullModel::weigh(MatrixView columns) const {
  require_rows(columns, samples(), "the columns");
  Matrix weighted = copy_of(columns);
  if (!root_weights_.empty()) scale_rows(weighted, root_weights_);
  return weighted;
}

Matrix NullModel::whiten(MatrixView adjusted, const Context& context) const {
  Matrix white = weigh(adjusted);
  require_finite(white, "the columns");
  if (h2_ > 0) white = kinship_.whiten(white, h2_, -0.5, context);
  if (whitens()) turn(white, white_basis_, basis_, context);
  return white;
}

Matrix NullModel::unwhiten(MatrixView white, const Context& context) const {
  require_rows(white, samples(), "the columns");
  Matrix columns = copy_of(white);
  if (!whitens()) return columns;
  turn(columns, basis_, white_basis_, context);
  columns = kinship_.whiten(columns, h2_, 0.5, context);
  std::vector<double> inverse = root_weights_;
  for (double& root : inverse) root = 1 / root;
  if (!inverse.empty()) scale_rows(columns, inverse);
  residualise(basis_, columns, context);
  return columns;
}

Adjusted NullModel::scores(TableView table, std::span<const int> sources, const Context& context) const {
  const Index n = samples(), count = std::ssize(sources);
  Matrix ranked = normal_scores(table, rows_, sources, 0.5, context);
  const TableView view = {ranked.col(0), n, count};
  Adjusted adjusted = adjust(view, basis_, {}, {}, context);
  if (!rank_residuals_ || covariates() == 0) return adjusted;

  const Matrix mean = covariate_basis({nullptr, n, 0});
  Adjusted residuals = adjust(table, basis_, rows_, sources, context);
  const auto of_values = adjust(table, mean, rows_, sources, context).scale;
  const auto of_scores = adjust(view, mean, {}, {}, context).scale;
  bool changed = false;
  for (Index k = 0; k < count; ++k) {
    const double left = residuals.scale[k] / of_values[k];
    if (!(left > 0 && left * left < 0.5 && left < adjusted.scale[k] / of_scores[k])) continue;
    for (const int row : residuals.missing[k]) residuals.values(row, k) = std::numeric_limits<double>::quiet_NaN();
    std::ranges::copy(normal_scores({residuals.values.col(k), n, 1}).column(0), ranked.col(k));
    changed = true;
  }
  return changed ? adjust(view, basis_, {}, {}, context) : std::move(adjusted);
}

Adjusted NullModel::transform(TableView table, std::span<const int> cols, std::span<const int> ranked,
                              const Context& context) const {
  Adjusted columns = adjust(table, basis_, rows_, cols, context);
  require_sorted_below(ranked, columns.values.cols(), "the ranked columns");
  if (!ranked.empty()) {
    std::vector<int> sources;
    for (const int j : ranked) sources.push_back(cols.empty() ? j : cols[j]);
    const Adjusted adjusted = scores(table, sources, context);
    for (Index k = 0; k < std::ssize(ranked); ++k) {
      if (adjusted.scale[k] == 0) continue;  // The fixed effects determine the ranks, but not the values.
      std::ranges::copy(adjusted.values.column(k), columns.values.col(ranked[k]));
      columns.scale[ranked[k]] = adjusted.scale[k];
    }
  }
  return whitened(std::move(columns), context);
}

Adjusted NullModel::transform_calls(CallsView calls, std::span<const int> cols, const Context& context) const {
  return whitened(adjust_calls(calls, basis_, rows_, cols, context), context);
}

Adjusted NullModel::whitened(Adjusted columns, const Context& context) const {
  if (!whitens()) return columns;
  const Index n = samples();
  columns.values = whiten(columns.values, context);
  for (Index j = 0; j < columns.values.cols(); ++j) {
    double* column = columns.values.col(j);
    const double spread = std::sqrt(dot(column, column, n) / n);
    if (spread > 0) scale(column, n, 1 / spread);
    columns.scale[j] *= spread;
    columns.missing[j].clear();
  }
  return columns;
}

std::vector<Heritability> NullModel::heritabilities(MatrixView columns, const Context& context) const {
  return kinship_.reml(weigh(columns), weigh(basis_), 0, context);
}

}  // namespace locusnet
