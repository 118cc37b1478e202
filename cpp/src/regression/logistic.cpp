#include "locusnet/logistic.hpp"

#include <limits>
#include <numeric>
#include <utility>

#include "locusnet/ebic.hpp"
#include "regression/active_set.hpp"
#include "runtime/blas.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

constexpr int path_length = 40;
constexpr double usual_ridge = 0.01;

double penalty_at(int step, double largest) { return log_grid(largest, 0.01, step, path_length); }

// One response on some of the rows, fitted by reweighted least squares on the one sparse solver.
class Model {
 public:
  Model(MatrixView x, MatrixView covariates, const double* y, int own, std::vector<double> training)
      : x_(x), covariates_(covariates), y_(y), own_(own), training_(std::move(training)), coef_(covariates.cols) {
    rows_ = std::reduce(training_.begin(), training_.end());
    eta_.resize(x.rows);
    solve(0);
  }

  const std::vector<int>& support() const { return columns_; }
  SparseFit terms() const { return {columns_, {coef_.begin() + covariates_.cols, coef_.end()}}; }

  double deviance(bool held_out = false) const {
    double sum = 0;
    for (Index i = 0; i < x_.rows; ++i) {
      if ((training_[i] == 0) != held_out) continue;
      const double against = y_[i] > 0 ? -eta_[i] : eta_[i];
      sum += std::max(against, 0.0) + std::log1p(std::exp(-std::abs(against)));
    }
    return 2 * sum;
  }

  /// |x'(y - p)| / n for each column outside the support.
  std::vector<double> pulls() const {
    std::vector<double> residual(x_.rows), sizes(x_.cols);
    for (Index i = 0; i < x_.rows; ++i) residual[i] = training_[i] * (y_[i] - chance(i)) / rows_;
    for (Index j = 0; j < x_.cols; ++j) sizes[j] = j == own_ ? 0 : std::abs(dot(x_.col(j), residual.data(), x_.rows));
    for (const int j : columns_) sizes[j] = 0;
    return sizes;
  }

  void lasso(double penalty) {
    for (bool first = true;; first = false) {
      const std::vector<double> sizes = pulls();
      const std::size_t before = columns_.size();
      for (int j = 0; j < x_.cols; ++j) {
        if (sizes[j] > penalty * (1 + 1e-6)) insert(j);
      }
      if (columns_.size() == before && !first) break;
      solve(penalty);
    }
    for (Index index = std::ssize(columns_) - 1; index >= 0; --index) {
      if (coef_[covariates_.cols + index] == 0) erase(index);
    }
  }

  /// With no lasso penalty, and without the term at `dropped` if one is given.
  Model refitted(Index dropped = -1, double ridge = usual_ridge) const {
    Model model = *this;
    if (dropped >= 0) model.erase(dropped);
    model.ridge_ = ridge;
    model.solve(0);
    return model;
  }

 private:
  double chance(Index i) const { return 1 / (1 + std::exp(-eta_[i])); }
  const double* column(Index term) const {
    return term < covariates_.cols ? covariates_.col(term) : x_.col(columns_[term - covariates_.cols]);
  }
  void insert(int j) {
    const Index index = std::ranges::lower_bound(columns_, j) - columns_.begin();
    columns_.insert(columns_.begin() + index, j);
    coef_.insert(coef_.begin() + covariates_.cols + index, 0);
  }
  void erase(Index index) {
    columns_.erase(columns_.begin() + index);
    coef_.erase(coef_.begin() + covariates_.cols + index);
  }

  double objective(double penalty) {
    Combination<double> sum;
    double size = 0;
    for (Index term = 0; term < std::ssize(coef_); ++term) {
      sum.add(coef_[term], column(term));
      if (term >= covariates_.cols)
        size += penalty * std::abs(coef_[term]) + ridge_ * coef_[term] * coef_[term] / 2 / rows_;
    }
    sum.evaluate(nullptr, eta_.data(), x_.rows);
    return deviance() / 2 / rows_ + size;
  }

  void solve(double penalty) {
    const Index n = x_.rows, k = std::ssize(coef_);
    Matrix weighted(n, k), products(k, k);
    std::vector<double> root(n), response(n), weights(k, penalty);
    std::fill_n(weights.begin(), covariates_.cols, 0);
    // The objective is convex and not negative, so its gains run out.
    for (double value = objective(penalty), gain = 1; gain >= 1e-10;) {
      for (Index i = 0; i < n; ++i) {
        const double p = chance(i), variance = training_[i] * p * (1 - p);
        root[i] = std::sqrt(variance);
        response[i] = (variance * eta_[i] + training_[i] * (y_[i] - p)) / rows_;
      }
      for (Index term = 0; term < k; ++term) {
        std::transform(root.begin(), root.end(), column(term), weighted.col(term), std::multiplies());
      }
      gram(weighted.view(), products.col(0), k, 1 / rows_, Context());
      for (Index term = covariates_.cols; term < k; ++term) products(term, term) += ridge_ / rows_;
      ActiveSet solver([&](int a, int b) { return products(a, b); }, {});
      for (Index term = 0; term < k; ++term) solver.extend(dot(column(term), response.data(), n));
      solver.solve(weights, 0);

      const std::vector<double> before = std::exchange(coef_, solver.coef());
      double next = objective(penalty);
      for (int halving = 0; halving < 30 && next > value + 1e-12; ++halving, next = objective(penalty)) {
        std::ranges::transform(coef_, before, coef_.begin(), [](double a, double b) { return (a + b) / 2; });
      }
      gain = std::exchange(value, next) - next;
    }
  }

