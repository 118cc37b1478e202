// Whether the markers establish the direction of an arc between two traits. The search always picks one direction,
// however slightly it is favoured, and even if the traits only share a cause.
#include <set>

#include "locusnet/null_model.hpp"
#include "regression/least_squares.hpp"
#include "runtime/formulas.hpp"
#include "runtime/parallel.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

// One-sided. It is strict, since the markers and the direction were chosen on the same lines.
constexpr double level = 0.001;

using Parents = std::span<const std::vector<int>>;

// The variables around one arc: its two ends, their other parents, and the markers further upstream.
struct Surroundings {
  static constexpr int effect = 0, cause = 1;

  Surroundings(Parents parents, int source, int target) : variables{target, source} {
    const auto is_marker = [&](int variable) { return variable >= std::ssize(parents); };
    const auto add = [&](int variable) {
      (is_marker(variable) ? markers : traits).push_back(static_cast<int>(variables.size()));
      variables.push_back(variable);
      return static_cast<int>(variables.size()) - 1;
    };
    for (const int parent : parents[target]) {
      if (parent != source) direct.push_back(add(parent));
    }
    std::set<int> upstream;
    for (std::vector<int> open = {source}; !open.empty();) {
      const int trait = open.back();
      open.pop_back();
      for (const int parent : parents[trait]) {
        if (upstream.insert(parent).second && !is_marker(parent)) open.push_back(parent);
      }
    }
    for (const int variable : upstream) {
      if (std::ranges::count(variables, variable)) continue;
      if (is_marker(variable)) {
        instruments.push_back(add(variable));
      } else if (std::ranges::count(parents[source], variable)) {
        add(variable);
      }
    }
  }

  std::vector<int> variables;
  // Places in that list, without the two ends.
  std::vector<int> traits, markers;
  std::vector<int> direct;       // The effect's parents.
  std::vector<int> instruments;  // The markers that reach the effect only through other traits.
};

