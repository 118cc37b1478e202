#include "sampling/choice.hpp"
#include "sampling/eqtl_model.hpp"
#include "sampling/screen.hpp"
#include "sampling/shared_fit.hpp"

namespace locusnet::sampling {
namespace {

class SharedVariants : public EqtlModel {
 public:
  SharedVariants(const Problem& problem, Chain& chain, Network& network)
      : problem_(problem), chain_(chain), scales_(chain.hyperparameters), network_(network) {}

  void rescore() override { fit_among({}); }

  void move(Random& random) override {
    std::vector<Proposal> proposals;
    problem_.variant_schedule.draw(chain_.variant_proposals[0], chain_.variants[0], 0, random, proposals);
    start_fit(proposals);
    for (int variant = 0; variant < std::ssize(proposals); ++variant) {
      const bool wanted = holds(weight(variant), random);
      if (wanted != fit_->has(variant)) wanted ? fit_->add(variant) : fit_->remove(variant);
    }
    const double count = static_cast<double>(fit_->members().size());
    for (int turn = 0; turn < std::min(count, 8.0); ++turn)
      slide(fit_->members()[random.below(fit_->members().size())], random);
    if (!problem_.options.fixed.effect_scale) move_scale(random);
    if (!problem_.options.fixed.eqtl_rate)
      scales_.eqtl_rate = random.beta(1 + count, std::max(2 * problem_.m - count, 1.0));
    chain_.variants[0].clear();
    for (const int variant : fit_->members()) chain_.variants[0].push_back(proposals[variant].item);
  }

  std::vector<ProposalRates> search(Random&, const Context& context) override {
    const Schedule& schedule = problem_.variant_schedule;
    ProposalRates proposal_rates = chain_.variant_proposals[0];
    schedule.fade(proposal_rates);
    const auto raise_rate = [&](const std::vector<Prospect>& prospects) {
      for (const ProposalRate& entry : schedule.rated(prospects)) schedule.raise_rate(proposal_rates, entry);
    };
    const Lists linked = linked_variants(problem_, chain_.variants[0], context);
    for (const auto& variants : linked) {
      std::vector<Prospect> prospects;
      for (const int variant : variants) prospects.push_back({variant, -std::log(4.0 + 4.0 * prospects.size())});
      raise_rate(prospects);
    }
    fit_among(best_shared_variants(problem_, innovations(), context));
    std::vector<Prospect> prospects;
    for (int variant = 0; variant < std::ssize(fit_->proposals()); ++variant) {
      prospects.push_back({fit_->proposals()[variant].item, weight(variant)});
    }
    raise_rate(prospects);
    return {proposal_rates};
  }

  double log_likelihood() const override { return network_.score() - fit_->cost(); }

  void record_effects(ChainRecord& record) const override {
    const Matrix effects = fit_->effects();
    for (Index k = 0; k < effects.rows(); ++k) {
      const Index variant = chain_.variants[0][k];
      record.variants.add(variant, record.draws, problem_.p);
      for (int gene = 0; gene < problem_.p; ++gene) {
        record.effects.add(variant * problem_.p + gene, record.draws, effects(k, gene));
      }
    }
  }

 private:
  void start_fit(const std::vector<Proposal>& proposals) {
    std::vector<int> members;
    for (const int variant : chain_.variants[0]) members.push_back(index_in(proposals, variant));
    fit_.emplace(problem_, network_, proposals);
    fit_->reset(members, scales_);
  }

  void fit_among(std::vector<int> others) { start_fit(plain_proposals(std::move(others), chain_.variants[0])); }

  double weight(int variant) const {
    return fit_->gain(variant) + logit(scales_.eqtl_rate) + fit_->proposals()[variant].boost;
  }

  // The proposals that could stand in for a variant.
  std::vector<int> rivals_of(int variant) const {
    std::vector<int> rivals;
    for (int other = 0; other < std::ssize(fit_->proposals()); ++other) {
      if (other != variant && fit_->r2(other, variant) >= least_linkage_r2 && !fit_->has(other))
        rivals.push_back(other);
    }
    return rivals;
  }

  // A few steps from a member to linked variants. Adding one and then removing the other would cost far too much.
  void slide(int variant, Random& random) {
    if (rivals_of(variant).empty()) return;
    fit_->remove(variant);
    std::vector<int> rivals = rivals_of(variant);
    double present = weight(variant);
    for (int step = 0; step < 4; ++step) {
      const int next = rivals[random.below(rivals.size())];
      std::vector<int> onward = rivals_of(next);
      const double proposed = weight(next);
      const double hastings = std::log(static_cast<double>(rivals.size()) / static_cast<double>(onward.size()));
      if (accepts(proposed - present + hastings, random))
        variant = next, present = proposed, rivals = std::move(onward);
    }
    fit_->add(variant);
  }

  // Its prior is flat on the log scale, from 1 / samples to 100.
  void move_scale(Random& random) {
    for (int step = 0; step < 2; ++step) {
      Hyperparameters<double> proposed = scales_;
      proposed.effect_scale = scaled_step(scales_.effect_scale, 1.0 * fit_->members().size() * problem_.p, random);
      if (proposed.effect_scale * static_cast<double>(problem_.genes.rows) < 1 || proposed.effect_scale > 100) continue;
      const double before = log_likelihood();
      fit_->reset(fit_->members(), proposed);
      if (accepts(log_likelihood() - before, random)) {
        scales_ = proposed;
      } else {
        fit_->reset(fit_->members(), scales_);
      }
    }
  }

  // What neither the variants nor its parents explain of each gene.
  Matrix innovations() const {
    const Index n = problem_.genes.rows;
    const Matrix effects = fit_->effects();
    Matrix residuals(n, problem_.p), left(n, problem_.p);
    Combination<double> sum;
    for (int gene = 0; gene < problem_.p; ++gene) {
      for (Index k = 0; k < effects.rows(); ++k)
        sum.add(-effects(k, gene), problem_.variants.col(chain_.variants[0][k]));
      sum.evaluate(problem_.genes.col(gene), residuals.col(gene), n);
    }
    for (int gene = 0; gene < problem_.p; ++gene) {
      const Regression& family = network_.family(gene);
      const Small weights = family.coefficients();
      for (int k = 0; k < family.size(); ++k) sum.add(-weights[k], residuals.col(family.members()[k]));
      sum.evaluate(residuals.col(gene), left.col(gene), n);
    }
    return left;
  }

  const Problem& problem_;
  Chain& chain_;
  Hyperparameters<double>& scales_;
  Network& network_;
  std::optional<SharedFit> fit_;
};

}  // namespace

std::unique_ptr<EqtlModel> shared_variants(const Problem& problem, Chain& chain, Network& network) {
  return std::make_unique<SharedVariants>(problem, chain, network);
}

}  // namespace locusnet::sampling
