// What the distribution of the expression asks of the null model: ranks for heavy tails, weights for noisy samples,
// and p-values that hold where ranks cannot make a gene normal.
#pragma once

#include <vector>

#include "locusnet/adjust.hpp"

namespace locusnet {

/// Each column as the normal quantiles of (rank - offset) / (n + 1 - 2 offset). Ties share their mean rank, and NaN
/// stays. `rows` and `cols` are as in `adjust`. O(n log n) a column.
LOCUSNET_API Matrix normal_scores(TableView table, std::span<const int> rows = {}, std::span<const int> cols = {},
                                  double offset = 0.5, const Context& context = {});

/// How far a column is from normal, in standard errors.
struct Normality {
  double skewness = 0, kurtosis = 0;

  /// A few samples could carry a test of this column. Its ranks should stand for it.
  bool heavy_tailed() const { return kurtosis > 4; }
  /// Against a rare allele, the far tail of t would be wrong. See `saddlepoint_log_p`.
  bool departs() const { return kurtosis > 3 || skewness > 3 || skewness < -3; }
};

/// Of standardised columns, which have so many `observed` values each and are 0 elsewhere.
LOCUSNET_API std::vector<Normality> normality(MatrixView standardised, std::span<const int> observed);

/// Each sample's weight: the inverse of its variance over the genes, beyond the covariates in `basis` and the genes'
/// leading components, shrunken as far as it may be chance (Ritchie et al. 2006). Their geometric mean is 1.
/// Empty if the samples are about equally noisy, or the genes too few to tell. NaN marks a missing value.
/// O(n p min(n, p)).
LOCUSNET_API std::vector<double> sample_weights(MatrixView genes, MatrixView basis, const Context& context = {});

/// For each listed pair, the logarithm of the two-sided p-value of its score z = r sqrt(df), were the samples'
/// genotypes drawn afresh from the variant's column of `calls` (Dey et al. 2017). It holds for any distribution of the
/// gene's column of centred `residuals`. NaN marks a missing call. O(n) a pair.
LOCUSNET_API std::vector<double> saddlepoint_log_p(MatrixView calls, MatrixView residuals,
                                                   std::span<const int> variant_of, std::span<const int> gene_of,
                                                   std::span<const double> z, const Context& context = {});

}  // namespace locusnet
