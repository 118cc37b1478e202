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

void Schedule::draw(const Favourites& favourites, std::span<const int> present, int first, Random& random,
                    std::vector<Offer>& offers) const {
  offers.clear();
  const double base_boost = boost_of(base_rate_), per_gap = 1 / std::log1p(-base_rate_);
  const auto next_by_chance = [&](int from) {
    const double gap = base_rate_ < 1 ? std::log(1 - random.uniform()) * per_gap : 0;
    return static_cast<int>(std::min<double>(from + gap, items_));
  };
  int chance = next_by_chance(first);
  const auto offer_up_to = [&](int end) {
    for (; chance < end; chance = next_by_chance(chance + 1)) offers.push_back({chance, base_boost});
  };
  for (const auto& [item, rate] : favourites) {
    offer_up_to(item);
    if (chance == item) chance = next_by_chance(item + 1);
    if (random.uniform() < rate) offers.push_back({item, boost_of(rate)});
  }
  offer_up_to(items_);

  for (const int item : present) {
    const auto place = std::ranges::lower_bound(offers, item, {}, &Offer::item);
    if (item < first || (place != offers.end() && place->item == item)) continue;
    const auto own = std::ranges::lower_bound(favourites, item, {}, &Favourite::item);
    offers.insert(place, {item, own != favourites.end() && own->item == item ? boost_of(own->rate) : base_boost});
  }
}

std::vector<Favourite> Schedule::rated(std::vector<Prospect> prospects) const {
  const double least = std::log(base_rate_ / visits_);
  std::erase_if(prospects, [&](const Prospect& prospect) { return !(prospect.log_odds > least); });
  const Index kept = std::min<Index>(shortlist, std::ssize(prospects));
  std::ranges::partial_sort(prospects, prospects.begin() + kept, {},
                            [](const Prospect& prospect) { return std::pair(-prospect.log_odds, prospect.item); });
  std::vector<Favourite> best;
  for (Index rank = 0; rank < kept; ++rank) {
    const double share = std::min(std::exp(prospects[rank].log_odds), 0.5 / static_cast<double>(rank + 1));
    best.push_back({prospects[rank].item, std::min(1.0, visits_ * share)});
  }
  return best;
}

void Schedule::favour(Favourites& favourites, Favourite item) const {
  if (item.rate <= base_rate_) return;
  double& rate = rate_of(favourites, item.item);
  rate = std::max(rate, item.rate);
}

void Schedule::encourage(Favourites& favourites, int item) const {
  double& rate = rate_of(favourites, item);
  rate = std::min(1.0, rate + visits_ / 200);
}

void Schedule::fade(Favourites& favourites) const {
  for (Favourite& favourite : favourites) favourite.rate *= 0.6;
  std::erase_if(favourites, [&](const Favourite& favourite) { return favourite.rate <= base_rate_; });
}

double& Schedule::rate_of(Favourites& favourites, int item) const {
  auto place = std::ranges::lower_bound(favourites, item, {}, &Favourite::item);
  if (place == favourites.end() || place->item != item) place = favourites.insert(place, {item, base_rate_});
  return place->rate;
}

std::vector<Offer> plain_offers(std::vector<int> items, std::span<const int> more) {
  items.insert(items.end(), more.begin(), more.end());
  std::ranges::sort(items);
  std::vector<Offer> offers;
  for (const int item : items) {
    if (offers.empty() || offers.back().item != item) offers.push_back({item, 0});
  }
  return offers;
}

int place_in(const std::vector<Offer>& offers, int item) {
  return static_cast<int>(std::ranges::lower_bound(offers, item, {}, &Offer::item) - offers.begin());
}

}  // namespace locusnet::sampling
