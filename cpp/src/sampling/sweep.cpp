#include "sampling/sweep.hpp"

#include "runtime/parallel.hpp"
#include "sampling/choice.hpp"

namespace locusnet::sampling {
namespace {

// A graph that is fitted before the eQTLs imitates them with a web of edges, and the chain stays there. So the graph
// is empty for the first part of the burn-in, and its scores are then turned up slowly. These are shares of it.
constexpr double graph_start = 0.1, full_heat = 0.7, last_search = 0.8;
constexpr double least_heat = 0.1;

}  // namespace

Sweeper::Sweeper(const Problem& problem, Chain& chain)
    : problem_(problem),
      chain_(chain),
      eqtls_((problem.shares_variants() ? shared_variants : own_variants)(problem, chain, network_)),
      proposals_(problem.p) {
  network_.set_parents(chain.parents);
  eqtls_->rescore();
}

void Sweeper::sweep(const Context& context) {
  const PosteriorOptions& options = problem_.options;
  const double stage = options.burn_in ? static_cast<double>(chain_.sweeps) / options.burn_in : 1;
  Random random(options.seed, (static_cast<std::uint64_t>(chain_.number) << 40) + chain_.sweeps);
  if (searches_now()) {
    auto variants = eqtls_->search(random, context);
    chain_.gene_proposals = search_pairs(context);
    chain_.variant_proposals = std::move(variants);
  }

  eqtls_->move(random);
  if (stage >= graph_start) {
    move_graph(std::pow(least_heat, std::max(0.0, (full_heat - stage) / (full_heat - graph_start))), random);
  }
  if (stage >= full_heat && !options.fixed.edge_rate) move_edge_rate(random);
  if (!options.fixed.noise_scale) move_noise_scale(random);

  chain_.parents = network_.parents();
  network_.set_parents(chain_.parents);
  eqtls_->rescore();
  stage < 1 ? encourage() : record_draw(problem_, network_, *eqtls_, chain_);
  ++chain_.sweeps;
}

// Searches are closest together at the start, and as many as cost about what the sweeps do.
bool Sweeper::searches_now() const {
  const Index burn_in = problem_.options.burn_in;
  const int count = static_cast<int>(std::clamp<Index>(200 * burn_in / (problem_.m + problem_.p), 4, 16));
  for (int k = 0; k < count && chain_.sweeps < burn_in; ++k) {
    if (chain_.sweeps == static_cast<Index>(last_search * burn_in * std::pow(k / (count - 1.0), 2))) return true;
  }
  return false;
}

// Raises the rates of the pairs that the graph lacks most, and of correlated ones, which can stand in for an edge.
std::vector<ProposalRates> Sweeper::search_pairs(const Context& context) const {
  const Schedule& schedule = problem_.gene_schedule;
  std::vector<ProposalRates> proposal_rates = chain_.gene_proposals;
  for (ProposalRates& own : proposal_rates) schedule.fade(own);
  if (chain_.sweeps == 0) return proposal_rates;
  const Scatter& scatter = network_.scatter();
  const double log_odds = edge_log_odds(), samples = network_.node_score()[0].freedom;
  for (int gene = 0; gene < problem_.p; ++gene) {
    report(context, "", gene, problem_.p);
    std::vector<Prospect> lacking, correlated;
    for (int other = 0; other < problem_.p; ++other) {
      if (other == gene) continue;
      lacking.push_back({other, network_.gain(other, gene) + log_odds});
      const double r2 = std::pow(scatter(other, gene), 2) / (scatter(other, other) * scatter(gene, gene));
      correlated.push_back({other, (samples * r2 - std::log(samples)) / 2 + log_odds});
    }
    for (const auto& [prospects, share] : {std::pair(&lacking, 1.0), std::pair(&correlated, 0.5)}) {
      for (const auto& [other, rate] : schedule.rated(std::move(*prospects))) {
        schedule.raise_rate(proposal_rates[std::min(gene, other)], {std::max(gene, other), share * rate});
      }
    }
  }
  return proposal_rates;
}

double Sweeper::edge_log_odds() const {
  return logit(chain_.hyperparameters.edge_rate) - (problem_.order_free() ? std::log(2) : 0);
}

void Sweeper::move_graph(double heat, Random& random) {
  for (auto& own : proposals_) own.clear();
  std::vector<Proposal> later;
  for (int gene = 0; gene < problem_.p; ++gene) {
    problem_.gene_schedule.draw(chain_.gene_proposals[gene], network_.neighbours()[gene], gene + 1, random, later);
    for (const Proposal& proposal : later)
      proposals_[gene].push_back(proposal), proposals_[proposal.item].push_back({gene, proposal.boost});
  }
  const GraphTarget target{edge_log_odds(), heat};
  if (problem_.decomposable()) return move_chordal_edges(network_, proposals_, target, random);
  move_arrows(network_, proposals_, problem_.options.ranks, target, random);
  if (problem_.order_free()) reverse_blocks(network_, target, random);
}

// Its prior is Beta(1, genes), or SSUR's Beta(0.1, 1).
void Sweeper::move_edge_rate(Random& random) {
  const double edges = static_cast<double>(network_.edge_count()),
               non_edges = problem_.p * (problem_.p - 1.0) / 2 - edges;
  const auto [a, b] = problem_.is(PosteriorModel::ssur) ? std::pair(0.1, 1) : std::pair(1.0, problem_.p);
  chain_.hyperparameters.edge_rate = std::max(random.beta(a + edges, b + non_edges), 1e-300);
}

// Its prior is flat on the log scale up to 100, or SSUR's Gamma(0.1, scale 10). The floor keeps genes that others
// determine from driving it to 0.
void Sweeper::move_noise_scale(Random& random) {
  const auto log_prior = [&](double scale) {  // Of its logarithm, in which the walk is symmetric.
    if (scale < 1e-3) return impossible;
    if (problem_.is(PosteriorModel::ssur)) return 0.1 * std::log(scale) - scale / 10;
    return scale <= 100 ? 0 : impossible;
  };
  const auto score_at = [&](double scale) {
    Scatter scatter = network_.scatter();
    scatter.ridge = scale;
    network_.refit(scatter, problem_.node_score(scale, 0));
    return network_.score();
  };
  double &scale = chain_.hyperparameters.noise_scale, present = network_.score();
  for (int step = 0; step < 2; ++step) {
    const double next = scaled_step(scale, 3.0 * problem_.p, random), prior_ratio = log_prior(next) - log_prior(scale);
    if (prior_ratio == impossible) continue;
    if (const double score = score_at(next); accepts(score - present + prior_ratio, random))
      scale = next, present = score;
  }
}

void Sweeper::encourage() {
  for (int gene = 0; gene < problem_.p; ++gene) {
    for (const int parent : chain_.parents[gene]) {
      problem_.gene_schedule.encourage(chain_.gene_proposals[std::min(gene, parent)], std::max(gene, parent));
    }
  }
  for (std::size_t list = 0; list < chain_.variants.size(); ++list) {
    for (const int variant : chain_.variants[list]) {
      problem_.variant_schedule.encourage(chain_.variant_proposals[list], variant);
    }
  }
}

}  // namespace locusnet::sampling
