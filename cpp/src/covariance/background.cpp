#include "covariance/background.hpp"

#include <numeric>
#include <utility>

#include "locusnet/adjust.hpp"
#include "locusnet/regress.hpp"
#include "locusnet/reml.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/eigendecomposition.hpp"
#include "runtime/random.hpp"

namespace locusnet {
namespace {

constexpr Index most_pcs = 300;
constexpr double least_evidence = 2.7;  // The likelihood ratio's one-sided 5% point.
constexpr int most_genotype_pcs = 10, least_spare_pcs = 30;
constexpr double clear_gap = 1.5;

}  // namespace

// From the relationships' products with random columns (Halko, Martinsson and Tropp 2011). Up to most_pcs, exact.
Background::Background(MatrixView variants, const Context& context) : context_(context) {
  const Index n = variants.rows, m = variants.cols, width = std::min({n, m, most_pcs});
  Matrix probes(n, width), loadings(m, width + 1);
  Random random(0, 0);
  std::generate_n(probes.col(0), n * width, [&] { return random.uniform() - 0.5; });
  cross_product(variants, probes.view(), loadings.col(0), m, 1.0, context);
  product(variants, loadings.view().columns(0, width), probes.col(0), context);
  const Matrix basis = covariate_basis(probes);

  const Index k = basis.cols();
  Matrix relationships(k, k);
  cross_product(variants, basis.view(), loadings.col(0), m, 1.0, context);
  gram(loadings.view().columns(0, k), relationships.col(0), k, 1.0 / m, context);
  const Eigendecomposition eigen(relationships);
  for (const double value : eigen.values) eigenvalues_.push_back(std::max(value, 0.0));
  pcs_ = Matrix(n, k);
  product(basis, {eigen.vectors.data(), k, k}, pcs_.col(0), context);
  for (int pc = static_cast<int>(k) - most_genotype_pcs; k >= least_spare_pcs && pc < k; ++pc) {
    if (!clear_.empty() || eigenvalues_[pc] > clear_gap * eigenvalues_[pc - 1]) clear_.push_back(pc);
  }
}

Matrix Background::pc_scores(MatrixView columns) const {
  Matrix scores(pcs_.cols(), columns.cols);
  cross_product(pcs_.view(), columns, scores.col(0), pcs_.cols(), 1.0, context_);
  return scores;
}

void Background::subtract(MatrixView scores, Matrix& columns) const {
  Matrix part(columns.rows(), columns.cols());
  product(pcs_, scores, part.col(0), context_);
  axpy(-1, part.col(0), columns.col(0), columns.rows() * columns.cols());
}

// `data` has the response, the genes, the PCs that are removed, and the clear ones.
bool Background::add_ancestry(MatrixView data) {
  Equation equation = {0, std::vector<int>(data.cols - 1)};
  std::iota(equation.predictors.begin(), equation.predictors.end(), 1);
  const auto evidence = [&] {
    const Estimates fit = regress(data, {&equation, 1}, 1)[0];
    std::vector<double> squares;
    for (std::size_t k = 0; k < fit.coef.size(); ++k)
      squares.push_back(std::fmax(std::pow(fit.coef[k] / fit.se[k], 2), 0));
    return squares;
  };
  const double penalty = std::log(data.rows);
  // Several false genes together can mimic a PC, so those that say nothing beside it go first.
  std::vector<double> squares = evidence();
  for (;; squares = evidence()) {
    const auto genes = std::span(squares).first(squares.size() - removed_.size() - clear_.size());
    if (std::ranges::count_if(genes, [&](double square) { return square < penalty; }) < 2) break;
    equation.predictors.erase(equation.predictors.begin() + (std::ranges::min_element(genes) - genes.begin()));
  }
  std::vector<int> idle;
  for (auto square = squares.end() - std::ssize(clear_); const int pc : clear_) {
    (*square++ > penalty ? removed_ : idle).push_back(pc);
  }
  return std::exchange(clear_, idle) != idle;
}

// `data` has the response first.
double Background::fit_h2(Matrix data) const {
  const Index n = data.rows(), k = pcs_.cols(), samples = n - 1;
  if (samples <= data.cols()) return 0;
  const Matrix scores = pc_scores(data);
  subtract(scores, data);
  Matrix turned(k + n, data.cols());
  for (Index j = 0; j < data.cols(); ++j) std::copy_n(data.col(j), n, std::copy_n(scores.col(j), k, turned.col(j)));
  std::vector<double> eigenvalues = eigenvalues_;
  eigenvalues.resize(k + n);
  const MatrixView all = turned;
  const Heritability fit = reml({eigenvalues, all.columns(1, all.cols - 1), samples}, all.columns(0, 1))[0];
  return fit.null_deviance - fit.deviance > least_evidence ? fit.h2 : 0;
}

bool Background::grow(std::span<const double> y, MatrixView fixed) {
  const auto with = [&](std::span<const int> more) {
    Matrix data(fixed.rows, 1 + fixed.cols + std::ssize(removed_) + std::ssize(more));
    double* next = std::copy_n(fixed.data, fixed.rows * fixed.cols, std::ranges::copy(y, data.col(0)).out);
    for (const std::span<const int> pcs : {std::span<const int>(removed_), more}) {
      for (const int pc : pcs) next = std::ranges::copy(pcs_.column(pc), next).out;
    }
    return data;
  };
  const bool more_pcs = !clear_.empty() && add_ancestry(with(clear_));
  const double h2 = fit_h2(with({}));
  if (!more_pcs && h2 <= h2_) return false;
  h2_ = h2;
  return true;
}

Matrix Background::whitened(MatrixView matrix, std::span<const int> columns) const {
  Matrix part = take_columns(matrix, columns);
  if (h2_ == 0 && removed_.empty()) return part;
  Matrix scores = pc_scores(part);
  for (int k = 0; k < scores.rows(); ++k) {
    const double kept = std::ranges::count(removed_, k) ? 0 : 1 / std::sqrt(1 + eigenvalues_[k] * h2_ / (1 - h2_));
    for (Index j = 0; j < scores.cols(); ++j) scores(k, j) *= 1 - kept;
  }
  subtract(scores, part);
  return part;
}

}  // namespace locusnet
