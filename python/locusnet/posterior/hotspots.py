"""Variants that go with many genes at once.

At the eQTL rate of all the others their weak effects would be missed, and edges would join the genes that share them.
The scan's hotspots would not serve: they count significant peaks, and these effects are mostly too weak to make one.
"""

import numpy as np
from scipy import special

from locusnet._types import Floats, Indices
from locusnet.errors import examples
from locusnet.model.prepared import Data

_SAME_LOCUS_R2, _MOST_LOCI = 0.5, 100
_CAP = 9.0  # On each gene's chi-squared, so that it takes breadth and not a few strong eQTLs.
_LEAST_EXCESS, _LEVEL = 4 * _CAP, 0.05
_CELLS_AT_ONCE = 4_000_000


def find_hotspots(data: Data) -> list[list[int]]:
    """For each locus, its columns among the variants: the lead, then those linked to it, so that none is favoured."""
    variants, m, n = data.variants.values, data.variants.width, data.null.n
    if not m:
        return []
    loci: list[list[int]] = []
    free = np.ones(m, dtype=bool)
    for lead in _broad_variants(data.genes.values, variants, n - data.null.covariates - 1):
        if free[lead] and len(loci) < _MOST_LOCI:
            linked = free & ((variants[:, lead] @ variants / n) ** 2 >= _SAME_LOCUS_R2)
            free &= ~linked
            linked[lead] = False
            loci.append([int(lead), *np.flatnonzero(linked).tolist()])
    return loci


def _broad_variants(genes: Floats, variants: Floats, df: int) -> Indices:
    """The standardised columns whose chi-squareds, summed over the genes, stand out among all; the clearest first."""
    (n, p), m = genes.shape, variants.shape[1]
    rough = genes.astype(np.float32)
    cross = rough.T @ rough if p < n else rough @ rough.T
    # Correlated genes count as fewer (Satterthwaite 1946). Of the squared correlations, chance alone gives p^2 / df.
    spread = max(np.square(cross).sum(dtype=float) / n**2 / p - p / df, 1)
    bar = max(spread * special.chdtri(p / spread, _LEVEL / m), p + _LEAST_EXCESS)

    totals, step = np.zeros(m), max(_CELLS_AT_ONCE // max(p, n), 1)
    for start in range(0, m, step):
        # Uncapped and in single precision, the sums are cheap, and they rule out nearly all.
        block = variants[:, start : start + step].astype(np.float32)
        sums = np.square(rough.T @ block).sum(axis=0) if p < n else (block * (cross @ block)).sum(axis=0)
        close = start + np.flatnonzero(df / n**2 * sums > 0.99 * bar)
        totals[close] = np.minimum(df * (variants[:, close].T @ genes / n) ** 2, _CAP).sum(axis=1)
    passing = np.flatnonzero(totals > bar)
    return passing[np.argsort(-totals[passing].round(6), kind="stable")]


def hotspot_note(data: Data, loci: list[list[int]]) -> list[str]:
    leads = data.variants.indices[data.variants.columns.searchsorted([members[0] for members in loci])]
    names = examples(data.null.study.variants.index[leads])
    return [f"Each of these hotspots had its own prior probability of being an eQTL: {names}."] if loci else []
