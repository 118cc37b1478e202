"""The evidence for each tested edge."""

from typing import TYPE_CHECKING

import numpy as np

from locusnet.arguments import require_count
from locusnet.plotting import INK, LOG_P, MARKS, Figure, add_legend, label, p_is, some_of, styled
from locusnet.plotting.forest import Series, forest

if TYPE_CHECKING:
    from locusnet.dag.result import DagTest


_LEVEL, _DEEPEST = 0.05, 20


@styled()
def plot_test(test: "DagTest", method: str, count: int) -> Figure:
    edges = test.edges[test.edges["p"].rank(method="first", na_option="bottom") <= require_count(count, "count", 1)]
    model, check = -np.log10(edges[["p_model", "p_instruments"]].to_numpy(dtype=float).clip(10.0**-_DEEPEST)).T
    series = [
        Series(method.capitalize(), model, 0, model),
        Series("Instrument check", check, 0, check, MARKS[1]),
    ]
    deepest = np.nanmax([3, *model, *check])
    axis = LOG_P
    if deepest >= _DEEPEST:
        axis += f" (cut off at {_DEEPEST})"
    names = [_name(*row) for row in edges[["source", "target", "directed", "best_fit"]].to_numpy()]
    figure, axes = forest(names, series, axis, (0, 1.05 * deepest))
    axes.axvline(-np.log10(_LEVEL), color=INK, linestyle="dashed", linewidth=0.6, label=p_is(_LEVEL))
    answer = f"{label(test.hypothesis.replace('->', '→'), 50)}: {p_is(test.p)}"
    add_legend(figure, "; ".join(filter(None, [answer, some_of(edges, test.edges, "shown")])))
    return figure


def _name(source: str, target: str, directed: bool, best_fit: str) -> str:
    if not directed:
        return f"{label(source, 18)} — {label(target, 18)}"
    return f"{label(source, 18)} → {label(target, 18)}{' (direction open)' if best_fit == 'either way' else ''}"
