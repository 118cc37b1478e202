// What is left of every variable's covariance with one response, as predictors are added one at a time.
#pragma once

#include <vector>

#include "regression/least_squares.hpp"
#include "runtime/columns.hpp"

namespace locusnet {

class PartialCovariance {
 public:
  /// `diagonal` is that of `covariance`. Both must outlive the use of this object.
  void reset(MatrixView covariance, const double* diagonal, int response) {
    reset(covariance, diagonal, response, covariance.rows);
  }

  /// Follows only the first `width` variables. `fill`, if given, is called for each column before it is read.
  void reset(MatrixView covariance, const double* diagonal, int response, Index width,
             std::function<void(int)> fill = {}) {
    matrix_ = covariance, diagonal_ = diagonal, response_ = response, width_ = width, fill_ = std::move(fill);
    if (fill_) fill_(response);
    clear();
  }

  /// O(predictors * variables). Refuses a variable that the predictors determine.
  bool add(int variable) {
    if (!is_free(variable)) return false;
    if (fill_) fill_(variable);
    const Index k = size(), w = width();
    if (std::ssize(slopes_) < (k + 1) * w) slopes_.resize((k + 1) * w);
    double* __restrict fresh = &slopes_[k * w];
    for (Index q = 0; q < k; ++q) sum_.add(-matrix_(predictors_[q], variable), slopes(q));
    sum_.evaluate(matrix_.col(variable), fresh, w);
    const double inverse = 1 / variances_[variable], with_response = covariances_[variable];
    for (Index q = 0; q < k; ++q) {
      const double slope = slopes(q)[variable];
      axpy(-slope * inverse, fresh, &slopes_[q * w], w);
      inverse_diagonal_[q] += slope * slope * inverse;
    }
    for (Index t = 0; t < w; ++t) {
      const double left = fresh[t];
      fresh[t] = left * inverse;
      variances_[t] -= left * fresh[t];
      covariances_[t] -= with_response * fresh[t];
    }
    variances_[variable] = 0;
    predictors_.push_back(variable);
    inverse_diagonal_.push_back(inverse);
    return true;
  }

  void drop(Index index) {
    kept_ = predictors_;
    kept_.erase(kept_.begin() + index);
    clear();
    for (const int variable : kept_) add(variable);
  }

  Index width() const { return width_; }
  Index size() const { return std::ssize(predictors_); }
  int response() const { return response_; }
  const std::vector<int>& predictors() const { return predictors_; }
  bool is_free(int variable) const { return variances_[variable] > collinear * diagonal_[variable]; }
  double residual() const { return std::max(variances_[response_], collinear * diagonal_[response_]); }
  const double* diagonal() const { return diagonal_; }
  /// Of each variable, given the predictors.
  const double* variances() const { return variances_.data(); }
  const double* covariances() const { return covariances_.data(); }
  /// The coefficient of the predictor at `index` in each variable's regression.
  const double* slopes(Index index) const { return &slopes_[index * width()]; }
  double coef(Index index) const { return slopes(index)[response_]; }
  double inverse_diagonal(Index index) const { return inverse_diagonal_[index]; }
  /// By how much `residual` would grow without that predictor.
  double loss(Index index) const { return coef(index) * coef(index) / inverse_diagonal_[index]; }

 private:
  void clear() {
    predictors_.clear();
    inverse_diagonal_.clear();
    variances_.assign(diagonal_, diagonal_ + width_);
    covariances_.assign(matrix_.col(response_), matrix_.col(response_) + width_);
  }

  MatrixView matrix_;
  Index width_ = 0;
  std::function<void(int)> fill_;
  const double* diagonal_ = nullptr;
  int response_ = 0;
  std::vector<int> predictors_, kept_;
  std::vector<double> variances_, covariances_, slopes_, inverse_diagonal_;
  Combination<double> sum_;
};

}  // namespace locusnet
