#include <cmath>
#include <optional>

#include "locusnet/lasso.hpp"
#include "regression/bounds.hpp"
#include "runtime/parallel.hpp"
#include "runtime/prefetch.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// Columns in fold order, exact and rounded.
struct Screened : FoldColumns {
  Screened(MatrixView x, const Folds& folds, const Rounding& rounding, Rounded::Side side, const Context& context)
      : FoldColumns(x, {}, folds, context),
        rounded(rounding, side, values, context),
        moments(2 * (folds.count() + 1), x.cols) {
    for (Index j = 0; j < x.cols; ++j) {
      const double whole = inverse_scale(j, folds.count());
      double gain = 0, shift = 0;
      for (Index fold = 0; whole > 0 && fold < folds.count(); ++fold) {
        const double share = static_cast<double>(folds.training(fold)) / folds.rows();
        gain = std::max(gain, inverse_scale(j, fold) / whole / std::sqrt(share * folds.widening(fold)));
        shift = std::max(shift, share * std::pow(mean(j, fold) * whole, 2));
      }
      rounded.allow(j, gain, shift);
      for (Index fold = 0; fold <= folds.count(); ++fold)
        moments(2 * fold, j) = mean(j, fold), moments(2 * fold + 1, j) = inverse_scale(j, fold);
    }
  }

  // The pairs to recompute are scattered, and would otherwise wait for memory.
  void prefetch(Index j) const { prefetch_column(values, j), prefetch_column(moments, j); }

  Rounded rounded;
  Matrix moments;  // Each column's means and inverse scales, side by side.
};

// The r on all rows, if the pair passes there or in any fold.
std::optional<double> passing_r(const Screened& x, Index i, const Screened& y, Index j, const Folds& folds,
                                std::span<const double> thresholds, std::vector<double>& held) {
  const double* column = x.values.col(i);
  double total = folds.count() ? 0 : dot(column, y.values.col(j), folds.rows()), r = 0;
  for (Index fold = 0; fold < folds.count(); ++fold) {
    simd->products(&column, 1, y.values.col(j), folds.first(fold), folds.held_out(fold), &held[fold]);
    total += held[fold];
  }
  bool passes = false;
  for (Index fold = 0; fold <= folds.count(); ++fold) {
    const auto training = static_cast<double>(folds.training(fold));
    const double covariance = (total - held[fold]) / training - x.moments(2 * fold, i) * y.moments(2 * fold, j);
    const double y_scale = y.moments(2 * fold + 1, j);
    r = covariance * x.moments(2 * fold + 1, i) * y_scale;
    passes |= y_scale > 0 && std::abs(r) >= thresholds[fold];
  }
  return passes ? std::optional(r) : std::nullopt;
}

}  // namespace

std::vector<ScreenedPair> screen_columns(MatrixView x, MatrixView y, std::span<const int> fold_labels, double threshold,
                                         MatrixView basis, const Context& context) {
  require_rows(x, x.rows, "x"), require_rows(y, x.rows, "y");
  require(threshold >= 0, "the threshold is negative or not a number");
  const Folds folds = fold_labels.empty() ? Folds(x.rows) : Folds(fold_labels, x.rows, basis);
  const Rounding rounding = fold_labels.empty() ? Rounding(x.rows, threshold) : Rounding(folds, threshold);
  const Screened responses(y, folds, rounding, Rounded::Side::right, context);
  std::vector<double> thresholds;
  for (Index fold = 0; fold <= folds.count(); ++fold) thresholds.push_back(threshold * folds.widening(fold));
  const Tiling tiling(rounding, x.cols, y.cols, context);
  std::vector<std::vector<ScreenedPair>> found(tiling.tasks());
  parallel_for(context, "Screening", tiling.tasks(), [&](Index task) {
    const auto [top, height] = tiling.left(task);
    const Screened design(x.columns(top, height), folds, rounding, Rounded::Side::left, {});
    std::vector<int> indices(height);
    std::vector<std::pair<int, int>> doubtful;
    tiling.sweep(task, design.rounded, responses.rounded, [&](Index j, const float* bounds) {
      const Index count =
          simd->reaching_single(bounds, nullptr, static_cast<float>(threshold), std::ssize(indices), indices.data());
      for (const int index : std::span(indices).first(count)) doubtful.emplace_back(j, index);
    });
    std::vector<double> held(folds.count() + 1);
    for (std::size_t k = 0; k < doubtful.size(); ++k) {
      const auto [j, i] = doubtful[k];
      if (k + 1 < doubtful.size() && doubtful[k + 1].first != j) responses.prefetch(doubtful[k + 1].first);
      if (const auto r = passing_r(design, i, responses, j, folds, thresholds, held))
        found[task].push_back({j, static_cast<int>(top + i), *r});
    }
  });
  std::vector<ScreenedPair> passing;
  for (const auto& pairs : found) passing.insert(passing.end(), pairs.begin(), pairs.end());
  std::ranges::stable_sort(passing, {}, &ScreenedPair::response);
  return passing;
}

}  // namespace locusnet
