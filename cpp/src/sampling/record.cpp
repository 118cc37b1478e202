#include "locusnet/graph.hpp"
#include "sampling/sweep.hpp"

namespace locusnet::sampling {
namespace {

void record_class(const Problem& problem, Chain& chain) {
  std::vector<Edge> dag;
  for (int gene = 0; gene < problem.p; ++gene) {
    for (const int parent : chain.parents[gene]) dag.push_back({parent, gene});
  }
  for (const Edge& edge : equivalence_class(dag, problem.p)) {
    if (edge.directed()) chain.record.compelled.add(Index{edge.source} * problem.p + edge.target, chain.record.draws);
  }
}

// When the bits run out, every other one is dropped.
void record_presence(Chain& chain) {
  constexpr Index bits = 64 * ChainRecord::presence_words;
  ChainRecord& record = chain.record;
  if (record.draws == bits * record.presence_stride) {
    record.presence_stride *= 2;
    for (auto& [item, words] : record.presence) {
      const auto old = std::exchange(words, {});
      for (Index t = 0; t < bits; t += 2) words[t / 128] |= (old[t / 64] >> t % 64 & 1) << t / 2 % 64;
    }
  }
  if (record.draws % record.presence_stride) return;
  const Index t = record.draws / record.presence_stride, lists = std::ssize(chain.variants);
  for (Index list = 0; list < lists; ++list) {
    for (const Index variant : chain.variants[list])
      record.presence[variant * lists + list].at(t / 64) |= 1ULL << t % 64;
  }
}

}  // namespace

void record_draw(const Problem& problem, const Network& network, const EqtlModel& eqtls, Chain& chain) {
  ChainRecord& record = chain.record;
  network.record(record);
  eqtls.record_effects(record);
  record_presence(chain);
  if (problem.order_free() && record.draws % ChainRecord::class_stride == 0) record_class(problem, chain);

  double count = 0;
  for (const auto& variants : chain.variants) count += static_cast<double>(variants.size());
  const auto& [eqtl_rate, edge_rate, effect_scale, noise_scale] = chain.hyperparameters;
  const std::array<double, ChainRecord::trace_width> draw = {
      eqtls.log_likelihood(), count,      static_cast<double>(network.edge_count()), eqtl_rate, edge_rate,
      effect_scale,           noise_scale};
  record.trace.insert(record.trace.end(), draw.begin(), draw.end());
  const auto full = [](const Lists& lists, int cap, int possible) {
    return cap < possible && std::ranges::any_of(lists, [&](const auto& list) { return std::ssize(list) == cap; });
  };
  record.capped += full(chain.parents, problem.options.max_parents, problem.p - 1) ||
                   full(chain.variants, problem.options.max_variants, problem.m);
  ++record.draws;
}

}  // namespace locusnet::sampling
