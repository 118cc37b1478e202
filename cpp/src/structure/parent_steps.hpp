// Chooses one gene's parents: add, drop or exchange one at a time while the score falls.
#pragma once

#include "regression/partial_covariance.hpp"
#include "structure/penalties.hpp"

namespace locusnet {

class ParentSteps {
 public:
  /// Starts from the predictors in `model`, of which the first `fixed` stay. `penalty_factors` holds each variable's
  /// Penalties::penalty_factor, or 0 if it can never be a parent. Calls notice(variable) for each that enters, and for
  /// each that would have entered had allowed(variable) been true: the outcome depends on no others.
  template <class Allowed, class Notice>
  void run(PartialCovariance& model, Index fixed, const double* penalty_factors, const Penalties& penalties,
           Allowed allowed, Notice notice) {
    if (penalties.equal_variances())
      return take_steps<Difference>(model, fixed, penalty_factors, penalties, allowed, notice);
    take_steps<Ratio>(model, fixed, penalty_factors, penalties, allowed, notice);
  }

 private:
  // How a penalty factor acts on a residual variance. Either way, 1 changes nothing.
  struct Ratio {
    static double charge(double value, double penalty_factor) { return value / penalty_factor; }
    static double refund(double value, double penalty_factor) { return value * penalty_factor; }
    static double both(double first, double second) { return first * second; }
    static double opposite(double penalty_factor) { return 1 / penalty_factor; }
  };
  struct Difference {
    static double charge(double value, double penalty_factor) { return value + (penalty_factor - 1); }
    static double refund(double value, double penalty_factor) { return value - (penalty_factor - 1); }
    static double both(double first, double second) { return first + (second - 1); }
    static double opposite(double penalty_factor) { return 2 - penalty_factor; }
  };

  template <class Rule, class Allowed, class Notice>
  void take_steps(PartialCovariance& model, Index fixed, const double* penalty_factors, const Penalties& penalties,
                  Allowed allowed, Notice notice) {
    for (Index steps = 0; steps < 8 * most_parents; ++steps) {
      const double *variance = model.variances(), *covariance = model.covariances(), *diagonal = model.diagonal();
      const double residual = model.residual();
      double best = residual * (1 - margin);
      int entering = -1;
      Index leaving = -1;
      // The residual that a variable would leave, scaled by the change in penalties, is the measure of a step.
      const auto propose = [&](int t, double left, double shared, double before, double credit, Index instead_of) {
        const double penalty_factor = Rule::both(penalty_factors[t], credit);
        if (shared * shared <= left * (before - Rule::refund(best, penalty_factor))) return;
        if (!(left > collinear * diagonal[t]) || penalty_factors[t] == 0) return;
        const double outcome = Rule::charge(
            std::max(before - shared * shared / left, collinear * diagonal[model.response()]), penalty_factor);
        if (outcome >= best) return;
        if (!allowed(t)) return rivals_.emplace_back(t, outcome), void();
        best = outcome * (1 - margin), entering = t, leaving = instead_of;
      };

      rivals_.clear();
      if (const double credit = penalties.step_factor(model.size()); credit > 0) {
        for (int t = 0; t < model.width(); ++t) propose(t, variance[t], covariance[t], residual, credit, -1);
      }
      if (entering < 0) {
        for (Index q = fixed; q < model.size(); ++q) {
          const double outcome =
              Rule::refund(Rule::refund(residual + model.loss(q), penalty_factors[model.predictors()[q]]),
                           penalties.step_factor(model.size() - 1));
          if (outcome < best) best = outcome * (1 - margin), leaving = q;
        }
      }
      if (entering < 0 && leaving < 0) {
        for (Index q = fixed; q < model.size(); ++q) {
          const double *slope = model.slopes(q), own = 1 / model.inverse_diagonal(q), effect = model.coef(q) * own;
          const double before = residual + model.loss(q);
          const double credit = Rule::opposite(penalty_factors[model.predictors()[q]]);
          for (int t = 0; t < model.width(); ++t) {
            propose(t, variance[t] + slope[t] * slope[t] * own, covariance[t] + slope[t] * effect, before, credit, q);
          }
        }
      }

      for (const auto& [rival, outcome] : rivals_) {
        if (outcome * (1 - 2 * margin) <= best) notice(rival);
      }
      if (entering < 0 && leaving < 0) return;
      if (leaving >= 0) model.drop(leaving);
      if (entering < 0) continue;
      notice(entering);
      if (!model.add(entering)) return;
    }
  }

  // Among steps that differ only by rounding, the first is taken.
  static constexpr double margin = 1e-10;
  std::vector<std::pair<int, double>> rivals_;
};

}  // namespace locusnet
