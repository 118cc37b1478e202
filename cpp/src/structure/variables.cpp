#include "structure/variables.hpp"

#include <utility>

#include "locusnet/adjust.hpp"
#include "regression/partial_covariance.hpp"
#include "runtime/parallel.hpp"
#include "runtime/single.hpp"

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
  inverse_samples_ = 1.0 / data.rows();
  single_ = Dense<float>(padded_length(data.rows()), size());
  squares_.resize(size());
  parallel_blocks(context, "", size(), 256, [&](Index first, Index count) {
    for (int j = static_cast<int>(first); j < first + count; ++j) round(j), measure(j);
  });
}

void Variables::round(int variable) {
  std::fill(std::copy_n(data_->col(variable), samples(), single_.col(variable)), single_.col(variable + 1), 0.0f);
  squares_[variable] = product(variable, variable) * inverse_samples_ * (1 + single_ridge);
}

void Variables::measure(int variable) {
  const double* shared = shared_.col(variable);
  diagonal_[variable] = std::max(squares_[variable] - short_dot(shared, shared, shared_.rows()), collinear);
}

float Variables::product(int a, int b) const {
  return static_cast<float>(dot(single_.col(a), single_.col(b), single_.rows()));
}

void Variables::condition_on(MatrixView values, MatrixView shared, const Context& context) {
  if (shared.cols == 0 && shared_.rows() == 0) return;
  const Matrix old = transposed(std::exchange(shared_, transposed(shared)));
  values_ = copy_of(values);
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
  ++changes_;
  parallel_blocks(context, "", std::ssize(effects), 64, [&](Index first, Index count) {
    for (int gene = static_cast<int>(first); gene < first + count; ++gene) {
      for (Matrix* columns : {data_, &shared_}) remainder(*columns, gene, effects[gene], columns->col(gene));
      round(gene), measure(gene);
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

void ProductMemo::relist(const Variables& variables, std::span<const int> list, Workspace& workspace) {
  if (std::exchange(changes_, variables.changes_) != variables.changes_) list_.clear(), values_.clear();
  if (std::ranges::equal(list, list_)) return;
  const int before = static_cast<int>(list_.size()), count = static_cast<int>(list.size());
  std::vector<int>& sources = workspace.sources;
  sources.resize(count);
  for (int i = 0; i < count; ++i) {
    int source = -1;  // A sum, which compilers vectorise as they do no search.
    for (int j = 0, variable = list[i]; j < before; ++j) source += list_[j] == variable ? j + 1 : 0;
    sources[i] = source;
  }
  workspace.places.assign(count, -1), workspace.values.resize(count * count);
  float* value = workspace.values.data();
  for (int i = 0, kept = 0; i < count; ++i) {
    if (sources[i] < 0 || places_[sources[i]] < 0) continue;
    workspace.places[i] = kept++;
    const float* old = &values_[places_[sources[i]] * before];
    for (const int source : sources) *value++ = source < 0 ? NAN : old[source];
  }
  list_.assign(list.begin(), list.end());
  places_ = workspace.places;
  values_.assign(workspace.values.data(), value);
}

void ProductMemo::column(const Variables& variables, int index, double* out, Workspace& workspace) {
  const int count = static_cast<int>(list_.size()), own = list_[index];
  if (places_[index] < 0) {
    places_[index] = static_cast<int>(values_.size()) / count;
    values_.resize(values_.size() + count, NAN);
  }
  float* known = &values_[places_[index] * count];
  workspace.unknown.clear(), workspace.columns.clear();
  for (int i = 0; i < count; ++i) {
    if (!std::isnan(known[i])) continue;
    if (places_[i] >= 0) known[i] = values_[places_[i] * count + index];
    if (std::isnan(known[i]))
      workspace.unknown.push_back(i), workspace.columns.push_back(variables.single_.col(list_[i]));
  }
  const Index unknown = std::ssize(workspace.unknown);
  workspace.products.resize(unknown);
  simd->products_single(workspace.columns.data(), unknown, variables.single_.col(own), variables.single_.rows(),
                        workspace.products.data());
  for (Index k = 0; k < unknown; ++k) known[workspace.unknown[k]] = static_cast<float>(workspace.products[k]);
  for (int i = 0; i < count; ++i) out[i] = variables.covariance(list_[i], own, known[i]);
  out[index] = variables.diagonal_[own];
}

}  // namespace locusnet
