#include "regression/paths.hpp"

#include <utility>

namespace locusnet {
namespace {

// Covers the rounding in a single-precision gradient of unit-variance columns.
constexpr float single_slack = 2e-5f;
// Each member of the working set costs a product with every active column, so only near misses join.
constexpr double near_miss = 0.96;
constexpr Index tile_width = 32;

}  // namespace

// Measures the candidates whose bounds reach `threshold`. Where the new one reaches `least`, stays(fold, column, bound)
// says whether the candidate remains outside the fold's working set.
template <class Stays>
void Paths::measure(double threshold, float least, Stays stays) {
  const Index folds = std::ssize(paths_);
  const Index count = simd->reaching_single(bounds_.data(), nullptr, static_cast<float>(threshold), std::ssize(bounds_),
                                            doubtful_.data());
  for (Index fold = 0; count > 0 && fold < folds; ++fold) {
    if (std::exchange(moved_[fold], false))
      units_[fold] = static_cast<float>(residuals_.set(fold, paths_[fold].training_residuals()));
  }
  const float slack = residuals_.slack();
  for (Index first = 0; first < count; first += tile_width) {
    const auto tile = std::span(doubtful_).subspan(first, std::min(tile_width, count - first));
    const std::int16_t* columns[tile_width];
    std::ranges::transform(tile, columns, [&](int j) { return response_.design.shorts.col(response_.columns[j]); });
    simd->products_short(residual_columns_.data(), folds, columns, std::ssize(tile), residuals_.length(),
                         products_.data());
    float* products = products_.data();
    for (const int j : tile) {
      float top = 0, *scale = scales_.col(j);
      const auto bound = [&](Index fold) { return (std::abs(products[fold]) + slack) * units_[fold] * scale[fold]; };
      for (Index fold = 0; fold < folds; ++fold) top = std::max(top, bound(fold));
      if (top + single_slack >= least) {
        top = 0;
        for (Index fold = 0; fold < folds; ++fold) {
          const float own = bound(fold) + single_slack;
          if (scale[fold] > 0 && own >= least && !stays(fold, response_.columns[j], own)) scale[fold] = 0;
          top = std::max(top, bound(fold));
        }
      }
      bounds_[j] = top + single_slack, products += folds;
    }
  }
}

Paths::Paths(Response& response, Index first, Index count)
    : response_(response),
      scales_(count, std::ssize(response.columns)),
      bounds_(response.columns.size()),
      units_(count),
      products_(count * tile_width),
      doubtful_(response.columns.size()),
      residuals_(response.folds.rows(), count),
      moved_(count, true) {
  std::vector<double> screens;
  for (Index fold = 0; fold < count; ++fold) {
    const Path& path = paths_.emplace_back(response, first + fold);
    screens.push_back(response.candidates.screen * response.folds.widening(first + fold) * path.y_spread());
    residual_columns_.push_back(residuals_.col(fold));
  }
  for (Index j = 0; j < scales_.cols(); ++j)
    std::copy_n(response.design.gradient_scale.col(response.columns[j]) + first, count, scales_.col(j));
  const bool screened = response.candidates.screen > 0;
  const std::vector<int>& all_cis = response.candidates.cis;
  auto cis = all_cis.begin();
  measure(0, screened ? 0 : INFINITY, [&](Index fold, int column, float bound) {
    while (cis != all_cis.end() && *cis < column) ++cis;
    const double screen = cis != all_cis.end() && *cis == column ? 0 : screens[fold];
    return screen == 0 || (bound >= screen && std::abs(paths_[fold].covariance_with_y(column)) >= screen);
  });
}

double Paths::largest_penalty() {
  const auto admit_from = [&](float least) {
    measure(least, least, [&](Index fold, int column, float) { return paths_[fold].admit(column), false; });
    double largest = 0;
    for (const Path& path : paths_) largest = std::max(largest, path.largest_covariance());
    return largest;
  };
  // First the column that seems best, then all that may beat it.
  const double so_far = admit_from(simd->largest_magnitude(bounds_.data(), std::ssize(bounds_)));
  return admit_from(static_cast<float>(so_far)) / response_.penalty.l1_ratio;
}

// A link can pull in a column that the residuals do not point to, but only once its other end is not zero.
bool Paths::admit_linked(Index fold) {
  bool any = false;
  for (const int column : paths_[fold].newly_active()) {
    for (const auto& [other, weight] : response_.linked(column)) {
      if (std::exchange(scales_(fold, other), 0) > 0) paths_[fold].admit(other), any = true;
    }
  }
  return any;
}

void Paths::advance(double lambda) {
  const double level = lambda * response_.penalty.l1_ratio;
  const auto least = static_cast<float>(near_miss * level);
  unsolved_.assign(paths_.size(), true);
  while (std::ranges::count(unsolved_, true)) {
    float drift = 0;
    for (std::size_t fold = 0; fold < paths_.size(); ++fold) {
      if (!std::exchange(unsolved_[fold], false)) continue;
      drift = std::max(drift, static_cast<float>(paths_[fold].solve(lambda)));
      moved_[fold] = true;
      unsolved_[fold] = !response_.penalty.links.empty() && admit_linked(fold);
    }
    for (float& bound : bounds_) bound += drift;
    measure(level, least, [&](Index fold, int column, float) {
      unsolved_[fold] |= std::abs(paths_[fold].admit(column)) > level;
      return false;
    });
  }
}

}  // namespace locusnet
