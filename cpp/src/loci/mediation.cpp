// Which gene carries a locus's effect. All likelihoods are marginal, relative to that of no effect, and in logarithms.
//
// A gene is G + E: its fit on a variant, and the rest, of which a share r is real and the remainder error. Then
//
//   mediation:  target = b (G + r E) + c E      separate:  target = any variant + c E, or b G + c E
//   reaction:   as mediation, with the roles exchanged
//
// c stands for causes that the two share. Its prior is learned from all genes' correlations with the target.
#include <array>
#include <numeric>
#include <utility>

#include "loci/trait.hpp"
#include "regression/least_squares.hpp"
#include "runtime/blas.hpp"
#include "runtime/columns.hpp"
#include "runtime/log_sum_exp.hpp"
#include "runtime/parallel.hpp"
#include "runtime/require.hpp"
#include "runtime/simd.hpp"

namespace locusnet {
namespace {

/// The standard deviations that c may have, in the target's; and how many genes each is worth beforehand.
constexpr std::array spreads = {0.0, 0.05, 0.1, 0.2, 0.4, 0.8};
using Mixture = std::array<double, spreads.size()>;
constexpr Mixture prior_genes = {3, 1, 1, 0.5, 0.25, 0.25};

/// r is 1 with this chance, and otherwise one of so many equal steps up to 1, with a density that grows as r^2.
constexpr double without_error = 0.25;
constexpr int reliabilities = 20;
/// Beforehand, a gene's chance of an eQTL here, if it is local and otherwise; and of reacting to the target.
constexpr double local_eqtl = 0.5, other_eqtl = 0.05, reacting = 0.05;
/// And of an eQTL at one of the target's other loci.
constexpr double eqtl_elsewhere = 0.1;
/// The chance that a mediator is a local gene, where that can be told.
constexpr double local_share = 0.8;
/// The prior variance of a heterozygote term, over that of the allele count.
constexpr double dominance_ratio = 0.25;
/// A variant this far below the best adds nothing to a sum.
constexpr double negligible = 7;

double square(double x) { return x * x; }
double inner(const double* a, const double* b) { return a[0] * b[0] + a[1] * b[1]; }
double some(double variance) { return std::max(variance, collinear); }

// A column of length 1 against each variant of the locus.
struct Profile {
  Profile(const double* products, const VariantTerms& terms, double df) : along(products), fits(terms.size()) {
    for (Index j = 0; j < terms.size(); ++j) {
      if (r2(j) > r2(best) + 1e-12) best = j;
    }
    // The prior of the effect is as wide as the best variant's, and at least that of 4% of the variance.
    size = df * std::max(r2(best) / some(1 - r2(best)), 0.04);
    shrink = {size / (1 + size), size / (1 / dominance_ratio + size)};
    const double additive = std::log1p(-shrink[0]) / 2 - std::log(terms.size()), second = std::log1p(-shrink[1]) / 2;
    for (Index j = 0; j < terms.size(); ++j) {
      fits[j] = additive + (terms.count(j) == 2 ? second : 0) - df / 2 * std::log(left(j));
    }
    total = log_sum_exp(fits);
  }

  const double* at(Index j) const { return along + 2 * j; }
  double r2(Index j) const { return inner(at(j), at(j)); }
  double shrunken(const double* a, const double* b) const { return shrink[0] * a[0] * b[0] + shrink[1] * a[1] * b[1]; }
  double left(Index j) const { return some(1 - shrunken(at(j), at(j))); }

  const double* along;
  std::vector<double> fits;  ///< With each variant's prior.
  Index best = 0;
  double size, total;
  std::array<double, 2> shrink;
};

// An effect's products with the unit vectors of its cause's G and E at one variant.
struct Split {
  Split(const Profile& cause, const Profile& effect, double product, Index j) {
    const double shared = inner(cause.at(j), effect.at(j)), genetic = some(cause.r2(j)), rest = some(1 - genetic);
    g = shared / std::sqrt(genetic), e = (product - shared) / std::sqrt(rest), ratio = std::sqrt(rest / genetic);
    correlation = std::clamp(e / std::sqrt(some(1 - effect.r2(j))), -1 + 1e-9, 1 - 1e-9);
  }

