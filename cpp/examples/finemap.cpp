// One gene has two eQTLs among linked variants, and another has none. Fine-mapping gives each eQTL a credible set.
#include <cstdio>
#include <locusnet/finemap.hpp>
#include <set>

#include "simulate.hpp"

int main(int argc, char** argv) {
  constexpr int samples = 500;
  const std::vector<int> causal = {60, 230};
  Simulator simulate(argc, argv);
  const locusnet::Matrix calls = simulate.linked_genotypes(samples, 300, 0.99);
  locusnet::Matrix expression = simulate.noise(samples, 2);
  add(expression.col(0), 0.8, calls.column(causal[0])), add(expression.col(0), -0.7, calls.column(causal[1]));

  const locusnet::FineMap fit = locusnet::fine_map(locusnet::standardise(calls), locusnet::standardise(expression));

  std::printf("gene  variant  probability  effect  causal\n");
  std::set<int> found;
  std::size_t sets = 0;
  for (const locusnet::Signal& signal : fit.signals) {
    if (signal.set_size == 0) continue;
    ++sets;
    std::printf("A credible set of %d, with a purity of %.2f:\n", signal.set_size, signal.purity);
    for (int k = 0; k < signal.set_size; ++k) {
      const bool is_causal = signal.gene == 0 && std::ranges::count(causal, signal.variants[k]);
      std::printf("%4d %8d %12.2f %7.2f  %s\n", signal.gene, signal.variants[k], signal.probability * signal.alpha[k],
                  signal.mean[k], is_causal ? "yes" : "no");
    }
    // One 95% set in twenty may miss its causal variant, so the check asks only for a likeliest variant close by.
    for (const int variant : causal) {
      if (signal.gene == 0 && std::abs(signal.variants[0] - variant) <= 25) found.insert(variant);
    }
  }
  return sets == causal.size() && found.size() == causal.size() ? EXIT_SUCCESS : EXIT_FAILURE;
}
