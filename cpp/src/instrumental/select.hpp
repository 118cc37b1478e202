// The default method of `fit_ivgc` and of select_genes, from adjusted columns to genes and their effects.
#pragma once

#include "instrumental/findings.hpp"

namespace locusnet::instrumental {

/// Cross-validation runs on error contrasts.
struct CrossValidation {
  Indices order;     ///< Of the rows. Among those with equal covariates, the earliest are given up.
  MatrixView basis;  ///< Of the covariates, with its rows in that order.
  Indices folds;     ///< Of the contrasts.

  Matrix rotate(MatrixView columns) const;
};

struct Selection {
  IvgcFit fit;  ///< In standardised units.
  Instruments plain, instruments;
  /// The rest is empty if no gene has an instrument.
  std::optional<Background> background = {};
  Indices leads = {};
  std::vector<double> bars = {};
  Mask corroborated = {};
  /// The trait free of the background, were each lead only its instrument. A regulator then gets no share of an effect.
  std::vector<double> reduced_trait = {};
  double noise = 0;  ///< The standard deviation of what the leads leave.
};

/// The `graph`'s signs are not 0.
Selection select_genes(const Problem& problem, std::span<const Link> graph, const CrossValidation& validation,
                       Penalty::Shape shape, const Context& context);

/// The links between these ascending genes, numbered by their places.
std::vector<Link> links_among(const Indices& genes, std::span<const Link> graph);

/// Fills in the penalised fit on the `allowed` genes' columns of `z`, which are error contrasts as `y` is.
void fit_penalised(Matrix z, Column y, const Indices& allowed, std::span<const Link> graph, std::span<const int> folds,
                   const IvgcOptions& options, IvgcFit& fit, const Context& context);

}  // namespace locusnet::instrumental
