#include "structure/joint_search.hpp"

#include <numeric>
#include <utility>

#include "runtime/parallel.hpp"
#include "structure/hotspots.hpp"

namespace locusnet {

JointSearch::JointSearch(Matrix& data, const SearchSpace& space, Index max_stored, Random& random,
                         const Context& context)
    : data_(data),
      space_(space),
      context_(context),
      random_(random),
      covariance_(data, data.cols() <= max_stored, context),
      scopes_(covariance_, space.genes),
      factor_fit_(data, covariance_, space_, context),
      factors_(factor_fit_.none()),
      dag_(empty_dag(space)),
      hotspot_values_(data.rows(), 0),
      hotspot_shared_(data.cols(), 0),
      removed_(data.rows(), 0) {}

// A full graph would mimic what the genes share with many weak edges, and with no graph a hub would pass for a factor.
// So factors and hotspots are proposed under a graph of strong edges only, and dropped again if the full graph makes
// them needless. Each loop only adds or only drops, and so ends by itself.
void JointSearch::find_shared(Index wanted, Index most, Index most_hotspots) {
  if (wanted == 0) most = 0;
  if (space_.pairs[trans_parent] == 0) most_hotspots = 0;
  if (most == 0 && most_hotspots == 0) return;
  improve(Effort::sketch);
  if (most > 0 && factor_fit_.has_dominant_pattern(random_)) try_dominant_factor(wanted, most);
  // A factor that is still missing would make chance hotspots, so the factors come first.
  while (add_factors(wanted, most) || add_hotspots(most_hotspots)) scopes_.forget(), improve(Effort::sketch);
  if (factors_.count() == 0 && hotspots_.empty()) return;
  settle();
  const auto drop_factors = [&] {
    return wanted < 0 && factors_.count() > 0 && (drop_weak_factors() || drop_local_factor());
  };
  while (drop_factors() || drop_hotspots()) continue;
  if (wanted < 0 && !drop_all_for_edges() && drop_factors_for_edges()) {
    while (drop_hotspots()) continue;
  }
}

const Dag& JointSearch::improve(Effort effort) {
  return dag_ = search_orders(scopes_, space_, factors_.count(), dag_, effort, random_, context_);
}

bool JointSearch::add_factors(Index wanted, Index most) {
  const Index count = factors_.count();
  if (count >= (wanted < 0 ? most : wanted)) return false;
  report(context_, "Finding hidden factors", count, 0);
  Factors trial = factor_fit_.extended(take_out(factor_fit_.none()), dag_, wanted, most, random_);
  const bool grew = trial.count() > count;
  take_out(grew ? factor_fit_.refined(std::move(trial), dag_) : std::move(trial));
  return grew;
}

// A very strong factor makes even the edges of a sketch, which then hide it. So it is also tried before any edge.
void JointSearch::try_dominant_factor(Index wanted, Index most) {
  Dag sketch = std::exchange(dag_, empty_dag(space_));
  take_out(factor_fit_.refined(
      factor_fit_.extended(factor_fit_.none(), dag_, std::max<Index>(wanted, 1), most, random_), dag_));
  scopes_.forget();
  if (improve(Effort::sketch).score + factors_.score < sketch.score) return;
  take_out(factor_fit_.none());
  scopes_.forget();
  dag_ = std::move(sketch);
}

// Lets the graph and the factors adapt to each other.
void JointSearch::settle() {
  improve(Effort::descend);
  if (factors_.count() == 0) return;
  take_out(factor_fit_.refined(take_out(factor_fit_.none()), dag_));
  improve(Effort::descend);
}

bool JointSearch::drop_weak_factors() {
  const Index count = factors_.count();
  take_out(factor_fit_.without_weak(take_out(factor_fit_.none()), dag_));
  if (factors_.count() == count) return false;
  settle();
  return true;
}

// A factor that mimics a hub or a module hides its edges, so it must beat them on the penalised likelihood.
// One that grows back when it is dropped is needed, whatever it looks like.
bool JointSearch::drop_local_factor() {
  const Dag dag = dag_;
  const Factors factors = take_out(factor_fit_.none());
  if (const auto suspect = factor_fit_.suspect(factors, dag_)) {
    take_out(factor_fit_.without(factors, suspect->direction));
    settle();
    const bool gone = factors_.share_of(factors.values * suspect->direction) < 0.5;
    if (gone && dag_.score + factors_.score < dag.score + factors.score + suspect->handicap) return true;
  }
  take_out(factors);
  dag_ = dag;
  return false;
}

// In a dense network, false factors and hotspots support one another, so that none can go alone. So all are tried
// against a graph with none. They go if it recovers half of the factors' gain, and beats them by a clear margin.
bool JointSearch::drop_all_for_edges() {
  if (factors_.count() < 2) return false;
  const Factors factors = take_out(factor_fit_.none());
  if (!factor_fit_.rest_on_few_genes(factors, dag_)) return take_out(factors), false;
  const Dag dag = dag_;
  const std::vector<int> hotspots = hotspots_;
  // Each hotspot took a sample from the likelihood.
  const double per_sample = (dag.score - space_.penalties(dag.parents, factors.count()).total()) / space_.samples;
  const double price = factors.count() * space_.genes * bic_penalty(space_.samples);
  const double gain = factor_fit_.without_weakest(factors, dag, factors.count()).second;
  const double score = dag.score + factors.score - price + std::ssize(hotspots) * (per_sample + 2.0 * space_.genes);
  set_hotspots({});
  scopes_.forget();
  improve(Effort::sketch);
  improve(Effort::descend);
  if (dag_.score - score < std::min(2 * price / 3, gain / 2)) return true;
  set_hotspots(hotspots);
  take_out(factors);
  scopes_.forget();
  dag_ = dag;
  return false;
}

// The targets of a noisy regulator, and theirs, look like a factor that no one gene carries. So the weakest factors
// must also beat the graph that takes their place. They go if it recovers half of their gain, and loses less than half
// the penalty of their loadings, which is what they paid to enter.
bool JointSearch::drop_factors_for_edges() {
  const Index before = factors_.count();
  for (Index step = 1; factors_.count() > 0; step *= 2) {
    const Dag dag = dag_;
    const Factors factors = take_out(factor_fit_.none());
    const Index count = std::min(step, factors.count());
    auto [others, gain] = factor_fit_.without_weakest(factors, dag_, count);
    const double price = count * space_.genes * bic_penalty(space_.samples);
    if ((doubtful_ = factor_fit_.rest_on_few_genes(factors, dag_))) {
      take_out(std::move(others));
      settle();
      const double loss = dag_.score + factors_.score + price - dag.score - factors.score;
      if (loss < std::min(price, gain) / 2) continue;
    }
    take_out(factors);
    dag_ = dag;
    break;
  }
  return factors_.count() < before;
}

bool JointSearch::add_hotspots(Index most) {
  const HotspotFit fit = {data_, covariance_, removed_, space_, dag_, context_};
  std::vector<int> more = fit.entering(most - std::ssize(hotspots_));
  if (more.empty()) return false;
  more.insert(more.begin(), hotspots_.begin(), hotspots_.end());
  set_hotspots(std::move(more));
  return true;
}

bool JointSearch::drop_hotspots() {
  const std::vector<int> gone = HotspotFit{data_, covariance_, removed_, space_, dag_, context_}.leaving(hotspots_);
  if (gone.empty()) return false;
  std::vector<int> kept = hotspots_;
  std::erase_if(kept, [&](int variant) { return std::ranges::count(gone, variant); });
  set_hotspots(std::move(kept));
  scopes_.forget();
  settle();
  return true;
}

void JointSearch::set_hotspots(std::vector<int> hotspots) {
  space_.samples += static_cast<double>(std::ssize(hotspots_) - std::ssize(hotspots));
  hotspots_ = std::move(hotspots);
  hotspot_values_ = basis_of(data_, hotspots_) * std::sqrt(data_.rows);
  hotspot_shared_ = covariances(data_, hotspot_values_, context_);
  for (auto& parents : dag_.parents)
    std::erase_if(parents, [&](int parent) { return std::ranges::count(hotspots_, parent); });
  take_out(factor_fit_.clear_of(factors_, hotspots_));
}

// Makes the covariance conditional on the hotspots and these factors. Returns the factors that it was conditional on.
Factors JointSearch::take_out(Factors factors) {
  const Index count = std::ssize(hotspots_) + factors.count();
  Eigen::MatrixXd shared(data_.cols, count);
  removed_.resize(data_.rows, count);
  if (count > 0) removed_ << hotspot_values_, factors.values, shared << hotspot_shared_, factors.shared;
  covariance_.condition_on({removed_.data(), data_.rows, count}, {shared.data(), data_.cols, count}, context_);
  return std::exchange(factors_, std::move(factors));
}

Dag JointSearch::rival() {
  const Knowledge nothing({}, space_.genes);
  SearchSpace variants = {space_.genes, space_.samples, nothing, space_.cis, space_.pairs};
  variants.pairs[gene_parent] = 0;
  const SearchSpace genes = space_.among_genes(space_.samples);
  const Index factors = factors_.count();

  const auto eqtls =
      search_orders(scopes_, variants, factors, empty_dag(variants), Effort::parents, random_, context_).parents;
  std::vector<Effects> effects(space_.genes);
  parallel_blocks(context_, "", space_.genes, 256, [&](Index first, Index size) {
    for (int gene = static_cast<int>(first); gene < first + size; ++gene) {
      const LeastSquares model(gene, eqtls[gene], std::cref(covariance_));
      effects[gene] = {model.predictors(), model.coef()};
    }
  });
  covariance_.subtract(effects, context_);
  scopes_.forget();

  Dag dag = empty_dag(genes);
  dag.order = dag_.order;
  dag = search_orders(scopes_, genes, factors, std::move(dag), Effort::descend, random_, context_);

  // Scored like the propagating model: for all its parents together.
  const Penalties penalties = variants.penalties(eqtls, factors);
  dag.score += penalties.total();
  for (int gene = 0; gene < space_.genes; ++gene) {
    dag.score -= penalties.misfit(1, std::ssize(dag.parents[gene]));
    std::ranges::copy(eqtls[gene], std::back_inserter(dag.parents[gene]));
    dag.score += penalties.misfit(1, std::ssize(dag.parents[gene]));
  }
  return dag;
}

}  // namespace locusnet
