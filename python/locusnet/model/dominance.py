"""Non-additive eQTLs. What an additive term leaves of them is shared by the genes at a locus, and looks like edges."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import counted
from locusnet.io.genotypes import MISSING_CALL, Calls, as_dosages
from locusnet.model.adjustments import Adjustment
from locusnet.model.linear import products
from locusnet.model.markers import survey
from locusnet.model.mixed import whitened_alike
from locusnet.model.null import Columns, NullModel
from locusnet.model.ranks import tame_tails
from locusnet.study.linkage import SERIAL

_LEVEL = 0.01
"""The chance that a gene without an eQTL is taken to have a strong one."""
_CANDIDATES = 3
"""Of each gene's variants, how many are tried for their allele count, and how many for their heterozygotes."""
_LEAST_DEVIATION = 11.0
"""The chi-squared of a heterozygote term at p = 0.001."""
_MOST_COPIES = 31
"""Four times as many still fit a byte."""
_MOST_SEARCHED = 20_000
_HELD_CELLS, _PAIRED_CELLS = 8_000_000, 200_000
"""Of genotypes: how many are adjusted once for all rounds, and how many stay in the cache beside their genes."""

Terms = tuple[_core.Adjusted, _core.Adjusted]


def with_heterozygote_terms(
    null: NullModel, genes: Columns, *, ranks: bool, known: pd.DataFrame | None = None
) -> tuple[NullModel, Floats]:
    """The null model with those terms, and what their strong eQTLs leave of the genes.

    The latter have no weights, and are what a heritability should be estimated from. `known` has likely eQTLs,
    as the study's indices of a gene and a variant.
    """
    wanted = "dominance" not in null.skipped
    if not len(null.study.variants) or not (wanted or null.kinship) or null.n - null.covariates < 20:
        return null, null.unwhitened((tame_tails(null, genes)[0] if ranks else genes).values)
    given = null
    null = whitened_alike(null, null.unwhitened(genes.values))  # Else relatives would have eQTLs everywhere.
    genes = null.expression(genes.indices) if null.h2 else genes
    left = (tame_tails(null, genes)[0] if ranks else genes).values
    left, df = left.copy(order="F") if left is genes.values else left, null.n - null.covariates - 3
    # Two deviations of this size at one locus would move the z of their genes' correlation by a half.
    least = max(_LEAST_DEVIATION, np.sqrt(df) / 2)
    variants = null.in_map_order(_searched(null, replace(genes, values=left), known, least))
    min_t = -float(special.stdtrit(df, _LEVEL / 4 / max(len(variants), 1)))
    pool, active, loci = _Pool(null, variants), np.arange(len(genes)), dict[int, list[int]]()
    while len(variants) and df > null.n // 2:
        gene, place = _candidates(pool, left, active, min_t)
        if not len(gene):
            break
        active, place, deviation = _fit_best(pool, left, gene, place, df)
        for own, locus in zip(active[deviation > least], variants[place[deviation > least]], strict=True):
            loci.setdefault(int(own), []).append(int(locus))
        df -= 2

    residuals, names = null.unwhitened(left), null.study.genes.index[genes.indices]
    if not wanted or not loci:
        return given, residuals
    calls = {names[gene]: null.study.genotypes.calls(np.array(own)) for gene, own in loci.items()}
    terms = {name: np.hstack([as_dosages(own), -as_dosages(_distances(own))]) for name, own in calls.items()}
    count, why = counted(len(terms), "gene"), "since unmodelled dominance could create false edges"
    note = Adjustment(f"The non-additive eQTLs of {count} got a heterozygote term, {why}.", f"dominance ({count})")
    return given.changed(heterozygote_terms=terms).with_note(note), residuals


def _searched(null: NullModel, genes: Columns, known: pd.DataFrame | None, least: float) -> Indices:
    """In a whole genome, evenly spaced variants with the known ones that matter, or else with those in cis."""
    if len(null.distinct) <= _MOST_SEARCHED or (known is None and not null.study.has_positions):
        return null.distinct
    if known is None:
        windows = null.study.cis_variants()
        variants = np.concatenate([windows[gene] for gene in genes.indices])
    else:
        gene = pd.Index(genes.indices).get_indexer(pd.Index(known["gene"]))
        gene, variants = gene[gene >= 0], known["variant"].to_numpy()[gene >= 0]
        if null.kinship is None and len(gene):
            # Only genes with a sign of dominance need their eQTLs. Their other eQTLs still hide some of it here.
            order = np.argsort(variants, kind="stable")
            pool, gene = _Pool(null, variants := variants[order], hold=False), gene[order]
            additive, deviation = _explained(pool, genes.values, gene, np.arange(len(gene)))
            is_suggestive = (null.n - null.covariates) * deviation > least / 2 * (1 - additive - deviation)
            variants = variants[np.isin(gene, gene[is_suggestive])]
    return null.distinct_among(np.union1d(variants, survey(null.study, null.job).markers))


