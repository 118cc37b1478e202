#include "instrumental/background.hpp"

#include <set>

#include "locusnet/adjust.hpp"
#include "locusnet/ebic.hpp"
#include "locusnet/relatives.hpp"
#include "model/linkage.hpp"
#include "runtime/columns.hpp"
#include "runtime/parallel.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double least_linkage = 0.05;  // An r^2.
constexpr Index at_a_time = 60;         // Variants that join the contest in one round.

// The markers are in map order, so the two halves of the list stand for those of the genome.
Matrix genotype_pcs(MatrixView markers, const Context& context) {
  Indices halves(markers.cols);
  std::fill(halves.begin() + markers.cols / 2, halves.end(), 1);
  return find_relatives(markers, halves, covariate_basis({nullptr, markers.rows, 0}), context).genotype_pcs;
}

// Terms are numbered through the genes, the variants and the PCs.
class Contest {
 public:
  Contest(const Terms& terms, MatrixView x, MatrixView z, const std::vector<double>& penalties, const Spectrum& kinship,
          const Context& context)
      : terms_(terms), x_(x), z_(z), penalties_(penalties), kinship_(kinship), context_(context) {}

  /// Chooses the terms at one h2, and h2 given the terms, in turn, until a choice comes round again.
  void settle() {
    std::vector<double> residual(terms_.y.begin(), terms_.y.end());
    for (std::set<std::pair<double, Indices>> tried; tried.emplace(h2, kept).second;) {
      report(context_, "Fitting the genetic background", std::ssize(tried), 0);
      admit(residual);
      const Equation closest = choose();
      const Matrix left = kinship_.whiten(as_column(closest.residual()), h2, 0.5);
      residual.assign(left.col(0), left.col(1));
      // On a grid, so that the turns come to an end. It stays under 1, where nothing can be whitened.
      h2 = std::min(std::round(50 * kinship_.reml(left, columns(kept), terms_.df)[0].h2), 49.0) / 50;
    }
  }

  /// The instruments of some terms.
  Matrix columns(const Indices& chosen) const { return gather(terms_.z, chosen, x_.rows); }

  double h2 = 0;
  Indices kept;

 private:
  // Lets in the variants and PCs with the most to gain. Only these are worth whitening.
  void admit(Column residual) {
    const Matrix weighted = kinship_.whiten(as_column(residual), h2, -1);
    const double total = std::max(squares(weighted.column(0)), 1e-300);
    Indices others = where(terms_.size(), [&](int term) { return term >= x_.cols; });
    std::vector<double> gains(terms_.size());
    for (const int term : others) {
      gains[term] = std::pow(product(weighted.column(0), terms_.z[term]), 2) / total - penalties_[term];
    }
    std::ranges::stable_sort(others, std::greater(), [&](int term) { return gains[term]; });
    entrants_.insert(others.begin(), others.begin() + std::min(at_a_time, std::ssize(others)));
  }

  // Updates the kept terms. In the whitened equation that it returns, the genes stand for themselves, or their
  // instruments do if that leaves less.
  Equation choose() {
    const Index p = x_.cols;
    const Indices entrants(entrants_.begin(), entrants_.end());
    if (h2 > 0 && h2 != whitened_at_) {
      white_x_ = {}, white_z_ = {};  // Their memory serves the next.
      white_x_ = kinship_.whiten(x_, h2, -0.5, context_), white_z_ = kinship_.whiten(z_, h2, -0.5, context_);
      whitened_at_ = h2;
    }
    const Matrix y = kinship_.whiten(as_column(terms_.y), h2), others = kinship_.whiten(columns(entrants), h2);
    const Terms genes(y.column(0), h2 > 0 ? white_x_ : x_, h2 > 0 ? white_z_ : z_, terms_.df);
    Terms full = genes;
    full.add(others);
    const Terms reduced = full.reduced();
    std::vector<double> penalties(penalties_.begin(), penalties_.begin() + p);
    for (const int term : entrants) penalties.push_back(penalties_[term]);
    for (int& term : kept) term = term < p ? term : p + (std::ranges::lower_bound(entrants, term) - entrants.begin());

    // First on the instruments alone: a false gene's noise in the residual could hide the true variant.
    Indices chosen = reduced.stepwise(penalties, kept, context_), start = chosen;
    // Genes that share eQTLs prove themselves only together, so they are first let in freely.
    std::erase_if(start, [&](int term) { return term >= p; });
    start = genes.stepwise(std::vector(p, genes.penalty(5)), start, context_);
    const Indices finer = full.stepwise(penalties, start, context_);
    if (Equation(full, finer).squares() < Equation(reduced, chosen).squares()) chosen = finer;

    kept = chosen;
    for (int& term : kept) term = term < p ? term : entrants[term - p];
    Equation measured(full, chosen), predicted(reduced, chosen);
    return std::move(predicted.squares() < measured.squares() ? predicted : measured);
  }

