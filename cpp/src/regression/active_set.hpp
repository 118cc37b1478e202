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

  /// The entries of one variable with some others.
  using Entries = std::function<void(int, std::span<const int>, double*)>;

  /// How many variables there is room for from the start.
  static constexpr Index first_capacity = 32;

  /// `quadratic` is Q, and may be empty if mu stays 0.
  ActiveSet(Entries gram, const Entry& quadratic);
  ActiveSet(const Entry& gram, const Entry& quadratic);

  /// Adds a variable, with its entry of c.
  void extend(double linear);

  /// Solves from the previous solution. Returns false if it ran out of steps.
  bool solve(std::span<const double> weights, double mu);

  Index size() const { return std::ssize(linear_); }
  const std::vector<int>& active() const { return active_; }
  const std::vector<double>& coef() const { return coef_; }
  /// c - G b, for the whole working set.
  const std::vector<double>& correlations() const { return correlations_; }
  const std::vector<double>& linear() const { return linear_; }

 private:
  // The columns of a matrix for the variables that have been active, `capacity_` apart.
  struct Columns {
    Entries entries;
    std::vector<double> values = {};
  };

  const double* column(const Columns& of, int variable) const { return &of.values[places_[variable] * capacity_]; }
  void add_row(Columns& to, Index capacity);
  void add_column(Columns& to, int variable);
  void append_to_factor(int variable);
  void minimise_on_active(std::span<const double> weights);
  void update_gradient();

  Columns gram_, quadratic_;
  Index capacity_ = 0;
  double mu_ = 0;
  std::vector<double> linear_, coef_, signs_, correlations_, gradient_, scratch_;
  std::vector<double> forwarded_;  // The first half of the last solution, as far as it still holds.
  std::vector<int> active_, with_column_, without_column_;
  std::vector<int> places_;  // In `with_column_`, or -1.
  Cholesky factor_;
  Combination<double> sum_;
};

}  // namespace locusnet
