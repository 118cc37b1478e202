#include "regression/block_descent.hpp"

#include <numeric>

#include "regression/tuning.hpp"
#include "runtime/blas.hpp"
#include "runtime/cholesky.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr std::size_t solutions_kept = 3, sweeps_blended = 4;

double length_of(const double* x, Index size) { return std::sqrt(std::inner_product(x, x + size, x, 0.0)); }

}  // namespace

BlockDescent::BlockDescent(std::span<const Group> groups, const GroupLassoOptions& options)
    : groups_(groups), options_(options), index_(groups.size(), -1), blocks_(groups.size()) {
  for (const Group& group : groups) target_.resize(std::max<std::size_t>(target_.size(), group.size));
  before_ = target_;
}

void BlockDescent::extend(std::span<const int> entrants, MatrixView columns, std::span<const double> linear,
                          std::span<const double> correlations, const Context& context) {
  const Index old = gram_.cols(), size = columns.cols, added = size - old;
  Index index = old;
  for (const int group : entrants) {
    members_.push_back(group);
    index_[group] = index;
    index += groups_[group].size;
  }
  Matrix wider(size, size);
  const double factor = 1.0 / columns.rows;
  gram(columns.columns(old, added), wider.col(old) + old, size, factor, context);
  cross_product(columns.columns(old, added), columns.columns(0, old), wider.col(0) + old, size, factor, context);
  for (Index j = 0; j < old; ++j) std::copy_n(gram_.col(j), old, wider.col(j));
  for (Index strip = 0; strip < old; strip += 16) {
    for (Index i = old; i < size; ++i) {
      for (Index j = strip; j < std::min(strip + 16, old); ++j) wider(j, i) = wider(i, j);
    }
  }
  gram_ = std::move(wider);
  linear_.insert(linear_.end(), linear.begin(), linear.end());
  now_.coef.resize(size);
  now_.correlations.insert(now_.correlations.end(), correlations.begin(), correlations.end());
  solutions_.clear();
  lambdas_.clear();
}

void BlockDescent::add_pull(int group, const State& state, double* gradient) const {
  for (const auto& [other, weight] : groups_[group].links) {
    if (!holds(other)) continue;
    for (Index k = 0; k < groups_[group].size; ++k) gradient[k] += ridge() * weight * state.coef[index_[other] + k];
  }
}

void BlockDescent::sweep(double slack) {
  for (const int group : members_) {
    if (violation(group) <= slack) continue;
    const Index index = index_[group], size = groups_[group].size;
    double* b = now_.coef.data() + index;
    const double length = length_of(b, size), threshold = slope(options_.path.penalty, level(group), length);
    std::copy_n(now_.correlations.data() + index, size, target_.data());
    add_pull(group, target_.data());
    for (Index k = 0; k < size; ++k) target_[k] += std::inner_product(b, b + size, gram_.col(index + k) + index, 0.0);
    if (blocks_[group].empty()) blocks_[group] = Block(gram_.col(index) + index, size, gram_.rows());
    std::copy_n(b, size, before_.data());
    blocks_[group].minimise(target_.data(), ridge() * groups_[group].degree, threshold, b);
    for (Index k = 0; k < size; ++k) sum_.add(before_[k] - b[k], gram_.col(index + k));
    sum_.evaluate(now_.correlations.data(), now_.correlations.data(), gram_.rows());
  }
}

double BlockDescent::violation(int group) {
  const Index index = index_[group], size = groups_[group].size;
  const double* b = now_.coef.data() + index;
  const double length = length_of(b, size), threshold = slope(options_.path.penalty, level(group), length);
  const double shrinkage = length > 0 ? threshold / length + ridge() * groups_[group].degree : 0;
  for (Index k = 0; k < size; ++k) target_[k] = now_.correlations[index + k] - shrinkage * b[k];
  add_pull(group, target_.data());
  return (length_of(target_.data(), size) - (length > 0 ? 0 : threshold)) / level(group);
}

