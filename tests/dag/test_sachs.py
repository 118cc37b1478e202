"""T-cell signalling by flow cytometry (Sachs et al. 2005)."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln

ADJACENCY = {
    ("Erk", "Akt"): 844.9,
    ("Raf", "Mek"): 528.0,
    ("PKC", "P38"): 349.9,
    ("PIP3", "PIP2"): 111.4,
    ("PKA", "Akt"): 41.7,
    ("PKC", "Jnk"): 33.3,
    ("Plcg", "PIP3"): 7.0,
    ("Mek", "Erk"): 2.6,
    ("PKA", "Raf"): 0.0,
}
LINKS, PATHWAY = [("Raf", "Mek"), ("Erk", "Akt"), ("PIP3", "PIP2")], ["Raf", "Mek", "Erk"]


@pytest.fixture(scope="module")
def stacked(real_data):
    cells = pd.read_csv(real_data / "sachs" / "cells.csv.gz", index_col="id")
    return ln.Study(expression=np.log(cells.drop(columns="condition")), covariates=cells[["condition"]])


@pytest.fixture(scope="module")
def one(stacked):
    return ln.Study(expression=stacked.expression[stacked.column("condition") == "cd3cd28"])


def test_the_default_fit_has_six_reference_edges(one, real_data):
    found = {frozenset(pair) for pair in ln.fit_dag(one).edges[["source", "target"]].to_numpy()}
    reference = pd.read_csv(real_data / "sachs" / "consensus_edges.csv").query("in_17 == 1")
    assert found == set(map(frozenset, list(ADJACENCY)[:6]))
    assert found <= set(map(frozenset, reference[["from", "to"]].to_numpy()))


def test_adjacency_is_clear_and_direction_is_not(one):
    assert_allclose(
        ln.edge_test(one, list(ADJACENCY), directed=False).edges["statistic"], [*ADJACENCY.values()], atol=0.05
    )
    assert ln.edge_test(one, [*ADJACENCY, *(pair[::-1] for pair in ADJACENCY)]).edges["p"].min() > 0.05
    pathway = ln.path_test(one, PATHWAY)
    assert (pathway.p, pathway.identified) == (1, False)


def test_equal_variances_let_the_units_choose_the_direction(one):
    doubled = ln.Study(expression=one.expression.assign(PIP3=2 * one.expression["PIP3"]))
    asked = [(one, ("Mek", "Raf")), (one, ("PIP3", "PIP2")), (doubled, ("PIP2", "PIP3"))]
    assert_allclose([ln.edge_test(*pair, variances="equal").p for pair in asked], [1e-15, 3e-16, 3e-58], rtol=0.2)


def test_stacked_conditions_need_their_covariate(stacked):
    assert len(ln.fit_dag(ln.Study(expression=stacked.expression)).edges) == 33
    assert len(ln.fit_dag(stacked).edges) == 10


def test_universal_tests_affirm_the_strong_links_and_not_the_pathway(one, stacked):
    options = {"directed": False, "method": "universal"}
    for study, affirmed in ((one, [True, True, False]), (stacked, [True, True, True])):
        assert list(ln.edge_test(study, LINKS, **options).edges["p_holm"] < 0.05) == affirmed
        assert ln.path_test(study, PATHWAY, **options).p == 1
    assert not ln.edge_test(one, LINKS[0], method="universal").identified
