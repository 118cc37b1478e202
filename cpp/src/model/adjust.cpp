#include "locusnet/adjust.hpp"

#include <cmath>
#include <ranges>
#include <unordered_map>

#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/prefetch.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// Takes from `column`, which is 0 at its missing rows, its regression on `basis` over the other rows.
void remove_fit(MatrixView basis, std::span<const int> missing, double* column, Combination<double>& fitted) {
  const Index n = basis.rows;
  if (missing.empty()) {
    for (Index k = 0; k < basis.cols; ++k) fitted.add(-dot(basis.col(k), column, n), basis.col(k));
  } else {
    const int own = static_cast<int>(basis.cols);
    std::vector<int> terms;
    const auto product = [&](int a, int b) {
      if (b == own) return dot(a == own ? column : basis.col(a), column, n);
      double value = a == b;
      for (const int row : missing) value -= basis(row, a) * basis(row, b);
      return value;
    };
    for (int k = 0; k < own; ++k) {
      if (product(k, k) > collinear) terms.push_back(k);
    }
    const LeastSquares model(own, terms, product);
    for (Index k = 0; k < model.size(); ++k) fitted.add(-model.coef()[k], basis.col(model.predictors()[k]));
  }
  fitted.evaluate(column, column, n);
  for (const int row : missing) column[row] = 0;
}

// Adjusts one column after another, in place.
class Adjuster {
 public:
  explicit Adjuster(MatrixView basis) : basis_(basis), ones_(basis.rows, 1.0) {}

  /// Returns the column's mean and scale.
  std::pair<double, double> operator()(double* column, std::vector<int>& missing) {
    const Index n = basis_.rows;
    double sum = dot(column, ones_.data(), n);
    if (std::isnan(sum)) {
      for (int i = 0; i < n; ++i) {
        if (std::isnan(column[i])) missing.push_back(i), column[i] = 0;
      }
      sum = dot(column, ones_.data(), n);
    }
    require(std::isfinite(sum), "the data hold an infinite value");
    const double mean = sum / static_cast<double>(n - std::ssize(missing));
    axpy(-mean, ones_.data(), column, n);
    for (const int row : missing) column[row] = 0;

    double unit = 1, before = dot(column, column, n);
    if (before < 1e-200 || before > 1e200) {  // Squares must stay in range, whatever the units.
      unit =
          std::max(std::abs(std::ranges::max(std::span(column, n), {}, [](double x) { return std::abs(x); })), 1e-300);
      scale(column, n, 1 / unit);
      before = dot(column, column, n);
    }
    if (const double size = unit * std::sqrt(before / n); size > 1e-14 * std::abs(mean) && size > 1e-300) {
      remove_fit(basis_, missing, column, fitted_);
      if (const double after = dot(column, column, n); after > 1e-14 * before) {
        const double spread = std::sqrt(after / n);
        scale(column, n, 1 / spread);
        return {mean, unit * spread};
      }
    }
    std::fill_n(column, n, 0.0);
    return {mean, 0};
  }

 private:
  MatrixView basis_;
  std::vector<double> ones_;
  Combination<double> fitted_;
};

std::vector<Index> offsets(std::span<const int> chosen, Index count, Index stride) {
  std::vector<Index> result(chosen.empty() ? count : std::ssize(chosen));
  for (Index i = 0; i < std::ssize(result); ++i) {
    const Index index = chosen.empty() ? i : chosen[i];
    require(index >= 0 && index < count, "a chosen row or column lies outside the table");
    result[i] = index * stride;
  }
  return result;
}

// gather(first, size, values) fills in so many columns.
template <class Gather>
Adjusted adjust_gathered(Index n, Index p, MatrixView basis, const Context& context, Gather gather) {
  require_finite(basis, "the basis"), require_rows(basis, n, "the basis");
  require(basis.cols > 0, "the basis must hold the intercept");
  Adjusted result{Matrix(n, p), std::vector<double>(p), std::vector<double>(p), std::vector<std::vector<int>>(p)};
  parallel_blocks(context, "", p, 32, [&](Index first, Index size) {
    Adjuster adjuster(basis);
    gather(first, size, result.values);
    for (Index j = first; j < first + size; ++j) {
      prefetch_column(result.values, j + size);
      std::tie(result.mean[j], result.scale[j]) = adjuster(result.values.col(j), result.missing[j]);
    }
  });
  return result;
}

}  // namespace

Matrix covariate_basis(MatrixView covariates) {
  const Index n = covariates.rows;
  require_rows(covariates, n, "the covariates");
  Matrix columns(n, covariates.cols + 1);
  std::fill_n(columns.col(0), n, 1 / std::sqrt(n));
  Index rank = 1;
  Combination<double> fitted;
  for (Index j = 0; j < covariates.cols; ++j) {
    double* column = columns.col(rank);
    std::copy_n(covariates.col(j), n, column);
    std::vector<int> missing;
    const MatrixView earlier = columns.view().columns(0, rank);
    const bool varies = Adjuster(earlier)(column, missing).second > 0;
    require(missing.empty(), "a covariate has a missing value");
    if (!varies) continue;
    remove_fit(earlier, {}, column, fitted);  // A second pass restores what rounding took from orthogonality.
    scale(column, n, 1 / std::sqrt(dot(column, column, n)));
    ++rank;
  }
  Matrix basis(n, rank);
  std::copy_n(columns.col(0), n * rank, basis.col(0));
  return basis;
}

