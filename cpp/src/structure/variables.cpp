#include "structure/variables.hpp"

#include <utility>

#include "locusnet/adjust.hpp"
#include "regression/partial_covariance.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

// out = the gene's column, less its effects.
void remainder(MatrixView columns, int gene, const Effects& effects, double* out) {
  Combination<double> sum;
  for (std::size_t q = 0; q < effects.coef.size(); ++q) sum.add(-effects.coef[q], columns.col(effects.variables[q]));
  sum.evaluate(columns.col(gene), out, columns.rows);
}

}  // namespace

Variables::Variables(MatrixView covariance) : matrix_(covariance), diagonal_(diagonal_of(covariance)) {}

Variables::Variables(Matrix& data, bool store, const Context& context)
    : shared_(0, data.cols()), diagonal_(data.cols()) {
  if (store) {
    matrix_ = owned_ = correlation(data, context);
    diagonal_ = diagonal_of(matrix_);
    return;
  }
  data_ = &data;
  single_ = Dense<float>(data.rows(), data.cols());
  parallel_blocks(context, "", size(), 256, [&](Index first, Index count) {
    std::copy_n(data.col(first), count * data.rows(), single_.col(first));
    for (Index j = first; j < first + count; ++j) measure(static_cast<int>(j));
  });
}

void Variables::measure(int variable) {
  const double *column = data_->col(variable), *shared = shared_.col(variable);
  const double total = dot(column, column, data_->rows()) / data_->rows();
  diagonal_[variable] = std::max(total - short_dot(shared, shared, shared_.rows()), collinear);
}

void Variables::condition_on(MatrixView values, MatrixView shared, const Context& context) {
  if (shared.cols == 0 && shared_.rows() == 0) return;
  const auto transposed = [](MatrixView from) {
    Matrix to(from.cols, from.rows);
    for (Index j = 0; j < from.cols; ++j) {
      for (Index i = 0; i < from.rows; ++i) to(j, i) = from(i, j);
    }
    return to;
  };
  const Matrix old = transposed(std::exchange(shared_, transposed(shared)));
  values_ = Matrix(values.rows, values.cols);
  std::copy_n(values.data, values.rows * values.cols, values_.col(0));
  parallel_blocks(context, "", size(), 64, [&](Index first, Index count) {
    Combination<double> sum;
    for (Index j = first; j < first + count; ++j) {
      if (stored()) {
        for (Index k = 0; k < old.cols(); ++k) sum.add(old(j, k), old.col(k));
        for (Index k = 0; k < shared.cols; ++k) sum.add(-shared(j, k), shared.col(k));
        sum.evaluate(owned_.col(j), owned_.col(j), size());
        diagonal_[j] = std::max(owned_(j, j), collinear);
      } else {
        measure(static_cast<int>(j));
      }
    }
  });
}

void Variables::subtract(std::span<const Effects> effects, const Context& context) {
  if (stored()) return subtract_stored(effects, context);
  parallel_blocks(context, "", std::ssize(effects), 64, [&](Index first, Index count) {
    for (int gene = static_cast<int>(first); gene < first + count; ++gene) {
      for (Matrix* columns : {data_, &shared_}) remainder(*columns, gene, effects[gene], columns->col(gene));
      std::copy_n(data_->col(gene), data_->rows(), single_.col(gene));
      measure(gene);
    }
  });
}

// In each gene's column, and then in its row.
void Variables::subtract_stored(std::span<const Effects> effects, const Context& context) {
  const Index genes = std::ssize(effects);
  parallel_blocks(context, "", genes, 64, [&](Index first, Index count) {
    for (int gene = static_cast<int>(first); gene < first + count; ++gene)
      remainder(owned_, gene, effects[gene], owned_.col(gene));
  });
  parallel_blocks(context, "", size(), 64, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      for (Index gene = 0; gene < genes; ++gene) {
        const Effects& own = effects[gene];
        for (std::size_t q = 0; q < own.coef.size(); ++q) owned_(gene, j) -= own.coef[q] * owned_(own.variables[q], j);
      }
      if (j < genes) diagonal_[j] = owned_(j, j) = std::max(owned_(j, j), collinear);
    }
  });
}

void Variables::residual(int gene, const Effects& effects, double* out) const {
  std::vector<double> loadings(shared_.rows());
  remainder(shared_, gene, effects, loadings.data());
  remainder(*data_, gene, effects, out);
  for (Index k = 0; k < shared_.rows(); ++k) axpy(-loadings[k], values_.col(k), out, data_->rows());
}

}  // namespace locusnet
