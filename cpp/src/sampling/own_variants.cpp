#include "runtime/parallel.hpp"
#include "sampling/entry_prior.hpp"
#include "sampling/eqtl_model.hpp"
#include "sampling/gene_fit.hpp"
#include "sampling/module_move.hpp"
#include "sampling/screen.hpp"

namespace locusnet::sampling {
namespace {

// With more genes, a sweep asks for too few of their products to compute them all.
constexpr Index most_stored_genes = 400;

class OwnVariants : public EqtlModel {
 public:
  OwnVariants(const Problem& problem, Chain& chain, Network& network)
      : problem_(problem),
        chain_(chain),
        network_(network),
        n_(problem.genes.rows),
        residuals_(n_, problem.p),
        fit_(problem),
        module_(problem, chain),
        response_(n_),
        in_cluster_(problem.p) {
    for (int gene = 0; gene < problem_.p; ++gene) update_residual(gene);
  }

  void rescore() override {
    if (!products_) products_.emplace(residuals_, most_stored_genes);
    const double scale = chain_.hyperparameters.noise_scale;
    network_.refit({&*products_, scale}, problem_.node_score(scale, 0));
  }

  void move(Random& random) override {
    network_.draw_precision(random, precision_);
    const double module_rate = std::sqrt(40.0 / problem_.p);  // It costs about as much as a gene's other moves.
    for (int gene = 0; gene < problem_.p; ++gene) {
      problem_.variant_schedule.draw(chain_.variant_proposals[gene], chain_.variants[gene], 0, random, proposals_);
      move_gene(gene, random);
      move_cluster(gene, random);
      if (random.uniform() < module_rate) {
        for (const int changed : module_.redraw(gene, precision_, residuals_, random)) update_residual(changed);
      }
    }
    double count = 0, squares = 0;
    for (const auto& effects : chain_.effects) {
      for (const double effect : effects) count += 1, squares += effect * effect;
    }
    if (!problem_.options.fixed.effect_scale) {
      chain_.hyperparameters.effect_scale = (5 + squares / 2) / random.gamma(2 + count / 2);
    }
    move_entry_prior(problem_, chain_, random);
    rescore();
  }

  std::vector<ProposalRates> search(Random& random, const Context& context) override {
    network_.draw_precision(random, precision_);
    Matrix left(n_, problem_.p);
    std::vector<int> all;
    for (int gene = 0; gene < problem_.p; ++gene) {
      write_response(gene, residuals_.col(gene), left.col(gene));
      all.insert(all.end(), chain_.variants[gene].begin(), chain_.variants[gene].end());
    }
    const std::vector<Proposal> acting = plain_proposals(all, {});
    all.clear();
    for (const Proposal& proposal : acting) all.push_back(proposal.item);
    const Lists linked = linked_variants(problem_, all, context);
    Lists best = best_variants(problem_, left, context);

    std::vector<ProposalRates> proposal_rates = chain_.variant_proposals;
    for (int gene = 0; gene < problem_.p; ++gene) {
      report(context, "", gene, problem_.p);
      for (const int variant : chain_.variants[gene]) {
        const auto& others = linked[index_in(acting, variant)];
        best[gene].insert(best[gene].end(), others.begin(), others.end());
      }
      proposals_ = plain_proposals(best[gene], chain_.variants[gene]);
      rate_proposals(gene, proposal_rates[gene]);
    }
    return proposal_rates;
  }

  double log_likelihood() const override { return network_.score(); }

  void record_effects(ChainRecord& record) const override {
    for (int gene = 0; gene < problem_.p; ++gene) {
      for (std::size_t k = 0; k < chain_.variants[gene].size(); ++k) {
        const Index variant = chain_.variants[gene][k];
        record.variants.add(variant, record.draws, 1);
        record.effects.add(variant * problem_.p + gene, record.draws, chain_.effects[gene][k]);
      }
    }
    for (Index variant = 0; variant < std::ssize(chain_.propensities); ++variant) {
      if (chain_.propensities[variant] > 1) record.hotspots.add(variant, record.draws);
    }
  }

 private:
  void update_residual(int gene) {
    for (std::size_t k = 0; k < chain_.variants[gene].size(); ++k) {
      sum_.add(-chain_.effects[gene][k], problem_.variants.col(chain_.variants[gene][k]));
    }
    sum_.evaluate(problem_.genes.col(gene), residuals_.col(gene), n_);
    products_.reset();
  }

  // `start`, less what the other genes say of this one's residual.
  void write_response(int gene, const double* start, double* out) {
    const auto& row = precision_[gene];
    for (std::size_t k = 1; k < row.size(); ++k) sum_.add(row[k].value / row[0].value, residuals_.col(row[k].gene));
    sum_.evaluate(start, out, n_);
  }

  void start_fit(int gene) {
    write_response(gene, problem_.genes.col(gene), response_.data());
    fit_.reset(proposals_, chain_.variants[gene], response_.data(), precision_[gene][0].value,
               chain_.hyperparameters.effect_scale);
    log_odds_.clear();
    const double common = logit(chain_.hyperparameters.eqtl_rate);
    for (const auto& [variant, boost] : proposals_) {
      log_odds_.push_back(boost +
                          (chain_.propensities.empty() ? common : logit(entry_probability(chain_, variant, gene))));
    }
  }

  int proposal_count() const { return static_cast<int>(proposals_.size()); }
  double weight(int variant) const { return fit_.gain(variant) + log_odds_[variant]; }