  double g, e, ratio, correlation;
};

// The mixture of normal priors for c that fits the genes' correlations best, by EM. Each gene gets that of the others.
std::vector<Mixture> shared_cause_priors(std::span<const double> correlations, double df) {
  std::vector<Mixture> fits(correlations.size()), shares(correlations.size());
  for (std::size_t gene = 0; gene < fits.size(); ++gene) {
    const double z2 = df * square(std::atanh(correlations[gene])), widest = 1 + df * square(spreads.back());
    std::ranges::transform(spreads, fits[gene].begin(), [&](double spread) {
      const double variance = 1 + df * square(spread);
      return std::exp(z2 / 2 * (1 / widest - 1 / variance)) / std::sqrt(variance);
    });
  }
  Mixture counts = prior_genes;
  for (int round = 0; round < 100; ++round) {
    const Mixture weights = std::exchange(counts, prior_genes);
    for (std::size_t gene = 0; gene < fits.size(); ++gene) {
      const double total = std::inner_product(weights.begin(), weights.end(), fits[gene].begin(), 0.0);
      for (std::size_t k = 0; k < spreads.size(); ++k)
        counts[k] += shares[gene][k] = weights[k] * fits[gene][k] / total;
    }
  }
  const double others = std::reduce(counts.begin(), counts.end()) - 1;
  for (Mixture& own : shares) {
    for (std::size_t k = 0; k < spreads.size(); ++k) own[k] = std::log((counts[k] - own[k]) / others);
  }
  return shares;
}

// The hypotheses on one gene and the target.
class Pair {
 public:
  Pair(const Profile& gene, const Profile& target, double product, const Mixture& prior, double df)
      : gene_(gene), target_(target), product_(product), prior_(prior), df_(df) {}

  /// Unless `real`, the target has the gene's own variant and pattern of dominance, but not through the gene.
  double through_gene(bool real) const {
    LogSumExp sum;
    if (gene_.total < 0) {  // With no sign of an eQTL, its place does not matter.
      return gene_.total + carried(Split(gene_, target_, product_, gene_.best), target_.size, real);
    }
    for (Index j = 0; j < std::ssize(gene_.fits); ++j) {
      if (gene_.fits[j] < gene_.fits[gene_.best] - negligible) continue;
      sum.add(gene_.fits[j] + carried(Split(gene_, target_, product_, j), target_.size, real));
    }
    return sum.value();
  }

  double reaction() const {
    return target_.total + carried(Split(target_, gene_, product_, target_.best), gene_.size, true);
  }

  /// The target has any variant. `overlap` holds the products of all terms with those of the gene's best variant, or
  /// has no columns if the gene has no eQTL.
  double apart(MatrixView overlap) const {
    const double none[2] = {}, *fit = overlap.cols ? gene_.at(gene_.best) : none;
    const double length = std::sqrt(some(1 - inner(fit, fit)));
    const double with_target = (product_ - inner(fit, target_.at(gene_.best))) / length;
    LogSumExp sum;
    for (Index j = 0; j < std::ssize(target_.fits); ++j) {
      if (target_.fits[j] < target_.fits[target_.best] - negligible) continue;
      double e[2];
      for (const int k : {0, 1}) {
        const double fitted = overlap.cols ? fit[0] * overlap(2 * j + k, 0) + fit[1] * overlap(2 * j + k, 1) : 0;
        e[k] = (gene_.at(j)[k] - fitted) / length;
      }
      const double ee = some(1 - target_.shrunken(e, e)), ey = with_target - target_.shrunken(e, target_.at(j));
      for (std::size_t k = 0; k < spreads.size(); ++k) {
        const double t = df_ * square(spreads[k]), explained = t * ey * ey / (1 + t * ee) / target_.left(j);
        sum.add(target_.fits[j] + prior_[k] - std::log1p(t * ee) / 2 - df_ / 2 * std::log(some(1 - explained)));
      }
    }
    return (overlap.cols ? gene_.total : 0) + sum.value();
  }

 private:
  double carried(const Split& split, double size, bool real) const {
    if (!real) return carried_at(split, size, 0);
    constexpr double squares = reliabilities * (reliabilities + 1) * (2 * reliabilities + 1) / 6.0;
    LogSumExp sum;
    for (int step = reliabilities; step > reliabilities * square(split.correlation); --step) {
      const double r = 1.0 * step / reliabilities;
      const double chance = (1 - without_error) * step * step / squares + (step == reliabilities ? without_error : 0);
      // The true cause then explains this share of what the locus leaves of the effect. Nearly all is not plausible.
      const double share = square(split.correlation) / r, plausible = square(std::min(2 * (1 - share), 1.0));
      sum.add(std::log(chance * plausible) + carried_at(split, size, r));
    }
    return sum.value();
  }

