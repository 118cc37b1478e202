"""Variants that act on many genes at once.

Each weak effect of a hotspot is too small to earn a place in its gene's equation. Together they correlate the genes,
and edges would stand in for them. So a locus that a network leaves in many residuals enters every equation.
"""

import numpy as np
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import examples
from locusnet.model.hotspots import MOST_SEARCHED, broad_variants, possible_hotspots, summed_chi2
from locusnet.model.linear import products, residualise
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.ranks import tame_tails
from locusnet.model.structure import SearchOptions, Structure
from locusnet.network.weights import residuals
from locusnet.study import Study

_LENIENT_LEVEL = 0.1
_WORTHWHILE = 0.5
"""A locus costs every equation a degree of freedom. To be worth it, it must raise the mean chi-squared by this."""


def unexplained_loci(
    null: NullModel, genes: Columns, structure: Structure, options: SearchOptions, most: int
) -> Indices:
    """Up to `most` of the study's variants that go with many genes' residuals, each given those before it."""
    if most < 1 or structure.model is None or options.method != "joint" or options.candidates == "cis":
        return NONE
    genes = tame_tails(null, genes)[0] if options.correlation == "auto" else genes
    left, m = residuals(null, genes, structure), len(null.distinct)
    left = _standardised(np.where(np.isnan(left), 0, left) if (genes.observed < null.n).any() else left)
    df, indices = null.n - null.covariates - 1, null.distinct
    if m > MOST_SEARCHED:  # Reading a whole genome takes long, and is of no use where the residuals are mere noise.
        indices = possible_hotspots(null, left) if _has_pattern(left, df) else np.unique(structure.eqtls[1])
    if not len(indices):
        return NONE
    variants = null.variants(indices := null.in_map_order(indices)).values
    children = np.bincount(structure.eqtls[1], minlength=len(null.study.variants))
    used = null.in_map_order(np.flatnonzero(children >= 5))  # An eQTL of fewer genes hardly changes a sum.
    parents, children = null.variants(used).values if len(used) else variants[:, :0], children[used]

    known = _found_in_part(left, parents, children, df)[:most]
    loci, axes = list(used[known]), np.linalg.qr(parents[:, known])[0]
    while len(loci) < most:
        if loci:
            left, variants = (_standardised(residualise(axes, columns)) for columns in (left, variants))
        fitted = children @ (parents.T @ variants / null.n) ** 2  # A linked variant counts by its r squared.
        if not len(passing := broad_variants(left, variants, df - len(loci), m, fitted, _WORTHWHILE * len(genes))):
            break
        loci.append(indices[passing[0]])
        axes, rest = variants[:, passing[:1]] / np.sqrt(null.n), np.sort(passing[1:])
        indices, variants = indices[rest], variants[:, rest]
    return np.array(loci, dtype=np.intp)


def locus_columns(study: Study, loci: Indices) -> Floats:
    """These variants as fixed effects. A missing call counts as the mean."""
    if not len(loci):
        return np.empty((len(study.samples), 0))
    calls = study.dosages(study.variants.index[loci]).astype(float)
    return calls.fillna(calls.mean()).fillna(0).to_numpy()


def loci_note(names: tuple[str, ...]) -> list[str]:
    said = f"Every gene's equation allows for {len(names)} of the loci, as they go with many genes: {examples(names)}."
    return [said] if names else []


def _found_in_part(left: Floats, parents: Floats, children: Indices, df: int) -> Indices:
    """Of the variants that the search itself took for hotspots, those that seem to act on further genes.

    The graph has adapted to hide what it missed of them, so they are held to less: one test each, with no allowance for
    a search. Or their genes are so many that, by the extended BIC, naming them costs more than fitting all the rest.
    """
    p = left.shape[1]
    rest = p - children
    naming = np.array([_core.search_penalty(p, count) for count in np.minimum(children, rest)])
    bar = np.minimum(special.chdtri(np.maximum(rest, 1), _LENIENT_LEVEL), rest * _core.bic_penalty(df) - naming)
    indices = np.flatnonzero((children >= max(12, p / 4)) & (summed_chi2(left, parents, df) > bar) & (rest > 0))
    kept: list[int] = []
    for index in indices[np.argsort(-children[indices], kind="stable")]:
        if np.mean(residualise(np.linalg.qr(parents[:, kept])[0], parents[:, [index]]) ** 2) > 0.5:  # Else a proxy.
            kept.append(index)
    return np.array(kept, dtype=np.intp)


def _has_pattern(genes: Floats, df: int) -> bool:
    """Whether the leading component is clearly stronger than in pure noise (Marchenko and Pastur)."""
    n, p = genes.shape
    strongest = np.linalg.eigvalsh(genes.T @ genes if p < n else genes @ genes.T)[-1] / n
    return bool(strongest > 1.05 * (1 + np.sqrt(p / df)) ** 2)


def _standardised(columns: Floats) -> Floats:
    """Of centred columns. One of which nothing is left becomes 0."""
    sd = np.sqrt(products(columns, columns) / len(columns))
    return np.asarray(columns / np.where(sd > 1e-6, sd, np.inf))
