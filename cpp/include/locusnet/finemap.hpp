// Fine-mapping by a sum of single effects (Wang et al. 2020), and colocalisation of what it finds.
//
// A gene's expression is the sum of up to `max_signals` effects. Each belongs to one of the gene's p variants, with
// prior odds 0.5 / p, or to none. Its size in z scores is normal, with a variance of 9, 36, 144 or 900 times that of
// the noise, which is integrated out. A further effect is tried only while all the others have a probability of 0.8.
// Where two effects predict alike, the fit is repeated without each, and the best evidence lower bound is kept.
#pragma once

#include <vector>

#include "locusnet/adjust.hpp"

namespace locusnet {

/// One effect: where it may lie, and how large it is there.
struct Signal {
  int gene = 0;
  double probability = 0;     ///< That there is an effect at all.
  std::vector<int> variants;  ///< The likeliest first. The unlikeliest are thinned or left out.
  std::vector<float> alpha;   ///< Each variant's share of `probability`.
  std::vector<float> mean;    ///< The posterior mean of the effect, given the variant.
  std::vector<float> sd;      ///< Its standard deviation.
  int set_size = 0;           ///< So many of the first variants are the credible set. 0 if there is none.
  double purity = 0;          ///< The least |r| within the set, among at most 100 members and its first.
};

struct FineMapOptions {
  int covariates = 0;  ///< The degrees of freedom that the columns have lost, besides the intercept.
  int max_signals = 10;
  double coverage = 0.95;
  double min_purity = 0.5;
  /// A flag for each variant; empty means all. The others cannot hold an effect, as when a GWAS lacks them.
  std::span<const int> usable = {};
};

struct FineMap {
  /// By gene, and then strongest first. Effects are per copy, in the input's units.
  std::vector<Signal> signals;
  /// For each gene, the largest r^2 between its most associated variant and a usable one. It is 1 if that
  /// association could be chance.
  std::vector<double> proxy_r2;
  std::vector<int> unconverged;  ///< The genes whose probabilities still moved after 50 sweeps.
};

/// Both tables come from one `NullModel::transform` or `standardise`. `candidates` has each gene's sorted variants, or
/// is empty for all. A gene takes a few passes of O(n p) in single precision.
LOCUSNET_API FineMap fine_map(const Adjusted& variants, const Adjusted& genes,
                              std::span<const std::vector<int>> candidates = {}, const FineMapOptions& options = {},
                              const Context& context = {});

struct Sharing {
  int first = 0, second = 0;  ///< The two signals.
  double probability = 0;     ///< That both are real, and are one variant.
  int variant = 0;            ///< The likeliest one.
  int direction = 0;          ///< 1 if its two effects have the same sign, and -1 if they have not.
};

/// The pairs of signals, one from each list, that have a variant in common. The prior odds of one shared variant
/// against a given pair of distinct ones are coloc's: p12 / (p1 p2) = 500 (Giambartolomei et al. 2014).
LOCUSNET_API std::vector<Sharing> colocalise(std::span<const Signal> first, std::span<const Signal> second);

}  // namespace locusnet
