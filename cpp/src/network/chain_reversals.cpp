// Turns an arrow round, with both ends choosing again among the parents of either.
#include "network/chain.hpp"

namespace locusnet {
namespace {

constexpr double clear = 8;  // A direction that wins by this log odds is tried less often.
constexpr int visits_to_a_try = 2, visits_when_clear = 8;

}  // namespace

void EdgeChain::try_reversal(int source, int target) {
  Message* arrow = message(source, target);
  if (!arrow || problem_.space.knowledge.forces(source, target) ||
      random_.below(arrow->resting ? visits_when_clear : visits_to_a_try))
    return;
  mark_descendants(source, target);
  if (is_descendant(target)) return;

  variables_.clear();
  const auto list = [&](int variable) {
    if (variable >= 0 && variable != source && !std::ranges::count(variables_, variable))
      variables_.push_back(variable);
  };
  std::ranges::for_each(genes_[source].parents, list), std::ranges::for_each(genes_[target].parents, list);
  list(problem_.marker(source, target)), list(problem_.marker(target, source));
  scratch_used_ = 0;
  products_.clear();
  for (const int variable : variables_) {
    const Estimate parent = estimate(variable, source, target);
    products_.add(parent.values, parent.square);
  }
  // Each end's other children tell of it whichever way the arrow points.
  const Estimate first = estimate(source, target, -1, false), second = estimate(target, -1, -1, false);
  const int a = products_.add(first.values, first.square), b = products_.add(second.values, second.square);
  products_.add(first.values, first.square);  // Room for the source's expected values.
  products_.close();

  for (const int gene : {source, target}) prior_.count(gene, genes_[gene].parents, -1);
  const Direction kept = direction(source, target, a, b, first.trust, genes_[source].children.size() == 1);
  const Direction turned = direction(target, source, b, a, second.trust, genes_[target].children.empty());
  for (const int gene : {source, target}) prior_.count(gene, genes_[gene].parents, 1);
  const double gain = turned.score - kept.score;
  arrow->resting = gain < -clear;
  if (!(random_.uniform() * (1 + std::exp(-gain)) < 1)) return;
  set_parents(target, turned.of_source), set_parents(source, turned.of_target);
  if (turned.share >= 0) genes_[target].share = turned.share;
  if (genes_[source].children.empty()) genes_[source].share = 0;
  refit(target), refit(source);
}

// A source that is `alone` has no other child to tell its error, so a few plausible ones are averaged over.
EdgeChain::Direction EdgeChain::direction(int source, int target, int source_column, int target_column, double trust,
                                          bool alone) {
  Direction found = {0, -1, genes_[source].parents, {}};
  std::erase(found.of_source, target);
  found.score = select(source, source_column, -1, found.of_source);
  const double residual = model_.residual();
  std::vector<int> terms = model_.predictors();
  std::vector<double> coef, weights;
  for (Index q = 0; q < model_.size(); ++q) coef.push_back(model_.coef(q));
  terms.push_back(source_column);

  std::vector<std::pair<double, double>> cases = {{trust, 1}};  // With their priors.
  if (alone && !coef.empty()) {
    const ByRange& prior = error_prior_;
    const double width = largest_share / ranges;
    cases = {{1, prior[0] + prior[1]},
             {1 - 2.5 * width, prior[2] + prior[3] + prior[4]},
             {1 - 5 * width, prior[5] + prior[6] + prior[7]}};
  }
  double best = -std::numeric_limits<double>::infinity(), total = 0;
  for (const auto& [own, prior] : cases) {
    weights.clear();
    for (const double value : coef) weights.push_back((1 - own) * value);
    weights.push_back(own);
    products_.combine(products_.size() - 1, terms, weights);
    std::vector<int> parents = genes_[target].parents;
    std::erase(parents, source);
    const double score = std::log(prior) + select(target, target_column, source, parents);
    // The target must vary at least as much as the source's uncertainty makes it.
    if (cases.size() > 1 && own < 1 && model_.size() &&
        model_.residual() < model_.coef(0) * model_.coef(0) * own * (1 - own) * residual)
      continue;
    total = score > best ? total * std::exp(best - score) + 1 : total + std::exp(score - best);
    if (score > best) best = score, found.of_target = parents, found.share = alone ? 1 - own : -1;
  }
  found.score += best + std::log(total);
  return found;
}

// Adds and drops among `variables_` while that pays, starting from `parents`. The gene `forced`, unless it is -1,
// enters by the last column. Returns the log posterior.
double EdgeChain::select(int gene, int response, int forced, std::vector<int>& parents) {
  const int count = static_cast<int>(variables_.size());
  const Knowledge& knowledge = problem_.space.knowledge;
  products_.regress(model_, response);
  if (forced >= 0) model_.add(products_.size() - 1);
  for (const int parent : parents)
    model_.add(static_cast<int>(std::ranges::find(variables_, parent) - variables_.begin()));
  const auto list_others = [&](Index but) {
    others_.clear();
    for (Index q = 0; q < model_.size(); ++q) {
      if (q != but) others_.push_back(model_.predictors()[q] < count ? variables_[model_.predictors()[q]] : forced);
    }
  };
  const double half = heat_ * samples_ / 2;
  for (int step = 0; step < 2 * count; ++step) {
    const double residual = model_.residual();
    double best = 1e-6;
    int entering = -1;
    Index leaving = -1;
    list_others(-1);
    for (int t = 0; t < count; ++t) {
      const double variance = model_.variances()[t], explained = model_.covariances()[t] * model_.covariances()[t];
      if (variance < 1e-4 || half * explained < variance * residual) continue;
      if (variables_[t] < problem_.genes() && !knowledge.allows(variables_[t], gene)) continue;
      const double gain = std::log(prior_.odds(variables_[t], gene, others_)) -
                          half * std::log(std::max(1 - explained / variance / residual, 1e-6));
      if (gain > best) best = gain, entering = t;
    }
    for (Index q = 0; entering < 0 && q < model_.size(); ++q) {
      const int t = model_.predictors()[q];
      const double loss = half * std::log1p(model_.loss(q) / residual);
      if (t >= count || loss > 20 || (variables_[t] < problem_.genes() && knowledge.demands(variables_[t], gene)))
        continue;
      list_others(q);
      const double gain = -std::log(prior_.odds(variables_[t], gene, others_)) - loss;
      if (gain > best) best = gain, leaving = q;
    }
    if (leaving >= 0)
      model_.drop(leaving);
    else if (entering < 0 || !model_.add(entering))
      break;
  }
  list_others(-1);
  parents = knowledge.required_parents(gene);
  for (const int parent : others_) {
    if (!std::ranges::count(parents, parent)) parents.push_back(parent);
  }
  return prior_.log_prior(gene, parents) - half * std::log(model_.residual());
}

}  // namespace locusnet
