#include <cmath>
#include <optional>

#include "locusnet/lasso.hpp"
#include "regression/bounds.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// Columns in fold order, exact and rounded.
struct Screened : FoldColumns {
  Screened(MatrixView x, const Folds& folds, const Rounding& rounding, Rounded::Side side, const Context& context)
      : FoldColumns(x, {}, folds, context), rounded(rounding, side, values, context) {
    for (Index j = 0; j < x.cols; ++j) {
      const double whole = inverse_scale(j, folds.count());
      double gain = 0, shift = 0;
      for (Index fold = 0; whole > 0 && fold < folds.count(); ++fold) {
        const double share = static_cast<double>(folds.training(fold)) / folds.rows();
        gain = std::max(gain, inverse_scale(j, fold) / whole / std::sqrt(share * folds.widening(fold)));
        shift = std::max(shift, share * std::pow(mean(j, fold) * whole, 2));
      }
      rounded.allow(j, gain, shift);
    }
  }

  Rounded rounded;
};

// The r on all rows, if the pair passes there or in any fold.
std::optional<double> passing_r(const Screened& x, Index i, const Screened& y, Index j, const Folds& folds,
                                double threshold, std::vector<double>& held) {
  const double* column = x.values.col(i);
  double total = 0, r = 0;
  for (Index fold = 0; fold < folds.count(); ++fold) {
    simd->products(&column, 1, y.values.col(j), folds.first(fold), folds.held_out(fold), &held[fold]);
    total += held[fold];
  }
  bool passes = false;
  for (Index fold = 0; fold <= folds.count(); ++fold) {
    const auto training = static_cast<double>(folds.training(fold));
    const double covariance = (total - held[fold]) / training - x.mean(i, fold) * y.mean(j, fold);
    r = covariance * x.inverse_scale(i, fold) * y.inverse_scale(j, fold);
    passes |= y.inverse_scale(j, fold) > 0 && std::abs(r) >= threshold * folds.widening(fold);
  }
  return passes ? std::optional(r) : std::nullopt;
}

}  // namespace

std::vector<ScreenedPair> screen_columns(MatrixView x, MatrixView y, std::span<const int> fold_labels, double threshold,
                                         MatrixView basis, const Context& context) {
  require_rows(x, x.rows, "x"), require_rows(y, x.rows, "y");
  require(threshold >= 0, "the threshold is negative or not a number");
  const Folds folds(fold_labels, x.rows, basis);
  const Rounding rounding(folds, threshold);
  const Screened responses(y, folds, rounding, Rounded::Side::right, context);
  const Tiling tiling(rounding, x.cols, y.cols, context);
  std::vector<std::vector<ScreenedPair>> found(tiling.tasks());
  parallel_for(context, "Screening", tiling.tasks(), [&](Index task) {
    const auto [top, height] = tiling.left(task);
    const Screened design(x.columns(top, height), folds, rounding, Rounded::Side::left, {});
    std::vector<int> indices(height);
    std::vector<double> held(folds.count() + 1);
    tiling.sweep(task, design.rounded, responses.rounded, [&](Index j, const float* bounds) {
      const Index count =
          simd->reaching_single(bounds, nullptr, static_cast<float>(threshold), std::ssize(indices), indices.data());
      for (const int index : std::span(indices).first(count)) {
        if (const auto r = passing_r(design, index, responses, j, folds, threshold, held))
          found[task].push_back({static_cast<int>(j), static_cast<int>(tiling.left(task).first + index), *r});
      }
    });
  });
  std::vector<ScreenedPair> passing;
  for (const auto& pairs : found) passing.insert(passing.end(), pairs.begin(), pairs.end());
  std::ranges::stable_sort(passing, {}, &ScreenedPair::response);
  return passing;
}

}  // namespace locusnet
