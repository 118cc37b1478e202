#include "traits/trial_model.hpp"

#include <limits>
#include <map>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// The prior precision of a standardised covariate's slope. It settles those that the environments determine.
constexpr double nearly_flat = 1e-6;

template <class Row>
void add_square(Matrix& matrix, const Row& row, double factor) {
  for (const auto& [j, b] : row) {
    for (const auto& [i, a] : row) matrix(i, j) += factor * a * b;
  }
}

template <class Row>
double times_row(const Row& row, const double* values) {
  double sum = 0;
  for (const auto& [effect, value] : row) sum += value * values[effect];
  return sum;
}

template <class First, class Second>
double between(const First& first, const Matrix& matrix, const Second& second) {
  double sum = 0;
  for (const auto& [effect, value] : first) sum += value * times_row(second, matrix.col(effect));
  return sum;
}

}  // namespace

TrialModel::TrialModel(const TrialDesign& design, std::span<const int> rows, std::vector<double> y)
    : y_(std::move(y)),
      factor_starts_{0},
      covariates_(design.covariates.cols),
      width_(1 + covariates_ + std::ssize(design.blocks)) {
  const Index n = records();
  design_.resize(n * width_);
  const auto add_factor = [&](std::span<const int> labels, Index place) {
    std::map<int, int> effects;
    const auto first = static_cast<int>(factor_starts_.back());
    for (Index i = 0; i < n; ++i) {
      const int next = first + static_cast<int>(effects.size());
      design_[i * width_ + place] = {effects.try_emplace(labels[rows[i]], next).first->second, 1};
    }
    factor_starts_.push_back(first + std::ssize(effects));
  };
  add_factor(design.environments, 0);
  Matrix covariates = take_rows(design.covariates, rows);
  for (Index j = 0; j < covariates_; ++j) centre(covariates.col(j), n);
  standardise_lengths(covariates);
  for (Index j = 0; j < covariates_; ++j) {
    for (Index i = 0; i < n; ++i)
      design_[i * width_ + 1 + j] = {static_cast<int>(factor_starts_[1] + j), covariates(i, j)};
  }
  factor_starts_.push_back(factor_starts_[1] + covariates_);
  for (Index k = 0; k < std::ssize(design.blocks); ++k) add_factor(design.blocks[k], 1 + covariates_ + k);

  for (Index i = 0; i < n; ++i) {
    const bool new_line = i == 0 || design.lines[rows[i]] != design.lines[rows[i - 1]];
    if (new_line) line_starts_.push_back(std::ssize(cell_starts_));
    if (new_line || record(i)[0].effect != record(i - 1)[0].effect) cell_starts_.push_back(i);
  }
  line_starts_.push_back(std::ssize(cell_starts_)), cell_starts_.push_back(n);
  for (Index c = 0; c < cells(); ++c) {
    mean_starts_.push_back(std::ssize(means_));
    for (const auto& [effect, value] : Row(design_).subspan(cell_starts_[c] * width_, size(c) * width_)) {
      auto known = std::ranges::find(means_.begin() + mean_starts_[c], means_.end(), effect, &Entry::effect);
      if (known == means_.end()) known = means_.insert(known, {effect, 0});
      known->value += value / size(c);
    }
  }
  mean_starts_.push_back(std::ssize(means_));
  inverse_ = Matrix(factor_starts_.back(), factor_starts_.back());
}

double TrialModel::line_precision(Index l) const {
  double sum = 0;
  for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) sum += precision(c);
  return sum;
}

std::vector<TrialModel::Entry> TrialModel::line_row(Index l) const {
  std::vector<Entry> row;
  row.reserve(cell_means(line_starts_[l], line_starts_[l + 1]).size());
  for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) {
    for (const auto& [effect, value] : cell_means(c, c + 1)) row.push_back({effect, value * precision(c)});
  }
  return row;
}

double TrialModel::mean_in(Index cell, std::span<const double> values) const {
  const auto own = values.subspan(cell_starts_[cell], size(cell));
  return std::accumulate(own.begin(), own.end(), 0.0) / size(cell);
}

double TrialModel::prior_precision(Index effect) const {
  const Index factor = std::ranges::upper_bound(factor_starts_, effect) - factor_starts_.begin() - 1;
  return factor == 0 ? 0 : factor == 1 ? nearly_flat : 1 / variances_[first_block + factor - 2];
}

double TrialModel::factorise() {
  const Index p = inverse_.rows();
  std::fill_n(inverse_.col(0), p * p, 0.0);
  for (Index i = 0; i < records(); ++i) add_square(inverse_, record(i), 1 / variances_[residual]);
  for (Index c = 0; c < cells(); ++c) {
    add_square(inverse_, cell_means(c, c + 1), precision(c) - size(c) / variances_[residual]);
  }
  for (Index l = 0; l < lines(); ++l) add_square(inverse_, line_row(l), -line_spread(l));
  for (Index j = 0; j < p; ++j) inverse_(j, j) += prior_precision(j);
  // Fixed lines leave the level of the environments open. Any prior on one of them sets it, and changes nothing else.
  if (lines_fixed_) inverse_(0, 0) += line_precision(0);
  return invert_definite(inverse_).value_or(std::numeric_limits<double>::infinity());
}

std::vector<double> TrialModel::absorbed(std::vector<double> values) const {
  for (Index l = 0; l < lines(); ++l) {
    double effect = 0;
    for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) effect += precision(c) * mean_in(c, values);
    effect *= line_spread(l);
    for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) {
      const double mean = mean_in(c, values), shared = precision(c) * (mean - effect) / size(c);
      for (Index i = cell_starts_[c]; i < cell_starts_[c + 1]; ++i) {
        values[i] = (values[i] - mean) / variances_[residual] + shared;
      }
    }
  }
  return values;
}