  double carried_at(const Split& split, double size, double reliability) const {
    const double slope = reliability * split.ratio, rest = some(1 - square(split.g) - square(split.e));
    LogSumExp sum;
    for (std::size_t k = 0; k < spreads.size(); ++k) {
      const double noise = 1 + df_ * square(spreads[k]), determinant = noise * (1 + size) + size * square(slope);
      const double misfit = noise * square(split.g) + square(split.e) + size * square(split.e - slope * split.g);
      sum.add(prior_[k] - std::log(determinant) / 2 - df_ / 2 * std::log(rest + misfit / determinant));
    }
    return sum.value();
  }

  const Profile &gene_, &target_;
  double product_;
  const Mixture& prior_;
  double df_;
};

// The target's fit on its other loci. A gene that reacts follows that as it follows the rest of the target.
class OtherLoci {
 public:
  OtherLoci(const VariantTerms& terms, const LodDesign& lead, MatrixView target, double df)
      : lead_(lead.columns), fit_(target.rows), rest_(target.data, target.data + target.rows), df_(df) {
    const Index n = target.rows;
    Matrix axes = copy_of({terms.values().data, n, terms.values().cols});
    std::vector<const double*> earlier = lead_;
    for (const double* axis : lead_) axpy(-dot(axis, rest_.data(), n), axis, rest_.data(), n);
    for (Index k = 0; k < axes.cols(); ++k) {
      double* own = axes.col(k);
      for (const double* axis : earlier) axpy(-dot(axis, own, n), axis, own, n);
      if (to_unit_length(own, n, collinear)) earlier.push_back(own);
      axpy(dot(own, rest_.data(), n), own, fit_.data(), n);
    }
    axpy(-1, fit_.data(), rest_.data(), n);
  }

  /// The likelihood ratio of reacting against not reacting. Either way, the gene may have eQTLs at those loci.
  double following(const double* gene) const {
    const Index n = std::ssize(fit_);
    const double length = std::sqrt(dot(fit_.data(), fit_.data(), n));
    if (length == 0) return 1;
    double left = static_cast<double>(n);
    for (const double* axis : lead_) left -= square(dot(axis, gene, n));
    const double unit = std::sqrt(some(left) / df_), z = dot(fit_.data(), gene, n) / length / unit;
    const double slope = dot(rest_.data(), gene, n) / some(dot(rest_.data(), rest_.data(), n));
    const auto density = [&](double mean, double variance) {
      const double wide = variance + df_ * 0.1;
      return (1 - eqtl_elsewhere) * std::exp(-square(z - mean) / (2 * variance)) / std::sqrt(variance) +
             eqtl_elsewhere * std::exp(-square(z - mean) / (2 * wide)) / std::sqrt(wide) + 1e-100;
    };
    // Error in the target flattens the slope, by a share that is not known.
    const double expected = slope * length / unit;
    return density(expected, 1 + square(expected / 4)) / density(0, 1);
  }

