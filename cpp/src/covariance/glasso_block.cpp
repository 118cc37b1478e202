#include "covariance/glasso_block.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "regression/least_squares.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double overshoot = 1.0 / 3;
constexpr int panel_width = 32;

}  // namespace

GlassoBlock::GlassoBlock(MatrixView s, const GlassoPenalty& penalty, std::span<const int> members,
                         const GlassoFit* start)
    : members_(members),
      p_(static_cast<int>(members.size())),
      uniform_(penalty.uniform),
      s_(take_block(s, members)),
      penalties_(penalty.matrix.data ? take_block(penalty.matrix, members) : Matrix()),
      w_(p_, p_),
      coef_(p_),
      residuals_(p_),
      scratch_(p_),
      indices_(p_),
      in_column_(p_) {
  start_from(start);
}

// The ascent stays definite if it starts within the penalties of S. So W starts on the line from S to a definite
// guess (the earlier covariance, or a diagonal), as far along it as the penalties allow.
void GlassoBlock::start_from(const GlassoFit* start) {
  if (start && std::isfinite(start->violation)) {
    w_ = take_block(start->covariance, members_);
    std::vector<double> scale(p_);
    for (int j = 0; j < p_; ++j) scale[j] = std::sqrt((s_(j, j) + penalty(j, j)) / w_(j, j));
    for (int j = 0; j < p_; ++j) {
      const double* precision = start->precision.col(members_[j]);
      for (int i = 0; i < p_; ++i) {
        w_(i, j) *= scale[i] * scale[j];
        const double entry = precision[members_[i]];
        if (entry == 0 || i == j || penalty(i, j) == infinity) continue;
        coef_[j].push_back({i, -entry / precision[members_[j]] * scale[j] / scale[i]});
      }
    }
  } else {
    std::fill_n(w_.col(0), w_.rows() * p_, 0.0);
  }
  double reach = 1;
  for (int j = 0; j < p_; ++j) {
    for (int i = 0; i < j; ++i) {
      const double distance = std::abs(w_(i, j) - s_(i, j));
      if (reach * distance > penalty(i, j)) reach = penalty(i, j) / distance;
    }
  }
  for (int j = 0; j < p_; ++j) {
    sum_.add(reach, w_.col(j));
    sum_.add(1 - reach, s_.col(j));
    sum_.evaluate(nullptr, scratch_.data(), p_);
    std::ranges::copy(scratch_, w_.col(j));
    w_(j, j) = s_(j, j) + penalty(j, j);
  }
}

// Minimises b'Wb / 2 - s'b + sum of penalty |b| over the nodes in coef_[j], to `tolerance` in the gradient.
void GlassoBlock::solve_lasso(int j, double tolerance) {
  Column& terms = coef_[j];
  const Index k = std::ssize(terms);
  gram_.resize(k * k);
  gradient_.resize(k);
  for (Index a = 0; a < k; ++a) {
    const int u = terms[a].node;
    const bool newer = u >= panel_ && u < j;
    for (Index b = a; b < k; ++b) {
      const int v = terms[b].node;
      gram_[a * k + b] = gram_[b * k + a] = !newer && v >= panel_ && v < j ? w_(u, v) : w_(v, u);
    }
  }
  for (Index a = 0; a < k; ++a) gradient_[a] = s_(terms[a].node, j);
  const auto shift = [&](Index a, double by) {
    const double* __restrict column = &gram_[a * k];
    double* __restrict gradient = gradient_.data();
    if (k >= 24) return axpy(-by, column, gradient, k);
    for (Index b = 0; b < k; ++b) gradient[b] -= by * column[b];
  };
  for (Index a = 0; a < k; ++a) shift(a, terms[a].value);

  // Coordinate descent crawls under strong correlation. An exact step costs about k / 6 of its passes.
  const Index patience = 8 + k / 6;
  for (Index pass = 1; pass <= 50 * patience; ++pass) {
    double moved = 0;
    for (Index a = 0; a < k; ++a) {
      const double own = gram_[a * k + a], free = gradient_[a] + own * terms[a].value;
      const double value = std::copysign(std::max(std::abs(free) - penalty(terms[a].node, j), 0.0), free) / own;
      if (value == terms[a].value) continue;
      moved = std::max(moved, own * std::abs(value - terms[a].value));
      shift(a, value - terms[a].value);
      terms[a].value = value;
    }
    if (!(moved > tolerance)) break;
    if (pass % patience == 0) newton_step(j);
  }
  std::erase_if(terms, [](const Term& term) { return term.value == 0; });
}

