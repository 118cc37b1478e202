#include "locusnet/kinship.hpp"

#include <cmath>
#include <numeric>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// Of the largest eigenvalue. Anything smaller is rounding.
constexpr double negligible = 1e-10;
// Of a wide table, so that it is never copied whole.
constexpr Index columns_at_once = 2048;

Spectrum::Block decompose(Matrix symmetric) {
  std::vector<double> values = eigendecompose(symmetric);
  for (double& value : values) value = value > negligible * std::max(values.back(), 0.0) ? value : 0;
  return {std::move(symmetric), std::move(values)};
}

Spectrum of_one_block(Spectrum::Block block) {
  std::vector<int> rows = all_below(block.axes.rows());
  std::vector<Spectrum::Block> blocks;
  blocks.push_back(std::move(block));
  return {std::move(blocks), std::move(rows)};
}

void require_permutation(std::span<const int> rows) {
  std::vector<int> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted);
  require(sorted == all_below(std::ssize(rows)), "the rows must list every sample once");
}

}  // namespace

Matrix genomic_kinship(MatrixView standardised, std::span<const double> weights, const Context& context) {
  const Index n = standardised.rows, m = standardised.cols;
  require_rows(standardised, n, "the markers"), require_finite(standardised, "the markers");
  require(weights.empty() || std::ssize(weights) == m, "give a weight for every marker or none");
  require(std::ranges::all_of(weights, [](double weight) { return weight >= 0 && std::isfinite(weight); }),
          "a marker's weight is negative or not finite");
  const double total = weights.empty() ? static_cast<double>(m) : std::reduce(weights.begin(), weights.end());
  if (total == 0) return Matrix(n, n, 0);
  const auto sum_over = [&](Index first, Index count) {
    Matrix by_sample = transposed(standardised.columns(first, count)), sum(n, n);
    for (Index j = 0; j < count && !weights.empty(); ++j) {
      const double factor = std::sqrt(weights[first + j]);
      for (Index i = 0; i < n; ++i) by_sample(j, i) *= factor;
    }
    gram(by_sample.view(), sum.col(0), n, 1 / total, context);
    return sum;
  };
  const Index step = std::max(columns_at_once, 4 * n);  // Each further sum takes as much memory as n columns.
  Matrix kinship = sum_over(0, std::min(step, m));
  for (Index first = step; first < m; first += step) {
    axpy(1, sum_over(first, std::min(step, m - first)).col(0), kinship.col(0), n * n);
  }
  return kinship;
}

Spectrum::Spectrum(Index samples) : blocks_(std::make_shared<const std::vector<Block>>()) {
  require(samples >= 0, "the number of samples is negative");
  rows_ = all_below(samples);
  eigenvalues_.resize(samples);
}

Spectrum::Spectrum(std::vector<Block> blocks, std::vector<int> rows) : rows_(std::move(rows)) {
  require_permutation(rows_);
  Index covered = 0;
  for (const Block& block : blocks) {
    require(block.axes.cols() == std::ssize(block.values) && block.axes.cols() <= block.axes.rows(),
            "a block needs an eigenvalue for each eigenvector, and no more of them than rows");
    eigenvalues_.insert(eigenvalues_.end(), block.values.begin(), block.values.end());
    covered += block.axes.rows();
  }
  require(blocks.empty() || covered == samples(), "the blocks must have a row for every sample");
  axes_ = std::ssize(eigenvalues_);
  if (axes_ < samples()) eigenvalues_.resize(axes_ + samples());
  blocks_ = std::make_shared<const std::vector<Block>>(std::move(blocks));
}

Spectrum Spectrum::of_matrix(MatrixView kinship) {
  require_square(kinship, "the kinship");
  return of_one_block(decompose(copy_of(kinship)));
}

Spectrum Spectrum::of_families(std::span<const MatrixView> kinships, std::vector<int> rows) {
  std::vector<Block> blocks;
  for (const MatrixView kinship : kinships) {
    require_square(kinship, "a family's kinship");
    blocks.push_back(decompose(copy_of(kinship)));
  }
  return {std::move(blocks), std::move(rows)};
}

