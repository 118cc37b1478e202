"""The trait's genetic effects that pass through no measured gene. Linkage would pin them on the nearest eQTL."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.effects.equation import Equation, Terms
from locusnet.model.linear import products, residualise
from locusnet.model.null import Columns, NullModel
from locusnet.model.spectrum import Spectrum

MOST_BACKGROUND_VARIANTS, _MOST_GENES = 3000, 1000
_LINKED = 0.1  # An r^2.
_AT_A_TIME = 60  # Variants that join the contest in one round.
_MOST_PCS, _GAP = 10, 1.5
_LEAST_SPARE_EIGENVECTORS = 30  # With fewer, kinship is little more than the genes' own instruments.


@dataclass(frozen=True, eq=False)
class Background:
    """A polygenic random effect, and the variants and genotype PCs whose effects stand out from it."""

    kinship: Spectrum
    h2: float
    """The random effect's share of the residual variance."""
    variants: Indices
    structure: Floats
    """The genotype PCs, orthonormal."""
    basis: Floats
    """Orthonormal, of the whitened variants and PCs."""
    genes: list[int]
    """The genes that the equation needed beside them."""
    suspects: Floats
    """The variants that came nearest to having a direct effect."""
    coincidence: float
    """The chance that one of the trait's loci would be linked to some gene's eQTL, were they placed at random."""

    def whiten(self, columns: Floats) -> Floats:
        return self.kinship.whiten(columns, self.h2)

    def residualise_white(self, white: Floats) -> Floats:
        return residualise(self.basis, white)

    def remove(self, columns: Floats) -> Floats:
        return self.residualise_white(self.whiten(columns))


def fit_background(
    null: NullModel,
    load: Callable[[Indices], Columns],
    genes: Terms,
    instruments: Indices,
    relationships: Floats | None,
    *,
    wary: bool,
) -> Background:
    """Let variants, genotype PCs, genes and the random effect compete for the trait.

    Genes have a lower penalty than variants, so a gene is not displaced by its own eQTL. Enough genes can mimic a
    polygenic effect and the reverse, so the search starts from each end, and the better penalised likelihood wins.
    A `wary` fit counts the direct effects that stand out towards the random effect, as a sign of others that do not.
    `load` gives the adjusted columns that stand for some variants.
    `relationships` among the null model's rows take the place of those that the genotypes give.
    """
    variants, markers = _load_variants(null, load, instruments)
    kinship = Spectrum.of_markers(markers) if relationships is None else _given_kinship(null, relationships)
    pcs = _genotype_pcs(kinship)
    p, m, df = genes.x.shape[1], len(variants), genes.df
    gene_penalty = genes.penalties(0.05)[0]
    variant_penalty = max(_core.ebic_term_penalty(df, m), gene_penalty + 4)
    penalties = np.repeat([gene_penalty, variant_penalty, _core.bic_penalty(df)], [p, m, pcs.shape[1]])
    penalties[p : p + m] += 1e-6 * np.arange(m) / m  # Of identical variants, the first in the map.
    penalties[p : p + m][_would_only_cancel(genes, variants.values, variant_penalty)] = np.inf
    contest = _Contest(
        genes, np.hstack([variants.values, pcs * np.sqrt(null.n)]) if pcs.size else variants.values, penalties, kinship
    )

    cost, h2, kept = contest.settle(0.0)
    if kept and len(kinship.values) >= len(kept) + _LEAST_SPARE_EIGENVECTORS:
        if (polygenic := contest.h2_given([])) > h2:
            _, h2, kept = min((cost, h2, kept), contest.settle(polygenic))
        if wary:
            h2 = contest.h2_given([term for term in kept if not p <= term < p + m], h2)
    fixed = np.array([term for term in kept if term >= p], dtype=np.intp)
    return Background(
        kinship,
        h2,
        variants.indices[fixed[fixed < p + m] - p],
        pcs[:, fixed[fixed >= p + m] - p - m],
        np.linalg.qr(kinship.whiten(contest.columns(fixed), h2))[0],
        [term for term in kept if term < p],
        contest.columns(np.union1d(contest.promising(genes.y, h2), fixed)),
        min((len(kept) + 1) * _share_linked(markers, genes.z), 1.0),
    )


