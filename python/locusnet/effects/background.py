"""The trait's genetic effects that pass through no measured gene. Linkage would pin them on the nearest eQTL."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.equation import Equation, Terms
from locusnet.model.linear import beyond, products
from locusnet.model.null import Columns, Design
from locusnet.model.spectrum import Spectrum

_MOST_VARIANTS, _MOST_GENES = 3000, 1000
_LINKED = 0.1  # An r^2.
_AT_A_TIME = 60  # Variants that join the contest in one round.
_MOST_AXES, _GAP = 10, 1.5
_LEAST_SPARE_AXES = 30  # With fewer, kinship is little more than the genes' own instruments.


@dataclass(frozen=True, eq=False)
class Background:
    """A polygenic random effect, and the variants and axes of ancestry whose effects stand out from it."""

    kinship: Spectrum
    share: float
    """The random effect's share of the residual variance."""
    variants: Indices
    structure: Floats
    """The axes of ancestry, orthonormal."""
    basis: Floats
    """Orthonormal, of the whitened variants and axes."""
    genes: list[int]
    """The genes that the equation needed beside them."""
    suspects: Floats
    """The variants that came nearest to having a direct effect."""
    coincidence: float
    """The chance that one of the trait's loci would be linked to some gene's eQTL, were they placed at random."""

    def whiten(self, columns: Floats) -> Floats:
        return self.kinship.whiten(columns, self.share)

    def beyond_terms(self, white: Floats) -> Floats:
        return beyond(self.basis, white)

    def remove(self, columns: Floats) -> Floats:
        return self.beyond_terms(self.whiten(columns))


def fit_background(
    design: Design,
    load: Callable[[Indices], Columns],
    genes: Terms,
    instruments: Indices,
    relationships: Floats | None,
    *,
    wary: bool,
) -> Background:
    """Let variants, axes of ancestry, genes and the random effect compete for the trait.

    Genes are cheaper than variants, so a gene is not displaced by its own eQTL. Enough genes can mimic a polygenic
    effect and the reverse, so the search starts from each end, and the better penalised likelihood wins.
    A `wary` fit counts the direct effects that stand out towards the random effect, as a sign of others that do not.
    `load` gives the adjusted columns that stand for some variants.
    `relationships` among the design's rows take the place of those that the genotypes give.
    """
    variants, markers = _load_variants(design, load, instruments)
    kinship = Spectrum.of_markers(markers) if relationships is None else _given_kinship(design, relationships)
    axes = _axes_of_ancestry(kinship)
    p, m, df = genes.x.shape[1], len(variants), genes.df
    gene_price = genes.prices(0.05)[0]
    variant_price = max(np.log(df) + 2 * np.log(m), gene_price + 4)
    prices = np.repeat([gene_price, variant_price, np.log(df)], [p, m, axes.shape[1]])
    prices[p : p + m] += 1e-6 * np.arange(m) / m  # Of identical variants, the first in the map.
    prices[p : p + m][_would_only_cancel(genes, variants.values, variant_price)] = np.inf
    contest = _Contest(
        genes, np.hstack([variants.values, axes * np.sqrt(design.n)]) if axes.size else variants.values, prices, kinship
    )

    cost, share, kept = contest.settle(0.0)
    if kept and len(kinship.values) >= len(kept) + _LEAST_SPARE_AXES:
        if (polygenic := contest.share_given([])) > share:
            _, share, kept = min((cost, share, kept), contest.settle(polygenic))
        if wary:
            share = contest.share_given([term for term in kept if not p <= term < p + m], share)
    fixed = np.array([term for term in kept if term >= p], dtype=np.intp)
    return Background(
        kinship,
        share,
        variants.numbers[fixed[fixed < p + m] - p],
        axes[:, fixed[fixed >= p + m] - p - m],
        np.linalg.qr(kinship.whiten(contest.columns(fixed), share))[0],
        [term for term in kept if term < p],
        contest.columns(np.union1d(contest.promising(genes.y, share), fixed)),
        min((len(kept) + 1) * _share_linked(markers, genes.z), 1.0),
    )


