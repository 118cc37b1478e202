#include "network/prior.hpp"

#include <numeric>

namespace locusnet {
namespace {

constexpr double effect_variance = 0.3;  // Of a standardised coefficient, relative to the target's noise.
// A variant that acts without its gene's mRNA fits exactly as a trans eQTL of some unmeasured gene does. So the rate
// of such arrows cannot be learned, and is this share of the rate of arrows that act in both ways.
constexpr double marker_only = 0.3;

}  // namespace

EdgePrior::EdgePrior(const EdgeProblem& problem, double samples)
    : problem_(problem), children_(problem.data.cols), marked_(problem.genes()) {
  for (double size = 1; size + 0.5 < samples / 2 && size <= most_parents; ++size) {
    const double crowding = crowding_penalty(samples, problem.genes(), size);
    occam_.push_back(std::exp(-crowding / 2) / std::sqrt(1 + effect_variance * samples));
  }
}

bool EdgePrior::has_owner(int variant, int target, std::span<const int> parents) const {
  if (problem_.nearest.empty()) return false;
  return std::ranges::any_of(parents, [&](int gene) {
    return gene < problem_.genes() && problem_.nearest[gene] == variant && problem_.marker(gene, target) >= 0;
  });
}

void EdgePrior::count(int target, std::span<const int> parents, int sign) {
  for (const int parent : parents) {
    if (parent < problem_.genes()) {
      children_[parent] += sign;
      if (std::ranges::count(parents, problem_.marker(parent, target))) marked_[parent] += sign;
    } else if (problem_.is_cis(parent, target)) {
      cis_ += sign;
    } else if (!has_owner(parent, target, parents)) {
      children_[parent] += sign;
    }
  }
}

void EdgePrior::learn() {
  const double genes = problem_.genes();
  const ByKind& pairs = problem_.space.pairs;
  const std::span<const int> children(children_);
  of_genes_ = {children.first(problem_.genes()), genes, genes - 1};
  of_variants_ = {children.subspan(problem_.genes()), pairs[trans_parent] / genes, genes};
  cis_odds_ = (cis_ + 1) / std::max(pairs[cis_parent] - cis_, cis_ + 1.0);
  const double arrows = std::reduce(children_.begin(), children_.begin() + problem_.genes());
  coding_share_ = (std::reduce(marked_.begin(), marked_.end()) + 0.5) / (arrows + 10);
  marker_odds_.clear(), through_owners_.assign(children_.size(), 0);
  for (int gene = 0; gene < std::ssize(problem_.nearest); ++gene) {
    // At most the study's share: a few arrows that fit by chance would otherwise claim a whole hotspot.
    marker_odds_.push_back(marker_only * gene_odds(gene) * std::min(coding_share(gene), coding_share_));
    if (problem_.nearest[gene] >= 0) through_owners_[problem_.nearest[gene]] += marker_odds_[gene];
  }
}

double EdgePrior::gene_odds(int gene) const { return of_genes_.odds(children_[gene]); }

double EdgePrior::coding_share(int gene) const { return (2 * coding_share_ + marked_[gene]) / (2 + children_[gene]); }

double EdgePrior::variant_odds(int variant) const {
  return of_variants_.odds(children_[variant]) + through_owners_[variant];
}

double EdgePrior::both_odds(int gene, int variant) const {
  const double share = coding_share(gene);
  return gene_odds(gene) * (share + (1 - share) * of_variants_.odds(children_[variant]));
}

double EdgePrior::odds(int variable, int target, std::span<const int> others) const {
  if (others.size() >= occam_.size()) return 0;
  const double occam = occam_[others.size()];
  if (variable < problem_.genes()) {
    const int marker = problem_.marker(variable, target);
    if (marker < 0) return occam * gene_odds(variable);
    if (std::ranges::count(others, marker) && !has_owner(marker, target, others))
      return occam * both_odds(variable, marker) / variant_odds(marker);
    return occam * gene_odds(variable) * (1 - coding_share(variable));
  }
  if (problem_.is_cis(variable, target)) return occam * cis_odds_;
  if (problem_.space.pairs[trans_parent] == 0) return 0;
  for (const int gene : problem_.nearest.empty() ? std::span<const int>() : others) {
    if (gene < problem_.genes() && problem_.nearest[gene] == variable)
      return occam * both_odds(gene, variable) / (gene_odds(gene) * (1 - coding_share(gene)));
  }
  return occam * variant_odds(variable);
}

double EdgePrior::log_odds_of_moving(int from, int to, int count) const {
  double sum = 0;
  for (int k = 0; k < count; ++k)
    sum += std::log(of_genes_.odds(children_[to] + k) / of_genes_.odds(children_[from] - 1 - k));
  return sum;
}

double EdgePrior::log_prior(int target, std::span<const int> parents) const {
  double sum = 0;
  for (std::size_t q = 0; q < parents.size(); ++q)
    sum += std::log(std::max(odds(parents[q], target, parents.first(q)), 1e-30));
  return sum;
}

}  // namespace locusnet
