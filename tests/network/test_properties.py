"""What holds for every method."""

import graphlib
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.errors import DataWarning, InputError
from locusnet.metrics import score_graph
from locusnet.runtime import on_progress
from locusnet.simulate import propagating_network
from reference import graphs

every_method = pytest.mark.parametrize("method", ["auto", "adjusted", "capc", "pc"])


def tables(seed=0, missing_share=0.0, **design):
    study = propagating_network(150, 36, 30, **{"degree": 3, "seed": seed} | design).study
    missing = np.random.default_rng(seed).random((150, 36)) < missing_share
    return study.dosages(), study.expression.mask(missing).copy()


def learn(calls, expression, method, **options):
    return ln.learn_network(ln.Study(genotypes=calls, expression=expression), method, **options)


@cache
def baseline(method, **case):
    return learn(*tables(**case), method)


CASES = pytest.mark.parametrize(
    "case", [{}, {"seed": 1, "hidden_factors": 2}, {"seed": 2, "missing_share": 0.1}], ids=str
)


@every_method
@CASES
def test_order_changes_nothing(method, case):
    calls, expression = tables(**case)
    rng = np.random.default_rng(0)
    rows = rng.permutation(150)
    shuffled = [table.iloc[rows, rng.permutation(table.shape[1])] for table in (calls, expression)]
    expected = baseline(method, **case).edges
    assert_frame_equal(learn(*shuffled, method).edges, expected, check_exact=True)
    assert len(expected) > 15

    def from_arrays(calls, expression):
        names = {f"gene{k}": name for k, name in enumerate(expression.columns)}
        edges = learn(calls.to_numpy(), expression.to_numpy(), method).edges
        return graphs.marks(edges.assign(source=edges["source"].map(names), target=edges["target"].map(names)))

    assert from_arrays(*shuffled) == from_arrays(calls, expression)


@every_method
@CASES
def test_units_and_signs_change_nothing(method, case):
    calls, expression = tables(**case)
    units = pd.Series(np.random.default_rng(0).choice([1e8, 1e-8, -1, -1e8, 1], 36), expression.columns)
    expected, found = baseline(method, **case).edges, learn(2 - calls, (expression + 5) * units, method).edges
    assert_frame_equal(found[["source", "target", "directed"]], expected[["source", "target", "directed"]])
    ratio = units[found["target"]].to_numpy() / units[found["source"]].to_numpy()
    np.testing.assert_allclose(found["weight"], expected["weight"] * ratio, rtol=1e-6)


def test_signs_change_nothing_where_many_factors_are_close(real_data):
    files = {"genotypes": "genotypes.csv.gz", "expression": "expression_islet.csv.gz"}
    study = ln.read_study(**{part: real_data / "mouse_b6btbr" / name for part, name in files.items()})
    calls, signs = study.dosages().iloc[:, ::8], np.random.default_rng(0).choice([-1, 1], len(study.genes))
    expected, found = (learn(calls, study.expression * sign, "auto") for sign in (1, signs))
    assert graphs.marks(found) == graphs.marks(expected)
    assert_frame_equal(found.factors, expected.factors)


@every_method
def test_threads_change_nothing(method):
    calls, expression = tables(hidden_factors=1, missing_share=0.05)
    one, three = (learn(calls, expression, method, resamples=3, threads=threads) for threads in (1, 3))
    for table in ("edges", "eqtls", "factors"):
        assert_frame_equal(getattr(one, table), getattr(three, table), check_exact=True)


@every_method
def test_random_constraints_hold_and_there_is_no_cycle(method):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        study = propagating_network(rng.choice([60, 300]), 14, 10, degree=5, hidden_factors=seed % 2, seed=seed).study
        order = rng.permutation(study.genes.index).tolist()
        required = graphs.random_dag(rng, order, 0.06)
        order = list(graphlib.TopologicalSorter({g: [a for a, b in required if b == g] for g in order}).static_order())
        tiers = [[gene for gene in order[k : k + 5] if rng.random() < 0.7] for k in (0, 5, 10)]
        level = {gene: k for k, tier in enumerate(tiers) for gene in tier}
        forbidden = [pair for pair in permutations(order, 2) if pair not in required and rng.random() < 0.25]

        network = ln.learn_network(study, method, required=required, forbidden=forbidden, tiers=tiers)
        assert set(required) <= graphs.arrows(network)
        for a, b in network.to_networkx().edges:  # Undirected edges must be allowed both ways.
            assert (a, b) not in forbidden
            assert level.get(a, 0) <= level.get(b, 2)
        assert graphs.is_acyclic(graphs.arrows(network))
        assert graphs.is_acyclic(graphs.arrows(ln.learn_network(study, method)))


