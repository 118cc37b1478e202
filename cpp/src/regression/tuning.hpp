// What the lasso and the group lasso share: the penalty's shape, its grid, and its choice by held-out error.
#pragma once

#include <algorithm>
#include <cmath>

#include "locusnet/lasso.hpp"
#include "regression/fold_design.hpp"
#include "runtime/require.hpp"

namespace locusnet {

/// The penalty's slope at |b|. Iterating weighted lasso fits with it reaches a stationary point (Zou and Li 2008).
inline double slope(const Penalty& penalty, double level, double size) {
  const double gamma = penalty.concavity;
  if (penalty.shape == Penalty::Shape::lasso) return level;
  if (penalty.shape == Penalty::Shape::mcp) return std::max(level - size / gamma, 0.0);
  return size <= level ? level : std::max(gamma * level - size, 0.0) / (gamma - 1);
}

inline double penalty_at(const LassoOptions& options, double largest, Index step) {
  return largest * std::pow(options.smallest_ratio, static_cast<double>(step) / std::max(options.path_length - 1, 1));
}

/// `terms` is the number of columns, or groups, that links may join.
inline void validate(const LassoOptions& options, Index terms) {
  const Penalty& penalty = options.penalty;
  require(options.path_length >= 1, "the path needs at least one penalty");
  require(options.smallest_ratio > 0 && options.smallest_ratio < 1, "smallest_ratio must lie between 0 and 1");
  require(penalty.l1_ratio > 0 && penalty.l1_ratio <= 1, "l1_ratio must be above 0 and at most 1");
  require(penalty.concavity > (penalty.shape == Penalty::Shape::scad ? 2 : 1), "the concavity is too small");
  const auto known = [&](int term) { return term >= 0 && term < terms; };
  for (const Link& link : penalty.links) {
    require(known(link.first) && known(link.second) && link.first != link.second && link.weight >= 0,
            "a link needs two different columns and a weight that is not negative");
  }
}

/// The held-out error along a path.
class ErrorCurve {
 public:
  ErrorCurve(const Folds& folds, const LassoOptions& options) : folds_(folds), options_(options) {}

  /// Takes each fold's held-out sum of squares at the next penalty.
  void add(std::span<const double> squares) {
    double error = 0, spread = 0;
    for (const double sum : squares) error += sum / folds_.rows();
    for (Index fold = 0; fold < folds_.count(); ++fold) {
      const double gap = squares[fold] / folds_.held_out(fold) - error;
      spread += folds_.held_out(fold) * gap * gap;
    }
    errors_.push_back(error);
    standard_errors_.push_back(std::sqrt(spread / folds_.rows() / (folds_.count() - 1)));
    // The margin keeps rounding from choosing along a flat stretch.
    if (error < errors_[best_] * (1 - 1e-9)) best_ = std::ssize(errors_) - 1;
  }

  /// Whether the error has stayed above its minimum for long, or for a while and by a clear margin.
  bool past_minimum() const {
    const Index steps = std::ssize(errors_) - 1 - best_;
    const double log_distance = -std::log(penalty_at(options_, 1, steps));
    const bool clearly = errors_.back() > (1 + 2.5 / folds_.rows()) * errors_[best_];
    return steps >= 3 && (log_distance > 0.9 || (log_distance > 0.18 && clearly));
  }

  int chosen() const {
    if (!options_.one_standard_error) return static_cast<int>(best_);
    const double bound = errors_[best_] + standard_errors_[best_];
    return static_cast<int>(std::ranges::find_if(errors_, [&](double e) { return e <= bound; }) - errors_.begin());
  }

  const std::vector<double>& errors() const { return errors_; }

 private:
  const Folds& folds_;
  const LassoOptions& options_;
  std::vector<double> errors_, standard_errors_;
  Index best_ = 0;
};

}  // namespace locusnet
