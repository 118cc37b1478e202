// Which of very many variants or genes a sweep proposes to a gene.
//
// The items in the model are always proposed, and each of the others with its own fixed rate. Given the proposals, the
// posterior is that of a model with only those items, whose prior odds are divided by their rates. So any exact move
// within the proposals is exact overall, and rates can follow the evidence. They change only during burn-in.
#pragma once

#include "locusnet/chain.hpp"
#include "runtime/random.hpp"

namespace locusnet::sampling {

struct Proposal {
  int item;
  double boost;  ///< The Hastings term: add it to the item's log prior odds.
};

struct Prospect {
  int item;
  double log_odds;
};

using ProposalRates = std::vector<ProposalRate>;  ///< Sorted by item.

class Schedule {
 public:
  /// How many prospects of one search are worth keeping.
  static constexpr int shortlist = 64;

  Schedule(double visits, Index items);

  /// The proposals among the items from `first` on, sorted.
  void draw(const ProposalRates& proposal_rates, std::span<const int> present, int first, Random& random,
            std::vector<Proposal>& proposals) const;

  /// Keeps the best prospects, each with the rate that it deserves.
  std::vector<ProposalRate> rated(std::vector<Prospect> prospects) const;
  /// Gives an item at least this rate.
  void raise_rate(ProposalRates& proposal_rates, ProposalRate item) const;
  /// Raises the rate of an item that is in the model.
  void encourage(ProposalRates& proposal_rates, int item) const;
  /// Lowers all rates, before a new search.
  void fade(ProposalRates& proposal_rates) const;

 private:
  double& rate_of(ProposalRates& proposal_rates, int item) const;

  double visits_, base_rate_;
  int items_;
};

/// The items of two lists, as proposals with no boost.
std::vector<Proposal> plain_proposals(std::vector<int> items, std::span<const int> more);

/// The index of an item that is among the proposals.
int index_in(const std::vector<Proposal>& proposals, int item);

}  // namespace locusnet::sampling
