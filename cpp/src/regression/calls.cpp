#include "locusnet/calls.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity(), nan = std::numeric_limits<double>::quiet_NaN();

// Two rows at a time, without branches: genotypes cannot be predicted. A true comparison is -1, and NaN fails all.
CallSummary summarise(const double* calls, Index n) {
  typedef double Pair __attribute__((vector_size(16)));
  using Counts = decltype(Pair{} < Pair{});
  Pair total = {}, lowest = {infinity, infinity}, highest = -lowest;
  Counts called = {}, copies[3] = {};
  for (Index i = 0; i < n; i += 2) {
    const Pair value = {calls[i], i + 1 < n ? calls[i + 1] : nan};
    called -= value == value;
    total += value == value ? value : Pair{};
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
    for (int k = 0; k < 3; ++k) copies[k] -= (value - 1.0 * k) * (value - 1.0 * k) <= 0.1 * 0.1;
  }
  const auto sum = [](auto pair) { return static_cast<double>(pair[0] + pair[1]); };
  if (sum(called) == 0) return {.lowest = nan, .highest = nan};
  return {sum(called),
          sum(total),
          std::min(lowest[0], lowest[1]),
          std::max(highest[0], highest[1]),
          {sum(copies[0]), sum(copies[1]), sum(copies[2])}};
}

// In runs short enough for their counts to fit bytes, which the compiler then takes sixteen at a time.
CallSummary summarise(const std::int8_t* calls, Index n) {
  CallSummary summary;
  for (Index first = 0; first < n; first += 240) {
    const auto run = std::span(calls + first, std::min<Index>(240, n - first));
    const auto count = [run](std::int8_t wanted) {
      std::uint8_t found = 0;
      for (const std::int8_t call : run) found += call == wanted;
      return found;
    };
    const int missing = count(missing_call);
    summary.called += std::ssize(run) - missing;
    summary.total += std::accumulate(run.begin(), run.end(), 0) - missing * missing_call;
    for (std::int8_t copies = 0; copies < 3; ++copies) summary.copies[copies] += count(copies);
  }
  std::uint8_t lowest = 255, highest = 0;  // Raised so that a missing call comes last and first.
  for (Index i = 0; i < n; ++i) {
    const std::uint8_t low = calls[i] + 127, high = calls[i] + 128;
    lowest = low < lowest ? low : lowest, highest = high > highest ? high : highest;
  }
  summary.lowest = summary.called ? lowest - 127 : nan, summary.highest = summary.called ? highest - 128 : nan;
  return summary;
}

template <class Entry>
std::vector<CallSummary> summaries_of(View<Entry> calls, const Context& context) {
  std::vector<CallSummary> summaries(calls.cols);
  parallel_blocks(context, "", calls.cols, 256, [&](Index first, Index size) {
    for (Index j = first; j < first + size; ++j) summaries[j] = summarise(calls.col(j), calls.rows);
  });
  return summaries;
}

std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const auto product = static_cast<unsigned __int128>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

// The offset and sign that make a column's first value 0, and the first that differs from it positive.
std::pair<double, double> orientation(std::span<const double> values) {
  const auto first = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
  const auto other = std::find_if(first, values.end(), [&](double value) { return value < *first || value > *first; });
  return {first == values.end() ? 0 : *first, other != values.end() && *other < *first ? -1 : 1};
}

void as_dosages(std::span<const double> values, double* out) { std::ranges::copy(values, out); }
void as_dosages(std::span<const std::int8_t> calls, double* out) {
  simd->widen_calls(calls.data(), missing_call, std::ssize(calls), out);
}

// Each row mixes its value with random keys of its own, and the rows add up.
template <class Entry>
std::vector<Digest> digests_of(View<Entry> values, bool oriented, const Context& context) {
  Random random(0, 0);
  std::vector<std::array<std::uint64_t, 3>> keys(values.rows);
  for (auto& own : keys) std::ranges::generate(own, [&] { return random.bits(); });
  std::vector<Digest> digests(values.cols);
  parallel_blocks(context, "", values.cols, 256, [&](Index first, Index size) {
    std::vector<double> column(values.rows);
    for (Index j = first; j < first + size; ++j) {
      as_dosages(values.column(j), column.data());
      const auto [offset, sign] = oriented ? orientation(column) : std::pair(0.0, 1.0);
      // One zero, and the other for any NaN.
      for (double& value : column) value = std::isnan(value) ? -0.0 : (value - offset) * sign + 0.0;
      Digest digest = {};
      for (Index i = 0; i < values.rows; ++i) {
        const std::uint64_t bits = std::bit_cast<std::uint64_t>(column[i]) ^ keys[i][0];
        digest[0] += mix(bits, keys[i][1]), digest[1] += mix(std::rotl(bits, 32), keys[i][2]);
      }
      digests[j] = digest;
    }
  });
  return digests;
}

}  // namespace

std::vector<CallSummary> summarise_calls(MatrixView calls, const Context& context) {
  require_shape(calls, "the calls");
  return summaries_of(calls, context);
}

std::vector<CallSummary> summarise_calls(CallsView calls, const Context& context) {
  require_calls(calls);
  return summaries_of(calls, context);
}

std::vector<Digest> digest_columns(MatrixView values, bool either_allele, const Context& context) {
  require_shape(values, "the values");
  return digests_of(values, either_allele, context);
}

std::vector<Digest> digest_columns(CallsView calls, bool either_allele, const Context& context) {
  require_calls(calls);
  return digests_of(calls, either_allele, context);
}

}  // namespace locusnet
