// A gene's measurement error, as its children show it: they follow one another, and its parents, more than it explains.
#include <numeric>

#include "network/chain.hpp"

namespace locusnet {
namespace {

// The learned prior cannot tell which of a family is its regulator, so the better measured one is preferred.
constexpr double least_error_power = 4;
constexpr int most_children = 8;  // The clearest tell enough.
// The prior on a study's errors weighs as much as so many regulators, measured exactly and with error.
constexpr double exact_genes = 5, noisy_genes = 3;

}  // namespace

int EdgeChain::range_of(double share) {
  return share == 0 ? 0 : std::min(1 + static_cast<int>(share / largest_share * ranges), ranges);
}

double EdgeChain::noisy_share() const { return 1 - error_prior_[0] - error_prior_[1]; }

void EdgeChain::learn_error_prior() {
  ByRange base = {exact_genes};
  for (int range = 1; range <= ranges; ++range)
    base[range] = 2 * noisy_genes * (ranges + 1.0 - range) / (ranges * (ranges + 1));
  if (sweeps_ == 0) error_prior_ = base;
  for (int step = 0; step < (sweeps_ ? 3 : 6); ++step) {
    ByRange counts = base;
    for (const Gene& gene : genes_) {
      const double total = std::inner_product(error_prior_.begin(), error_prior_.end(), gene.likelihood.begin(), 0.0);
      for (int range = 0; total > 0 && range <= ranges; ++range)
        counts[range] += error_prior_[range] * gene.likelihood[range] / total;
    }
    const double total = std::reduce(counts.begin(), counts.end());
    std::ranges::transform(counts, error_prior_.begin(), [&](double count) { return count / total; });
  }
}

// The log likelihood of the children's messages at each share. `products_` holds what the gene's parents leave of it,
// their part, and then the messages. The children are regressed on the expected true value, and share its error.
EdgeChain::ByRange EdgeChain::error_likelihood(const ByRange& shares, int children) {
  const double residual = products_(0, 0), fitted = products_(1, 1);
  std::array<std::array<double, most_children + 2>, most_children> products;
  for (int c = 0; c < children; ++c) {
    for (int t = 0; t < children + 2; ++t) products[c][t] = products_(c + 2, t);
  }
  ByRange fit;
  for (int range = 0; range <= ranges; ++range) {
    const double stretch = 1 / (1 - shares[range]), square = residual + stretch * stretch * fitted;
    const double common = residual * shares[range] * stretch;
    std::array<double, most_children> scaled;
    double determinant = 1, trace = 0, information = 0, form = 0;
    for (int c = 0; c < children; ++c) {
      const double slope = (products[c][0] + stretch * products[c][1]) / square;
      const double left = std::max(products[c][c + 2] - slope * slope * square, 1e-6);
      const double own = std::max(left - slope * slope * common, left / 50);
      determinant *= own, trace += left / own, information += slope * (scaled[c] = slope / own);
      for (int d = 0; d <= c; ++d) form += (d < c ? 2 : 1) * scaled[c] * scaled[d] * products[c][d + 2];
    }
    form -= information * information * square;
    const double widening = 1 + common * information;
    fit[range] = -samples_ / 2 * (std::log(determinant * widening) + trace - common * form / widening);
  }
  return fit;
}

double EdgeChain::evidence(const ByRange& fit) const {
  const double top = std::ranges::max(fit);
  double sum = 0;
  for (int range = 0; range <= ranges; ++range) sum += error_prior_[range] * std::exp(fit[range] - top);
  return top + std::log(sum);
}

// One from each range, with the present share standing for its own.
EdgeChain::ByRange EdgeChain::draw_shares(double present) {
  ByRange shares = {};
  const double offset = 0.999 * (1 - random_.uniform());
  for (int range = 1; range <= ranges; ++range) shares[range] = (range - 1 + offset) * largest_share / ranges;
  shares[range_of(present)] = present;
  return shares;
}

std::vector<const EdgeChain::Message*> EdgeChain::clearest_children(int gene, std::size_t most) const {
  std::vector<const Message*> children;
  for (const Message& child : genes_[gene].children) children.push_back(&child);
  if (children.size() <= most) return children;
  std::ranges::partial_sort(children, children.begin() + most, {},
                            [](const Message* one) { return std::pair(-one->precision, one->child); });
  children.resize(most);
  return children;
}

// For `error_likelihood`. A variant that is `given` is taken out of everything.
void EdgeChain::load_family(int gene, std::span<const Message* const> children, int given) {
  scratch_used_ = 0;
  products_.clear();
  const auto add = [&](const float* values) {
    if (given < 0 || squares_[given] == 0) return void(products_.add(values));
    float* left = scratch();
    sum_.add(-products_.between(values, column(given)) / squares_[given], column(given));
    sum_.evaluate(values, left, length_);
    products_.add(left);
  };
  float* left = scratch();
  sum_.add(-1, fitted_.col(gene));
  sum_.evaluate(column(gene), left, length_);
  add(left), add(fitted_.col(gene));
  for (const Message* child : children) add(child->values.data());
  products_.close();
}

void EdgeChain::draw_error(int gene) {
  Gene& own = genes_[gene];
  own.likelihood = {};
  const ByRange shares = draw_shares(own.share);
  ByRange fit = {};
  if (own.children.size() + !own.parents.empty() >= 2) {
    const std::vector<const Message*> children = clearest_children(gene, most_children);
    load_family(gene, children);
    fit = error_likelihood(shares, static_cast<int>(children.size()));
    explain_away(gene, children, shares, fit);
    const double top = std::ranges::max(fit);
    std::ranges::transform(fit, own.likelihood.begin(), [&](double value) { return std::exp(value - top); });
    fit = own.likelihood;
  } else {
    fit.fill(1);
  }
  for (int range = 0; range <= ranges; ++range) fit[range] *= error_prior_[range];
  own.share = own.children.empty() ? 0 : shares[draw(fit)], own.square = -1;
}

// Edges among the children, and from the gene's parents to them, can stand in for its error, and then hide it.
// They go if error is the likelier account; `fit` is then without them.
void EdgeChain::explain_away(int gene, std::span<const Message* const> children, const ByRange& shares, ByRange& fit) {
  struct Term {
    std::size_t child;
    int variable;
    double coef;
  };
  std::vector<Term> terms;
  for (std::size_t c = 0; c < children.size(); ++c) {
    const int index = children[c]->child;
    const Gene& child = genes_[index];
    for (Index q = required(index); q < std::ssize(child.parents); ++q) {
      const int parent = child.parents[q];
      const bool is_sibling = parent < problem_.genes() && std::ranges::count(genes_[parent].parents, gene);
      if (is_sibling || std::ranges::count(genes_[gene].parents, parent)) terms.push_back({c, parent, child.coef[q]});
    }
  }
  if (terms.empty()) return;
  if (terms.size() > 1 && random_.below(2)) terms = {terms[random_.below(terms.size())]};

  const float* left = products_.column(0);
  products_.clear();
  products_.add(left), products_.add(fitted_.col(gene));
  double saved = 0;
  std::vector<std::pair<int, std::vector<int>>> changes;
  for (std::size_t c = 0; c < children.size(); ++c) {
    const int child = children[c]->child;
    const float* values = children[c]->values.data();
    if (std::ranges::count(terms, c, &Term::child)) {
      std::vector<int> kept = genes_[child].parents;
      for (const Term& term : terms) {
        if (term.child != c) continue;
        const float* part = estimate(term.variable, child).values;
        float* with = scratch();
        sum_.add(term.coef, part);
        sum_.evaluate(values, with, length_);
        values = with;
        std::erase(kept, term.variable);
      }
      prior_.count(child, genes_[child].parents, -1);
      saved += prior_.log_prior(child, kept) - prior_.log_prior(child, genes_[child].parents);
      prior_.count(child, genes_[child].parents, 1);
      changes.emplace_back(child, std::move(kept));
    }
    products_.add(values);
  }
  products_.close();
  const ByRange without = error_likelihood(shares, static_cast<int>(children.size()));
  if (evidence(without) + saved <= evidence(fit)) return;
  fit = without;
  genes_[gene].share = shares[std::ranges::max_element(fit) - fit.begin()], genes_[gene].square = -1;
  for (const auto& [child, kept] : changes) set_parents(child, kept), refit(child);
}

// The best measured of a noisy regulator's children can stand in for it, as the parent of the others. No one of them
// gains by leaving alone, so they are offered to the gene's parent together.
void EdgeChain::hand_over(int gene) {
  const Gene& own = genes_[gene];
  if (own.children.empty() || own.parents.empty() || own.share == 0) return;
  const int heir = own.parents[random_.below(own.parents.size())];
  if (heir >= problem_.genes()) return;
  const Knowledge& knowledge = problem_.space.knowledge;
  std::vector<int> moving;
  for (const Message& to : own.children) {
    if (knowledge.demands(gene, to.child) || !knowledge.allows(heir, to.child)) return;
    if (!message(heir, to.child)) moving.push_back(to.child);
  }
  if (moving.empty()) return;
  std::vector<const Message*> mine = clearest_children(gene, most_children - 3), theirs = clearest_children(heir, 3);
  std::erase_if(mine, [&](const Message* to) { return message(heir, to->child); });
  const Message* link = message(heir, gene);
  if (!std::ranges::count(theirs, link)) theirs.back() = link;

  const int marker = link->marker_coef == 0 ? -1 : problem_.nearest[heir];
  const ByRange shares = draw_shares(genes_[heir].share);
  const auto fit = [&](int parent, const std::vector<const Message*>& children, const ByRange& at) {
    load_family(parent, children, marker);
    return error_likelihood(at, static_cast<int>(children.size()));
  };
  const double apart = evidence(fit(gene, mine, draw_shares(own.share))) + evidence(fit(heir, theirs, shares));
  theirs.insert(theirs.end(), mine.begin(), mine.end());
  const ByRange together = fit(heir, theirs, shares);
  if (evidence(together) + prior_.log_odds_of_moving(gene, heir, static_cast<int>(moving.size())) <= apart) return;

  genes_[heir].share = shares[std::ranges::max_element(together) - together.begin()], genes_[heir].square = -1;
  for (const int child : moving) {
    std::vector<int> parents = genes_[child].parents;
    std::ranges::replace(parents, gene, heir);
    const bool has_room = prior_.occam(parents.size()) > 0;
    if (marker >= 0 && has_room && problem_.marker(heir, child) >= 0 && !std::ranges::count(parents, marker))
      parents.push_back(marker);
    set_parents(child, parents), refit(child);
  }
  if (own.children.empty()) genes_[gene].share = 0;
  refit(gene);
  for (const int child : moving) refit(child);
}

// A child that has nothing else fits exactly as well in its parent's place: either could be the noisy measure of what
// the other children follow. Only the prior tells, by their errors and by the variants that lie near them.
void EdgeChain::exchange_with_child(int gene) {
  const Gene& own = genes_[gene];
  if (own.children.size() < 2 || own.share == 0 || required(gene) > 0) return;
  const Message& to = own.children[random_.below(own.children.size())];
  const int rival = to.child;
  const double share = 1 / (1 + to.precision * own.residual * (1 - own.share));
  if (genes_[rival].parents.size() > 1 || !genes_[rival].children.empty() || share >= largest_share) return;

  const Knowledge& knowledge = problem_.space.knowledge;
  std::vector<std::pair<int, std::vector<int>>> changes = {{gene, {rival}}, {rival, own.parents}};
  for (const Message& child : own.children) {
    if (knowledge.demands(gene, child.child)) return;
    if (child.child == rival) continue;
    changes.emplace_back(child.child, genes_[child.child].parents);
    std::ranges::replace(changes.back().second, gene, rival);
  }
  for (const auto& [target, parents] : changes) {
    if (std::ranges::any_of(parents, [&](int parent) { return !problem_.space.may_parent(parent, target); })) return;
  }
  double gain = std::log(error_prior_[range_of(share)] / error_prior_[range_of(own.share)]) +
                least_error_power * std::log((1 - share) / (1 - own.share));
  for (const auto& change : changes) prior_.count(change.first, genes_[change.first].parents, -1);
  for (const auto& [target, parents] : changes)
    gain += prior_.log_prior(target, parents) - prior_.log_prior(target, genes_[target].parents);
  for (const auto& change : changes) prior_.count(change.first, genes_[change.first].parents, 1);
  if (random_.uniform() * (1 + std::exp(-gain)) >= 1) return;

  genes_[rival].share = share, genes_[gene].share = 0;
  for (const auto& [target, parents] : changes) set_parents(target, parents);
  for (int round = 0; round < 2; ++round) {
    for (const auto& change : changes) refit(change.first);
  }
}

}  // namespace locusnet
