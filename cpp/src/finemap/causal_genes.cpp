// select_genes for a GWAS: the regions, fitted again as their priors are estimated.
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "finemap/priors.hpp"
#include "finemap/regions.hpp"
#include "finemap/signals.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"

namespace locusnet {
namespace {

using namespace finemap;

constexpr int fits = 4;
constexpr double highest_odds = 2.5;  // Of an eQTL. A study that holds only eGenes says nothing of further ones.
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

using Expressions = std::vector<std::vector<Expression>>;  // Of each gene.

void require_arguments(const Gwas& gwas, const LdPanel& ld, int genes, const GwasOptions& options) {
  const std::size_t m = gwas.z.size();
  require(m > 0 && gwas.positions.size() == m && gwas.chromosomes.size() == m,
          "the GWAS must have variants, each with a chromosome, a position and a z");
  for (std::size_t j = 0; j < m; ++j) {
    require(std::abs(gwas.z[j]) < 1e6 && std::isfinite(gwas.positions[j]), "each z and position must be finite");
    require(j == 0 || std::pair(gwas.chromosomes[j - 1], gwas.positions[j - 1]) <=
                          std::pair(gwas.chromosomes[j], gwas.positions[j]),
            "the variants must be in order of chromosome and position");
  }
  require(ld.read && ld.samples >= 2, "the LD panel must have a reader and at least 2 samples");
  require(genes >= 0, "the number of genes must not be negative");
  for (const auto& [a, b] : options.graph) {
    require(std::min(a, b) >= 0 && std::max(a, b) < genes, "an edge's gene is out of range");
  }
}

Expressions by_gene(std::span<const std::vector<Signal>> tissues, int genes) {
  Expressions expressions(genes);
  for (int tissue = 0; tissue < std::ssize(tissues); ++tissue) {
    for (const Signal& signal : tissues[tissue]) {
      std::vector<Expression>& own = expressions[signal.gene];
      if (own.empty() || own.back().tissue != tissue) own.push_back({signal.gene, tissue, {}});
      own.back().eqtls.push_back({&signal});
    }
  }
  return expressions;
}

// Each gene was fine-mapped alone. All together show how common an eQTL is, and so how much to make of an uncertain
// one. Only first eQTLs are counted, from ten imaginary genes on: further ones are as common, but too small to tell.
void learn_eqtl_odds(Expressions& expressions, int tissue) {
  std::vector<Expression*> genes;
  for (std::vector<Expression>& gene : expressions) {
    for (Expression& one : gene) {
      if (one.tissue == tissue) genes.push_back(&one);
    }
  }
  for (int round = 0; round < 100; ++round) {
    double present = 10 * eqtl_odds / (1 + eqtl_odds);
    for (const Expression* gene : genes) present += gene->eqtls[0].probability();
    const double odds = std::min(present / (10 + static_cast<double>(genes.size()) - present), highest_odds);
    for (Expression* gene : genes) {
      for (Eqtl& eqtl : gene->eqtls) eqtl.scale = odds / (eqtl_odds + (odds - eqtl_odds) * eqtl.signal->probability);
    }
  }
}

// Each variant's probability of being an eQTL: summed over genes, each of which counts with its likeliest tissue.
std::vector<float> eqtl_probabilities(const Expressions& expressions, std::size_t variants) {
  std::vector<float> total(variants), largest(variants), own(variants);
  const auto for_entries = [](const Expression& expression, auto visit) {
    for (const Eqtl& eqtl : expression.eqtls) {
      const std::vector<int>& own_variants = eqtl.signal->variants;
      for (std::size_t k = 0; k < own_variants.size(); ++k) visit(own_variants[k], static_cast<float>(eqtl.alpha(k)));
    }
  };
  for (const std::vector<Expression>& gene : expressions) {
    for (const Expression& one : gene) {
      for_entries(one, [&](int j, float alpha) { own[j] += alpha; });
      for_entries(one, [&](int j, float) { largest[j] = std::max(largest[j], std::exchange(own[j], 0)); });
    }
    for (const Expression& one : gene)
      for_entries(one, [&](int j, float) { total[j] += std::exchange(largest[j], 0); });
  }
  return total;
}

int signal_count(const Expression& expression) {
  const auto is_strong = [](const Eqtl& eqtl) { return eqtl.signal->probability >= strong; };
  return static_cast<int>(std::ranges::count_if(expression.eqtls, is_strong));
}

// The first and last variant of each gene's credible sets.
std::vector<std::array<int, 2>> spans_of(const Expressions& expressions) {
  std::vector<std::array<int, 2>> spans;
  for (const std::vector<Expression>& gene : expressions) {
    std::vector<int> members;
    for (const Expression& one : gene) {
      for (const auto& [signal, _] : one.eqtls) {
        members.insert(members.end(), signal->variants.begin(), signal->variants.begin() + signal->set_size);
      }
    }
    if (!members.empty()) spans.push_back({std::ranges::min(members), std::ranges::max(members)});
  }
  return spans;
}

void describe_genes(const Region& region, int index, std::vector<CausalGene>& genes, int& groups) {
  std::map<int, double> likeliest;
  for (std::size_t owner = 0; owner < region.expressions.size(); ++owner) {
    const Expression& expression = region.expressions[owner];
    CausalGene& gene = genes[expression.gene];
    double alpha = 0, effect = 0;
    for (const SlotShares& slot : region.shares) alpha += slot.expression[owner], effect += slot.effect[owner];
    gene.region = index, gene.conflict = gene.tissue < 0 && expression.conflict;
    if (expression.draws == 0 || (gene.tissue >= 0 && alpha <= likeliest[expression.gene])) continue;
    likeliest[expression.gene] = alpha;
    gene.tissue = expression.tissue, gene.z = expression.z, gene.signals = signal_count(expression);
    gene.effect = alpha > 0 ? effect / alpha : 0;
  }
  for (const auto& [gene, pip] : region.pips) genes[gene].pip = pip;
  // A gene with no clear eQTL has competed, but its pip says little unless the GWAS bears its eQTL out.
  std::map<int, bool> is_testable;
  for (const Expression& one : region.expressions)
    is_testable[one.gene] |= signal_count(one) > 0 || genes[one.gene].pip > 0.5;
  for (const auto& [gene, testable] : is_testable) {
    if (!testable) genes[gene] = {nan, nan, nan, nan};
  }
  for (const SlotShares& slot : region.shares) {
    std::map<int, double> alpha;
    for (std::size_t owner = 0; owner < slot.expression.size(); ++owner) {
      alpha[region.expressions[owner].gene] += slot.expression[owner];
    }
    std::erase_if(alpha, [&](const auto& gene) { return gene.second <= 0.1 || !is_testable[gene.first]; });
    if (alpha.size() < 2) continue;
    int group = -1;
    for (const auto& [gene, _] : alpha) group = std::max(group, genes[gene].group);
    if (group < 0) group = groups++;
    for (const auto& [gene, _] : alpha) genes[gene].group = group;
  }
}

}  // namespace

GwasFit select_genes(const Gwas& gwas, const LdPanel& ld, std::span<const std::vector<Signal>> tissues, int genes,
                     const GwasOptions& options, const Context& context) {
  require_arguments(gwas, ld, genes, options);
  for (const std::vector<Signal>& signals : tissues) require_signals(signals, std::ssize(gwas.z), genes);
  Expressions expressions = by_gene(tissues, genes);
  for (int tissue = 0; tissue < std::ssize(tissues); ++tissue) learn_eqtl_odds(expressions, tissue);
  const std::vector<float> eqtl_alpha = eqtl_probabilities(expressions, gwas.z.size());
  for (auto& gene : expressions) {
    std::erase_if(gene, [](const Expression& one) { return one.eqtls[0].probability() <= least_drawn; });
  }

  GwasFit result;
  const std::vector<int> starts = cut_regions(gwas, ld, spans_of(expressions), context);
  std::vector<Region> regions;
  for (std::size_t at = 0; at + 1 < starts.size(); ++at)
    regions.emplace_back(gwas, ld, eqtl_alpha, starts[at], starts[at + 1]);
  for (const std::vector<Expression>& gene : expressions) {
    if (gene.empty()) continue;
    const Eqtl& first =
        std::ranges::max_element(gene, {}, [](auto& one) { return one.eqtls[0].probability(); })->eqtls[0];
    const auto home = std::ranges::upper_bound(starts, first.signal->variants[0]) - starts.begin() - 1;
    std::ranges::copy(gene, std::back_inserter(regions[home].expressions));
  }
  const auto in_each_region = [&](std::string_view stage, auto work) {
    parallel_for(context, stage, std::ssize(regions), [&](Index at) { work(regions[at]); });
  };
  in_each_region("Checking signs", [&](Region& region) { region.prepare(options.seed); });
  Priors priors = first_priors(static_cast<int>(tissues.size()), options.direct_eqtls);
  for (int fit = 1; fit <= fits; ++fit) {
    in_each_region("Fitting regions", [&](Region& region) { region.fit(priors, fit == fits); });
    if (fit == fits) break;
    priors = updated(priors, regions, eqtl_alpha);
    if (fit > 1) std::ranges::for_each(regions, &Region::mark_contenders);
  }

  result.genes.assign(genes, {nan, nan, nan, nan});
  for (const Region& region : regions) {
    for (const auto& [gene, pip] : region.pips) result.genes[gene].pip_without_graph = pip;
  }
  GraphPrior graph = options.graph.empty() ? GraphPrior() : graph_prior(priors, regions, genes, options.graph);
  if ((result.graph_exponent = graph.exponent) > 0) {
    priors.gene_factors = std::move(graph.factors);
    in_each_region("Fitting with the graph", [&](Region& region) { region.fit(priors, true); });
  }

  for (int at = 0, groups = 0; at < std::ssize(regions); ++at) {
    Region& region = regions[at];
    describe_genes(region, at, result.genes, groups);
    for (Signal& signal : region.direct) signal.gene = at, result.direct.push_back(std::move(signal));
    result.conflicts.insert(result.conflicts.end(), region.conflicts.begin(), region.conflicts.end());
    for (const SlotShares& slot : region.shares) result.signals += slot.probability >= strong;
    result.unconverged += !region.converged;
  }
  result.region_starts.assign(starts.begin(), starts.end() - 1);
  result.variant_prior = priors.variant, result.eqtl_prior = priors.eqtl, result.gene_priors = priors.tissues;
  result.background = priors.background;
  return result;
}

}  // namespace locusnet
