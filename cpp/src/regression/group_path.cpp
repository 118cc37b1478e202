#include "regression/group_path.hpp"

#include <numeric>

#include "regression/tuning.hpp"

namespace locusnet {
namespace {

// Columns enter in batches that double the working set, since one wide product costs far less than many narrow ones.
constexpr Index smallest_batch = 64, largest_batch = 512;

std::vector<Group> groups_of(std::span<const int> sizes, Index columns, const GroupLassoOptions& options) {
  validate(options.path, std::ssize(sizes));
  require(options.weights.empty() || options.weights.size() == sizes.size(), "give a weight for every group or none");
  const auto& links = options.path.penalty.links;
  std::vector<Group> groups;
  Index first = 0;
  for (const int size : sizes) {
    const double weight = options.weights.empty() ? 1 : options.weights[groups.size()];
    require(size > 0 && weight > 0 && std::isfinite(weight), "each group needs a column, and a weight above 0");
    groups.push_back({first, size, weight, links.empty() ? 1.0 : 0.0});
    first += size;
  }
  require(first == columns, "the groups' sizes must add up to the number of columns");
  for (const auto& [one, other, weight, sign] : links) {
    require(sizes[one] == sizes[other], "linked groups must have the same size");
    groups[one].degree += weight;
    groups[other].degree += weight * sign * sign;
    groups[one].links.emplace_back(other, weight * sign);
    groups[other].links.emplace_back(one, weight * sign);
  }
  return groups;
}

}  // namespace

GroupProblem::GroupProblem(MatrixView design, std::span<const double> response, std::span<const int> sizes,
                           const Folds& row_folds, const GroupLassoOptions& chosen, const Context& context)
    : folds(row_folds),
      options(chosen),
      x(design, {}, folds, context),
      y({response.data(), design.rows, 1}, {}, folds, {}),
      groups(groups_of(sizes, design.cols, options)) {}

GroupPath::GroupPath(const GroupProblem& problem, Index fold)
    : problem_(problem),
      fold_(fold),
      first_(problem.folds.first(fold)),
      held_out_(problem.folds.held_out(fold)),
      training_(problem.folds.training(fold)),
      solver_(problem.groups, problem.options),
      residuals_(problem.folds.rows()),
      checked_residuals_(residuals_),
      correlations_(problem.x.values.cols()),
      spread_(problem.groups.size()),
      checked_at_(spread_) {
  update_drift();
  for (int group = 0; group < std::ssize(problem.groups) && problem.y.inverse_scale(0, fold) > 0; ++group) {
    const Group& own = problem.groups[group];
    correlate(group);
    const double* products = correlations_.data() + own.first;
    largest_ = std::max(largest_, std::sqrt(dot(products, products, own.size)) / own.weight);
    for (const double inverse : std::span(problem.x.inverse_scale.col(fold) + own.first, own.size)) {
      if (inverse > 0) spread_[group] = std::sqrt(spread_[group] * spread_[group] + 1 / (inverse * inverse));
    }
  }
  linear_ = correlations_;
  largest_ *= (1 + 1e-12) / problem.options.path.penalty.l1_ratio;
}

void GroupPath::update_residuals() {
  double intercept = problem_.y.mean(0, fold_);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const double coef = solver_.coef()[i];
    if (coef == 0) continue;
    sum_.add(-coef, problem_.x.values.col(columns_[i]));
    intercept -= coef * problem_.x.mean(columns_[i], fold_);
  }
  sum_.evaluate(problem_.y.values.col(0), residuals_.data(), std::ssize(residuals_));
  for (double& residual : residuals_) residual -= intercept;
}

void GroupPath::update_drift() {
  update_residuals();
  std::fill_n(residuals_.begin() + first_, held_out_, 0.0);
  const Index rows = std::ssize(residuals_);
  axpy(-1, residuals_.data(), checked_residuals_.data(), rows);
  drift_ += std::sqrt(dot(checked_residuals_.data(), checked_residuals_.data(), rows) / training_);
  checked_residuals_ = residuals_;
}

