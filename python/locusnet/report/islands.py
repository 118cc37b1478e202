"""The page's layout of a network. A part too tangled to read is cut into modules, and all are packed as islands."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.graph.layout import spread

_MOST_EDGES = 200
"""Of one island, unless it cannot be cut."""
_MOST_SPREAD, _COPIES = 400, 8
_ASPECT, _GAP = 1.2, 1.5


def place_islands(graph: "nx.Graph[int]") -> tuple[Floats, Indices]:
    """The place and the island of nodes 0, 1, ... Neighbouring places are about 1 apart.

    Edges with a small `weight`, which is positive and at most about 1, are the first to be cut.
    """
    islands = sorted(_islands(graph), key=lambda members: (-len(members), members))
    shapes = [_shape(graph, members) for members in islands]
    sizes = np.array([shape.max(axis=0) + _GAP for shape in shapes]).reshape(-1, 2)
    points, homes = np.zeros((len(graph), 2)), np.zeros(len(graph), dtype=np.intp)
    for index, corner in enumerate(_packed(sizes)):
        points[islands[index]], homes[islands[index]] = shapes[index] + corner, index
    return points, homes


def _islands(graph: "nx.Graph[int]") -> Iterator[list[int]]:
    for members in map(sorted, nx.connected_components(graph)):
        part = _part(graph, members)
        modules = _modules(part, members) if part.size() > _MOST_EDGES else [members]
        if len(modules) == 1:
            yield members
            continue
        for module in modules:
            yield from _islands(_part(graph, module))


def _modules(graph: "nx.Graph[int]", members: list[int]) -> list[list[int]]:
    """Those of under five nodes come as one."""
    *ends, weights = zip(*graph.edges(data="weight", default=1.0), strict=True)
    # The kernel leaves out a node whose edges weigh less than a half in all, so each edge is given several times.
    edges = *np.searchsorted(members, ends), np.clip(weights, 0.5 / _COPIES, 1)
    sources, targets, strengths = (np.repeat(own, _COPIES) for own in edges)
    found = _core.find_modules(sources, targets, strengths, len(members))
    return [np.compress(found == module, members).tolist() for module in np.unique(found)]


def _part(graph: "nx.Graph[int]", members: list[int]) -> "nx.Graph[int]":
    """In a fixed order, which a subgraph view does not have."""
    part: nx.Graph[int] = nx.empty_graph(members)
    part.add_edges_from([(a, b, data) for a in members for b, data in graph[a].items() if b in part])
    return part


def _shape(graph: "nx.Graph[int]", members: list[int]) -> Floats:
    if len(members) > _MOST_SPREAD:  # What is this large and cannot be cut is a star: a spiral round its hub will do.
        rank = np.argsort(np.argsort([-len(graph[node]) for node in members], kind="stable"))
        points = np.sqrt(rank)[:, None] * np.column_stack([np.cos(2.4 * rank), np.sin(2.4 * rank)])
    else:
        points = spread(_part(graph, members), members)
    if len(members) > 2:
        points /= np.clip(np.median(np.asarray(KDTree(points).query(points, [2])[0])), 0.2, 1)
    return np.asarray(points - points.min(axis=0))


def _packed(sizes: Floats) -> Floats:
    """The corner of each box, in the packing that shows largest on a screen."""
    if not len(sizes):
        return sizes
    widths = np.sqrt(_ASPECT * sizes.prod(axis=1).sum()) * np.array([0.9, 1, 1.1, 1.25])
    packings = [_skyline(sizes, max(width, sizes[:, 0].max())) for width in widths]
    return min(packings, key=lambda corners: ((corners + sizes).max(axis=0) / (_ASPECT, 1)).max())


def _skyline(sizes: Floats, width: float) -> Floats:
    """Each box in turn goes as high as it can, and then as far left."""
    step, corners = _GAP / 3, np.zeros_like(sizes)
    filled = np.zeros(int(np.ceil(width / step)))
    for index, (across, down) in enumerate(sizes):
        span = int(np.ceil(across / step))
        tops = np.lib.stride_tricks.sliding_window_view(filled, span).max(axis=1)
        left = int(tops.argmin())
        corners[index], filled[left : left + span] = (left * step, tops[left]), tops[left] + down
    return corners
