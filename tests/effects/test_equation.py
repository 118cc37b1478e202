import numpy as np
import pytest

from locusnet.effects.varying.equation import Terms


@pytest.fixture
def terms():
    rng = np.random.default_rng(0)
    z, hidden = rng.normal(size=(150, 6)) + rng.normal(size=(150, 1)), rng.normal(size=150)
    x = z + hidden[:, None] + rng.normal(size=z.shape)
    y = x[:, 0] - x[:, 3] + hidden + rng.normal(size=150)
    return Terms(y - y.mean(), x - x.mean(axis=0), z - z.mean(axis=0), 149)


def test_stepwise_finds_the_causes_from_a_wrong_start(terms):
    assert terms.kernel.stepwise(np.full(6, terms.kernel.penalty(0.01)), [1, 5]) == [0, 3]


def test_conditional_strength_is_that_of_sanderson_and_windmeijer(terms):
    fit = terms.equation([3]).fit
    x, z = terms.x[:, [0, 3]], terms.z[:, [0, 3]]
    rest = x[:, 0] - x[:, 1] * (z[:, 1] @ x[:, 0]) / (z[:, 1] @ x[:, 1])
    own = fit.partialled(z[:, :1])
    left = np.linalg.lstsq(own, rest, rcond=None)[1][0]
    assert fit.strength(x[:, :1], own)[0] == pytest.approx((rest @ rest - left) / left * 148)
    assert own[:, 0] @ x[:, 1] == pytest.approx(0, abs=1e-9)
