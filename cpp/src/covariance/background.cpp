#include "covariance/background.hpp"

#include <numeric>
#include <utility>

#include "locusnet/ebic.hpp"
#include "locusnet/regress.hpp"
#include "model/linkage.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"

namespace locusnet {
namespace {

constexpr Index most_markers = 3000;
constexpr double least_evidence = 2.7;  // The likelihood ratio's one-sided 5% point.
constexpr int most_genotype_pcs = 10, least_spare_pcs = 30;
constexpr double clear_gap = 1.5;

}  // namespace

Background::Background(MatrixView variants, const Context& context)
    : context_(context),
      kinship_(Spectrum::of_markers(take_columns(variants, evenly_spaced(variants.cols, most_markers)), context)) {
  const std::vector<double>& values = kinship_.blocks().front().values;
  const auto count = static_cast<int>(values.size());
  for (int pc = count - most_genotype_pcs; count >= least_spare_pcs && pc < count; ++pc) {
    if (!clear_.empty() || values[pc] > clear_gap * values[pc - 1]) clear_.push_back(pc);
  }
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
  const double penalty = bic_penalty(data.rows);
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
double Background::fit_h2(MatrixView data) const {
  const Index samples = data.rows - 1;
  if (samples <= data.cols) return 0;
  const Heritability fit =
      kinship_.reml(data.columns(0, 1), data.columns(1, data.cols - 1), samples, true, context_)[0];
  return fit.null_deviance - fit.deviance > least_evidence ? fit.h2 : 0;
}

bool Background::grow(std::span<const double> y, MatrixView fixed) {
  const auto with = [&](std::span<const int> more) {
    Matrix data(fixed.rows, 1 + fixed.cols + std::ssize(removed_) + std::ssize(more));
    double* next = std::copy_n(fixed.data, fixed.rows * fixed.cols, std::ranges::copy(y, data.col(0)).out);
    for (const std::span<const int> some : {std::span<const int>(removed_), more}) {
      for (const int pc : some) next = std::ranges::copy(pcs().column(pc), next).out;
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
  Matrix part = kinship_.whiten(take_columns(matrix, columns), h2_, -0.5, context_);
  residualise(take_columns(pcs(), removed_), part, context_);
  return part;
}

}  // namespace locusnet
