"""The peaks of a LOD curve, and their support intervals on the map."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.loci.target import Target

_NEIGHBOURS = 400
"""So many variants around a peak show how far LD reaches there."""


class Peak(NamedTuple):
    variant: int
    fit: _core.LodPeak
    low: float = np.nan
    high: float = np.nan


def peaks_of(target: Target, lod: Floats, threshold: float) -> Iterator[Peak]:
    variants = target.null.study.variants
    position = variants["position"].to_numpy(dtype=float)
    chromosome = pd.factorize(variants["chr"], sort=True)[0]
    for own, group in np.unique(np.column_stack([chromosome, target.groups])[lod > threshold], axis=0):
        tested = target.null.in_map_order(np.flatnonzero((chromosome == own) & ~np.isnan(lod)))
        placed = tested[~np.isnan(position[tested]) & (own >= 0)]
        # A variant far below the threshold is in no interval, and need not be read again.
        near = tested[(target.groups[tested] == group) & (lod[tested] > threshold / 3)]
        kernel, run, found = target.model_at(near[0]).kernel, target.null.job.run(), list[Peak]()
        for fit in _core.find_peaks(kernel, target.calls(near), target.values, threshold, target.options, run):
            peak = Peak(int(near[fit.variant]), fit)
            if peak.variant in placed:
                peak = _with_interval(target, peak, position[near[fit.first : fit.last + 1]], placed)
            # In a population, variants that hardly correlate can be proxies of one cause.
            if not any(higher.low <= position[peak.variant] <= higher.high for higher in found):
                found.append(peak)
        yield from found


def _with_interval(target: Target, peak: Peak, inside: Floats, placed: Indices) -> Peak:
    """It reaches to the next variants beyond the positions `inside`. `placed` are the chromosome's, in map order."""
    null, margin = target.null, 0.0
    positions = null.study.variants["position"].to_numpy(dtype=float)[placed]
    if not null.study.is_cross:
        at = int(np.flatnonzero(placed == peak.variant)[0])
        around = slice(max(at - _NEIGHBOURS // 2, 0), at + _NEIGHBOURS // 2)
        margin = _core.proxy_distance(null.variants(placed[around]).values, positions[around])
    first = int(np.searchsorted(positions, np.nanmin(inside) - margin, side="left")) - 1
    last = int(np.searchsorted(positions, np.nanmax(inside) + margin, side="right"))
    return peak._replace(low=positions[max(first, 0)], high=positions[min(last, len(positions) - 1)])
