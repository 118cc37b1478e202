#include "structure/placement.hpp"

#include <bit>
#include <limits>
#include <utility>

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr Index patience = 30;  // The genes that get a chance to adapt to one forced move.

}  // namespace

void Placement::start(std::span<const int> order, const Context& context) {
  const int genes = static_cast<int>(order.size());
  keys_.resize(genes), allowed_.resize(genes), choices_.resize(genes), queued_.resize(genes);
  for (int position = 0; position < genes; ++position) keys_[order[position]] = position;
  parallel_blocks(context, "", genes, 128, [&](Index first, Index size) {
    ParentSet::Workspace workspace;
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      Mask bit = 1;
      for (const int candidate : relations_.parent_sets[gene].candidates()) {
        if (candidate >= genes || before(candidate, gene)) allowed_[gene] |= bit;
        bit <<= 1;
      }
      choices_[gene] = relations_.parent_sets[gene].choose(allowed_[gene], workspace);
    }
  });
}

void Placement::copy_order(const Placement& other) {
  keys_ = other.keys_, allowed_ = other.allowed_, choices_ = other.choices_;
  queued_.resize(keys_.size());
}

std::vector<int> Placement::order() const {
  std::vector<std::pair<double, int>> keyed;
  for (int gene = 0; gene < std::ssize(keys_); ++gene) keyed.emplace_back(keys_[gene], gene);
  std::ranges::sort(keyed);
  std::vector<int> genes(keys_.size());
  std::ranges::transform(keyed, genes.begin(), &std::pair<double, int>::second);
  return genes;
}

std::vector<int> Placement::reindex() {
  std::vector<int> genes = order();
  double key = 0;
  for (const int gene : genes) keys_[gene] = key++;
  return genes;
}

std::vector<int> Placement::parents(int gene) const {
  std::vector<int> found;
  for (Mask left = choices_[gene].parents; left; left &= left - 1) {
    found.push_back(relations_.parent_sets[gene].candidates()[std::countr_zero(left)]);
  }
  return found;
}

// Few have moved since the last visit, so insertion is the quickest sort.
void Placement::sort(std::vector<Neighbour>& list) const {
  const auto earlier = [&](const Neighbour& a, const Neighbour& b) { return before(a.gene, b.gene); };
  for (auto next = list.begin(); (next = std::is_sorted_until(next, list.end(), earlier)) != list.end();) {
    std::rotate(std::upper_bound(list.begin(), next, *next, earlier), next, next + 1);
  }
}

void Placement::enqueue(int gene) {
  if (gene < std::ssize(queued_) && !std::exchange(queued_[gene], true)) queue_.push_back(gene);
}

int Placement::dequeue() {
  const int gene = queue_.front();
  queue_.pop_front();
  queued_[gene] = false;
  return gene;
}

void Placement::drain(Index most_moves, int frozen_a, int frozen_b) {
  for (; !queue_.empty(); dequeue()) {
    if (const int gene = queue_.front(); gene != frozen_a && gene != frozen_b && most_moves-- > 0) relocate(gene);
  }
}

void Placement::place(Move move, bool wake) {
  const auto update = [&](int child, Mask allowed) {
    const ParentSet::Choice old = choices_[child];
    journal_.push_back({child, allowed_[child], old});
    if (!((std::exchange(allowed_[child], allowed) ^ allowed) & old.relevant)) return;
    choices_[child] = relations_.parent_sets[child].choose(allowed, workspace_);
    change_ += choices_[child].score - old.score;
    if (!wake || old.parents == choices_[child].parents) return;
    enqueue(child);
    for (Mask touched = old.parents | choices_[child].parents; touched; touched &= touched - 1) {
      enqueue(relations_.parent_sets[child].candidates()[std::countr_zero(touched)]);
    }
  };
  const int gene = move.gene;
  moves_.push_back({gene, std::exchange(keys_[gene], move.key)});
  Mask own = allowed_[gene];
  for (const auto& [other, mine, theirs] : relations_.neighbours[gene]) {
    const bool earlier = before(other, gene);
    own = earlier ? own | mine : own & ~mine;
    const Mask allowed = earlier ? allowed_[other] & ~theirs : allowed_[other] | theirs;
    if (allowed != allowed_[other]) update(other, allowed);
  }
  update(gene, own);
}

void Placement::undo(const Mark& to) {
  for (; moves_.size() > to.moves; moves_.pop_back()) keys_[moves_.back().gene] = moves_.back().key;
  for (; journal_.size() > to.entries; journal_.pop_back()) {
    const Entry& entry = journal_.back();
    allowed_[entry.gene] = entry.allowed, choices_[entry.gene] = entry.choice;
  }
  change_ = to.change;
}

