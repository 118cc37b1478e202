// One response's regularisation path on one fold's training rows.
#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>

#include "locusnet/lasso.hpp"
#include "regression/active_set.hpp"
#include "regression/fold_design.hpp"

namespace locusnet {

/// What the folds of one response share. The response is scaled to unit variance inside.
class Response {
 public:
  Response(const FoldDesign& design, const Folds& folds, MatrixView y, const Penalty& penalty,
           const Candidates& candidates);

  /// A compact number for a column, so that products between columns are computed once for all folds.
  int slot(int column);
  /// Over all rows.
  double product(int first_slot, int second_slot);
  bool is_cis(int column) const { return std::ranges::binary_search(candidates.cis, column); }
  /// An entry of the quadratic penalty's matrix.
  double quadratic(int first, int second) const;

  const FoldDesign& design;
  const Folds& folds;
  const Penalty& penalty;
  const Candidates& candidates;
  std::vector<int> columns;  ///< The candidates, ascending. Gradients have an entry for each.
  bool has_gram;
  FoldColumns y;
  double unit;  ///< The response's standard deviation; 0 if it is constant.
  std::vector<float> products_with_y, gradient;
  std::vector<int> indices;
  Shorts residuals;

 private:
  std::unordered_map<int, int> slots_;
  std::vector<int> slot_columns_;
  std::vector<std::vector<double>> products_;
  std::map<std::pair<int, int>, double> laplacian_;
};

/// Solves on a small working set, and checks the optimality conditions of all other candidates on rounded copies.
class Path {
 public:
  Path(Response& response, Index fold);
  Path(const Path&) = delete;

  /// The smallest penalty that leaves every coefficient at zero.
  double largest_penalty();
  /// Moves to `lambda`, which is per unit of the response.
  void advance(double lambda);

  double held_out_squares();
  /// Per unit of the response, straight after `held_out_squares`.
  std::span<const double> held_out_residuals() const { return residuals_; }
  /// The share of the training rows' variance that the fit leaves.
  double unexplained() const;
  /// Per unit of the columns and the response as given, largest standardised coefficient first.
  SparseFit fit() const;
  bool converged() const { return converged_; }

 private:
  double covariance_with_y(int column) const;
  void residuals(Index first, Index count);
  void gradient_of_all();
  std::span<const int> reaching(double threshold);
  Index admit(double threshold);
  void solve(double lambda);
  double drift() const;

  Response& response_;
  const FoldDesign& design_;
  Index first_, held_out_, training_;
  const double *mean_, *inverse_scale_;
  double y_mean_, y_variance_;
  ActiveSet solver_;
  std::vector<int> columns_, slots_;  // Of the working set.
  std::vector<float> outside_scale_;  // 0 for a column that is barred or already in the working set.
  Index outside_ = 0;
  // The state at the last check, when no outside column had a gradient above `outside_bound_`.
  std::vector<double> checked_coef_, checked_correlations_;
  double outside_bound_;
  std::vector<double> weights_, residuals_;
  Combination<double> sum_;
  Combination<float> single_sum_;
  bool converged_ = true;
};

}  // namespace locusnet