Spectrum Spectrum::of_markers(MatrixView standardised, const Context& context) {
  const Index n = standardised.rows, m = standardised.cols;
  require_rows(standardised, n, "the markers"), require_finite(standardised, "the markers");
  if (m == 0) return Spectrum(n);
  if (n <= m) return of_one_block(decompose(genomic_kinship(standardised, {}, context)));

  Matrix products(m, m);
  gram(standardised, products.col(0), m, 1.0 / m, context);
  Block small = decompose(std::move(products));
  const Index zeros = std::ranges::count(small.values, 0.0), rank = m - zeros;
  for (Index k = zeros; k < m; ++k) scale(small.axes.col(k), m, 1 / std::sqrt(m * small.values[k]));
  return of_one_block({times(standardised, small.axes.view().columns(zeros, rank), context),
                       {small.values.begin() + zeros, small.values.end()}});
}

Spectrum Spectrum::reordered(std::span<const int> order) const {
  require(std::ssize(order) == samples(), "the order must list every sample once"), require_permutation(order);
  std::vector<int> new_row(samples());
  for (int row = 0; row < samples(); ++row) new_row[order[row]] = row;
  Spectrum result = *this;
  for (int& row : result.rows_) row = new_row[row];
  return result;
}

// U' columns, in the first of so many rows.
Matrix Spectrum::coordinates(MatrixView columns, Index rows, const Context& context) const {
  require_rows(columns, samples(), "the columns");
  Matrix result(rows, columns.cols);
  const bool as_they_are = blocks().size() == 1 && std::ranges::is_sorted(rows_);
  Index first_row = 0, first_axis = 0;
  for (const Block& block : blocks()) {
    const Matrix own =
        as_they_are ? Matrix() : take_rows(columns, std::span(rows_).subspan(first_row, block.axes.rows()));
    cross_product(block.axes.view(), as_they_are ? columns : own.view(), result.col(0) + first_axis, rows, 1.0,
                  context);
    first_row += block.axes.rows(), first_axis += block.axes.cols();
  }
  return result;
}

// columns += U coordinates.
void Spectrum::add_combinations(MatrixView coordinates, double* columns, Index stride, const Context& context) const {
  Index first_row = 0, first_axis = 0;
  for (const Block& block : blocks()) {
    const Index size = block.axes.rows();
    Matrix sums(size, coordinates.cols);
    product(block.axes, coordinates, first_axis, sums.col(0), context);
    for (Index j = 0; j < coordinates.cols; ++j) {
      for (Index i = 0; i < size; ++i) columns[j * stride + rows_[first_row + i]] += sums(i, j);
    }
    first_row += size, first_axis += block.axes.cols();
  }
}

Matrix Spectrum::whiten(MatrixView columns, double h2, double power, const Context& context) const {
  require_rows(columns, samples(), "the columns"), require_finite(columns, "the columns");
  require(h2 >= 0 && h2 < 1 && std::isfinite(power), "h2 must be from 0 to below 1, and the power finite");
  Matrix result = copy_of(columns);
  if (h2 == 0 || axes_ == 0) return result;
  std::vector<double> change(axes_);
  for (Index k = 0; k < axes_; ++k) change[k] = std::pow(1 + h2 / (1 - h2) * eigenvalues_[k], power) - 1;
  for (Index first = 0; first < columns.cols; first += columns_at_once) {
    Matrix along = coordinates(columns.columns(first, std::min(columns_at_once, columns.cols - first)), axes_, context);
    scale_rows(along, change);
    add_combinations(along, result.col(first), samples(), context);
  }
  return result;
}

Matrix Spectrum::rotate(MatrixView columns, const Context& context) const {
  const Index n = samples(), rows = std::ssize(eigenvalues_);
  Matrix result = coordinates(columns, rows, context);
  if (axes_ == n) return result;
  Matrix negated(axes_, columns.cols);
  for (Index j = 0; j < columns.cols; ++j) {
    std::transform(result.col(j), result.col(j) + axes_, negated.col(j), std::negate());
    std::copy_n(columns.col(j), n, result.col(j) + axes_);
  }
  if (axes_ > 0) add_combinations(negated, result.col(0) + axes_, rows, context);
  return result;
}

std::vector<Heritability> Spectrum::reml(MatrixView responses, MatrixView fixed, Index samples,
                                         const Context& context) const {
  const Matrix x = rotate(fixed, context), y = rotate(responses, context);
  return locusnet::reml({eigenvalues_, x, samples > 0 ? samples : this->samples()}, y, true, context);
}

}  // namespace locusnet
