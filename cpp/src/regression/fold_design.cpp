#include "regression/fold_design.hpp"

#include <cmath>

#include "locusnet/lasso.hpp"
#include "regression/least_squares.hpp"
#include "runtime/parallel.hpp"
#include "runtime/prefetch.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// A rare allele whose carriers are all held out would be constant on the training rows, but for what the adjustment
// spilled there. Standardising that trace would blow up the carriers' predictions.
constexpr double most_rescaling = 2;

// Calls take(fold, mean, inverse scale) for the training rows of each fold. `centre` was taken from the column.
template <class Take>
void describe(const double* column, double centre, const Folds& folds, Take take) {
  const double squares = dot(column, column, folds.rows());
  require(std::isfinite(squares), "the data hold values that are not finite");
  const double least = std::max(collinear * squares / folds.rows(), 1e-26 * centre * centre);
  const double* factors[] = {folds.ones(), column};
  for (Index fold = 0; fold <= folds.count(); ++fold) {
    double held[2];
    simd->products(factors, 2, column, folds.first(fold), folds.held_out(fold), held);
    const double shift = -held[0] / folds.training(fold);
    const double variance = (squares - held[1]) / folds.training(fold) - shift * shift;
    take(fold, shift, variance > least ? 1 / std::sqrt(variance) : 0);
  }
}

}  // namespace

Folds::Folds(std::span<const int> labels, Index rows, MatrixView basis)
    : contrasts_(basis, rows), input_rows_(rows), order_(contrasts_.kept()) {
  require(std::ssize(labels) == rows, "give a fold for every row");
  require(!labels.empty() && std::ranges::min(labels) >= 0 && std::ranges::max(labels) < std::ssize(labels),
          "folds must be numbered from 0");
  std::vector<Index> sizes(std::ranges::max(labels) + 1);
  for (const int label : labels) ++sizes[label];
  require(std::ranges::min(sizes) > 0, "each fold must hold out a row");
  std::ranges::stable_sort(order_, {}, [&](int row) { return labels[row]; });
  for (Index index = 0; index < this->rows(); ++index) {
    if (index == 0 || labels[order_[index]] != labels[order_[index - 1]]) starts_.push_back(index);
  }
  starts_.insert(starts_.end(), 2, this->rows());
  for (Index fold = 0; fold < count(); ++fold) {
    require(training(fold) > 1, "each fold must train on at least two rows more than there are covariates");
  }
}

Folds::Folds(Index rows) : contrasts_({}, rows), input_rows_(rows), order_(contrasts_.kept()), starts_(2, 0) {}

std::vector<int> Folds::labels() const {
  std::vector<int> labels(input_rows_, -1);
  for (int fold = 0; fold < count(); ++fold) {
    for (const int row : std::span(order_).subspan(first(fold), held_out(fold))) labels[row] = fold;
  }
  std::erase(labels, -1);
  return labels;
}

double Folds::gather_centred(const double* column, double* scratch, double* sorted) const {
  const double centre = dot(column, ones(), input_rows_) / input_rows_, *one = ones(), weight = -centre;
  simd->combine(column, &one, &weight, 1, scratch, input_rows_);
  if (adjusted()) contrasts_.rotate(scratch);
  std::ranges::transform(order_, sorted, [scratch](int row) { return scratch[row]; });
  return centre;
}

std::vector<double> Folds::scatter(const double* sorted) const {
  std::vector<double> column(input_rows_);
  for (const int row : order_) column[row] = *sorted++;
  if (adjusted()) contrasts_.rotate_back(column.data());
  return column;
}

FoldColumns::FoldColumns(MatrixView x, std::span<const int> columns, const Folds& folds, const Context& context)
    : values(folds.rows(), columns.empty() ? x.cols : std::ssize(columns)),
      mean(values.cols(), folds.count() + 1),
      inverse_scale(values.cols(), folds.count() + 1) {
  parallel_blocks(context, "", values.cols(), 256, [&](Index first, Index size) {
    std::vector<double> scratch(x.rows);
    for (Index j = first; j < first + size; ++j) {
      if (columns.empty()) prefetch_column(x, j + 1);
      const double* source = x.col(columns.empty() ? j : columns[j]);
      describe(
          values.col(j), folds.gather_centred(source, scratch.data(), values.col(j)), folds,
          [&](Index fold, double shift, double inverse) { mean(j, fold) = shift, inverse_scale(j, fold) = inverse; });
    }
  });
}

FoldDesign::FoldDesign(MatrixView x, const Folds& folds, const Context& context)
    : given(x),
      shorts(folds.rows(), x.cols),
      mean(folds.count() + 1, x.cols),
      inverse_scale(folds.count() + 1, x.cols),
      gradient_scale(folds.count() + 1, x.cols) {
  parallel_blocks(context, "", x.cols, 256, [&](Index first, Index size) {
    std::vector<double> scratch(x.rows), column(folds.rows());
    for (Index j = first; j < first + size; ++j) {
      prefetch_column(x, j + 1);
      describe(
          column.data(), folds.gather_centred(x.col(j), scratch.data(), column.data()), folds,
          [&](Index fold, double shift, double inverse) { mean(fold, j) = shift, inverse_scale(fold, j) = inverse; });
      const double unit = shorts.set(j, column.data()), most = most_rescaling * inverse_scale(folds.count(), j);
      for (Index fold = 0; fold <= folds.count(); ++fold) {
        if (folds.adjusted() && inverse_scale(fold, j) > most) inverse_scale(fold, j) = 0;
        gradient_scale(fold, j) = static_cast<float>(unit * inverse_scale(fold, j) / folds.training(fold));
      }
    }
  });
}

}  // namespace locusnet
