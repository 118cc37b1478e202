"""The genome axis: chromosomes end to end."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from locusnet._types import Floats
from locusnet.io.chromosomes import chromosome_spans
from locusnet.plotting.style import BAND, GREY, is_dense
from locusnet.plotting.text import label

_UNPLACED_SHARE, _COLUMNS = 0.04, 3000
_LETTER, _LINE = 0.063, 0.115  # Of a tick's label, in inches.


class Genome:
    """An axis in Mb or cM, with room for all `positions`: tables with chr, and position in `unit`.

    What has no position goes, in order of name, into a last stretch called "?".
    """

    def __init__(self, unit: str, *positions: pd.DataFrame) -> None:
        known = [table[["chr", "position"]].dropna() for table in positions]
        spans = chromosome_spans(pd.concat([table for table in known if len(table)] or known[:1]))
        self._scale, self._unit = (1e6, "Mb") if unit == "bp" else (1.0, unit)
        spans = spans.astype(float) / self._scale
        lengths = (spans["end"] - spans["start"]).to_numpy(dtype=float)
        self._total, self._names = lengths.sum(), [label(name, 14) for name in spans.index]
        if any(len(own) < len(table) for own, table in zip(known, positions, strict=True)) or not len(spans):
            lengths, self._names = np.append(lengths, _UNPLACED_SHARE * self._total or 1), [*self._names, "?"]
        gap = min(0.01, 0.15 / len(lengths)) * lengths.sum() or 1.0
        first = spans["start"].iloc[0] if len(spans) else 0  # So that a lone chromosome keeps its coordinates.
        self._edges = first - gap / 2 + np.append(0, np.cumsum(lengths + gap))
        self._offsets = self._edges[: len(spans)] + gap / 2 - spans["start"]

    def at(self, positions: pd.DataFrame) -> pd.Series:
        """Where each row of a table that is indexed by name lies on the axis."""
        codes, chromosomes = pd.factorize(positions["chr"], use_na_sentinel=False)
        offsets = self._offsets.reindex(chromosomes).to_numpy()[codes]
        x = positions["position"].to_numpy(dtype=float) / self._scale + offsets
        unplaced = np.flatnonzero(np.isnan(x))
        ranks, names = pd.factorize(positions.index[unplaced], sort=True)
        x[unplaced] = np.linspace(self._edges[-2], self._edges[-1], len(names) + 2)[1:][ranks]
        return pd.Series(x, positions.index)

    def title(self, thing: str) -> str:
        if self._offsets.empty:
            return f"{thing}s in order of name (no positions given)"
        if len(self._names) == 1:
            return f"{thing} position on chromosome {self._names[0]} ({self._unit})"
        unplaced = "; ? = not placed" if len(self._names) > len(self._offsets) else ""
        return f"{thing} position by chromosome ({float(f'{self._total:.3g}'):,g} {self._unit} in all{unplaced})"

    def mark(self, axes: Axes, inches: float, *, upright: bool = False) -> None:
        """Set the chromosomes apart, and name as many as fit along an axis that is about so long."""
        axis, edges = axes.yaxis if upright else axes.xaxis, self._edges
        (axes.set_ylim if upright else axes.set_xlim)(edges[0], edges[-1])
        if self._offsets.empty:
            axis.set_ticks([])
            return
        if len(self._names) == 1:
            axes.ticklabel_format(axis="y" if upright else "x", useOffset=False)
            return
        widths = np.diff(edges) * inches / (edges[-1] - edges[0])
        wide = np.flatnonzero(widths > 0.02)
        if upright:  # Two sets of bands would make a tartan.
            axes.hlines(edges[wide[1:]], edges[0], edges[-1], GREY, linewidth=0.3, alpha=0.4, zorder=0.5)
        else:
            for index in wide[1::2]:
                axes.axvspan(edges[index], edges[index + 1], color=BAND, linewidth=0, zorder=0)
        sizes = np.array([_LETTER * len(name) for name in self._names]) + 0.03
        turned = not upright and sizes.max() > 0.25 and bool((sizes > widths).any())
        named = _with_room(widths, np.full(len(widths), _LINE) if upright or turned else sizes)
        axis.set_ticks((edges[named] + edges[1:][named]) / 2, [self._names[index] for index in named])
        axis.set_tick_params(length=0, labelrotation=90 * turned)


def _with_room(widths: Floats, sizes: Floats) -> list[int]:
    """The stretches whose names do not collide, the widest having the first claim."""
    centres, named = np.cumsum(widths) - widths / 2, list[int]()
    for index in np.argsort(-widths.round(6), kind="stable")[:200]:
        if (np.abs(centres[named] - centres[index]) > (sizes[named] + sizes[index]) / 2).all():
            named.append(int(index))
    return sorted(named)


def draw_stems(axes: Axes, x: ArrayLike, heights: ArrayLike, colour: str, name: str = "") -> None:
    """A line from 0 to each height. Of those too close to tell apart, the highest and the lowest hide the others."""
    stems = pd.DataFrame({"x": np.asarray(x), "height": np.asarray(heights)}).dropna()
    if len(stems) > _COLUMNS:
        left, width = stems["x"].min(), np.ptp(stems["x"]) or 1
        columns = stems["height"].groupby(((stems["x"] - left) * (_COLUMNS - 1) / width).astype(int))
        lowest, highest = stems.loc[columns.idxmin()], stems.loc[columns.idxmax()]
        stems = pd.concat([lowest[lowest["height"] < 0], highest[highest["height"] >= 0]]).sort_index()
    axes.vlines(stems["x"], 0, stems["height"], colour, linewidth=0.7, label=name, rasterized=is_dense(stems))
