// One DagProblem at fixed penalties, searched exactly or by orders, with or without some arrows.
#pragma once

#include "locusnet/dag.hpp"
#include "structure/exact_search.hpp"

namespace locusnet {

class DagSearch {
 public:
  /// The arguments must outlive it. Under equal variances, `options.variance` is positive.
  DagSearch(const DagProblem& problem, const DagOptions& options, const Context& context);
  DagSearch(const DagSearch&) = delete;

  const SearchSpace& space() const { return space_; }
  /// Whether the result is the best there is, wherever the search starts.
  bool is_certain() const { return options_.exact && !chooses_instruments_; }
  /// What is known, with these arrows forbidden too.
  Knowledge without(const Arrows& absent) const;

  /// The best graph from the fresh starts below `starts` and, if there is one, from `warm`.
  DagFit best(const Knowledge& knowledge, int starts, const DagFit* warm = nullptr, int first_start = 0);
  /// The best graph from all the starts. `first` is the outcome of the first, or empty.
  DagFit best_from(const DagFit& first);
  /// Scores a graph.
  DagFit fit(std::vector<int> order, std::vector<std::vector<int>> parents) const;
  /// Each gene's variants.
  std::vector<std::vector<int>> instruments_of(const DagFit& graph) const;

 private:
  DagFit start(int number, Random& random) const;
  DagFit improved(const DagFit& graph, const Knowledge& knowledge, Effort effort, Random& random,
                  const Context& context) const;
  DagFit exact(const std::vector<std::vector<int>>& instruments, const Knowledge& knowledge);

  const DagProblem& problem_;
  const DagOptions& options_;
  const Context& context_;
  bool chooses_instruments_;
  std::vector<std::vector<int>> instruments_, tested_;
  Knowledge knowledge_;
  Penalties penalties_;
  SearchSpace space_;
  ExactSearch exact_;
};

/// The options, checked against the problem and with the common variance filled in.
/// Where that took an order search, `first` is the outcome of the first start.
DagOptions settled_options(const DagProblem& problem, DagOptions options, DagFit& first, const Context& context);

}  // namespace locusnet
