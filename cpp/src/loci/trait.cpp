#include "loci/trait.hpp"

#include <limits>
#include <numbers>
#include <utility>

#include "locusnet/calls.hpp"
#include "locusnet/expression.hpp"
#include "regression/association.hpp"
#include "regression/least_squares.hpp"
#include "runtime/cholesky.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr int fewest_of_a_genotype = 5;

bool has_three_genotypes(int low, int high, const CallSummary& summary) {
  return std::min({low, high, static_cast<int>(summary.called) - low - high}) >= fewest_of_a_genotype;
}

// Writes each call's closeness to the heterozygote, unless the variant lacks one of three genotypes.
void code_heterozygotes(std::span<const double> calls, const CallSummary& summary, double* out) {
  const double middle = (summary.lowest + summary.highest) / 2, reach = (summary.highest - summary.lowest) / 4;
  int low = 0, high = 0;
  for (const double call : calls) low += call<middle - reach, high += call> middle + reach;
  if (!has_three_genotypes(low, high, summary)) return;
  std::ranges::transform(calls, out, [&](double call) { return -std::abs(call - middle); });
}

// The same but for its scale and offset, which keep it to bytes.
void code_heterozygotes(std::span<const std::int8_t> calls, const CallSummary& summary, std::int8_t* out) {
  if (summary.called == 0) return;
  const auto ends = static_cast<std::int16_t>(summary.lowest + summary.highest);
  const auto reach = static_cast<std::int16_t>((summary.highest - summary.lowest) / 2);
  int low = 0, high = 0;
  for (const std::int8_t call : calls) {
    const auto offset = static_cast<std::int16_t>(2 * call - ends);
    low += offset<-reach, high += offset> reach;
  }
  const int missing = static_cast<int>(calls.size() - summary.called);
  if (!has_three_genotypes(low - missing, high, summary)) return;
  std::ranges::transform(calls, out, [=](std::int8_t call) {
    const auto offset = static_cast<std::int16_t>(2 * call - ends);
    return call == missing_call ? call : static_cast<std::int8_t>(reach - std::max<std::int16_t>(offset, -offset));
  });
}

Adjusted adjusted_terms(MatrixView coded, MatrixView basis) {
  return adjust({coded.data, coded.rows, coded.cols}, basis);
}
Adjusted adjusted_terms(CallsView coded, MatrixView basis) { return adjust_calls(coded, basis); }

// Newton's method on the rows that have a weight of 1, from the log odds `eta`, which it updates.
class LogisticLikelihood {
 public:
  LogisticLikelihood(std::span<const double> cases, std::span<const int> missing)
      : y_(cases), used_(cases.size(), 1), chance_(cases.size()) {
    for (const int row : missing) used_[row] = 0;
    const double share = (dot(y_.data(), used_.data(), std::ssize(y_)) + 0.5) / (y_.size() - missing.size() + 1);
    eta_.assign(y_.size(), std::log(share / (1 - share)));
    best_ = at(eta_);
  }

  /// The columns must span those of the last call. Where they separate the cases, the limit is approached.
  double maximise(std::span<const double* const> columns) {
    for (double gain = 1; gain > 1e-9;) {
      std::vector<double> step = newton_step(columns), tried(eta_.size());
      gain = 0;
      for (double length = 1; length > 1e-3 && gain == 0 && !step.empty(); length /= 2) {
        for (std::size_t i = 0; i < tried.size(); ++i) tried[i] = eta_[i] + length * step[i];
        gain = std::max(at(tried) - best_, 0.0);
      }
      if (gain > 0) best_ += gain, eta_ = std::move(tried);
      if (gain == 0 && !step.empty()) at(eta_);
    }
    return best_;
  }

 private:
  double at(std::span<const double> eta) {
    double sum = 0, product = 1;
    for (std::size_t i = 0; i < eta.size(); ++i) {
      const double small = std::exp(-std::abs(eta[i]));
      chance_[i] = (eta[i] > 0 ? 1 : small) / (1 + small);
      sum += used_[i] * (y_[i] * eta[i] - std::max(eta[i], 0.0));
      product *= 1 + used_[i] * small;
      if (product > 1e100) sum -= std::log(std::exchange(product, 1));
    }
    return sum - std::log(product);
  }

