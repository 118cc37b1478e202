#include "locusnet/peeling.hpp"

#include <map>

#include "locusnet/adjust.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"
#include "runtime/require.hpp"
#include "structure/knowledge.hpp"
#include "structure/parent_steps.hpp"

namespace locusnet {
namespace {

constexpr Index enough_reached = 20, draws_per_task = 16, tasks_per_batch = 4;

// For each variant, the genes on which it has a total effect, with that effect's squared t statistic.
using TotalEffects = std::map<int, std::map<int, double>>;

TotalEffects total_effects(MatrixView covariance, Index genes, double samples, double penalty, const Context& context) {
  const Penalties penalties(samples, std::min(most_parents, static_cast<Index>(samples / 4)), {0, 0, penalty});
  const std::vector<double> diagonal = diagonal_of(covariance);
  std::vector<double> penalty_factors(covariance.cols, penalties.penalty_factor(trans_parent));
  std::fill_n(penalty_factors.begin(), genes, 0);
  TotalEffects effects;
  PartialCovariance model;
  ParentSteps steps;
  for (int gene = 0; gene < genes; ++gene) {
    report(context, "", gene, genes);
    model.reset(covariance, diagonal.data(), gene);
    steps.run(model, 0, penalty_factors.data(), penalties, [](int) { return true; }, [](int) {});
    for (Index q = 0; q < model.size(); ++q) effects[model.predictors()[q]][gene] = model.loss(q) / model.residual();
  }
  return effects;
}

// Of the variants that reach any of the remaining genes, those that reach fewest each name their strongest as a leaf.
std::map<int, std::vector<int>> leaves(const TotalEffects& effects, const std::vector<char>& removed) {
  std::map<int, std::vector<int>> named;
  Index fewest = std::ssize(removed);
  for (const auto& [variant, targets] : effects) {
    Index count = 0;
    std::pair<double, int> strongest = {-1, -1};
    for (const auto& [gene, size] : targets) {
      if (!removed[gene]) ++count, strongest = std::max(strongest, {size, gene});
    }
    if (count == 0 || count > fewest) continue;
    if (count < fewest) fewest = count, named.clear();
    named[strongest.second].push_back(variant);
  }
  return named;
}

std::vector<int> merged(const std::vector<int>& first, const std::vector<int>& second) {
  std::vector<int> both;
  std::ranges::set_union(first, second, std::back_inserter(both));
  return both;
}

// A gene's ancestors, and the variants that reach it or them.
std::vector<int> regressors(const Peeling& peeling, int gene) {
  std::vector<int> found = merged(peeling.ancestors[gene], peeling.reaching[gene]);
  for (const int ancestor : peeling.ancestors[gene]) found = merged(found, peeling.reaching[ancestor]);
  return found;
}

// Each child's tested parents, ascending, without those that it is an ancestor of.
std::map<int, std::vector<int>> testable(const Peeling& peeling, const Arrows& absent) {
  std::map<int, std::vector<int>> parents;
  for (const auto& [source, target] : absent) {
    if (source == target || std::ranges::binary_search(peeling.ancestors[source], target)) continue;
    parents[target] = merged(parents[target], {source});
  }
  return parents;
}

// The sum over children of (RSS without the tested parents - RSS with them) / the error variance. The response for a
// child is variable `shift` + its number.
double statistic(const Peeling& peeling, const Arrows& absent, const LeastSquares::Products& product, double samples,
                 int shift) {
  double total = 0;
  for (const auto& [child, tested] : testable(peeling, absent)) {
    std::vector<int> full = merged(regressors(peeling, child), tested), reduced;
    std::ranges::set_difference(full, tested, std::back_inserter(reduced));
    const LeastSquares with(shift + child, full, product), without(shift + child, reduced, product);
    const double df = std::max(samples - 1 - static_cast<double>(with.size()), 0.0);
    total += df * std::max(without.residual() / with.residual() - 1, 0.0);
  }
  return total;
}

// The data with fresh noise on the genes, as large as their errors.
class Perturbation {
 public:
  Perturbation(MatrixView data, MatrixView correlation, Index genes)
      : data_(data),
        original_(correlation),
        genes_(genes),
        noise_(data.rows, genes),
        covariance_(data.cols, data.cols),
        with_data_(data.cols, genes),
        with_noise_(genes, genes) {
    std::copy_n(correlation.data, data.cols * data.cols, covariance_.col(0));
  }

  void draw(std::span<const double> scales, MatrixView basis, std::span<const int> rows, Random& random) {
    const Index n = data_.rows;
    for (Index j = 0; j < genes_; ++j) {
      for (const int row : rows) noise_(row, j) = scales[j] * random.normal();
      project_out(basis, noise_.col(j));
    }
    cross_product(data_, noise_.view(), with_data_.col(0), data_.cols, 1.0 / static_cast<double>(n));
    cross_product(noise_.view(), noise_.view(), with_noise_.col(0), genes_, 1.0 / static_cast<double>(n));
    for (Index j = 0; j < genes_; ++j) {
      for (Index i = j; i < data_.cols; ++i) {
        covariance_(i, j) = covariance_(j, i) =
            original_(i, j) + with_noise(i, j) + (i < genes_ ? with_data_(j, i) : 0);
      }
    }
  }

