// Genes that affect a trait, with their eQTLs as instruments and a gene graph as a penalty: IVGC (Gao 2015).
//
// The model is X = G B + E and y = X b + e, for variants G, genes X and a trait y. Unmeasured causes may correlate E
// with e. But the variants must reach the trait through these genes alone. Population structure, a polygenic
// background and direct loci are guarded against, though a direct locus linked to a confounded gene's eQTL can still
// pass for that gene: give known loci as covariates. The Python package's select_genes also tests each gene.
#pragma once

#include <array>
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

struct GeneEffect {
  /// Trait units for one unit of the gene. 0 if it is not selected, and NaN if it has no instrument to judge it by.
  double effect = 0;
  double penalised_effect = 0;  ///< The second stage's own, shrunken estimate; otherwise alike.
  bool selected = false;
  /// Not selected, since the trait follows only the gene's predicted expression, as it would beside a direct locus. A
  /// cause can look like that too, if the rest of it is mostly measurement error.
  bool uncorroborated = false;
  /// The first of the selected genes whose instruments are too alike to tell from this one's, or else the gene itself.
  /// Such a group is one finding: only its joint effect is known, and the genes get even shares of it.
  int group = 0;
  std::vector<int> instruments;  ///< Variants, ascending.
};

struct IvgcFit {
  std::vector<GeneEffect> genes;
  double penalty = 0, l1_ratio = 1;  ///< As in SecondStage. The penalty is NaN if no gene has an instrument.
  double polygenic_share = 0;  ///< Of the trait's variance beyond the selected genes; 0 if there is no sign of any.
  Index genotype_pcs = 0;      ///< How many were removed.
  bool converged = true;
};

/// Selects genes and estimates their effects. `graph` links genes that are expected to act alike; a sign of 0 stands
/// for that of the two genes' correlation. `candidates` is empty, or has each gene's variants. Unless `published`:
///  1. Instruments are chosen by `fit_stepwise`, and each fold's expression is predicted from the other folds.
///  2. `fit_second_stage` selects genes. If the trait follows clear genotype PCs beyond them, or `reml` finds a
///     polygenic background, that is taken out and the genes are selected again, for as long as more is found.
///  3. Genes whose predicted expression has r^2 >= 0.9 with a selected one join its group. A group stays only if the
///     trait also follows the rest of one of its genes, at p < 0.05.
///  4. `refit_effects` estimates the selected genes' effects.
/// This is a cautious selection, with no p-values: a gene that explains little of the trait is passed over.
/// It holds a copy of the data, and costs O(n m) for each instrument (less with candidates) and each of 300 PCs.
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
