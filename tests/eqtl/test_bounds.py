"""Rounding to bytes loses no pair, on columns made to overflow its sums or to defeat its margin."""

from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import locusnet as ln
from locusnet import _core

RUN = _core.Run(2, None)


def at_each_level(task):
    best, results = ln.simd_level(), []
    try:
        for level in ("baseline", "avx2", "avx512"):
            with suppress(ValueError):
                _core.set_simd_level(level)
            results.append(task())
    finally:
        _core.set_simd_level(best)
    return results


def hostile(n, seed=0):
    """Calls, dosages, singletons, heavy tails, two values only, and variance in a few rows or in every other pair."""
    rng, rows = np.random.default_rng(seed), np.arange(n)[:, None]
    kinds = [
        rng.binomial(2, rng.uniform(0.02, 0.5, 100), (n, 100)),
        rng.uniform(0, 2, (n, 40)),
        rows == rng.integers(n, size=20),
        rng.standard_cauchy((n, 40)),
        rng.choice([-1, 1], (n, 40)),
        rng.normal(size=(n, 31)) * (rows < 30),
        rng.choice([-1, 1], (n, 30)) * (rows % 4 < 2),
    ]
    x = np.column_stack(kinds)
    noise = rng.normal(size=(n, 101)) * x[:, ::3].std(axis=0) * rng.choice([0, 0.1, 3, 6, 12], 101)
    return np.asfortranarray(x), np.asfortranarray(x[:, ::3] * rng.choice([-1, 1], 101) + noise)


def adjusted(n, covariates):
    basis = _core.covariate_basis(np.asfortranarray(np.random.default_rng(1).normal(size=(n, covariates))))
    return *(_core.adjust(table, basis, [], [], RUN) for table in hostile(n)), basis


def correlations(x, y):
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return np.abs(x.T @ y) / np.maximum(np.outer(np.linalg.norm(x, axis=0), np.linalg.norm(y, axis=0)), 1e-9)


@pytest.mark.parametrize(("n", "covariates"), [(37, 0), (256, 0), (501, 3), (1502, 0), (4099, 2)])
@pytest.mark.parametrize("min_t", [2.5, 4.5, 40])
def test_the_scan_finds_every_pair(n, covariates, min_t):
    x, y, basis = adjusted(n, covariates)
    genes, variants = np.nonzero(correlations(y.values, x.values) >= min_t / np.sqrt(min_t**2 + n - covariates - 2))
    assert len(genes) > 10
    results = at_each_level(lambda: _core.scan(x, y, basis, min_t, 10**6, [], RUN))
    for found in results:
        assert_array_equal([found["gene"], found["variant"]], [genes, variants])
        assert_array_equal(found["effect"], results[0]["effect"])


@pytest.mark.parametrize("sizes", [[50] * 10, [251, 250], [9, 300, 40, 61], [333] * 5])
@pytest.mark.parametrize("z", [4.2, 15])
def test_the_screen_finds_every_pair(sizes, z):
    folds = np.random.default_rng(2).permutation(np.repeat(np.arange(len(sizes)), sizes))
    x, y = hostile(len(folds))
    threshold = z / np.sqrt(len(folds))
    trainings = [folds != fold for fold in range(len(sizes) + 1)]
    passes = np.any([correlations(y[rows], x[rows]) >= z / np.sqrt(rows.sum()) for rows in trainings], axis=0)
    for *pairs, r in at_each_level(lambda: _core.screen_columns(x, y, folds, threshold, RUN)):
        assert_array_equal(pairs, np.nonzero(passes))
        assert np.abs(r) == pytest.approx(correlations(y, x)[passes], abs=1e-9)


@pytest.mark.parametrize("z", [4.2, 15])
def test_the_screen_needs_no_folds(z):
    x, y = hostile(501)
    passes = correlations(y, x) >= z / np.sqrt(501)
    for *pairs, r in at_each_level(lambda: _core.screen_columns(x, y, [], z / np.sqrt(501), RUN)):
        assert_array_equal(pairs, np.nonzero(passes))
        assert np.abs(r) == pytest.approx(correlations(y, x)[passes], abs=1e-9)


@pytest.mark.parametrize(("n", "covariates"), [(37, 0), (501, 3), (4000, 0)])
def test_each_permutation_finds_its_best_candidate(n, covariates):
    x, y, basis = adjusted(n, covariates)
    y = _core.adjust(y.values, basis, [], np.arange(0, 101, 10), RUN)
    candidates = np.delete(np.arange(45, 290), [3, 100, 101])

    def nulls(own):
        return _core.permute_best(x, y, basis, [own] * 11, 100, 5, RUN)[2]

    expected = np.fmax.reduce([nulls(candidates[[k]]) for k in range(len(candidates))])
    for found in at_each_level(lambda: nulls(candidates)):
        assert_allclose(found, expected, rtol=1e-13)
