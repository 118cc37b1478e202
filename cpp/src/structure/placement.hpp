// An order of genes, and moves of one gene at a time to its best position (Andrews et al. 2023).
//
// A gene's position matters only relative to its candidates and to the genes that have it as one, so a move costs
// the same however many genes there are.
#pragma once

#include <deque>

#include "locusnet/runtime.hpp"
#include "runtime/random.hpp"
#include "structure/knowledge.hpp"
#include "structure/parent_set.hpp"

namespace locusnet {

struct Neighbour {
  int gene;
  Mask mine = 0, theirs = 0;  ///< Its bit among this gene's candidates, and this gene's among its.
};

/// What all placements of one search share.
struct Relations {
  std::span<ParentSet> parent_sets;
  std::vector<std::vector<Neighbour>> neighbours;
  const Knowledge& knowledge;
};

class Placement {
 public:
  static constexpr double negligible = 1e-6;

  struct Move {
    int gene;
    double key;
  };
  using Moves = std::vector<Move>;

  /// Only the original may rearrange the lists of neighbours, and only while no copy is at work.
  Placement(Relations& relations, bool original, Random* random = nullptr)
      : relations_(relations), original_(original), random_(random) {}

  void start(std::span<const int> order, const Context& context);
  void copy_order(const Placement& other);
  void draw_from(Random& random) { random_ = &random; }

  std::vector<int> order() const;
  /// Spaces the keys evenly again, and returns the order.
  std::vector<int> reindex();
  std::vector<int> parents(int gene) const;
  void sort(std::vector<Neighbour>& list) const;

  /// The genes that wait for a chance to move.
  std::size_t waiting() const { return queue_.size(); }
  void enqueue(int gene);
  int dequeue();
  void drain(Index most_moves, int frozen_a = -1, int frozen_b = -1);

  /// The move to the gene's best position, if it is not there.
  std::optional<Move> best_move(int gene);
  void relocate(int gene);
  /// Turns each edge into the gene round and lets its surroundings adapt, keeping the outcome if it is no worse.
  void try_reversals(int gene);
  double reversal_cost(int parent, int gene);
  /// Makes moves that were found from an earlier order, if they are allowed and change the score by less than `limit`.
  bool replay(std::span<const Move> moves, double limit, bool wake);

  /// In the total score, since the last `settle` or `take_back`.
  double change() const { return change_; }
  void settle() { moves_.clear(), journal_.clear(), change_ = 0; }
  /// Returns the moves that it undoes.
  Moves take_back();

 private:
  struct Entry {
    int gene;
    Mask allowed;
    ParentSet::Choice choice;
  };
  struct Mark {
    std::size_t moves = 0, entries = 0;
    double change = 0;
  };
  struct Slots {
    std::span<const Neighbour> list;
    Index first, last;
  };

  bool before(int a, int b) const { return std::pair(keys_[a], a) < std::pair(keys_[b], b); }
  Mark mark() const { return {moves_.size(), journal_.size(), change_}; }
  void undo(const Mark& to);
  void place(Move move, bool wake);
  Slots slots(int gene);
  Move move_to(int gene, std::span<const Neighbour> list, Index slot);
  bool force_past(int mover, int other);
  void try_reversal(int mover, int other);

  Relations& relations_;
  bool original_;
  Random* random_;
  std::vector<double> keys_;  // The order is that of these.
  std::vector<Mask> allowed_;
  std::vector<ParentSet::Choice> choices_;
  double change_ = 0;
  Moves moves_;                 // With the keys that they left.
  std::vector<Entry> journal_;  // What they overwrote.
  std::deque<int> queue_;
  std::vector<char> queued_;
  std::vector<Neighbour> sorted_;
  ParentSet::Workspace workspace_;
};

}  // namespace locusnet
