#include "regression/path.hpp"

#include <cmath>
#include <limits>

#include "regression/candidates.hpp"
#include "regression/tuning.hpp"

namespace locusnet {
namespace {

// Covers the rounding in a single-precision gradient of unit-variance columns.
constexpr double single_slack = 2e-5;

}  // namespace

Response::Response(const FoldDesign& x, const Folds& row_folds, MatrixView values, const Penalty& shared_penalty,
                   const Candidates& allowed)
    : design(x),
      folds(row_folds),
      penalty(shared_penalty),
      candidates(allowed),
      columns(columns_of(allowed, x.values.cols())),
      has_gram(allowed.all_trans && x.gram.cols() > 0),
      y(values, {}, folds, {}),
      residuals(folds.rows(), 1) {
  gradient.resize(columns.size()), indices.resize(columns.size());
  const double inverse = y.inverse_scale(0, folds.count());
  unit = inverse > 0 ? 1 / inverse : 0;
  for (Index i = 0; i < folds.rows(); ++i) y.values(i, 0) *= inverse;
  if (has_gram) {
    Combination<float> sum;
    for (Index i = 0; i < folds.rows(); ++i) sum.add(y.values(i, 0), design.samples.col(i));
    products_with_y.resize(columns.size());
    sum.evaluate(nullptr, products_with_y.data(), design.values.cols());
  }
  for (const auto& [first, second, weight, sign] : penalty.links) {
    laplacian_[{first, first}] += weight;
    laplacian_[{second, second}] += weight * sign * sign;
    laplacian_[std::minmax(first, second)] -= weight * sign;
  }
}

int Response::slot(int column) {
  const auto [entry, added] = slots_.try_emplace(column, static_cast<int>(slot_columns_.size()));
  if (added) {
    slot_columns_.push_back(column);
    products_.emplace_back();
  }
  return entry->second;
}

double Response::product(int first_slot, int second_slot) {
  auto& known = products_[first_slot];
  if (second_slot >= std::ssize(known)) known.resize(slot_columns_.size(), std::numeric_limits<double>::quiet_NaN());
  double& value = known[second_slot];
  if (std::isnan(value)) {
    value =
        dot(design.values.col(slot_columns_[first_slot]), design.values.col(slot_columns_[second_slot]), folds.rows());
  }
  return value;
}

double Response::quadratic(int first, int second) const {
  if (penalty.links.empty()) return first == second;
  const auto entry = laplacian_.find(std::minmax(first, second));
  return entry == laplacian_.end() ? 0 : entry->second;
}

Path::Path(Response& response, Index fold)
    : response_(response),
      design_(response.design),
      first_(response.folds.first(fold)),
      held_out_(response.folds.held_out(fold)),
      training_(response.folds.training(fold)),
      mean_(design_.mean.col(fold)),
      inverse_scale_(design_.inverse_scale.col(fold)),
      y_mean_(response.y.mean(0, fold) / response.unit),
      solver_(
          [this](int i, int j) {
            const int a = columns_[i], b = columns_[j];
            const double held = dot(design_.values.col(a) + first_, design_.values.col(b) + first_, held_out_);
            const double covariance =
                (response_.product(slots_[i], slots_[j]) - held) / training_ - mean_[a] * mean_[b];
            return covariance * inverse_scale_[a] * inverse_scale_[b];
          },
          response.penalty.l1_ratio == 1
              ? ActiveSet::Entry()
              : [this](int i, int j) { return response_.quadratic(columns_[i], columns_[j]); }),
      outside_scale_(response.columns.size()),
      outside_bound_(std::numeric_limits<double>::infinity()) {
  const double relative = response.y.inverse_scale(0, fold) * response.unit;
  y_variance_ = relative > 0 ? 1 / (relative * relative) : 0;
  const float* scales = design_.gradient_scale.col(fold);
  std::ranges::transform(response.columns, outside_scale_.begin(), [&](int column) { return scales[column]; });
  const double screen = response.candidates.screen * response.folds.widening(fold) * std::sqrt(y_variance_);
  if (screen > 0) {
    gradient_of_all();
    auto cis = response.candidates.cis.begin();
    for (Index j = 0; j < std::ssize(outside_scale_); ++j) {
      const int column = response.columns[j];
      while (cis != response.candidates.cis.end() && *cis < column) ++cis;
      if (cis != response.candidates.cis.end() && *cis == column) continue;
      const bool may_pass = std::abs(response.gradient[j] * outside_scale_[j]) >= screen - single_slack;
      if (!may_pass || std::abs(covariance_with_y(column)) < screen) outside_scale_[j] = 0;
    }
  }
  outside_ = std::ranges::count_if(outside_scale_, [](float scale) { return scale > 0; });
  // A link can pull in a column that the residuals do not point to.
  if (!response.penalty.links.empty()) admit(0);
}

double Path::covariance_with_y(int column) const {
  const double *x = design_.values.col(column), *y = response_.y.values.col(0);
  const double product = dot(x, y, training_ + held_out_) - dot(x + first_, y + first_, held_out_);
  return (product / training_ - mean_[column] * y_mean_) * inverse_scale_[column];
}

void Path::residuals(Index first, Index count) {
  double intercept = y_mean_;
  for (const int i : solver_.active()) {
    const double coef = solver_.coef()[i] * inverse_scale_[columns_[i]];
    intercept -= coef * mean_[columns_[i]];
    sum_.add(-coef, design_.values.col(columns_[i]) + first);
  }
  residuals_.resize(count);
  sum_.evaluate(response_.y.values.col(0) + first, residuals_.data(), count);
  for (double& residual : residuals_) residual -= intercept;
}

// Each column's product with the training residuals. With a Gram matrix that is the product over all rows less the
// held-out part, so the folds need no Gram matrices of their own. Without one, it is a close bound on the size.
void Path::gradient_of_all() {
  const Index n = training_ + held_out_, m = std::ssize(outside_scale_);
  if (response_.has_gram) {
    const double* unit = design_.inverse_scale.col(response_.folds.count());
    for (const int i : solver_.active()) {
      const int j = columns_[i];
      single_sum_.add(-solver_.coef()[i] * inverse_scale_[j] / unit[j], design_.gram.col(j));
    }
    residuals(first_, held_out_);
    for (Index i = 0; i < held_out_; ++i) single_sum_.add(-residuals_[i], design_.samples.col(first_ + i));
    single_sum_.evaluate(response_.products_with_y.data(), response_.gradient.data(), m);
  } else {
    residuals(0, n);
    std::fill_n(residuals_.begin() + first_, held_out_, 0.0);
    response_.residuals.set(0, residuals_.data());
    for (Index j = 0; j < m; ++j) {
      if (outside_scale_[j] > 0)
        response_.gradient[j] = design_.shorts.bound(response_.columns[j], response_.residuals);
    }
  }
}

std::span<const int> Path::reaching(double threshold) {
  int* indices = response_.indices.data();
  return {indices, indices + simd->reaching_single(response_.gradient.data(), outside_scale_.data(),
                                                   static_cast<float>(threshold), std::ssize(outside_scale_), indices)};
}

Index Path::admit(double threshold) {
  const Index before = outside_;
  for (const int index : reaching(threshold)) {
    if (outside_scale_[index] == 0) continue;
    const int column = response_.columns[index];
    outside_scale_[index] = 0;
    --outside_;
    columns_.push_back(column);
    slots_.push_back(response_.slot(column));
    solver_.extend(covariance_with_y(column));
  }
  return before - outside_;
}

double Path::largest_penalty() {
  gradient_of_all();
  float top = 0;
  for (Index j = 0; j < std::ssize(outside_scale_); ++j) {
    top = std::max(top, std::abs(response_.gradient[j] * outside_scale_[j]));
  }
  double largest = 0;
  for (int round = 0; round < 2; ++round) {  // First the column that seems best, then all that may beat it.
    admit((round == 0 ? top : largest) - single_slack);
    for (const double linear : solver_.linear()) largest = std::max(largest, std::abs(linear));
  }
  return largest / response_.penalty.l1_ratio;
}

void Path::solve(double lambda) {
  const Penalty& penalty = response_.penalty;
  const double level = lambda * penalty.l1_ratio, mu = lambda * (1 - penalty.l1_ratio);
  weights_.assign(solver_.size(), level);
  if (penalty.shape == Penalty::Shape::lasso) {
    converged_ &= solver_.solve(weights_, mu);
    return;
  }
  for (int round = 0; round < 10'000; ++round) {
    double change = 0;
    for (Index i = 0; i < solver_.size(); ++i) {
      const double weight = slope(penalty, level, std::abs(solver_.coef()[i]));
      change = std::max(change, std::abs(weight - weights_[i]));
      weights_[i] = weight;
    }
    if (round > 0 && change < 1e-8) return;
    converged_ &= solver_.solve(weights_, mu);
  }
  converged_ = false;
}

// The root mean square change in the residuals since the last check. No gradient can have moved by more.
double Path::drift() const {
  double squares = 0;
  for (std::size_t i = 0; i < checked_coef_.size(); ++i) {
    squares += (solver_.coef()[i] - checked_coef_[i]) * (checked_correlations_[i] - solver_.correlations()[i]);
  }
  return std::sqrt(std::max(squares, 0.0));
}

void Path::advance(double lambda) {
  const double level = lambda * response_.penalty.l1_ratio;
  solve(lambda);
  if (outside_ == 0 || outside_bound_ + drift() < level) return;
  for (bool settled = false; !settled;) {
    gradient_of_all();
    // Each member of the working set costs a product with every active column, so only near misses join.
    outside_bound_ = 0.98 * level;
    // Early on, few columns stand out from the noise. With all of them in, the drift alone rules out the others.
    const double noise_peak = std::sqrt(2 * std::log(std::max(outside_ / 30.0, 1.0)) * unexplained() / training_);
    for (double bound = noise_peak; bound < 0.9 * level; bound = (bound + level) / 2) {
      if (std::ssize(reaching(bound)) > 48) continue;
      outside_bound_ = bound;
      break;
    }
    const Index entries = solver_.entries();
    if (admit(outside_bound_ - single_slack) > 0) solve(lambda);
    settled = solver_.entries() == entries || outside_ == 0;
  }
  checked_coef_ = solver_.coef();
  checked_correlations_ = solver_.correlations();
}

double Path::held_out_squares() {
  residuals(first_, held_out_);
  return dot(residuals_.data(), residuals_.data(), held_out_);
}

double Path::unexplained() const {
  double left = y_variance_;
  for (const int i : solver_.active()) left -= solver_.coef()[i] * (solver_.linear()[i] + solver_.correlations()[i]);
  return std::max(left, 0.0);
}

SparseFit Path::fit() const {
  std::vector<int> order = solver_.active();
  std::erase_if(order, [&](int i) { return solver_.coef()[i] == 0; });
  std::ranges::sort(order, {}, [&](int i) { return std::pair(-std::abs(solver_.coef()[i]), columns_[i]); });
  SparseFit fit;
  for (const int i : order) {
    fit.columns.push_back(columns_[i]);
    fit.coef.push_back(solver_.coef()[i] * inverse_scale_[columns_[i]] * response_.unit);
  }
  return fit;
}

}  // namespace locusnet
