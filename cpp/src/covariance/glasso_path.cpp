#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "locusnet/adjust.hpp"
#include "locusnet/ebic.hpp"
#include "locusnet/glasso.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr int path_length = 30;
// Enough to tell supports apart. The likelihood at a refit is flat, so its error is of the order of the square.
constexpr GlassoOptions rough = {.tolerance = 1e-4, .max_sweeps = 300};

double largest_off_diagonal(MatrixView s) {
  double largest = 0;
  for (Index j = 0; j < s.cols; ++j) {
    for (Index i = 0; i < j; ++i) largest = std::max(largest, std::abs(s(i, j)));
  }
  return largest;
}

double penalty_at(int step, double largest) { return log_grid(largest, 0.01, step, path_length); }

// In the extended BIC. The first edges have the largest penalties, so that noise alone gives none.
double graph_penalty(Index edges, Index nodes, Index samples) {
  const double pairs = nodes * (nodes - 1.0) / 2;
  return edges * bic_penalty(samples) + search_penalty(pairs, std::min<double>(edges, std::floor(pairs / 2)));
}

Support support_of(const Matrix& precision) {
  Support support;
  for (int j = 0; j < precision.cols(); ++j) {
    for (int i = 0; i < j; ++i) {
      if (precision(i, j) != 0) support.emplace_back(i, j);
    }
  }
  return support;
}

// A support with the extended BIC of its refit, and what each edge seems to gain.
struct Scored {
  Scored(MatrixView s, Support edges, Index samples, const Context& context) : support(std::move(edges)) {
    const GlassoFit fit = refit_support(s, support, rough, context);
    if (!(fit.violation < 1e-2)) return;
    const Matrix& precision = fit.precision;
    std::vector<int> joined;
    for (const auto& [i, j] : support) {
      const double r2 = precision(i, j) * precision(i, j) / (precision(i, i) * precision(j, j));
      gains.push_back(-static_cast<double>(samples) * std::log1p(-r2));
      joined.insert(joined.end(), {i, j});
    }
    std::ranges::sort(joined);
    joined.erase(std::ranges::unique(joined).begin(), joined.end());
    // A node with no edge has precision 1.
    Matrix part = take_block(precision, joined);
    if (const auto log_det = log_determinant(part)) {
      const double trace = dot(s.data, precision.col(0), s.rows * s.cols);
      criterion = samples * (trace - *log_det) + graph_penalty(std::ssize(support), s.rows, samples);
    }
  }

  /// The edges that gain at least `share` of what the last of them costs.
  Support earning(double share, Index nodes, Index samples) const {
    std::vector<double> ranked = gains;
    std::ranges::sort(ranked, std::greater());
    Index count = std::ssize(ranked);
    const auto last = [&] { return graph_penalty(count, nodes, samples) - graph_penalty(count - 1, nodes, samples); };
    while (count > 0 && ranked[count - 1] < share * last()) --count;
    Support kept;
    for (Index at = 0; at < std::ssize(gains) && count > 0; ++at) {
      if (gains[at] >= ranked[count - 1]) kept.push_back(support[at]);
    }
    return kept;
  }

  Support support;
  std::vector<double> gains;
  double criterion = std::numeric_limits<double>::quiet_NaN();
};

Matrix correlation_of_rows(MatrixView data, std::span<const int> rows, const Context& context) {
  Matrix s = correlation(standardise(take_rows(data, rows)).values, context);
  for (Index j = 0; j < data.cols; ++j) s(j, j) = 1;  // Also of a column that is constant in these rows.
  return s;
}

}  // namespace