@every_method
def test_true_tiers_lose_no_strong_edge(method):
    for seed in range(3):
        truth = propagating_network(1000, 25, 20, seed=seed)
        parents = {gene: truth.edges["source"][truth.edges["target"] == gene] for gene in truth.study.genes.index}
        tiers = [[gene] for gene in graphlib.TopologicalSorter(parents).static_order()]
        free, bound = (ln.learn_network(truth.study, method, tiers=known) for known in (None, tiers))
        assert graphs.skeleton(free) & graphs.skeleton(truth) <= graphs.skeleton(bound)
        assert set(bound.edges["reason"]) == {"prior knowledge"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "both required and forbidden"),
        ({"required": [("a", "b")], "forbidden": pd.DataFrame({"one": ["b"], "other": ["a"]})}, "both required and"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle"),
        ({"required": [("a", "a")]}, "cycle"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, "earlier tier"),
        ({"required": pd.DataFrame({"one": ["b"], "other": ["a"]})}, "need a direction"),
        ({"required": ("a", "b")}, "pairs"),
        ({"forbidden": [("a", "b", "c")]}, "pairs"),
        ({"forbidden": [("a", "zz")]}, "no gene named 'zz'"),
        ({"tiers": [["a"], ["a", "b"]]}, "duplicate gene 'a'"),
        ({"tiers": ["a", "b"]}, "list of lists"),
        ({"method": "lasso"}, "choices"),
        ({"alpha": 0.01}, "apply to method='capc'"),
        ({"method": "pc", "alpha": 1}, "alpha is 1"),
        ({"method": "pc", "fdr": 0}, "fdr is 0"),
        ({"method": "pc", "window": 5}, "do not apply"),
        ({"hidden_factors": -1}, "hidden_factors"),
        ({"resamples": 1.5}, "resamples"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, message):
    study = ln.Study(expression=pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc")))
    with pytest.raises(InputError, match=message):
        ln.learn_network(study, **options)


def test_constraints_in_other_forms():
    study = propagating_network(100, 5, 0, degree=0).study
    pair = ("gene1", "gene2")
    for required in ({pair}, [list(pair)], np.array([pair]), iter([pair]), graphs.edge_frame([pair])):
        assert graphs.marks(ln.learn_network(study, required=required, forbidden=[], tiers=[])) == {pair}


def test_too_many_required_parents():
    study = propagating_network(100, 50, 0).study
    with pytest.raises(InputError, match="'gene50' would have over 48"):
        ln.learn_network(study, required=[(gene, "gene50") for gene in study.genes.index[:49]])


@every_method
def test_constant_duplicated_and_empty_columns_are_named_and_change_nothing(method):
    calls, expression = tables()
    expected = baseline(method)
    hub = expected.edges["source"].mode()[0]
    expression = expression.assign(flat=7.0, twin=1 - 2 * expression[hub], void=np.nan)
    with pytest.warns(DataWarning, match="Left out 3 of 39 genes"):
        found = learn(calls.assign(fixed=1, twin=calls["snp01"]), expression, method)
    assert list(found.genes["status"][-3:]) == ["constant", f"duplicate of {hub}", "mostly missing"]
    assert graphs.marks(found) == graphs.marks(expected)
    with pytest.warns(DataWarning), pytest.raises(InputError, match=r"flat \(constant\)"):
        learn(calls, expression, method, required=[("flat", hub)])


@every_method
def test_one_missing_value_changes_little(method):
    calls, expression = tables()
    expected = baseline(method)
    hub = expected.edges["source"].mode()[0]
    expression.loc["sample001", hub] = np.nan
    found = learn(calls, expression, method)
    assert score_graph(found, expected).mcc > 0.9
    assert found.genes["n"][hub] == 149
    assert np.isfinite(found.edges["weight"]).all()


@every_method
def test_samples_without_expression_are_left_out(method):
    calls, expression = tables()
    expression.iloc[:40, 3:] = np.nan
    with pytest.warns(DataWarning, match="Left out 40 samples"):
        found = learn(calls, expression, method)
    assert found.n == 110
    assert_frame_equal(found.edges, learn(calls[40:], expression[40:], method).edges)


@every_method
def test_too_few_samples(method):
    calls, expression = tables()
    with pytest.raises(InputError, match="Too few samples: there are 5"):
        learn(calls[:5], expression[:5], method)
    crowded = ln.Study(genotypes=calls[:20], expression=expression[:20], covariates=tables(1)[1].iloc[:20, :9])
    with pytest.raises(InputError, match="Too few samples to resample"):
        ln.learn_network(crowded, method, resamples=2)


@every_method
@pytest.mark.parametrize("genes", [1, 2])
def test_one_or_two_genes(method, genes):
    network = ln.learn_network(propagating_network(300, genes, 5, degree=1).study, method, resamples=2)
    assert len(network.edges) == len(network.ranked_pairs()) == len(network.total_effects("gene1")) == genes - 1
    assert network.adjacency().shape == (genes, genes)


@every_method
def test_progress_and_cancelling(method):
    calls, expression = tables()
    heard = []
    with on_progress(lambda *report: heard.append(report)):
        expected = learn(calls, expression, method, resamples=2, threads=2)
    assert heard[-1] == ("Resampling", 2, 2)
    assert all(stage and 0 <= done <= (total or done) for stage, done, total in heard)

    for last in (heard[0][0], "Resampling"):

        def stop(stage, done, total, last=last):
            if stage == last:
                raise KeyboardInterrupt

        with on_progress(stop), pytest.raises(KeyboardInterrupt):
            learn(calls, expression, method, resamples=2, threads=2)
    assert_frame_equal(learn(calls, expression, method, resamples=2).edges, expected.edges)


def test_a_running_search_can_be_cancelled():
    study = propagating_network(300, 1500, 0, degree=6).study

    def stop(stage, done, total):
        if ":" in stage:  # A step inside the kernel.
            raise KeyboardInterrupt

    with on_progress(stop), pytest.raises(KeyboardInterrupt):
        ln.learn_network(study)