def _load_variants(null: NullModel, load: Callable[[Indices], Columns], instruments: Indices) -> tuple[Columns, Floats]:
    """Evenly spaced variants together with the instruments, and the former alone."""
    ordered = null.in_map_order(null.distinct)
    spaced = ordered[:: -(-len(ordered) // MOST_BACKGROUND_VARIANTS)]
    variants = load(null.in_map_order(null.distinct_among(np.r_[spaced, np.setdiff1d(instruments, spaced)])))
    variants = variants.take(np.flatnonzero(variants.scale > 0))
    return variants, variants.values[:, np.isin(variants.indices, spaced)]


def _given_kinship(null: NullModel, relationships: Floats) -> Spectrum:
    """Free of the covariates, as all columns are."""
    for _ in ("rows", "columns"):
        relationships = residualise(null.basis, relationships).T
    return Spectrum.of_matrix(relationships / max(relationships.diagonal().mean(), 1e-12))


def _share_linked(markers: Floats, z: Floats) -> float:
    """Of the markers, to some gene's instrument. Never 0, since the markers may be a sample."""
    instrumented = np.flatnonzero(products(z, z) > 0)
    sample = z[:, instrumented[:_MOST_GENES]]
    linked = ((markers.T @ sample) ** 2 > _LINKED * len(z) * products(sample, sample)).any(axis=1)
    return float((linked.sum() + 1) / (markers.shape[1] + 1) * len(instrumented) / sample.shape[1])


def _genotype_pcs(kinship: Spectrum) -> Floats:
    """The leading eigenvectors that a clear gap sets off from the rest."""
    order = np.argsort(-kinship.values)[: _MOST_PCS + 1]
    gaps = np.flatnonzero(kinship.values[order[:-1]] > _GAP * kinship.values[order[1:]])
    count = gaps[-1] + 1 if len(gaps) and len(kinship.values) >= _LEAST_SPARE_EIGENVECTORS else 0
    return np.asarray(kinship.axes[:, order[:count]])


def _would_only_cancel(genes: Terms, variants: Floats, penalty: float) -> Mask:
    """Of the genes that seem to move the trait, the eQTLs that do not outweigh their penalty on their own.

    Such an eQTL speaks against its gene, and as a direct effect it would explain that away.
    """
    alone = genes.equation([])
    z = genes.z[:, alone.scores(genes.z) ** 2 > genes.penalties(0.05)]
    r2 = (variants.T @ z) ** 2 / (len(z) * products(z, z))
    cancels: Mask = (r2 > _LINKED).any(axis=1) & (alone.scores(variants) ** 2 < penalty)
    return cancels


@dataclass(frozen=True, eq=False)
class _Contest:
    genes: Terms
    others: Floats
    """The variants and PCs. Terms are numbered through the genes and then these."""
    penalties: Floats
    kinship: Spectrum

    def columns(self, terms: Indices | list[int]) -> Floats:
        """The instruments of ascending terms."""
        p, indices = self.genes.z.shape[1], np.asarray(terms, dtype=np.intp)
        genes = self.genes.z if (count := (indices < p).sum()) == p else self.genes.z[:, indices[:count]]
        return np.hstack([genes, self.others[:, indices[count:] - p]])

    def settle(self, h2: float) -> tuple[float, float, list[int]]:
        """Choose the terms at one h2, and h2 given the terms, in turn. Returns the cost and both."""
        entrants, tried = np.arange(self.genes.x.shape[1]), set()
        kept: list[int] = []
        residual = self.genes.y
        while (state := (h2, *kept)) not in tried:
            tried.add(state)
            entrants = np.union1d(entrants, self.promising(residual, h2))
            kept = self._choose(entrants, kept, h2)
            residual = self._residual(kept, h2)
            h2 = self._h2_in(residual, kept)
        fit = self.kinship.reml(self.genes.y, self.columns(kept), samples=self.genes.df, restricted=False)
        return round(fit.deviance[0] + self.penalties[kept].sum(), 4), h2, kept

    def promising(self, residual: Floats, h2: float) -> Indices:
        """The variants and PCs with the most to gain. Only these are worth whitening."""
        p = self.genes.x.shape[1]
        weighted = self.kinship.whiten(self.kinship.whiten(residual, h2), h2)
        gains = (weighted @ self.others) ** 2 / max(float(weighted @ weighted), 1e-300) - self.penalties[p:]
        best: Indices = p + np.argsort(-gains, kind="stable")[:_AT_A_TIME]
        return best

    def _choose(self, entrants: Indices, start: list[int], h2: float) -> list[int]:
        p, df, penalties = self.genes.x.shape[1], self.genes.df, self.penalties[entrants]
        y, x, z = (self.kinship.whiten(part, h2) for part in (self.genes.y, self.genes.x, self.columns(entrants)))
        # First on the instruments alone: a false gene's noise in the residual could hide the true variant.
        reduced, full = Terms(y, z, z, df), Terms(y, np.hstack([x, z[:, p:]]), z, df)
        kept = reduced.stepwise(penalties, list(np.searchsorted(entrants, start)))
        # Genes that share eQTLs prove themselves only together, so they are first let in freely.
        eager = Terms(y, x, z[:, :p], df).stepwise(self.genes.penalties(5), [term for term in kept if term < p])
        finer = full.stepwise(penalties, eager)
        if full.equation(finer).squares < reduced.equation(kept).squares:
            kept = finer
        return [int(term) for term in entrants[kept]]

    def equation(self, kept: list[int], h2: float) -> Equation:
        """Whitened. `kept` is ascending."""
        genes = [term for term in kept if term < self.genes.x.shape[1]]
        y, x, z = (self.kinship.whiten(part, h2) for part in (self.genes.y, self.genes.x[:, genes], self.columns(kept)))
        return Equation(y, np.hstack([x, z[:, len(genes) :]]), z, self.genes.df)

    def h2_given(self, kept: list[int], h2: float = 0.0) -> float:
        return self._h2_in(self._residual(kept, h2), kept)

    def _h2_in(self, residual: Floats, kept: list[int]) -> float:
        """On a grid, so that the turns come to an end. It stays under 1, where nothing can be whitened."""
        h2 = float(self.kinship.reml(residual, self.columns(kept), samples=self.genes.df).h2[0])
        return min(round(50 * h2), 49) / 50

    def _residual(self, kept: list[int], h2: float) -> Floats:
        """Not whitened. The genes stand for themselves, or their instruments do if that leaves less."""
        full = self.equation(kept, h2)
        closest = min(full, replace(full, x=full.z), key=lambda equation: equation.squares)
        return self.kinship.whiten(closest.residual, h2, power=0.5)
