// The covariances of genes and variants, as hidden factors and variants' effects are taken out of them.
//
// A small problem stores them all. A large one keeps the data, and computes each covariance when it is asked for,
// in single precision.
#pragma once

#include "locusnet/runtime.hpp"
#include "runtime/single.hpp"

namespace locusnet {

/// Added to a mean square in single precision, it keeps rounding from passing for an exact fit.
constexpr double single_ridge = 1e-5;

struct Effects {
  std::vector<int> variables;
  std::vector<double> coef;
};

class Variables {
 public:
  /// Borrows a covariance matrix, from which nothing can then be taken out.
  explicit Variables(MatrixView covariance);
  /// Of standardised columns. Unless the covariances are to be stored, `subtract` changes `data`.
  Variables(Matrix& data, bool store, const Context& context);

  bool stored() const { return !data_; }
  Index size() const { return std::ssize(diagonal_); }
  const std::vector<double>& diagonal() const { return diagonal_; }
  double operator()(int a, int b) const {
    if (stored()) return matrix_(a, b);
    if (a == b) return diagonal_[a];
    return covariance(a, b, product(a, b));
  }

  /// Makes the covariances conditional on these factors instead of the present ones; see Factors.
  void condition_on(MatrixView values, MatrixView shared, const Context& context);
  /// Takes each gene's effects out of it.
  void subtract(std::span<const Effects> effects, const Context& context);

  /// If stored.
  MatrixView matrix() const { return matrix_; }
  /// If not.
  Index samples() const { return data_ ? data_->rows() : 0; }
  /// If not: the data, also in single precision with columns that end in zeros, and how often they have changed.
  MatrixView data() const { return *data_; }
  View<float> singles() const { return single_; }
  int changes() const { return changes_; }
  /// If not: a variable's mean square, with the factors still in.
  double square(int variable) const { return squares_[variable]; }
  /// If not: a column whose mean product with a variable's data is its covariance with what the effects leave.
  void residual(int gene, const Effects& effects, double* out) const;

 private:
  friend class ProductMemo;

  float product(int a, int b) const;
  double covariance(int a, int b, float product) const {
    return product * inverse_samples_ - short_dot(shared_.col(a), shared_.col(b), shared_.rows());
  }
  void round(int variable);
  void subtract_stored(std::span<const Effects> effects, const Context& context);
  void measure(int variable);

  Matrix owned_;
  MatrixView matrix_;
  Matrix* data_ = nullptr;
  double inverse_samples_ = 0;
  Dense<float> single_;
  std::vector<double> squares_;
  int changes_ = 0;
  Matrix values_, shared_;  // Samples by factors, and factors by variables.
  std::vector<double> diagonal_;
};

/// The covariances among a short list of variables. A gene's list changes little from one round to the next, so this
/// keeps the products that it has computed for as long as both variables stay listed.
class ProductMemo {
 public:
  struct Workspace {
    std::vector<int> sources, places, unknown;
    std::vector<float> values;
    std::vector<const float*> columns;
    std::vector<double> products;
  };

  void relist(const Variables& variables, std::span<const int> list, Workspace& workspace);
  bool has_column(int index) const { return places_[index] >= 0; }
  /// The covariances of the listed variables with the one at `index`.
  void column(const Variables& variables, int index, double* out, Workspace& workspace);

 private:
  std::vector<int> list_, places_;  // Each one's column in `values_`, or -1.
  std::vector<float> values_;       // NaN where not yet known.
  int changes_ = 0;
};

}  // namespace locusnet