 private:
  std::vector<const double*> lead_;
  std::vector<double> fit_, rest_;
  double df_;
};

// The odds of two hypotheses on the locus, against its acting by no gene's variant.
struct Odds {
  double mediates, same_variant;
};

// Fills in what the gene is if the locus acts by no gene's variant.
Odds weigh(const Pair& pair, MatrixView overlap, double eqtl_prior, double following, Mediator& found) {
  // A gene that does not mediate may correlate with the target because it reacts a little, or for another reason.
  const double own = std::log(eqtl_prior), either = std::log((1 + following) / 2);
  const double separate = own + either + pair.apart(overlap);
  const double reaction = std::log(reacting * following) + pair.reaction();
  const double unrelated = std::log1p(-eqtl_prior - reacting) + either + pair.apart({});
  const double total = log_sum_exp(std::array{separate, reaction, unrelated});
  found.separate = std::exp(separate - total), found.reaction = std::exp(reaction - total);
  found.unrelated = std::exp(unrelated - total), found.reaction_lod = std::log10(following);
  return {own + pair.through_gene(true) - total, own + either + pair.through_gene(false) - total};
}

// Beforehand it is as likely that the locus acts through a gene, by another path, or not at all. The genes that have an
// eQTL share the first. Each is as likely to have the target's variant without mediating, whatever the others do.
void compete(std::vector<Odds> odds, std::span<const int> local, double locus_fit, Mediation& result) {
  const auto is_local = [&](std::size_t gene) { return !local.empty() && local[gene]; };
  double rivals[2] = {};
  for (std::size_t gene = 0; gene < odds.size(); ++gene) rivals[is_local(gene)] += result.genes[gene].separate;
  LogSumExp sum;
  sum.add(0), sum.add(-locus_fit);
  for (std::size_t gene = 0; gene < odds.size(); ++gene) {
    const double share = local.empty() ? 1 : is_local(gene) ? local_share : 1 - local_share;
    const double prior = std::log(share / std::max(rivals[is_local(gene)], 1.0));
    const double otherwise = log_sum_exp(std::array{0.0, prior + odds[gene].same_variant});
    sum.add(odds[gene].mediates += prior - otherwise);
    Mediator& found = result.genes[gene];
    found.reaction *= std::exp(-otherwise), found.unrelated *= std::exp(-otherwise);
  }
  result.no_effect = std::exp(-locus_fit - sum.value());
  for (std::size_t gene = 0; gene < odds.size(); ++gene) {
    Mediator& found = result.genes[gene];
    found.mediation = std::exp(odds[gene].mediates - sum.value());
    found.reaction *= 1 - found.mediation, found.unrelated *= 1 - found.mediation;
    found.separate = std::max(1 - found.mediation - found.reaction - found.unrelated, 0.0);
  }
}

}  // namespace

Mediation mediate(const NullModel& null, const LocusCalls& place, std::span<const double> target, MatrixView genes,
                  const LodOptions& options, const Context& context) {
  const Index n = null.samples(), p = genes.cols, lead = place.lead;
  const std::span<const int> local = place.local;
  require_rows(genes, n, "the genes");
  require_standardised(genes);
  require(lead >= 0 && lead < place.calls.cols, "the lead variant is not among the calls");
  require(local.empty() || std::ssize(local) == p, "flag every gene as local or not, or none");
  const MappedTrait trait(null, target, options.ranks);
  const VariantTerms terms(null, place.calls, options.dominance, context);
  require(terms.count(lead) > 0, "the lead variant does not vary, given the fixed effects");
  const auto df = static_cast<double>(n - null.covariates() - 1);

  const MatrixView y = {trait.residual().data(), n, 1};
  const Matrix overlap = transposed_times(terms.values(), terms.values(), context);
  const Matrix of_target = transposed_times(terms.values(), y);
  Matrix of_genes = transposed_times(terms.values(), genes, context), products = transposed_times(genes, y, context);
  for (Matrix* table : {&of_genes, &products}) scale(table->col(0), table->rows() * table->cols(), 1 / std::sqrt(n));
  const Profile locus(of_target.col(0), terms, df);

  Mediation result{std::vector<Mediator>(p), trait.lod(terms.of(lead))};
  std::vector<double> correlations(p);
  parallel_for(context, "", p, [&](Index gene) {
    const Profile own(of_genes.col(gene), terms, df);
    const Split split(own, locus, products(gene, 0), own.best);
    Mediator& found = result.genes[gene];
    found.lod_drop = result.lod - trait.lod(terms.of(lead), {{genes.col(gene)}, {}});
    found.variant = static_cast<int>(own.best), found.eqtl_lod = lod_of(own.r2(own.best), n);
    found.correlation = correlations[gene] = split.correlation;
    found.expected = std::clamp(split.g * split.ratio / std::sqrt(some(1 - locus.r2(own.best))), -1.0, 1.0);
  });
  const double squares = dot(correlations.data(), correlations.data(), p) / std::max<Index>(p, 1);
  result.background = std::sqrt(std::max(squares - 1 / df, 0.0));

  const std::vector<Mixture> priors = shared_cause_priors(correlations, df);
  const OtherLoci others(VariantTerms(null, place.elsewhere, options.dominance, context), terms.of(lead), y, df);
  std::vector<Odds> odds(p);
  parallel_for(context, "Weighing the genes", p, [&](Index gene) {
    const Profile own(of_genes.col(gene), terms, df);
    const double eqtl_prior = !local.empty() && local[gene] ? local_eqtl : other_eqtl;
    odds[gene] = weigh(Pair(own, locus, products(gene, 0), priors[gene], df), overlap.view().columns(2 * own.best, 2),
                       eqtl_prior, others.following(genes.col(gene)), result.genes[gene]);
  });
  compete(std::move(odds), local, locus.total, result);
  return result;
}

}  // namespace locusnet
