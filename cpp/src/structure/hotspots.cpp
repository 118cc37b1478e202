#include "structure/hotspots.hpp"

#include <numeric>

#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "structure/factors.hpp"

namespace locusnet {
namespace {

constexpr Index fewest_genes = 30;  // Among fewer, acting on all is nothing special.
// They tell a variant's mean chi-squared to about an eighth, and at a second look to a twentieth.
constexpr Index screened_genes = 128, rescreened_genes = 800;
constexpr int tried_for_a_locus = 3;
constexpr std::size_t tried_at_once = 128;
constexpr double proxy_r2 = 0.5, linked_r2 = 0.1;
// An effect in every equation is fitted without shrinkage, so it costs this even where the prior would ask less.
constexpr double least_penalty = 1.5;

// Twice the log likelihood ratio of normal effects on some of the genes, with their rate and variance fitted by
// expectation-maximisation.
double gain_of_few(std::span<const double> chi2, double largest_rate) {
  double rate = largest_rate, variance = 5 * std::reduce(chi2.begin(), chi2.end()) / chi2.size(), gain = 0;
  for (int step = 0; step < 8; ++step) {
    double count = 0, sum = 0;
    gain = 0;
    for (const double value : chi2) {
      const double log_ratio = (value * (1 - 1 / variance) - std::log(variance)) / 2;
      const double total = rate + (1 - rate) * std::exp(-log_ratio);
      gain += 2 * (log_ratio + std::log(total)), count += rate / total, sum += value * rate / total;
    }
    rate = std::min(count / chi2.size(), largest_rate), variance = std::max(sum / count, 1.0);
  }
  return gain;
}

}  // namespace

double HotspotFit::r2(int a, int b) const { return std::pow(dot(data.col(a), data.col(b), data.rows) / data.rows, 2); }

// Of a term that takes `loss` off a residual variance and leaves `left`, in an equation of so many `terms`.
double HotspotFit::chi2_of_term(double loss, double left, Index terms) const {
  return std::min((space.samples - static_cast<double>(terms)) * std::log1p(loss / std::max(left, collinear)), plain);
}

// Of the variant in one gene's equation, where it takes the place of its proxies.
double HotspotFit::chi2_in(int gene, int variant, const LeastSquares::Products& product) const {
  std::vector<int> parents = dag.parents[gene];
  std::erase_if(parents, [&](int parent) { return parent >= space.genes && r2(parent, variant) > proxy_r2; });
  parents.push_back(variant);
  const LeastSquares model(gene, parents, product);
  if (model.size() == 0 || model.predictors().back() != variant) return 0;
  return chi2_of_term(model.loss(model.size() - 1), model.residual(), std::ssize(parents));
}

// Genes by variants. An equation that holds no proxy is fitted once for all of them.
Matrix HotspotFit::chi2_of(std::span<const int> variants) const {
  const Index count = std::ssize(variants);
  const Matrix own = take_columns(data, variants);
  Matrix r(count, data.cols), result(space.genes, count);
  cross_product(own.view(), data, r.col(0), count, 1.0 / data.rows, context);
  const Eigen::MatrixXd shared = covariances(data, removed, context).transpose();
  parallel_blocks(context, "", space.genes, 256, [&](Index first, Index size) {
    std::vector<double> with_parents;
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      const std::vector<int>& parents = dag.parents[gene];
      const LeastSquares model(gene, parents, std::cref(covariance));
      with_parents.resize(model.size());
      for (Index k = 0; k < count; ++k) {
        const int variant = variants[k];
        if (std::ranges::any_of(parents, [&](int t) { return t >= space.genes && r(k, t) * r(k, t) > proxy_r2; })) {
          result(gene, k) = chi2_in(gene, variant, std::cref(covariance));
          continue;
        }
        const auto with = [&](int t) { return r(k, t) - shared.col(t).dot(shared.col(variant)); };
        std::ranges::transform(model.predictors(), with_parents.begin(), with);
        const double whole = covariance.diagonal()[variant];
        double variance = whole, with_gene = with(gene);
        for (Index q = 0; q < model.size(); ++q) {
          variance -= with_parents[q] * short_dot(model.inverse_row(q), with_parents.data(), model.size());
          with_gene -= with_parents[q] * model.coef()[q];
        }
        const double loss = variance > collinear * whole ? with_gene * with_gene / variance : 0;
        result(gene, k) = chi2_of_term(loss, model.residual() - loss, std::ssize(parents) + 1);
      }
    }
  });
  return result;
}

double HotspotFit::gain(std::span<const double> chi2) const {
  const double genes = static_cast<double>(space.genes), variants = space.pairs[trans_parent] / genes;
  const double sum = std::reduce(chi2.begin(), chi2.end());
  // The effects are normal, with a variance that is fitted.
  const double penalty = genes * std::max(1 + std::log(sum / genes), least_penalty) + bic_penalty(genes);
  if (sum <= penalty) return sum - penalty;
  // The rival account has effects on a tenth of the genes at most or, where eQTLs abound, on a few times the usual
  // share.
  double eqtls = 0;
  for (const auto& parents : dag.parents)
    eqtls += std::ranges::count_if(parents, [&](int parent) { return parent >= space.genes; });
  const double few = gain_of_few(chi2, std::clamp(3 * eqtls / (genes * std::max(variants, 1.0)), 0.1, 0.9));
  return sum - penalty - std::max(search_term_penalty(variants), few - bic_penalty(genes));
}