  // Redraws each proposal, then where among all proposals some of the gene's eQTLs lie, then their effects.
  void move_gene(int gene, Random& random) {
    start_fit(gene);
    for (int variant = 0; variant < proposal_count(); ++variant) {
      const bool wanted = holds(weight(variant), random);
      if (wanted != fit_.has(variant)) wanted ? fit_.add(variant) : fit_.remove(variant);
    }
    const std::size_t count = fit_.members().size();
    for (std::size_t turn = 0; turn < std::min<std::size_t>(count, 2); ++turn) {
      const int old = fit_.members()[random.below(count)];
      fit_.remove(old);
      choice_.clear();
      for (int variant = 0; variant < proposal_count(); ++variant)
        choice_.add(fit_.has(variant) ? impossible : weight(variant));
      fit_.add(choice_.draw(old, random));
    }
    const Small effects = fit_.draw_effects(random);
    chain_.effects[gene].assign(effects.begin(), effects.begin() + count);
    chain_.variants[gene].clear();
    for (const int variant : fit_.members()) chain_.variants[gene].push_back(proposals_[variant].item);
    update_residual(gene);
  }

  double* effect_of(int variant, int gene) const {
    const auto& variants = chain_.variants[gene];
    const auto index = std::ranges::find(variants, variant);
    return index == variants.end() ? nullptr : &chain_.effects[gene][index - variants.begin()];
  }

  // The genes that the variant acts on and that hang together with this one; none if there are more than `most`.
  void find_cluster(int variant, int gene, double most) {
    cluster_.assign(1, gene);
    in_cluster_[gene] = true;
    for (std::size_t next = 0; next < cluster_.size() && cluster_.size() <= most; ++next) {
      for (const auto& entry : precision_[cluster_[next]]) {
        if (in_cluster_[entry.gene] || !effect_of(variant, entry.gene)) continue;
        in_cluster_[entry.gene] = true;
        cluster_.push_back(entry.gene);
      }
    }
    for (const int member : cluster_) in_cluster_[member] = false;
    if (cluster_.size() > most) cluster_.clear();
  }

  // Correlated genes hold each other at the variant that they share, so they go to another one together, with their
  // effects. Each member tries, and so does it the more rarely the larger the cluster is.
  void move_cluster(int gene, Random& random) {
    if (chain_.variants[gene].empty()) return;
    const int old = chain_.variants[gene][random.below(chain_.variants[gene].size())];
    find_cluster(old, gene, 4 / (1 - random.uniform()));
    if (cluster_.size() < 2) return;

    double curvature = 0;
    for (const int member : cluster_) {
      const double effect = *effect_of(old, member);
      for (const auto& [other, value] : precision_[member]) {
        sum_.add(effect * value, residuals_.col(other));
        if (const double* second = effect_of(old, other)) curvature += effect * value * *second;
      }
    }
    sum_.add(curvature, problem_.variants.col(old));
    sum_.evaluate(nullptr, response_.data(), n_);
    choice_.clear();
    for (const auto& [variant, boost] : proposals_) {  // Two states each: with the effects as they are, and negated.
      const double slope = dot(problem_.variants.col(variant), response_.data(), n_);
      const double rest = boost - curvature * problem_.variant_products.square(variant) / 2;
      choice_.add(rest + slope), choice_.add(rest - slope);
    }
    // At the new variant they must make the same cluster, or there would be no way back.
    const auto allowed = [&](int state) {
      const int variant = proposals_[state / 2].item;
      const auto taken = [&](const SparseEntry& entry) { return effect_of(variant, entry.gene) != nullptr; };
      return variant == old ||
             std::ranges::none_of(cluster_, [&](int member) { return std::ranges::any_of(precision_[member], taken); });
    };
    const int state = choice_.draw(2 * index_in(proposals_, old), allowed, random),
              variant = proposals_[state / 2].item;
    if (variant == old && state % 2 == 0) return;

    double log_prior_ratio = 0;
    for (const int member : cluster_) {
      log_prior_ratio +=
          logit(entry_probability(chain_, variant, member)) - logit(entry_probability(chain_, old, member));
    }
    if (!accepts(log_prior_ratio, random)) return;
    for (const int member : cluster_) {
      *effect_of(old, member) *= state % 2 ? -1 : 1;
      std::ranges::replace(chain_.variants[member], old, variant);
      update_residual(member);
    }
  }

  // Rates the proposals by their odds as a further eQTL, and by their chance of standing in for each present one.
  void rate_proposals(int gene, ProposalRates& proposal_rates) {
    const Schedule& schedule = problem_.variant_schedule;
    const auto raise_rate = [&](double base) {
      std::vector<Prospect> prospects;
      for (int variant = 0; variant < proposal_count(); ++variant) {
        if (!fit_.has(variant)) prospects.push_back({proposals_[variant].item, weight(variant) - base});
      }
      for (const ProposalRate& entry : schedule.rated(std::move(prospects))) schedule.raise_rate(proposal_rates, entry);
    };
    schedule.fade(proposal_rates);
    start_fit(gene);
    raise_rate(0);
    for (const int member : std::vector(fit_.members())) {
      fit_.remove(member);
      raise_rate(std::max(weight(member), 0.0) + 1);
      fit_.add(member);
    }
  }

  const Problem& problem_;
  Chain& chain_;
  Network& network_;
  Index n_;
  Matrix residuals_;
  std::optional<Products> products_;
  SparseRows precision_;
  GeneFit fit_;
  ModuleMove module_;
  std::vector<Proposal> proposals_;
  std::vector<double> log_odds_, response_;
  std::vector<int> cluster_;
  std::vector<char> in_cluster_;
  Combination<double> sum_;
  Choice choice_;
};

}  // namespace

std::unique_ptr<EqtlModel> own_variants(const Problem& problem, Chain& chain, Network& network) {
  return std::make_unique<OwnVariants>(problem, chain, network);
}

}  // namespace locusnet::sampling
