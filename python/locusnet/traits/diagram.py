"""A trait network in columns: the markers, and then each tier."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from locusnet._types import Floats
from locusnet.arguments import require_count
from locusnet.plotting import BAND, GREY, INK, WIDTH, Figure, chosen, label, some_of, styled
from locusnet.plotting.arrows import add_key, arc, clear_arc, draw_edges, edge_keys, new_sheet

if TYPE_CHECKING:
    from locusnet.traits.network import TraitNetwork


_MARKER_ROW, _TRAIT_ROW, _BOX, _NAMES, _HEADING, _RIGHT = 0.14, 0.32, 0.1, 1.5, 0.35, 1.3  # Inches.


@styled()
def plot_network(network: "TraitNetwork", traits: Iterable[str] | None, count: int) -> Figure:
    edges, sd = network.edges[network.edges["kind"] != "ld"], network.query(network.inputs.index).sd
    edges = edges.assign(size=edges["weight"].abs() * (sd[edges["source"]].to_numpy() / sd[edges["target"]].to_numpy()))
    focus = chosen(network.traits, traits, "trait").index
    edges = edges[edges["source"].isin(focus) | edges["target"].isin(focus)]
    sizes = edges[edges["kind"] == "variant"].groupby("source")["size"].max()
    markers = sizes.sort_values(ascending=False, kind="stable").index[: require_count(count, "count", 1)]
    edges = edges[(edges["kind"] == "trait") | edges["source"].isin(markers)]
    tiers = network.traits["tier"].astype(float)
    columns = _columns(tiers[tiers.index.isin([*focus, *edges["source"], *edges["target"]])], edges)

    step = float(np.clip((WIDTH - _NAMES - _RIGHT) / len(columns), 1.45, 2.2))
    rows = max(map(len, columns.values()))
    height = max(_MARKER_ROW * len(markers), min(0.65 * rows, 8), _TRAIT_ROW * rows, 1)
    labels = {name: label(name, round(11 * step)) for names in columns.values() for name in names}
    halves = {name: 0.07 + 0.031 * len(text) for name, text in labels.items()}
    figure, axes = new_sheet(max(_NAMES + step * len(columns) + _RIGHT, WIDTH), height + _HEADING)
    places, band = dict[str, Floats](), max(0.5, *halves.values()) + 0.06
    for x, (title, names) in zip(_NAMES + step * np.arange(1, len(columns) + 1), columns.items(), strict=True):
        axes.add_patch(Rectangle((x - band, 0), 2 * band, height + _HEADING - 0.08, fc=BAND, lw=0, zorder=0))
        axes.text(x, height + 0.1, title, ha="center")
        for name, (_, y) in (own := _stacked(names, x, height)).items():
            half = halves[name]
            axes.add_patch(Rectangle((x - half, y - _BOX), 2 * half, 2 * _BOX, fc="white", ec=INK, lw=0.7, zorder=4))
            axes.text(x, y, labels[name], ha="center", va="center", size=7, zorder=5)
        places |= own

    heights = edges["target"].map({name: y for name, (_, y) in places.items()}).astype(float)
    by_height = heights.groupby(edges["source"]).mean()[markers].sort_values(ascending=False, kind="stable").index
    places |= _stacked(list(by_height), _NAMES, height)
    axes.text(_NAMES, height + 0.1, "Markers" if len(markers) else "No markers", ha="right")
    for name in markers:
        axes.plot(*places[name], "o", color=GREY, markersize=3, zorder=3)
        axes.text(_NAMES - 0.06, places[name][1], label(name), ha="right", va="center", size=6.5)
    room = figure.get_figwidth() - _NAMES - step * len(columns) - band - 0.1
    room = min(room, 0.25 * height if len(columns) == 1 else step / 2)
    draw_edges(axes, _paths(edges, places, halves, height, room), edges, edges["size"])
    add_key(figure, edge_keys(edges, "Effect in SD"), some_of(markers, sizes, "markers, the strongest"))
    return figure


def _stacked(names: list[str], x: float, height: float) -> dict[str, Floats]:
    return {name: np.array([x, height * (1 - (row + 0.5) / len(names))]) for row, name in enumerate(names)}


def _columns(tiers: pd.Series, edges: pd.DataFrame) -> dict[str, list[str]]:
    columns = {f"Tier {tier:g}": _chained(own.index, edges) for tier, own in tiers.groupby(tiers)}
    if tiers.isna().any():
        return {"No tier" if columns else "Traits": _chained(tiers.index[tiers.isna()], edges)} | columns
    return columns


def _chained(traits: pd.Index, edges: pd.DataFrame) -> list[str]:
    """The traits of a column, with joined ones next to each other."""
    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(traits)
    graph.add_edges_from((a, b) for a, b in edges[["source", "target"]].to_numpy() if a in graph and b in graph)
    order: dict[str, None] = {}
    for start in sorted(traits, key=lambda name: len(graph[name])):
        order |= dict.fromkeys(nx.dfs_preorder_nodes(graph, start))
    return list(order)


def _paths(
    edges: pd.DataFrame, places: dict[str, Floats], halves: dict[str, float], height: float, room: float
) -> list[Floats]:
    """`halves` holds half the width of each trait's box. Edges fan out along a box's side."""
    centres = np.array([places[name] for name in halves])
    reach = np.array([(half, 1.6 * _BOX) for half in halves.values()])
    ends = pd.DataFrame(
        [
            (name, np.sign(places[other][0] - places[name][0]) or 1, places[other][1])
            for source, target in edges[["source", "target"]].to_numpy()
            for name, other in ((source, target), (target, source))
        ],
        columns=["name", "side", "towards"],
    )
    fans = ends.groupby(["name", "side"])["towards"]
    ends["shift"] = 2 * _BOX * ((fans.rank(method="first") - 0.5) / fans.transform("size") - 0.5)
    points = [
        places[name] + ((side * (halves[name] + 0.02), shift) if name in halves else 0)
        for name, side, shift in ends[["name", "side", "shift"]].to_numpy()
    ]
    paths = []
    for start, end, sides in zip(points[::2], points[1::2], ends["side"].to_numpy().reshape(-1, 2), strict=True):
        rise = end[1] - start[1]
        if sides[0] == sides[1]:  # Within a column, arcs bow out into the `room` at its right.
            paths.append(arc(start, end, 2 * room * np.sqrt(abs(rise) / height) / rise))
        else:
            paths.append(clear_arc(start, end, centres, reach, height))
    return paths
