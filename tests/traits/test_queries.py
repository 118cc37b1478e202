"""Queries on G -> A -> B <- G, where G has mean 1 and variance 0.5, A = 1 + 2G + e and B = 3A - G + e."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import locusnet as ln


@pytest.fixture(scope="module")
def network():
    """Fitted on lines whose moments are exactly those, with a marker H in LD with G that moves only C."""
    n, rng = 4000, np.random.default_rng(0)
    g = np.tile([0, 1, 1, 2], n // 4)
    h = np.where(np.arange(n) % 8 < 4, g, np.roll(g, 1))
    e = np.linalg.qr(np.column_stack([np.ones(n), g, h, rng.normal(size=(n, 3))]))[0][:, 3:] * np.sqrt(n)
    a = 1 + 2 * g + e[:, 0]
    traits = pd.DataFrame({"A": a, "B": 3 * a - g + e[:, 1], "C": h + e[:, 2]})
    study = ln.Study(genotypes=pd.DataFrame({"G": g, "H": h}), traits=traits)
    return ln.trait_network(study, [["A"], ["B", "C"]], ridge=False)


@pytest.mark.parametrize(
    ("question", "mean", "variance"),
    [({}, 8, 22.5), ({"given": {"A": 6}}, 16, 7 / 6), ({"do": {"A": 6}}, 17, 1.5), ({"do": {"G": 2}}, 13, 10)],
)
def test_answers_worked_by_hand(network, question, mean, variance):
    answer = network.query("B", **question)
    assert_allclose([answer.mean["B"], answer.sd["B"] ** 2], [mean, variance], rtol=2e-3)
    assert answer.table["mc_error"]["B"] == 0
    assert network.total_effects.loc["G", "B"] == pytest.approx(5)


def test_linkage_informs_but_does_not_act(network):
    assert network.query(given={"G": 2}).mean["C"] == pytest.approx(1.25)
    assert network.query(do={"G": 2}).mean["C"] == pytest.approx(1)
    assert network.query(do={"B": 100}).mean["A"] == pytest.approx(3)


def test_sampled_answers_lie_within_their_error(network):
    sd = network.query().sd["A"]
    answer = network.query(given={"A": (4, None)}, event={"B": (None, 12)})
    expected = stats.truncnorm.mean(1 / sd, np.inf, 3, sd)
    assert 0 < abs(answer.mean["A"] - expected) < 4 * answer.table["mc_error"]["A"] < 0.02
    joint = network.query(["A", "B"]).covariance.to_numpy() * [[1, -1], [-1, 1]]
    chance = stats.multivariate_normal.cdf([-4, 12], [-3, 8], joint) / stats.norm.sf(4, 3, sd)
    assert abs(answer.probability - chance) < 4 * answer.probability_error < 0.01
    assert answer.table.equals(network.query(given={"A": (4, None)}, event={"B": (None, 12)}).table)


def test_one_interval_has_an_exact_probability(network):
    answer = network.query(do={"A": 6}, event={"B": (18, None)})
    assert answer.probability == pytest.approx(stats.norm.sf(18, 17, answer.sd["B"]))
    assert answer.probability_error == 0


def test_a_query_agrees_with_the_conditional_prediction(network):
    predicted = network.predict(pd.Series({"G": 2, "H": 0}), "conditional", traits={"B": 10.0})
    assert predicted["A"].iloc[0] == pytest.approx(network.query(given={"G": 2, "H": 0, "B": 10}).mean["A"])


def test_an_intervention_on_an_open_arc_is_flagged():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame(rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 200), columns=["a", "b"])
    study = ln.Study(genotypes=rng.binomial(2, 0.5, (200, 5)), traits=traits)
    with pytest.warns(ln.DataWarning, match="cannot tell"):
        assert ln.trait_network(study).query(do={"a": 1}).doubtful
    assert not ln.trait_network(study, [["a"], ["b"]]).query(do={"a": 1}).doubtful


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"given": {"D": 1}}, "no trait or marker"),
        ({"given": {"A": np.nan}}, "Give a number"),
        ({"given": {"A": (2, 1)}}, r"\(low, high\)"),
        ({"given": ["A"]}, "Give a dict"),
        ({"do": {"A": (1, 2)}}, "Give a number"),
        ({"event": {"A": 1}}, r"\(low, high\)"),
        ({"given": {"A": 1}, "do": {"A": 2}}, "Choose one"),
        ({"given": {"A": (50, 51)}}, "Only 0 of"),
    ],
)
def test_bad_questions(network, question, message):
    with pytest.raises(ln.InputError, match=message):
        network.query(**question)