std::vector<double> TrialModel::remove_effects(std::vector<double>& values) const {
  const Index p = inverse_.rows();
  const std::vector<double> weighted = absorbed(values);
  std::vector<double> totals(p), effects(p);
  for (Index i = 0; i < records(); ++i) {
    for (const auto& [effect, value] : record(i)) totals[effect] += value * weighted[i];
  }
  for (Index j = 0; j < p; ++j) effects[j] = short_dot(inverse_.col(j), totals.data(), p);
  for (Index i = 0; i < records(); ++i) values[i] -= times_row(record(i), effects.data());
  return effects;
}

double TrialModel::deviance(const Variances& variances) {
  variances_ = variances, lines_fixed_ = false;
  double total = factorise();
  if (!std::isfinite(total)) return total;
  total += (records() - cells()) * std::log(variances[residual]);
  for (Index c = 0; c < cells(); ++c) total -= std::log(precision(c));
  for (Index l = 0; l < lines(); ++l) total += std::log1p(variances[line] * line_precision(l));
  std::vector<double> left = y_;
  const std::vector<double> effects = remove_effects(left);
  pull_ = absorbed(left);
  for (Index j = factor_starts_[1]; j < inverse_.rows(); ++j) {
    total += prior_precision(j) * effects[j] * effects[j] - std::log(prior_precision(j));
  }
  return total + dot(left.data(), pull_.data(), records());
}

// With Z the indicators of a component, the slope is trace(P Z Z') - |Z' P y|^2.
std::pair<std::vector<double>, Matrix> TrialModel::derivatives() const {
  const Index n = records(), count = std::ssize(variances_);
  std::vector<double> traces(count);
  Matrix variates(n, count);  // Z Z' P y.
  std::ranges::copy(pull_, variates.col(residual));
  for (Index l = 0; l < lines(); ++l) {
    const std::vector<Entry> row = line_row(l);
    const double a = line_precision(l), spread = line_spread(l), own = between(row, inverse_, row);
    const double kept = spread / variances_[line];
    traces[line] += a * kept - kept * kept * own;
    double total = 0;
    for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) {
      const Row means = cell_means(c, c + 1);
      const double explained = between(means, inverse_, means) + spread * (1 - 2 * between(means, inverse_, row));
      traces[interaction] += precision(c) * (1 - precision(c) * (explained + spread * spread * own));
      const double sum = mean_in(c, pull_) * size(c);
      std::fill_n(variates.col(interaction) + cell_starts_[c], size(c), sum);
      total += sum;
    }
    std::fill(variates.col(line) + cell_starts_[line_starts_[l]],
              variates.col(line) + cell_starts_[line_starts_[l + 1]], total);
  }
  // The variances times their traces add up to the degrees of freedom.
  double df = static_cast<double>(n - factor_starts_[2]);
  for (Index j = factor_starts_[1]; j < factor_starts_[2]; ++j) df += nearly_flat * inverse_(j, j);
  std::vector<double> sums(inverse_.rows());
  for (Index k = first_block; k < count; ++k) {
    const Index factor = k - first_block + 2, place = covariates_ + factor - 1;
    for (Index j = factor_starts_[factor]; j < factor_starts_[factor + 1]; ++j) {
      traces[k] += (1 - inverse_(j, j) / variances_[k]) / variances_[k];
    }
    for (Index i = 0; i < n; ++i) sums[record(i)[place].effect] += pull_[i];
    for (Index i = 0; i < n; ++i) variates(i, k) = sums[record(i)[place].effect];
  }
  traces[residual] = (df - short_dot(traces.data(), variances_.data(), count)) / variances_[residual];

  Matrix information(count, count);
  for (Index k = 0; k < count; ++k) {
    traces[k] -= dot(variates.col(k), pull_.data(), n);
    std::vector<double> variate(variates.col(k), variates.col(k) + n);
    remove_effects(variate);
    variate = absorbed(std::move(variate));
    for (Index j = 0; j < count; ++j) information(j, k) = dot(variates.col(j), variate.data(), n);
  }
  return {std::move(traces), std::move(information)};
}

std::pair<std::vector<double>, std::vector<double>> TrialModel::line_values(const Variances& variances) {
  variances_ = variances, lines_fixed_ = true;
  require(std::isfinite(factorise()), "the trial's equations are singular");
  std::vector<double> left = y_;
  const std::vector<double> effects = remove_effects(left);
  const Index p = inverse_.rows(), environments = factor_starts_[1];
  const double level = std::accumulate(effects.begin(), effects.begin() + environments, 0.0) / environments;

  // What the average line's value takes from each effect, and its covariance with each effect.
  std::vector<double> usual(p), shared(p), values(lines(), level), errors(lines());
  for (Index l = 0; l < lines(); ++l) {
    const double share = line_spread(l) / lines();
    for (const auto& [effect, value] : line_row(l)) usual[effect] += value * share;
  }
  for (Index j = 0; j < p; ++j) shared[j] = dot(inverse_.col(j), usual.data(), p);
  const double common = dot(usual.data(), shared.data(), p);
  for (Index l = 0; l < lines(); ++l) {
    const std::vector<Entry> row = line_row(l);
    const double spread = line_spread(l);
    for (Index c = line_starts_[l]; c < line_starts_[l + 1]; ++c) values[l] += spread * precision(c) * mean_in(c, left);
    errors[l] = spread * (1 + spread * between(row, inverse_, row) - 2 * times_row(row, shared.data())) + common;
  }
  return {std::move(values), std::move(errors)};
}

}  // namespace locusnet
