#include "instrumental/instruments.hpp"

#include "runtime/columns.hpp"

namespace locusnet::instrumental {
namespace {

constexpr double beyond_chance = 50;        // The chi-squared of instruments that no search finds by luck.
constexpr double visible = 2.5, clear = 3;  // In standard errors.

// Calls visit(gene, calls) for each gene that has a fit, loading the variants of a few hundred genes at a time.
template <class Visit>
void with_calls(const Genotypes& genotypes, const std::vector<SparseFit>& fits, Visit visit) {
  for (Index first = 0, last = 0; first < std::ssize(fits); first = last) {
    Indices wanted;
    for (; last < std::ssize(fits) && wanted.size() < 2000; ++last) {
      wanted.insert(wanted.end(), fits[last].columns.begin(), fits[last].columns.end());
    }
    if (wanted.empty()) continue;
    const Matrix calls = genotypes.load(wanted);
    for (Index gene = first, next = 0; gene < last; next += std::ssize(fits[gene++].columns)) {
      if (!fits[gene].columns.empty()) visit(gene, calls.view().columns(next, std::ssize(fits[gene].columns)));
    }
  }
}

Instruments no_instruments(MatrixView genes, bool plain) {
  return {Matrix(genes.rows, genes.cols, 0), std::vector<Indices>(genes.cols), Mask(genes.cols),
          Mask(genes.cols, plain)};
}

// The sum of some terms of a fit. Missing values stand at 0, which shrinks the fit by their share.
std::vector<double> predicted(MatrixView calls, const SparseFit& fit, const Indices& terms, int observed) {
  std::vector<double> sum(calls.rows);
  for (const int k : terms) axpy(fit.coef[k] * calls.rows / observed, calls.col(k), sum.data(), calls.rows);
  return sum;
}

void assign(Instruments& instruments, Index gene, Column z, const SparseFit& fit, const Indices& terms) {
  std::ranges::copy(z, instruments.z.col(gene));
  for (const int k : terms) instruments.variants[gene].push_back(fit.columns[k]);
}

// Whether z explains the trait with x held fixed, but not x with the trait held fixed.
bool through_the_trait(Column z, Column x, Column y, Index samples) {
  const double zx = correlation(z, x), zy = correlation(z, y), xy = correlation(x, y), bar = clear / std::sqrt(samples);
  const double on_trait = (zy - zx * xy) * std::copysign(1, zy) / std::sqrt((1 - zx * zx) * (1 - xy * xy));
  const double on_gene = (zx - zy * xy) / std::sqrt((1 - zy * zy) * (1 - xy * xy));
  return std::abs(on_gene) < bar && on_trait > bar && xy * xy < 1 - nothing_left;
}

}  // namespace

Instruments Instruments::copy() const { return {copy_of(z), variants, barred, plain}; }

void Instruments::borrow(const Instruments& other, const Mask& allowed) {
  for (Index gene = 0; gene < z.cols(); ++gene) {
    if (!allowed[gene] || !variants[gene].empty()) continue;
    std::ranges::copy(other.z.column(gene), z.col(gene));
    variants[gene] = other.variants[gene], plain[gene] = other.plain[gene];
  }
}

Indices Instruments::variants_of(std::span<const int> genes) const {
  Indices all;
  for (const int gene : genes) all.insert(all.end(), variants[gene].begin(), variants[gene].end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

Instruments FirstStage::plain(Column trait) const {
  const std::vector<SparseFit> fits = genotypes.find_eqtls(copy_of(genes));
  Instruments found = no_instruments(genes, true);
  with_calls(genotypes, fits, [&](Index gene, MatrixView calls) {
    const SparseFit& fit = fits[gene];
    const Column x = genes.column(gene);
    Indices terms = all_below(calls.cols);
    if (!cis_only) {
      const std::vector<double> whole = predicted(calls, fit, terms, observed[gene]);
      std::erase_if(terms, [&](int k) {
        std::vector<double> given_others(x.begin(), x.end());
        axpy(-1, whole.data(), given_others.data(), genes.rows);
        axpy(fit.coef[k], calls.col(k), given_others.data(), genes.rows);
        return through_the_trait(calls.column(k), given_others, trait, samples);
      });
      found.barred[gene] = terms.empty() || through_the_trait(whole, x, trait, samples);
    }
    if (!found.barred[gene]) assign(found, gene, predicted(calls, fit, terms, observed[gene]), fit, terms);
  });
  return found;
}

Instruments FirstStage::apart_from(std::span<const Column> residuals, MatrixView structure,
                                   const Instruments& plain) const {
  const Index n = genes.rows;
  Matrix x = copy_of(genes);
  Mask sure(genes.cols);
  for (Index gene = 0; gene < genes.cols; ++gene) {
    project_out(structure, x.col(gene));
    const double zx = product(plain.z.column(gene), x.column(gene)), zz = squares(plain.z.column(gene));
    sure[gene] = zx * zx > beyond_chance * zz * (squares(x.column(gene)) - 2 * zx + zz) / samples;
    const double slope = product(x.column(gene), residuals[gene]) / std::max(squares(residuals[gene]), 1e-300);
    axpy(-slope, residuals[gene].data(), x.col(gene), n);
    if (squares(x.column(gene)) < nothing_left * n) std::fill_n(x.col(gene), n, 0);
  }
  const std::vector<SparseFit> fits = genotypes.find_eqtls(std::move(x));
  Instruments found = no_instruments(genes, false);
  found.barred = plain.barred;
  with_calls(genotypes, fits, [&](Index gene, MatrixView calls) {
    if (plain.barred[gene]) return;
    // The residual brings the trait's own loci with it. Those show no sign of moving the gene itself.
    std::vector<double> own(genes.col(gene), genes.col(gene + 1));
    project_out(structure, own.data());
    const Indices terms = where(calls.cols, [&](int k) {
      const double moved = product(calls.column(k), own) * std::copysign(1, fits[gene].coef[k]) / n;
      return moved > visible / std::sqrt(samples);
    });
    assign(found, gene, predicted(calls, fits[gene], terms, observed[gene]), fits[gene], terms);
  });
  found.borrow(plain, sure);
  return found;
}

}  // namespace locusnet::instrumental
