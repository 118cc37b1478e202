#include "instrumental/equation.hpp"

#include <Eigen/QR>
#include <map>
#include <set>

#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/distributions.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double least_strength = 4;  // A term with a smaller F, given the others, would only add noise.

Matrix pseudo_inverse(MatrixView square) {
  const Index k = square.cols;
  Matrix inverse(k, k);
  if (k == 0) return inverse;
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors(k, k);
  factors.setThreshold(1e-12).compute(Eigen::Map<const Eigen::MatrixXd>(square.data, k, k));
  Eigen::Map<Eigen::MatrixXd>(inverse.col(0), k, k) = factors.pseudoInverse();
  return inverse;
}

std::vector<double> products_with(MatrixView columns, Column other) {
  std::vector<double> products(columns.cols);
  for (Index k = 0; k < columns.cols; ++k) products[k] = product(columns.column(k), other);
  return products;
}

// start + factor * columns * weights, where an empty start is 0.
std::vector<double> combine(MatrixView columns, Column weights, double factor = 1, Column start = {}) {
  std::vector<double> sum(start.begin(), start.end());
  sum.resize(columns.rows);
  for (Index k = 0; k < columns.cols; ++k) axpy(factor * weights[k], columns.col(k), sum.data(), columns.rows);
  return sum;
}

void clear_if_nothing(std::span<double> left, Column whole) {
  if (squares(left) <= nothing_left * squares(whole)) std::ranges::fill(left, 0);
}

// Scores every term as a newcomer, from products that are kept between the steps of a search.
class Newcomers {
 public:
  Newcomers(const Terms& terms, const Context& context)
      : terms_(terms), context_(context), own_(each([&](Index j) {
          return Own{squares(terms.z[j]), product(terms.z[j], terms.x[j]), squares(terms.x[j])};
        })) {}

  /// What each term would gain over its penalty.
  std::vector<double> gains(const Equation& equation, const Indices& kept, Column penalties) {
    const Index k = std::ssize(kept);
    std::vector<const Shared*> shared;
    for (const int term : kept) shared.push_back(shared_with(term).data());
    return each([&](Index j) {
      if (own_[j].zz == 0 || std::isinf(penalties[j])) return -HUGE_VAL;
      std::vector<double> with_x(k);
      for (Index a = 0; a < k; ++a) with_x[a] = shared[a][j].its_x;
      const std::vector<double> coef = products_with(equation.inverse(), with_x);
      auto [zz, zx, xx] = own_[j];
      for (Index a = 0; a < k; ++a) {
        zz -= 2 * coef[a] * shared[a][j].zz, zx -= coef[a] * shared[a][j].its_z;
        for (Index b = 0; b < k; ++b) zz += coef[a] * coef[b] * shared[a][kept[b]].zz;
      }
      const double strength = zx * zx / (zz * xx / terms_.df);
      if (!(zz > nothing_left * own_[j].zz && strength >= least_strength)) return -HUGE_VAL;
      const double t = product(equation.residual(), terms_.z[j]) / (std::sqrt(zz) * equation.noise());
      // Genes on one variant have one score. The better instrumented goes first, so rounding does not choose.
      return evidence(t, terms_.df) - penalties[j] + 1e-4 * strength / terms_.df;
    });
  }

 private:
  struct Own {
    double zz, zx, xx;
  };
  struct Shared {
    double zz, its_x, its_z;  // A kept term's z with z, its x with z, and its z with x.
  };

  template <class Value>
  std::vector<std::invoke_result_t<Value, Index>> each(Value value) const {
    std::vector<std::invoke_result_t<Value, Index>> values(terms_.size());
    parallel_blocks(context_, "", terms_.size(), 1024, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) values[j] = value(j);
    });
    return values;
  }

  const std::vector<Shared>& shared_with(int term) {
    std::vector<Shared>& shared = shared_[term];
    const Column x = terms_.x[term], z = terms_.z[term];
    if (shared.empty()) {
      shared = each(
          [&](Index j) { return Shared{product(z, terms_.z[j]), product(x, terms_.z[j]), product(z, terms_.x[j])}; });
    }
    return shared;
  }

  const Terms& terms_;
  const Context& context_;
  std::vector<Own> own_;
  std::map<int, std::vector<Shared>> shared_;
};

}  // namespace

Matrix gather(const std::vector<Column>& columns, std::span<const int> kept, Index rows) {
  Matrix matrix(rows, std::ssize(kept));
  for (Index k = 0; k < matrix.cols(); ++k) std::ranges::copy(columns[kept[k]], matrix.col(k));
  return matrix;
}

double product(Column a, Column b) { return dot(a.data(), b.data(), std::ssize(a)); }

double correlation(Column a, Column b) {
  const double both = squares(a) * squares(b);
  return both > 0 ? product(a, b) / std::sqrt(both) : 0;
}

double evidence(double t, Index df) { return -df * std::log1p(-std::min(t * t / df, 1 - nothing_left)); }

Terms::Terms(Column trait, MatrixView genes, MatrixView instruments, Index degrees_of_freedom)
    : y(trait), df(degrees_of_freedom) {
  for (Index j = 0; j < genes.cols; ++j) x.push_back(genes.column(j)), z.push_back(instruments.column(j));
}

void Terms::add(MatrixView own_instruments) {
  for (Index j = 0; j < own_instruments.cols; ++j) x.push_back(own_instruments.column(j)), z.push_back(x.back());
}

