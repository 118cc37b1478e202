#include "structure/reorder.hpp"

#include <mutex>
#include <utility>

#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_in_batches = 512;
constexpr std::size_t smallest_batch = 32;
constexpr double negligible = Placement::negligible;

}  // namespace

Reorder::Reorder(std::span<ParentSet> parent_sets, std::span<const int> order, const Knowledge& knowledge,
                 Random& random, const Context& context)
    : relations_{parent_sets, {}, knowledge},
      random_(random),
      context_(context),
      batch_(genes() < fewest_in_batches ? 0 : std::max<Index>(genes() / 8, 256)),
      placement_(relations_, true, &random) {
  link();
  placement_.start(order, context);
}

void Reorder::link() {
  // Who has each gene as a candidate, as consecutive runs.
  std::vector<Index> ends(genes() + 1, 0);
  for (const ParentSet& parent_set : relations_.parent_sets) {
    for (const int candidate : parent_set.candidates()) {
      if (candidate < genes()) ++ends[candidate + 1];
    }
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::pair<int, int>> users(ends.back());
  for (int gene = 0; gene < genes(); ++gene) {
    const std::vector<int>& candidates = relations_.parent_sets[gene].candidates();
    for (int bit = 0; bit < std::ssize(candidates); ++bit) {
      if (candidates[bit] < genes()) users[ends[candidates[bit]]++] = {gene, bit};
    }
  }

  relations_.neighbours.resize(genes());
  parallel_blocks(context_, "", genes(), 128, [&](Index first, Index size) {
    std::vector<Neighbour> list;
    for (Index gene = first; gene < first + size; ++gene, list.clear()) {
      for (Index i = gene ? ends[gene - 1] : 0; i < ends[gene]; ++i) {
        list.push_back({.gene = users[i].first, .theirs = Mask{1} << users[i].second});
      }
      Mask bit = 1;
      for (const int candidate : relations_.parent_sets[gene].candidates()) {
        if (candidate < genes()) list.push_back({.gene = candidate, .mine = bit});
        bit <<= 1;
      }
      std::ranges::sort(list, {}, &Neighbour::gene);
      std::vector<Neighbour>& merged = relations_.neighbours[gene];
      merged.reserve(list.size());
      for (const Neighbour& entry : list) {
        if (merged.empty() || merged.back().gene != entry.gene) merged.push_back({entry.gene});
        merged.back().mine |= entry.mine, merged.back().theirs |= entry.theirs;
      }
    }
  });
}

std::vector<std::vector<int>> Reorder::parents() const {
  std::vector<std::vector<int>> lists(genes());
  for (int gene = 0; gene < genes(); ++gene) lists[gene] = placement_.parents(gene);
  return lists;
}

// Before each pass. Returns the order.
std::vector<int> Reorder::tidy() {
  placement_.settle();
  if (batch_) {
    parallel_blocks(context_, "", genes(), 128, [&](Index first, Index size) {
      for (Index gene = first; gene < first + size; ++gene) placement_.sort(relations_.neighbours[gene]);
    });
  }
  return placement_.reindex();
}

// Calls trial(i, a copy of the order) for i up to `count`. It must leave the copy as it found it.
void Reorder::rehearse(Index count, Index per_task, const std::function<void(Index, Placement&)>& trial) {
  const std::uint64_t seed = random_.bits();
  std::vector<std::unique_ptr<Placement>> current;
  std::mutex mutex;
  parallel_blocks(context_, "", count, per_task, [&](Index first, Index size) {
    std::unique_lock lock(mutex);
    const bool stale = current.empty();
    if (stale && copies_.empty()) copies_.push_back(std::make_unique<Placement>(relations_, false));
    auto& pool = stale ? copies_ : current;
    std::unique_ptr<Placement> copy = std::move(pool.back());
    pool.pop_back();
    lock.unlock();
    if (stale) copy->copy_order(placement_);
    for (Index i = first; i < first + size; ++i) {
      Random random(seed, i);
      copy->draw_from(random);
      trial(i, *copy);
    }
    lock.lock();
    current.push_back(std::move(copy));
  });
  std::ranges::move(current, std::back_inserter(copies_));
}

void Reorder::descend() {
  for (int pass = 0; pass < 20; ++pass) {
    report(context_, "", 0, 0);
    for (const int gene : tidy()) placement_.enqueue(gene);
    Index budget = 20 * genes();
    while (batch_ && budget > 0 && placement_.waiting() >= smallest_batch) {
      std::vector<int> batch(std::min<Index>(batch_, placement_.waiting()));
      for (int& gene : batch) gene = placement_.dequeue();
      budget -= std::ssize(batch);
      std::vector<std::optional<Placement::Move>> moves(batch.size());
      rehearse(std::ssize(batch), 16, [&](Index i, Placement& copy) { moves[i] = copy.best_move(batch[i]); });
      for (const auto& move : moves) {
        if (move && !placement_.replay({&*move, 1}, -negligible, true)) placement_.enqueue(move->gene);
      }
    }
    placement_.drain(budget);
    if (placement_.change() > -negligible) return;
  }
}

void Reorder::shake(std::span<const char> settled) {
  const std::vector<int> order = tidy();
  const auto try_here = [&](int gene) {
    report(context_, "", 0, 0);
    placement_.try_reversals(gene);
    placement_.settle();
  };
  if (!batch_) return void(std::ranges::for_each(order, try_here));

  // A gene whose moves no longer hold goes round once more.
  std::vector<int> waiting = order;
  std::erase_if(waiting, [&](int gene) { return !settled.empty() && settled[gene]; });
  std::vector<char> retried(genes(), false);
  for (Index done = 0, count = 0; done < std::ssize(waiting); done += count) {
    count = std::min(batch_, std::ssize(waiting) - done);
    std::vector<Placement::Moves> moves(count);
    rehearse(count, 4, [&](Index i, Placement& copy) {
      copy.try_reversals(waiting[done + i]);
      moves[i] = copy.take_back();
    });
    for (Index i = 0; i < count; ++i) {
      const int gene = waiting[done + i];
      if (!placement_.replay(moves[i], negligible, false) && !std::exchange(retried[gene], true))
        waiting.push_back(gene);
      placement_.settle();
    }
  }
}

std::vector<std::vector<double>> Reorder::reversal_costs(const std::vector<std::vector<int>>& parents) {
  std::vector<std::vector<double>> costs(genes());
  const auto measure = [&](Index gene, Placement& placement) {
    for (const int parent : parents[gene]) {
      costs[gene].push_back(parent < genes() ? placement.reversal_cost(parent, static_cast<int>(gene)) : 0);
    }
  };
  const std::vector<int> order = tidy();
  if (batch_) return rehearse(genes(), 4, measure), costs;
  for (const int gene : order) report(context_, "", 0, 0), measure(gene, placement_);
  return costs;
}

}  // namespace locusnet
