// One gene's regression on a changing subset of some variants, given all other genes and the precision matrix.
#pragma once

#include "sampling/choice.hpp"
#include "sampling/problem.hpp"
#include "sampling/regression.hpp"

namespace locusnet::sampling {

/// The effects are integrated out. Variants are named by their indices among the proposals.
class GeneFit {
 public:
  explicit GeneFit(const Problem& problem) : problem_(problem) {}

  /// `response` is the gene less what the other genes say of its residual, and `precision` is that of the remainder.
  void reset(const std::vector<Proposal>& proposals, std::span<const int> present, const double* response,
             double precision, double effect_scale) {
    count_ = static_cast<int>(proposals.size());
    precision_ = precision, ridge_ = 1 / (precision * effect_scale);
    proposals_ = proposals.data();
    with_response_.clear(), rows_.clear(), row_of_.assign(count_, -1);
    for (const Proposal& proposal : proposals) {
      with_response_.push_back(dot(problem_.variants.col(proposal.item), response, problem_.genes.rows));
    }
    fit_.reset(count_, {}, *this);
    for (const int variant : present) add(index_in(proposals, variant));
  }

  const std::vector<int>& members() const { return fit_.members(); }
  bool has(int variant) const { return fit_.has(variant); }
  void remove(int variant) { fit_.remove(fit_.index_of(variant), *this); }

  void add(int variant) {
    if (row_of_[variant] < 0) {
      row_of_[variant] = static_cast<int>(rows_.size());
      for (int k = 0; k < count_; ++k)
        rows_.push_back(problem_.variant_products(proposals_[k].item, proposals_[variant].item));
    }
    fit_.add(variant, *this);
  }

  /// How much the variant adds to the log likelihood, whether or not it is a member now. `impossible` past the cap.
  double gain(int variant) const {
    const int index = fit_.index_of(variant);
    if (index == problem_.options.max_variants) return impossible;
    const auto [pivot, explained] = index < fit_.size() ? fit_.removing(index) : fit_.adding(variant, *this);
    return pivot > 0 ? (precision_ * explained - std::log(pivot / ridge_)) / 2 : impossible;
  }

  Small draw_effects(Random& random) const {
    return fit_.coefficients([&] { return random.normal() / std::sqrt(precision_); });
  }

  /// The products that the regression asks for: `b` is `a`, a member or the response, whose own square is not needed.
  double operator()(int a, int b) const {
    if (b == count_) return a == count_ ? 0 : with_response_[a];
    return a == b ? problem_.variant_products.square(proposals_[a].item) + ridge_ : rows_[row_of_[b] + a];
  }

 private:
  const Problem& problem_;
  const Proposal* proposals_ = nullptr;
  int count_ = 0;
  double precision_ = 0, ridge_ = 0;
  std::vector<double> with_response_, rows_;
  std::vector<int> row_of_;
  Regression fit_;
};

}  // namespace locusnet::sampling