Adjusted adjust(TableView table, MatrixView basis, std::span<const int> rows, std::span<const int> cols,
                const Context& context) {
  require_shape({table.data, table.rows, table.cols}, "the table");
  const auto down = offsets(rows, table.rows, table.row_stride), across = offsets(cols, table.cols, table.col_stride);
  const Index n = std::ssize(down);
  // Across a row-major table, eight rows at a time read and write whole cache lines.
  const Index step = std::abs(table.row_stride) <= std::abs(table.col_stride) ? n : 8;
  return adjust_gathered(n, std::ssize(across), basis, context, [&](Index first, Index size, Matrix& values) {
    for (Index top = 0; top < n; top += step) {
      for (Index j = first; j < first + size; ++j) {
        std::transform(&down[top], &down[top] + std::min(step, n - top), values.col(j) + top,
                       [source = table.data + across[j]](Index at) { return source[at]; });
      }
    }
  });
}

Adjusted adjust_calls(CallsView calls, MatrixView basis, std::span<const int> rows, std::span<const int> cols,
                      const Context& context) {
  require_calls(calls);
  const auto down = offsets(rows, calls.rows, 1), across = offsets(cols, calls.cols, calls.rows);
  const Index n = std::ssize(down);
  const bool in_order = std::ranges::equal(down, std::views::iota(Index{0}, n));
  return adjust_gathered(n, std::ssize(across), basis, context, [&](Index first, Index size, Matrix& values) {
    std::vector<std::int8_t> ordered(in_order ? 0 : n);
    for (Index j = first; j < first + size; ++j) {
      const std::int8_t* source = calls.data + across[j];
      if (!in_order) std::ranges::transform(down, ordered.data(), [source](Index at) { return source[at]; });
      simd->widen_calls(in_order ? source : ordered.data(), missing_call, n, values.col(j));
    }
  });
}

Adjusted standardise(MatrixView table, MatrixView covariates, const Context& context) {
  require_rows(covariates, table.rows, "the covariates");
  const Matrix basis = covariate_basis({covariates.data, table.rows, covariates.cols});
  return adjust({table.data, table.rows, table.cols}, basis, {}, {}, context);
}

std::vector<int> first_copies(MatrixView x, double tolerance, const Context& context) {
  require_rows(x, x.rows, "x");
  require(tolerance >= 0 && tolerance < 1, "the tolerance must be from 0 to below 1");
  // Copies have almost the same projections, so only neighbours along two random directions need comparing.
  const Index n = x.rows;
  Matrix directions(n, 2), keys(2, x.cols);
  Random random(0, 0);
  std::generate_n(directions.col(0), 2 * n, [&] { return (2 * random.uniform() - 1) / std::sqrt(n); });
  parallel_blocks(context, "", x.cols, 256, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) {
      for (Index k = 0; k < 2; ++k) keys(k, j) = std::abs(dot(x.col(j), directions.col(k), n));
    }
  });
  const double window = 5 * std::sqrt(tolerance) + 1e-12;

  // The columns that repeat no earlier one, with their second key, by the window that their first key falls in.
  std::unordered_map<Index, std::vector<std::pair<double, int>>> originals;
  std::vector<int> firsts(x.cols);
  for (int j = 0; j < x.cols; ++j) {
    firsts[j] = j;
    require(keys(0, j) < 1e6, "the columns must be standardised");
    if (keys(0, j) == 0 && dot(x.col(j), x.col(j), n) == 0) continue;
    const auto cell = static_cast<Index>(keys(0, j) / window);
    for (const Index near : {cell - 1, cell, cell + 1}) {
      const auto found = originals.find(near);
      if (found == originals.end()) continue;
      for (const auto& [key, other] : found->second) {
        if (std::abs(keys(1, j) - key) > window) continue;
        const double r = dot(x.col(j), x.col(other), n) / n;
        if (1 - r * r <= tolerance) firsts[j] = std::min(firsts[j], other);
      }
    }
    if (firsts[j] == j) originals[cell].emplace_back(keys(1, j), j);
  }
  return firsts;
}

Matrix correlation(MatrixView x, const Context& context) {
  require_rows(x, x.rows, "x");
  Matrix result(x.cols, x.cols);
  gram(x, result.col(0), x.cols, 1.0 / x.rows, context);
  for (Index j = 0; j < x.cols; ++j) require(std::isfinite(result(j, j)), "x must be finite");
  return result;
}

}  // namespace locusnet