// Moves towards the exact solution for the present signs, as far as they hold.
void GlassoBlock::newton_step(int j) {
  Column& terms = coef_[j];
  const Index k = std::ssize(terms);
  std::vector<Index> used;
  std::vector<double> products, step;
  factor_.clear();
  for (Index a = 0; a < k; ++a) {
    if (terms[a].value == 0) continue;
    products.clear();
    for (const Index b : used) products.push_back(gram_[a * k + b]);
    if (!factor_.append(products.data(), gram_[a * k + a], collinear * gram_[a * k + a])) continue;
    used.push_back(a);
    step.push_back(gradient_[a] - std::copysign(penalty(terms[a].node, j), terms[a].value));
  }
  factor_.solve(step.data());
  double length = 1;
  for (Index at = 0; const Index a : used) {
    const double until_zero = -terms[a].value / step[at++];
    if (until_zero > 0 && penalty(terms[a].node, j) > 0) length = std::min(length, until_zero);
  }
  for (Index at = 0; const Index a : used) {
    terms[a].value += length * step[at];
    axpy(-length * step[at++], &gram_[a * k], gradient_.data(), k);
  }
}

// Column j of W becomes W b, but for its diagonal entry.
void GlassoBlock::multiply(int j) {
  double* column = w_.col(j);
  const double variance = column[j];
  for (const Term& term : coef_[j]) sum_.add(term.value, w_.col(term.node));
  sum_.evaluate(nullptr, column, p_);
  for (int i = panel_; i < j; ++i) {
    column[i] = 0;
    for (const Term& term : coef_[j]) column[i] += term.value * w_(term.node, i);
  }
  column[j] = variance;
}

// Lists in indices_ the nodes whose |W - S| in column j exceeds the penalty by more than `slack`.
Index GlassoBlock::find_violators(int j, double slack) {
  sum_.add(-1, s_.col(j));
  sum_.evaluate(w_.col(j), scratch_.data(), p_);
  scratch_[j] = 0;
  if (!penalties_.rows()) return simd->reaching(scratch_.data(), nullptr, uniform_ + slack, p_, indices_.data());
  Index count = 0;
  for (int i = 0; i < p_; ++i) {
    if (std::abs(scratch_[i]) >= penalties_(i, j) + slack) indices_[count++] = i;
  }
  return count;
}

bool GlassoBlock::update_column(int j, double tolerance) {
  Column& terms = coef_[j];
  if (overshoots_) previous_.assign(w_.col(j), w_.col(j) + p_);
  for (int round = 0;; ++round) {
    solve_lasso(j, tolerance);
    multiply(j);
    const std::span found(indices_.data(), find_violators(j, tolerance));
    for (const Term& term : terms) in_column_[term.node] = true;
    const std::span entering(found.begin(),
                             std::ranges::remove_if(found, [&](int i) { return in_column_[i]; }).begin());
    for (const Term& term : terms) in_column_[term.node] = false;
    if (entering.empty() || round == 100) break;
    // Where many nodes share one cause, the strongest few explain the others.
    const auto admitted = entering.first(std::min(entering.size(), 32 + 2 * terms.size()));
    if (admitted.size() < entering.size()) {
      std::ranges::partial_sort(entering, entering.begin() + std::ssize(admitted), std::greater(),
                                [&](int i) { return std::abs(scratch_[i]) - penalty(i, j); });
    }
    for (const int i : admitted) terms.push_back({i, 0});
  }
  residuals_[j] = w_(j, j);
  for (const Term& term : terms) residuals_[j] -= term.value * w_(term.node, j);
  if (overshoots_) {
    axpy(-1, w_.col(j), previous_.data(), p_);
    for (const Term& term : terms) previous_[term.node] = 0;  // These entries lie on their bounds, and stay there.
    axpy(-overshoot, previous_.data(), w_.col(j), p_);
  }
  for (int i = panel_; i < std::min(panel_ + panel_width, p_); ++i) w_(j, i) = w_(i, j);
  return residuals_[j] > collinear * w_(j, j);
}

void GlassoBlock::mirror_panel(int end) {
  for (int top = 0; top < p_; top += 8) {
    if (top >= panel_ && top < end) continue;
    for (int j = panel_; j < end; ++j) {
      for (int i = top; i < std::min(top + 8, p_); ++i) w_(j, i) = w_(i, j);
    }
  }
  panel_ = end;
}