// How closely these variants follow the residuals of `count` genes, as a mean chi-squared, and are parents of any.
Eigen::VectorXd HotspotFit::strengths(MatrixView values, std::span<const int> variants, Index count) const {
  Eigen::MatrixXd left(data.rows, count);
  Combination<double> sum;
  for (Index j = 0; j < count; ++j) {
    const int gene = static_cast<int>(j * space.genes / count);
    const LeastSquares model(gene, dag.parents[gene], std::cref(covariance));
    for (Index q = 0; q < model.size(); ++q) sum.add(-model.coef()[q], data.col(model.predictors()[q]));
    sum.evaluate(data.col(gene), left.col(j).data(), data.rows);
    left.col(j) /= std::sqrt(std::max(model.residual(), collinear));
  }
  left -= removed * (removed.transpose() * left / data.rows);
  std::vector<int> children(data.cols);
  for (const auto& parents : dag.parents) {
    for (const int parent : parents) ++children[parent];
  }
  Eigen::VectorXd found = covariances(values, left, context).rowwise().squaredNorm();
  for (Index k = 0; k < found.size(); ++k) {
    found[k] *= space.samples / count / std::max(covariance.diagonal()[variants[k]], linked_r2);
    found[k] += children[variants[k]] * 2 * bic_penalty(space.samples) / space.genes;
  }
  return found;
}

// The strongest first.
std::vector<int> HotspotFit::candidates() const {
  std::vector<int> found(data.cols - space.genes);
  std::iota(found.begin(), found.end(), static_cast<int>(space.genes));
  const auto keep_strong = [&](MatrixView values, Index count) {
    const Eigen::VectorXd strength = strengths(values, found, std::min(space.genes, count));
    std::vector<std::pair<double, int>> strong;
    for (Index k = 0; k < strength.size(); ++k) {
      const bool is_new = covariance.diagonal()[found[k]] > linked_r2;
      if (is_new && strength[k] > 0.85 * least_penalty) strong.emplace_back(-strength[k], found[k]);
    }
    std::ranges::sort(strong);
    found.resize(strong.size());
    std::ranges::transform(strong, found.begin(), &std::pair<double, int>::second);
  };
  keep_strong(data.columns(space.genes, std::ssize(found)), screened_genes);
  if (space.genes > rescreened_genes && !found.empty()) keep_strong(take_columns(data, found), rescreened_genes);
  return found;
}

std::vector<int> HotspotFit::entering(Index most) const {
  if (most <= 0 || space.genes < fewest_genes || space.pairs[trans_parent] == 0) return {};
  const auto count_linked = [&](std::span<const int> others, int variant, double least) {
    return std::ranges::count_if(others, [&](int other) { return r2(other, variant) > least; });
  };
  std::vector<int> tried, found;
  std::vector<std::pair<double, int>> gains;
  for (const int variant : candidates()) {
    if (std::ssize(tried) == tried_for_a_locus * most) break;
    if (count_linked(tried, variant, linked_r2) >= tried_for_a_locus) continue;
    tried.push_back(variant);
  }
  for (std::size_t first = 0; first < tried.size(); first += tried_at_once) {
    const auto some = std::span(tried).subspan(first, std::min(tried_at_once, tried.size() - first));
    const Matrix values = chi2_of(some);
    for (Index k = 0; k < values.cols(); ++k) {
      if (const double value = gain(values.column(k)); value > 0) gains.emplace_back(-value, some[k]);
    }
  }
  std::ranges::sort(gains);
  for (const auto& entry : gains) {
    if (std::ssize(found) < most && !count_linked(found, entry.second, linked_r2)) found.push_back(entry.second);
  }
  return found;
}

std::vector<int> HotspotFit::leaving(std::span<const int> hotspots) const {
  std::vector<std::pair<double, int>> losses;
  for (const int variant : hotspots) {
    std::vector<int> order(hotspots.begin(), hotspots.end());
    std::swap(*std::ranges::find(order, variant), order.back());
    const Eigen::MatrixXd own = basis_of(data, order).rightCols(1) * std::sqrt(data.rows);
    const Eigen::MatrixXd restored = covariances(data, own, context);
    const auto product = [&](int a, int b) { return covariance(a, b) + restored(a, 0) * restored(b, 0); };
    std::vector<double> values(space.genes);
    parallel_blocks(context, "", space.genes, 256, [&](Index first, Index size) {
      for (int gene = static_cast<int>(first); gene < first + size; ++gene)
        values[gene] = chi2_in(gene, variant, product);
    });
    const double value = gain(values);
    if (value <= 0) losses.emplace_back(value, variant);
  }
  // Of two that are linked, either may make the other needless.
  std::ranges::sort(losses);
  std::vector<int> found;
  for (const auto& [loss, variant] : losses) {
    if (std::ranges::none_of(found, [&](int other) { return r2(other, variant) > linked_r2; }))
      found.push_back(variant);
  }
  return found;
}

}  // namespace locusnet
