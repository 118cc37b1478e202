// The one sparse solver: minimises b'(G + mu Q + ridge I)b / 2 - c'b + sum_j w_j |b_j| over a working set that may
// grow.
//
// It is an active-set method (Osborne, Presnell and Turlach 2000). Each step solves the problem exactly on the
// current non-zero variables, so it does not slow down under tight linkage as coordinate descent does.
#pragma once

#include <functional>
#include <vector>

#include "runtime/cholesky.hpp"

namespace locusnet {

class ActiveSet {
 public:
  /// An entry of a symmetric matrix, by indices in the working set.
  using Entry = std::function<double(int, int)>;

  /// `quadratic` is Q, and may be empty if mu stays 0.
  ActiveSet(Entry gram, Entry quadratic) : gram_(std::move(gram)), quadratic_(std::move(quadratic)) {}

  /// Adds a variable, with its entry of c.
  void extend(double linear);

  /// Solves from the previous solution. Returns false if it ran out of steps.
  bool solve(std::span<const double> weights, double mu);

  Index size() const { return std::ssize(linear_); }
  const std::vector<int>& active() const { return active_; }
  const std::vector<double>& coef() const { return coef_; }
  /// c - G b, for the whole working set, as of the last solve.
  const std::vector<double>& correlations() const { return correlations_; }
  const std::vector<double>& linear() const { return linear_; }
  /// How often a variable has become active.
  Index entries() const { return entries_; }

 private:
  struct Column {
    std::vector<double> gram, quadratic;
  };

  const Column& column(int variable);
  void append_to_factor(int variable);
  void minimise_on_active(std::span<const double> weights);
  void update_gradient();

  Entry gram_, quadratic_;
  double mu_ = 0;
  std::vector<double> linear_, coef_, signs_, correlations_, gradient_, scratch_;
  std::vector<Column> columns_;  // Filled for the variables that have been active.
  std::vector<int> active_;
  Cholesky factor_;
  Combination<double> sum_;
  Index entries_ = 0;
};

}  // namespace locusnet
