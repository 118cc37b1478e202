// The graphical lasso on one connected block, by ascent on the covariance W: a lasso for each column in turn
// (Friedman, Hastie and Tibshirani 2008).
#pragma once

#include <vector>

#include "locusnet/glasso.hpp"
#include "runtime/cholesky.hpp"

namespace locusnet {

class GlassoBlock {
 public:
  /// `members` are the block's nodes, ascending.
  GlassoBlock(MatrixView s, const GlassoPenalty& penalty, std::span<const int> members, const GlassoFit* start);

  /// Returns the bound on the violation, and counts the sweeps.
  double solve(const GlassoOptions& options, int& sweeps, const Context& context);

  /// Writes the block's entries. The others are left alone.
  void write(GlassoFit& fit) const;

 private:
  struct Term {
    int node;
    double value;
  };
  using Column = std::vector<Term>;

  double penalty(Index i, Index j) const { return penalties_.rows() ? penalties_(i, j) : i == j ? 0 : uniform_; }
  void start_from(const GlassoFit* start);
  double sweep(double tolerance);
  bool update_column(int j, double tolerance);
  void solve_lasso(int j, double tolerance);
  void newton_step(int j);
  void multiply(int j);
  Index find_violators(int j, double slack);
  void mirror_panel(int end);
  void form_precision();
  double violation();

  std::span<const int> members_;
  int p_;
  double uniform_;
  Matrix s_, penalties_, w_;
  std::vector<Column> coef_, precision_;
  std::vector<double> residuals_;  // Each node's variance given the others.

  // Writing a row of W touches a cache line in every column. So the columns from panel_ on, up to the one in hand,
  // are copied into their rows only later and together. Until then those columns alone hold the new values.
  int panel_ = 0;

  bool overshoots_ = false;
  std::vector<double> previous_, gram_, gradient_, scratch_;
  std::vector<int> indices_;
  std::vector<char> in_column_;
  Cholesky factor_;
  Combination<double> sum_;
};

}  // namespace locusnet
