"""The variants and the genes that belong to a locus."""

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices, Mask
from locusnet.errors import InputError
from locusnet.loci.result import LEVEL
from locusnet.model.markers import evenly
from locusnet.model.null import NullModel
from locusnet.study import Study

_SAME_LOCUS, _UNLINKED = 0.25, 0.05
"""A variant with a larger r^2 with the lead than the first may be the cause; one below the second is elsewhere."""
_MOST_VARIANTS, _MOST_LOCI = 300, 10
_WINDOWS_OF_LD = 3
"""Outside a cross, linked variants are sought within so many cis windows."""


def linked_variants(null: NullModel, lead: int, *, distinct: bool = True) -> tuple[Indices, Floats]:
    """The lead and an even sample of the variants linked to it, in map order; and their r^2 with it."""
    study, own = null.study, null.variants(np.array([lead]))
    if not own.scale[0] > 0:
        raise InputError(
            f"{study.variants.index[lead]!r} is the same in all samples that are used, given the covariates."
        )
    chromosome, position = study.variants["chr"], study.variants["position"]
    near = chromosome.isna() if pd.isna(chromosome.iloc[lead]) else chromosome == chromosome.iloc[lead]
    if not study.is_cross:
        near &= ~((position - position.iloc[lead]).abs() > _WINDOWS_OF_LD * study.cis_window)
    others = null.in_map_order(np.flatnonzero(near))
    others = null.distinct_among(np.append(lead, others)) if distinct else others
    others = others[others != lead]
    r2 = np.ones(len(study.variants))
    for piece in null.pieces(others):
        r2[piece] = (own.values[:, 0] @ null.variants(piece).values / null.n) ** 2
    kept = null.in_map_order(np.append(lead, evenly(others[r2[others] >= _SAME_LOCUS], _MOST_VARIANTS)))
    return kept, r2[kept]


def other_loci(null: NullModel, lead: int, lod: Floats) -> Indices:
    """The highest variants that pass Bonferroni's bound, and are linked neither to the lead nor to one another."""
    clear = null.in_map_order(np.flatnonzero(lod > np.log10(len(null.distinct) / LEVEL)))
    clear = evenly(clear[np.argsort(-lod[clear].round(7), kind="stable")], null.piece_size())
    columns, loci = null.variants(np.append(lead, clear)).values, [0]
    free = np.ones(len(clear) + 1, dtype=bool)
    while (free := free & ((columns[:, loci[-1]] @ columns / null.n) ** 2 < _UNLINKED)).any():
        loci.append(int(free.argmax()))
        free[loci[-1]] = False
    return clear[np.array(loci[1 : _MOST_LOCI + 1], dtype=np.intp) - 1]


def genes_near(study: Study, genes: pd.DataFrame, variants: Indices, window: float | None) -> Mask | None:
    """Which lie within the window of the stretch that the variants span. None if that cannot be told."""
    places = study.variants.iloc[variants][["chr", "position"]].dropna()
    if places.empty or not study.has_positions:
        return None
    reach = study.cis_window if window is None else window
    low, high = places["position"].min() - reach, places["position"].max() + reach
    near = (genes["chr"] == places["chr"].iloc[0]) & (genes["end"] >= low) & (genes["start"] <= high)
    return np.asarray(near, dtype=bool)