def _load_variants(design: Design, load: Callable[[Indices], Columns], instruments: Indices) -> tuple[Columns, Floats]:
    """Evenly spaced variants together with the instruments, and the former alone."""
    ordered = design.in_map_order(np.arange(len(design.study.variants)))
    spaced = ordered[:: -(-len(ordered) // _MOST_VARIANTS)]
    variants = load(ordered[np.isin(ordered, np.r_[spaced, instruments])])
    variants = variants.take(np.flatnonzero(variants.scale > 0))
    return variants, variants.values[:, np.isin(variants.numbers, spaced)]


def _given_kinship(design: Design, relationships: Floats) -> Spectrum:
    """Free of the covariates, as all columns are."""
    for _ in ("rows", "columns"):
        relationships = beyond(design.basis, relationships).T
    return Spectrum.of_matrix(relationships / max(relationships.diagonal().mean(), 1e-12))


def _share_linked(markers: Floats, z: Floats) -> float:
    """Of the markers, to some gene's instrument. Never 0, since the markers may be a sample."""
    instrumented = np.flatnonzero(products(z, z) > 0)
    sample = z[:, instrumented[:_MOST_GENES]]
    linked = ((markers.T @ sample) ** 2 > _LINKED * len(z) * products(sample, sample)).any(axis=1)
    return float((linked.sum() + 1) / (markers.shape[1] + 1) * len(instrumented) / sample.shape[1])


def _axes_of_ancestry(kinship: Spectrum) -> Floats:
    """The leading eigenvectors that a clear gap sets off from the rest."""
    order = np.argsort(-kinship.values)[: _MOST_AXES + 1]
    gaps = np.flatnonzero(kinship.values[order[:-1]] > _GAP * kinship.values[order[1:]])
    count = gaps[-1] + 1 if len(gaps) and len(kinship.values) >= _LEAST_SPARE_AXES else 0
    return np.asarray(kinship.axes[:, order[:count]])


def _would_only_cancel(genes: Terms, variants: Floats, price: float) -> Mask:
    """Of the genes that seem to move the trait, the eQTLs that do not earn their price on their own.

    Such an eQTL speaks against its gene, and as a direct effect it would explain that away.
    """
    alone = genes.equation([])
    z = genes.z[:, alone.scores(genes.z) ** 2 > genes.prices(0.05)]
    r2 = (variants.T @ z) ** 2 / (len(z) * products(z, z))
    cancels: Mask = (r2 > _LINKED).any(axis=1) & (alone.scores(variants) ** 2 < price)
    return cancels


@dataclass(frozen=True, eq=False)
class _Contest:
    genes: Terms
    others: Floats
    """The variants and axes. Terms are numbered through the genes and then these."""
    prices: Floats
    kinship: Spectrum

    def columns(self, terms: Indices | list[int]) -> Floats:
        """The instruments of ascending terms."""
        p, numbers = self.genes.z.shape[1], np.asarray(terms, dtype=np.intp)
        genes = self.genes.z if (count := (numbers < p).sum()) == p else self.genes.z[:, numbers[:count]]
        return np.hstack([genes, self.others[:, numbers[count:] - p]])

    def settle(self, share: float) -> tuple[float, float, list[int]]:
        """Choose the terms at a share and the share given the terms, in turn. Returns the cost and both."""
        entrants, tried = np.arange(self.genes.x.shape[1]), set()
        kept: list[int] = []
        residual = self.genes.y
        while (state := (share, *kept)) not in tried:
            tried.add(state)
            entrants = np.union1d(entrants, self.promising(residual, share))
            kept = self._choose(entrants, kept, share)
            residual = self._residual(kept, share)
            share = self._share_in(residual, kept)
        fit = self.kinship.reml(self.genes.y, self.columns(kept), samples=self.genes.df, restricted=False)
        return round(fit.deviance[0] + self.prices[kept].sum(), 4), share, kept

    def promising(self, residual: Floats, share: float) -> Indices:
        """The variants and axes with the most to gain. Only these are worth whitening."""
        p = self.genes.x.shape[1]
        weighted = self.kinship.whiten(self.kinship.whiten(residual, share), share)
        gains = (weighted @ self.others) ** 2 / max(float(weighted @ weighted), 1e-300) - self.prices[p:]
        best: Indices = p + np.argsort(-gains, kind="stable")[:_AT_A_TIME]
        return best

    def _choose(self, entrants: Indices, start: list[int], share: float) -> list[int]:
        p, df, prices = self.genes.x.shape[1], self.genes.df, self.prices[entrants]
        y, x, z = (self.kinship.whiten(part, share) for part in (self.genes.y, self.genes.x, self.columns(entrants)))
        # First on the instruments alone: a false gene's noise in the residual could hide the true variant.
        reduced, full = Terms(y, z, z, df), Terms(y, np.hstack([x, z[:, p:]]), z, df)
        kept = reduced.stepwise(prices, list(np.searchsorted(entrants, start)))
        # Genes that share eQTLs prove themselves only together, so they are first let in freely.
        eager = Terms(y, x, z[:, :p], df).stepwise(self.genes.prices(5), [term for term in kept if term < p])
        finer = full.stepwise(prices, eager)
        if full.equation(finer).squares < reduced.equation(kept).squares:
            kept = finer
        return [int(term) for term in entrants[kept]]

    def equation(self, kept: list[int], share: float) -> Equation:
        """Whitened. `kept` is ascending."""
        genes = [term for term in kept if term < self.genes.x.shape[1]]
        y, x, z = (
            self.kinship.whiten(part, share) for part in (self.genes.y, self.genes.x[:, genes], self.columns(kept))
        )
        return Equation(y, np.hstack([x, z[:, len(genes) :]]), z, self.genes.df)

    def share_given(self, kept: list[int], share: float = 0.0) -> float:
        return self._share_in(self._residual(kept, share), kept)

    def _share_in(self, residual: Floats, kept: list[int]) -> float:
        """On a grid, so that the turns come to an end. It stays under 1, where nothing can be whitened."""
        share = float(self.kinship.reml(residual, self.columns(kept), samples=self.genes.df).share[0])
        return min(round(50 * share), 49) / 50

    def _residual(self, kept: list[int], share: float) -> Floats:
        """Not whitened. The genes stand for themselves, or their instruments do if that leaves less."""
        full = self.equation(kept, share)
        closest = min(full, replace(full, x=full.z), key=lambda equation: equation.squares)
        return self.kinship.whiten(closest.residual, share, power=0.5)
