"""A graph's edges and their key, on a sheet that is measured in inches."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from locusnet._types import Floats
from locusnet.plotting.figure import Figure, add_legend, new_figure
from locusnet.plotting.style import BLUE, GREY, VERMILION

_FOOT, _HEAD, _DASHES = 0.65, 0.085, (0, (3, 1.5))
_STEPS = np.linspace(0, 1, 25)[:, None]
_BOWS = np.array(sorted(np.linspace(-0.4, 0.4, 21), key=abs))


def new_sheet(width: float, height: float) -> tuple[Figure, Axes]:
    """Bare axes whose unit is the inch, with room below for the key."""
    figure = new_figure(width, height + _FOOT)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(-_FOOT, height), aspect="equal")
    axes.set_axis_off()
    return figure, axes


def arc(start: Floats, end: Floats, bow: ArrayLike) -> Floats:
    """Points along a parabola that bows to the right by half of `bow` times its length. Several bows give several."""
    step = end - start
    return (
        start + _STEPS * step + 2 * _STEPS * (1 - _STEPS) * np.multiply.outer(bow, step[::-1] * (1, -1))[..., None, :]
    )


def clear_arc(start: Floats, end: Floats, obstacles: Floats, reach: ArrayLike, height: float) -> Floats:
    """The gentlest arc that stays on a sheet so high, and out of `reach` of the obstacles' centres."""
    arcs = arc(start, end, _BOWS)
    hidden = np.any(np.all(np.abs(arcs[:, 1:-1, None] - obstacles) < np.asarray(reach), axis=3), axis=2)
    outside = np.abs(arcs[:, 1:-1, 1] - height / 2) > height / 2
    return np.asarray(arcs[(hidden | outside).sum(axis=1).argmin()])


def draw_edges(axes: Axes, paths: Sequence[Floats], edges: pd.DataFrame, sizes: ArrayLike | None = None) -> None:
    """An edge along each path, as wide as its size from 0 to 1. Dashes and a bar give the sign without the colour."""
    directed, negative = edges["directed"].to_numpy(dtype=bool), edges["weight"].to_numpy() < 0
    widths = np.broadcast_to(1 if sizes is None else _width(sizes), len(edges))
    pointed, barred = directed & ~negative, directed & negative
    # Drawn from the tip, so that a dash meets the bar.
    lines = [(_shaft(path) if has_head else path)[::-1] for path, has_head in zip(paths, pointed, strict=True)]
    for own, colour, style in ((~negative, BLUE, "solid"), (negative, VERMILION, _DASHES)):
        look: dict[str, Any] = {"colors": colour, "linewidths": widths[own], "linestyles": [style]}
        axes.add_collection(LineCollection(list(compress(lines, own)), **look))
    heads = [_head(path) for path in compress(paths, pointed)]
    bars = [np.add(_head(path)[1:], _HEAD * _heading(path)) for path in compress(paths, barred)]
    axes.add_collection(PolyCollection(heads, facecolors=BLUE, linewidths=0))
    axes.add_collection(LineCollection(bars, colors=VERMILION, linewidths=1.5, capstyle="projecting"))


def edge_keys(edges: pd.DataFrame, size: str = "", undirected: str = ", direction open") -> list[Line2D]:
    """A key for each kind among the edges, and for the widths if they show a `size`."""
    kinds = set(zip(edges["directed"], edges["weight"] < 0, strict=True))
    keys = {
        (True, False): Line2D([], [], color=BLUE, marker=">", markeredgewidth=0, markersize=5.5, label="Raises"),
        (True, True): Line2D([], [], color=VERMILION, ls=_DASHES, marker="|", ms=6, mew=1.5, label="Lowers"),
        (False, False): Line2D([], [], color=BLUE, label=f"Positive{undirected}"),
        (False, True): Line2D([], [], color=VERMILION, ls=_DASHES, label=f"Negative{undirected}"),
    }
    scale = [Line2D([], [], color=GREY, lw=float(_width(value)), label=f"{size} = {value}") for value in (0.2, 0.8)]
    shown = [key for kind, key in keys.items() if kind in kinds]
    return shown + scale if size and kinds else shown


def add_key(figure: Figure, keys: Sequence[Line2D], title: str) -> None:
    add_legend(figure, title, keys, loc="lower center", numpoints=2, handlelength=2.4)
    for legend in figure.legends:
        for line in legend.get_lines():
            line.set_markevery([1])  # A head is at one end only.


def _width(size: ArrayLike) -> Floats:
    return np.asarray(0.35 + 1.8 * np.minimum(np.abs(np.nan_to_num(np.asarray(size, dtype=float))), 1))


def _shaft(path: Floats) -> Floats:
    """The path up to the middle of its arrowhead."""
    clear = np.linalg.norm(path - path[-1], axis=1) > _HEAD
    return np.vstack([path[clear], path[-1] - 0.7 * _HEAD * _heading(path)])


def _heading(path: Floats) -> Floats:
    step = path[-1] - path[-2]
    return np.asarray(step / max(float(np.linalg.norm(step)), 1e-9))


def _head(path: Floats) -> Floats:
    """A triangle, tip first."""
    along = _heading(path)
    across = 0.42 * along[::-1] * (1, -1)
    return np.asarray(path[-1] + _HEAD * np.array([(0, 0), across - along, -across - along]))
