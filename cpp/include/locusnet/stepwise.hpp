// A sparse least-squares fit of many responses without cross-validation: cheap enough to repeat in every resample.
#pragma once

#include "locusnet/lasso.hpp"

namespace locusnet {

struct StepwiseFit {
  SparseFit fit;
  /// Ascending: the columns that earned a third of their penalty at some step. Others have no real chance in a
  /// subsample that holds most of the rows.
  std::vector<int> shortlist;
};

/// Forward selection, then backward elimination, by the extended BIC of `LassoFit::strict`. All columns must be
/// centred. Of columns that fit equally well, the first is taken. `candidates` is empty or has one entry for each
/// response, with no `screen`. O(n m) for each term of each response.
LOCUSNET_API std::vector<StepwiseFit> fit_stepwise(MatrixView x, MatrixView y, Index covariates = 0,
                                                   std::span<const Candidates> candidates = {},
                                                   const Context& context = {});

}  // namespace locusnet
