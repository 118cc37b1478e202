// One response's regularisation path on one fold's training rows.
#pragma once

#include <algorithm>

#include "locusnet/lasso.hpp"
#include "regression/active_set.hpp"
#include "regression/fold_design.hpp"

namespace locusnet {

/// What the folds of one response share. The response is scaled to unit variance inside.
class Response {
 public:
  Response(const FoldDesign& design, const Folds& folds, MatrixView y, const Penalty& penalty,
           const Candidates& candidates);

  /// A compact number for a column, so that its products are computed once for all folds.
  int slot(int column);
  /// The centred column, in fold order.
  const double* values(int slot) const { return slot_values_[slot / slots_at_once].col(slot % slots_at_once); }
  /// Of a slot with others, over all rows.
  void products(int slot, std::span<const int> others, double* out);
  double product_with_y(int slot) const { return products_with_y_[slot]; }
  bool is_cis(int column) const { return std::ranges::binary_search(candidates.cis, column); }
  /// An entry of the quadratic penalty's matrix.
  double quadratic(int first, int second) const;
  /// The entries of that matrix in a column that has links, ascending by row.
  std::span<const std::pair<int, double>> linked(int column) const { return laplacian_[column]; }

  const FoldDesign& design;
  const Folds& folds;
  const Penalty& penalty;
  const Candidates& candidates;
  std::vector<int> columns;  ///< The candidates, ascending.
  FoldColumns y;
  double unit;  ///< The response's standard deviation; 0 if it is constant.

 private:
  static constexpr int slots_at_once = 16;

  std::vector<int> slots_;  // Beside `columns`; -1 for none.
  std::vector<Matrix> slot_values_;
  std::vector<double> products_with_y_;
  std::vector<std::vector<double>> products_;  // With the earlier slots; NaN if not yet known.
  std::vector<int> unknown_;
  std::vector<const double*> unknown_values_;
  std::vector<double> found_, scratch_;
  std::vector<std::vector<std::pair<int, double>>> laplacian_;
};

/// Solves on a working set of the candidates, which `Paths` chooses.
class Path {
 public:
  Path(Response& response, Index fold);
  Path(const Path&) = delete;

  /// Of the standardised column, on the training rows.
  double covariance_with_y(int column);
  /// Adds a column to the working set, and returns its gradient.
  double admit(int column);
  /// Moves to `lambda`, which is per unit of the response. Returns the root mean square change in the residuals.
  double solve(double lambda);

  /// The columns that have become non-zero for the first time since the last call.
  std::vector<int> newly_active();

  double y_spread() const { return std::sqrt(y_variance_); }
  /// Of the working set with the response.
  double largest_covariance() const;
  /// 0 for the held-out rows.
  const double* training_residuals();
  double held_out_squares();
  /// Per unit of the response, straight after `held_out_squares`.
  std::span<const double> held_out_residuals() const { return std::span(residuals_).subspan(first_, held_out_); }
  /// The share of the training rows' variance that the fit leaves.
  double unexplained() const;
  /// Per unit of the columns and the response as given, largest standardised coefficient first.
  SparseFit fit() const;
  bool converged() const { return converged_; }

 private:
  struct Member {
    int column, slot;
    const double* values;
    double mean, inverse_scale;
    bool was_active = false;
  };

  Member member(int column);
  double covariance_with_y(const Member& member) const;
  void covariances(int index, std::span<const int> others, double* out);
  void residuals(Index first, Index count);
  void minimise(double lambda);

  Response& response_;
  Index fold_, first_, held_out_, training_;
  double y_mean_, y_variance_;
  ActiveSet solver_;
  std::vector<Member> members_;  // Of the working set.
  std::vector<double> weights_, residuals_, held_, coef_before_, correlations_before_;
  std::vector<int> other_slots_;
  std::vector<const double*> other_values_;
  Combination<double> sum_;
  bool converged_ = true;
};

}  // namespace locusnet