// Up to a constant. A concave penalty is replaced by its tangent at the current state, which lies above it.
double BlockDescent::objective(const State& state) {
  const Index columns = gram_.rows();
  double total =
      -(dot(state.coef.data(), linear_.data(), columns) + dot(state.coef.data(), state.correlations.data(), columns)) /
      2;
  for (const int group : members_) {
    const Index index = index_[group], size = groups_[group].size;
    const double* b = state.coef.data() + index;
    const double length = length_of(b, size);
    if (length == 0) continue;
    total += slope(options_.path.penalty, level(group), length_of(now_.coef.data() + index, size)) * length;
    std::fill_n(target_.data(), size, 0.0);
    add_pull(group, state, target_.data());
    total +=
        (ridge() * groups_[group].degree * length * length - std::inner_product(b, b + size, target_.data(), 0.0)) / 2;
  }
  return total;
}

// Takes the last states in the given shares, which add up to 1, if that lowers the objective.
void BlockDescent::try_blend(const std::deque<State>& states, std::span<const double> shares) {
  for (const auto part : {&State::coef, &State::correlations}) {
    for (std::size_t i = 0; i < shares.size(); ++i) {
      sum_.add(shares[i], (states[states.size() - shares.size() + i].*part).data());
    }
    (trial_.*part).resize(gram_.rows());
    sum_.evaluate(nullptr, (trial_.*part).data(), gram_.rows());
  }
  if (objective(trial_) < objective(now_)) std::swap(now_, trial_);
}

// Anderson's method (Bertrand and Massias 2021): blend the last sweeps so that their steps cancel as far as they can.
void BlockDescent::accelerate() {
  const Index columns = gram_.rows();
  Matrix steps(columns, sweeps_blended);
  Cholesky factor;
  double products[sweeps_blended], shares[sweeps_blended];
  for (std::size_t i = 0; i < sweeps_blended; ++i) {
    std::ranges::transform(sweeps_[i + 1].coef, sweeps_[i].coef, steps.col(i), std::minus());
    for (std::size_t j = 0; j <= i; ++j) products[j] = dot(steps.col(i), steps.col(j), columns);
    if (!factor.append(products, products[i] * (1 + 1e-8), 0)) return;
    shares[i] = 1;
  }
  factor.solve(shares);
  const double total = std::reduce(shares, shares + sweeps_blended);
  for (double& share : shares) share /= total;
  try_blend(sweeps_, shares);
}

void BlockDescent::move_to(double lambda) {
  if (lambda_ > lambda) {
    solutions_.push_back(now_);
    lambdas_.push_back(lambda_);
    if (solutions_.size() > solutions_kept) solutions_.pop_front(), lambdas_.pop_front();
  }
  lambda_ = lambda;
  // The polynomial through the last two solutions, and then through the last three.
  for (std::size_t count = 2; count <= solutions_.size(); ++count) {
    std::vector<double> shares(count, 1.0);
    const auto known = lambdas_.end() - count;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < count; ++j) shares[i] *= i == j ? 1 : (lambda - known[j]) / (known[i] - known[j]);
    }
    try_blend(solutions_, shares);
  }
}

double BlockDescent::solve(const Context& context) {
  sweeps_.clear();
  for (int count = 1;; ++count) {
    // Groups that are nearly there are left alone, though not at first: extrapolation needs a smooth path.
    sweep(count == 1 ? 0 : 0.7 * options_.tolerance);
    double worst = 0;
    for (const int group : members_) worst = std::max(worst, violation(group));
    if (worst <= options_.tolerance || count >= options_.max_sweeps) return worst;
    sweeps_.push_back(now_);
    if (sweeps_.size() > sweeps_blended) {
      accelerate();
      sweeps_.assign(1, now_);
      report(context, "", count, 0);
    }
  }
}

}  // namespace locusnet
