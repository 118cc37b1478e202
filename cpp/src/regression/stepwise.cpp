#include "locusnet/stepwise.hpp"

#include "regression/candidates.hpp"
#include "regression/ebic_selection.hpp"
#include "regression/window_products.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

// Shares of a term's penalty. One that falls somewhat short is let in on trial, since the next may redeem it.
constexpr double on_trial = 0.6, shortlisted = 1.0 / 3;

// One response's forward selection. It asks for products with its columns, so that many walks can share a pass.
class Walk {
 public:
  Walk(MatrixView x, std::span<const double> squares, const double* y, const Candidates& candidates, Index covariates)
      : x_(x),
        y_(y),
        candidates_(candidates),
        squares_(squares),
        residual_(dot(y, y, x.rows)),
        total_(residual_),
        columns_(columns_of(candidates, x.cols)),
        ebic_(x.rows, covariates, candidates, width()) {
    left_.resize(width()), kinds_.resize(width()), listed_.resize(width());
    auto cis = candidates.cis.begin();
    for (Index j = 0; j < width(); ++j) {
      left_[j] = squares[columns_[j]];
      cis += kinds_[j] = cis != candidates.cis.end() && *cis == columns_[j];
    }
    wanted_ = total_ > 0 ? y : nullptr;
  }

  /// The vector whose products with `columns` the next step needs. Null at the end.
  const double* wanted() const { return wanted_; }
  const std::vector<int>& columns() const { return columns_; }
  Index width() const { return std::ssize(columns_); }

  void step(const double* products) {
    if (entering_ < 0) {
      with_residual_.assign(products, products + width());
    } else {
      enter(products);
    }
    entering_ = choose();
    wanted_ = entering_ < 0 ? nullptr : x_.col(columns_[entering_]);
  }

  StepwiseFit finish() {
    constexpr int response = -1;
    const auto product = [&](int a, int b) {
      return dot(a == response ? y_ : x_.col(a), b == response ? y_ : x_.col(b), x_.rows);
    };
    StepwiseFit result;
    if (!entered_.empty()) {
      auto best = ebic_.eliminate(LeastSquares(response, entered_, product), [&](int j) { return is_cis(j); });
      std::ranges::sort(best);
      const LeastSquares model(response, best, product);
      result.fit = {model.predictors(), model.coef()};
    }
    for (Index j = 0; j < width(); ++j) {
      if (listed_[j]) result.shortlist.push_back(columns_[j]);
    }
    return result;
  }

 private:
  bool is_cis(int column) const { return std::ranges::binary_search(candidates_.cis, column); }

  // Adds one Gram-Schmidt direction, known only by its products with the columns.
  void enter(const double* products) {
    std::vector<double> direction(products, products + width());
    for (const auto& earlier : directions_) axpy(-earlier[entering_], earlier.data(), direction.data(), width());
    const double inverse = 1 / std::sqrt(left_[entering_]), explained = with_residual_[entering_] * inverse;
    for (Index j = 0; j < width(); ++j) {
      direction[j] *= inverse;
      left_[j] -= direction[j] * direction[j];
      with_residual_[j] -= explained * direction[j];
    }
    residual_ -= explained * explained;
    directions_.push_back(std::move(direction));
    entered_.push_back(columns_[entering_]);
    ++used_[kinds_[entering_]];
  }

