"""A graph as the data that the page's script draws. Nodes go by number, so a name is never a key."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from locusnet.effects import GeneEffects
from locusnet.report.islands import place_islands
from locusnet.report.section import Graph
from locusnet.report.tables import cell, cells, filled
from locusnet.report.wording import counted
from locusnet.study import Study

MOST_EDGES, MOST_NODES, MOST_ANCHORS = 12_000, 10_000, 12_000
"""With these, a genome's report can still be mailed."""
_FEW_ALONE, _MOST_ALONE = 30, 100
_STEPS = 20
"""In which the threshold on the edges' probability moves from 0 to 1."""
_EFFECT = ["effect", "iv_effect", "iv_low", "iv_high", "q", "status"]


def network_data(graph: Graph, study: Study, effects: Sequence[GeneEffects]) -> dict[str, Any]:
    """The rows' fields are named where `readNetwork` in templates/model.js takes them apart."""
    everyone = graph.nodes.index.sort_values()
    marked = everyone[everyone.isin([gene for own in effects for gene in own.genes.index[own.genes["selected"]]])]
    edges = graph.edges.assign(width=graph.widths.fillna(0.3).clip(0, 1).round(2))
    edges["step"] = _STEPS if graph.probabilities is None else (_STEPS * graph.probabilities + 1e-9).astype(int)
    edges = _first(edges, edges["source"].isin(marked) | edges["target"].isin(marked), MOST_EDGES)
    joined = everyone.isin(edges["source"]) | everyone.isin(edges["target"])
    is_ok = (graph.nodes[everyone] == "ok").to_numpy()
    is_drawn = joined | everyone.isin(marked) | (is_ok & ((is_ok & ~joined).sum() <= _FEW_ALONE))
    if not joined.any():  # The eQTLs are then all there is to see.
        is_drawn |= everyone.isin(_anchors(graph, everyone)["gene"].unique()[:_MOST_ALONE])
    drawn = everyone[is_drawn]
    names = drawn.append(everyone[~is_drawn][: max(MOST_NODES - len(drawn), 0)])

    ends = np.column_stack([names.get_indexer(pd.Index(edges[end])) for end in ("source", "target")])
    links: nx.Graph[int] = nx.empty_graph(len(drawn))
    links.add_weighted_edges_from(sorted(_rows(*np.sort(ends, axis=1).T, 0.05 + edges["width"] ** 2)))
    points, islands = place_islands(links)
    places = [[x, y, island] for (x, y), island in zip(points.round(2).tolist(), islands.tolist(), strict=True)]

    eqtls = _anchors(graph, names)
    anchors = _first(eqtls, eqtls["gene"].isin(marked), MOST_ANCHORS)
    variants = pd.Index(anchors["variant"].unique()).sort_values()
    kinds = [*_kinds(names, graph, study), *["variant"] * len(variants)]
    nodes = pd.DataFrame({"kind": kinds, "status": [*graph.nodes[names], *["ok"] * len(variants)]}, [*names, *variants])
    columns, widths = filled(edges, graph.columns), (4 * edges["width"]).round() / 4  # As many as are drawn.
    genes = names[nodes["kind"].to_numpy()[: len(names)] == "gene"]
    left_out = {
        "weaker edge": len(graph.edges) - len(edges),
        "unconnected node": len(everyone) - len(names),
        "eQTL": len(eqtls) - len(anchors),
    }
    return {
        "nodes": _rows(nodes.index, nodes["kind"], *_positions(nodes, study), nodes["status"]),
        "places": places,
        "edges": _rows(*ends.T, edges["directed"] * 1, (edges["weight"] < 0) * 1, widths, cells(edges, columns)),
        "steps": edges["step"].tolist(),
        "lastStep": _STEPS,
        "hasProbabilities": graph.probabilities is not None,
        "anchors": _rows(
            len(names) + variants.get_indexer(pd.Index(anchors["variant"])),
            names.get_indexer(pd.Index(anchors["gene"])),
            cells(anchors, ["cis", "effect"]),
        ),
        "traits": [_effects_on(own, names, genes) for own in effects],
        "headings": [graph.columns[name] for name in columns],
        "unit": study.position_unit,
        "thick": graph.thick,
        "hasArrows": graph.has_arrows,
        "hasAnchors": graph.eqtls is not None and len(study.variants) > 0,
        "undrawn": len(names) - len(drawn),
        "leftOut": [counted(count, what) for what, count in left_out.items() if count],
    }


def _first(rows: pd.DataFrame, wanted: pd.Series, most: int) -> pd.DataFrame:
    """At most so many rows, in their order: the wanted ones, and then the first."""
    return rows.iloc[np.sort(np.argsort(~wanted.to_numpy(), kind="stable")[:most])]


def _anchors(graph: Graph, names: pd.Index) -> pd.DataFrame:
    eqtls = pd.DataFrame() if graph.eqtls is None else graph.eqtls
    eqtls = eqtls.reindex(columns=["gene", "variant", "cis", "effect"])
    return eqtls[eqtls["gene"].isin(names)]


def _kinds(names: pd.Index, graph: Graph, study: Study) -> list[str]:
    if graph.kinds is not None:
        return list(graph.kinds[names])
    known = {"gene": study.genes.index, "trait": study.traits.columns, "variant": study.variants.index}
    return list(np.select([own.get_indexer(names) >= 0 for own in known.values()], list(known), "node").tolist())


def _positions(nodes: pd.DataFrame, study: Study) -> tuple[list[str], list[str]]:
    """Each node's chromosome, and its place there."""
    variants = study.variants.reindex(nodes.index)[["chr", "position"]].to_numpy()
    genes = study.genes.reindex(nodes.index)[["chr", "start"]].to_numpy()
    kinds = nodes[["kind"]].to_numpy()
    places = np.where(kinds == "variant", variants, np.where(kinds == "gene", genes, np.nan))
    return [cell("chr", name).removeprefix("chr") for name in places[:, 0]], [cell("at", at) for at in places[:, 1]]


def _effects_on(effects: GeneEffects, names: pd.Index, gene_names: pd.Index) -> dict[str, Any]:
    genes = effects.genes.loc[gene_names[gene_names.isin(effects.genes.index)]]
    signs = np.where(genes["selected"], np.where(genes["effect"] < 0, -1, 1), 0)
    return {"name": effects.trait, "genes": _rows(names.get_indexer(genes.index), signs, cells(genes, _EFFECT))}


def _rows(*columns: Any) -> list[tuple[Any, ...]]:
    return list(zip(*(own if isinstance(own, list) else own.tolist() for own in columns), strict=True))
