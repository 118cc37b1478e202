// Products of pairs of columns.
#pragma once

#include "runtime/blas.hpp"
#include "runtime/simd.hpp"

namespace locusnet::sampling {

/// Stored if there are at most `most_stored` columns, and otherwise computed when asked for.
class Products {
 public:
  Products(MatrixView columns, Index most_stored, const Context& context = {})
      : columns_(columns), stored_(columns.cols <= most_stored), squares_(columns.cols) {
    if (stored_) {
      table_ = Matrix(columns.cols, columns.cols);
      gram(columns, table_.col(0), columns.cols, 1.0, context);
    }
    for (Index j = 0; j < columns.cols; ++j) squares_[j] = (*this)(j, j);
  }

  double square(Index j) const { return squares_[j]; }
  double operator()(Index i, Index j) const {
    return stored_ ? table_(i, j) : dot(columns_.col(i), columns_.col(j), columns_.rows);
  }

  /// Whether the table is too large for the cache, and a hint that an entry of it will soon be read.
  bool is_slow() const { return stored_ && columns_.cols > 400; }
  void prefetch(Index i, Index j) const { __builtin_prefetch(table_.col(j) + i); }

 private:
  MatrixView columns_;
  bool stored_;
  std::vector<double> squares_;
  Matrix table_;
};

/// What the node scores are computed from: `ridge` I + X'X - V'V, where V is what shared variants explain.
struct Scatter {
  const Products* products = nullptr;
  double ridge = 0;
  MatrixView explained = {};

  double operator()(int i, int j) const {
    const double product = i == j ? products->square(i) + ridge : (*products)(i, j);
    return explained.rows ? product - short_dot(explained.col(i), explained.col(j), explained.rows) : product;
  }
};

}  // namespace locusnet::sampling
