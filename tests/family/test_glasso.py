import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.covariance import graphical_lasso

import locusnet as ln
from locusnet import _core
from reference.mixed import kkt_error


def data(n, p, seed=0, factor=0.0):
    rng = np.random.default_rng(seed)
    weights = np.tril((rng.random((p, p)) < 3 / p) * rng.uniform(0.3, 0.9, (p, p)), -1)
    values = np.linalg.solve(np.eye(p) - weights, rng.normal(size=(p, n))).T + factor * rng.normal(size=(n, 1))
    return pd.DataFrame((values - values.mean(axis=0)) / values.std(axis=0)).add_prefix("x")


def solve(s, penalty, start=None, threads=1):
    matrix = np.asfortranarray(penalty) if np.ndim(penalty) else None
    uniform = 0 if np.ndim(penalty) else penalty
    return _core.graphical_lasso(np.asfortranarray(s), uniform, matrix, 1e-6, start, _core.Run(threads, None))


@pytest.mark.parametrize(
    ("n", "p", "penalty", "factor"), [(200, 37, 0.1, 0), (30, 101, 0.2, 0), (15, 40, 0.02, 0), (100, 70, 0.05, 6)]
)
def test_the_reported_violation_bounds_the_true_one(n, p, penalty, factor):
    s = data(n, p, factor=factor).corr().to_numpy()
    fit = solve(s, penalty)
    assert kkt_error(fit.precision, s, penalty * (1 - np.eye(p))) <= fit.violation <= 1e-6
    assert np.array_equal(fit.precision, fit.precision.T)


def test_it_agrees_with_scikit_learn():
    table = data(300, 25)
    expected = graphical_lasso(table.corr().to_numpy(), 0.15, tol=1e-10, enet_tol=1e-12, max_iter=1000)[1]
    model = ln.graphical_model(table, penalty=0.15)
    assert_allclose(model.precision, expected, atol=1e-5)
    assert 25 < len(model.edges) == np.count_nonzero(np.triu(expected, 1)) < 150


def test_the_ends_of_the_path_and_two_nodes():
    table = data(200, 12)
    assert_allclose(ln.graphical_model(table, penalty=0).precision, np.linalg.inv(table.corr()), atol=1e-5)
    assert ln.graphical_model(table, penalty=np.abs(np.triu(table.corr(), 1)).max() + 1e-9).edges.empty
    assert_allclose(solve([[1, -0.6], [-0.6, 1]], 0.25).covariance[0, 1], -0.35)


def test_a_matrix_of_penalties_blocks_threads_and_a_start_from_another_problem():
    rng, s = np.random.default_rng(0), data(150, 60).cov().to_numpy() * 7
    penalties = rng.choice([0, 2, 4, np.inf], (60, 60), p=[0.01, 0.3, 0.4, 0.29])
    penalties = np.triu(penalties, 1) + np.triu(penalties, 1).T + 0.1 * np.eye(60)
    fit, other = solve(s, penalties), solve(data(150, 60, seed=1).corr(), 0.1)
    assert fit.blocks > 1
    assert kkt_error(fit.precision, s, penalties) < 1e-5
    assert np.array_equal(solve(s, penalties, threads=3).precision, fit.precision)
    assert_allclose(solve(s, penalties, other).precision, fit.precision, atol=1e-6)


def test_a_table_of_penalties_goes_by_name():
    table = data(200, 6)
    strongest = ln.graphical_model(table, penalty=0.1).edges.iloc[0]
    penalties = pd.DataFrame(0.1, table.columns, table.columns)
    penalties.loc[strongest.source, strongest.target] = np.inf
    with pytest.raises(ln.InputError, match="same both ways"):
        ln.graphical_model(table, penalty=penalties)
    penalties.loc[strongest.target, strongest.source] = np.inf
    assert (
        ln.graphical_model(table, penalty=penalties.iloc[::-1]).precision.loc[strongest.source, strongest.target] == 0
    )


def test_the_chosen_graph_is_refitted_without_a_penalty_in_the_datas_units():
    table = data(400, 15) * np.logspace(-3, 3, 15)
    model = ln.graphical_model(table)
    joined = model.precision.to_numpy() != 0
    assert model.path["chosen"].sum() == 1
    assert_allclose(np.linalg.inv(model.precision)[joined], table.cov(ddof=0).to_numpy()[joined], rtol=1e-4)


def test_no_penalty_with_more_nodes_than_samples_is_an_error():
    with pytest.raises(ln.InputError, match="Raise the penalty"):
        ln.graphical_model(data(20, 30), penalty=0)


@pytest.mark.parametrize("method", ["glasso", "neighbourhood"])
def test_noise_gives_no_graph(method):
    tables = [np.random.default_rng(seed).normal(size=(150, 120)) for seed in range(8)]
    assert sum(len(ln.graphical_model(table, method=method).edges) for table in tables) <= 1


def test_strong_chains_get_no_shortcuts():
    values = np.random.default_rng(0).normal(size=(2000, 12)).cumsum(axis=1)
    edges = ln.graphical_model(pd.DataFrame(values, columns=list("abcdefghijkl"))).edges
    assert sorted(edges["source"] + edges["target"]) == [
        a + b for a, b in zip("abcdefghijk", "bcdefghijkl", strict=True)
    ]
