// The polygenic term is integrated out, so the rows are independent and each effect is drawn by one dot product.
#include <array>

#include "locusnet/prediction.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "sampling/choice.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

// Each prior is uniform over a grid of so many points.
constexpr int levels = 32;
constexpr double most_loci = 300;

double quantile(Index level) { return (level + 0.5) / levels; }
double variance_share(Index level) { return quantile(level) * quantile(level) * quantile(level); }

class Sampler {
 public:
  // The response has variance 1 about the fixed effects.
  Sampler(const MixedModel& model, MatrixView markers, std::vector<double> response, const MixtureOptions& options)
      : model_(model),
        markers_(markers),
        rows_(markers.rows),
        all_markers_(static_cast<double>(std::max(options.markers, markers.cols))),
        random_(options.seed, 0),
        weights_(rows_, levels),
        lengths_(levels, model.fixed.cols + markers.cols),
        effects_(lengths_.cols()),
        left_(std::move(response)),
        pull_(rows_),
        pull_sums_(rows_) {
    for (Index level = 0; level < levels; ++level) {
      const double share = variance_share(level);
      for (Index i = 0; i < rows_; ++i) {
        // Relative to the residual, so that rows of eigenvalue 0 count only through their cross-products.
        const double variance = 1 + share / (1 - share) * model.eigenvalues[i];
        weights_(i, level) = 1 / variance, log_dets_[level] += std::log(variance);
      }
    }
    std::vector<double> squares(rows_);
    for (Index j = 0; j < lengths_.cols(); ++j) {
      std::transform(column(j), column(j) + rows_, squares.begin(), [](double x) { return x * x; });
      cross_product(weights_.view(), as_column(squares), lengths_.col(j), levels);
    }
    draw_sparsity();
  }

  void sweep(MixtureFit* sums) {
    draw_variances();
    const double log_odds = std::log(chance_ / (1 - chance_));
    for (Index j = 0; j < lengths_.cols(); ++j) {
      const double length = lengths_(level_, j);
      const Index marker = j - model_.fixed.cols;
      const double score = (dot(column(j), pull_.data(), rows_) + length * effects_[j]) / residual_;
      const double variance = 1 / (length / residual_ + (marker < 0 ? 0 : 1 / slab_)), mean = score * variance;
      const double chance =
          marker < 0 ? 1 : 1 / (1 + std::sqrt(slab_ / variance) * std::exp(-log_odds - score * mean / 2));
      // The noise takes the mean's sign, so that the chain is the same whichever allele is counted. The
      // intercept's starts at 0, where rounding must not decide the sign.
      const bool acts = random_.uniform() < chance;
      const double spread = std::sqrt(variance);
      set(j, acts ? mean + std::copysign(spread, mean + 1e-9 * spread) * random_.normal() : 0);
      if (sums && marker >= 0) {
        sums->effects[marker] += chance * mean, sums->squares[marker] += chance * (mean * mean + variance);
      }
    }
    draw_sparsity();
    if (!sums) return;
    const double share = variance_share(level_);
    sums->residual += residual_, sums->polygenic += residual_ * share / (1 - share);
    axpy(1, pull_.data(), pull_sums_.data(), rows_);
    pull_squares_ += dot(pull_.data(), pull_.data(), rows_);
    polygenic_spread_ += residual_ * (rows_ - std::reduce(weights_.col(level_), weights_.col(level_ + 1)));
  }

  /// The posterior variances of the fitted values, summed. Given the effects, their mean is the response less `pull_`.
  double spread(int sweeps) const {
    return (polygenic_spread_ + pull_squares_ - dot(pull_sums_.data(), pull_sums_.data(), rows_) / sweeps) / sweeps;
  }

 private:
  const double* column(Index j) const {
    return j < model_.fixed.cols ? model_.fixed.col(j) : markers_.col(j - model_.fixed.cols);
  }

  void set(Index j, double effect) {
    if (effect == effects_[j]) return;
    axpy(effects_[j] - effect, column(j), left_.data(), rows_);
    effects_[j] = effect;
    weigh();
  }

  void weigh() { std::transform(left_.begin(), left_.end(), weights_.col(level_), pull_.begin(), std::multiplies()); }

