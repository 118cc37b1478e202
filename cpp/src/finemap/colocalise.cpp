#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "finemap/signals.hpp"
#include "runtime/require.hpp"

namespace locusnet {

void require_signals(std::span<const Signal> signals, Index variants, Index genes) {
  for (const Signal& signal : signals) {
    const std::size_t size = signal.variants.size();
    require(size > 0 && signal.alpha.size() == size && signal.mean.size() == size && signal.sd.size() == size,
            "a signal must have variants, each with an alpha, a mean and an sd");
    require(signal.gene >= 0 && signal.gene < genes, "a signal's gene is out of range");
    require(signal.probability > 0 && signal.probability <= 1, "a signal's probability must be above 0 and at most 1");
    require(signal.set_size >= 0 && signal.set_size <= std::ssize(signal.variants), "a signal's set is too large");
    for (std::size_t k = 0; k < size; ++k) {
      require(signal.variants[k] >= 0 && signal.variants[k] < variants, "a signal's variant is out of range");
      require(signal.alpha[k] >= 0 && signal.alpha[k] <= 1 && std::isfinite(signal.mean[k] + signal.sd[k]),
              "a signal's alpha must be from 0 to 1, and its effects finite");
    }
  }
}

std::vector<Sharing> colocalise(std::span<const Signal> first, std::span<const Signal> second) {
  constexpr double prior_odds = 500;
  constexpr Index any = std::numeric_limits<int>::max();
  require_signals(first, any, any), require_signals(second, any, any);
  struct Entry {
    int variant, signal;
    double share, mean;
  };
  std::vector<Entry> entries;
  for (int s = 0; s < std::ssize(second); ++s) {
    for (std::size_t k = 0; k < second[s].variants.size(); ++k) {
      entries.push_back({second[s].variants[k], s, second[s].alpha[k] / second[s].probability, second[s].mean[k]});
    }
  }
  std::ranges::stable_sort(entries, {}, &Entry::variant);

  std::vector<Sharing> pairs;
  for (int f = 0; f < std::ssize(first); ++f) {
    struct Overlap {
      double sum = 0, largest = -1;
      int variant = 0, direction = 0;
    };
    std::map<int, Overlap> overlaps;
    for (std::size_t k = 0; k < first[f].variants.size(); ++k) {
      for (const Entry& entry : std::ranges::equal_range(entries, first[f].variants[k], {}, &Entry::variant)) {
        const double both = entry.share * first[f].alpha[k] / first[f].probability;
        Overlap& overlap = overlaps[entry.signal];
        overlap.sum += both;
        if (both <= overlap.largest) continue;
        const double agreement = entry.mean * first[f].mean[k];
        overlap.largest = both, overlap.variant = entry.variant, overlap.direction = (agreement > 0) - (agreement < 0);
      }
    }
    for (const auto& [s, overlap] : overlaps) {
      const double same = std::min(overlap.sum, 1.0), real = first[f].probability * second[s].probability;
      pairs.push_back(
          {f, s, real * prior_odds * same / (prior_odds * same + 1 - same), overlap.variant, overlap.direction});
    }
  }
  return pairs;
}

}  // namespace locusnet
