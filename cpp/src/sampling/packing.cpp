// A chain as words. A change here, or to what a sweep draws, needs a new checkpoint version in the Python package.
#include <algorithm>
#include <bit>
#include <utility>

#include "locusnet/chain.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

template <class T, class Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

// Each lists a struct's fields once, for both directions.
void fields(auto& archive, Is<ProposalRate> auto& value) { archive(value.item, value.rate); }
void fields(auto& archive, Is<Tally::Cell> auto& value) { archive(value.count, value.sum); }
void fields(auto& archive, Is<Tally> auto& value) { archive(value.cells); }

void fields(auto& archive, Is<Chain> auto& chain) {
  auto& [eqtl_rate, edge_rate, effect_scale, noise_scale] = chain.hyperparameters;
  archive(chain.number, chain.sweeps, eqtl_rate, edge_rate, effect_scale, noise_scale, chain.parents, chain.variants,
          chain.effects, chain.gene_rates, chain.propensities, chain.gene_proposals, chain.variant_proposals);
  auto& record = chain.record;
  archive(record.draws, record.capped, record.trace, record.arrows, record.compelled, record.precision, record.effects,
          record.variants, record.hotspots, record.presence, record.presence_stride);
}

struct Writer {
  std::vector<std::uint64_t> words;

  void operator()(const auto&... values) { (put(values), ...); }

  template <class T>
  void put(const T& value) {
    if constexpr (std::floating_point<T>) {
      words.push_back(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::integral<T>) {
      words.push_back(static_cast<std::uint64_t>(value));
    } else if constexpr (requires { typename T::mapped_type; }) {
      std::vector<Index> keys;
      for (const auto& entry : value) keys.push_back(entry.first);
      std::ranges::sort(keys);
      put(keys);
      for (const Index key : keys) put(value.at(key));
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.capacity(); }) put(value.size());
      for (const auto& element : value) put(element);
    } else {
      fields(*this, value);
    }
  }
};

struct Reader {
  std::span<const std::uint64_t> words;

  void operator()(auto&... values) { (take(values), ...); }

  std::uint64_t next() {
    require(!words.empty(), "the packed chain ends too early");
    return std::exchange(words, words.subspan(1)).front();
  }

  template <class T>
  void take(T& value) {
    if constexpr (std::floating_point<T>) {
      value = std::bit_cast<double>(next());
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(next());
    } else if constexpr (requires { typename T::mapped_type; }) {
      std::vector<Index> keys;
      take(keys);
      for (const Index key : keys) take(value[key]);
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.capacity(); }) {
        const std::uint64_t size = next();
        require(size <= words.size(), "the packed chain ends too early");
        value.resize(size);
      }
      for (auto& element : value) take(element);
    } else {
      fields(*this, value);
    }
  }
};

}  // namespace

std::vector<std::uint64_t> pack_chain(const Chain& chain) {
  Writer writer;
  writer(chain);
  return std::move(writer.words);
}

Chain unpack_chain(std::span<const std::uint64_t> words) {
  Reader reader{words};
  Chain chain;
  reader(chain);
  require(reader.words.empty(), "the packed chain goes on after its end");
  return chain;
}

}  // namespace locusnet
