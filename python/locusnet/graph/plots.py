"""A gene graph, or the neighbourhood of some genes with the variants that anchor it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from locusnet._types import Floats, Indices
from locusnet.arguments import require_count
from locusnet.errors import counted
from locusnet.graph.layout import place_genes, place_names
from locusnet.plotting import GREY, INK, ORANGE, WIDTH, Figure, chosen, empty_figure, label, styled
from locusnet.plotting.arrows import add_key, clear_arc, draw_edges, edge_keys, new_sheet

if TYPE_CHECKING:
    from locusnet.graph.result import GraphResult


_EDGES_PER_GENE, _ANCHORS_PER_GENE, _MOST_ANCHORS = 3, 3, 25
_LEAST_ZOOM, _MOST_ZOOM = 0.85, 2.0
_PAGE_HEIGHT, _GAP = 8.0, 0.065  # Inches.
_NODES = {  # Marker, fill and size.
    "plain": ("o", "white", 5.0),
    "with an eQTL": ("o", INK, 5.0),
    "cis variant": ("s", ORANGE, 4.5),
    "trans variant": ("^", "white", 5.0),
    "variant": ("s", "white", 4.5),
}


@styled()
def plot_graph(result: "GraphResult", genes: Iterable[str] | None, count: int) -> Figure:
    edges, eqtls, focus = result.selected_edges, _eqtls(result), pd.Index([])
    if genes is not None:
        focus = chosen(result.genes, genes, result.noun).index
        edges = _around(edges, focus)
    drawn = _leading(edges, require_count(count, "count", 2))
    names = pd.Index(sorted({*drawn["source"], *drawn["target"], *focus[:count]}))
    if names.empty:
        return empty_figure("The network has no edges")

    anchors = _anchors(eqtls, names, focus)
    variants = anchors.sort_values("kind").drop_duplicates("variant").set_index("variant")["kind"].sort_index()
    ends = np.array([_indices(names, drawn["source"]), _indices(names, drawn["target"])])
    ties = np.array([len(names) + _indices(variants.index, anchors["variant"]), _indices(names, anchors["gene"])])
    labels, links = [label(name) for name in (*names, *variants.index)], np.hstack([ends, ties])
    points, height = _lay_out(labels, links)

    figure, axes = new_sheet(WIDTH, height)
    paths = [_path(points, source, target, height) for source, target in ends.T]
    draw_edges(axes, paths, drawn, drawn.get("partial_r"))
    axes.add_collection(LineCollection(list(points[ties.T]), colors=GREY, linewidths=0.8, linestyles="dotted"))
    measure = "|Partial r|" if "partial_r" in drawn else ""
    keys = edge_keys(drawn, measure, ", direction open" if result.has_arrows else "")
    kinds = np.array([*np.where(names.isin(eqtls["gene"]), "with an eQTL", "plain"), *variants])
    for kind, (marker, fill, size) in _NODES.items():
        mark: dict[str, Any] = {"marker": marker, "ms": size, "mfc": fill, "mec": INK, "mew": 0.7, "color": GREY}
        axes.plot(*points[kinds == kind].T, linestyle="", zorder=3, **mark)
        if kind != "plain" and kind in kinds:
            name = f"{result.noun.capitalize()} {kind}" if marker == "o" else kind.capitalize()
            keys.append(Line2D([], [], linestyle="" if marker == "o" else "dotted", lw=0.8, label=name, **mark))
    backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}
    for node, (x, y) in enumerate(place_names(points, links, labels, WIDTH)):
        look = {"color": GREY, "size": 6} if node >= len(names) else {"weight": "bold"} if names[node] in focus else {}
        side = int(np.sign(np.round(x - points[node, 0], 6)))  # Its near end is fixed, since its length is a guess.
        x, ha = points[node, 0] + _GAP * side, ("center", "left", "right")[side]
        axes.text(x, y, labels[node], {"size": 6.5} | look, ha=ha, va="center", bbox=backing, zorder=2.5)

    share = f"The strongest {len(drawn):,} of " if len(drawn) < len(edges) else ""
    scope = f"on {len(names):,} of {len(result.genes):,} {result.noun}s"
    if len(focus):
        scope = f"around the {result.noun}{'s' if len(focus) > 1 else ''} in bold"
        if len(anchors):
            scope += ", and the leading eQTLs"
    add_key(figure, keys, f"{share}{counted(len(edges), 'edge')} {scope}")
    return figure


def _indices(nodes: pd.Index, names: pd.Series) -> Indices:
    return nodes.get_indexer(pd.Index(names))


def _eqtls(result: "GraphResult") -> pd.DataFrame:
    """gene, variant and kind, of the variants that act on a gene directly. Where se is known, strongest first."""
    table = getattr(result, "eqtls", getattr(result, "instruments", pd.DataFrame(columns=["gene", "variant"])))
    table = table[table["selected"]] if "selected" in table else table
    if "se" in table:
        table = table.iloc[np.argsort(-(table["effect"] / table["se"]).abs().round(9), kind="stable")]
    cis = table["cis"].astype(object) if "cis" in table else pd.Series(index=table.index, dtype=object)
    return table.assign(kind=cis.map({True: "cis variant", False: "trans variant"}).astype(object).fillna("variant"))


def _anchors(eqtls: pd.DataFrame, names: pd.Index, focus: pd.Index) -> pd.DataFrame:
    """The first few eQTLs of each gene in focus and then, while there is room, the first of each neighbour."""
    eqtls = eqtls[eqtls["gene"].isin(names) & (len(focus) > 0)]
    eqtls = eqtls.assign(aside=~eqtls["gene"].isin(focus), turn=eqtls.groupby("gene").cumcount())
    leading = eqtls[eqtls["turn"] < np.where(eqtls["aside"], 1, _ANCHORS_PER_GENE)]
    return leading.sort_values(["aside", "turn"], kind="stable").head(_MOST_ANCHORS)


def _around(edges: pd.DataFrame, focus: pd.Index) -> pd.DataFrame:
    """The edges at these genes, and then those between their neighbours."""
    ends = edges[["source", "target"]]
    touching = ends.isin(set(focus)).any(axis=1)
    between = ends.isin(set(ends[touching].to_numpy().ravel())).all(axis=1) & ~touching
    return edges.take(np.append(np.flatnonzero(touching), np.flatnonzero(between)))


def _leading(edges: pd.DataFrame, count: int) -> pd.DataFrame:
    """The first edges, as far as they bring in no more than `count` genes."""
    edges = edges.iloc[: _EDGES_PER_GENE * count]
    is_new = ~pd.Index(edges[["source", "target"]].to_numpy().ravel()).duplicated()
    return edges[np.cumsum(is_new)[1::2] <= count]


def _lay_out(labels: list[str], links: Indices) -> tuple[Floats, float]:
    """The nodes' places and the sheet's height. A graph that leaves room is enlarged."""
    graph: nx.Graph[int] = nx.empty_graph(len(labels))
    graph.add_edges_from(sorted(np.sort(links, axis=0).T.tolist()))
    least = float(np.clip(0.085 * np.median(list(map(len, labels))), _LEAST_ZOOM, _MOST_ZOOM))  # Long names need room.
    points, height = place_genes(graph, [name[: round(len(name) / max(least, 1))] for name in labels], WIDTH / least)
    across = points[:, 0] - (points[:, 0].min() + points[:, 0].max()) / 2
    room = (WIDTH - 0.4 - 0.1 * max(map(len, labels))) / max(np.ptp(across), 1e-9)
    wanted = max(least * links.shape[1] / len(labels), 1.25)  # And so do many edges.
    zoom = max(least, min(room, wanted, _MOST_ZOOM, _PAGE_HEIGHT / height))
    upright = max(_LEAST_ZOOM, min(zoom, _PAGE_HEIGHT / height))
    return np.column_stack([WIDTH / 2 + zoom * across, upright * points[:, 1] + 0.05]), upright * height + 0.1


def _path(points: Floats, source: int, target: int, height: float) -> Floats:
    """From the source's centre to just short of the target, and round any node in the way."""
    path = clear_arc(points[source], points[target], np.delete(points, [source, target], axis=0), 0.05, height)
    path = np.vstack([path[0], path[1:][np.linalg.norm(path[1:] - path[-1], axis=1) > 1.5 * _GAP], path[-1]])
    path[-1] += _GAP * (path[-2] - path[-1]) / max(float(np.linalg.norm(path[-2] - path[-1])), 1e-9)
    return path
