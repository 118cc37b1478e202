// Sample weights. A noisy sample is extreme in many genes at once, which looks like edges between them.
#include <cmath>
#include <numeric>

#include "locusnet/expression.hpp"
#include "model/components.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_genes = 20;
// Of the samples' variances, relative to their mean. Below it, weights would change no test by over 4%.
constexpr double least_spread = 0.2;
constexpr int rounds = 3;

struct Genes {
  Genes(MatrixView table, MatrixView basis, const Context& context)
      : given(table),
        fixed(basis),
        values(adjust({table.data, table.rows, table.cols}, basis, {}, {}, context)),
        seen(table.rows, table.cols),
        known_scores(table.cols) {
    first = first_copies(values.values, 1e-6, context);
    for (const std::vector<int>& missing : values.missing) observed.push_back(table.rows - std::ssize(missing));
    std::transform(table.data, table.col(table.cols), seen.col(0), [](double value) { return !std::isnan(value); });
  }

  // Few genes need them.
  const Matrix& scores(int gene) {
    if (known_scores[gene].cols() > 0) return known_scores[gene];
    const Matrix ranked = normal_scores({given.col(gene), given.rows, 1}, {}, {}, 0.5, {});
    return known_scores[gene] = adjust({ranked.col(0), given.rows, 1}, fixed, {}, {}, {}).values;
  }

  MatrixView given, fixed;
  Adjusted values;
  Dense<char> seen;
  std::vector<Matrix> known_scores;
  std::vector<int> observed, first;  // A gene that repeats another is no further evidence.
};

// Each gene's weighted values or, if those have heavy tails, its scores. A gene that even ranks leave heavy-tailed is
// mostly ties, and says little of any sample's noise.
std::pair<Matrix, std::vector<int>> usable_columns(Genes& genes, std::span<const double> variances) {
  const Index n = std::ssize(variances);
  std::vector<double> roots(n);
  std::ranges::transform(variances, roots.begin(), [](double variance) { return 1 / std::sqrt(variance); });
  Matrix columns(n, std::ssize(genes.first)), column(n, 1);
  std::vector<int> usable;
  for (int j = 0; j < columns.cols(); ++j) {
    const auto weigh = [&](std::span<const double> values) {
      std::ranges::transform(values, roots, column.col(0), std::multiplies());
      standardise_lengths(column);
      return !normality(column, {&genes.observed[j], 1})[0].heavy_tailed();
    };
    if (genes.values.scale[j] == 0 || genes.first[j] != j) continue;
    if (!weigh(genes.values.values.column(j)) && !weigh(genes.scores(j).column(0))) continue;
    std::ranges::copy(column.column(0), columns.col(std::ssize(usable)));
    usable.push_back(j);
  }
  if (std::ssize(usable) < columns.cols()) columns = copy_of(columns.view().columns(0, std::ssize(usable)));
  return {std::move(columns), usable};
}

// Removes the components that pass the Marchenko-Pastur edge: a sample with a large factor score is not noisy.
Matrix remove_factors(Matrix& columns, Index df, const Context& context) {
  const Index most = std::min(df, columns.cols()) / 4;
  const Components components(columns, most, context);
  const double n = columns.rows(), p = columns.cols(), edge = 1.1 * n / df * std::pow(1 + std::sqrt(df / p), 2);
  Index count = 0;
  while (count < most && components.value(count) > edge) ++count;
  Matrix factors = components.leading(count);
  residualise(factors, columns, context);
  standardise_lengths(columns);
  return factors;
}

// How much the mean square of a row would vary between samples that are equally noisy. Correlated genes and heavy
// tails both add to it. The products of different rows show the former, and are blind to unequal noise.
double chance_variance(MatrixView columns, Index df, const Context& context) {
  const double n = columns.rows, p = columns.cols;
  const Matrix by_sample = n < p ? transposed(columns) : Matrix();
  const Matrix products =
      n < p ? transposed_times(by_sample, by_sample, context) : transposed_times(columns, columns, context);
  const double all = dot(products.col(0), products.col(0), products.rows() * products.cols()) / (n * n);
  const double squared_correlations = std::max((all - p * p / df) * df * df / ((df - 1.0) * (df + 2)), p);
  double excess_kurtosis = -3 * p;
  std::for_each(columns.data, columns.col(columns.cols), [&](double x) { excess_kurtosis += x * x * x * x / n; });
  return (2 * squared_correlations + std::max(excess_kurtosis, 0.0)) / (p * p);
}

// Of the variances, relative to their mean.
double squared_spread(std::span<const double> variances, std::span<const double> information) {
  const Index n = std::ssize(variances);
  const double known = std::reduce(information.begin(), information.end());
  const double mean = dot(information.data(), variances.data(), n) / known;
  double sum = 0;
  for (Index i = 0; i < n; ++i) sum += information[i] * std::pow(variances[i] / mean - 1, 2);
  return sum / known;
}

}  // namespace

std::vector<double> sample_weights(MatrixView table, MatrixView basis, const Context& context) {
  require_rows(table, basis.rows, "the genes"), require_finite_or_missing(table, "the genes");
  const Index n = table.rows, df = n - basis.cols;
  if (table.cols < fewest_genes || df < fewest_genes) return {};
  Genes genes(table, basis, context);

  std::vector<double> variances(n, 1.0), weights(n), information(n);
  double chance = 0;
  // The first round only evens out the rows, or a very noisy sample would be a component of its own.
  for (int round = 0; round < rounds; ++round) {
    auto [columns, usable] = usable_columns(genes, variances);
    if (columns.cols() < fewest_genes) return {};
    const Matrix factors = round > 0 ? remove_factors(columns, df, context) : Matrix(n, 0);
    if (round + 1 == rounds) chance = chance_variance(columns, df - factors.cols(), context);
    std::vector<double> squares(n), counts(n);
    for (Index j = 0; j < columns.cols(); ++j) {
      for (Index i = 0; i < n; ++i) {
        if (genes.seen(i, usable[j])) squares[i] += columns(i, j) * columns(i, j), ++counts[i];
      }
    }
    for (Index i = 0; i < n; ++i) {
      double left = 1;  // What the fit leaves of this row's variance.
      for (const MatrixView axes : {basis, factors.view()}) {
        for (Index k = 0; k < axes.cols; ++k) left -= axes(i, k) * axes(i, k);
      }
      information[i] = left > 0.1 && squares[i] > 0 ? counts[i] / columns.cols() : 0;
      if (information[i] > 0) variances[i] *= squares[i] / counts[i] / left * (df - factors.cols()) / n;
    }
    // Chance is still in this spread, and the last round changes it little.
    if (round == 1 && squared_spread(variances, information) < least_spread * least_spread / 2) return {};
  }

  const double known = std::reduce(information.begin(), information.end());
  if (known < fewest_genes) return {};
  const double spread = known * squared_spread(variances, information);
  const double rows = static_cast<double>(n - std::ranges::count(information, 0.0));
  const double real = (spread - rows * chance) / known;
  if (real < least_spread * least_spread || spread < rows * chance * (1 + 5 * std::sqrt(2 / rows))) return {};

  // The posterior mean under a log-normal spread of the variances.
  double mean_log = 0;
  for (Index i = 0; i < n; ++i) mean_log += information[i] * std::log(variances[i]) / known;
  for (Index i = 0; i < n; ++i) {
    const double signal = information[i] * std::log1p(real);
    weights[i] = -(std::log(variances[i]) - mean_log) * signal / (signal + chance);
  }
  centre(weights.data(), n);
  for (double& weight : weights) weight = std::exp(weight);
  return weights;
}

}  // namespace locusnet