  const Terms& terms_;
  MatrixView x_, z_;
  const std::vector<double>& penalties_;
  const Spectrum& kinship_;
  const Context& context_;
  std::set<int> entrants_;
  Matrix white_x_, white_z_;
  double whitened_at_ = 0;
};

}  // namespace

Matrix span_of(MatrixView columns) {
  const Matrix basis = covariate_basis(columns);
  return copy_of(basis.view().columns(1, basis.cols() - 1));
}

Background Background::fit(const Genotypes& genotypes, Column trait, MatrixView genes, MatrixView predicted, Index df,
                           const Indices& instruments, MatrixView relationships, const Context& context) {
  Background found;
  Indices wanted = evenly_spaced(std::ssize(genotypes.in_map_order), most_spaced_variants);
  for (int& variant : wanted) variant = genotypes.in_map_order[variant];
  const std::set<int> spaced(wanted.begin(), wanted.end());
  std::ranges::copy_if(instruments, std::back_inserter(wanted), [&](int variant) { return !spaced.contains(variant); });
  wanted = genotypes.distinct(wanted);
  found.variants = genotypes.load(wanted);
  const Indices varying = where(std::ssize(wanted), [&](int k) { return squares(found.variants.column(k)) > 0; });
  if (varying.size() < wanted.size()) found.variants = take_columns(found.variants, varying);
  const Index n = genes.rows, p = genes.cols, m = std::ssize(varying);

  const Matrix markers =
      take_columns(found.variants, where(m, [&](int k) { return spaced.contains(wanted[varying[k]]); }));
  found.kinship = relationships.cols > 0 ? Spectrum::of_matrix(relationships) : Spectrum::of_markers(markers, context);
  Matrix pcs = genotype_pcs(markers, context);
  scale(pcs.col(0), n * pcs.cols(), std::sqrt(n));

  Terms terms(trait, genes, predicted, df);
  const double gene_penalty = terms.penalty(0.05);
  const double variant_penalty = std::max(ebic_term_penalty(df, m), gene_penalty + 4);
  terms.add(found.variants), terms.add(pcs);
  std::vector<double> penalties(p, gene_penalty);
  // Of identical variants, the first in the map.
  for (Index k = 0; k < m; ++k) penalties.push_back(variant_penalty + 1e-6 * k / m);
  penalties.resize(terms.size(), bic_penalty(df));
  Contest contest(terms, genes, predicted, penalties, found.kinship, context);
  contest.settle();

  Indices fixed, axes;
  for (const int term : contest.kept) {
    (term < p ? found.genes : fixed).push_back(term);
    if (term >= p + m) axes.push_back(term);
    if (term >= p && term < p + m) found.direct.push_back(wanted[varying[term - p]]);
  }
  found.h2 = contest.h2;
  found.structure = contest.columns(axes);
  scale(found.structure.col(0), n * std::ssize(axes), 1 / std::sqrt(n));
  found.basis = span_of(found.whiten(contest.columns(fixed)));
  return found;
}

Matrix Background::whiten(MatrixView columns, const Context& context) const {
  return kinship.whiten(columns, h2, -0.5, context);
}

Matrix Background::remove(MatrixView columns, const Context& context) const {
  Matrix white = whiten(columns, context);
  parallel_blocks(context, "", white.cols(), 256, [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) project_out(basis, white.col(j));
  });
  return white;
}

Matrix linked_to(MatrixView variants, Column instrument) {
  const double least = least_linkage * variants.rows * squares(instrument);
  return take_columns(variants, where(variants.cols, [&](int k) {
                        return std::pow(product(variants.column(k), instrument), 2) > least;
                      }));
}

}  // namespace locusnet::instrumental
