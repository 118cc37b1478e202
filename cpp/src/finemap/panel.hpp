// Variants as centred columns of length 1 in single precision. Their products are correlations, which are never stored.
#pragma once

#include <vector>

#include "locusnet/gwas.hpp"

namespace locusnet::finemap {

class Panel {
 public:
  Panel() = default;
  /// From columns that have a mean of 0 and a mean square of 1, or are 0.
  Panel(MatrixView standardised, const Context& context);
  /// Read in pieces of modest size.
  Panel(const LdPanel& ld, std::span<const int> variants);

  /// The length of a column, with the zeros that fill its last vector.
  Index length() const { return columns_.rows(); }
  const float* column(Index j) const { return columns_.col(j); }
  View<float> view() const { return columns_; }
  /// Of the allele counts that were read.
  double sd(Index j) const { return sd_[j]; }

 private:
  void allocate_for(Index samples, Index count);
  void store(MatrixView standardised, Index first);

  Dense<float> columns_;
  std::vector<double> sd_;
};

/// Some of a panel's columns.
struct Columns {
  std::vector<const float*> columns;
  Index length = 0;

  Columns() = default;
  Columns(const Panel& panel, std::span<const int> variants);
  Index size() const { return std::ssize(columns); }
  /// X w, for weights on the listed columns.
  std::vector<float> combine(std::span<const int> which, std::span<const double> weights) const;
  /// X'v.
  std::vector<double> products(const float* v) const;
  double product(const float* a, const float* b) const;
};

}  // namespace locusnet::finemap
