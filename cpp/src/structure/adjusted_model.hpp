// The model in which a variant's effect stays at its gene: a graph among what the eQTLs leave.
#pragma once

#include "structure/joint_search.hpp"
#include "structure/shrunk_effects.hpp"

namespace locusnet {

/// The columns less their parts along some others, which are independent, in single precision.
Dense<float> without(View<float> data, const Eigen::MatrixXd& columns);
/// Scales each column to a mean square of 1, or to 0 if nothing is left of it.
void standardise_columns(Dense<float>& data);

class AdjustedModel {
 public:
  /// `data` holds the genes and the variants. `start` has variants among its parents, and its graph comes first.
  AdjustedModel(View<float> data, const SearchSpace& space, Index max_stored, const Dag& start, Random& random,
                const Context& context);

  /// Lets the eQTLs and the graph adapt to each other, given the columns that all genes share.
  void fit(const Eigen::MatrixXd& shared, Effort effort);
  /// By how much it then scores better than the propagating model with this graph, when both have shrunk effects.
  double lead_over(const Dag& propagating) const;
  /// Seeks the factors afresh, in what the eQTLs and the `hotspots` leave.
  Factors find_factors(const Eigen::MatrixXd& hotspots, Index most);

  /// With the eQTLs among the parents.
  Dag dag() const;
  /// The standardised genes, less their eQTLs and what they share.
  Dense<float> residuals() const { return residuals(given_); }

 private:
  Dense<float> residuals(View<float> data) const;
  void fit_effects();
  void fit_graph(Effort effort);

  View<float> data_;
  const SearchSpace& space_;
  Index max_stored_;
  Random& random_;
  const Context& context_;
  ShrunkEffects effects_;
  Dag dag_;
  Dense<float> given_;
  double samples_ = 0;
};

}  // namespace locusnet
