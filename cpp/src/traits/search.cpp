// The best parents of each trait: stepwise choice within an order, and the best order.
#include <limits>
#include <numeric>

#include "locusnet/ebic.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "structure/exact_order.hpp"
#include "structure/reorder.hpp"
#include "traits/lines.hpp"

namespace locusnet {
namespace {

constexpr Index most_exact = 12, most_trait_parents = 256;
constexpr double barred = std::numeric_limits<double>::infinity();

// Among many traits, the BIC alone lets chance join a share of all pairs. At the floor about one pair is joined.
double trait_penalty(Index lines, Index traits, double gamma) {
  const double pairs = traits * (traits - 1.0) / 2;
  return std::max(bic_penalty(lines), std::min(2 * gamma, 1.0) * search_term_penalty(pairs / 4));
}

// What the markers that pay their penalty on a trait's own lines add to it, in every line. `table` has the traits and
// then the markers.
std::vector<double> clear_effects(MatrixView table, const TraitData& data, int trait, const TraitOptions& options) {
  const Index traits = data.traits.cols, width = table.cols;
  const std::vector<int> rows = rows_with_values(table.columns(trait, 1));
  std::vector<double> sum(table.rows);
  if (std::ssize(rows) < fewest_lines || std::ssize(rows) == table.rows) return sum;
  const Matrix basis = covariate_basis(take_rows(data.covariates, rows));
  const Index lines = basis.rows() - basis.cols() + 1;
  const Adjusted own = adjust(as_table(table), basis, rows);
  if (lines < fewest_lines || own.scale[trait] == 0) return sum;

  const Penalties penalties(static_cast<double>(lines), lines / 2 - 1);
  std::vector<double> factors(width, penalties.factor_of(marker_penalty(lines, options.markers, options.gamma)));
  std::fill_n(factors.begin(), traits, penalties.factor_of(trait_penalty(lines, traits, options.gamma)));
  factors[trait] = 0;
  std::vector<double> diagonal;
  for (const double unit : own.scale) diagonal.push_back(unit > 0 ? basis.rows() : 0);
  Matrix products(width, width);
  PartialCovariance fit;
  fit.reset(products, diagonal.data(), trait, width,
            [&](int v) { cross_product(own.values.view(), own.values.view().columns(v, 1), products.col(v), width); });
  // Some markers show only once other traits are held fixed.
  for (const bool with_traits : {false, true}) {
    ParentSteps().run(
        fit, fit.size(), factors.data(), penalties, [&](int v) { return with_traits || v >= traits; }, [](int) {});
  }
  for (Index k = fit.size(); k-- > 0;) {
    if (fit.predictors()[k] < traits) fit.drop(k);
  }
  for (Index k = 0; k < fit.size(); ++k) {
    const int marker = fit.predictors()[k];
    axpy(fit.coef(k) * own.scale[trait] / own.scale[marker], table.col(marker), sum.data(), table.rows);
  }
  return sum;
}

// The imputation shrinks all markers' effects, and strongly where they outnumber a trait's lines. That would dilute the
// trait's real loci, so it is given only what those leave.
CompletedTraits completed_about_loci(const TraitData& data, const TraitOptions& options, const Context& context) {
  const Index n = data.traits.rows, traits = data.traits.cols;
  const Matrix table = side_by_side(data.traits, data.markers);
  Matrix clear(n, traits), rest = copy_of(data.traits);
  parallel_for(context, "", traits, [&](Index t) {
    std::ranges::copy(clear_effects(table, data, static_cast<int>(t), options), clear.col(t));
    axpy(-1, clear.col(t), rest.col(t), n);
  });
  CompletedTraits completed = complete_traits({data.markers, rest, data.covariates}, context);
  axpy(1, clear.col(0), completed.values.col(0), n * traits);
  return completed;
}

// The correlations of the traits and then the markers, on lines that all have some trait.
Matrix correlations(const TraitData& data, MatrixView basis, const TraitOptions& options, const Context& context) {
  const Index n = basis.rows, traits = data.traits.cols;
  const CompletedTraits completed = completed_about_loci(data, options, context);
  const Matrix both = side_by_side(completed.values, data.markers);
  const Adjusted adjusted = adjust(as_table(both), basis);
  Matrix result = correlation(adjusted.values, context);
  for (Index j = 0; j < traits; ++j) {
    for (Index i = 0; i < traits; ++i) {
      if (const double unit = adjusted.scale[i] * adjusted.scale[j]; unit > 0) {
        result(i, j) += completed.uncertainty(i, j) / (unit * n);
      }
    }
  }
  return result;
}

// Column t holds the penalty of each variable as a parent of trait t.
Matrix arc_penalties(MatrixView traits, MatrixView covariance, Index covariates, const TraitOptions& options) {
  const std::vector<int>& tiers = options.tiers;
  Matrix penalties(covariance.rows, traits.cols);
  const auto n = static_cast<double>(traits.rows - covariates);
  const auto penalty = [&](Index source, Index target, bool from_marker) {
    Index lines = -covariates;
    for (Index i = 0; i < traits.rows; ++i) lines += !std::isnan(traits(i, source)) && !std::isnan(traits(i, target));
    if (lines < fewest_lines || covariance(target, target) == 0) return barred;
    const double nominal = from_marker ? marker_penalty(lines, options.markers, options.gamma)
                                       : trait_penalty(lines, traits.cols, options.gamma);
    // Imputed values repeat what the observed ones say, and so multiply chance gains by n / lines.
    return nominal * n / lines;
  };
  for (Index t = 0; t < traits.cols; ++t) {
    std::fill(penalties.col(t) + traits.cols, penalties.col(t) + penalties.rows(), penalty(t, t, true));
    for (Index s = 0; s < traits.cols; ++s) {
      const bool backwards = !tiers.empty() && tiers[t] >= 0 && tiers[s] > tiers[t];
      penalties(s, t) = s == t || backwards ? barred : penalty(s, t, false);
    }
  }
  return penalties;
}

class Search {
 public:
  Search(MatrixView covariance, MatrixView costs, Index samples)
      : covariance_(covariance),
        costs_(costs),
        diagonal_(diagonal_of(covariance)),
        traits_(static_cast<int>(costs.cols)),
        penalties_(static_cast<double>(samples), std::min(samples / 2 - 1, most_trait_parents)) {}

