#include "locusnet/regress.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "locusnet/adjust.hpp"
#include "regression/partial_covariance.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

void validate(MatrixView data, std::span<const Equation> equations) {
  require_rows(data, data.rows, "the data");
  const auto known = [&](int column) { return column >= 0 && column < data.cols; };
  for (const Equation& equation : equations) {
    require(known(equation.response) && std::ranges::all_of(equation.predictors, known),
            "an equation names a column outside the data");
  }
}

double partial_r(double coef, double loss, double residual) {
  return std::copysign(std::sqrt(loss / (loss + residual)), coef);
}

// MacKinnon and White (1985). Covariates count as lost rows, spread evenly: as leverage they would count twice.
std::vector<double> sandwich_errors(MatrixView data, int response, const LeastSquares& model, Index df_used) {
  const Index n = data.rows, k = model.size();
  Combination<double> sum;
  Matrix influence(n, k);
  const double rows = static_cast<double>(n - std::max<Index>(df_used - 1, 0)), kept = rows / n;
  std::vector<double> residuals(n), free(n, 1 - (df_used > 0) / rows), errors(k);
  for (Index i = 0; i < k; ++i) {
    for (Index j = 0; j < k; ++j) sum.add(model.inverse_row(i)[j], data.col(model.predictors()[j]));
    sum.evaluate(nullptr, influence.col(i), n);
    for (Index row = 0; row < n; ++row) free[row] -= influence(row, i) * data(row, model.predictors()[i]) / kept;
  }
  for (Index j = 0; j < k; ++j) sum.add(-model.coef()[j], data.col(model.predictors()[j]));
  sum.evaluate(data.col(response), residuals.data(), n);
  for (Index i = 0; i < k; ++i) {
    for (Index row = 0; row < n; ++row) influence(row, i) *= residuals[row] / std::max(free[row], 0.01);
    errors[i] = std::sqrt(dot(influence.col(i), influence.col(i), n) / kept);
  }
  return errors;
}

Estimates estimate(MatrixView data, const Equation& equation, Index df_used, bool robust) {
  const std::vector<int>& predictors = equation.predictors;
  const LeastSquares model(equation.response, predictors,
                           [&](int a, int b) { return dot(data.col(a), data.col(b), data.rows); });
  const std::vector<double> unknown(predictors.size(), std::numeric_limits<double>::quiet_NaN());
  Estimates result = {unknown, unknown, unknown, data.rows - df_used - model.size()};
  if (result.df < 1) return result;
  const auto sandwich = robust ? sandwich_errors(data, equation.response, model, df_used) : std::vector<double>();
  for (Index i = 0, index = 0; i < model.size(); ++i, ++index) {
    while (predictors[index] != model.predictors()[i]) ++index;
    result.coef[index] = model.coef()[i];
    result.se[index] = std::sqrt(model.residual() / result.df * model.inverse_diagonal(i));
    if (robust) result.se[index] = std::max(result.se[index], sandwich[i]);
    result.partial_r[index] = partial_r(model.coef()[i], model.loss(i), model.residual());
  }
  return result;
}

// The rows in which none of these columns is missing, centred again.
Matrix complete_rows(MatrixView data, std::span<const int> columns) {
  std::vector<Index> rows;
  for (Index row = 0; row < data.rows; ++row) {
    if (std::ranges::none_of(columns, [&](int j) { return std::isnan(data(row, j)); })) rows.push_back(row);
  }
  const Index n = std::ssize(rows);
  Matrix complete(n, std::ssize(columns));
  for (Index j = 0; j < complete.cols(); ++j) {
    double* column = complete.col(j);
    std::ranges::transform(rows, column, [&](Index row) { return data(row, columns[j]); });
    const double mean = std::accumulate(column, column + n, 0.0) / n;
    for (Index i = 0; i < n; ++i) column[i] -= mean;
    // What is constant in these rows must not be left as rounding noise.
    if (dot(column, column, n) < 1e-20 * n * mean * mean) std::fill_n(column, n, 0.0);
  }
  return complete;
}

}  // namespace

std::vector<Estimates> regress(MatrixView data, std::span<const Equation> equations, Index df_used, bool robust,
                               const Context& context) {
  validate(data, equations);
  require_finite_or_missing(data, "the data");
  require(df_used >= 0, "the degrees of freedom used are negative");
  const auto has_missing = [&](int j) { return std::isnan(dot(data.col(j), data.col(j), data.rows)); };
  std::vector<Estimates> estimates(equations.size());
  parallel_blocks(context, "", std::ssize(equations), 32, [&](Index first, Index size) {
    for (Index e = first; e < first + size; ++e) {
      if (!has_missing(equations[e].response) && std::ranges::none_of(equations[e].predictors, has_missing)) {
        estimates[e] = estimate(data, equations[e], df_used, robust);
        continue;
      }
      std::vector<int> columns = equations[e].predictors;
      Equation reindexed = {static_cast<int>(columns.size()), columns};
      std::iota(reindexed.predictors.begin(), reindexed.predictors.end(), 0);
      columns.push_back(equations[e].response);
      estimates[e] = estimate(complete_rows(data, columns), reindexed, df_used, robust);
    }
  });
  return estimates;
}

Matrix partial_correlations(MatrixView data, std::span<const Equation> equations, const Context& context) {
  validate(data, equations);
  const Matrix covariance = correlation(data, context);
  const std::vector<double> diagonal = diagonal_of(covariance);
  Matrix result(data.cols, std::ssize(equations));
  parallel_blocks(context, "", result.cols(), 32, [&](Index first, Index size) {
    PartialCovariance model;
    for (Index e = first; e < first + size; ++e) {
      model.reset(covariance, diagonal.data(), equations[e].response);
      for (const int predictor : equations[e].predictors) model.add(predictor);
      for (int t = 0; t < data.cols; ++t) {
        result(t, e) =
            model.is_free(t) ? model.covariances()[t] / std::sqrt(model.variances()[t] * model.residual()) : 0;
      }
      for (Index q = 0; q < model.size(); ++q) {
        result(model.predictors()[q], e) = partial_r(model.coef(q), model.loss(q), model.residual());
      }
    }
  });
  return result;
}

}  // namespace locusnet
