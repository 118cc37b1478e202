import numpy as np
import pandas as pd
import pytest

from locusnet.errors import InputError
from locusnet.graph import equivalence_class
from reference import graphs

NAMES = list("abcdef")


def draw(rng):
    dag = graphs.random_dag(rng, NAMES, rng.uniform(0.3, 0.8))[:9] or [("a", "b")]
    return dag, sorted({gene for pair in dag for gene in pair})


def test_matches_enumeration():
    rng, reasons = np.random.default_rng(0), set()
    for _ in range(60):
        dag, _ = draw(rng)
        found = equivalence_class(graphs.edge_frame(dag))
        assert graphs.marks(found) == graphs.shared_marks(graphs.equivalent_dags(dag))
        reasons |= set(found["reason"])
    assert reasons == {"open", "collider", "propagation"}


def test_matches_enumeration_with_eqtls():
    rng = np.random.default_rng(1)
    for _ in range(60):
        dag, genes = draw(rng)
        roots = [(v, gene) for v, share in (("v", 0.6), ("w", 0.1)) for gene in genes if rng.random() < share]
        found = equivalence_class(graphs.edge_frame(dag), pd.DataFrame(roots, columns=["variant", "gene"]))
        assert graphs.marks(found) == graphs.shared_marks(graphs.equivalent_dags(dag, roots))


def test_matches_enumeration_with_constraints():
    rng = np.random.default_rng(2)
    for _ in range(100):
        dag, genes = draw(rng)
        required = [pair for pair in dag if rng.random() < 0.12]
        forbidden = [pair[::-1] for pair in dag if rng.random() < 0.12]
        early, late = dag[rng.integers(len(dag))]
        tiers = [[early], [late]] if rng.random() < 0.5 else None
        roots = [("v", gene) for gene in genes if rng.random() < 0.1]

        def accepts(way, required=required, barred=(*forbidden, (late, early)) if tiers else forbidden):
            return set(required) <= set(way) and not set(barred) & set(way)

        eqtls = pd.DataFrame(roots, columns=["variant", "gene"])
        found = equivalence_class(graphs.edge_frame(dag), eqtls, required=required, forbidden=forbidden, tiers=tiers)
        assert graphs.marks(found) == graphs.shared_marks(graphs.equivalent_dags(dag, roots, accepts))


@pytest.mark.parametrize(
    ("dag", "known"),
    [("ca ab", "ca"), ("ac cb ab", "ac cb"), ("ac ad cb db ab", ""), ("ad ac dc cb ab", "dc cb")],
    ids=["rule 1", "rule 2", "rule 3", "rule 4"],
)
def test_each_of_meeks_rules(dag, known):
    found = equivalence_class(graphs.edge_frame(map(tuple, dag.split())), required=map(tuple, known.split()))
    assert found.set_index(["source", "target"])["reason"]["a", "b"] == "propagation"


def test_keeps_other_columns_and_takes_an_empty_graph():
    dag = pd.DataFrame({"source": ["a", "b"], "target": ["c", "c"], "weight": [2.0, -1.0]})
    assert equivalence_class(dag).to_numpy().tolist() == [
        ["a", "c", True, 2, "collider"],
        ["b", "c", True, -1, "collider"],
    ]
    assert list(equivalence_class(dag[:0]).columns) == ["source", "target", "directed", "weight", "reason"]


@pytest.mark.parametrize(
    ("dag", "constraints", "message"),
    [
        ("ab bc ca", {}, "cycle"),
        ("aa", {}, "cycle"),
        ("ab ab", {}, "twice"),
        ("ab", {"tiers": [["b"], ["a"]]}, "a -> b"),
        ("ab bc", {"required": [("a", "c")]}, "a -> c"),
    ],
)
def test_refuses_what_is_no_dag_of_the_constraints(dag, constraints, message):
    with pytest.raises(InputError, match=message):
        equivalence_class(graphs.edge_frame(map(tuple, dag.split())), **constraints)
