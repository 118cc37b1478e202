// Tests of single variants against single genes: the scan of all pairs, and permutations for each gene.
#pragma once

#include <cstdint>
#include <vector>

#include "locusnet/null_model.hpp"

namespace locusnet {

/// Least squares of a gene on a variant and the covariates, over the samples that have both.
struct Association {
  int gene = 0, variant = 0;
  int samples = 0, df = 0;
  double effect = 0, se = 0;  ///< In the input's units. NaN where the variant does not vary in those samples.
};

/// The pairs with |t| >= min_t, by gene and then variant. Both tables were adjusted for `basis`.
/// `candidates` has each gene's sorted variants, or is empty for all.
/// O(n m p) either way, mostly in bytes or single precision, though the result is exact.
/// Throws std::length_error as soon as there are more than `max_pairs`.
LOCUSNET_API std::vector<Association> scan(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                           double min_t, Index max_pairs,
                                           std::span<const std::vector<int>> candidates = {},
                                           const Context& context = {});

/// The same by generalised least squares, under the kinship and weights of `null` and at each gene's own `h2`. Both
/// tables were adjusted for `null.basis()` and not whitened; missing values count as filled in.
/// O(n m (n + p)) for a dense kinship.
LOCUSNET_API std::vector<Association> scan(const NullModel& null, const Adjusted& variants, const Adjusted& genes,
                                           std::span<const double> h2, double min_t, Index max_pairs,
                                           const Context& context = {});

/// Least squares for the listed pairs, with the tables as in the first `scan`. O(n) a pair.
LOCUSNET_API std::vector<Association> associate(const Adjusted& variants, const Adjusted& genes, MatrixView basis,
                                                std::span<const int> variant_of, std::span<const int> gene_of,
                                                const Context& context = {});

/// The effect is that of least squares, with a robust standard error (HC2).
struct Interaction : Association {
  double t = 0;  ///< Of the score test, whose tails stay right where those of effect / se would not.
};

struct InteractionScan {
  std::vector<Interaction> pairs;  ///< With |t| >= min_t, by gene and then variant.
  std::vector<Interaction> best;   ///< Each gene's; its variant is -1 if there is none.
  std::vector<double> tests;       ///< The best pair's p-value times this bounds the gene's.
};

/// Tests whether a variant's effect changes with a covariate, which is in `basis`. `products` holds each variant times
/// the covariate, adjusted like the other tables. The score's variance comes from the squared residuals without the
/// interaction, so the test holds however the variance of the gene depends on the covariate or the genotype.
/// O(n m p). The other arguments are those of `scan`.
LOCUSNET_API InteractionScan scan_interactions(const Adjusted& variants, const Adjusted& products,
                                               const Adjusted& genes, MatrixView basis, double min_t, Index max_pairs,
                                               std::span<const std::vector<int>> candidates = {},
                                               const Context& context = {});

struct PermutationTest {
  Association best;             ///< The candidate with the largest r^2; its variant is -1 if there is none.
  double r2 = 0;                ///< Of that candidate, with missing values imputed as in the permutations.
  std::vector<double> null_r2;  ///< The largest r^2 in each permutation.
};

/// Each gene's best variant among its `candidates` (see `scan`), against the best after permuting the gene's adjusted
/// values. Genes that look normal share one set of normal draws instead, and the others all see the same permutations,
/// so a gene's result does not depend on the others. Each draw costs O(n) for every variant, and each permutation of
/// a gene O(n) for every variant from its first candidate to its last.
LOCUSNET_API std::vector<PermutationTest> permute_best(const Adjusted& variants, const Adjusted& genes,
                                                       MatrixView basis, std::span<const std::vector<int>> candidates,
                                                       int permutations, std::uint64_t seed,
                                                       const Context& context = {});

}  // namespace locusnet
