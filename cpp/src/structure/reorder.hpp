// Improves an order of genes.
//
// With many genes, moves are rehearsed in parallel: a batch at a time, each from the same order. The few that help are
// then made one after another, if they still do. The batches depend on the problem alone, and so does the result.
#pragma once

#include "structure/placement.hpp"

namespace locusnet {

class Reorder {
 public:
  /// Candidates indexed past the genes are variants, and come before all of them. The sets must outlive it.
  Reorder(std::span<ParentSet> parent_sets, std::span<const int> order, const Knowledge& knowledge, Random& random,
          const Context& context);
  Reorder(const Reorder&) = delete;

  /// Moves genes until none gains from it.
  void descend();
  /// Turns each edge round in turn and lets its surroundings adapt, keeping the outcome if it is no worse.
  /// That crosses the valleys where several genes have to move together.
  /// Among many genes, it passes over the edges into those that are `settled`, which is empty or has a flag for each.
  void shake(std::span<const char> settled = {});
  /// For each gene's `parents`, how much worse the score gets when the gene comes first and their surroundings adapt.
  std::vector<std::vector<double>> reversal_costs(const std::vector<std::vector<int>>& parents);

  std::vector<int> order() const { return placement_.order(); }
  std::vector<std::vector<int>> parents() const;

 private:
  Index genes() const { return std::ssize(relations_.parent_sets); }
  void link();
  std::vector<int> tidy();
  void rehearse(Index count, Index per_task, const std::function<void(Index, Placement&)>& trial);

  Relations relations_;
  Random& random_;
  const Context& context_;
  Index batch_;  // 0 where the genes are too few to be worth threads.
  Placement placement_;
  std::vector<std::unique_ptr<Placement>> copies_;
};

}  // namespace locusnet
