"""Gene graphs: edge lists, STRING, SIF, KGML and GraphML, as one plain edge table."""

import os
import re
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
from locusnet.errors import InputError, examples
from locusnet.io.cells import is_number, numeric_column, text_column
from locusnet.io.files import existing_file, format_suffix, open_text, reading
from locusnet.io.headings import find_column, heading_key
from locusnet.io.tables import Table

if TYPE_CHECKING:
    import networkx as nx

    from locusnet.results import Result

GraphLike = TypeAliasType("GraphLike", "Result | pd.DataFrame | nx.Graph[Any] | Iterable[tuple[str, str]] | PathLike")
"""A result with `edges`, a table with source and target, a networkx graph, (source, target) pairs, or a file."""

EDGE_COLUMNS = ["source", "target", "directed", "weight", "sign"]

_SOURCES = ("source", "from", "regulator", "tf", "parent", "cause")
_TARGETS = ("target", "to", "targetgene", "child")
_ENDPOINT = re.compile(r"(gene|node|protein|interactor|symbol)[12ab]")
_KINDS = ("sign", "kind", "interaction", "type", "relation", "mode")
_STRING_MEDIUM_CONFIDENCE = 0.4


def read_graph(path: PathLike, *, min_score: float | None = None) -> pd.DataFrame:
    """The edges in a file: source, target, directed, weight and sign (1, -1, or 0 if unknown).

    `min_score` drops edges of lower absolute weight. STRING scores become weights from 0 to 1, cut at 0.4 by default.
    """
    min_score = None if min_score is None else require_between(min_score, "min_score", 0)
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
    edges = edge_table(table, file)
    if find_column(table, ["combinedscore"]):
        edges["weight"] /= 1000 if edges["weight"].max() > 1 else 1
        min_score = _STRING_MEDIUM_CONFIDENCE if min_score is None else min_score / (1000 if min_score > 1 else 1)
    return edges if min_score is None else edges[edges["weight"].abs() >= min_score].reset_index(drop=True)


def edges_of(graph: GraphLike, name: str = "graph") -> pd.DataFrame:
    """The standard edge table of whatever was passed as the argument `name`."""
    if isinstance(graph, str | os.PathLike):
        return read_graph(graph)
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
    return edge_table(table.reset_index(drop=True), name)


def edge_table(table: pd.DataFrame, where: object) -> pd.DataFrame:
    """Any table of edges in the standard columns. Unless it says otherwise, "source" and "target" imply direction."""
    source, target = find_column(table, _SOURCES), find_column(table, _TARGETS)
    named = source is not None and target is not None
    if table.shape[1] < 2:
        raise InputError(f"{where}: a graph needs the columns source and target, but has {examples(table.columns)}.")
    if not named:
        source, target = table.columns[:2]
    edges = pd.DataFrame({"source": text_column(table[source]), "target": text_column(table[target])})
    edges = edges.assign(directed=named, weight=1.0, sign=0)
    if weight := find_column(table, ("weight", "combinedscore", "score", "coefficient")):
        edges["weight"] = numeric_column(table[weight], where).fillna(1.0)
        if (edges["weight"] < 0).any():
            edges["sign"] = np.sign(edges["weight"]).astype(int)
    if kind := find_column(table, _KINDS):
        kinds = table[kind].astype(str).str.lower().fillna("")
        signs = kinds.map({word: _sign(word) for word in kinds.unique()}).astype(int)
        edges["sign"] = signs.where(signs != 0, edges["sign"])
        undirected = kinds.str.contains(r"^(?:pp|line|undirected)$|bind|interact|complex")
        edges["directed"] = (edges["directed"] | (signs != 0)) & ~undirected
    if directed := find_column(table, ["directed"]):
        edges["directed"] = _is_true(table[directed])
    if len(edges) and edges.dropna().empty:
        raise InputError(f"{where}: no row has both {source!r} and {target!r}. Name the two genes of each edge.")
    if selected := find_column(table, ["selected"]):  # A posterior lists every pair.
        edges = edges[_is_true(table[selected])]
    return edges.dropna().reset_index(drop=True)


def _is_true(column: pd.Series) -> pd.Series:
    return text_column(column).str.lower().isin(["true", "t", "yes", "1"])


def networkx_edges(graph: Any) -> pd.DataFrame:
    rows = [
        {"directed": graph.is_directed(), **data, "source": u, "target": v} for u, v, data in graph.edges(data=True)
    ]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=EDGE_COLUMNS)


def _sign(kind: str) -> int:
    if is_number(kind):
        return int(np.sign(float(kind.replace(",", "."))))
    if re.search(r"inhib|repress|inactiv|negative|^-$", kind):
        return -1
    return 1 if re.search(r"activ|^expression|stimul|positive|arrow|^\+$", kind) else 0


def _read_edge_list(path: Path) -> pd.DataFrame:
    table = Table(path)
    if not table.header[0] and len(table.header) > 2:  # Row names.
        if set(table.header[1:]) == {cells[0] for cells in table.rows()}:
            raise InputError(f"{path} is an adjacency matrix, whose direction is ambiguous. List source and target.")
        table = table.select(list(range(1, len(table.header))))
    first, edges = table.header, table.text()
    named = find_column(first, _SOURCES) and find_column(first, _TARGETS)
    if named or all(_ENDPOINT.fullmatch(heading_key(cell)) for cell in first[:2]):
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
        edges += [(source, target, kind) for source, target in product(*ends)]
    return pd.DataFrame(edges, columns=["source", "target", "kind"]).drop_duplicates()
