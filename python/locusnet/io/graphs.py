"""Gene graphs: edge lists, STRING, SIF, KGML and GraphML, as one plain edge table."""

import os
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, ParseError, tostring

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from locusnet._types import PathLike
from locusnet.arguments import require_between
from locusnet.errors import InputError
from locusnet.io.cells import is_number
from locusnet.io.edges import EDGE_COLUMNS, GeneCount, edge_table, endpoint_columns
from locusnet.io.files import existing_file, format_suffix, open_text, reading
from locusnet.io.headings import find_column
from locusnet.io.tables import Table

if TYPE_CHECKING:
    import networkx as nx

    from locusnet.results import Result

GraphLike = TypeAliasType("GraphLike", "Result | pd.DataFrame | nx.Graph[Any] | Iterable[tuple[str, str]] | PathLike")
"""A result with `edges`, a table with source and target, a networkx graph, (source, target) pairs, or a file."""

_STRING_MEDIUM_CONFIDENCE = 0.4


def read_graph(path: PathLike, *, min_score: float | None = None) -> pd.DataFrame:
    """The edges in a file: source, target, directed, weight and sign (1, -1, or 0 if unknown).

    `min_score` drops edges of lower absolute weight. STRING scores become weights from 0 to 1, cut at 0.4 by default.
    """
    return _read(path, None if min_score is None else require_between(min_score, "min_score", 0), None)


def _read(path: PathLike, min_score: float | None, known: GeneCount | None) -> pd.DataFrame:
    file = existing_file(path)
    suffix = format_suffix(file)
    if suffix == ".gmt":
        raise InputError(f"{file} lists gene sets, which have no edges. Give an edge list, SIF, KGML or GraphML file.")
    if suffix == ".sif":
        table = _read_sif(file)
    elif suffix in (".xml", ".kgml", ".graphml"):
        table = _read_xml(file)
    else:
        table = _read_edge_list(file)
    edges = edge_table(table, file, known)
    if find_column(table, ["combinedscore"]):
        edges["weight"] /= 1000 if edges["weight"].max() > 1 else 1
        min_score = _STRING_MEDIUM_CONFIDENCE if min_score is None else min_score / (1000 if min_score > 1 else 1)
    return edges if min_score is None else edges[edges["weight"].abs() >= min_score].reset_index(drop=True)


def edges_of(graph: GraphLike, name: str = "graph", known: GeneCount | None = None) -> pd.DataFrame:
    """The standard edge table of whatever was passed as the argument `name`."""
    if isinstance(graph, str | os.PathLike):
        return _read(graph, None, known)
    table = networkx_edges(graph) if hasattr(graph, "is_directed") else getattr(graph, "edges", graph)
    if isinstance(table, Set | Sequence | Iterator | np.ndarray):
        pairs = list(table)
        if odd := [pair for pair in pairs if np.shape(pair) != (2,)]:
            raise InputError(f"{name} holds {odd[0]!r}. Give a list of (source, target) pairs.")
        table = pd.DataFrame(pairs, columns=["source", "target"])
    if not isinstance(table, pd.DataFrame):
        raise InputError("A graph must be a file, a table with source and target, a networkx graph, or a result.")
    if len(table) and set(table.index) == set(table.columns) and table.index.dtype.kind == "O":
        raise InputError("The graph looks like an adjacency matrix. Give a table with source and target instead.")
    return edge_table(table.reset_index(drop=True), name, known)


def networkx_edges(graph: Any) -> pd.DataFrame:
    rows = [
        {"directed": graph.is_directed(), **data, "source": u, "target": v} for u, v, data in graph.edges(data=True)
    ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=EDGE_COLUMNS)


def _read_edge_list(path: Path) -> pd.DataFrame:
    table = Table(path)
    if not table.header[0] and len(table.header) > 2:  # Row names.
        if set(table.header[1:]) == {cells[0] for cells in table.rows()}:
            raise InputError(f"{path} is an adjacency matrix, whose direction is ambiguous. List source and target.")
        table = table.select(list(range(1, len(table.header))))
    first, edges = table.header, table.text()
    if endpoint_columns(first):
        return edges
    if len(first) > 2 and len(edges) and not is_number(first[2]) and is_number(str(edges.iloc[0, 2])):
        return edges  # Text above a column of numbers is a heading too.
    edges = table.without_header().text().iloc[:, :3]
    third = "weight" if is_number(first[:3][-1]) else "kind"
    return edges.set_axis(["gene1", "gene2", third][: edges.shape[1]], axis=1)


def _read_sif(path: Path) -> pd.DataFrame:
    with open_text(path, "SIF") as (text, _):
        lines = [line.strip() for line in text]
    separator = "\t" if any("\t" in line for line in lines) else None  # With tabs, names may hold spaces.
    edges = []
    for number, line in enumerate(lines, start=1):
        fields = [field.strip() for field in line.split(separator) if field.strip()]
        if len(fields) == 2:
            raise InputError(f"{path}: line {number} has two fields. A SIF line is: source, interaction, targets.")
        edges += [(fields[0], target, fields[1]) for target in fields[2:]]
    return pd.DataFrame(edges, columns=["source", "target", "kind"])


def _read_xml(path: Path) -> pd.DataFrame:
    from defusedxml import DefusedXmlException, ElementTree

    with reading(path, "XML", ParseError, KeyError), open_text(path, "XML") as (text, _):
        try:
            root = ElementTree.fromstring(text.read())
        except DefusedXmlException:
            raise InputError(f"{path} declares XML entities, which are not expanded. Export it without them.") from None
        if root.tag == "pathway":
            return _kgml_edges(root)
    if not root.tag.endswith("graphml"):
        raise InputError(f"{path} is XML, but neither KGML nor GraphML: its root is <{root.tag}>.")
    import networkx as nx

    with reading(path, "GraphML", nx.NetworkXError, KeyError):
        graph = nx.parse_graphml(tostring(root, encoding="unicode"))
    names = nx.get_node_attributes(graph, "name")  # Cytoscape and igraph number their nodes.
    return networkx_edges(nx.relabel_nodes(graph, names))


def _kgml_edges(pathway: Element) -> pd.DataFrame:
    """An entry stands for several genes and a group for several entries, so a relation gives all their pairs."""
    genes = {
        entry.attrib["id"]: [name.partition(":")[2] or name for name in entry.attrib["name"].split()]
        for entry in pathway.findall("entry[@type='gene']")
    }
    for group in pathway.findall("entry[@type='group']"):
        members = [component.attrib["id"] for component in group.findall("component")]
        genes[group.attrib["id"]] = [gene for member in members for gene in genes.get(member, [])]
    edges = []
    for relation in pathway.findall("relation"):
        kind = " ".join(subtype.get("name", "") for subtype in relation.findall("subtype"))
        ends = (genes.get(relation.attrib[end], []) for end in ("entry1", "entry2"))
        if "missing interaction" not in kind:  # One that a mutation abolishes.
            edges += [(source, target, kind) for source, target in product(*ends)]
    return pd.DataFrame(edges, columns=["source", "target", "kind"]).drop_duplicates()
