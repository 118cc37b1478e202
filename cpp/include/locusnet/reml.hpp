// The mixed model with one variance component: cov(y) is proportional to h2 K + (1 - h2) I, with h2 in [0, 0.99].
#pragma once

#include <vector>

#include "locusnet/runtime.hpp"

namespace locusnet {

/// A model whose rows are turned to the eigenvectors of K. Rows with eigenvalue 0 count only through their
/// cross-products, so a K of low rank needs no basis of its null space: append what its eigenvectors leave.
struct MixedModel {
  std::span<const double> eigenvalues;  ///< One for each row.
  MatrixView fixed;                     ///< The covariates, with the intercept. Redundant ones are passed over.
  Index samples = 0;                    ///< Before the rows were turned.
};

struct Heritability {
  double h2 = 0;
  double se = 0;             ///< From the curvature. NaN at a bound.
  double deviance = 0;       ///< -2 log likelihood at h2, up to a constant.
  double null_deviance = 0;  ///< At h2 = 0.
  bool identified = true;    ///< If not, the likelihood is flat and h2 is 0.
};

/// Each response's h2 by REML, or by maximum likelihood if not `restricted`. O(rows * fixed) a response.
/// Throws std::invalid_argument also on a negative eigenvalue, or under two samples beyond the covariates.
LOCUSNET_API std::vector<Heritability> reml(const MixedModel& model, MatrixView responses, bool restricted = true,
                                            const Context& context = {});

struct NodewiseFit {
  std::vector<double> h2;  ///< Each node's h2.
  Matrix partial_r;        ///< Column j: node j's correlation with each other node given the rest, at node j's h2.
};

/// Regresses each node on all the others and the covariates, each with its own h2 by REML.
/// It costs 72 times O(rows p^2 + p^3), for all p nodes together.
/// Throws std::invalid_argument also if some nodes determine another, or they leave under two degrees of freedom.
LOCUSNET_API NodewiseFit nodewise_reml(const MixedModel& model, MatrixView nodes, const Context& context = {});

}  // namespace locusnet