void GroupPath::correlate(int group) {
  const Group& own = problem_.groups[group];
  for (Index j = own.first; j < own.first + own.size; ++j) {
    if (problem_.x.inverse_scale(j, fold_) == 0) continue;
    correlations_[j] = dot(problem_.x.values.col(j), checked_residuals_.data(), std::ssize(residuals_)) / training_;
  }
  checked_at_[group] = drift_;
}

// An upper bound on an outside group's gradient, over its penalty. It is exact just after `correlate`.
double GroupPath::pressure(int group) {
  const Group& own = problem_.groups[group];
  gradient_.assign(correlations_.begin() + own.first, correlations_.begin() + own.first + own.size);
  solver_.add_pull(group, gradient_.data());
  const double length = std::sqrt(dot(gradient_.data(), gradient_.data(), own.size));
  return (length + spread_[group] * (drift_ - checked_at_[group])) / solver_.level(group);
}

// Empty if every outside group is rightly at zero.
std::vector<int> GroupPath::entrants() {
  update_drift();
  std::vector<std::pair<double, int>> ranked;
  for (int group = 0; group < std::ssize(problem_.groups); ++group) {
    if (solver_.holds(group)) continue;
    if (pressure(group) > 1) correlate(group);
    ranked.emplace_back(0, group);
  }
  if (std::ranges::none_of(ranked, [&](const auto& entry) { return pressure(entry.second) > 1; })) return {};
  for (auto& [key, group] : ranked) {
    if (checked_at_[group] < drift_) correlate(group);
    key = -pressure(group);
  }
  std::ranges::sort(ranked);
  std::vector<int> chosen;
  Index capacity = std::clamp(std::ssize(columns_), smallest_batch, largest_batch);
  for (auto next = ranked.begin(); next != ranked.end() && capacity > 0; ++next) {
    chosen.push_back(next->second);
    capacity -= problem_.groups[next->second].size;
  }
  return chosen;
}

void GroupPath::admit(std::span<const int> groups, const Context& context) {
  const Index old = std::ssize(columns_);
  std::vector<double> linear, correlations;
  for (const int group : groups) {
    const Group& own = problem_.groups[group];
    for (Index j = own.first; j < own.first + own.size; ++j) {
      columns_.push_back(j);
      linear.push_back(linear_[j]);
      correlations.push_back(correlations_[j]);
    }
  }
  const Index size = std::ssize(columns_);
  if (size > working_.cols()) {
    Matrix wider(training_, std::min(4 * size, problem_.x.values.cols()));
    std::copy_n(working_.col(0), old * training_, wider.col(0));
    working_ = std::move(wider);
  }
  for (Index i = old; i < size; ++i) {
    const double *source = problem_.x.values.col(columns_[i]), mean = problem_.x.mean(columns_[i], fold_);
    const double varies = problem_.x.inverse_scale(columns_[i], fold_) > 0;
    const auto centred = [=](double value) { return varies * (value - mean); };
    double* rest = std::transform(source, source + first_, working_.col(i), centred);
    std::transform(source + first_ + held_out_, source + training_ + held_out_, rest, centred);
  }
  solver_.extend(groups, working_.view().columns(0, size), linear, correlations, context);
}

void GroupPath::advance(double lambda, const Context& context) {
  if (lambda >= largest_ && columns_.empty()) return;
  solver_.move_to(lambda);
  double error = solver_.solve(context);
  while (solver_.members().size() < problem_.groups.size()) {
    const std::vector<int> groups = entrants();
    if (groups.empty()) break;
    admit(groups, context);
    error = solver_.solve(context);
  }
  kkt_error_ = std::max(kkt_error_, error);
}

double GroupPath::held_out_squares() {
  update_residuals();
  return dot(residuals_.data() + first_, residuals_.data() + first_, held_out_);
}

void GroupPath::write(double* coef) const {
  std::fill_n(coef, problem_.x.values.cols(), 0.0);
  for (std::size_t i = 0; i < columns_.size(); ++i) coef[columns_[i]] = solver_.coef()[i];
}

}  // namespace locusnet