  std::vector<std::vector<int>> run(std::uint64_t seed, const Context& context) {
    std::vector<std::vector<int>> children(traits_), parents(traits_);
    for (int t = 0; t < traits_; ++t) {
      parent_sets_.push_back(parent_set_of(t));
      for (int s = 0; s < traits_; ++s) {
        if (costs_(s, t) < barred) children[s].push_back(t);
      }
    }
    // Only traits that could lie on one cycle need an order.
    block_ = strong_components(children);
    position_.assign(traits_, 0);
    std::vector<std::vector<int>> blocks(traits_);
    for (int t = 0; t < traits_; ++t) blocks[block_[t]].push_back(t);
    if (std::ranges::all_of(blocks, [](const auto& block) { return std::ssize(block) <= most_exact; })) {
      for (const auto& block : blocks) order_exactly(block, context);
    } else {
      order_locally(seed, context);
    }

    for (int t = 0; t < traits_; ++t) {
      const auto allowed = [&](int v) { return v >= traits_ || block_[v] != block_[t] || position_[v] < position_[t]; };
      choose(t, allowed);
      parents[t] = workspace_.model.predictors();
      std::ranges::sort(parents[t]);
    }
    return parents;
  }

 private:
  // Leaves the stepwise choice among all allowed variables in the workspace.
  template <class Allowed>
  void choose(int trait, Allowed allowed) {
    penalty_factors_.resize(costs_.rows);
    for (int v = 0; v < costs_.rows; ++v) {
      penalty_factors_[v] = allowed(v) ? std::exp(-costs_(v, trait) / penalties_.samples()) : 0;
    }
    workspace_.model.reset(covariance_, diagonal_.data(), trait);
    workspace_.steps.run(
        workspace_.model, 0, penalty_factors_.data(), penalties_, [](int) { return true; }, [](int) {});
  }

