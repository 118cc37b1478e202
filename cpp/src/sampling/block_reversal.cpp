// One arrow at a time, a DAG rarely gets from one orientation to another: the steps between fit badly.
#include <bit>

#include "sampling/choice.hpp"
#include "sampling/graph_moves.hpp"
#include "sampling/minors.hpp"

namespace locusnet::sampling {
namespace {

// The pool is the two genes' other parents. The move costs 2^pool, so it is tried less often on the larger ones.
constexpr int most_pool = Minors::widest - 2, routine_pool = 4;

class BlockReversal {
 public:
  BlockReversal(Network& network, GraphTarget target, Random& random)
      : network_(network), target_(target), random_(random) {}

  void redraw(int first, int second) {
    const int ends[2] = {first, second};
    members_.clear();
    for (const int end : ends) {
      for (const int parent : network_.parents()[end]) {
        if (parent != first && parent != second && !std::ranges::count(members_, parent)) members_.push_back(parent);
      }
    }
    pool_ = static_cast<int>(members_.size());
    if (pool_ > most_pool || random_.uniform() * (1 << pool_) >= 1 << routine_pool) return;
    members_.insert(members_.end(), {first, second});
    if (!find_determinants()) return;

    // Sets of parents are masks over the members. In direction k the arrow leaves ends[k].
    choice_.clear();
    for (int k = 0; k < 2; ++k) weigh_direction(k);
    const int sets = 1 << pool_, state = choice_.draw(-1, random_);
    if (state < 0) return;
    const int tail = state / sets, of_tail = state % sets;
    choice_.clear();
    for (int set = 0; set < sets; ++set) choice_.add((set | of_tail) == sets - 1 ? heads_[tail][set] : impossible);
    int wanted[2], present[2] = {mask_of(first), mask_of(second)};
    wanted[tail] = of_tail, wanted[1 - tail] = choice_.draw(sets - 1, random_) | bit(tail);
    // The draw ignored cycles and the present state, so refusing the cyclic ones leaves the posterior as it is.
    if (!std::ranges::equal(wanted, present) && !assign(wanted)) assign(present);
  }

 private:
  int bit(int end) const { return 1 << (pool_ + end); }

  int mask_of(int gene) const {
    int mask = 0;
    for (int k = 0; k < pool_ + 2; ++k) mask |= network_.family(gene).has(members_[k]) << k;
    return mask;
  }

  bool assign(const int (&masks)[2]) {
    for (const bool adding : {false, true}) {
      for (int end = 0; end < 2; ++end) {
        const int gene = members_[pool_ + end];
        for (int k = 0; k < pool_ + 2; ++k) {
          const int parent = members_[k];
          if ((masks[end] >> k & 1) != adding || network_.family(gene).has(parent) == adding) continue;
          if (adding && network_.reaches(gene, parent)) return false;
          adding ? network_.add(parent, gene) : network_.remove(parent, gene);
        }
      }
    }
    return true;
  }

  double log_weight(int end, int parents) const {
    const int count = std::popcount(static_cast<unsigned>(parents));
    if (count >= std::ssize(network_.node_score())) return impossible;
    const double score =
        network_.node_score()[count](log_determinants_[parents], log_determinants_[parents | bit(end)]);
    return target_.heat * score + target_.log_odds * count;
  }

  // Proposes each set of the tail, with the head's sets that hold the rest of the pool summed out.
  void weigh_direction(int tail) {
    const int sets = 1 << pool_;
    std::vector<double>& head = heads_[tail];
    head.resize(sets), supersets_.resize(sets);
    for (int set = 0; set < sets; ++set) head[set] = log_weight(1 - tail, set | bit(tail));
    const double top = *std::ranges::max_element(head);
    for (int set = 0; set < sets; ++set) supersets_[set] = std::exp(head[set] - top);
    for (int member = 1; member < sets; member *= 2) {
      for (int set = 0; set < sets; ++set) {
        if (!(set & member)) supersets_[set] += supersets_[set | member];
      }
    }
    for (int set = 0; set < sets; ++set)
      choice_.add(log_weight(tail, set) + top + std::log(supersets_[sets - 1 - set]));
  }

  bool find_determinants() {
    const int size = pool_ + 2;
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b <= a; ++b) minors_(a, b) = network_.scatter()(members_[a], members_[b]);
    }
    log_determinants_.resize(1 << size);
    log_determinants_[0] = 0;
    return minors_.each(size, size, false, [&](int set, double value, double) { log_determinants_[set] = value; });
  }

  Network& network_;
  GraphTarget target_;
  Random& random_;
  Choice choice_;
  std::vector<int> members_;  // The pool, then the two ends.
  int pool_ = 0;
  Minors minors_;
  std::vector<double> log_determinants_, heads_[2], supersets_;
};

}  // namespace

void reverse_blocks(Network& network, GraphTarget target, Random& random) {
  BlockReversal reversal(network, target, random);
  // Pairs are taken in a fixed order, each if it is joined when its turn comes.
  for (int gene = 0; gene < network.size(); ++gene) {
    for (int last = gene;;) {
      int next = network.size();
      for (const int other : network.neighbours()[gene]) next = other > last ? std::min(next, other) : next;
      if (next == network.size()) break;
      reversal.redraw(gene, last = next);
    }
  }
}

}  // namespace locusnet::sampling
