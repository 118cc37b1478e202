#include "covariance/mssl_steps.hpp"

#include "covariance/neighbours.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/eigendecomposition.hpp"
#include "runtime/parallel.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

constexpr std::size_t most_entrants = 32;  // For one gene in one scan.
constexpr double eager_odds = 50;

double log_determinant_of(MatrixView precision) {
  Matrix copy = copy_of(precision);
  return log_determinant(copy).value_or(-INFINITY);
}

// A slab's weight: the mode under a Beta(1, prior) prior. The floor keeps the slab within reach of a first entry.
double share_of(double in_slab, double entries, double prior) {
  return std::clamp(in_slab / std::max(entries + prior - 1, 1.0), std::min(1e-3, 1 / std::max(entries, 1.0)), 0.999);
}

}  // namespace

MsslSteps::MsslSteps(MatrixView variants, MatrixView genes, const MsslOptions& options, const Context& context)
    : variants_(variants),
      genes_(genes),
      options_(options),
      context_(context),
      n_(static_cast<double>(genes.rows - options.covariates)),
      residuals_(genes.rows, genes.cols),
      covariance_(genes.cols, genes.cols) {
  for (Index s = 0; s < variants.cols; ++s) squares_.push_back(dot(variants.col(s), variants.col(s), variants.rows));
  move_to(cold_start());
}

MsslMode MsslSteps::cold_start() const { return {std::vector<std::vector<MsslMode::Term>>(genes_.cols), nullptr}; }

void MsslSteps::move_to(const MsslMode& mode) {
  mode_ = mode;
  Combination<double> sum;
  for (Index gene = 0; gene < genes_.cols; ++gene) {
    for (const auto& [variant, effect] : mode_.terms[gene]) sum.add(-effect, variants_.col(variant));
    sum.evaluate(genes_.col(gene), residuals_.col(gene), genes_.rows);
  }
  covariance_known_ = false;
}

// The residuals times the gene's column of the precision matrix. Its product with a variant is the likelihood's slope.
void MsslSteps::weigh_residuals(Index gene, double* weighted) const {
  Combination<double> sum;
  for (Index other = 0; other < genes_.cols; ++other) {
    if (const double entry = mode_.precision(other, gene)) sum.add(entry, residuals_.col(other));
  }
  sum.evaluate(nullptr, weighted, genes_.rows);
}

// One pass of coordinate ascent over the listed terms, which drops those that end at zero. Returns the largest change.
double MsslSteps::sweep(const SpikeSlab& prior) {
  const Index rows = genes_.rows;
  std::vector<double> weighted(rows);
  Combination<double> sum;
  double largest = 0;
  for (Index gene = 0; gene < genes_.cols; ++gene) {
    if (mode_.terms[gene].empty()) continue;
    const double own = mode_.precision(gene, gene);
    weigh_residuals(gene, weighted.data());
    for (auto& [variant, effect] : mode_.terms[gene]) {
      const double *column = variants_.col(variant), curvature = own * squares_[variant];
      const double pull = curvature * effect + dot(column, weighted.data(), rows);
      const double next = options_.published ? prior.published(pull, curvature, effect) : prior.best(pull, curvature);
      const double fall = std::exchange(effect, next) - next;
      if (fall == 0) continue;
      axpy(own * fall, column, weighted.data(), rows);
      sum.add(fall, column);
      largest = std::max(largest, std::abs(fall) * std::sqrt(curvature / n_));
    }
    sum.evaluate(residuals_.col(gene), residuals_.col(gene), rows);
    std::erase_if(mode_.terms[gene], [](const auto& term) { return term.effect == 0; });
  }
  covariance_known_ &= largest == 0;
  effects_moved_ = std::max(effects_moved_, largest);
  return largest;
}

