// Selection in one regression by the extended BIC, with cis and trans columns counted apart.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "locusnet/ebic.hpp"
#include "locusnet/lasso.hpp"
#include "regression/least_squares.hpp"

namespace locusnet {

inline Index count_or(Index stated, Index given) { return stated > 0 ? stated : given; }

struct EbicSelection {
  using ByKind = std::array<double, 2>;  ///< Trans, then cis.

  /// `columns` counts those among the `candidates`.
  EbicSelection(Index rows, Index covariates, const Candidates& candidates, Index columns)
      : n(static_cast<double>(rows - covariates)),
        pool{static_cast<double>(count_or(candidates.trans_count, columns - std::ssize(candidates.cis))),
             static_cast<double>(count_or(candidates.cis_count, std::ssize(candidates.cis)))} {}

  double n;
  ByKind pool;

  /// Near saturation the residual vanishes, and the criterion would favour the largest model.
  std::size_t most_terms() const { return static_cast<std::size_t>(std::max(n / 2 - 1, 0.0)); }

  /// Of the last of `used` terms of one kind, in a model of `size` terms.
  double penalty(int kind, double used, Index size) const { return floored_term_penalty(n, pool[kind], used, size); }

  /// The best predictors on the way of backward elimination.
  std::vector<int> eliminate(LeastSquares model, const std::function<bool(int)>& is_cis) const {
    ByKind used = {};
    for (const int column : model.predictors()) ++used[is_cis(column)];
    std::vector<int> best = model.predictors();
    for (double above_best = 0; model.size() > 0;) {
      const auto saving = [&](int kind) { return used[kind] > 0 ? penalty(kind, used[kind], model.size()) : 0; };
      const ByKind savings = {saving(0), saving(1)};
      Index weakest = 0;
      double change = std::numeric_limits<double>::infinity();
      for (Index i = 0; i < model.size(); ++i) {
        const double candidate =
            n * std::log1p(model.loss(i) / model.residual()) - savings[is_cis(model.predictors()[i])];
        if (candidate < change) change = candidate, weakest = i;
      }
      --used[is_cis(model.predictors()[weakest])];
      model.drop(weakest);
      if ((above_best += change) <= 0) above_best = 0, best = model.predictors();
    }
    return best;
  }
};

}  // namespace locusnet
