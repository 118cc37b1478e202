#include "regression/path.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "regression/candidates.hpp"
#include "regression/tuning.hpp"

namespace locusnet {

namespace {

// The table of products grows with the square of the slots.
constexpr int most_remembered = 3000;
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

}  // namespace

Response::Response(const FoldDesign& x, const Folds& row_folds, MatrixView values, const Penalty& shared_penalty,
                   const Candidates& allowed)
    : design(x),
      folds(row_folds),
      penalty(shared_penalty),
      candidates(allowed),
      columns(columns_of(allowed, x.given.cols)),
      y(values, {}, folds, {}),
      slots_(columns.size(), -1),
      scratch_(x.given.rows) {
  const double inverse = y.inverse_scale(0, folds.count());
  unit = inverse > 0 ? 1 / inverse : 0;
  for (Index i = 0; i < folds.rows(); ++i) y.values(i, 0) *= inverse;
  if (penalty.links.empty()) return;
  std::map<std::pair<int, int>, double> entries;
  for (const auto& [first, second, weight, sign] : penalty.links) {
    entries[{first, first}] += weight, entries[{second, second}] += weight * sign * sign;
    entries[{first, second}] -= weight * sign, entries[{second, first}] -= weight * sign;
  }
  laplacian_.resize(x.given.cols);
  for (const auto& [place, value] : entries) laplacian_[place.first].emplace_back(place.second, value);
}

int Response::slot(int column) {
  int& slot = slots_[candidates.all_trans ? column : std::ranges::lower_bound(columns, column) - columns.begin()];
  if (slot >= 0) return slot;
  slot = static_cast<int>(products_with_y_.size());
  if (slot % slots_at_once == 0) slot_values_.emplace_back(folds.rows(), slots_at_once);
  folds.gather_centred(design.given.col(column), scratch_.data(), slot_values_.back().col(slot % slots_at_once));
  products_with_y_.push_back(dot(values(slot), y.values.col(0), folds.rows()));
  if (slot < most_remembered) products_.emplace_back(slot + 1, unknown);
  return slot;
}

void Response::products(int slot, std::span<const int> others, double* out) {
  double forgotten;
  const auto known = [&](int other) -> double& {
    const auto [low, high] = std::minmax(slot, other);
    return high < most_remembered ? products_[high][low] : forgotten = unknown;
  };
  unknown_.resize(others.size());
  Index count = 0;
  for (int i = 0; i < std::ssize(others); ++i) unknown_[count] = i, count += std::isnan(out[i] = known(others[i]));
  unknown_values_.resize(count), found_.resize(count);
  for (Index k = 0; k < count; ++k) unknown_values_[k] = values(others[unknown_[k]]);
  simd->products(unknown_values_.data(), count, values(slot), 0, folds.rows(), found_.data());
  for (Index k = 0; k < count; ++k) out[unknown_[k]] = known(others[unknown_[k]]) = found_[k];
}

double Response::quadratic(int first, int second) const {
  if (penalty.links.empty()) return first == second;
  const auto entries = linked(first);
  const auto entry = std::ranges::lower_bound(entries, second, {}, &std::pair<int, double>::first);
  return entry != entries.end() && entry->first == second ? entry->second : 0;
}

Path::Path(Response& response, Index fold)
    : response_(response),
      fold_(fold),
      first_(response.folds.first(fold)),
      held_out_(response.folds.held_out(fold)),
      training_(response.folds.training(fold)),
      y_mean_(response.y.mean(0, fold) / response.unit),
      solver_([this](int index, std::span<const int> others, double* out) { covariances(index, others, out); },
              response.penalty.l1_ratio == 1
                  ? ActiveSet::Entry()
                  : [this](int i, int j) { return response_.quadratic(members_[i].column, members_[j].column); }),
      residuals_(response.folds.rows()) {
  members_.reserve(ActiveSet::first_capacity), weights_.reserve(ActiveSet::first_capacity);
  const double relative = response.y.inverse_scale(0, fold) * response.unit;
  y_variance_ = relative > 0 ? 1 / (relative * relative) : 0;
}

Path::Member Path::member(int column) {
  const FoldDesign& design = response_.design;
  const int slot = response_.slot(column);
  return {column, slot, response_.values(slot), design.mean(fold_, column), design.inverse_scale(fold_, column)};
}

double Path::covariance_with_y(int column) { return covariance_with_y(member(column)); }

double Path::covariance_with_y(const Member& x) const {
  const double held = dot(x.values + first_, response_.y.values.col(0) + first_, held_out_);
  return ((response_.product_with_y(x.slot) - held) / training_ - x.mean * y_mean_) * x.inverse_scale;
}

// Within the working set, on the training rows: the product over all rows, less the held-out part.
void Path::covariances(int index, std::span<const int> others, double* out) {
  const Index count = std::ssize(others);
  if (std::ssize(held_) < count)
    other_slots_.resize(count + 32), other_values_.resize(count + 32), held_.resize(count + 32);
  for (Index i = 0; i < count; ++i)
    other_slots_[i] = members_[others[i]].slot, other_values_[i] = members_[others[i]].values;
  const Member& a = members_[index];
  response_.products(a.slot, std::span(other_slots_).first(count), out);
  simd->products(other_values_.data(), count, a.values, first_, held_out_, held_.data());
  const double share = 1.0 / training_;
  for (Index i = 0; i < count; ++i) {
    const Member& b = members_[others[i]];
    out[i] = ((out[i] - held_[i]) * share - a.mean * b.mean) * (a.inverse_scale * b.inverse_scale);
  }
}

double Path::admit(int column) {
  members_.push_back(member(column));
  solver_.extend(covariance_with_y(members_.back()));
  return solver_.correlations().back();
}

std::vector<int> Path::newly_active() {
  std::vector<int> columns;
  for (const int i : solver_.active()) {
    if (!std::exchange(members_[i].was_active, true)) columns.push_back(members_[i].column);
  }
  return columns;
}

double Path::largest_covariance() const {
  double largest = 0;
  for (const double linear : solver_.linear()) largest = std::max(largest, std::abs(linear));
  return largest;
}

void Path::residuals(Index first, Index count) {
  double intercept = y_mean_;
  for (const int i : solver_.active()) {
    const double coef = solver_.coef()[i] * members_[i].inverse_scale;
    intercept -= coef * members_[i].mean;
    sum_.add(-coef, members_[i].values + first);
  }
  sum_.add(-intercept, response_.folds.ones());
  sum_.evaluate(response_.y.values.col(0) + first, residuals_.data() + first, count);
}

const double* Path::training_residuals() {
  residuals(0, training_ + held_out_);
  std::fill_n(residuals_.begin() + first_, held_out_, 0.0);
  return residuals_.data();
}

void Path::minimise(double lambda) {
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

double Path::solve(double lambda) {
  coef_before_.reserve(solver_.coef().capacity()), correlations_before_.reserve(solver_.coef().capacity());
  coef_before_ = solver_.coef(), correlations_before_ = solver_.correlations();
  minimise(lambda);
  double squares = 0;
  for (Index i = 0; i < solver_.size(); ++i) {
    squares += (solver_.coef()[i] - coef_before_[i]) * (correlations_before_[i] - solver_.correlations()[i]);
  }
  return std::sqrt(std::max(squares, 0.0));
}

double Path::held_out_squares() {
  residuals(first_, held_out_);
  return dot(&residuals_[first_], &residuals_[first_], held_out_);
}

double Path::unexplained() const {
  double left = y_variance_;
  for (const int i : solver_.active()) left -= solver_.coef()[i] * (solver_.linear()[i] + solver_.correlations()[i]);
  return std::max(left, 0.0);
}

SparseFit Path::fit() const {
  std::vector<int> order = solver_.active();
  std::erase_if(order, [&](int i) { return solver_.coef()[i] == 0; });
  std::ranges::sort(order, {}, [&](int i) { return std::pair(-std::abs(solver_.coef()[i]), members_[i].column); });
  SparseFit fit;
  for (const int i : order) {
    fit.columns.push_back(members_[i].column);
    fit.coef.push_back(solver_.coef()[i] * members_[i].inverse_scale * response_.unit);
  }
  return fit;
}

}  // namespace locusnet
