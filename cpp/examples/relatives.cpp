// Among sibs, least squares ties genes to variants that merely run in the same families. The mixed model does not.
#include <cstdio>
#include <locusnet/relatives.hpp>
#include <locusnet/scan.hpp>

#include "simulate.hpp"

int main(int argc, char** argv) {
  using namespace locusnet;
  constexpr int families = 30, sibs = 8, samples = families * sibs, markers = 1000, genes = 40, chromosomes = 5;
  Simulator simulate(argc, argv);
  const Matrix parents = simulate.genotypes(2 * families, markers), shared = simulate.noise(families, genes);
  const Matrix coins = simulate.noise(2 * samples, markers);
  Matrix calls(samples, markers, 0), expression = simulate.noise(samples, genes);
  for (int i = 0; i < samples; ++i) {
    for (int j = 0; j < markers; ++j) {
      for (int side = 0; side < 2; ++side) {
        const double parent = parents(2 * (i / sibs) + side, j);
        calls(i, j) += parent == 1 ? coins(2 * i + side, j) > 0 : parent / 2;
      }
    }
    for (int gene = 0; gene < genes; ++gene) expression(i, gene) += shared(i / sibs, gene);
  }
  add(expression.col(0), 1.2, calls.column(0));  // The only eQTL.
  std::vector<int> chromosome(markers);
  for (int j = 0; j < markers; ++j) chromosome[j] = j * chromosomes / markers;

  const NullModel plain(samples);
  const Adjusted x = plain.transform({calls.col(0), samples, markers});
  const Adjusted y = plain.transform({expression.col(0), samples, genes});
  const Relatives found = find_relatives(x.values, chromosome, plain.basis());
  const MarkerKinship kinship(x.values, found.groups, found.families, found.copies);
  const double share = kinship.genomic_share(y.values, plain.basis()), min_t = 4.5;

  int mixed = 0, recovered = 0;
  for (int own = 0; own < chromosomes; ++own) {
    std::vector<int> tested;
    for (int j = 0; j < markers; ++j) {
      if (chromosome[j] == own) tested.push_back(j);
    }
    const NullModel null(samples, {.kinship = kinship.spectrum(share, found.groups[tested[0]])});
    std::vector<double> h2;
    for (const Heritability& fit : null.heritabilities(y.values)) h2.push_back(fit.h2);
    for (const auto& pair : scan(null, plain.transform({calls.col(0), samples, markers}, tested), y, h2, min_t, 1000))
      ++mixed, recovered += pair.gene == 0 && tested[pair.variant] == 0;
  }

  const auto naive = std::ssize(scan(x, y, plain.basis(), min_t, markers * genes));
  std::printf("Tests between unlinked markers are inflated by a factor of %.1f.\n", found.inflation);
  std::printf("One pair is true. Least squares finds %td, and the mixed model %d.\n", naive, mixed);
  return found.related && recovered == 1 && mixed <= 6 && naive > 20 ? EXIT_SUCCESS : EXIT_FAILURE;
}
