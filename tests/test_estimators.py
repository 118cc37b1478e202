import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.utils.estimator_checks import check_estimator

from locusnet import InputError
from locusnet.estimators import GraphLasso, GroupLasso


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(80, 8)) + rng.normal(size=(80, 1)), columns=list("abcdefgh"))
    return x, x["a"] - x["c"] + 0.5 * x["e"] + rng.normal(size=80) + 3


@pytest.mark.parametrize("estimator", [GraphLasso(threads=1), GroupLasso(groups=2, threads=1)], ids=repr)
def test_check_estimator(estimator):
    check_estimator(estimator, on_skip=None)


def test_graph_lasso_is_a_lasso_with_a_row_for_each_edge(data):
    x, y = data
    fit = GraphLasso(0.2, edges=[("a", "b"), (0, 2, -1, 3.0)], l1_ratio=0.25, tol=1e-9).fit(x, y)
    rows = np.zeros((2, 8))
    rows[0, :2], rows[1, [0, 2]] = (1, -1), np.sqrt(3)
    longer = np.vstack([x - x.mean(), np.sqrt(80 * 0.2 * 0.75) * rows]), np.r_[y - y.mean(), 0, 0]
    expected = Lasso(0.2 * 0.25 * 80 / 82, fit_intercept=False, tol=1e-12).fit(*longer).coef_
    assert 0 < np.count_nonzero(expected) < 8
    assert_allclose(fit.coef_, expected, atol=1e-7)
    assert_allclose(fit.predict(x).mean(), y.mean())


def test_groups_enter_whole_wherever_their_columns_stand(data):
    x, y = data
    labels = np.array(list("pqpqprrr"))
    fit = GroupLasso(0.15, groups=labels, tol=1e-9).fit(x, y)
    assert list(fit.coef_ != 0) == list(labels == "p")
    assert_allclose(GroupLasso(0.15, groups=labels[::-1], tol=1e-9).fit(x.iloc[:, ::-1], y).coef_[::-1], fit.coef_)
    unbiased = GroupLasso(0.15, groups=labels, penalty="mcp", tol=1e-9).fit(x, y)
    chosen = (x - x.mean()).loc[:, labels == "p"]
    assert_allclose(unbiased.coef_[labels == "p"], np.linalg.lstsq(chosen, y, rcond=None)[0], atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0}, {"edges": [("a", "z")]}, {"edges": [(0, 1, 0.3)]}, {"edges": [0, 1]}, {"groups": [0, 1]}, {"cv": 1}],
)
def test_bad_options_are_named(data, options):
    with pytest.raises(InputError, match=next(iter(options))):
        GroupLasso(**options).fit(*data)
