// The search for a graph together with what all genes share: hidden factors and hotspots. They compete in one score.
#pragma once

#include "structure/factors.hpp"
#include "structure/scope.hpp"

namespace locusnet {

class JointSearch {
 public:
  /// `data` holds standardised genes, then variants. `rival` may change it.
  JointSearch(Matrix& data, const SearchSpace& space, Index max_stored, Random& random, const Context& context);

  /// Finds `wanted` factors or, if that is negative, as many as pay, up to `most`; and up to `most_hotspots`.
  void find_shared(Index wanted, Index most, Index most_hotspots);
  void start_from(Dag dag) { dag_ = std::move(dag); }
  /// Under the propagating model.
  const Dag& improve(Effort effort);
  /// A quick fit of the adjusted model, with the variants among the parents. It uses up the covariances.
  Dag rival();

  const Dag& dag() const { return dag_; }
  const Factors& factors() const { return factors_; }
  /// Whether the factors rest on so few genes that another model might do without them.
  bool has_doubtful_factors() const { return doubtful_ && factors_.count() > 0; }
  const std::vector<int>& hotspots() const { return hotspots_; }

 private:
  bool add_factors(Index wanted, Index most);
  void try_dominant_factor(Index wanted, Index most);
  void settle();
  bool drop_weak_factors();
  bool drop_local_factor();
  bool drop_all_for_edges();
  bool drop_factors_for_edges();
  bool add_hotspots(Index most);
  bool drop_hotspots();
  void set_hotspots(std::vector<int> hotspots);
  Factors take_out(Factors factors);

  MatrixView data_;
  SearchSpace space_;
  const Context& context_;
  Random& random_;
  Variables covariance_;
  Scopes scopes_;
  FactorFit factor_fit_;
  Factors factors_;
  Dag dag_;
  bool doubtful_ = false;
  std::vector<int> hotspots_;
  Eigen::MatrixXd hotspot_values_, hotspot_shared_, removed_;
};

}  // namespace locusnet
