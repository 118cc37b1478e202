"""Among many samples, the genotype PCs come from an iteration. It must agree with the full decomposition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from locusnet import _core


@pytest.mark.parametrize(("lines", "copies", "markers"), [(1200, 1, 1300), (1300, 1, 1200), (150, 8, 1300)])
def test_genotype_pcs_are_the_leading_eigenvectors(lines, copies, markers):
    rng = np.random.default_rng(lines)
    frequencies = rng.uniform(0.3, 0.7, markers) + rng.uniform(-0.2, 0.2, (3, markers))
    calls = rng.binomial(2, frequencies[rng.choice(3, lines, p=[0.5, 0.3, 0.2])]).repeat(copies, axis=0)
    scores = np.asfortranarray(stats.zscore(calls))
    intercept = _core.covariate_basis(np.empty((len(calls), 0)))
    found = _core.find_relatives(scores, np.arange(markers) % 20, intercept, _core.Run(1, None)).genotype_pcs
    expected = np.linalg.eigh(scores @ scores.T)[1][:, :-3:-1]
    assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=1e-8)


def test_a_wide_table_gives_the_same_in_blocks():
    x, run = np.asfortranarray(np.random.default_rng(0).normal(size=(30, 4500))), _core.Run(2, None)
    weights = np.linspace(0, 1, 4500)
    assert np.allclose(_core.genomic_kinship(x, weights, run), (x * weights) @ x.T / weights.sum())
    values, axes = np.linalg.eigh(x @ x.T / 4500)
    assert np.allclose(np.abs(_core.leading_components(x, 3, run).T @ axes[:, :-4:-1]), np.eye(3))
    white = _core.Spectrum.of_markers(x, run).whiten(x, 0.5, -0.5, run)
    assert np.allclose(white, (axes / np.sqrt(1 + values)) @ axes.T @ x)


@pytest.mark.parametrize("shape", [(40, 90), (90, 40), (40, 45)])
def test_components_without_each_part_are_those_of_the_other_columns(shape):
    rng, run = np.random.default_rng(0), _core.Run(2, None)
    columns, parts = np.asfortranarray(rng.normal(size=shape)), np.arange(shape[1]) % 4 - 1
    for part, found in enumerate(_core.components_without_each(columns, parts, 4, 5, run)):
        expected = np.linalg.svd(columns[:, parts != part], full_matrices=False)[0][:, :5]
        np.testing.assert_allclose(np.abs(expected.T @ found), np.eye(5), atol=1e-8)
