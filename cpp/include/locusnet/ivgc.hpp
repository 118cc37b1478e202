// Genes that affect a trait, with their eQTLs as instruments and a gene graph as a penalty: IVGC (Gao 2015).
//
// The model is X = G B + E and y = X b + e, for variants G, genes X and a trait y. Unmeasured causes may correlate E
// with e. The variants may also reach the trait through population structure, a polygenic background and direct loci.
// This is the method of the Python package's select_genes, which docs/causal-genes.md describes.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "locusnet/lasso.hpp"

namespace locusnet {

/// In any units, with the same rows. Only in `variants` may NaN mark a missing value.
struct IvgcData {
  MatrixView variants, genes;
  std::span<const double> trait;
  MatrixView covariates = {};  ///< An intercept is implied.
};

struct IvgcOptions {
  Penalty::Shape shape = Penalty::Shape::lasso;  ///< Of the second stage.
  /// Gao's method as it stands: lasso instruments from the same rows, the penalty of least error, and shrunken effects.
  /// Its instruments carry some of the confounder, so it selects genes that have no effect.
  bool published = false;
};

/// Effects are in trait units for one unit of the gene. Every number is NaN if the gene has no instrument to judge it
/// by, and those of the tests are NaN if the method is the `published` one.
struct GeneEffect {
  double effect = NAN;            ///< From one fit of the selected genes; 0 if the gene is not selected.
  double penalised_effect = NAN;  ///< The second stage's own, shrunken estimate.
  bool selected = false;          ///< q < 0.05.
  /// Not selected, although the trait follows the gene's eQTL: a variant with a direct effect could account for that.
  bool uncorroborated = false;
  /// The first of the genes that the data cannot tell from this one, or else the gene itself. Such a group is one
  /// finding: its genes share `p` and `q`, and get even shares of their joint effect.
  int group = 0;
  std::vector<int> instruments = {};  ///< Variants, ascending.
  double p = NAN;                     ///< Of the score test, given the other genes that the trait needs.
  double q = NAN;                     ///< The false discovery rate at which the gene is found.
  /// The gene's own estimate and 95% interval, which is unbounded if the instrument is too weak or is shared.
  double iv_effect = NAN, iv_low = NAN, iv_high = NAN;
  double conditional_f = NAN;    ///< The instruments' F, given the background and the other genes.
  double pleiotropy_p = NAN;     ///< Small if the instruments disagree about the effect. It takes two.
  double corroboration_p = NAN;  ///< Small if no direct variant can account for the gene. Only of the leading genes.
};

struct IvgcFit {
  std::vector<GeneEffect> genes;
  double penalty = NAN, l1_ratio = 1;  ///< As in SecondStage. The penalty is NaN if no gene has an instrument.
  double polygenic_share = 0;          ///< Of the trait's residual variance; 0 if there is no sign of any.
  Index genotype_pcs = 0;              ///< How many were removed.
  bool converged = true;
  std::vector<int> direct_variants = {};  ///< Those that act on the trait through no measured gene.
};

/// Selects genes and estimates their effects. `graph` links genes that are expected to act alike; a sign of 0 stands
/// for that of the two genes' correlation. `candidates` is empty, or has each gene's variants. Unless `published`:
///  1. Instruments are chosen by `fit_stepwise`.
///  2. A polygenic effect, genotype PCs, single variants and the genes compete for the trait.
///  3. Each gene has a score test, with instruments that are chosen again with the trait's residual held fixed.
///  4. A gene that passes must be corroborated: its non-genetic variation or its further loci must tell it from a
///     variant with a direct effect. The graph can support the neighbours of such findings.
///  5. `refit_effects` estimates the selected genes' effects. `fit_second_stage` gives the penalised ones.
/// It holds a few copies of the data, and costs O(n m) for each instrument (less with candidates) and O(n^2 (n + p)).
/// Throws std::invalid_argument also if the trait is constant, or follows from the covariates.
LOCUSNET_API IvgcFit fit_ivgc(const IvgcData& data, std::span<const Link> graph, std::span<const int> folds,
                              const IvgcOptions& options = {}, std::span<const Candidates> candidates = {},
                              const Context& context = {});

/// The values of Penalty::l1_ratio that are tried with a graph.
constexpr std::array<double, 3> graph_l1_ratios = {0.5, 0.2, 0.05};

struct SecondStage {
  std::vector<double> coef;  ///< For every column, per unit as given.
  double penalty = 0;        ///< Lambda, in standard deviations of y.
  double l1_ratio = 1;       ///< 1 if the graph had no say.
  bool converged = true;
};

/// Minimises the objective of Penalty for `y` on the predicted expression `z`, at the l1_ratio of least held-out error.
/// Unless `published`, that may be 1, and the lasso's lambda is the largest within one standard error of the least.
/// It costs up to four calls of `cross_validate_lasso`.
LOCUSNET_API SecondStage fit_second_stage(MatrixView z, std::span<const double> y, std::span<const Link> graph,
                                          std::span<const int> folds, const IvgcOptions& options = {},
                                          const Context& context = {});

/// Minimises |y - Z b|^2 / n + mu Q(b) on centred columns scaled to mean square 1, with Q as in Penalty and mu chosen
/// by cross-validation from 0 to 10. Where `z` is the genes' projection on their instruments and there is no graph,
/// that is two-stage least squares. Columns with one number in `groups` are drawn to even shares of their effect.
/// Returns b per unit of the columns as given, with NaN for a column of zeros. O(n k^2 + folds k^3) for k columns.
LOCUSNET_API std::vector<double> refit_effects(MatrixView z, std::span<const double> y, std::span<const Link> graph,
                                               std::span<const int> folds, std::span<const int> groups,
                                               const Context& context = {});

}  // namespace locusnet