  MatrixView covariance() const { return covariance_; }
  // The noise of gene j is variable data.cols + j.
  double product(Index a, Index b) const {
    const Index low = std::min(a, b), high = std::max(a, b), size = data_.cols;
    return high < size  ? covariance_(a, b)
           : low < size ? with_noise(low, high - size)
                        : with_noise_(a - size, b - size);
  }

 private:
  double with_noise(Index i, Index j) const { return with_data_(i, j) + (i < genes_ ? with_noise_(i, j) : 0); }

  MatrixView data_, original_;
  Index genes_;
  Matrix noise_, covariance_, with_data_, with_noise_;
};

}  // namespace

Peeling peel(MatrixView correlation, Index genes, double samples, double penalty, const Context& context) {
  require_square(correlation, "the correlation matrix");
  require(genes > 0 && genes <= correlation.cols, "the correlation matrix must hold every gene, and there must be one");
  require(samples >= 4 && samples < 1e15 && penalty > 0, "peeling needs 4 samples and a positive penalty");
  const TotalEffects effects = total_effects(correlation, genes, samples, penalty, context);
  const std::vector<std::vector<int>> none(genes);
  Peeling found = {{}, none, none, none};
  for (const auto& [variant, targets] : effects) {
    for (const auto& target : targets) found.reaching[target.first].push_back(variant);
  }

  std::vector<char> removed(genes, false);
  std::vector<std::vector<int>> descendants(genes);
  for (auto named = leaves(effects, removed); !named.empty(); named = leaves(effects, removed)) {
    for (const auto& [leaf, variants] : named) {
      for (const int gene : found.order) {
        if (!std::ranges::includes(found.reaching[gene], variants)) continue;
        descendants[leaf] = merged(descendants[leaf], merged(descendants[gene], {gene}));
      }
    }
    for (const auto& [leaf, variants] : named) {
      removed[leaf] = true, found.naming[leaf] = variants;
      found.order.push_back(leaf);
    }
  }
  for (int gene = 0; gene < genes; ++gene) {
    if (!removed[gene]) found.order.push_back(gene);
    for (const int descendant : descendants[gene]) found.ancestors[descendant].push_back(gene);
  }
  std::ranges::reverse(found.order);
  return found;
}

PeelingTest peeling_test(MatrixView data, MatrixView basis, std::span<const int> rows, Index genes, double penalty,
                         const Arrows& absent, Index draws, std::uint64_t seed, const Context& context) {
  require_rows(basis, data.rows, "the basis"), require_finite(basis, "the basis");
  std::vector<int> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted);
  require_sorted_below(sorted, data.rows, "the rows");
  require(std::ssize(rows) == data.rows && std::ranges::adjacent_find(sorted) == sorted.end(), "list each row once");
  require(draws >= 0, "the number of draws is negative");
  const Knowledge checked({.forbidden = absent}, genes);
  const double samples = static_cast<double>(data.rows - basis.cols + 1);
  const Matrix products = correlation(data, context);
  const Peeling peeling = peel(products, genes, samples, penalty, context);
  PeelingTest test;
  for (const auto& entry : testable(peeling, absent)) test.df += std::ssize(entry.second);
  if (test.df == 0) return test;
  test.statistic = statistic(peeling, absent, products.view(), samples, 0);

  std::vector<double> scales;
  for (int gene = 0; gene < genes; ++gene) {
    const LeastSquares fit(gene, regressors(peeling, gene), products.view());
    const double df = std::max(samples - 1 - static_cast<double>(fit.size()), 1.0);
    // The sign follows the gene's, so that negating it changes nothing.
    const double first = data(rows[0], gene);
    scales.push_back(std::copysign(std::sqrt(fit.residual() * static_cast<double>(data.rows) / df), first));
  }
  constexpr Index batch = draws_per_task * tasks_per_batch;
  for (Index done = 0; done < draws && test.reached < enough_reached; done += batch) {
    report(context, "Perturbing the data", done, draws);
    std::vector<double> values(std::min(batch, draws - done), -1);  // Negative where the ancestry was lost.
    parallel_blocks(context, "", std::ssize(values), draws_per_task, [&](Index first, Index count) {
      Perturbation perturbed(data, products, genes);
      for (Index i = first; i < first + count; ++i) {
        Random random(seed, done + i);
        perturbed.draw(scales, basis, rows, random);
        const Peeling again = peel(perturbed.covariance(), genes, samples, penalty);
        if (!std::ranges::equal(again.ancestors, peeling.ancestors, std::ranges::includes)) continue;
        const auto product = [&](int a, int b) { return perturbed.product(a, b); };
        values[i] = statistic(again, absent, product, samples, static_cast<int>(data.cols));
      }
    });
    for (const double value : values) {
      if (value >= 0 && test.reached < enough_reached) ++test.draws, test.reached += value >= test.statistic;
    }
  }
  const double own = test.reached < enough_reached;
  test.p = (static_cast<double>(test.reached) + own) / (static_cast<double>(test.draws) + own);
  return test;
}

}  // namespace locusnet