std::vector<int> joined(std::vector<int> first, const std::vector<int>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The two tests, on standardised columns that are free of the covariates and stand for `samples` lines.
class ArcTests {
 public:
  ArcTests(const Surroundings& arc, MatrixView values, double samples)
      : arc_(arc), values_(values), correlation_(correlation(values)), samples_(samples) {}

  // Mendelian randomisation: whether the part of the cause that its markers predict changes the effect as the rest
  // does.
  bool is_passed_on() const {
    const LeastSquares first = regress(arc_.cause, joined(arc_.direct, arc_.instruments));
    const Matrix both = side_by_side(values_, as_column(fitted(first)));
    const int predicted = static_cast<int>(values_.cols);
    const LeastSquares second(arc_.effect, joined(arc_.direct, {predicted}),
                              [&](int a, int b) { return dot(both.col(a), both.col(b), both.rows()); });
    const LeastSquares observed = regress(arc_.effect, joined(arc_.direct, {arc_.cause}));
    const auto slope = [](const LeastSquares& fit, int term) {
      return std::ranges::count(fit.predictors(), term) ? fit.coef().back() : 0;
    };
    if (slope(second, predicted) * slope(observed, arc_.cause) <= 0) return false;
    return second.loss(second.size() - 1) * (samples_ - 1 - second.size()) > z_ * z_ * second.residual();
  }

  // Vuong's test of the two directions. Each keeps all the other traits, and the markers that pay their penalty.
  bool beats_reverse(double penalty) const {
    const Index n = values_.rows;
    std::vector<double> gains(n);
    for (const auto& [first, second, sign] :
         {std::tuple(arc_.effect, arc_.cause, 1), std::tuple(arc_.cause, arc_.effect, -1)}) {
      axpy(sign, deviances(first, arc_.traits, penalty).data(), gains.data(), n);
      axpy(sign, deviances(second, joined(arc_.traits, {first}), penalty).data(), gains.data(), n);
    }
    const double total = std::reduce(gains.begin(), gains.end());
    centre(gains.data(), n);
    // Directions that need the same markers fit equally well, apart from rounding.
    return total > z_ * std::sqrt(dot(gains.data(), gains.data(), n)) + 1e-6;
  }

 private:
  LeastSquares regress(int response, const std::vector<int>& predictors) const {
    return {response, predictors, [&](int a, int b) { return correlation_(a, b); }};
  }

  std::vector<double> fitted(const LeastSquares& fit) const {
    std::vector<double> sum(values_.rows);
    for (Index k = 0; k < fit.size(); ++k)
      axpy(fit.coef()[k], values_.col(fit.predictors()[k]), sum.data(), values_.rows);
    return sum;
  }

  // Each line's share of the score of one regression, after backward elimination of the markers.
  std::vector<double> deviances(int response, const std::vector<int>& traits, double penalty) const {
    LeastSquares fit = regress(response, joined(traits, arc_.markers));
    const Index kept = regress(response, traits).size();
    while (fit.size() > kept) {
      Index weakest = kept;
      for (Index k = kept; k < fit.size(); ++k) weakest = fit.loss(k) < fit.loss(weakest) ? k : weakest;
      if (samples_ * std::log1p(fit.loss(weakest) / fit.residual()) >= penalty) break;
      fit.drop(weakest);
    }
    const double variance = std::max(fit.residual(), collinear);
    const double common = std::log(variance) + penalty * (fit.size() - kept) / values_.rows;
    std::vector<double> shares = fitted(fit);
    for (Index i = 0; i < values_.rows; ++i)
      shares[i] = common + std::pow(values_(i, response) - shares[i], 2) / variance;
    return shares;
  }

  const Surroundings& arc_;
  MatrixView values_;
  Matrix correlation_;
  double samples_, z_ = critical_z(2 * level);
};

bool is_oriented(const TraitData& data, const Surroundings& arc, const TraitOptions& options, MatrixView weights) {
  const Index n = data.traits.rows, count = data.traits.cols;
  Matrix table(n, std::ssize(arc.variables));
  for (Index k = 0; k < table.cols(); ++k) {
    const int variable = arc.variables[k];
    std::copy_n(variable < count ? data.traits.col(variable) : data.markers.col(variable - count), n, table.col(k));
  }
  std::vector<int> rows;
  std::vector<double> own_weights;
  for (int i = 0; i < n; ++i) {
    const auto is_missing = [&](int k) { return std::isnan(table(i, k)); };
    if (is_missing(arc.effect) || is_missing(arc.cause) || std::ranges::any_of(arc.traits, is_missing)) continue;
    rows.push_back(i);
    if (weights.cols > 0) own_weights.push_back(weights(i, arc.variables[arc.effect]));
  }
  if (arc.instruments.empty() || std::ssize(rows) < data.covariates.cols + table.cols() + fewest_lines) return false;

  const Matrix covariates = take_rows(data.covariates, rows);
  const NullModel null(std::ssize(rows), {.rows = rows, .fixed = covariates, .weights = own_weights});
  const Adjusted adjusted = null.transform(as_table(table));
  const Index samples = null.samples() - null.covariates();
  const ArcTests tests(arc, adjusted.values, static_cast<double>(samples));
  return tests.is_passed_on() &&
         tests.beats_reverse(marker_penalty(samples, std::max(options.markers, data.markers.cols), options.gamma));
}

}  // namespace

std::vector<std::vector<int>> unoriented_parents(const TraitData& data, Parents parents, const TraitOptions& options,
                                                 MatrixView weights, const Context& context) {
  require_aligned(data), require_options(options, data), require_finite(data.markers, "the markers");
  const Index count = data.traits.cols;
  require(std::ssize(parents) == count, "give the parents of every trait");
  for (const std::vector<int>& own : parents) require_sorted_below(own, count + data.markers.cols, "the parents");
  require_rows(weights, data.traits.rows, "the weights");
  require(weights.cols == 0 || weights.cols == count, "give weights for every trait or for none");

  const std::vector<int>& tiers = options.tiers;
  std::vector<std::vector<int>> unoriented(count);
  parallel_for(context, "", count, [&](Index target) {
    for (const int source : parents[target]) {
      if (source >= count || (!tiers.empty() && tiers[source] >= 0 && tiers[source] < tiers[target])) continue;
      const Surroundings arc(parents, source, static_cast<int>(target));
      if (!is_oriented(data, arc, options, weights)) unoriented[target].push_back(source);
    }
  });
  return unoriented;
}

}  // namespace locusnet