// Lists the entries that would leave zero, strongest first, so that the order of the variants has no say.
bool MsslSteps::admit(const SpikeSlab& prior) {
  constexpr Index breadth = 32, depth = 1024;
  parallel_blocks(context_, "", genes_.cols, breadth, [&](Index first_gene, Index width) {
    Matrix weighted(genes_.rows, width), pulls(depth, width);
    std::vector<std::vector<std::pair<double, int>>> found(width);
    for (Index k = 0; k < width; ++k) weigh_residuals(first_gene + k, weighted.col(k));
    for (Index first = 0; first < variants_.cols; first += depth) {
      const Index size = std::min(depth, variants_.cols - first);
      cross_product(variants_.columns(first, size), weighted.view(), pulls.col(0), depth);
      const double fewest = *std::min_element(&squares_[first], &squares_[first] + size);
      for (Index k = 0; k < width; ++k) {
        const double own = mode_.precision(first_gene + k, first_gene + k), least = prior.least_pull(own * fewest);
        for (Index s = 0; s < size; ++s) {
          const double pull = std::abs(pulls(s, k)), curvature = own * squares_[first + s];
          if (pull <= least) continue;
          const double next = options_.published ? prior.published(pull, curvature, 0) : prior.best(pull, curvature);
          if (next > 0) found[k].emplace_back(-std::round(1e8 * pull / std::sqrt(curvature)), first + s);
        }
      }
    }
    for (Index k = 0; k < width; ++k) {
      auto& terms = mode_.terms[first_gene + k];
      const std::size_t most = terms.size() + most_entrants;
      std::ranges::sort(found[k]);
      for (const auto& [strength, variant] : found[k]) {
        if (terms.size() == most) break;
        if (std::ranges::count(terms, variant, &MsslMode::Term::variant) == 0) terms.push_back({variant, 0});
      }
    }
  });
  return sweep(prior) > options_.tolerance;
}

void MsslSteps::update_effect_share(double spike) {
  const double entries = static_cast<double>(variants_.cols * genes_.cols);
  for (int round = 0; round < 100; ++round) {
    const SpikeSlab prior = effect_prior(spike);
    const double at_zero = prior.slab_probability(0);
    double in_slab = entries * at_zero;
    for (const auto& terms : mode_.terms) {
      for (const auto& term : terms) in_slab += prior.slab_probability(term.effect) - at_zero;
    }
    const double before = std::exchange(mode_.effect_share, share_of(in_slab, entries, entries));
    if (std::abs(mode_.effect_share - before) <= options_.tolerance * before) return;
  }
}

bool MsslSteps::fit_effects(double spike) {
  for (int sweeps = 0, scans = 0; scans < options_.max_iterations; ++scans) {
    for (double change = INFINITY; change > options_.tolerance; update_effect_share(spike)) {
      if (++sweeps > 10 * options_.max_iterations) return false;
      report(context_, "", 0, 0);
      change = sweep(effect_prior(spike));
    }
    if (!admit(effect_prior(spike))) return true;
  }
  return false;
}

MatrixView MsslSteps::covariance() {
  if (!std::exchange(covariance_known_, true))
    gram(residuals_.view(), covariance_.col(0), genes_.cols, 1 / n_, context_);
  return covariance_;
}

std::shared_ptr<const GlassoFit> MsslSteps::solve_graph(Matrix& penalties) {
  for (Index j = 0; j < genes_.cols; ++j) penalties(j, j) = options_.edges.slab / n_;
  const Context quiet{context_.threads, [&](auto...) { report(context_, "", 0, 0); }};
  return std::make_shared<const GlassoFit>(graphical_lasso(
      covariance(), {.matrix = penalties}, {.tolerance = options_.tolerance / 10}, mode_.graph.get(), quiet));
}

void MsslSteps::propose_effects(double spike) {
  const SpikeSlab eager(options_.effects.slab, spike, std::min(eager_odds * mode_.effect_share, 0.5));
  for (int scan = 0; scan < 3; ++scan) {
    admit(eager);
    for (int pass = 0; pass < 5; ++pass) sweep(eager);
  }
}