  // The change in each row's log odds; empty at the maximum.
  std::vector<double> newton_step(std::span<const double* const> columns) const {
    const Index n = std::ssize(y_);
    std::vector<double> residual(n), weighted(n), products, slope;
    for (Index i = 0; i < n; ++i) residual[i] = used_[i] * (y_[i] - chance_[i]);
    Cholesky factor;
    std::vector<const double*> kept;
    for (const double* column : columns) {
      for (Index i = 0; i < n; ++i) weighted[i] = used_[i] * chance_[i] * (1 - chance_[i]) * column[i];
      products.clear();
      for (const double* earlier : kept) products.push_back(dot(earlier, weighted.data(), n));
      const double own = dot(column, weighted.data(), n);
      if (!factor.append(products.data(), own, 1e-12 * own)) continue;
      kept.push_back(column), slope.push_back(dot(column, residual.data(), n));
    }
    factor.forward(slope.data());
    if (dot(slope.data(), slope.data(), factor.size()) < 1e-9) return {};
    factor.backward(slope.data());
    std::vector<double> step(n);
    for (Index k = 0; k < factor.size(); ++k) axpy(slope[k], kept[k], step.data(), n);
    return step;
  }

  std::span<const double> y_;
  std::vector<double> used_, chance_, eta_;
  double best_;
};

}  // namespace

LodDesign LodDesign::with(const LodDesign& other) const {
  LodDesign both{columns, {}};
  both.columns.insert(both.columns.end(), other.columns.begin(), other.columns.end());
  std::ranges::set_union(missing, other.missing, std::back_inserter(both.missing));
  return both;
}

void require_genotypes(MatrixView calls, Index rows) {
  require_rows(calls, rows, "the calls"), require_finite_or_missing(calls, "the calls");
}

void require_genotypes(CallsView calls, Index rows) {
  require_calls(calls), require(calls.rows == rows, "the calls must have as many rows as the rest");
}

template <class Entry>
VariantTerms::VariantTerms(const NullModel& null, View<Entry> calls, bool dominance, const Context& context) {
  const Index n = null.samples();
  require_genotypes(calls, n);
  values_ = Matrix(n, 2 * calls.cols);
  count_.resize(calls.cols), samples_.resize(calls.cols), missing_.resize(calls.cols);
  // A few at a time, which stay in the cache through all steps.
  parallel_blocks(context, "", calls.cols, null.whitens() ? 128 : 32, [&](Index first, Index size) {
    const std::vector<CallSummary> summaries = summarise_calls(calls.columns(first, size));
    Dense<Entry> coded(n, 2 * size, 0);
    for (Index k = 0; k < size; ++k) {
      std::ranges::copy(calls.column(first + k), coded.col(2 * k));
      if (dominance) code_heterozygotes(calls.column(first + k), summaries[k], coded.col(2 * k + 1));
    }
    Adjusted adjusted = adjusted_terms(coded.view(), null.basis());
    Matrix terms = null.whitens() ? null.whiten(adjusted.values) : std::move(adjusted.values);
    for (Index k = 0, j = first; k < size; ++k, ++j) {
      double *additive = terms.col(2 * k), *deviation = terms.col(2 * k + 1);
      count_[j] = to_unit_length(additive, n, 0), samples_[j] = static_cast<int>(summaries[k].called);
      const double whole = dot(deviation, deviation, n);
      axpy(-dot(additive, deviation, n), additive, deviation, n);
      count_[j] += to_unit_length(deviation, n, count_[j] ? collinear * whole : whole);
      if (!null.whitens()) missing_[j] = std::move(adjusted.missing[2 * k]);
    }
    std::copy_n(terms.col(0), n * terms.cols(), values_.col(2 * first));
  });
}

template VariantTerms::VariantTerms(const NullModel&, MatrixView, bool, const Context&);
template VariantTerms::VariantTerms(const NullModel&, CallsView, bool, const Context&);

LodDesign VariantTerms::of(Index variant) const {
  LodDesign design{{}, missing_[variant]};
  for (int k = 0; k < count_[variant]; ++k) design.columns.push_back(values_.col(2 * variant + k));
  return design;
}

