// Block coordinate descent on the Gram matrix of a working set of groups, which may grow.
//
// The gradient is kept up to date and is linear in the coefficients. So any blend of earlier solutions can be judged
// without a pass over the matrix, which makes extrapolation along the path and between sweeps nearly free.
#pragma once

#include <deque>

#include "locusnet/group_lasso.hpp"
#include "regression/block.hpp"
#include "runtime/simd.hpp"

namespace locusnet {

struct Group {
  Index first = 0, size = 0;  ///< Its columns.
  double weight = 1;
  double degree = 0;                               ///< Its diagonal entry of the quadratic penalty's matrix.
  std::vector<std::pair<int, double>> links = {};  ///< The other groups, each with minus its entry.
};

class BlockDescent {
 public:
  BlockDescent(std::span<const Group> groups, const GroupLassoOptions& options);

  /// Adds groups. `columns` are those of the whole working set, centred, with the new ones last.
  /// `correlations` has the new columns' mean products with the current residual, and `linear` with the response.
  void extend(std::span<const int> entrants, MatrixView columns, std::span<const double> linear,
              std::span<const double> correlations, const Context& context);

  /// Moves on from the last solution, by extrapolation where that helps.
  void move_to(double lambda);
  /// Returns the worst violation of an optimality condition that is left, as a share of the group's penalty.
  double solve(const Context& context);

  bool holds(int group) const { return index_[group] >= 0; }
  const std::vector<int>& members() const { return members_; }
  /// In the order of `members`.
  const std::vector<double>& coef() const { return now_.coef; }
  /// Adds the links' part of the group's negative gradient, for a group inside or outside the working set.
  void add_pull(int group, double* gradient) const { add_pull(group, now_, gradient); }
  double level(int group) const { return lambda_ * options_.path.penalty.l1_ratio * groups_[group].weight; }

 private:
  struct State {
    std::vector<double> coef, correlations;
  };

  double ridge() const { return lambda_ * (1 - options_.path.penalty.l1_ratio); }
  void add_pull(int group, const State& state, double* gradient) const;
  void sweep(double slack);
  double violation(int group);
  double objective(const State& state);
  void try_blend(const std::deque<State>& states, std::span<const double> shares);
  void accelerate();

  std::span<const Group> groups_;
  const GroupLassoOptions& options_;
  double lambda_ = 0;
  std::vector<int> members_;
  std::vector<Index> index_;  // Of each group's first column in the working set, or -1.
  std::vector<Block> blocks_;
  Matrix gram_;
  std::vector<double> linear_, target_, before_;
  State now_, trial_;
  std::deque<State> solutions_, sweeps_;  // The latest few.
  std::deque<double> lambdas_;            // Of `solutions_`.
  Combination<double> sum_;
};

}  // namespace locusnet
