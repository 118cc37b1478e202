#include "regression/fold_design.hpp"

#include <cmath>
#include <numeric>

#include "locusnet/lasso.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// A rare allele whose carriers are all held out would be constant on the training rows, but for what the adjustment
// spilled there. Standardising that trace would blow up the carriers' predictions.
constexpr double most_rescaling = 2;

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

void Folds::gather(double* column, double* sorted) const {
  if (adjusted()) contrasts_.rotate(column);
  std::ranges::transform(order_, sorted, [column](int row) { return column[row]; });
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
  const Index n = folds.rows();
  parallel_blocks(context, "", values.cols(), 256, [&](Index first, Index size) {
    std::vector<double> centred(x.rows);
    for (Index j = first; j < first + size; ++j) {
      const double* source = x.col(columns.empty() ? j : columns[j]);
      const double centre = std::reduce(source, source + x.rows) / x.rows;
      for (Index i = 0; i < x.rows; ++i) centred[i] = source[i] - centre;
      double* column = values.col(j);
      folds.gather(centred.data(), column);
      const double squares = dot(column, column, n);
      require(std::isfinite(squares), "the data hold values that are not finite");
      const double least = std::max(collinear * squares / n, 1e-26 * centre * centre);
      for (Index fold = 0; fold <= folds.count(); ++fold) {
        const double* held = column + folds.first(fold);
        const Index count = folds.held_out(fold), training = folds.training(fold);
        const double shift = mean(j, fold) = -std::reduce(held, held + count) / training;
        const double variance = (squares - dot(held, held, count)) / training - shift * shift;
        inverse_scale(j, fold) = variance > least ? 1 / std::sqrt(variance) : 0;
      }
    }
  });
}

FoldDesign::FoldDesign(MatrixView x, const Folds& folds, bool with_gram, const Context& context)
    : FoldColumns(x, {}, folds, context),
      shorts(folds.rows(), x.cols),
      samples(with_gram ? x.cols : 0, folds.rows()),
      gradient_scale(x.cols, folds.count() + 1) {
  const Index n = values.rows(), m = values.cols();
  Dense<float> single(n, with_gram ? m : 0);
  const double* unit = inverse_scale.col(folds.count());
  parallel_blocks(context, "", m, 64, [&](Index first, Index size) {
    for (Index i = 0; with_gram && i < n; ++i) {
      for (Index j = first; j < first + size; ++j) samples(j, i) = static_cast<float>(values(i, j) * unit[j]);
    }
    for (Index j = first; j < first + size; ++j) {
      shorts.set(j, values.col(j), unit[j]);
      for (Index i = 0; with_gram && i < n; ++i) single(i, j) = static_cast<float>(values(i, j) * unit[j]);
      for (Index fold = 0; fold <= folds.count(); ++fold) {
        if (folds.adjusted() && inverse_scale(j, fold) > most_rescaling * unit[j]) inverse_scale(j, fold) = 0;
        const double rescale = unit[j] > 0 ? inverse_scale(j, fold) / unit[j] : 0;
        gradient_scale(j, fold) = static_cast<float>(rescale / folds.training(fold));
      }
    }
  });
  if (!with_gram) return;
  gram = Dense<float>(m, m);
  locusnet::gram(single.view(), gram.col(0), m, 1.0f, context);
}

}  // namespace locusnet
