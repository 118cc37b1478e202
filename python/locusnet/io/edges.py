"""Any table of edges in the standard columns: which columns name the genes, and what gives sign and direction."""

import re
from collections.abc import Callable, Iterable
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.cells import MISSING, is_number, numeric_column, text_column
from locusnet.io.headings import find_column, heading_key, heading_words

EDGE_COLUMNS = ["source", "target", "directed", "weight", "sign"]

GeneCount = Callable[[pd.Series], int]
"""How many of the names in a column are genes of the study."""

_SOURCES = ("source", "from", "regulator", "tf", "parent", "cause", "regulatorygene")
_TARGETS = ("target", "to", "targetgene", "child")
_ENDPOINT = re.compile(r"gene|node|protein|interactor|symbol|entity|participant")
_SIGNS = ("sign", "mor", "kind", "interaction", "interactiontype", "effect", "type", "relation", "mode", "regulation")
_DOWN = re.compile(r"down.?reg|inhib|repress|(in|de)activ|negative|decreas|suppress|^down$|^-$")
_UP = re.compile(r"up.?reg|activ|^expression|stimul|positive|increas|induc|arrow|^up$|^\+$")


def endpoint_columns(headings: Iterable[Any]) -> list[tuple[Any, Any, bool]]:
    """The pairs of headings that may name an edge's genes, the likeliest first; and whether they imply a direction.

    Beside source and target, those are the headings that differ only in these words, in A and B, or in 1 and 2.
    """
    headings = list(headings)
    source, target = find_column(headings, _SOURCES), find_column(headings, _TARGETS)
    targets = [heading for heading in headings[:2] if "target" in heading_words(heading)]
    if source is None and len(targets) == 1 < len(headings):  # Whatever stands beside a target is its source.
        source, target = headings[1 - headings.index(targets[0])], targets[0]
    pairs = [] if source is None or target is None else [(source, target, True)]
    keys, others = {heading: heading_key(heading) for heading in headings[:100]}, []
    for (first, a), (second, b) in permutations(keys.items(), 2):
        if a.startswith("source") and b == f"target{a[6:]}" != "target":
            others.append((first, second, True))
        elif a[:-1] == b[:-1] and a[-1:] + b[-1:] in ("ab", "12") and _ENDPOINT.search(a):
            others.append((first, second, False))
    return pairs + sorted(others, key=lambda pair: "symbol" not in keys[pair[0]])


def edge_table(table: pd.DataFrame, where: object, known: GeneCount | None = None) -> pd.DataFrame:
    """Of several pairs of columns, the one that names most of the `known` genes is taken."""
    if table.shape[1] < 2:
        raise InputError(f"{where}: a graph needs the columns source and target, but has {examples(table.columns)}.")
    pairs = endpoint_columns(table.columns) or [(table.columns[0], table.columns[1], False)]
    if known and len(pairs) > 1:
        pairs = sorted(pairs, key=lambda pair: -known(text_column(table[pair[0]])))
    source, target, named = pairs[0]
    edges = pd.DataFrame({"source": text_column(table[source]), "target": text_column(table[target])})
    edges = edges.assign(directed=named, weight=1.0, sign=0)
    if weight := find_column(table, ("weight", "combinedscore", "score", "coefficient", "importance")):
        edges["weight"] = numeric_column(table[weight], where).fillna(1.0)
        if (edges["weight"] < 0).any():
            edges["sign"] = np.sign(edges["weight"]).astype(int)
    if kind := find_column(table, _SIGNS) or (named and _column_of_signs(table.drop(columns=[source, target]))):
        kinds = table[kind].astype(str).str.lower().fillna("")
        signs = kinds.map({word: _sign(word) for word in kinds.unique()}).astype(int)
        edges["sign"] = signs.where(signs != 0, edges["sign"])
        undirected = kinds.str.contains(r"^(?:pp|line|undirected)$|bind|interact|complex") & (signs == 0)
        edges["directed"] = (edges["directed"] | (signs != 0)) & ~undirected
    up, down = (_flag(table, *words) for words in (("stimulation", "activation"), ("inhibition", "repression")))
    if up is not None or down is not None:
        edges["sign"] = (0 if up is None else up.astype(int)) - (0 if down is None else down.astype(int))
    if (directed := _flag(table, "directed")) is not None:
        edges["directed"] = directed
    if len(edges) and edges.dropna().empty:
        raise InputError(f"{where}: no row has both {source!r} and {target!r}. Name the two genes of each edge.")
    if (selected := _flag(table, "selected")) is not None:  # A posterior lists every pair.
        edges = edges[selected]
    return edges.dropna().reset_index(drop=True)


def _column_of_signs(table: pd.DataFrame) -> Any:
    """Under any heading, the one whose few words all tell a sign, or that it is unknown."""
    for name, column in table.items():
        if column.dtype.kind == "O" and len(words := column.dropna().unique()) <= 10:
            words = {str(word).lower() for word in words} - {"unknown", *map(str.lower, MISSING)}
            if words and all(_sign(word) and not is_number(word) for word in words):
                return name
    return None


def _flag(table: pd.DataFrame, *words: str) -> pd.Series | None:
    """The column of true and false under such a word, as in is_directed."""
    name = next((name for name in table if heading_words(name) - {"is"} in [{word} for word in words]), None)
    return None if name is None else text_column(table[name]).str.lower().isin(["true", "t", "yes", "y", "1"])


def _sign(kind: str) -> int:
    if is_number(kind):
        return int(np.sign(float(kind.replace(",", "."))))
    # In "up-regulates quantity by repression" and the like, the first word decides.
    found = {match.start(): sign for sign, words in ((1, _UP), (-1, _DOWN)) if (match := words.search(kind))}
    return found[min(found)] if found else 0
