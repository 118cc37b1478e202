"""Hidden factors for the cis tests: principal components of the expression, as many as help.

A gene's factors come from the genes elsewhere in the genome. With its neighbours among them, they would carry those
genes' eQTLs into its test. For the same reason it does without the factors that its own locus moves: they would take
away the eQTL of a gene that drives a hotspot, and give one to its neighbours.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import InputError, argument, counted
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.adjustments import Adjustment
from locusnet.model.markers import evenly
from locusnet.model.null import Columns, NullModel, by_name
from locusnet.model.ranks import with_ranks
from locusnet.runtime import Job

_PARTS = 10
"""The genome is left out in so many parts, of whole chromosomes if it has enough."""
_MOST_GENES, _TRIED_GENES, _TRIED_VARIANTS, _TRIED_AT_ONCE = 2000, 400, 100, 10
_COUNTS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 60])
_LEVEL, _SIGN = 0.05, 1.645
"""The p-value, over a window's variants, at which one moves the factors; and the z that is then a sign of it."""
_CHANCE_OF_FEWER = 0.1
"""How often a window passes that level by chance, since several numbers of factors are tried."""


@dataclass(frozen=True, eq=False)
class CisFactors:
    parts: Indices
    """For each gene of the study, the part of the genome that it lies in."""
    factors: dict[int, Floats]
    """For the genes of each part: the study's samples by factors."""
    counts: Indices
    """For each gene of the study, how many of them it takes."""
    moved_p: Floats
    """For a gene that takes fewer, the p-value of its locus's moving them. For the others, 0."""
    notes: list[str]

    def corrected(self, genes: Indices, p: Floats) -> Floats:
        """A locus may go with a factor by chance. A gene that then does without the factor goes with the locus too."""
        return np.maximum(p, np.minimum(p, self.moved_p[genes]) / _CHANCE_OF_FEWER)

    def uncorrected(self, genes: Indices, level: float) -> Floats:
        """The largest p-value that is `corrected` to this level."""
        return np.where(self.moved_p[genes] > level * _CHANCE_OF_FEWER, level * _CHANCE_OF_FEWER, level)

    def given(self, null: NullModel, part: int, count: int) -> NullModel:
        return null.with_fixed(self.factors[part][:, :count], least=6) if count else null


