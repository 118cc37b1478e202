// A sparse least-squares fit of many responses without cross-validation: cheap enough to repeat in every resample.
#pragma once

#include "locusnet/lasso.hpp"

namespace locusnet {

/// The columns that one response may use. The two kinds are priced apart, each by the size of its search.
struct Choices {
  std::vector<int> cis = {};             ///< Sorted.
  bool all_trans = true;                 ///< Otherwise only those in `trans`.
  std::vector<int> trans = {};           ///< Sorted.
  Index cis_count = 0, trans_count = 0;  ///< Before any screening. Never taken as fewer than were given.
};

struct StepwiseFit {
  SparseFit fit;
  /// Ascending: the columns that earned a third of their price at some step. Others have no real chance in a
  /// subsample that holds most of the rows.
  std::vector<int> shortlist;
};

/// Forward selection, then backward elimination, by the extended BIC of `LassoFit::strict`. All columns must be
/// centred. Of columns that fit equally well, the first is taken. `choices` has one entry for each response.
/// Throws std::invalid_argument on mismatched shapes or unknown columns.
LOCUSNET_API std::vector<StepwiseFit> fit_stepwise(MatrixView x, MatrixView y, std::span<const Choices> choices,
                                                   Index covariates = 0, const Context& context = {});

}  // namespace locusnet