  // Orders are compared on a short list: the variables that matter most if the trait comes first, or last.
  ParentSet parent_set_of(int trait) {
    std::vector<int> list;
    for (int v = 0; v < costs_.rows; ++v) {
      if (costs_(v, trait) < barred) list.push_back(v);
    }
    if (std::ssize(list) > ParentSet::most_candidates) {
      std::vector<double> merit(costs_.rows, 0);
      for (const bool last : {false, true}) {
        choose(trait, [&](int v) { return last || v >= traits_; });
        const PartialCovariance& model = workspace_.model;
        for (const int v : list) {
          if (!model.is_free(v)) continue;
          const double r2 = std::pow(model.covariances()[v], 2) / (model.variances()[v] * model.residual());
          merit[v] = std::max(merit[v], penalties_.samples() * r2 / costs_(v, trait));
        }
        for (const int v : model.predictors()) merit[v] = barred;
      }
      std::ranges::sort(list, {}, [&](int v) { return std::pair(-merit[v], v); });
      list.resize(ParentSet::most_candidates);
      std::ranges::sort(list);
    }
    std::vector<double> costs;
    for (const int v : list) costs.push_back(costs_(v, trait));
    return {covariance_, trait, std::move(list), std::move(costs), 0, 0, penalties_, workspace_};
  }

  void order_exactly(const std::vector<int>& block, const Context& context) {
    if (block.size() < 2) return;
    const BestOrder best = best_order(static_cast<int>(block.size()), [&](int node, NodeSet before) {
      if (node == 0) report(context, "", 0, 0);
      ParentSet& parent_set = parent_sets_[block[node]];
      Mask allowed = ~Mask{0};
      for (std::size_t i = 0; i < parent_set.candidates().size() && parent_set.candidates()[i] < traits_; ++i) {
        const auto found = std::ranges::find(block, parent_set.candidates()[i]);
        if (found != block.end() && !(before >> (found - block.begin()) & 1)) allowed ^= Mask{1} << i;
      }
      return parent_set.choose(allowed, workspace_).score;
    });
    for (int position = 0; position < std::ssize(block); ++position) position_[block[best.order[position]]] = position;
  }

  void order_locally(std::uint64_t seed, const Context& context) {
    std::vector<int> order(traits_);
    std::iota(order.begin(), order.end(), 0);
    const auto rivals = [&](int t) { return std::count(costs_.col(t), costs_.col(t) + traits_, barred); };
    std::ranges::stable_sort(order, std::greater(), rivals);  // Earlier tiers first.
    const Knowledge none({}, traits_);
    Random random(seed, 0);
    Reorder reorder(parent_sets_, order, none, random, context);
    reorder.descend();
    for (int round = 0; round < 3; ++round) reorder.shake(), reorder.descend();
    order = reorder.order();
    for (int position = 0; position < traits_; ++position) position_[order[position]] = position;
  }

  MatrixView covariance_, costs_;
  std::vector<double> diagonal_, penalty_factors_;
  int traits_;
  Penalties penalties_;
  std::vector<ParentSet> parent_sets_;
  std::vector<int> block_, position_;
  ParentSet::Workspace workspace_;
};

}  // namespace

double marker_penalty(Index lines, Index markers, double gamma) {
  require(markers >= 0 && gamma >= 0, "the markers and gamma must not be negative");
  return lines < fewest_lines ? barred : fixed_floor_term_penalty(lines, markers, gamma);
}

std::vector<std::vector<int>> search_parents(const TraitData& data, std::span<const int> selected,
                                             const TraitOptions& options, const Context& context) {
  require_aligned(data), require_options(options, data);
  const Index count = data.traits.cols;
  const std::vector<int> rows = rows_with_values(data.traits);
  if (std::ssize(rows) < fewest_lines) return std::vector<std::vector<int>>(count);

  const Matrix traits = take_rows(data.traits, rows), covariates = take_rows(data.covariates, rows);
  Matrix markers(std::ssize(rows), std::ssize(selected));
  for (Index j = 0; j < markers.cols(); ++j) {
    require(selected[j] >= count && selected[j] < count + data.markers.cols, "a selected variable is not a marker");
    for (Index i = 0; i < markers.rows(); ++i) markers(i, j) = data.markers(rows[i], selected[j] - count);
  }
  const Matrix basis = covariate_basis(covariates);
  const Index df_used = basis.cols() - 1;
  if (basis.rows() - df_used < fewest_lines) return std::vector<std::vector<int>>(count);
  TraitOptions settled = options;
  settled.markers = std::max(options.markers, data.markers.cols);
  const Matrix covariance = correlations({markers, traits, covariates}, basis, settled, context);
  const Matrix costs = arc_penalties(traits, covariance, df_used, settled);

  auto parents = Search(covariance, costs, basis.rows() - df_used).run(options.seed, context);
  for (auto& own : parents) {
    for (int& parent : own) parent = parent < count ? parent : selected[parent - count];
    std::ranges::sort(own);
  }
  return parents;
}

}  // namespace locusnet
