#include "locusnet/trials.hpp"

#include <limits>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/disjoint_sets.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "traits/trial_model.hpp"

namespace locusnet {
namespace {

using Variances = TrialModel::Variances;

// Of the trait's variance within environments.
constexpr double least_variance = 1e-7;
constexpr int most_steps = 100;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

bool connects(const TrialDesign& design, std::span<const int> rows) {
  DisjointSets sets(std::ranges::max(design.environments) + 1);
  const auto root = [&](int row) { return sets.find(design.environments[row]); };
  for (Index i = 1; i < std::ssize(rows); ++i) {
    if (design.lines[rows[i]] == design.lines[rows[i - 1]]) sets.join(root(rows[i]), root(rows[i - 1]));
  }
  return std::ranges::all_of(rows, [&](int row) { return root(row) == root(rows[0]); });
}

// Newton's step for the free variances. One that the step would take further below its bound is held there.
std::vector<double> newton_step(std::span<const double> slopes, const Matrix& information, const Variances& variances,
                                std::vector<int> free) {
  while (true) {
    Matrix curvature = take_block(information, free);
    std::vector<double> own, step(variances.size());
    for (Index k = 0; k < std::ssize(free); ++k) {
      curvature(k, k) += 1e-9 * curvature(k, k) + 1e-6;  // The design may not tell two components apart.
      own.push_back(-slopes[free[k]]);
    }
    if (!solve_definite(curvature, own.data())) return step;
    for (Index k = 0; k < std::ssize(free); ++k) step[free[k]] = own[k];
    if (!std::erase_if(free, [&](int k) { return variances[k] <= least_variance && step[k] < 0; })) return step;
  }
}

// By average information (Gilmour, Thompson and Cullis 1995). False if the steps ran out.
bool maximise(TrialModel& model, Variances& variances, const std::vector<int>& estimable) {
  double deviance = model.deviance(variances);
  for (int count = 0; count < most_steps && std::isfinite(deviance); ++count) {
    const auto [slopes, information] = model.derivatives();
    std::vector<int> free = estimable;
    std::erase_if(free, [&](int k) { return variances[k] <= least_variance && slopes[k] > 0; });
    const std::vector<double> step = newton_step(slopes, information, variances, free);
    if (-short_dot(step.data(), slopes.data(), std::ssize(step)) < 1e-9) return true;
    // The likelihood falls off a cliff as the residual vanishes, so no step takes more than nine tenths of that.
    const double cut = -step[TrialModel::residual] / variances[TrialModel::residual],
                 longest = 1 / std::max(cut / 0.9, 1.0);
    for (double length = longest;; length /= 2) {
      if (length < 1e-6 * longest) return true;  // Rounding hides any further gain.
      Variances tried = variances;
      for (const int k : free) tried[k] = std::max(variances[k] + length * step[k], least_variance);
      if (const double found = model.deviance(tried); found < deviance) {
        deviance = found, variances = tried;
        break;
      }
    }
  }
  return false;
}

// Centres the records within environments. Gives the mean of the environments' means.
double centre_within(std::span<const int> environments, std::span<const int> rows, std::vector<double>& y) {
  std::vector<double> sums(std::ranges::max(environments) + 1), counts(sums.size());
  for (Index i = 0; i < std::ssize(rows); ++i) sums[environments[rows[i]]] += y[i], ++counts[environments[rows[i]]];
  for (Index i = 0; i < std::ssize(rows); ++i) y[i] -= sums[environments[rows[i]]] / counts[environments[rows[i]]];
  double total = 0, used = 0;
  for (Index e = 0; e < std::ssize(sums); ++e) {
    if (counts[e] > 0) total += sums[e] / counts[e], ++used;
  }
  return total / used;
}

void fit_trait(const TrialDesign& design, std::vector<int> rows, const double* records, Index trait,
               LineValues& found) {
  std::erase_if(rows, [&](int row) { return std::isnan(records[row]); });
  if (rows.empty()) return;
  require(connects(design, rows), "some environments share no lines with the others");
  std::vector<double> y;
  std::vector<int> lines;
  for (const int row : rows) {
    y.push_back(records[row]);
    if (lines.empty() || lines.back() != design.lines[row]) lines.push_back(design.lines[row]);
  }
  const double size = dot(y.data(), y.data(), std::ssize(y)), level = centre_within(design.environments, rows, y);
  const double squares = dot(y.data(), y.data(), std::ssize(y)), unit = squares / std::ssize(y);
  if (!(squares > 1e-24 * size)) {
    for (const int line : lines) found.values(line, trait) = level;
    return;
  }
  scale(y.data(), std::ssize(y), 1 / std::sqrt(unit));

  TrialModel model(design, rows, std::move(y));
  const bool repeated = model.records() > model.lines();
  std::vector<int> estimable = {TrialModel::residual};
  if (repeated) estimable.push_back(TrialModel::line);
  if (model.records() > model.cells() && model.cells() > model.lines()) estimable.push_back(TrialModel::interaction);
  Variances variances(found.variances.rows(), least_variance);
  for (int k = TrialModel::first_block; k < std::ssize(variances); ++k) estimable.push_back(k);
  for (const int k : estimable) variances[k] = k == TrialModel::line || k == TrialModel::residual ? 0.4 : 0.1;
  found.converged[trait] = maximise(model, variances, estimable);

  const auto [values, errors] = model.line_values(variances);
  for (Index l = 0; l < model.lines(); ++l) found.values(lines[l], trait) = level + values[l] * std::sqrt(unit);
  if (!repeated) return;
  for (Index l = 0; l < model.lines(); ++l) found.errors(lines[l], trait) = errors[l] * unit;
  for (Index k = 0; k < std::ssize(variances); ++k) {
    found.variances(k, trait) = variances[k] > least_variance ? variances[k] * unit : 0;
  }
  const double genetic = found.variances(TrialModel::line, trait);
  found.heritability[trait] = genetic / (genetic + unit * std::reduce(errors.begin(), errors.end()) / model.lines());
}

}  // namespace

LineValues line_values(const TrialDesign& design, MatrixView records, const Context& context) {
  const Index n = std::ssize(design.lines);
  require_rows(records, n, "the records"), require_finite_or_missing(records, "the records");
  require_rows(design.covariates, n, "the covariates"), require_finite(design.covariates, "the covariates");
  const auto require_labels = [&](std::span<const int> labels) {
    require(std::ssize(labels) == n && std::ranges::min(labels) >= 0 && std::ranges::max(labels) < n,
            "lines, environments and blocks must have a label for each record, counted from 0");
  };
  require_labels(design.lines), require_labels(design.environments),
      std::ranges::for_each(design.blocks, require_labels);

  std::vector<int> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](int row) { return std::pair(design.lines[row], design.environments[row]); });
  const Index lines = std::ranges::max(design.lines) + 1, traits = records.cols;
  LineValues found{Matrix(lines, traits, nan), Matrix(lines, traits, nan),
                   Matrix(TrialModel::first_block + std::ssize(design.blocks), traits, nan),
                   std::vector<double>(traits, nan), std::vector<char>(traits, true)};
  parallel_for(context, "Line values", traits,
               [&](Index trait) { fit_trait(design, rows, records.col(trait), trait, found); });
  return found;
}

}  // namespace locusnet