GlassoPath choose_by_ebic(MatrixView s, Index samples, const Context& context) {
  require_correlation(s);
  require(samples > 2, "there are too few samples");
  const double largest = largest_off_diagonal(s);
  GlassoPath path;
  Scored best(s, {}, samples, context), whole = best;
  double lowest_whole = best.criterion;
  const auto try_pruning = [&](const Scored& from, double share) {
    Support kept = from.earning(share, s.rows, samples);
    if (kept.size() == from.support.size()) return from;
    Scored pruned = kept == best.support ? best : Scored(s, std::move(kept), samples, context);
    return pruned.criterion < from.criterion ? pruned : from;
  };

  GlassoFit fit;
  for (int step = 0, idle = 0; step < path_length && idle < 3; ++step) {
    report(context, "Graphical lasso", step, path_length);
    const double penalty = penalty_at(step, largest);
    fit = graphical_lasso(s, {penalty}, rough, step ? &fit : nullptr, context);
    Support support = support_of(fit.precision);
    path.penalties.push_back(penalty);
    path.edges.push_back(std::ssize(support));
    // An edge leaves the path while its sign turns. Were it a strong one, no later support could win without it.
    for (const auto& [i, j] : best.support) {
      if (fit.precision(i, j) == 0) support.emplace_back(i, j);
    }
    std::ranges::sort(support, {}, [](const auto& edge) { return std::pair(edge.second, edge.first); });
    if (support == whole.support) {
      path.criteria.push_back(step ? path.criteria.back() : best.criterion);
      continue;
    }
    whole = Scored(s, std::move(support), samples, context);
    const Scored pruned = try_pruning(whole, 0.5);
    path.criteria.push_back(pruned.criterion);
    if (pruned.criterion < best.criterion) best = pruned, path.chosen = step, idle = 0;
    if (whole.criterion < lowest_whole) {
      lowest_whole = whole.criterion, idle = 0;
    } else if (path.chosen != step) {
      // Once the false edges outnumber the nodes, each further step costs much and finds nothing.
      idle += whole.support.size() > 2 * best.support.size() + s.rows ? 2 : 1;
    }
  }
  for (const double share : {0.5, 0.75, 1.0}) best = try_pruning(best, share);
  path.support = std::move(best.support);
  return path;
}

GlassoPath choose_by_stars(MatrixView data, std::uint64_t seed, const Context& context) {
  require_finite(data, "the data");
  constexpr int subsamples = 20;
  const Index n = data.rows, p = data.cols;
  const auto size = static_cast<std::size_t>(std::min(10 * std::sqrt(n), 0.8 * n));
  require(size > 2 && p > 1, "there are too few samples or nodes");
  std::vector<int> everyone(n);
  std::iota(everyone.begin(), everyone.end(), 0);
  const Matrix s = correlation_of_rows(data, everyone, context);
  const double largest = largest_off_diagonal(s);

  GlassoPath path;
  GlassoFit whole;
  std::vector<GlassoFit> fits(subsamples);
  for (int step = 0; step < path_length; ++step) {
    report(context, "StARS", step, path_length);
    const double penalty = penalty_at(step, largest);
    std::vector<Support> supports(subsamples);
    parallel_for(context, "", subsamples, [&](Index at) {
      std::vector<int> rows = everyone;
      Random(seed, at).shuffle(rows);
      const Matrix part = correlation_of_rows(data, std::span(rows).first(size), {});
      fits[at] = graphical_lasso(part, {penalty}, rough, step ? &fits[at] : nullptr);
      supports[at] = support_of(fits[at].precision);
    });
    std::map<std::pair<int, int>, int> counts;
    for (const Support& support : supports) {
      for (const auto& edge : support) ++counts[edge];
    }
    double disagreement = 0;
    for (const auto& [edge, count] : counts) disagreement += 2.0 * count * (subsamples - count);
    disagreement /= subsamples * subsamples * p * (p - 1.0) / 2;

    whole = graphical_lasso(s, {penalty}, rough, step ? &whole : nullptr, context);
    Support support = support_of(whole.precision);
    path.penalties.push_back(penalty);
    path.criteria.push_back(disagreement);
    path.edges.push_back(std::ssize(support));
    if (disagreement > 0.05) break;
    path.chosen = step, path.support = std::move(support);
  }
  return path;
}

}  // namespace locusnet
