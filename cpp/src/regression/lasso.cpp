#include "locusnet/lasso.hpp"

#include <numeric>

#include "regression/candidates.hpp"
#include "regression/ebic_selection.hpp"
#include "regression/paths.hpp"
#include "regression/tuning.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

// Sorts a fit's terms by column, and `companion` along with them.
void sort_by_column(SparseFit& fit, std::vector<double>* companion = nullptr) {
  std::vector<int> order(fit.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return fit.columns[i]; });
  const auto apply = [&](auto& values) {
    const auto before = values;
    for (std::size_t i = 0; i < order.size(); ++i) values[i] = before[order[i]];
  };
  apply(fit.columns);
  apply(fit.coef);
  if (companion) apply(*companion);
}

void refit_by_ebic(Response& response, LassoFit& fit) {
  constexpr int y = -1;
  const Index rows = response.folds.rows();
  const auto product = [&](int a, int b) {
    const auto column = [&](int j) { return j == y ? response.y.values.col(0) : response.values(response.slot(j)); };
    if (a == y || b == y) return dot(column(a), column(b), rows);
    const int other = response.slot(b);
    double known;
    response.products(response.slot(a), {&other, 1}, &known);
    return known;
  };
  const EbicSelection ebic(rows, 0, response.candidates, std::ssize(response.columns));
  const auto start = std::span(fit.lasso.columns).first(std::min(fit.lasso.columns.size(), ebic.most_terms()));
  const auto best = ebic.eliminate(LeastSquares(y, start, product), [&](int j) { return response.is_cis(j); });

  const LeastSquares model(y, best, product);
  fit.strict.columns = model.predictors();
  const double variance = model.residual() / (ebic.n - 1 - model.size());
  for (Index i = 0; i < model.size(); ++i) {
    fit.strict.coef.push_back(model.coef()[i] * response.unit);
    fit.strict_se.push_back(std::sqrt(variance * model.inverse_diagonal(i)) * response.unit);
  }
  fit.strict_r2 = model.size() > 0 ? 1 - model.residual() / rows : 0;
  sort_by_column(fit.strict, &fit.strict_se);
}

LassoFit fit_response(const FoldDesign& design, const Folds& folds, MatrixView y, const LassoOptions& options,
                      const Candidates& candidates, const Context& watcher) {
  Response response(design, folds, y, options.penalty, candidates);
  if (response.unit == 0) return {.penalties = {0}, .errors = {0}, .lasso = {}, .strict = {}, .strict_se = {}};
  Paths whole(response, folds.count(), 1), paths(response, 0, folds.count());
  // Where a screen lets nothing through on all rows, the folds' finds must not enter either.
  const double largest = whole.largest_penalty();
  const int length = largest > 0 ? options.path_length : 1;
  const auto penalty = [&](Index step) { return penalty_at(options, largest, step); };

  LassoFit fit;
  ErrorCurve curve(folds, options);
  std::vector<double> squares(folds.count()), residuals;
  for (int step = 0; step < length; ++step) {
    report(watcher, "", step, length);
    if (largest > 0) paths.advance(penalty(step));
    double unexplained = 0;
    for (Index fold = 0; fold < folds.count(); ++fold) {
      squares[fold] = paths[fold].held_out_squares() * response.unit * response.unit;
      if (options.keep_held_out) std::ranges::copy(paths[fold].held_out_residuals(), std::back_inserter(residuals));
      unexplained = std::max(unexplained, paths[fold].unexplained());
      fit.converged &= paths[fold].converged();
    }
    fit.penalties.push_back(penalty(step) * response.unit);
    curve.add(squares);
    if (options.stop_early && (unexplained < 1e-4 || curve.past_minimum())) break;
  }
  fit.errors = curve.errors();
  fit.chosen = curve.chosen();

  if (options.keep_held_out) fit.held_out = folds.scatter(residuals.data() + fit.chosen * folds.rows());
  for (double& residual : fit.held_out) residual *= response.unit;
  for (int step = 1; step <= fit.chosen; ++step) whole.advance(penalty(step));
  fit.converged &= whole[0].converged();
  fit.lasso = whole[0].fit();
  refit_by_ebic(response, fit);
  sort_by_column(fit.lasso);
  return fit;
}

}  // namespace

std::vector<LassoFit> cross_validate_lasso(MatrixView x, MatrixView y, std::span<const int> fold_labels,
                                           const LassoOptions& options, std::span<const Candidates> candidates,
                                           const Context& context) {
  validate(x, y, candidates);
  validate(options, x.cols);
  require(options.penalty.links.empty() || std::ranges::all_of(candidates, &Candidates::all_trans),
          "links need all columns as candidates");
  const Folds folds(fold_labels, x.rows, options.basis);
  const FoldDesign design(x, folds, context);

  std::vector<LassoFit> fits(y.cols);
  const Candidates all;
  parallel_for(context, "Fitting", y.cols, [&](Index j) {
    const Candidates& own = candidates.empty() ? all : candidates[j];
    // A lone response runs on the calling thread, and its path may be long enough to want cancelling.
    fits[j] = fit_response(design, folds, y.columns(j, 1), options, own, y.cols == 1 ? context : Context());
  });
  return fits;
}

}  // namespace locusnet