def cis_factors(null: NullModel, genes: Indices, windows: list[Indices], count: int | None) -> CisFactors:
    """`count` of them, or by default the number that finds the most genes with a cis eQTL."""
    study, df = null.study, null.n - null.covariates - 1
    none = CisFactors(zeros := np.zeros(len(study.genes), dtype=np.intp), {}, zeros, np.zeros(len(zeros)), [])
    if count == 0:
        return none
    # Which genes an analysis ranks depends on the variants that it tests. The factors serve all analyses alike.
    null = null.changed(ranked=frozenset(), normal_given_eqtl={})
    table = study.all_expression.iloc[:, evenly(by_name(study.all_expression.columns), _MOST_GENES)]
    sources = with_ranks(null, null.expression(np.arange(table.shape[1]), table), table)[1]
    sources = sources.take(np.flatnonzero((sources.scale > 0) & (2 * sources.observed >= null.n)))
    parts = _parts_of_genome(study.genes)
    part_of = pd.Series(parts, study.genes.index).reindex(table.columns[sources.indices], fill_value=-1).to_numpy()
    most = min(df // 4, (len(sources) - np.bincount(part_of + 1)[1:].max(initial=0)) // 2)
    if count is not None and count > most:
        raise InputError(f"{argument('hidden_factors')} is {count}, but these genes and samples allow {most}.")
    if not (limit := count or min(most, _COUNTS[-1], _components_above_noise(sources.values, df))):
        return none
    found = _core.components_without_each(
        sources.values, part_of, parts.max() + 1, limit, null.job.run("Finding hidden factors")
    )
    axes = [np.pad(own, ((0, 0), (0, limit - own.shape[1]))) for own in found]
    why, placed = "as asked", genes[[len(windows[gene]) > 0 for gene in genes]]
    if count is None:
        tried = with_ranks(null, null.expression(evenly(placed, _TRIED_GENES)))[1] if len(placed) else None
        count = _best_count(null, tried, windows, parts, axes) if tried else 0
        why = "the number that finds the most cis eQTLs"
    if not count:
        return none
    factors = {part: null.unwhitened(own[:, :count])[np.argsort(null.rows)] for part, own in enumerate(axes)}
    removed, counts, moved_p = counted(count, "hidden factor"), zeros.copy(), np.zeros(len(zeros))

    def set_counts(part: int, job: Job) -> None:
        own, members = axes[part][:, :count], placed[parts[placed] == part]
        counts[members], moved_p[members] = _unmoved_counts(null.on(job), own, [windows[gene] for gene in members])

    null.job.spread("Choosing hidden factors", set_counts, len(axes), bytes_each=16 * BLOCK_CELLS, here=True)
    sentence = f"The cis tests allow for {removed}, {why}. The trans tests do not, so that hotspots are not removed."
    if fewer := int((counts[placed] < count).sum()):
        sentence += f" Fewer were used for {counted(fewer, 'gene')} whose own locus affects a factor."
    return CisFactors(parts, factors, counts, moved_p, [Adjustment(sentence, f"{removed} in cis")])


def _unmoved_counts(null: NullModel, factors: Floats, windows: list[Indices]) -> tuple[list[int], list[float]]:
    """For each window, all `factors` or, if one of its variants moves them, the leading ones with no sign of it.

    Also the `moved_p` of each.
    """
    counts = np.union1d(_COUNTS[factors.shape[1] > _COUNTS], factors.shape[1])
    wanted, tried = np.zeros(len(null.study.variants), dtype=bool), counts[1:]
    for window in windows:
        wanted[window] = True
    (strongest, alone), unmoved = np.empty((2, len(wanted))), np.empty(len(wanted), dtype=np.intp)
    for piece in null.pieces(np.flatnonzero(wanted)):
        null.job.report("Choosing hidden factors", 0, 0)
        r2 = np.cumsum((null.variants(piece).values.T @ factors) ** 2, axis=1)[:, tried - 1] / null.n
        # Bartlett's chi-squared, made normal as by Wilson and Hilferty.
        squares = -(null.n - null.covariates - 2 - tried / 2) * np.log1p(-np.minimum(r2, 1 - 1e-12))
        z = (np.cbrt(squares / tried) - 1 + 2 / (9 * tried)) * np.sqrt(4.5 * tried)
        strongest[piece], unmoved[piece] = z.max(axis=1), counts[(z > _SIGN).argmax(axis=1)]
        alone[piece] = special.ndtr(-strongest[piece])
    chosen, moved_p = [], []
    for window in windows:
        ascending = np.sort(strongest[window].round(7))
        p = alone[window] * (1 + np.count_nonzero(ascending[1:] != ascending[:-1]))
        chosen.append(unmoved[window[p < _LEVEL]].min(initial=counts[-1]))
        moved_p.append(p.min() if chosen[-1] < counts[-1] else 0.0)
    return chosen, moved_p


def _parts_of_genome(genes: pd.DataFrame) -> Indices:
    """-1 for a gene that is not placed. A chromosome that holds most genes is cut into pieces of equal length."""
    labels = pd.factorize(genes["chr"], sort=True)[0].astype(np.intp)
    placed = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[placed])
    if 2 * sizes.max() > len(placed):
        own = np.flatnonzero(labels == sizes.argmax())
        along = np.nan_to_num((start := genes["start"].to_numpy(dtype=float)[own]) - np.nanmin(start))
        labels[own] = len(sizes) + np.minimum(along * _PARTS // max(along.max(), 1e-9), _PARTS - 1)
    used, labels[placed] = np.unique(labels[placed], return_inverse=True)
    if len(used) > _PARTS:
        labels[placed] = _core.deal_families(labels[placed], _PARTS, np.arange(len(used)))
    return labels


def _components_above_noise(genes: Floats, df: int) -> int:
    """By the Marchenko-Pastur edge of the variance that each leaves."""
    n, p = genes.shape
    values = np.linalg.eigvalsh(genes.T @ genes if p < n else genes @ genes.T)[::-1][: min(p, df) - 1]
    taken, left = np.arange(len(values)), n * p - np.cumsum(values) + values
    edges = 1.05 * left / ((df - taken) * (p - taken)) * (np.sqrt(df - taken) + np.sqrt(p - taken)) ** 2
    return int(np.append(values > edges, False).argmin())


def _best_count(null: NullModel, genes: Columns, windows: list[Indices], parts: Indices, axes: list[Floats]) -> int:
    """Tried on a sample of each gene's window. Any number must beat none by more than chance."""
    counts = np.union1d(_COUNTS[axes[0].shape[1] > _COUNTS], axes[0].shape[1])
    df = null.n - null.covariates - 1 - counts

    def left(whole: Floats | float, along: Floats) -> Floats:
        taken = np.zeros((len(along), along.shape[1] + 1))
        np.cumsum(along, axis=1, out=taken[:, 1:])
        return np.asarray(np.reshape(whole, (-1, 1)) - taken[:, counts])

    def passing(gene: int, x: Floats) -> Floats:
        """For each count, a smooth sign of passing at p = 0.01, were a third of the variants independent."""
        y, factors = genes.values[:, [gene]], axes[parts[genes.indices[gene]]]
        x_along, y_along = x.T @ factors, y.T @ factors
        squares = left(null.n, x_along**2) * left(null.n, y_along**2)
        r2 = np.minimum(left(x.T @ y, x_along * y_along) ** 2 / np.maximum(squares, 1e-6), 1 - 1e-12).max(axis=0)
        z, bar = np.sqrt(-(df - 1.5) * np.log1p(-r2)), -special.ndtri(0.005 / max(x.shape[1] / 3, 1))
        return np.asarray(special.ndtr(2 * (z - bar)))

    def try_batch(batch: int, job: Job) -> list[Floats]:
        members, own = range(len(genes))[batch * _TRIED_AT_ONCE :][:_TRIED_AT_ONCE], null.on(job)
        near = (own.in_map_order(own.distinct_among(windows[genes.indices[gene]])) for gene in members)
        lists = [evenly(window, _TRIED_VARIANTS) for window in near]
        loaded = np.hsplit(own.variants(np.concatenate(lists)).values, np.cumsum(list(map(len, lists)))[:-1])
        return list(map(passing, members, loaded))

    batches = null.job.map("Choosing hidden factors", try_batch, -(-len(genes) // _TRIED_AT_ONCE))
    gains = (found := np.vstack(batches)) - found[:, :1]
    total = gains.sum(axis=0)
    return int(counts[np.where(total > np.maximum(np.linalg.norm(gains, axis=0), 0.5), total, 0).argmax()])
