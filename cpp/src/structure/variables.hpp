// The covariances of genes and variants, as hidden factors and variants' effects are taken out of them.
//
// A small problem stores them all. A large one keeps the data, and computes each covariance when it is asked for.
#pragma once

#include "locusnet/runtime.hpp"
#include "runtime/simd.hpp"

namespace locusnet {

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
    return dot(data_->col(a), data_->col(b), data_->rows()) / data_->rows() -
           short_dot(shared_.col(a), shared_.col(b), shared_.rows());
  }

  /// Makes the covariances conditional on these factors instead of the present ones; see Factors.
  void condition_on(MatrixView values, MatrixView shared, const Context& context);
  /// Takes each gene's effects out of it.
  void subtract(std::span<const Effects> effects, const Context& context);

  /// If stored.
  MatrixView matrix() const { return matrix_; }
  /// If not: the data, for screening.
  View<float> single() const { return single_; }
  /// If not: a column whose mean product with a variable's data is its covariance with what the effects leave.
  void residual(int gene, const Effects& effects, double* out) const;

 private:
  void subtract_stored(std::span<const Effects> effects, const Context& context);
  void measure(int variable);

  Matrix owned_;
  MatrixView matrix_;
  Matrix* data_ = nullptr;
  Dense<float> single_;
  Matrix values_, shared_;  // Samples by factors, and factors by variables.
  std::vector<double> diagonal_;
};

}  // namespace locusnet
