// The trait on the genes' predicted expression: the penalised fit that selects genes, and the refit of their effects.
#include <limits>
#include <numeric>

#include "locusnet/ivgc.hpp"
#include "regression/tuning.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

constexpr int graph_weights = 13;  // From 10 down to 0.001, and then there is 0.

// T'T, where T b holds each coefficient less the signed mean of its group's.
Matrix group_penalty(MatrixView products, std::span<const int> groups) {
  const Index k = products.cols;
  Matrix contrasts(k, k), penalty(k, k);
  for (Index j = 0; j < k; ++j) {
    const auto size = static_cast<double>(std::ranges::count(groups, groups[j]));
    for (Index i = 0; i < k; ++i) {
      const int sign = groups[i] == groups[j] ? (products(i, j) > 0) - (products(i, j) < 0) : 0;
      contrasts(i, j) = (i == j) - sign / size;
    }
  }
  gram(contrasts.view(), penalty.col(0), k, 1.0, {});
  for (Index j = 0; j < k; ++j) penalty(j, j) += 1e-9;
  return penalty;
}

// The normal equations, with the rows in fold order.
class Refit {
 public:
  Refit(MatrixView z, std::span<const double> y, std::span<const Link> graph, const Folds& folds,
        std::span<const int> groups, const Context& context)
      : folds_(folds),
        graph_(graph),
        k_(z.cols),
        z_(take_rows(z, folds.order())),
        y_(take_rows(as_column(y), folds.order())),
        products_(k_, k_),
        with_y_(k_),
        scales_(k_) {
    for (Index j = 0; j < k_; ++j) {
      scales_[j] = std::sqrt(dot(z_.col(j), z_.col(j), z.rows) / z.rows);
      if (scales_[j] > 0) std::for_each_n(z_.col(j), z.rows, [&](double& value) { value /= scales_[j]; });
      with_y_[j] = dot(z_.col(j), y_.col(0), z.rows);
    }
    gram(z_.view(), products_.col(0), k_, 1.0, context);
    ties_ = group_penalty(products_, groups);
  }

  /// A column of coefficients for each weight of the graph, from the fold's training rows.
  Matrix solve(Index fold, std::span<const double> weights) const {
    const Index first = folds_.first(fold), held = folds_.held_out(fold);
    const auto training = static_cast<double>(folds_.training(fold));
    Matrix held_products(k_, k_), system(k_, k_), coef(k_, std::ssize(weights));
    cross_product(z_.view(), z_.view(), first, held, held_products.col(0), k_);
    for (Index w = 0; w < coef.cols(); ++w) {
      for (Index j = 0; j < k_; ++j) {
        coef(j, w) = (with_y_[j] - dot(z_.col(j) + first, y_.col(0) + first, held)) / training;
        for (Index i = 0; i < k_; ++i) system(i, j) = (products_(i, j) - held_products(i, j)) / training + ties_(i, j);
      }
      for (const auto& [a, b, weight, sign] : graph_) {
        const double pull = weights[w] * weight;
        system(a, a) += pull, system(b, b) += pull * sign * sign;
        system(a, b) -= pull * sign, system(b, a) -= pull * sign;
      }
      require(solve_definite(system, coef.col(w)), "the graph's weights are too large to solve with");
    }
    return coef;
  }

  double held_out_squares(Index fold, const double* coef) const {
    const Index first = folds_.first(fold), held = folds_.held_out(fold);
    Combination<double> sum;
    std::vector<double> residuals(held);
    for (Index j = 0; j < k_; ++j) sum.add(-coef[j], z_.col(j) + first);
    sum.evaluate(y_.col(0) + first, residuals.data(), held);
    return dot(residuals.data(), residuals.data(), held);
  }

  std::vector<double> effects(double weight) const {
    const Matrix coef = solve(folds_.count(), {&weight, 1});
    std::vector<double> effects(k_, std::numeric_limits<double>::quiet_NaN());
    for (Index j = 0; j < k_; ++j) {
      if (scales_[j] > 0) effects[j] = coef(j, 0) / scales_[j];
    }
    return effects;
  }

 private:
  const Folds& folds_;
  std::span<const Link> graph_;
  Index k_;
  Matrix z_, y_, products_, ties_;
  std::vector<double> with_y_, scales_;
};

}  // namespace

SecondStage fit_second_stage(MatrixView z, std::span<const double> y, std::span<const Link> graph,
                             std::span<const int> folds, const IvgcOptions& options, const Context& context) {
  std::vector<double> ratios;
  if (graph.empty() || !options.published) ratios.push_back(1);
  if (!graph.empty()) ratios.insert(ratios.end(), graph_l1_ratios.begin(), graph_l1_ratios.end());
  std::vector<LassoFit> fits(ratios.size());
  parallel_cancellable(context, std::ssize(ratios), [&](Index task, const Context& own) {
    LassoOptions lasso = {.penalty = {.shape = options.shape, .l1_ratio = ratios[task]}};
    if (ratios[task] < 1) lasso.penalty.links.assign(graph.begin(), graph.end());
    // MCP and SCAD are sparse without the rule, and would only be shrunk by it.
    lasso.one_standard_error = !options.published && options.shape == Penalty::Shape::lasso;
    fits[task] = std::move(cross_validate_lasso(z, as_column(y), folds, lasso, {}, own)[0]);
  });

  const auto error = [](const LassoFit& fit) { return std::ranges::min(fit.errors); };
  // The margin keeps rounding from choosing.
  const double bound = error(*std::ranges::min_element(fits, {}, error)) * (1 + 1e-7);
  const auto best = std::ranges::find_if(fits, [&](const LassoFit& fit) { return error(fit) <= bound; });
  const double mean = std::reduce(y.begin(), y.end()) / z.rows;
  double variance = 0;
  for (const double value : y) variance += (value - mean) * (value - mean) / z.rows;

  SecondStage stage = {std::vector<double>(z.cols),
                       variance > 0 ? best->penalties[best->chosen] / std::sqrt(variance) : 0,
                       ratios[best - fits.begin()], best->converged};
  for (std::size_t k = 0; k < best->lasso.columns.size(); ++k) stage.coef[best->lasso.columns[k]] = best->lasso.coef[k];
  return stage;
}

std::vector<double> refit_effects(MatrixView z, std::span<const double> y, std::span<const Link> graph,
                                  std::span<const int> fold_labels, std::span<const int> groups,
                                  const Context& context) {
  require_rows(z, std::ssize(y), "z");
  require_finite(z, "z"), require_finite(as_column(y), "y");
  require(std::ssize(groups) == z.cols, "give a group for every column");
  validate(graph, z.cols);
  const Folds folds(fold_labels, std::ssize(y));
  const Refit refit(z, y, graph, folds, groups, context);
  if (graph.empty()) return refit.effects(0);

  std::vector<double> weights = {0};
  for (int step = graph_weights - 1; step >= 0; --step) weights.push_back(log_grid(10, 1e-4, step, graph_weights));
  Matrix squares(folds.count(), std::ssize(weights));
  parallel_for(context, "", folds.count(), [&](Index fold) {
    const Matrix coef = refit.solve(fold, weights);
    for (Index w = 0; w < coef.cols(); ++w) squares(fold, w) = refit.held_out_squares(fold, coef.col(w));
  });
  std::vector<double> errors;
  for (Index w = 0; w < squares.cols(); ++w) errors.push_back(std::reduce(squares.col(w), squares.col(w + 1)));
  return refit.effects(weights[std::ranges::min_element(errors) - errors.begin()]);
}

}  // namespace locusnet
