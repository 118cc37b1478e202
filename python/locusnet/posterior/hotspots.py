"""Variants that go with many genes at once.

At the eQTL rate of all the others their weak effects would be missed, and edges would join the genes that share them.
"""

import numpy as np

from locusnet.errors import examples
from locusnet.model.hotspots import broad_variants
from locusnet.model.prepared import Data

_SAME_LOCUS_R2, _MOST_LOCI = 0.5, 100


def find_hotspots(data: Data) -> list[list[int]]:
    """For each locus, its columns among the variants: the lead, then those linked to it, so that none is favoured."""
    variants, m, n = data.variants.values, data.variants.width, data.null.n
    if not m:
        return []
    loci: list[list[int]] = []
    free = np.ones(m, dtype=bool)
    for lead in broad_variants(data.genes.values, variants, n - data.null.covariates - 1, m):
        if free[lead] and len(loci) < _MOST_LOCI:
            linked = free & ((variants[:, lead] @ variants / n) ** 2 >= _SAME_LOCUS_R2)
            free &= ~linked
            linked[lead] = False
            loci.append([int(lead), *np.flatnonzero(linked).tolist()])
    return loci


def hotspot_note(data: Data, loci: list[list[int]]) -> list[str]:
    leads = data.variants.indices[data.variants.columns.searchsorted([members[0] for members in loci])]
    names = examples(data.null.study.variants.index[leads])
    return [f"Each locus that goes with many genes had an eQTL rate of its own: {names}."] if loci else []
