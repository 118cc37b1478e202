#include "structure/factors.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "locusnet/ebic.hpp"
#include "runtime/blas.hpp"
#include "runtime/eigendecomposition.hpp"
#include "runtime/parallel.hpp"

namespace locusnet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixView view(const MatrixXd& matrix) { return {matrix.data(), matrix.rows(), matrix.cols()}; }

struct Axes {
  explicit Axes(const MatrixXd& symmetric) {
    const Eigendecomposition eigen(view(symmetric));
    values = VectorXd::Map(eigen.values.data(), symmetric.rows());
    vectors = MatrixXd::Map(eigen.vectors.data(), symmetric.rows(), symmetric.rows());
  }

  VectorXd values;  // Ascending.
  MatrixXd vectors;
};

MatrixXd times(MatrixView a, const MatrixXd& b, const Context& context) {
  MatrixXd result(a.rows, b.cols());
  product(a, view(b), 0, result.data(), context);
  return result;
}

// Sets `weights` to the columns' covariances with the scores, and returns the columns times them. The scores are too
// few for two matrix products to pay, and this reads each column once.
MatrixXd power_step(MatrixView columns, const MatrixXd& scores, MatrixXd& weights, const Context& context) {
  constexpr Index group = 6, width = 40 * group;
  const Index n = columns.rows, count = scores.cols();
  std::vector<const double*> score_columns;
  for (Index k = 0; k < count; ++k) score_columns.push_back(scores.col(k).data());
  std::vector<MatrixXd> parts((columns.cols + width - 1) / width);
  parallel_blocks(context, "", columns.cols, width, [&](Index first, Index size) {
    MatrixXd& part = parts[first / width] = MatrixXd::Zero(n, count);
    VectorXd products(count);
    Combination<double> sum;
    for (Index start = first; start < first + size; start += group) {
      const Index end = std::min(start + group, first + size);
      for (Index j = start; j < end; ++j) {
        simd->products(score_columns.data(), count, columns.col(j), 0, n, products.data());
        weights.row(j) = products / n;
      }
      for (Index k = 0; k < count; ++k) {
        for (Index j = start; j < end; ++j) sum.add(weights(j, k), columns.col(j));
        sum.evaluate(part.col(k).data(), part.col(k).data(), n);
      }
    }
  });
  for (std::size_t i = 1; i < parts.size(); ++i) parts[0] += parts[i];
  return parts[0];
}

void project_out(const MatrixXd& basis, MatrixXd& columns) { columns -= basis * (basis.transpose() * columns); }

}  // namespace

MatrixXd orthonormal(const MatrixXd& columns) {
  return Eigen::HouseholderQR<MatrixXd>(columns).householderQ() * MatrixXd::Identity(columns.rows(), columns.cols());
}

MatrixXd basis_of(MatrixView data, std::span<const int> columns) {
  MatrixXd chosen(data.rows, columns.size());
  for (Index j = 0; j < chosen.cols(); ++j) std::copy_n(data.col(columns[j]), data.rows, chosen.col(j).data());
  return orthonormal(chosen);
}

MatrixXd covariances(MatrixView a, const MatrixXd& b, const Context& context) {
  MatrixXd result(a.cols, b.cols());
  cross_product(a, view(b), result.data(), a.cols, 1.0 / a.rows, context);
  return result;
}

std::pair<VectorXd, MatrixXd> leading_components(MatrixView columns, Index count, Random& random,
                                                 const Context& context) {
  MatrixXd weights(columns.cols, count), scores;
  for (double& weight : weights.reshaped()) weight = random.uniform() - 0.5;
  MatrixXd images = times(columns, weights, context);
  for (int step = 0; step < 7; ++step) images = power_step(columns, scores = orthonormal(images), weights, context);
  const Axes axes(columns.rows * weights.transpose() * weights);
  return {axes.values.reverse(), scores * axes.vectors.rowwise().reverse()};
}

FactorFit::FactorFit(MatrixView data, const Variables& covariance, const SearchSpace& space, const Context& context)
    : data_(data), covariance_(covariance), space_(space), context_(context) {}

Factors FactorFit::none() const { return {MatrixXd(data_.rows, 0), MatrixXd(0, 0), MatrixXd(data_.cols, 0), {}}; }

bool FactorFit::has_dominant_pattern(Random& random) const {
  const double strength = leading_components(data_.columns(0, space_.genes), 1, random, context_).first[0];
  return strength > 0.15 * space_.genes && stands_out(strength, 0, 1.5);
}

Factors FactorFit::clear_of(Factors factors, std::span<const int> variants) const {
  for (const int variant : variants) {
    if (!std::ranges::count(factors.followed, variant)) factors.followed.push_back(variant);
  }
  if (factors.count() > 0) normalise(factors);
  return factors;
}

