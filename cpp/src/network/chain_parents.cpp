// Redraws a gene's parents, one at a time, among its candidates.
#include <numeric>

#include "network/chain.hpp"

namespace locusnet {
namespace {

constexpr int turns = 3;            // A candidate that is not warm is tried at one visit in so many.
constexpr double tied_share = 0.8;  // The chance that a marker's effect is in the proportion that others show.
constexpr double warm_chance = 0.003;
constexpr double most_doubt = 0.2;  // The regulators that another draw would change, on average, if they are clear.
constexpr double least_chi2 = 1.5;  // A new parent that gains less is passed over.
// In log odds: an option this far below the best is never drawn, and no prior lifts one by more than the second.
constexpr double hopeless = 15, most_log_prior = 3;

}  // namespace

// Fills `variables_`, with the parents first, and `markers_` with the index there of each gene's marker.
void EdgeChain::list_candidates(int gene, bool all) {
  variables_.clear(), markers_.clear();
  const auto list = [&](int variable) {
    if (listed_[variable] >= 0) return;
    listed_[variable] = static_cast<int>(variables_.size());
    variables_.push_back(variable);
  };
  const auto propose = [&](int variable) {
    if (variable >= problem_.genes() || (!is_descendant(variable) && problem_.space.knowledge.allows(variable, gene)))
      list(variable);
  };
  const Gene& own = genes_[gene];
  mark_descendants(gene);
  std::ranges::for_each(own.parents, list);
  std::ranges::for_each(own.warm, propose);
  const std::vector<int>& fixed = problem_.candidates[gene];
  for (std::size_t i = all ? 0 : own.draws % turns; i < fixed.size(); i += all ? 1 : turns) propose(fixed[i]);
  // A regulator is often first seen as the parent of a gene that goes with this one.
  const auto with_parents = [&](const std::vector<int>& among) {
    if (among.empty()) return;
    if (const int other = among[random_.below(among.size())]; other < problem_.genes())
      std::ranges::for_each(genes_[other].parents, propose);
  };
  with_parents(own.parents), with_parents(fixed);
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const int marker = variables_[i] < problem_.genes() ? problem_.marker(variables_[i], gene) : -1;
    if (marker >= 0) list(marker);
    markers_.push_back(marker < 0 ? -1 : listed_[marker]);
  }
  for (const int variable : variables_) listed_[variable] = -1;
}

void EdgeChain::draw_parents(int gene, bool all_candidates) {
  list_candidates(gene, all_candidates);
  Gene& own = genes_[gene];
  scratch_used_ = 0;
  products_.clear(), estimates_.clear();
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    estimates_.push_back(estimate(variables_[i], i < own.parents.size() ? gene : -1));
    products_.add(estimates_.back().values, estimates_.back().square);
  }
  const int response = products_.add(column(gene), squares_[gene]), count = static_cast<int>(own.parents.size());
  products_.close();
  products_.regress(model_, response);
  for (int q = 0; q < count; ++q) model_.add(q);
  chances_.assign(response, 0);
  marker_products_.assign(response, NAN), marker_ratios_.assign(response, NAN);

  // A gene's marker is redrawn with it. A parent that went leaves its place to the next visit.
  prior_.count(gene, own.parents, -1);
  bool full = true;
  for (int slot = static_cast<int>(required(gene)); slot < count; ++slot) {
    const auto marks_it = [&](int index) { return markers_[index] == slot; };
    if (std::ranges::count(model_.predictors(), slot) && std::ranges::none_of(model_.predictors(), marks_it))
      full &= redraw(gene, slot);
  }
  if (full) redraw(gene, -1);
  prior_.count(gene, own.parents, 1);

  std::vector<int> parents(own.parents.begin(), own.parents.begin() + required(gene));
  std::vector<Estimate> used(estimates_.begin(), estimates_.begin() + required(gene));
  std::vector<double> coef(parents.size());
  std::vector<int> order = model_.predictors();
  std::ranges::sort(order);
  for (const int index : order) {
    if (index >= required(gene))
      parents.push_back(variables_[index]), used.push_back(estimates_[index]), coef.push_back(0);
    const auto place = std::ranges::find(model_.predictors(), index) - model_.predictors().begin();
    coef[index < required(gene) ? index : coef.size() - 1] = model_.coef(place);
  }
  own.warm.clear(), own.chances.clear();
  double doubt = 0;
  for (int i = 0; i < response; ++i) {
    if (chances_[i] > warm_chance) own.warm.push_back(variables_[i]);
    if (variables_[i] >= problem_.genes()) continue;
    const double chance = i < required(gene) ? 1 : std::min(chances_[i], 1.0);
    if (chance > 1e-4) own.chances.emplace_back(variables_[i], chance);
    doubt += std::ranges::count(parents, variables_[i]) ? 1 - chance : chance;
  }
  for (const int parent : parents) {
    if (parent < problem_.genes() || problem_.is_cis(parent, gene) || prior_.has_owner(parent, gene, parents)) continue;
    for (const int owner : problem_.owners[parent]) {
      if (!is_descendant(owner) && problem_.space.knowledge.allows(owner, gene))
        own.chances.emplace_back(owner, prior_.credit(owner, parent));
    }
  }
  const double residual = model_.residual();
  set_parents(gene, parents);
  send_messages(gene, used, coef, residual);
  own.is_clear = doubt < most_doubt, ++own.draws;
}

