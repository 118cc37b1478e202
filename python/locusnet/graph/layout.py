"""Where a drawn graph's genes and their names go, in inches. Nothing is random, so a graph always looks the same."""

import networkx as nx
import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import distance

from locusnet._types import Floats

_EDGE, _PAD = 0.72, 0.24
_LETTER, _LINE = 0.066, 0.13
_ROUNDS, _NUDGES, _ROOM = 300, 30, 0.8
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def place_genes(graph: "nx.Graph[int]", names: list[str], width: float) -> tuple[Floats, float]:
    """The places of nodes 0, 1, ..., with the connected parts set in rows, and the height that they take."""
    points = np.zeros((len(graph), 2))
    parts = []
    for members in sorted(map(sorted, nx.connected_components(graph))):
        margin = np.array([max(_LETTER * max(len(names[node]) for node in members) / 2 + 0.08, _PAD), _PAD])
        crowding = max(1 + len(members) / 100, max(len(graph[node]) for node in members) / 13)
        own = spread(graph, members) * _EDGE * min(crowding, 4)
        own *= np.minimum(1, (width - 2 * margin) / np.maximum(own.max(axis=0), 1e-9))
        parts.append((members, own + margin, own.max(axis=0) + 2 * margin))
    rows: list[list[tuple[list[int], Floats, Floats]]] = []
    for part in sorted(parts, key=lambda part: -round(part[2][1], 3)):
        if not (row := next((r for r in rows if sum(size[0] for *_, size in [*r, part]) <= width), [])):
            rows.append(row)
        row.append(part)
    top = 0.0
    for row in rows:
        height, gap = row[0][2][1], (width - sum(size[0] for *_, size in row)) / (len(row) + 1)
        left = gap
        for members, own, size in row:
            points[members] = own + np.array([left, top + (height - size[1]) / 2])
            left += size[0] + gap
        top += height
    points[:, 1] = top - points[:, 1]
    return points, top


def spread(graph: "nx.Graph[int]", members: list[int]) -> Floats:
    """One connected part with edges about 1 long, laid flat: Kamada and Kawai's stress, minimised by majorisation."""
    if len(members) < 3:
        return np.array([[0.0, 0.0], [1.3, 0.0]])[: len(members)]
    wanted = csgraph.shortest_path(nx.to_numpy_array(graph, members), unweighted=True)
    squared = wanted**2
    values, vectors = np.linalg.eigh(squared.mean(axis=0) + squared.mean(axis=1)[:, None] - squared - squared.mean())
    turn = 2.4 * np.arange(len(members))  # Genes with the same neighbours must not start at one point.
    points = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]) / 2) + 0.2 * np.column_stack([np.cos(turn), np.sin(turn)])
    weights = np.divide(1, squared, out=np.zeros_like(squared), where=squared > 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / len(members))
    ideal = weights * wanted
    for _ in range(_ROUNDS):
        pulls = ideal / np.maximum(distance.cdist(points, points), 1e-9)
        before, points = points, inverse @ (pulls.sum(axis=1)[:, None] * points - pulls @ points)
        if np.abs(points - before).max() < 5e-3:
            break
    ends = np.argwhere(np.triu(wanted == 1)).T
    points = _loosened(points / distance.cdist(points, points)[tuple(ends)].mean(), ends)
    points = points @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
    return np.asarray(points - points.min(axis=0))


def _loosened(points: Floats, ends: np.ndarray) -> Floats:
    """Stress leaves a crowded middle. Push genes off each other, and off edges that would seem to be theirs."""
    at, count = (points @ (1, 1j)).astype(np.complex64), len(points)
    strangers = (np.arange(count)[:, None, None] != ends).all(axis=1)
    for _ in range(_NUDGES):
        moves = _pushes(at[:, None] - at, _ROOM).sum(axis=1)
        if ends.shape[1] < 2 * count:  # Among more edges than that, there is no free place.
            along, offsets = at[ends[1]] - at[ends[0]], at[:, None] - at[ends[0]]
            pushes = _pushes(offsets - (offsets / along).real.clip(0, 1) * along, _ROOM / 2) * strangers
            moves += pushes.sum(axis=1)
            np.subtract.at(moves, ends.ravel(), np.tile(pushes.sum(axis=0), 2) / 2)
        if (longest := np.abs(moves).max()) < 0.02:
            break
        at = at + 0.4 * moves / max(longest, 1)
    return np.column_stack([at.real, at.imag]).astype(float)


def _pushes(gaps: np.ndarray, room: float) -> np.ndarray:
    """What each gap, a complex number, lacks of being `room` long."""
    return np.asarray(gaps * np.maximum(room / np.sqrt(gaps.real**2 + gaps.imag**2 + 1e-18) - 1, 0))


def place_names(points: Floats, ends: np.ndarray, names: list[str], width: float) -> Floats:
    """The centre of each name: on the side of its gene where it covers least."""
    steps = np.linspace(0.1, 0.9, 9)[:, None, None]
    on_edges = (steps * points[ends[0]] + (1 - steps) * points[ends[1]]).reshape(-1, 2)
    halves = np.array([(_LETTER * len(name) / 2, _LINE / 2) for name in names])
    centres = points + np.array([0, _LINE])
    for _ in range(2):  # The second round sees where the later names went.
        for node, half in enumerate(halves):
            options = points[node] + _SIDES * (half + 0.075 / np.linalg.norm(_SIDES, axis=1, keepdims=True))
            others = np.arange(len(points)) != node
            obstacles = [(1, on_edges, 0.02), (6, points[others], 0.06), (8, centres[others], halves[others])]
            cost = 20 * (np.abs(options[:, 0] - width / 2) + half[0] > width / 2)
            for penalty, spots, reach in obstacles:
                cost += penalty * (np.abs(options[:, None] - spots) < half + reach).all(axis=2).sum(axis=1)
            centres[node] = options[cost.argmin()]
    return np.asarray(centres)