FactorFit::Regressions FactorFit::regress(const Factors& factors, const Dag& dag) const {
  Regressions fit = {MatrixXd(data_.rows, space_.genes), factors.shared.topRows(space_.genes), VectorXd(space_.genes)};
  const MatrixXd shared = factors.shared.transpose();
  const auto product = [&](int a, int b) { return covariance_(a, b) - shared.col(a).dot(shared.col(b)); };
  parallel_blocks(context_, "", space_.genes, 64, [&](Index first, Index size) {
    Combination<double> sum;
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      const LeastSquares model(gene, dag.parents[gene], product);
      for (Index i = 0; i < model.size(); ++i) {
        sum.add(-model.coef()[i], data_.col(model.predictors()[i]));
        fit.loadings.row(gene) -= model.coef()[i] * factors.shared.row(model.predictors()[i]);
      }
      sum.evaluate(data_.col(gene), fit.residuals.col(gene).data(), data_.rows);
      fit.variances[gene] = std::max(model.residual(), collinear);
    }
  });
  return fit;
}

// Rescales the factors to unit variance, their uncertainty included, and updates what follows from their values.
void FactorFit::normalise(Factors& factors) const {
  if (!factors.followed.empty()) project_out(basis_of(data_, factors.followed), factors.values);
  const MatrixXd total = factors.values.transpose() * factors.values / data_.rows + factors.uncertainty;
  const MatrixXd whiten = total.llt().matrixL().solve(MatrixXd::Identity(total.rows(), total.cols()));
  factors.values *= whiten.transpose();
  factors.uncertainty = whiten * factors.uncertainty * whiten.transpose();
  factors.shared = covariances(data_, factors.values, context_);
}

bool FactorFit::find_followed(Factors& factors) const {
  const Index variants = data_.cols - space_.genes, k = factors.count();
  if (variants == 0 || std::ssize(factors.followed) + k > space_.samples / 3) return false;
  const MatrixXd r = covariances(data_.columns(space_.genes, variants), orthonormal(factors.values), context_);
  Index best = 0;
  const double r2 = data_.rows * r.rowwise().squaredNorm().maxCoeff(&best);
  // Chernoff's bound on a chi-squared tail, against one chance in four among all the variants.
  const double ratio = -(space_.samples - k / 2.0) * std::log(std::max(1 - r2, collinear)) / k;
  if (ratio < 1 || k / 2.0 * (ratio - 1 - std::log(ratio)) < std::log(4.0 * variants)) return false;
  factors.followed.push_back(static_cast<int>(space_.genes + best));
  return true;
}

// A factor must gain clearly more likelihood than the strongest pattern in pure noise (Marchenko and Pastur), and
// half of what the BIC asks for its loadings: one left in makes far more false edges than one too many costs.
bool FactorFit::stands_out(double eigenvalue, Index other_factors, double times_noise) const {
  const double n = space_.samples - other_factors;
  const auto gain = [&](double value) { return n * (value - 1 - std::log(value)); };
  const double noise_edge = std::pow(1 + std::sqrt(space_.genes / n), 2);
  return eigenvalue > 1 &&
         gain(eigenvalue) > std::max(times_noise * gain(noise_edge), space_.genes * bic_penalty(n) / 2);
}

Factors FactorFit::extended(Factors factors, const Dag& dag, Index count, Index most, Random& random) const {
  Regressions fit = regress(factors, dag);
  MatrixXd& left = fit.residuals;
  if (factors.count() > 0) project_out(orthonormal(factors.values), left);
  if (!factors.followed.empty()) project_out(basis_of(data_, factors.followed), left);
  left *= fit.variances.cwiseSqrt().cwiseInverse().asDiagonal();
  const Index width = std::min({std::max<Index>(count, 8) + 4, left.rows(), left.cols()});
  const auto [strengths, scores] = leading_components(view(left), width, random, context_);

  if (count < 0) {
    const Index capacity = std::min<Index>({width, 8, most - factors.count()});
    for (count = 0; count < capacity && stands_out(strengths[count], factors.count() + count, 1.5);) ++count;
    if (count == 0) return factors;
  }
  const Index old = factors.count();
  factors.values.conservativeResize(Eigen::NoChange, old + count);
  factors.values.rightCols(count) = scores.leftCols(count) * std::sqrt(data_.rows);
  factors.uncertainty.conservativeResizeLike(MatrixXd::Zero(old + count, old + count));
  factors.uncertainty.diagonal().tail(count) = strengths.head(count).cwiseMax(1).cwiseInverse();
  normalise(factors);
  return factors;
}

// The most that each gene tells of a factor, from 0 to 1.
VectorXd FactorFit::leverages(const Factors& factors, const Regressions& fit) {
  const MatrixXd scaled = fit.scaled_loadings();
  return (scaled * factors.uncertainty).cwiseProduct(scaled).rowwise().sum();
}

bool FactorFit::rest_on_few_genes(const Factors& factors, const Dag& dag) const {
  return leverages(factors, regress(factors, dag)).maxCoeff() > 0.05;
}

std::pair<Factors, double> FactorFit::without_weakest(Factors factors, const Dag& dag, Index count) const {
  const Axes axes(regress(factors, dag).information());
  const double gain =
      space_.samples * (axes.values.head(count).array() - axes.values.head(count).array().log1p()).sum();
  const MatrixXd kept = axes.vectors.rightCols(factors.count() - count);
  return {along(std::move(factors), kept), gain};
}

