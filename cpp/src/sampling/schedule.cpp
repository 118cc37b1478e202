#include "sampling/schedule.hpp"

#include <algorithm>

namespace locusnet::sampling {
namespace {

double boost_of(double rate) { return -std::log(rate); }

}  // namespace

Schedule::Schedule(double visits, Index items)
    : visits_(visits),
      base_rate_(std::min(1.0, visits / std::max<double>(items, 1))),
      items_(static_cast<int>(items)) {}

void Schedule::draw(const ProposalRates& proposal_rates, std::span<const int> present, int first, Random& random,
                    std::vector<Proposal>& proposals) const {
  proposals.clear();
  const double base_boost = boost_of(base_rate_), per_gap = 1 / std::log1p(-base_rate_);
  const auto next_by_chance = [&](int from) {
    const double gap = base_rate_ < 1 ? std::log(1 - random.uniform()) * per_gap : 0;
    return static_cast<int>(std::min<double>(from + gap, items_));
  };
  int chance = next_by_chance(first);
  const auto propose_up_to = [&](int end) {
    for (; chance < end; chance = next_by_chance(chance + 1)) proposals.push_back({chance, base_boost});
  };
  for (const auto& [item, rate] : proposal_rates) {
    propose_up_to(item);
    if (chance == item) chance = next_by_chance(item + 1);
    if (random.uniform() < rate) proposals.push_back({item, boost_of(rate)});
  }
  propose_up_to(items_);

  for (const int item : present) {
    const auto index = std::ranges::lower_bound(proposals, item, {}, &Proposal::item);
    if (item < first || (index != proposals.end() && index->item == item)) continue;
    const auto own = std::ranges::lower_bound(proposal_rates, item, {}, &ProposalRate::item);
    proposals.insert(index,
                     {item, own != proposal_rates.end() && own->item == item ? boost_of(own->rate) : base_boost});
  }
}

std::vector<ProposalRate> Schedule::rated(std::vector<Prospect> prospects) const {
  const double least = std::log(base_rate_ / visits_);
  std::erase_if(prospects, [&](const Prospect& prospect) { return !(prospect.log_odds > least); });
  const Index kept = std::min<Index>(shortlist, std::ssize(prospects));
  std::ranges::partial_sort(prospects, prospects.begin() + kept, {},
                            [](const Prospect& prospect) { return std::pair(-prospect.log_odds, prospect.item); });
  std::vector<ProposalRate> best;
  for (Index rank = 0; rank < kept; ++rank) {
    const double share = std::min(std::exp(prospects[rank].log_odds), 0.5 / static_cast<double>(rank + 1));
    best.push_back({prospects[rank].item, std::min(1.0, visits_ * share)});
  }
  return best;
}

void Schedule::raise_rate(ProposalRates& proposal_rates, ProposalRate item) const {
  if (item.rate <= base_rate_) return;
  double& rate = rate_of(proposal_rates, item.item);
  rate = std::max(rate, item.rate);
}

void Schedule::encourage(ProposalRates& proposal_rates, int item) const {
  double& rate = rate_of(proposal_rates, item);
  rate = std::min(1.0, rate + visits_ / 200);
}

void Schedule::fade(ProposalRates& proposal_rates) const {
  for (ProposalRate& entry : proposal_rates) entry.rate *= 0.6;
  std::erase_if(proposal_rates, [&](const ProposalRate& entry) { return entry.rate <= base_rate_; });
}

double& Schedule::rate_of(ProposalRates& proposal_rates, int item) const {
  auto index = std::ranges::lower_bound(proposal_rates, item, {}, &ProposalRate::item);
  if (index == proposal_rates.end() || index->item != item) index = proposal_rates.insert(index, {item, base_rate_});
  return index->rate;
}

std::vector<Proposal> plain_proposals(std::vector<int> items, std::span<const int> more) {
  items.insert(items.end(), more.begin(), more.end());
  std::ranges::sort(items);
  std::vector<Proposal> proposals;
  for (const int item : items) {
    if (proposals.empty() || proposals.back().item != item) proposals.push_back({item, 0});
  }
  return proposals;
}

int index_in(const std::vector<Proposal>& proposals, int item) {
  return static_cast<int>(std::ranges::lower_bound(proposals, item, {}, &Proposal::item) - proposals.begin());
}

}  // namespace locusnet::sampling
