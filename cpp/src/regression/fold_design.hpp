// A design laid out for cross-validation, shared by all the responses fitted on it.
#pragma once

#include <cmath>
#include <vector>

#include "locusnet/runtime.hpp"
#include "model/error_contrasts.hpp"
#include "regression/shorts.hpp"

namespace locusnet {

/// Rows sorted by fold, so that each fold holds out one run of them. One more fold, the last, holds out nothing.
class Folds {
 public:
  /// With the `basis` that the columns were adjusted for, the folds are of the error contrasts, which are fewer.
  Folds(std::span<const int> labels, Index rows, MatrixView basis = {});
  /// Only the last fold.
  explicit Folds(Index rows);

  /// Not counting the last.
  Index count() const { return std::ssize(starts_) - 2; }
  Index rows() const { return std::ssize(order_); }
  Index first(Index fold) const { return starts_[fold]; }
  Index held_out(Index fold) const { return starts_[fold + 1] - starts_[fold]; }
  Index training(Index fold) const { return rows() - held_out(fold); }
  /// How much wider chance correlations spread on the fold's training rows than on all.
  double widening(Index fold) const { return std::sqrt(static_cast<double>(rows()) / training(fold)); }
  /// The row of the input at each sorted index.
  const std::vector<int>& order() const { return order_; }
  /// The fold of each error contrast, in the order of the input.
  std::vector<int> labels() const;
  bool adjusted() const { return contrasts_.rotates(); }

  /// Fills `sorted` from a column of the input, which is spoiled.
  void gather(double* column, double* sorted) const;
  /// The reverse.
  std::vector<double> scatter(const double* sorted) const;

 private:
  ErrorContrasts contrasts_;
  Index input_rows_;
  std::vector<int> order_;
  std::vector<Index> starts_;
};

/// Centred columns in fold order, with their mean and scale on each fold's training rows.
struct FoldColumns {
  /// Takes the listed columns, or all if the list is empty.
  FoldColumns(MatrixView x, std::span<const int> columns, const Folds& folds, const Context& context);

  Matrix values;
  Matrix mean;           ///< Columns by folds.
  Matrix inverse_scale;  ///< Columns by folds; 0 for a column that is constant there.
};

/// Adds rounded copies of the unit-variance columns. These only find the columns worth a look; all solving is in
/// double.
struct FoldDesign : FoldColumns {
  FoldDesign(MatrixView x, const Folds& folds, bool with_gram, const Context& context);

  Shorts shorts;
  Dense<float> gram;            ///< Their products over all rows; may be empty.
  Dense<float> samples;         ///< Their transpose, if there is a Gram matrix.
  Dense<float> gradient_scale;  ///< Columns by folds: turns a product with them into a gradient.
};

}  // namespace locusnet