// The direction among the factors, if there is one, that is known mostly from a single gene.
std::optional<VectorXd> FactorFit::hub_direction(const Factors& factors, const Regressions& fit) const {
  const MatrixXd scaled = fit.scaled_loadings();
  Index gene = 0;
  if (leverages(factors, fit).maxCoeff(&gene) < 0.4) return std::nullopt;
  // The hub also follows the real factors. Its own part is the direction that moves it with the fewest other genes:
  // least absolute loadings, by reweighting.
  const VectorXd own = scaled.row(gene);
  VectorXd direction = own.normalized();
  for (int step = 0; step < 30; ++step) {
    VectorXd weights = ((scaled * direction).array().abs() + 1 / std::sqrt(space_.samples)).inverse();
    weights[gene] = 0;
    direction = (scaled.transpose() * weights.asDiagonal() * scaled).ldlt().solve(own).normalized();
  }
  return direction;
}

// The axis of the factors, if there is one, that few genes carry. For normal loadings their share is a third.
std::optional<VectorXd> FactorFit::module_direction(const Regressions& fit) const {
  const MatrixXd axes = Axes(fit.information()).vectors;
  const Eigen::ArrayXXd squares = (fit.scaled_loadings() * axes).array().square();
  const Eigen::ArrayXd shares = squares.colwise().mean().square() / squares.square().colwise().mean();
  Index axis = 0;
  if (shares.minCoeff(&axis) * space_.genes > std::min(0.25 * space_.genes, 15.0)) return std::nullopt;
  return axes.col(axis);
}

Factors FactorFit::without_weak(Factors factors, const Dag& dag) const {
  const Axes axes(regress(factors, dag).information());
  Index kept = factors.count();
  while (kept > 0 && !stands_out(1 + axes.values[factors.count() - kept], kept - 1, 2.5)) --kept;
  return kept == factors.count() ? factors : along(std::move(factors), axes.vectors.rightCols(kept));
}

std::optional<FactorFit::Suspect> FactorFit::suspect(const Factors& factors, const Dag& dag) const {
  const Regressions fit = regress(factors, dag);
  // In a close call a measured gene is believed before a factor, and a factor before a dense knot of edges.
  const double doubt = space_.genes * bic_penalty(space_.samples) / 3;
  if (const auto hub = hub_direction(factors, fit)) return Suspect{*hub, doubt};
  if (const auto module = module_direction(fit)) return Suspect{*module, -doubt};
  return std::nullopt;
}

Factors FactorFit::without(Factors factors, const VectorXd& direction) const {
  const MatrixXd frame = Eigen::HouseholderQR<MatrixXd>(direction).householderQ();
  return along(std::move(factors), frame.rightCols(frame.cols() - 1));
}

double Factors::share_of(const VectorXd& scores) const {
  return count() == 0 ? 0 : (orthonormal(values).transpose() * scores).squaredNorm() / scores.squaredNorm();
}

Factors FactorFit::along(Factors factors, const MatrixXd& directions) const {
  if (directions.cols() == 0) return clear_of(none(), factors.followed);
  factors.values = factors.values * directions;
  factors.uncertainty = directions.transpose() * factors.uncertainty * directions;
  normalise(factors);
  return factors;
}

Factors FactorFit::refined(Factors factors, const Dag& dag) const {
  const double n = space_.samples;
  double previous = std::numeric_limits<double>::infinity();
  for (int step = 0;; ++step) {
    const Regressions fit = regress(factors, dag);
    const MatrixXd weighted = fit.variances.cwiseInverse().asDiagonal() * fit.loadings;
    const Axes axes(fit.information());
    // The evidence lower bound, which is the likelihood itself once the values are the posterior means.
    const double entropy = -2 * n * MatrixXd(factors.uncertainty.llt().matrixL()).diagonal().array().log().sum();
    const double bound = n * fit.variances.array().log().sum() + entropy;
    const bool settled = previous - bound < 0.005 * space_.genes || step >= 60;
    previous = bound;

    if (settled && find_followed(factors)) {
      do normalise(factors);
      while (find_followed(factors));
      previous = std::numeric_limits<double>::infinity();
      continue;
    }
    if (settled) {
      factors.score = entropy + factors.count() * space_.genes * bic_penalty(n);
      if (const auto hub = hub_direction(factors, fit)) {
        // Its strong loadings must cost what the same edges would, or a large hub would be cheaper as a factor.
        const auto strong =
            (n * (fit.loadings * *hub).array().square() > dag.edge_penalty * fit.variances.array()).count();
        factors.score += strong * (dag.edge_penalty - bic_penalty(n));
      }
      return factors;
    }
    factors.uncertainty =
        axes.vectors * (1 + axes.values.array()).inverse().matrix().asDiagonal() * axes.vectors.transpose();
    factors.values = times(view(fit.residuals), weighted * factors.uncertainty, context_);
    normalise(factors);
  }
}

}  // namespace locusnet