def _distances(calls: Calls) -> Calls:
    """Twice each call's distance from the heterozygote: a constant without three genotypes. Small calls stay bytes."""
    low, high = np.nan_to_num(_core.summarise_calls(np.asfortranarray(calls), SERIAL)[:, 2:4]).T
    if calls.dtype == np.int8 and max(-low.min(), high.max()) <= _MOST_COPIES:
        return np.where(calls == MISSING_CALL, calls, np.abs(2 * calls - (low + high).astype(np.int8)))
    distances = 2 * as_dosages(calls)
    distances -= low + high
    return np.abs(distances, out=distances)


class _Pool:
    """The allele counts and the heterozygote terms of some variants, adjusted."""

    def __init__(self, null: NullModel, variants: Indices, *, hold: bool = True) -> None:
        self.null, self._variants = null, variants
        self._held = self._read(variants) if hold and 0 < null.n * len(variants) <= _HELD_CELLS else None

    def pieces(self) -> Iterator[tuple[Indices, Terms]]:
        """Places in the pool, and their terms."""
        places = np.arange(len(self._variants))
        if self._held:
            return iter([(places, self._held)])
        return ((piece, self._read(self._variants[piece])) for piece in self.null.pieces(places))

    def at(self, places: Indices) -> list[Floats]:
        if self._held:
            return [_core.take_columns(term.values, places) for term in self._held]
        return [term.values for term in self._read(self._variants[places])]

    def _read(self, variants: Indices) -> Terms:
        calls = np.asfortranarray(self.null.study.genotypes.calls(variants))
        return self._adjusted(calls), self._adjusted(_distances(calls))

    def _adjusted(self, calls: Calls) -> _core.Adjusted:
        if calls.dtype == np.int8:
            return self.null.kernel.transform_calls(calls, [], self.null.job.run())
        return self.null.adjust(calls)


def _candidates(pool: _Pool, genes: Floats, active: Indices, min_t: float) -> tuple[Indices, Indices]:
    """Pairs of an `active` column of `genes` and a place in the pool."""
    null, run = pool.null, pool.null.job.run()
    responses = _core.adjust(genes, null.basis, [], active, run)
    parts: list[list[Floats]] = [[], []]
    for piece, terms in pool.pieces():
        null.job.report("Looking for non-additive eQTLs", 0, 0)
        for found, calls in zip(parts, terms, strict=True):
            pairs = _core.scan(calls, responses, null.basis, min_t, 2**62, [], run) or {}
            sizes = np.abs(pairs["effect"] / pairs["se"])
            found.append(_strongest(np.array([active[pairs["gene"]], piece[pairs["variant"]], sizes]), _CANDIDATES))
    best = np.hstack([_strongest(np.hstack(found), _CANDIDATES) for found in parts])[:2].astype(np.intp)
    gene, place = np.unique(best, axis=1)
    return gene, place


def _strongest(table: Floats, count: int) -> Floats:
    """Of columns that start with a gene and end with a size: the largest few of each gene, by gene."""
    table = table[:, np.lexsort((-table[-1].round(7), table[0]))]
    return table[:, np.arange(table.shape[1]) - np.searchsorted(table[0], table[0]) < count]


def _regressions(pool: _Pool, genes: Floats, gene: Indices, place: Indices) -> Iterator[tuple[Floats, ...]]:
    """For some pairs at a time: the genes and the two terms, and the genes' slopes on the allele count and on what it
    leaves of the heterozygote term. Last come the terms' correlation and the variance of what is left.
    """
    n, step = len(genes), max(_PAIRED_CELLS // len(genes), 1)
    for start in range(0, len(gene), step):
        y, (counts, term) = _core.take_columns(genes, gene[start : start + step]), pool.at(place[start : start + step])
        r, additive = products(counts, term) / n, products(counts, y) / n
        variance = products(term, term) / n - r**2
        deviation = (products(term, y) / n - r * additive) / np.where(variance > 1e-6, variance, np.inf)
        yield y, counts, term, additive, deviation, r, variance


def _explained(pool: _Pool, genes: Floats, gene: Indices, place: Indices) -> Floats:
    """Two rows: the variance that each pair's allele count explains, and then its heterozygote term."""
    fits = _regressions(pool, genes, gene, place)
    return np.hstack([[additive**2, deviation**2 * variance] for *_, additive, deviation, _r, variance in fits])


def _fit_best(pool: _Pool, genes: Floats, gene: Indices, place: Indices, df: int) -> tuple[Indices, Indices, Floats]:
    """Takes from each gene, in place, the candidate whose two terms explain most of it.

    Returns the genes, those places in the pool, and the chi-squareds of their heterozygote terms.
    """
    explained = _explained(pool, genes, gene, place)
    best = _strongest(np.array([gene, np.arange(len(gene)), explained.sum(axis=0)]), 1)[1].astype(np.intp)
    gene, place, noise, done = gene[best], place[best], np.empty(len(best)), 0
    for left, counts, term, additive, deviation, r, _ in _regressions(pool, genes, gene, place):
        left -= counts * (additive - r * deviation) + term * deviation
        some = slice(done, done := done + len(r))
        genes[:, gene[some]], noise[some] = left, products(left, left) / len(left)
    genes[:, gene[noise < 1e-12]] = 0
    return gene, place, df * explained[1, best] / np.maximum(noise, 1e-12)
