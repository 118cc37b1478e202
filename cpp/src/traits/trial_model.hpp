// The mixed model of one trait in a trial. Lines and their cells (a line in an environment) are absorbed in closed
// form, which leaves dense equations only for the environments, covariates and blocks: the "effects".
#pragma once

#include <vector>

#include "locusnet/trials.hpp"

namespace locusnet {

class TrialModel {
 public:
  /// The first variances. Those of the block factors follow.
  enum Component { line, interaction, residual, first_block };
  using Variances = std::vector<double>;

  /// `rows` are the records to take, sorted by line and then by environment.
  TrialModel(const TrialDesign& design, std::span<const int> rows, std::vector<double> y);

  Index lines() const { return std::ssize(line_starts_) - 1; }
  Index cells() const { return std::ssize(cell_starts_) - 1; }
  Index records() const { return std::ssize(y_); }

  /// Solves the equations, and gives -2 times the restricted log likelihood: infinite if they are singular.
  double deviance(const Variances& variances);
  /// Its slope in each variance, and its average information, as of the last `deviance`.
  std::pair<std::vector<double>, Matrix> derivatives() const;
  /// With lines fixed: each one's value, and the variance of its error.
  std::pair<std::vector<double>, std::vector<double>> line_values(const Variances& variances);

 private:
  struct Entry {
    int effect;
    double value;
  };
  using Row = std::span<const Entry>;

  Row record(Index i) const { return Row(design_).subspan(i * width_, width_); }
  /// The mean of the design's rows in each of these cells, one after another.
  Row cell_means(Index first, Index last) const {
    return Row(means_).subspan(mean_starts_[first], mean_starts_[last] - mean_starts_[first]);
  }
  Index size(Index cell) const { return cell_starts_[cell + 1] - cell_starts_[cell]; }
  /// Of the cell's mean, and the sum of those over a line's cells.
  double precision(Index cell) const { return 1 / (variances_[interaction] + variances_[residual] / size(cell)); }
  double line_precision(Index line) const;
  /// The posterior variance of a line's effect, given all else.
  double line_spread(Index l) const { return 1 / (line_precision(l) + (lines_fixed_ ? 0 : 1 / variances_[line])); }
  /// The sum over a line's cells of precision times `cell_means`.
  std::vector<Entry> line_row(Index line) const;
  double mean_in(Index cell, std::span<const double> values) const;
  double prior_precision(Index effect) const;

  /// Inverts the effects' equations, and gives their log determinant.
  double factorise();
  /// Times the inverse covariance of the records given the effects.
  std::vector<double> absorbed(std::vector<double> values) const;
  /// Takes the effects' estimates from `values`, and gives them.
  std::vector<double> remove_effects(std::vector<double>& values) const;

  std::vector<double> y_, pull_;  // pull_ is P y.
  std::vector<Index> line_starts_, cell_starts_, mean_starts_;
  std::vector<Index> factor_starts_;  // Among the effects: the environments, the covariates, and each block factor.
  std::vector<Entry> design_, means_;
  Index covariates_, width_;
  Variances variances_;
  bool lines_fixed_ = false;
  Matrix inverse_;
};

}  // namespace locusnet
