// What the lasso and the group lasso share: the penalty's shape, its grid, and its choice by held-out error.
#pragma once

#include <algorithm>
#include <cmath>

#include "locusnet/lasso.hpp"
#include "regression/fold_design.hpp"
#include "runtime/formulas.hpp"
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
  return log_grid(largest, options.smallest_ratio, static_cast<double>(step), options.path_length);
}

/// `terms` is the number of columns, or groups, that links may join.
inline void validate(std::span<const Link> links, Index terms) {
  for (const auto& [first, second, weight, sign] : links) {
    require(std::min(first, second) >= 0 && std::max(first, second) < terms && first != second,
            "a link must join two different columns");
    require(weight >= 0 && std::isfinite(weight * sign), "a link's weight and sign must be finite, the weight from 0");
  }
}

inline void validate(const LassoOptions& options, Index terms) {
  const Penalty& penalty = options.penalty;
  require(options.path_length >= 1, "the path needs at least one penalty");
  require(options.patience >= 0, "the patience is negative or not a number");
  require(options.smallest_ratio > 0 && options.smallest_ratio < 1, "smallest_ratio must lie between 0 and 1");
  require(penalty.l1_ratio > 0 && penalty.l1_ratio <= 1, "l1_ratio must be above 0 and at most 1");
  require(penalty.concavity > (penalty.shape == Penalty::Shape::scad ? 2 : 1) && std::isfinite(penalty.concavity),
          "the concavity must be finite, and above 1, or for SCAD above 2");
  validate(penalty.links, terms);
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
    const double log_distance = -std::log(penalty_at(options_, 1, steps)), patience = options_.patience;
    const bool clearly = errors_.back() > (1 + patience / folds_.rows()) * errors_[best_];
    return steps > patience && (log_distance > 0.9 || (log_distance > 0.072 * patience && clearly));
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
