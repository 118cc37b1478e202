// A regression that gains and loses predictors in O(size^2). It serves genes on their parents and on their variants.
#pragma once

#include <array>
#include <stdexcept>

#include "runtime/cholesky.hpp"

namespace locusnet::sampling {

constexpr int most_predictors = 64;
using Small = std::array<double, most_predictors>;

/// `products(a, b)` must give the same symmetric matrix from one `reset` to the next.
class Regression {
 public:
  /// What one predictor does, given the others.
  struct Step {
    double pivot;      ///< Its own sum of squares that they leave.
    double explained;  ///< What it takes off the residual.
  };

  const std::vector<int>& members() const { return members_; }
  int size() const { return static_cast<int>(members_.size()); }
  /// The predictor's index among the members, or `size()`.
  int index_of(int predictor) const {
    return static_cast<int>(std::ranges::find(members_, predictor) - members_.begin());
  }
  bool has(int predictor) const { return index_of(predictor) < size(); }
  double residual() const { return residual_; }
  const Cholesky& factor() const { return factor_; }
  /// The response's row of the Cholesky factor.
  const double* link() const { return link_.data(); }

  /// Of the members' products.
  double log_determinant() const {
    double sum = 0;
    for (int k = 0; k < size(); ++k) sum += std::log(factor_.diagonal(k));
    return 2 * sum;
  }

  template <class Products>
  void reset(int response, std::span<const int> members, const Products& products) {
    response_ = response, residual_ = products(response, response);
    members_.clear(), link_.clear(), factor_.clear();
    for (const int member : members) add(member, products);
  }

  template <class Products>
  Step adding(int predictor, const Products& products) const {
    Small y;
    for (int k = 0; k < size(); ++k) y[k] = products(predictor, members_[k]);
    factor_.forward(y.data());
    double pivot = products(predictor, predictor), shared = products(predictor, response_);
    for (int k = 0; k < size(); ++k) pivot -= y[k] * y[k], shared -= y[k] * link_[k];
    return {pivot, shared * shared / pivot};
  }

  Step removing(int index) const {
    Small y;
    std::fill_n(y.begin(), size(), 0.0);
    y[index] = 1;
    factor_.forward(y.data());
    const double inverse = short_dot(y.data(), y.data(), size()), coefficient = short_dot(y.data(), link(), size());
    return {1 / inverse, coefficient * coefficient / inverse};
  }

  template <class Products>
  void add(int predictor, const Products& products) {
    Small y;
    for (int k = 0; k < size(); ++k) y[k] = products(predictor, members_[k]);
    if (!factor_.append(y.data(), products(predictor, predictor), 0)) {
      throw std::invalid_argument("some genes or variants determine another one exactly");
    }
    members_.push_back(predictor);
    relink(products);
  }

  template <class Products>
  void remove(int index, const Products& products) {
    factor_.remove(index);
    members_.erase(members_.begin() + index);
    relink(products);
  }

  Small coefficients() const {
    return coefficients([] { return 0.0; });
  }

  /// With a `noise` of independent N(0, v) values, a draw from their posterior for the residual variance v.
  template <class Noise>
  Small coefficients(Noise noise) const {
    Small values;
    for (int k = 0; k < size(); ++k) values[k] = link_[k] + noise();
    factor_.backward(values.data());
    return values;
  }

 private:
  template <class Products>
  void relink(const Products& products) {
    link_.resize(members_.size());
    for (int k = 0; k < size(); ++k) link_[k] = products(members_[k], response_);
    factor_.forward(link_.data());
    residual_ = products(response_, response_) - short_dot(link(), link(), size());
  }

  int response_ = 0;
  double residual_ = 0;
  std::vector<int> members_;
  std::vector<double> link_;
  Cholesky factor_;
};

}  // namespace locusnet::sampling
