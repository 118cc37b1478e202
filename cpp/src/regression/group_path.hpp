// The group lasso's path on one fold's training rows.
#pragma once

#include "regression/block_descent.hpp"
#include "regression/fold_design.hpp"

namespace locusnet {

/// What the folds share.
struct GroupProblem {
  GroupProblem(MatrixView x, std::span<const double> y, std::span<const int> sizes, const Folds& folds,
               const GroupLassoOptions& options, const Context& context);

  const Folds& folds;
  const GroupLassoOptions& options;
  FoldColumns x, y;
  std::vector<Group> groups;
};

/// Solves on a working set, and lets in the groups that fail their optimality conditions, with the nearest misses.
class GroupPath {
 public:
  GroupPath(const GroupProblem& problem, Index fold);

  /// The smallest penalty that leaves every coefficient at zero.
  double largest_penalty() const { return largest_; }
  void advance(double lambda, const Context& context);

  double held_out_squares();
  /// Writes a coefficient for every column of the design.
  void write(double* coef) const;
  double kkt_error() const { return kkt_error_; }

 private:
  void update_residuals();
  void update_drift();
  void correlate(int group);
  double pressure(int group);
  std::vector<int> entrants();
  void admit(std::span<const int> groups, const Context& context);

  const GroupProblem& problem_;
  Index fold_, first_, held_out_, training_;
  BlockDescent solver_;
  std::vector<Index> columns_;                         // Of the working set.
  Matrix working_;                                     // Their training rows, centred.
  std::vector<double> residuals_, checked_residuals_;  // Of all rows; the second is 0 where held out.
  std::vector<double> linear_, correlations_;  // Each column's mean product with the response, and with a residual.
  // A group's gradient moves by at most its columns' spread times the distance that the residuals have drifted.
  std::vector<double> spread_, checked_at_, gradient_;
  double drift_ = 0;
  double largest_ = 0, kkt_error_ = 0;
  Combination<double> sum_;
};

}  // namespace locusnet
