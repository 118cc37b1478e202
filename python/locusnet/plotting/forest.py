"""The forest plot: a row for each thing, and on it an estimate and an interval from each series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.markers import CARETLEFT, CARETRIGHT
from numpy.typing import ArrayLike

from locusnet._types import Floats
from locusnet.plotting.figure import Figure, new_figure
from locusnet.plotting.style import BAND, INK, MARKS, fill_of

Z_95 = 1.959964


@dataclass(frozen=True)
class Series:
    """A row whose value is missing is left blank."""

    name: str
    values: ArrayLike
    low: ArrayLike = np.nan
    high: ArrayLike = np.nan
    mark: tuple[str, str] = MARKS[0]

    def columns(self) -> Floats:
        """Three rows: the values, and the low and high ends."""
        return np.array(np.broadcast_arrays(self.values, self.low, self.high), dtype=float)


def forest(
    names: Sequence[str], series: Iterable[Series], axis: str, limits: tuple[float, float] | None = None
) -> tuple[Figure, Axes]:
    """`axis` says what is measured. Without `limits`, 0 is marked, and the widest intervals may run off the plot."""
    series = [own for own in series if np.isfinite(own.columns()[0]).any()]
    rows = np.arange(len(names), dtype=np.float64)
    depth = int(sum((np.isfinite(own.columns()[0]) for own in series), np.zeros(len(rows))).max())
    figure = new_figure(4.6 + 0.05 * max(map(len, names)), 1.1 + (0.11 + 0.05 * depth) * max(len(names), 2))
    axes = figure.subplots()
    if limits is None:
        axes.axvline(0, color=INK, linewidth=0.6)
    axes.set(xlim=limits or _limits(series), ylim=(len(names) - 0.5, -0.5), xlabel=axis)
    axes.set_yticks(rows, names)
    axes.tick_params("y", length=0, pad=5)
    for row in rows[1::2]:
        axes.axhspan(row - 0.5, row + 0.5, color=BAND, linewidth=0, zorder=0)
    for index, own in enumerate(series):
        shift = 0.8 * ((index + 0.5) / len(series) - 0.5) if depth > 1 else 0.0
        _draw(axes, rows + shift, own)
    return figure, axes


def _limits(series: list[Series]) -> tuple[float, float]:
    """Room for 0, for every value, and for the intervals as far as they do not flatten the values."""
    values, lows, highs = np.hstack([np.zeros((3, 1)), *(own.columns() for own in series)])
    ends, widths = np.r_[values, lows, highs], (highs - lows)[1:]
    ends, widths, least, most = (
        ends[np.isfinite(ends)],
        widths[np.isfinite(widths)],
        np.nanmin(values),
        np.nanmax(values),
    )
    reach = max((most - least) / 2, np.median(widths) if len(widths) else 0)
    left, right = max(ends.min(), least - reach), min(ends.max(), most + reach)
    margin = 0.04 * (right - left) or 1
    return left - margin, right + margin


def _draw(axes: Axes, rows: Floats, series: Series) -> None:
    (values, lows, highs), (colour, marker), (left, right) = series.columns(), series.mark, axes.get_xlim()
    style: dict[str, Any] = {"color": colour, "markersize": 3.5, "linestyle": "", "clip_on": False, "in_layout": False}
    axes.plot(values, rows, marker=marker, label=series.name, zorder=3, markerfacecolor=fill_of(colour), **style)
    endless = np.isinf(lows) | np.isinf(highs)
    bounded = np.isfinite(values) & np.isfinite(lows) & ~endless
    starts, ends = lows.clip(left), highs.clip(None, right)
    if bounded.any():
        axes.hlines(rows[bounded], starts[bounded], ends[bounded], colour)
    if endless.any():
        axes.hlines(rows[endless], starts[endless], ends[endless], colour, "dotted", label="Unbounded")
    for beyond, end, head in ((lows < left, left, CARETLEFT), (highs > right, right, CARETRIGHT)):
        axes.plot(np.full(beyond.sum(), end), rows[beyond], marker=head, **style)
