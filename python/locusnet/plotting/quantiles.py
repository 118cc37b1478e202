"""The QQ plot: p-values against what they would be if nothing were there."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import special

from locusnet._types import Floats, Indices
from locusnet.plotting.style import GREY, INK, fill_of, is_dense
from locusnet.plotting.text import LOG_P

_MOST_POINTS = 20_000


def depth_of(p: ArrayLike) -> Floats:
    """-log10 of the p-values that are not missing. One that has underflowed counts as 1e-300."""
    p = np.asarray(p, dtype=float)
    return np.asarray(-np.log10(np.maximum(p[~np.isnan(p)], 1e-300)))


def draw_quantiles(axes: Axes, series: Mapping[str, tuple[ArrayLike, tuple[str, str]]], tests: int) -> None:
    """Each series is the largest values of -log10 p among so many `tests`, or all of them, and its mark."""
    ranks = _ranks(tests, 200)
    expected = -np.log10(ranks / (tests + 1))
    low, high = -np.log10(special.betaincinv(ranks, tests + 1 - ranks, [[0.975], [0.025]]))
    axes.fill_between(expected, low, high, color=GREY, alpha=0.2, linewidth=0, label="95% range of independent nulls")
    axes.plot([0, expected[0]], [0, expected[0]], color=INK, linewidth=0.6, label="No effect")
    for name, (depths, (colour, marker)) in series.items():
        if len(depths := np.sort(depths)[::-1]):
            ranks = _ranks(len(depths), _MOST_POINTS)
            x, y = -np.log10(ranks / (tests + 1)), depths[ranks - 1]
            axes.plot(
                x, y, marker, color=colour, mfc=fill_of(colour), ms=2.5, mew=0.6, label=name, rasterized=is_dense(x)
            )
    axes.set(xlabel=f"Expected {LOG_P}", ylabel=f"Observed {LOG_P}", xlim=(0, None), ylim=(0, None))


def _ranks(count: int, most: int) -> Indices:
    """1 to `count` or, of too many, ranks that lie evenly on the plot's logarithmic axis."""
    return np.arange(1, count + 1) if count <= most else np.unique(np.geomspace(1, count, most).round().astype(np.intp))