double VariantTerms::explained(Index variant, const double* column) const {
  const auto square = [&](Index term) { return std::pow(dot(values_.col(term), column, values_.rows()), 2); };
  return square(2 * variant) + square(2 * variant + 1);
}

double VariantTerms::r2(Index first, Index second) const {
  return std::pow(dot(values_.col(2 * first), values_.col(2 * second), values_.rows()), 2);
}

MappedTrait::MappedTrait(const NullModel& null, std::span<const double> values, bool ranks) : basis_(null.basis()) {
  const Index n = null.samples();
  require(std::ssize(values) == n, "the trait must have a value for each row of the null model");
  require_finite({values.data(), n, 1}, "the trait");
  Adjusted adjusted = adjust({values.data(), n, 1}, basis_);
  require(adjusted.scale[0] > 0, "the trait does not vary, given the fixed effects");
  const auto [low, high] = std::ranges::minmax(values);
  const bool binary = std::ranges::count(values, low) + std::ranges::count(values, high) == n;
  if (binary && !null.whitens()) {
    scale_ = TraitScale::log_odds;
    for (const double value : values) cases_.push_back(value > low);
  } else if (!binary && ranks && normality(adjusted.values, std::vector{static_cast<int>(n)})[0].heavy_tailed()) {
    Adjusted scores = adjust({normal_scores({values.data(), n, 1}).col(0), n, 1}, basis_);
    if (scores.scale[0] > 0) scale_ = TraitScale::ranks, adjusted = std::move(scores);
  }
  const Matrix white = null.whiten(adjusted.values);
  residual_.assign(white.col(0), white.col(0) + n);
  to_unit_length(residual_.data(), n, 0);
}

double MappedTrait::lod(const LodDesign& tested, const LodDesign& given) const {
  if (scale_ == TraitScale::log_odds) return logistic_lod(cases_, basis_, tested, given);
  const LodDesign all = given.with(tested).with({{residual_.data()}, {}});
  const Index count = std::ssize(all.columns), n = basis_.rows, samples = n - std::ssize(all.missing);
  std::vector<double> products(count * count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      products[i * count + j] = products[j * count + i] = dot(all.columns[i], all.columns[j], n);
    }
  }
  const Index rank = leave_out(basis_, all.missing, all.columns, products.data());
  if (samples < rank + count) return 0;
  // Each term in turn is swept out of those after it, of which the trait is the last.
  double before = 0;
  for (Index k = 0; k < count - 1; ++k) {
    if (k == std::ssize(given.columns)) before = products.back();
    const double* pivot = &products[k * count];
    if (pivot[k] < collinear) continue;
    for (Index i = k + 1; i < count; ++i) axpy(-pivot[i] / pivot[k], pivot, &products[i * count], count);
  }
  return before < collinear ? 0 : lod_of(1 - products.back() / before, samples);
}

double MappedTrait::lod(const VariantTerms& terms, Index variant) const {
  if (terms.count(variant) == 0) return std::numeric_limits<double>::quiet_NaN();
  // The terms are orthonormal on all rows, so most variants need no sweep.
  const bool plain = scale_ != TraitScale::log_odds && terms.is_complete(variant) && basis_.rows > basis_.cols + 2;
  return plain ? lod_of(terms.explained(variant, residual_.data()), basis_.rows) : lod(terms.of(variant));
}

double logistic_lod(std::span<const double> cases, MatrixView basis, const LodDesign& tested, const LodDesign& given) {
  LodDesign design;
  for (Index k = 0; k < basis.cols; ++k) design.columns.push_back(basis.col(k));
  design = design.with(given);
  const LodDesign all = design.with(tested);
  LogisticLikelihood likelihood(cases, all.missing);
  const double without = likelihood.maximise(design.columns);
  return (likelihood.maximise(all.columns) - without) / std::numbers::ln10;
}

bool to_unit_length(double* column, Index n, double least) {
  const double squares = dot(column, column, n);
  scale(column, n, squares > least ? 1 / std::sqrt(squares) : 0);
  return squares > least;
}

double lod_of(double r2, Index samples) { return samples / 2.0 * -std::log10(std::clamp(1 - r2, collinear, 1.0)) + 0; }

}  // namespace locusnet
