"""The edges and pathways that users name, checked."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from locusnet.errors import InputError
from locusnet.graph.knowledge import Arrow
from locusnet.io.graphs import read_graph
from locusnet.study.graphs import edges_of


def named_edges(edges: Any, directed: bool) -> list[Arrow]:
    """From one (source, target) pair, a list of them, or any graph. Repeats count once."""
    if isinstance(edges, str | os.PathLike):
        edges = read_graph(edges)
    if isinstance(edges, pd.DataFrame) or hasattr(edges, "edges"):
        table = edges_of(edges)
        if directed and not table["directed"].all():
            raise InputError("Some of the edges have no direction. Give each a source and a target, or directed=False.")
        edges = table[["source", "target"]].to_numpy()
    pairs = list(edges) if isinstance(edges, Iterable) else [edges]
    if len(pairs) == 2 and all(map(np.isscalar, pairs)):
        pairs = [pairs]
    if odd := [pair for pair in pairs if not _is_pair(pair)]:
        raise InputError(f"edges holds {odd[0]!r}. Give a (source, target) pair, or a list of such pairs.")
    if not pairs:
        raise InputError("There is no edge to test. Give a (source, target) pair, or a list of such pairs.")
    found: dict[Any, Arrow] = {}
    for source, target in ((str(a), str(b)) for a, b in pairs):
        _refuse_loop(source, target)
        found.setdefault((source, target) if directed else frozenset((source, target)), (source, target))
    return list(found.values())


def named_path(path: Any) -> list[Arrow]:
    """The links of a path, from its nodes in order or from those links."""
    steps = list(path) if isinstance(path, Iterable) and not isinstance(path, str | set | frozenset) else []
    if steps and all(map(_is_pair, steps)):
        if any(str(first[1]) != str(second[0]) for first, second in pairwise(steps)):
            raise InputError("The links of the path do not join up. Each must start where the last one ends.")
        steps = [steps[0][0], *(link[1] for link in steps)]
    if len(steps) < 2 or not all(map(np.isscalar, steps)):
        raise InputError(f"path is {path!r}. Give a list of two or more nodes, in the order in which they act.")
    names = [str(step) for step in steps]
    links = list(pairwise(names))
    for source, target in links:
        _refuse_loop(source, target)
    if len(set(names)) < len(names):
        again = next(name for place, name in enumerate(names) if name in names[:place])
        raise InputError(
            f"The path {' -> '.join(names)} returns to {again}, and a DAG has no cycle. Name each node once."
        )
    return links


def _is_pair(pair: Any) -> bool:
    ordered = isinstance(pair, Sequence | np.ndarray) and not isinstance(pair, str)
    return ordered and len(pair) == 2 and all(map(np.isscalar, pair))


def _refuse_loop(source: str, target: str) -> None:
    if source == target:
        raise InputError(f"{source} -> {target} is a self-loop, which a DAG cannot have. Name two different nodes.")
