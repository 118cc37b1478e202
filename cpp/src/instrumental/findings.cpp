#include "instrumental/findings.hpp"

#include <map>

#include "instrumental/corroboration.hpp"
#include "instrumental/groups.hpp"
#include "model/multiple_testing.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double least_weight = 0.05, even_odds = 8;  // The second is a chi-squared.
constexpr double borderline = 3.5;                    // About the score that a first finding needs.
// Benjamini and Hochberg's rate scales with the share of true nulls: here, of loci that act through no measured gene.
constexpr double direct_share = 0.5;
constexpr double unlinked_r2 = 0.1;

class Finder {
 public:
  Finder(const Scores& scores, const Instruments& plain, const Context& context)
      : scores_(scores), plain_(plain), context_(context), members_(members_of(scores.labels)) {
    const std::size_t p = scores.results.size();
    found = {scores.results, std::vector<double>(p, NAN), Mask(p), Mask(p)};
    for (std::size_t gene = 0; gene < p; ++gene) found.genes[gene].group = scores.labels[gene];
    for (const Hypothesis& null : scores.hypotheses) own_.emplace_back(scores.parts, null.equation);
  }

  void test_scores() {
    const std::vector<double> weights = gene_weights();
    const int count = static_cast<int>(weights.size());
    std::vector<double> own, weighted;
    for (int gene = 0; gene < count; ++gene) own.push_back(own_p(gene)), weighted.push_back(own.back() / weights[gene]);
    const std::vector<double> p = simes(own, scores_.labels, count),
                              q = q_values(simes(weighted, scores_.labels, count));
    const Indices tested = where(count, [&](int label) { return !std::isnan(p[label]); });
    for (const int label : tested) {
      set(label, &GeneEffect::p, p[label]), set(label, &GeneEffect::q, std::max(q[label], p[label]));
      if (found.genes[label].q < level) passed_.push_back(label);
    }
    const double bar = level * std::max<double>(passed_.size(), 1) / std::max<double>(tested.size(), 1);
    for (std::size_t gene = 0; gene < weights.size(); ++gene) {
      found.bars[gene] = std::min(bar * weights[gene], level), found.passed[gene] = found.genes[gene].q < level;
    }
  }

  /// Of the groups that passed and, for their stability, of the other leads' groups.
  void corroborate() {
    Indices labels = passed_;
    for (const int lead : scores_.leads) {
      if (!found.passed[lead] && !std::isnan(found.genes[lead].p)) labels.push_back(scores_.labels[lead]);
    }
    std::vector<double> p(labels.size(), 1);
    parallel_for(context_, "Corroborating genes", std::ssize(labels), [&](Index k) {
      for (const int gene : members_[labels[k]]) {
        if (own_p(gene) < level) p[k] = std::min(p[k], corroboration(gene));
      }
    });
    for (std::size_t k = 0; k < labels.size(); ++k) set(labels[k], &GeneEffect::corroboration_p, p[k]);
    std::vector<double> q = q_values(Column(p).first(passed_.size()), passed_.size() + further_loci());
    q.insert(q.end(), p.begin() + q.size(), p.end());
    for (std::size_t k = 0; k < labels.size(); ++k) {
      for (const int gene : members_[labels[k]]) {
        found.corroborated[gene] = direct_share * q[k] < level;
        if (found.passed[gene]) found.genes[gene].q = std::max(found.genes[gene].q, direct_share * q[k]);
      }
    }
  }

  void follow(std::span<const Link> graph) {
    std::vector<double> p, q;
    Mask usable;
    for (int gene = 0; gene < std::ssize(found.genes); ++gene) {
      p.push_back(found.genes[gene].p), q.push_back(found.genes[gene].q);
      usable.push_back(std::isfinite(found.genes[gene].iv_effect));
    }
    const auto length = [&](int gene) { return std::sqrt(squares(scores_.terms.z[gene])); };
    std::map<int, OwnEvidence> own;
    q = with_graph(p, q, usable, graph, [&](int gene, const Supporters& supporters, const Mask& adjacent) {
      double size = 0;  // Neighbours are alike in the effect of one standard deviation of their instruments.
      for (const auto& [other, sign] : supporters) size += sign * found.genes[other].iv_effect * length(other);
      const int null = scores_.hypothesis_of[gene];
      const Equation& equation = scores_.hypotheses[null].equation;
      const OwnEvidence& beside = own.try_emplace(null, scores_.parts, equation, adjacent).first->second;
      return predicted_effect_p(scores_.terms, equation, beside, gene, size / supporters.size() / length(gene));
    });
    for (int gene = 0; gene < std::ssize(q); ++gene) {
      if (q[gene] < found.genes[gene].q) set(scores_.labels[gene], &GeneEffect::q, q[gene]);
    }
  }

  Findings found;

 private:
  double own_p(int gene) const { return scores_.results[gene].p; }
  void set(int label, double GeneEffect::* field, double value) {
    for (const int gene : members_[label]) found.genes[gene].*field = value;
  }