Terms Terms::reduced(const Mask& measured) const {
  Terms terms = *this;
  for (Index j = 0; j < size(); ++j) {
    if (measured.empty() || !measured[j]) terms.x[j] = z[j];
  }
  return terms;
}

double Terms::penalty(double by_chance) const {
  const Index count = std::ranges::count_if(z, [](Column column) { return squares(column) > 0; });
  return std::pow(t_critical(std::min(by_chance / std::max<Index>(count, 1), 0.05), df), 2);
}

Indices Terms::stepwise(std::span<const double> penalties, Indices kept, const Context& context) const {
  Newcomers newcomers(*this, context);
  // It ends when a set of terms comes round again.
  for (std::set<std::set<int>> seen; seen.emplace(kept.begin(), kept.end()).second;) {
    const Equation equation(*this, kept);
    std::vector<double> margins = equation.term_scores();
    for (std::size_t k = 0; k < kept.size(); ++k) margins[k] = evidence(margins[k], df) - penalties[kept[k]];
    if (const auto weakest = std::ranges::min_element(margins); !kept.empty() && *weakest < 0) {
      kept.erase(kept.begin() + (weakest - margins.begin()));
    } else if (4 * std::ssize(kept) < df && size() > 0) {
      const std::vector<double> gains = newcomers.gains(equation, kept, penalties);
      if (const auto best = std::ranges::max_element(gains); *best > 0) kept.push_back(best - gains.begin());
    }
  }
  std::ranges::sort(kept);
  return kept;
}

Equation::Equation(const Terms& terms, std::span<const int> kept)
    : kept_(kept.begin(), kept.end()),
      x_(gather(terms.x, kept, std::ssize(terms.y))),
      z_(gather(terms.z, kept, std::ssize(terms.y))),
      inverse_(kept.empty() ? Matrix(0, 0) : pseudo_inverse(transposed_times(z_, x_))),
      coef_(combine(inverse_, products_with(z_, terms.y))),
      residual_(combine(x_, coef_, -1, terms.y)),
      squares_(instrumental::squares(residual_)),
      df_left_(terms.df - std::ssize(kept)) {
  noise_ = std::sqrt(std::max({squares_, nothing_left * instrumental::squares(terms.y), 1e-300}) / df_left_);
}

bool Equation::has(int term) const { return std::ranges::count(kept_, term) > 0; }

std::vector<double> Equation::unexplained(Column column) const {
  return combine(x_, combine(inverse_, products_with(z_, column)), -1, column);
}

std::vector<double> Equation::partialled(Column instrument) const {
  std::vector<double> own = combine(z_, products_with(inverse_, products_with(x_, instrument)), -1, instrument);
  clear_if_nothing(own, instrument);
  return own;
}

Matrix Equation::partialled(MatrixView instruments) const {
  Matrix own = copy_of(instruments);
  if (coef_.empty() || own.cols() == 0) return own;
  const Matrix fitted = times(z_, transposed_times(inverse_, transposed_times(x_, instruments)));
  axpy(-1, fitted.col(0), own.col(0), own.rows() * own.cols());
  for (Index j = 0; j < own.cols(); ++j) clear_if_nothing({own.col(j), own.col(j + 1)}, instruments.column(j));
  return own;
}

double Equation::score(Column own) const {
  return product(residual_, own) / (std::sqrt(instrumental::squares(own)) * noise_);
}

double Equation::score_of(Column instrument) const {
  const double t = score(partialled(instrument));
  return std::isnan(t) ? 0 : t;
}

std::vector<double> Equation::term_scores() const {
  std::vector<double> scores(coef_.size());
  if (scores.empty()) return scores;
  const Matrix own = times(z_, transposed(inverse_)), shifts = times(x_, inverse_);
  for (Index k = 0; k < own.cols(); ++k) {
    const double step = coef_[k] / inverse_(k, k);
    const std::vector<double> without = combine(shifts.view().columns(k, 1), {&step, 1}, 1, residual_);
    const double variance = instrumental::squares(own.column(k)) * instrumental::squares(without) / (df_left_ + 1);
    scores[k] = variance > 0 ? coef_[k] / std::sqrt(variance) : 0;
  }
  return scores;
}

Estimate Equation::estimate(Column gene, Column own, double critical, double first_stage_variance) const {
  const std::vector<double> x = unexplained(gene);
  const double bound = critical * critical * instrumental::squares(own) / df_left_;
  const double zx = product(own, x), ze = product(own, residual_);
  const double a = zx * zx * (1 - critical * critical * first_stage_variance) - bound * instrumental::squares(x);
  const double b = zx * ze - bound * product(residual_, x), c = ze * ze - bound * squares_;
  if (!(a > 0)) return {ze / zx, -HUGE_VAL, HUGE_VAL};
  const double half = std::sqrt(std::max(b * b - a * c, 0.0)) / a;
  return {ze / zx, b / a - half, b / a + half};
}

double Equation::strength(Column gene, Column own) const {
  const std::vector<double> x = unexplained(gene);
  const double explained = std::pow(product(own, x), 2) / instrumental::squares(own);
  return explained > 0 ? explained * df_left_ / std::max(instrumental::squares(x) - explained, 0.0) : 0;
}

}  // namespace locusnet::instrumental
