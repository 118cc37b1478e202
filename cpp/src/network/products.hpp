// The mean products of a few single-precision columns, each row computed when it is first needed.
#pragma once

#include "regression/partial_covariance.hpp"
#include "structure/variables.hpp"

namespace locusnet {

class Products {
 public:
  /// Columns have `padded_length(rows)` entries.
  explicit Products(Index rows) : length_(padded_length(rows)), scale_(1.0 / rows) {}

  double between(const float* a, const float* b) const { return dot(a, b, length_) * scale_; }

  void clear() { columns_.clear(), squares_.clear(); }
  /// Returns its index.
  int add(const float* column, double square) {
    columns_.push_back(column);
    squares_.push_back(square * (1 + single_ridge) + single_ridge * single_ridge);
    return size() - 1;
  }
  int add(const float* column) { return add(column, between(column, column)); }
  /// After the last `add`.
  void close() { matrix_.resize(size() * size()), filled_.assign(size(), false); }

  int size() const { return static_cast<int>(columns_.size()); }
  const float* column(int index) const { return columns_[index]; }
  double operator()(int a, int b) { return row(a)[b]; }
  /// As that, for one entry of a row that may not be needed.
  double entry(int a, int b) { return filled_[a] ? row(a)[b] : between(columns_[a], columns_[b]); }

  /// Makes the column at `index` the weighted sum of others, as far as the products go.
  void combine(int index, std::span<const int> terms, std::span<const double> weights) {
    for (int t = 0; t < size(); ++t) row(t);
    double square = 0;
    for (int t = 0; t < size(); ++t) {
      double sum = 0;
      for (std::size_t q = 0; q < terms.size(); ++q) sum += weights[q] * row(t)[terms[q]];
      row(t)[index] = row(index)[t] = sum;
    }
    for (std::size_t q = 0; q < terms.size(); ++q) square += weights[q] * row(index)[terms[q]];
    row(index)[index] = squares_[index] = square;
  }

  /// Leaves `model` as the regression of one column on none of the others.
  void regress(PartialCovariance& model, int response) {
    model.reset({matrix_.data(), size(), size()}, squares_.data(), response, size(), [this](int a) { row(a); });
  }

 private:
  double* row(int a) {
    double* entries = &matrix_[a * size()];
    if (filled_[a]) return entries;
    filled_[a] = true;
    simd->products_single(columns_.data(), size(), columns_[a], length_, entries);
    for (int t = 0; t < size(); ++t) entries[t] *= scale_;
    entries[a] = squares_[a];
    return entries;
  }

  Index length_;
  double scale_;
  std::vector<const float*> columns_;
  std::vector<double> squares_, matrix_;
  std::vector<char> filled_;
};

}  // namespace locusnet
