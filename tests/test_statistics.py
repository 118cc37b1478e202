import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from locusnet.statistics import log10_p_of_t, q_values, simes


def by_quadrature(t, df):
    """The tail is the density at t, times the integral of the density relative to that."""
    scale = (df + t * t) / ((df + 1) * t)
    relative = lambda u: np.exp(-(df + 1) / 2 * np.log1p(u * scale * (2 * t + u * scale) / (df + t * t)))  # noqa: E731
    return (np.log(2 * scale * integrate.quad(relative, 0, np.inf)[0]) + stats.t.logpdf(t, df)) / np.log(10)


@pytest.mark.parametrize("df", [4, 30, 87, 500, 10_000, 1_000_000])
def test_log10_p_holds_far_into_the_tail(df):
    t = np.array([0.5, 3, 20, 36, 37, 38, 40, 75, 300, 1e4, 1e7, 1e12, 1e90])
    assert_allclose(log10_p_of_t(-t, df), [by_quadrature(value, df) for value in t], rtol=1e-7)


@pytest.mark.filterwarnings("error")
def test_log10_p_at_the_edges():
    assert_allclose(log10_p_of_t([0, np.nan, np.inf], 10), [0, np.nan, -np.inf])
    assert log10_p_of_t(1e200, 2) == pytest.approx(-400)  # With two degrees of freedom, p tends to 1 / t^2.
    assert log10_p_of_t([], []).size == 0


def test_q_values_are_benjamini_hochberg():
    p = (np.random.default_rng(0).random(200) ** 3).round(3)
    expected = stats.false_discovery_control(p)
    assert_allclose(q_values([np.nan, *p]), [np.nan, *expected])
    assert_allclose(q_values(p, 300), stats.false_discovery_control([*p, *[1] * 100])[:200])
    assert q_values([]).size == 0


def test_simes_p_is_the_least_q_of_each_group():
    p, labels = pd.Series(np.random.default_rng(0).random(40) ** 3), pd.Series([*"cab" * 13, "d"])
    p[[0, 39]] = np.nan
    expected = [stats.false_discovery_control(p[labels == label].dropna()).min() for label in "abc"]
    assert_allclose(simes(p, labels)[[*"abcd"]], [*expected, np.nan])