// A variant in a gene's product changes all its targets in proportion. This is its effect for one unit of the gene, as
// the other children show it; 0 if they show none.
double EdgeChain::marker_ratio(int gene, int without) const {
  double sum = 0, precision = 0;
  for (const Message& to : genes_[gene].children) {
    if (to.child != without && to.marker_coef != 0) sum += to.weight * to.marker_coef, precision += to.precision;
  }
  return precision > 0 ? sum / precision : 0;
}

// A Gibbs step for the place of one parent, or with a `slot` of -1 for a new one. It takes nothing, a variable, or a
// gene with its marker. Returns whether it is filled.
bool EdgeChain::redraw(int gene, int slot) {
  const auto place_of = [&](int index) {
    return std::ranges::find(model_.predictors(), index) - model_.predictors().begin();
  };
  if (slot >= 0 && markers_[slot] >= 0 && place_of(markers_[slot]) < model_.size())
    model_.drop(place_of(markers_[slot]));
  const Index place = slot < 0 ? -1 : place_of(slot);
  others_.clear();
  for (const int index : model_.predictors()) {
    if (index != slot) others_.push_back(variables_[index]);
  }
  if (slot < 0 && std::ssize(others_) >= most_parents - 1) return false;

  // What is left of each variable without the parent in that place.
  const double own = slot < 0 ? 0 : 1 / model_.inverse_diagonal(place),
               effect = slot < 0 ? 0 : model_.coef(place) * own;
  const double* slope = slot < 0 ? model_.variances() : model_.slopes(place);
  const auto variance = [&](int t) { return model_.variances()[t] + slope[t] * slope[t] * own; };
  const auto covariance = [&](int t) { return model_.covariances()[t] + slope[t] * effect; };
  const auto is_free = [&](int t) { return variance(t) > 1e-4 * model_.diagonal()[t]; };
  const double residual = model_.residual() + (slot < 0 ? 0 : model_.loss(place));
  const double least = least_chi2 * residual / samples_;

  options_.assign(1, {-1, -1}), weights_.assign(1, 0);
  const double half = heat_ * samples_ / 2;
  const auto weight_of = [&](double explained, double odds) {
    return std::log(odds) - half * std::log(std::max(1 - explained / residual, 1e-6));
  };
  const auto offer = [&](int first, int second, double explained, double odds) {
    if (odds > 0) options_.emplace_back(first, second), weights_.push_back(weight_of(explained, odds));
  };
  // Beside a clear parent, most rivals explain too little for their priors to be worth working out.
  double needed = 0;
  if (slot >= 0 && is_free(slot)) {
    const double odds = std::max(prior_.odds(variables_[slot], gene, others_), 1e-300);
    const double present = weight_of(covariance(slot) * covariance(slot) / variance(slot), odds);
    needed = -residual * std::expm1(-std::max(present - hopeless - most_log_prior, 0.0) / half);
  }
  for (int t = 0; t < std::ssize(variables_); ++t) {
    if (!is_free(t)) continue;
    const double explained = covariance(t) * covariance(t) / variance(t);
    const int z = markers_[t];
    const double with_marker = z < 0 || !is_free(z) ? 0 : covariance(z) * covariance(z) / variance(z);
    if (explained < least && with_marker < 4 * least && t != slot) continue;
    const bool has_hope = explained >= needed || t == slot;
    if (has_hope) offer(t, -1, explained, prior_.odds(variables_[t], gene, others_));

    if (z < 0 || !is_free(z)) continue;
    if (std::isnan(marker_products_[t])) marker_products_[t] = products_.entry(t, z);
    double shared = marker_products_[t] + slope[t] * slope[z] * own;
    for (Index q = 0; q < model_.size(); ++q) shared -= model_.slopes(q)[t] * products_(model_.predictors()[q], z);
    const double left = variance(z) - shared * shared / variance(t);
    const double further = covariance(z) - shared * covariance(t) / variance(t);
    if (left < 1e-4 || (!has_hope && explained + further * further / left < needed)) continue;
    if (std::isnan(marker_ratios_[t])) marker_ratios_[t] = marker_ratio(variables_[t], gene);
    const double ratio = marker_ratios_[t], tied = ratio == 0 ? 0 : tied_share;
    const double odds = prior_.odds(variables_[t], gene, others_);
    others_.push_back(variables_[t]);
    const double both = odds * prior_.odds(variables_[z], gene, others_);
    if (further * further > least * left) offer(t, z, explained + further * further / left, (1 - tied) * both);
    if (tied > 0 && both > 0) {
      const double sum = covariance(t) + ratio * covariance(z);
      offer(t, z, sum * sum / (variance(t) + ratio * (2 * shared + ratio * variance(z))),
            tied * both / prior_.occam(others_.size()));
    }
    others_.pop_back();
  }

  const double top = std::ranges::max(weights_);
  double total = 0;
  for (double& weight : weights_) total += weight = weight < top - hopeless ? 0 : std::exp(weight - top);
  for (std::size_t i = 1; i < weights_.size(); ++i) chances_[options_[i].first] += weights_[i] / total;
  const auto [first, second] = options_[draw(weights_)];
  if (first != slot) {
    if (slot >= 0) model_.drop(place);
    if (first >= 0) model_.add(first);
  }
  if (second >= 0) model_.add(second);
  return first >= 0;
}

}  // namespace locusnet
