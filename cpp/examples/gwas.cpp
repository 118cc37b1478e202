// Two genes have two eQTLs each, and share one. Only the first acts on a trait, whose GWAS was made in other people.
#include <cstdio>
#include <locusnet/gwas.hpp>

#include "simulate.hpp"

int main(int argc, char** argv) {
  constexpr int samples = 500, variants = 200;
  Simulator simulate(argc, argv);
  const locusnet::Matrix calls = simulate.genotypes(samples, variants), panel = simulate.genotypes(2000, variants);
  locusnet::Matrix expression = simulate.noise(samples, 2);
  add(expression.col(0), 1, calls.column(20)), add(expression.col(0), 0.75, calls.column(90));
  add(expression.col(1), 1, calls.column(20)), add(expression.col(1), 1, calls.column(150));
  locusnet::Matrix z = simulate.noise(variants, 1);
  z(20, 0) += 12, z(90, 0) += 9;

  const auto eqtls = locusnet::fine_map(locusnet::standardise(calls), locusnet::standardise(expression));

  const std::vector<int> chromosomes(variants, 1);
  std::vector<double> positions;
  for (int j = 0; j < variants; ++j) positions.push_back(1000 * j);
  const auto read = [&](std::span<const int> wanted) {
    locusnet::Matrix some(panel.rows(), std::ssize(wanted));
    for (int k = 0; k < some.cols(); ++k) std::ranges::copy(panel.column(wanted[k]), some.col(k));
    return some;
  };
  const auto fit = locusnet::select_genes({chromosomes, positions, z.column(0)}, {read, 2000}, {&eqtls.signals, 1}, 2);

  std::printf("gene  eQTLs  z alone    pip\n");
  for (int k = 0; k < 2; ++k)
    std::printf("%4d %6d %8.1f %6.3f\n", k, fit.genes[k].signals, fit.genes[k].z, fit.genes[k].pip);
  return fit.genes[0].pip > 0.9 && fit.genes[1].pip < 0.1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