  MatrixView x_, covariates_;
  const double* y_;
  int own_;
  std::vector<double> training_, coef_, eta_;  // coef_ has the covariates first.
  std::vector<int> columns_;
  double rows_ = 0, ridge_ = usual_ridge;
};

Model by_ebic(Model model, Index rows, Index pool, Index most) {
  const auto criterion = [&](const Model& fit) {
    double sum = fit.deviance();
    for (double k = 1; k <= std::ssize(fit.support()); ++k) sum += ebic_term_penalty(rows, pool, k);
    return sum;
  };
  const auto pruned = [&](Model fit) {
    for (bool dropped = true; dropped;) {
      const Model whole = fit;
      for (Index index = 0; index < std::ssize(whole.support()); ++index) {
        if (Model smaller = whole.refitted(index); criterion(smaller) < criterion(fit)) fit = std::move(smaller);
      }
      dropped = fit.support().size() < whole.support().size();
    }
    return fit;
  };

  Model best = model;
  const double largest = std::ranges::max(model.pulls());
  for (int step = 1; step < path_length && model.support().size() < 2 * best.support().size() + 8; ++step) {
    const std::vector<int> before = model.support();
    model.lasso(penalty_at(step, largest));
    if (std::ssize(model.support()) > most) break;
    if (model.support() == before) continue;
    if (Model refit = model.refitted(); criterion(refit) < criterion(best)) best = std::move(refit);
  }
  return pruned(std::move(best));
}

Model by_folds(Model whole, std::vector<Model> parts) {
  const double largest = std::ranges::max(whole.pulls());
  Model best = whole;
  double least = std::numeric_limits<double>::infinity();
  for (int step = 0, chosen = 0; step < path_length && step < chosen + 8; ++step) {
    double deviance = 0;
    for (Model& part : parts) {
      part.lasso(penalty_at(step, largest));
      deviance += part.deviance(true);
    }
    whole.lasso(penalty_at(step, largest));
    if (deviance < least) least = deviance, best = whole, chosen = step;
  }
  return best;
}

LogisticFit describe(const Model& model, bool shrunken) {
  // Only the ridge holds a separated fit, which therefore grows when the ridge is eased.
  const Model refit = shrunken ? model.refitted() : model;
  const auto size = [](const SparseFit& fit) { return dot(fit.coef.data(), fit.coef.data(), std::ssize(fit.coef)); };
  const bool separated = size(refit.refitted(-1, usual_ridge / 10).terms()) > 1.2 * size(refit.terms());
  return {model.terms(), separated};
}

}  // namespace

std::vector<LogisticFit> select_logistic(MatrixView x, MatrixView covariates, MatrixView y, std::span<const int> own,
                                         const LogisticOptions& options, const Context& context) {
  const Index n = x.rows;
  require_rows(covariates, n, "the covariates"), require_rows(y, n, "y");
  require_finite(x, "x"), require_finite(covariates, "the covariates");
  require(x.cols > 0 && covariates.cols > 0, "x must have a column, and the covariates the intercept");
  require(std::ssize(own) == y.cols && std::ranges::all_of(own, [&](int j) { return j >= -1 && j < x.cols; }),
          "give each response a column of x to leave out, or -1");
  if (!options.folds.empty()) {
    const auto [first, last] = std::ranges::minmax(options.folds);
    require(std::ssize(options.folds) == n && first >= 0 && first < last && last < n,
            "give every row one of at least two folds, numbered from 0, or give no folds");
  }
  require(std::all_of(y.data, y.data + n * y.cols, [](double value) { return value == 0 || value == 1; }),
          "a response is not 0 or 1");
  std::vector<LogisticFit> fits(y.cols);
  parallel_for(context, "Logistic nodes", y.cols, [&](Index response) {
    const auto without_fold = [&](int fold) {
      std::vector<double> training(n, 1);
      for (Index i = 0; i < n && fold >= 0; ++i) training[i] = options.folds[i] != fold;
      return Model(x, covariates, y.col(response), own[response], std::move(training));
    };
    if (options.folds.empty()) {
      const Index pool = std::max(options.pool, x.cols), most = (n - covariates.cols) / 4;
      fits[response] = describe(by_ebic(without_fold(-1), n, pool, most), false);
    } else {
      std::vector<Model> parts;
      for (int fold = 0; fold <= std::ranges::max(options.folds); ++fold) parts.push_back(without_fold(fold));
      fits[response] = describe(by_folds(without_fold(-1), std::move(parts)), true);
    }
  });
  return fits;
}

}  // namespace locusnet