Placement::Moves Placement::take_back() {
  Moves made;
  for (const Move& move : moves_) {
    if (!std::ranges::count(made, move.gene, &Move::gene)) made.push_back({move.gene, keys_[move.gene]});
  }
  undo({});
  return made;
}

bool Placement::replay(std::span<const Move> moves, double limit, bool wake) {
  const Mark start = mark();
  for (const Move& move : moves) place(move, wake);
  const Knowledge& knowledge = relations_.knowledge;
  const bool allowed = std::ranges::all_of(moves, [&](const Move& move) {
    return std::ranges::all_of(knowledge.required_parents(move.gene), [&](int a) { return before(a, move.gene); }) &&
           std::ranges::all_of(knowledge.required_children(move.gene), [&](int b) { return before(move.gene, b); });
  });
  if (allowed && change_ - start.change < limit) return true;
  undo(start);
  return false;
}

// Slot s lies after s of the sorted neighbours. From the first to the last, they keep the required edges.
Placement::Slots Placement::slots(int gene) {
  auto& list = original_ ? relations_.neighbours[gene] : sorted_ = relations_.neighbours[gene];
  sort(list);
  Slots found = {list, 0, std::ssize(list)};
  const Knowledge& knowledge = relations_.knowledge;
  if (knowledge.required_parents(gene).empty() && knowledge.required_children(gene).empty()) return found;
  for (Index i = 0; i < std::ssize(list); ++i) {
    if (knowledge.demands(list[i].gene, gene)) found.first = i + 1;
    if (knowledge.demands(gene, list[i].gene)) found.last = std::min(found.last, i);
  }
  return found;
}

Placement::Move Placement::move_to(int gene, std::span<const Neighbour> list, Index slot) {
  const double low = slot > 0 ? keys_[list[slot - 1].gene] : keys_[list[0].gene] - 2;
  const double high = slot < std::ssize(list) ? keys_[list[slot].gene] : low + 2;
  // Where the gap has worn down to rounding the gene stays; reindexing opens it again.
  return {gene, high - low > 1e-9 ? low + (high - low) * (0.25 + random_->uniform() / 2) : keys_[gene]};
}

std::optional<Placement::Move> Placement::best_move(int gene) {
  const auto [list, first, last] = slots(gene);
  const std::span<ParentSet> parent_sets = relations_.parent_sets;
  const Index now =
      std::ranges::partition_point(list, [&](const Neighbour& link) { return before(link.gene, gene); }) - list.begin();
  double best = -negligible;
  Index best_slot = now;
  for (const Index step : {-1, 1}) {
    Mask own = allowed_[gene];
    ParentSet::Choice choice = choices_[gene];
    double others = 0;
    for (Index slot = now + step; slot >= first && slot <= last; slot += step) {
      const auto& [other, mine, theirs] = list[step < 0 ? slot : slot - 1];
      own ^= mine;
      if (mine & choice.relevant) choice = parent_sets[gene].choose(own, workspace_);
      if (theirs & choices_[other].relevant) {
        others += parent_sets[other].choose(allowed_[other] ^ theirs, workspace_).score - choices_[other].score;
      }
      const double change = choice.score - choices_[gene].score + others;
      if (change < best) best = change - negligible, best_slot = slot;
    }
  }
  return best_slot == now ? std::nullopt : std::optional(move_to(gene, list, best_slot));
}

void Placement::relocate(int gene) {
  if (const auto move = best_move(gene)) place(*move, true);
}

// Returns false, and does nothing, if a required edge is in the way.
bool Placement::force_past(int mover, int other) {
  const auto [list, first, last] = slots(mover);
  const Index slot = std::ranges::find(list, other, &Neighbour::gene) - list.begin() + before(mover, other);
  if (slot < first || slot > last) return false;
  place(move_to(mover, list, slot), true);
  drain(patience, mover, other);
  return true;
}

void Placement::try_reversal(int mover, int other) {
  const Mark start = mark();
  if (!force_past(mover, other)) return;
  if (moves_.size() > start.moves + 1) {
    enqueue(mover), enqueue(other);
    drain(patience);
  }
  if (change_ - start.change >= negligible) undo(start);
}

void Placement::try_reversals(int gene) {
  for (const int parent : parents(gene)) {
    if (parent >= std::ssize(keys_) || !relations_.knowledge.allows(gene, parent)) continue;
    if (before(parent, gene)) try_reversal(gene, parent);
    if (before(parent, gene)) try_reversal(parent, gene);
  }
}

double Placement::reversal_cost(int parent, int gene) {
  double least = std::numeric_limits<double>::infinity();
  for (const auto& [mover, other] : {std::pair(gene, parent), std::pair(parent, gene)}) {
    const Mark start = mark();
    if (!force_past(mover, other)) continue;
    least = std::min(least, change_ - start.change < negligible ? 0 : change_ - start.change);
    undo(start);
  }
  return least;
}

}  // namespace locusnet