  // The polygenic share with the residual variance integrated out, and then that.
  void draw_variances() {
    std::ranges::transform(left_, pull_.begin(), [](double x) { return x * x; });
    std::array<double, levels> squares;
    choice_.clear();
    for (Index level = 0; level < levels; ++level) {
      squares[level] = dot(pull_.data(), weights_.col(level), rows_) + 1e-3;  // Even a perfect fit keeps some noise.
      // Half of the prior is on the lowest share, which is as good as none.
      const double prior = level == 0 ? std::log(levels - 1.0) : 0;
      choice_.add(prior - (log_dets_[level] + model_.samples * std::log(squares[level])) / 2);
    }
    level_ = choice_.draw(0, random_);
    residual_ = squares[level_] / 2 / random_.gamma(model_.samples / 2.0);
    weigh();
  }

  // The expected number of loci, and the variance that they explain together.
  void draw_sparsity() {
    const auto effects = std::span(effects_).subspan(model_.fixed.cols);
    const auto count = static_cast<double>(std::ssize(effects) - std::ranges::count(effects, 0.0));
    const double squares = dot(effects.data(), effects.data(), std::ssize(effects));
    const double most = std::min(most_loci, all_markers_ / 2);
    const auto loci = [&](Index level) { return std::min(std::pow(most, quantile(level)), all_markers_ / 2); };
    choice_.clear();
    for (Index k = 0; k < levels; ++k) {
      const double expected = loci(k), chance = expected / all_markers_;
      const double of_count = count * std::log(chance) + (all_markers_ - count) * std::log1p(-chance);
      for (Index s = 0; s < levels; ++s) {
        const double slab = variance_share(s) / expected;
        choice_.add(of_count - (count * std::log(slab) + squares / slab) / 2);
      }
    }
    const Index chosen = choice_.draw(0, random_);
    chance_ = loci(chosen / levels) / all_markers_, slab_ = variance_share(chosen % levels) / loci(chosen / levels);
  }

  const MixedModel& model_;
  MatrixView markers_;
  Index rows_;
  double all_markers_;
  Random random_;
  sampling::Choice choice_;
  Matrix weights_, lengths_;  // At each level: of the rows, and the columns' weighted sums of squares.
  std::array<double, levels> log_dets_ = {};
  std::vector<double> effects_, left_, pull_, pull_sums_;
  Index level_ = 0;
  double pull_squares_ = 0, polygenic_spread_ = 0;
  double residual_ = 1, chance_ = 0, slab_ = 1;
};

}  // namespace

MixtureFit sparse_mixed_model(const MixedModel& model, MatrixView markers, std::span<const double> response,
                              const MixtureOptions& options, const Context& context) {
  require_model(model, response);
  require_rows(markers, std::ssize(response), "the markers"), require_finite(markers, "the markers");
  require(markers.cols > 0 && options.burn_in >= 0 && options.sweeps > 0, "there must be a marker and a sweep");
  const Index n = markers.rows;
  Matrix left = copy_of(as_column(response));
  if (model.fixed.cols > 0) {
    Matrix products = transposed_times(model.fixed, model.fixed), coef = transposed_times(model.fixed, left);
    require(solve_definite(products, coef.col(0)), "a fixed effect is redundant");
    axpy(-1, times(model.fixed, coef).col(0), left.col(0), n);
  }
  const double variance = dot(left.col(0), left.col(0), n) / (model.samples - model.fixed.cols);
  MixtureFit fit{std::vector<double>(markers.cols), std::vector<double>(markers.cols)};
  if (!(variance > 0)) return fit;
  scale(left.col(0), n, 1 / std::sqrt(variance));

  Sampler sampler(model, markers, {left.col(0), left.col(1)}, options);
  for (int sweep = -options.burn_in; sweep < options.sweeps; ++sweep) {
    report(context, "Sampling", sweep + options.burn_in, options.sweeps + options.burn_in);
    sampler.sweep(sweep < 0 ? nullptr : &fit);
  }
  fit.parameters = std::max(sampler.spread(options.sweeps) * options.sweeps / fit.residual - model.fixed.cols, 0.0);
  scale(fit.effects.data(), markers.cols, std::sqrt(variance) / options.sweeps);
  scale(fit.squares.data(), markers.cols, variance / options.sweeps);
  fit.polygenic *= variance / options.sweeps, fit.residual *= variance / options.sweeps;
  return fit;
}

}  // namespace locusnet