  Index choose() {
    if (entered_.size() >= ebic_.most_terms() || residual_ <= collinear * total_) return -1;
    EbicSelection::ByKind penalties, least, largest = {};
    std::array<Index, 2> leader = {-1, -1};
    for (const int kind : {0, 1}) {
      penalties[kind] = ebic_.penalty(kind, used_[kind] + 1, std::ssize(entered_) + 1);
      least[kind] = -residual_ * std::expm1(-shortlisted * penalties[kind] / ebic_.n);
    }
    for (Index j = 0; j < width(); ++j) {
      const double square = with_residual_[j] * with_residual_[j];
      if (square <= least[kinds_[j]] * left_[j] || left_[j] <= collinear * squares_[columns_[j]]) continue;
      listed_[j] = true;
      // The margin keeps rounding from choosing among copies.
      if (square / left_[j] > largest[kinds_[j]] * (1 + 1e-9)) {
        largest[kinds_[j]] = square / left_[j], leader[kinds_[j]] = j;
      }
    }
    Index best = -1;
    double best_gain = -std::numeric_limits<double>::infinity();
    for (const int kind : {0, 1}) {
      const double evidence = -ebic_.n * std::log(std::max(1 - largest[kind] / residual_, collinear));
      if (evidence > on_trial * penalties[kind] && evidence - penalties[kind] > best_gain) {
        best = leader[kind], best_gain = evidence - penalties[kind];
      }
    }
    failures_ = best_gain > 0 ? 0 : failures_ + 1;
    return failures_ > 3 ? -1 : best;
  }

  MatrixView x_;
  const double *y_, *wanted_;
  const Candidates& candidates_;
  std::span<const double> squares_;
  double residual_, total_;
  std::vector<int> columns_, entered_;
  EbicSelection ebic_;
  EbicSelection::ByKind used_ = {};
  std::vector<char> kinds_, listed_;
  std::vector<double> left_, with_residual_;  // Of each column, given those that entered.
  std::vector<std::vector<double>> directions_;
  Index entering_ = -1;
  int failures_ = 0;
};

// Walks over all columns keep in step, so that their products are one matrix product.
void walk_together(MatrixView x, std::vector<Walk*> walks) {
  Matrix wanted(x.rows, std::ssize(walks)), products(x.cols, std::ssize(walks));
  while (std::erase_if(walks, [](const Walk* walk) { return !walk->wanted(); }), !walks.empty()) {
    const Index count = std::ssize(walks);
    for (Index k = 0; k < count; ++k) std::copy_n(walks[k]->wanted(), x.rows, wanted.col(k));
    cross_product(x, wanted.view().columns(0, count), products.col(0), x.cols);
    for (Index k = 0; k < count; ++k) walks[k]->step(products.col(k));
  }
}

void walk_in_windows(MatrixView x, std::vector<Walk*> walks) {
  while (std::erase_if(walks, [](const Walk* walk) { return !walk->wanted(); }), !walks.empty()) {
    std::vector<WindowProducts> windows;
    for (const Walk* walk : walks) windows.push_back({walk->wanted(), walk->columns()});
    multiply_windows(x, windows);
    for (std::size_t k = 0; k < walks.size(); ++k) walks[k]->step(windows[k].products.data());
  }
}

}  // namespace

std::vector<StepwiseFit> fit_stepwise(MatrixView x, MatrixView y, Index covariates,
                                      std::span<const Candidates> candidates, const Context& context) {
  validate(x, y, candidates);
  require(covariates >= 0 && covariates < x.rows, "the covariates must be fewer than the rows");
  require(std::ranges::none_of(candidates, &Candidates::screen), "forward selection takes no screen");
  require_finite(y, "y");
  std::vector<double> squares(x.cols);
  for (Index j = 0; j < x.cols; ++j) squares[j] = dot(x.col(j), x.col(j), x.rows);
  require(std::isfinite(std::reduce(squares.begin(), squares.end())), "x must be finite");

  const Candidates all;
  std::vector<StepwiseFit> fits(y.cols);
  parallel_blocks(context, "Fitting", y.cols, 32, [&](Index first, Index count) {
    std::vector<Walk> walks;
    std::vector<Walk*> together, apart;
    walks.reserve(count);
    for (Index j = first; j < first + count; ++j) {
      const Candidates& own = candidates.empty() ? all : candidates[j];
      Walk& walk = walks.emplace_back(x, squares, y.col(j), own, covariates);
      (own.all_trans && x.cols > 0 ? together : apart).push_back(&walk);
    }
    if (!together.empty()) walk_together(x, together);
    walk_in_windows(x, apart);
    for (Index k = 0; k < count; ++k) fits[first + k] = walks[k].finish();
  });
  return fits;
}

}  // namespace locusnet
