import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from locusnet.effects.equation import Equation, Terms


@pytest.fixture
def terms():
    rng = np.random.default_rng(0)
    z, hidden = rng.normal(size=(150, 6)) + rng.normal(size=(150, 1)), rng.normal(size=150)
    x = z + hidden[:, None] + rng.normal(size=z.shape)
    y = x[:, 0] - x[:, 3] + hidden + rng.normal(size=150)
    return Terms(y - y.mean(), x - x.mean(axis=0), z - z.mean(axis=0), 149)


def test_a_terms_score_is_its_score_as_a_newcomer(terms):
    kept = [0, 2, 3]
    others = [terms.equation([k for k in kept if k != term]) for term in kept]
    expected = [fit.scores(fit.partialled(terms.z[:, [term]]))[0] for term, fit in zip(kept, others, strict=True)]
    assert_allclose(terms.equation(kept).term_scores(), expected)


def test_interval_ends_where_the_test_just_rejects(terms):
    fit = terms.equation([3])
    own = fit.partialled(terms.z[:, [0]])
    effect, low, high = (value[0] for value in fit.estimates(terms.x[:, [0]], own))
    scores = [Equation(terms.y - b * terms.x[:, 0], fit.x, fit.z, 149).scores(own)[0] for b in (effect, low, high)]
    assert_allclose(scores, stats.t.ppf(0.975, 148) * np.array([0, 1, -1]), atol=1e-8)


def test_stepwise_finds_the_causes_from_a_wrong_start(terms):
    assert terms.stepwise(terms.penalties(0.01), [1, 5]) == [0, 3]


def test_conditional_strength_is_that_of_sanderson_and_windmeijer(terms):
    fit = terms.equation([3])
    x, z = terms.x[:, [0, 3]], terms.z[:, [0, 3]]
    rest = x[:, 0] - x[:, 1] * (z[:, 1] @ x[:, 0]) / (z[:, 1] @ x[:, 1])
    own = fit.partialled(z[:, :1])
    left = np.linalg.lstsq(own, rest, rcond=None)[1][0]
    assert fit.strength(x[:, :1], own)[0] == pytest.approx((rest @ rest - left) / left * 148)
    assert own[:, 0] @ x[:, 1] == pytest.approx(0, abs=1e-9)
