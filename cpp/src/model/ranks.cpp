// Normal scores, and which columns need them.
#include <cmath>
#include <limits>

#include "locusnet/expression.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

double normal_quantile(double p) { return p < 0.5 ? -critical_z(2 * p) : critical_z(2 * (1 - p)); }

}  // namespace

Matrix normal_scores(TableView table, std::span<const int> rows, std::span<const int> cols, double offset,
                     const Context& context) {
  require_shape({table.data, table.rows, table.cols}, "the table");
  require(offset >= 0 && offset < 1, "the offset must be from 0 to below 1");
  const auto within = [](Index count) { return [count](int index) { return index >= 0 && index < count; }; };
  require(std::ranges::all_of(rows, within(table.rows)) && std::ranges::all_of(cols, within(table.cols)),
          "a chosen row or column lies outside the table");
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Index n = rows.empty() ? table.rows : std::ssize(rows);
  Matrix scores(n, cols.empty() ? table.cols : std::ssize(cols), nan);
  parallel_blocks(context, "", scores.cols(), 64, [&](Index first, Index size) {
    std::vector<std::pair<double, int>> sorted;
    std::vector<double> by_twice_rank;  // Columns with as many values have the same quantiles.
    for (Index j = first; j < first + size; ++j) {
      const double* column = table.data + (cols.empty() ? j : cols[j]) * table.col_stride;
      sorted.clear();
      for (int i = 0; i < n; ++i) {
        const double value = column[(rows.empty() ? i : rows[i]) * table.row_stride];
        if (!std::isnan(value)) sorted.emplace_back(value, i);
      }
      std::ranges::sort(sorted);
      const Index count = std::ssize(sorted);
      if (std::ssize(by_twice_rank) != 2 * count + 1) by_twice_rank.assign(2 * count + 1, nan);
      for (Index low = 0, high = 0; low < count; low = high) {
        while (high < count && sorted[high].first == sorted[low].first) ++high;
        double& score = by_twice_rank[low + high + 1];
        if (std::isnan(score)) score = normal_quantile(((low + high + 1) / 2.0 - offset) / (count + 1 - 2 * offset));
        for (Index tied = low; tied < high; ++tied) scores(sorted[tied].second, j) = score;
      }
    }
  });
  return scores;
}

std::vector<Normality> normality(MatrixView standardised, std::span<const int> observed) {
  require_rows(standardised, standardised.rows, "the columns"), require_finite(standardised, "the columns");
  require(std::ssize(observed) == standardised.cols, "give the number of observed values of every column");
  std::vector<Normality> shapes(standardised.cols);
  for (Index j = 0; j < standardised.cols; ++j) {
    double second = 0, third = 0, fourth = 0;
    for (const double value : standardised.column(j)) {
      const double square = value * value;
      second += square, third += square * value, fourth += square * square;
    }
    if (const double n = observed[j]; second > 0 && n > 0) {
      shapes[j] = {third * std::sqrt(n / second) / second / std::sqrt(6 / n),
                   (fourth * n / (second * second) - 3) / std::sqrt(24 / n)};
    }
  }
  return shapes;
}

}  // namespace locusnet
