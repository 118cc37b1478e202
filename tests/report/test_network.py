from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

import locusnet as ln
from locusnet.report import network
from locusnet.report.islands import place_islands
from locusnet.report.sections import describe
from locusnet.report.sections.common import graph_of


def data_of(report, result):
    return network.network_data(graph_of(result, result.eqtls), report.study, [report.effects])


def test_the_data_are_the_results(awkward):
    data, result = data_of(awkward, awkward.network), awkward.network
    names = [name for name, *_ in data["nodes"]]
    edges = [(names[a], names[b], directed, negative) for a, b, directed, negative, *_ in data["edges"]]
    assert edges == [(own.source, own.target, own.directed, own.weight < 0) for own in result.edges.itertuples()]
    anchors = [(names[variant], names[gene], kind) for variant, gene, (kind, _) in data["anchors"]]
    assert anchors == [(own.variant, own.gene, "cis" if own.cis else "trans") for own in result.eqtls.itertuples()]
    signs = {names[gene]: sign for gene, sign, _ in data["traits"][0]["genes"] if sign}
    assert signs == np.sign(awkward.effects.genes.query("selected")["effect"]).to_dict() != {}


def test_the_layout_does_not_depend_on_the_order_of_rows(awkward):
    result = awkward.network
    turned = replace(result, edges=result.edges[::-1], genes=result.genes[::-1])
    assert data_of(awkward, turned)["places"] == data_of(awkward, result)["places"]


def test_a_network_past_the_limits_keeps_its_selected_genes_and_says_what_it_leaves_out(awkward, monkeypatch):
    for name, most in {"MOST_EDGES": 14, "MOST_NODES": 30, "MOST_ANCHORS": 5}.items():
        monkeypatch.setattr(network, name, most)
    data, edges = data_of(awkward, awkward.network), awkward.network.edges
    assert (len(data["edges"]), len(data["anchors"])) == (14, 5)
    assert data["leftOut"][:2] == [f"{len(edges) - 14} weaker edges", "30 unconnected nodes"]
    kept = {(data["nodes"][a][0], data["nodes"][b][0]) for a, b, *_ in data["edges"]}
    selected = set(awkward.effects.genes.query("selected").index)
    assert {pair for pair in zip(edges["source"], edges["target"], strict=True) if selected & set(pair)} <= kept


@pytest.mark.parametrize(
    "graph",
    [nx.gnm_random_graph(600, 900, seed=1), nx.star_graph(500), nx.star_graph(60), nx.complete_graph(25)],
    ids=["tangle", "huge hub", "hub", "clique"],
)
def test_nodes_and_islands_keep_apart(graph):
    points, islands = place_islands(graph)
    assert KDTree(points).query(points, 2)[0][:, 1].min() > 0.4
    for island in set(islands):
        own = points[islands == island]
        inside = ((points >= own.min(axis=0)) & (points <= own.max(axis=0))).all(axis=1)
        assert inside.sum() == len(own)
        assert nx.is_connected(graph.subgraph(np.flatnonzero(islands == island)))
    assert np.mean([islands[a] == islands[b] for a, b in graph.edges]) > 0.6


def test_weak_edges_are_cut_first_and_strand_no_node():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(30, 10))
    grid.add_weighted_edges_from((a, b, 1 if a // 10 == b // 10 else 0.01) for a, b in grid.edges)
    grid.add_edge(0, 300, weight=0.01)
    islands = place_islands(grid)[1]
    assert len(set(islands)) > 1
    assert (np.ptp(islands[:300].reshape(30, 10), axis=1) == 0).all()
    assert islands[300] == islands[0]


def test_without_edges_the_genes_that_have_an_eqtl_are_drawn(awkward):
    result = replace(awkward.network, edges=awkward.network.edges[:0], eqtls=awkward.network.eqtls[:3])
    data = network.network_data(graph_of(result, result.eqtls), awkward.study, [])
    assert {name for name, *_ in data["nodes"][: len(data["places"])]} == set(result.eqtls["gene"])


def test_a_trait_is_not_taken_for_the_gene_of_its_name(awkward):
    gene = awkward.effects.genes.query("selected").index[0]
    traits = awkward.study.traits.set_axis([gene], axis=1).assign(other=awkward.study.expression[gene])
    study = awkward.study.evolve([], traits=traits).subset(variants=awkward.study.variants.index[:20])
    data = network.network_data(describe(ln.trait_network(study), study, []).parts[0], study, [awkward.effects])
    assert (gene, "trait", "", "", "ok") in data["nodes"]
    assert data["traits"][0]["genes"] == []


def test_a_graph_without_nodes_has_no_places():
    assert place_islands(nx.Graph())[0].shape == (0, 2)