  // Weights that are independent of the scores keep the false discovery rate, if their mean is 1 (Genovese, Roeder and
  // Wasserman 2006) or is expected to be (Ignatiadis, Wang and Ramdas 2024). One half is of each kind: the first sees
  // through confounders, and the second asks for the sign and size of a cause.
  std::vector<double> gene_weights() const {
    const std::vector<double>& r2 = scores_.r2;
    std::vector<double> weights(r2.size()), prior = log_prior_of_genes(r2, borderline * borderline / scores_.terms.df);
    double count = 0, total = 0, total_prior = 0;
    for (int gene = 0; gene < std::ssize(r2); ++gene) {
      const double z = std::isnan(scores_.adjusted.t[gene]) ? 0 : scores_.adjusted.t[gene];
      weights[gene] = least_weight + 1 / (1 + std::exp((even_odds - z * z) / 2)), prior[gene] = std::exp(prior[gene]);
      if (!std::isnan(own_p(gene))) ++count, total += weights[gene], total_prior += prior[gene];
    }
    for (int gene = 0; gene < std::ssize(r2); ++gene) {
      weights[gene] *= count / total / 2;
      if (!(prior[gene] > 0 && total_prior > 0)) continue;
      const int null = scores_.hypothesis_of[gene];
      const double t = std::copysign(borderline, scores_.hypotheses[null].equation.score_of(scores_.terms.z[gene]));
      const double ratio = std::sqrt(std::max(1 - r2[gene], 0.0) / r2[gene]);
      weights[gene] += prior[gene] * count / total_prior * own_[null].bayes_factor(gene, t, ratio) / 2;
    }
    return weights;
  }

  double corroboration(int gene) const {
    const Background& background = scores_.background;
    const int null = scores_.hypothesis_of[gene];
    const Matrix variants = background.remove(linked_to(background.variants, scores_.instruments.z.column(gene)));
    const Matrix instrument = scores_.tested(gene, 1);
    Locus locus = {gene, instrument.column(0), variants, background.variants.cols()};
    const bool measured = scores_.problem.measured();
    if (measured) {
      Indices elsewhere = background.genes;
      std::erase_if(elsewhere, [&](int other) {
        return other == gene || r_squared(scores_.terms.z[other], scores_.terms.z[gene]) >= unlinked_r2;
      });
      const Matrix loci = side_by_side(background.basis, background.whiten(take_columns(plain_.z, elsewhere)));
      const auto white = [&](Column column) { return background.whiten(as_column(column)); };
      locus.not_reacting =
          against_reaction(white(scores_.problem.trait).column(0), white(scores_.genes.column(gene)).column(0),
                           white(plain_.z.column(gene)).column(0), loci, scores_.terms.df);
    }
    const Equation& equation = scores_.hypotheses[null].equation;
    return corroboration_p(scores_.terms, equation, measured ? &own_[null] : nullptr, scores_.adjusted, scores_.r2,
                           locus);
  }

  // Each of the trait's loci was a chance for a false finding: the direct variants too, and as many of the size of the
  // largest as the polygenic background could hide.
  double further_loci() const {
    double largest = 1;
    for (const int label : passed_) {
      for (const int gene : members_[label]) {
        const Equation& equation = scores_.hypotheses[scores_.hypothesis_of[gene]].equation;
        largest = std::max(largest, std::pow(equation.score_of(scores_.terms.z[gene]), 2));
      }
    }
    return scores_.background.direct.size() + std::floor(scores_.background.h2 * scores_.terms.df / largest);
  }

  const Scores& scores_;
  const Instruments& plain_;
  const Context& context_;
  std::vector<Indices> members_;
  std::vector<OwnEvidence> own_;  // For each hypothesis.
  Indices passed_;                // Labels.
};

}  // namespace

std::vector<double> with_graph(Column p, Column q, const Mask& usable, std::span<const Link> graph,
                               const NeighbourTest& test) {
  std::map<int, Supporters> family;
  Mask adjacent(q.size());
  for (const auto& [first, second, weight, sign] : graph) {
    for (const auto& [from, to] : {std::pair(first, second), std::pair(second, first)}) {
      if (weight == 0 || !usable[from] || !usable[to] || !(q[from] < level)) continue;
      family[to].emplace_back(from, std::copysign(1, sign));
      adjacent[to] = true;
    }
  }
  std::vector<double> supported(q.begin(), q.end()), tests;
  const Index proved = std::ranges::count_if(family, [&](const auto& entry) { return p[entry.first] < level; });
  if (2 * proved < std::ssize(family)) return supported;
  std::erase_if(family, [&](const auto& entry) { return q[entry.first] < level; });
  for (const auto& [gene, supporters] : family) tests.push_back(test(gene, supporters, adjacent));
  const std::vector<double> within = q_values(tests);
  for (std::size_t k = 0; const auto& [gene, supporters] : family) {
    double strongest = 1;
    for (const auto& [other, sign] : supporters) strongest = std::min(strongest, q[other]);
    supported[gene] = std::min(q[gene], std::max(within[k++], strongest));
  }
  return supported;
}

Findings find(const Scores& scores, const Instruments& plain, std::span<const Link> graph, const Context& context) {
  Finder finder(scores, plain, context);
  finder.test_scores();
  finder.corroborate();
  if (scores.problem.measured()) finder.follow(graph);
  Findings& found = finder.found;
  for (std::size_t k = 0; k < found.genes.size(); ++k) {
    GeneEffect& gene = found.genes[k];
    gene.selected = gene.q < level, gene.uncorroborated = found.passed[k] && !gene.selected;
    found.corroborated[k] |= gene.selected;
    // Without expression, nothing could speak for a gene at one locus, so it has no rate of being false.
    if (gene.uncorroborated && !scores.problem.measured()) gene.q = NAN;
  }
  return std::move(found);
}

}  // namespace locusnet::instrumental