// Returns the most that a coefficient moved, in units of the gradient; infinite if W is no longer definite.
double GlassoBlock::sweep(double tolerance) {
  double moved = 0;
  std::vector<double> change(p_);
  Column before;
  panel_ = 0;
  for (int j = 0; j < p_; ++j) {
    before = coef_[j];
    // A rough solution can look indefinite where the exact one is not.
    if (!update_column(j, tolerance) && !update_column(j, 1e-6 * tolerance)) return infinity;
    for (const Term& term : before) change[term.node] = term.value;
    for (const Term& term : coef_[j]) change[term.node] -= term.value;
    for (const Column* terms : {&before, &coef_[j]}) {
      for (const Term& term : *terms) {
        moved = std::max(moved, std::abs(std::exchange(change[term.node], 0)) * w_(term.node, term.node));
      }
    }
    if (j + 1 == panel_ + panel_width || j + 1 == p_) mirror_panel(j + 1);
  }
  return moved;
}

// Each entry comes from the later of its two columns, which has seen more of the final W.
void GlassoBlock::form_precision() {
  precision_.assign(p_, {});
  for (int j = 0; j < p_; ++j) {
    for (const Term& term : coef_[j]) {
      if (term.node > j) continue;
      precision_[j].push_back({term.node, -term.value / residuals_[j]});
      precision_[term.node].push_back({j, -term.value / residuals_[j]});
    }
    precision_[j].push_back({j, 1 / residuals_[j]});
  }
}

// With R = I - W P, the exact inverse of P is W + R P^-1. So none of its entries is further from W than the longest
// row of R times the longest column of P^-1, and no inverse has to be formed.
double GlassoBlock::violation() {
  form_precision();
  std::vector<double> row_squares(p_);
  double of_w = 0, longest = 0;
  for (int j = 0; j < p_; ++j) {
    for (const Term& term : precision_[j]) {
      sum_.add(term.value, w_.col(term.node));
      const double excess = w_(term.node, j) - s_(term.node, j);
      of_w = std::max(of_w, std::abs(excess - std::copysign(penalty(term.node, j), term.value)));
    }
    sum_.evaluate(nullptr, scratch_.data(), p_);
    scratch_[j] -= 1;
    for (int i = 0; i < p_; ++i) row_squares[i] += scratch_[i] * scratch_[i];
    longest = std::max(longest, dot(w_.col(j), w_.col(j), p_));
    for (const int i : std::span(indices_.data(), find_violators(j, of_w))) {
      of_w = std::max(of_w, std::abs(scratch_[i]) - penalty(i, j));
    }
  }
  const double size = std::sqrt(std::reduce(row_squares.begin(), row_squares.end()));
  return size < 1 ? of_w + std::sqrt(std::ranges::max(row_squares) * longest) / (1 - size) : infinity;
}

double GlassoBlock::solve(const GlassoOptions& options, int& sweeps, const Context& context) {
  double unit = 0;
  for (int j = 0; j < p_; ++j) unit = std::max(unit, w_(j, j));
  const double wanted = options.tolerance * unit;
  double moved = 0.01 * unit, enough = wanted;
  bool may_overshoot = true;
  for (sweeps = 1;; ++sweeps) {
    report(context, "", sweeps, 0);
    const double before = moved;
    moved = sweep(std::max(1e-3 * std::min(moved, 0.01 * unit), 1e-15 * unit));
    if (moved == infinity) return infinity;
    // Going a third too far halves the sweeps of a slow ascent. It waits for steps too small to make W indefinite,
    // and is given up for good if it misbehaves.
    if (overshoots_ && moved > 2 * before) overshoots_ = may_overshoot = false;
    overshoots_ |= may_overshoot && sweeps > 2 && moved > overshoot * before && moved < before &&
                   moved < 0.1 * std::ranges::min(residuals_);
    // The error that is left is about what the next sweep would move.
    const double left = sweeps > 1 && moved < before ? moved * moved / before : moved;
    const bool last = sweeps >= options.max_sweeps || moved < 1e-14 * unit;
    if (left > enough && !last) continue;
    const double bound = violation();
    if (bound <= wanted || last) return bound / unit;
    enough = left * std::max(wanted / bound, 1e-3);
  }
}

void GlassoBlock::write(GlassoFit& fit) const {
  for (int j = 0; j < std::ssize(precision_); ++j) {
    double* covariance = fit.covariance.col(members_[j]);
    for (int i = 0; i < p_; ++i) covariance[members_[i]] = w_(i, j);
    for (const Term& term : precision_[j]) fit.precision(members_[term.node], members_[j]) = term.value;
  }
}

}  // namespace locusnet