void MsslSteps::propose_edges(double spike) {
  const Index p = genes_.cols;
  Matrix penalties(p, p, spike / n_);
  const double penalty = -2 * std::log(edge_prior(spike).slab_probability(0));
  for (const auto& [i, j] : neighbours_at_penalty(covariance(), n_, penalty, context_)) {
    penalties(i, j) = penalties(j, i) = options_.edges.slab / n_;
  }
  mode_.graph = solve_graph(penalties);
}

// One step of EM: the slab's weight, and then a graphical lasso with the prior's slopes. Returns the largest change.
double MsslSteps::edge_step(double spike) {
  const Index p = genes_.cols;
  const SpikeSlab prior = edge_prior(spike);
  const double pairs = p * (p - 1) / 2.0, at_zero = prior.slab_probability(0), slope_at_zero = prior.slope(0);
  double in_slab = 0;
  Matrix penalties(p, p);
  for (Index j = 0; j < p; ++j) {
    for (Index i = 0; i < j; ++i) {
      const double entry = mode_.precision(i, j);
      in_slab += entry == 0 ? at_zero : prior.slab_probability(entry);
      penalties(i, j) = penalties(j, i) = (entry == 0 ? slope_at_zero : prior.slope(entry)) / n_;
    }
  }
  const double share = std::exchange(mode_.edge_share, share_of(in_slab, pairs, static_cast<double>(p)));
  auto next = solve_graph(penalties);
  double largest = std::abs(mode_.edge_share - share);
  for (Index j = 0; j < p; ++j) {
    for (Index i = 0; i <= j; ++i) {
      const double change = std::abs(next->precision(i, j) - mode_.precision(i, j));
      if (change > 0) largest = std::max(largest, change / std::sqrt(next->precision(i, i) * next->precision(j, j)));
    }
  }
  mode_.graph = std::move(next);
  return largest;
}

void MsslSteps::fit_edges(double spike) {
  for (int round = 0; round < options_.max_iterations; ++round) {
    if (edge_step(spike) <= options_.tolerance) return;
  }
}

bool MsslSteps::alternate(Rungs rungs, bool guarded) {
  for (int round = 0; round < options_.max_iterations; ++round) {
    effects_moved_ = 0;
    const bool settled = fit_effects(rungs.effects);
    if (guarded && effects_moved_ > options_.tolerance && !stable()) return false;
    if (std::max(edge_step(rungs.edges), effects_moved_) <= options_.tolerance) return settled;
  }
  return false;
}

bool MsslSteps::stable() {
  const Eigendecomposition eigen(covariance(), false);
  return eigen.values.back() <= 10 * n_ * eigen.values.front();
}

double MsslSteps::log_posterior(Rungs rungs) {
  const Index p = genes_.cols;
  const SpikeSlab effects = effect_prior(rungs.effects), edges = edge_prior(rungs.edges);
  const double entries = static_cast<double>(variants_.cols * p), no_effect = effects.log_density(0),
               no_edge = edges.log_density(0);
  double total =
      entries * no_effect + (entries - 1) * std::log1p(-mode_.effect_share) + (p - 1) * std::log1p(-mode_.edge_share);
  if (mode_.graph) total += n_ / 2 * log_determinant_of(mode_.graph->precision);
  const MatrixView s = covariance();
  for (Index j = 0; j < p; ++j) {
    for (const auto& term : mode_.terms[j]) total += effects.log_density(term.effect) - no_effect;
    for (Index i = 0; i < j; ++i) {
      const double entry = mode_.precision(i, j);
      total += entry == 0 ? no_edge : edges.log_density(entry) - n_ * s(i, j) * entry;
    }
    total -= (n_ * s(j, j) + options_.edges.slab) / 2 * mode_.precision(j, j);
  }
  return total;
}

}  // namespace locusnet
