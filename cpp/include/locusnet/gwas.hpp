// Causal genes from GWAS summary statistics, on the engine of finemap.hpp.
//
// In each region of the genome, z = R b + e with cov(e) = s^2 R. Each single effect in b belongs to a variant that acts
// directly, or to a gene's predicted expression, which is one of many draws from the posterior of its eQTLs. The noise
// s^2 is the polygenic background plus what the error of R could leave of the strongest signal. The prior probabilities
// of genes, of direct variants, and of direct variants that are also eQTLs are estimated from all regions together.
#pragma once

#include <array>
#include <cstdint>

#include "locusnet/finemap.hpp"

namespace locusnet {

/// Variants by chromosome and then position. Each z is for the allele that the LD panel counts.
struct Gwas {
  std::span<const int> chromosomes;
  std::span<const double> positions;  ///< In base pairs.
  std::span<const double> z;
};

struct LdPanel {
  /// Samples by the given variants: allele counts, NaN where missing. It may be called from several threads at once.
  std::function<Matrix(std::span<const int>)> read;
  double samples = 0;
};

struct GwasOptions {
  /// Pairs of genes that are expected to act alike. They count only if the data bear that out.
  std::span<const std::array<int, 2>> graph = {};
  bool direct_eqtls = true;  ///< Whether an eQTL is likelier than other variants to act on the trait directly.
  std::uint64_t seed = 0;
};

/// Its numbers are NaN if it cannot be tested: it has no eQTL signal, and its pip would be under one half.
struct CausalGene {
  double pip = 0, pip_without_graph = 0;
  double effect = 0;  ///< The posterior mean, given that it acts: z for one standard deviation of predicted expression.
  double z = 0;       ///< Of its expected eQTL effects taken alone, as in a transcriptome-wide association study.
  int tissue = -1;    ///< The likeliest, to which `effect`, `z` and `signals` belong.
  int signals = 0;    ///< Its eQTL signals with a probability of 0.8.
  int region = -1;
  int group = -1;         ///< Shared by the genes that have a probability over 0.1 for one signal of the GWAS.
  bool conflict = false;  ///< Most of its eQTLs failed the check of signs, so that it cannot be tested.
};

struct GwasFit {
  std::vector<CausalGene> genes;
  /// The variants' part of each signal of the GWAS. `gene` holds its region, and effects are in z.
  std::vector<Signal> direct;
  std::vector<int> region_starts;  ///< The first variant of each region.
  std::vector<int> conflicts;      ///< The variants whose signs contradict those of their partners in LD.
  double variant_prior = 0, eqtl_prior = 0;
  std::vector<double> gene_priors;  ///< For each tissue.
  double background = 1;            ///< The mean chi-squared that is left to many small effects.
  double graph_exponent = 0;        ///< Of a gene's enrichment for causal neighbours, in its prior. 0: it did not help.
  int signals = 0;                  ///< With a probability of 0.8.
  int unconverged = 0;              ///< Regions.
};

/// `tissues` has the signals of `fine_map` for each, with genes numbered alike below `genes`, variants numbered as in
/// the GWAS, and effects for the panel's allele. A stored weight is a signal with one variant, an alpha of 1, an sd of
/// 0 and a set of 1. With no tissue, this fine-maps the GWAS. Only regions that have a signal are read more than once.
LOCUSNET_API GwasFit select_genes(const Gwas& gwas, const LdPanel& ld, std::span<const std::vector<Signal>> tissues,
                                  int genes, const GwasOptions& options = {}, const Context& context = {});

}  // namespace locusnet
