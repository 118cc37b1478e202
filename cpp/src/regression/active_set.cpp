#include "regression/active_set.hpp"

#include <stdexcept>

namespace locusnet {
namespace {

constexpr double ridge = 1e-7;
// Far enough below ridge * |b| that a copy of an active column is noticed and given its half.
constexpr double tolerance = 1e-12;

ActiveSet::Entries one_by_one(const ActiveSet::Entry& entry) {
  if (!entry) return {};
  return [entry](int variable, std::span<const int> others, double* out) {
    for (const int other : others) *out++ = entry(variable, other);
  };
}

}  // namespace

ActiveSet::ActiveSet(Entries gram, const Entry& quadratic) : gram_{std::move(gram)}, quadratic_{one_by_one(quadratic)} {
  for (auto* list : {&linear_, &coef_, &signs_, &correlations_, &scratch_, &forwarded_}) list->reserve(first_capacity);
  for (auto* list : {&active_, &with_column_, &without_column_, &places_}) list->reserve(first_capacity);
}

ActiveSet::ActiveSet(const Entry& gram, const Entry& quadratic) : ActiveSet(one_by_one(gram), quadratic) {}

void ActiveSet::extend(double linear) {
  const int variable = static_cast<int>(size());
  const Index capacity = variable < capacity_ ? capacity_ : 2 * capacity_ + first_capacity;
  add_row(gram_, capacity), add_row(quadratic_, capacity);
  capacity_ = capacity;
  linear_.push_back(linear), coef_.push_back(0), signs_.push_back(0);
  places_.push_back(-1), without_column_.push_back(variable);
  for (const int other : active_) linear -= coef_[other] * column(gram_, other)[variable];
  correlations_.push_back(linear);
}

// For the variable that is about to join. The columns move to be `capacity` apart.
void ActiveSet::add_row(Columns& to, Index capacity) {
  if (!to.entries) return;
  const Index count = std::ssize(with_column_), row = size();
  if (capacity > capacity_) {
    std::vector<double> wider;
    wider.reserve((count + first_capacity / 2) * capacity), wider.resize(count * capacity);
    for (Index j = 0; j < count; ++j) std::copy_n(&to.values[j * capacity_], row, &wider[j * capacity]);
    to.values = std::move(wider);
  }
  scratch_.resize(count);
  to.entries(static_cast<int>(row), with_column_, scratch_.data());
  for (Index j = 0; j < count; ++j) to.values[j * capacity + row] = scratch_[j];
}

void ActiveSet::add_column(Columns& to, int variable) {
  if (!to.entries) return;
  const Index count = std::ssize(with_column_);
  to.values.resize((count + 1) * capacity_);
  double* fresh = &to.values[count * capacity_];
  for (Index j = 0; j < count; ++j) fresh[with_column_[j]] = to.values[j * capacity_ + variable];
  scratch_.resize(without_column_.size());
  to.entries(variable, without_column_, scratch_.data());
  for (std::size_t j = 0; j < without_column_.size(); ++j) fresh[without_column_[j]] = scratch_[j];
}

void ActiveSet::append_to_factor(int variable) {
  if (places_[variable] < 0) {
    add_column(gram_, variable), add_column(quadratic_, variable);
    places_[variable] = static_cast<int>(with_column_.size());
    with_column_.push_back(variable), std::erase(without_column_, variable);
  }
  const auto entry = [&](int other) {
    return column(gram_, variable)[other] + (mu_ > 0 ? mu_ * column(quadratic_, variable)[other] : 0);
  };
  scratch_.resize(factor_.size());
  for (Index i = 0; i < factor_.size(); ++i) scratch_[i] = entry(active_[i]);
  // The ridge keeps the matrix definite; only rounding can ask for more.
  for (double lift = ridge; !factor_.append(scratch_.data(), entry(variable) + lift, 0); lift *= 10) {
    if (lift > 1) throw std::invalid_argument("the design holds values that are not finite");
  }
}

void ActiveSet::minimise_on_active(std::span<const double> weights) {
  for (;;) {
    const Index k = std::ssize(active_), known = std::ssize(forwarded_);
    for (Index i = known; i < k; ++i)
      forwarded_.push_back(linear_[active_[i]] - weights[active_[i]] * signs_[active_[i]]);
    factor_.forward(forwarded_.data(), known);
    scratch_ = forwarded_;
    factor_.backward(scratch_.data());

    // Walk towards that solution until a coefficient would change its sign.
    double step = 1;
    Index blocking = -1;
    for (Index i = 0; i < k; ++i) {
      if (scratch_[i] * signs_[active_[i]] >= 0) continue;
      const double now = coef_[active_[i]], reach = now / (now - scratch_[i]);
      if (reach < step) step = reach, blocking = i;
    }
    for (Index i = 0; i < k; ++i) coef_[active_[i]] += step * (scratch_[i] - coef_[active_[i]]);
    if (blocking < 0) return;
    coef_[active_[blocking]] = signs_[active_[blocking]] = 0;
    factor_.remove(blocking), forwarded_.resize(blocking);
    active_.erase(active_.begin() + blocking);
  }
}

void ActiveSet::update_gradient() {
  for (const int variable : active_) sum_.add(-coef_[variable], column(gram_, variable));
  sum_.evaluate(linear_.data(), correlations_.data(), size());
  if (mu_ == 0) return;
  gradient_.resize(size());
  for (const int variable : active_) sum_.add(-mu_ * coef_[variable], column(quadratic_, variable));
  sum_.evaluate(correlations_.data(), gradient_.data(), size());
}

bool ActiveSet::solve(std::span<const double> weights, double mu) {
  if (mu != mu_) {
    mu_ = mu;
    factor_.clear();
    for (const int variable : active_) append_to_factor(variable);
  }
  forwarded_.clear();
  for (Index steps = 0; steps < 100 + 20 * size(); ++steps) {
    minimise_on_active(weights);
    update_gradient();
    const auto& gradient = mu_ == 0 ? correlations_ : gradient_;
    double worst = tolerance;
    int entering = -1;
    for (int j = 0; j < size(); ++j) {
      const double violation = std::abs(gradient[j]) - weights[j];
      if (violation > worst && signs_[j] == 0) worst = violation, entering = j;
    }
    if (entering < 0) return true;
    signs_[entering] = gradient[entering] > 0 ? 1 : -1;
    append_to_factor(entering);
    active_.push_back(entering);
  }
  return false;
}

}  // namespace locusnet
