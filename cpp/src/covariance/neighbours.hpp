// A graph from one stepwise regression for each variable (in the manner of Meinshausen and Buehlmann 2006).
#pragma once

#include <cmath>

#include "locusnet/glasso.hpp"
#include "regression/partial_covariance.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {

/// Joins two variables if either is worth `penalty`, a chi-squared, in the other's regression.
inline Support neighbours_at_penalty(MatrixView covariance, double samples, double penalty, const Context& context) {
  const std::vector<double> diagonal = diagonal_of(covariance);
  std::vector<std::vector<int>> chosen(covariance.cols);
  parallel_for(context, "", covariance.cols, [&](Index response) {
    PartialCovariance fit;
    fit.reset(covariance, diagonal.data(), static_cast<int>(response));
    // Neighbours can hide one another, so they are first let in at half the penalty.
    while (4 * fit.size() < samples) {
      int best = -1;
      double gain = -std::expm1(-penalty / 2 / (samples - fit.size())) * fit.residual();
      for (int other = 0; other < covariance.cols; ++other) {
        if (other == response || !fit.is_free(other)) continue;
        const double own = fit.covariances()[other] * fit.covariances()[other] / fit.variances()[other];
        if (own > gain) gain = own, best = other;
      }
      if (best < 0) break;
      fit.add(best);
    }
    while (fit.size() > 0) {
      Index weakest = 0;
      for (Index k = 1; k < fit.size(); ++k) weakest = fit.loss(k) < fit.loss(weakest) ? k : weakest;
      if ((samples - 2 * fit.size()) * std::log1p(fit.loss(weakest) / fit.residual()) > penalty) break;
      fit.drop(weakest);
    }
    chosen[response] = fit.predictors();
  });
  Support pairs;
  for (int response = 0; response < covariance.cols; ++response) {
    for (const int other : chosen[response]) pairs.push_back(std::minmax(response, other));
  }
  return pairs;
}

}  // namespace locusnet
