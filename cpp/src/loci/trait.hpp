// A trait and the terms of variants under a null model, and the LOD of some terms given others.
#pragma once

#include <vector>

#include "locusnet/loci.hpp"

namespace locusnet {

/// Variants with a larger r^2 stand for one locus. In a cross, that is 35 cM.
constexpr double same_locus = 0.25;

/// Columns that are free of the fixed effects, and the rows to leave out for them.
struct LodDesign {
  std::vector<const double*> columns;
  std::vector<int> missing;

  LodDesign with(const LodDesign& other) const;
};

/// Throws std::invalid_argument unless they have so many rows, and none is infinite.
void require_genotypes(MatrixView calls, Index rows);
void require_genotypes(CallsView calls, Index rows);

/// Two orthonormal columns for each variant: its allele count, and what that leaves of its heterozygotes. A term that
/// the variant lacks is 0.
class VariantTerms {
 public:
  /// Of dosages or of whole counts.
  template <class Entry>
  VariantTerms(const NullModel& null, View<Entry> calls, bool dominance, const Context& context);

  Index size() const { return std::ssize(count_); }
  MatrixView values() const { return values_; }
  int count(Index variant) const { return count_[variant]; }
  /// How many have its call.
  int samples(Index variant) const { return samples_[variant]; }
  LodDesign of(Index variant) const;
  bool is_complete(Index variant) const { return missing_[variant].empty(); }
  /// The share of a column of length 1 that the terms explain.
  double explained(Index variant, const double* column) const;
  /// Of the allele counts.
  double r2(Index first, Index second) const;

 private:
  Matrix values_;
  std::vector<int> count_, samples_;
  std::vector<std::vector<int>> missing_;
};

class MappedTrait {
 public:
  /// The null model must outlive it.
  MappedTrait(const NullModel& null, std::span<const double> values, bool ranks);

  TraitScale scale() const { return scale_; }
  /// Free of the fixed effects, and of length 1.
  const std::vector<double>& residual() const { return residual_; }
  /// As 0 and 1, on the scale of log odds.
  const std::vector<double>& cases() const { return cases_; }

  /// On the rows that neither design lacks.
  double lod(const LodDesign& tested, const LodDesign& given = {}) const;
  /// Of one variant alone; NaN if it does not vary.
  double lod(const VariantTerms& terms, Index variant) const;

 private:
  MatrixView basis_;
  TraitScale scale_ = TraitScale::values;
  std::vector<double> residual_, cases_;
};

/// As `MappedTrait::lod`, for a logistic model of any `cases`.
double logistic_lod(std::span<const double> cases, MatrixView basis, const LodDesign& tested, const LodDesign& given);

/// To length 1; or to 0, which it then reports as false, if its squares are at most `least`.
bool to_unit_length(double* column, Index n, double least);

/// Of terms that explain this share of the variance in so many samples.
double lod_of(double r2, Index samples);

}  // namespace locusnet
