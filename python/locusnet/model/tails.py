"""Pairs of skewed, sparse or heavy-tailed nodes, which one or two samples that stand out in both can seem to join."""

import numpy as np

from locusnet._types import Floats, Indices

_CLIP = 3.0
_HARMLESS_SKEW = 0.15
"""Of a correlation's null distribution. Below it, normal theory holds far enough into the tail."""


def suspect_pairs(values: Floats, first: Indices, second: Indices) -> Indices:
    """The indices of the pairs whose null distribution is far from normal. It takes two heavy tails to make one."""
    n, excess = len(values), _excess_kurtosis(values)
    excess[excess < 2 * np.sqrt(24 / n)] = 0
    return np.flatnonzero(excess[first] * excess[second] > _HARMLESS_SKEW**2 * n)


def credible_shares(values: Floats, precision: Floats, first: Indices, second: Indices) -> Floats:
    """For each pair, the share of its Gaussian likelihood ratio statistic that stands.

    Both nodes' residuals given the rest are clipped, which leaves an outlier little weight. Rare values stay rare,
    though, and their coincidences follow Poisson's law. Its rate function (Bennett 1962) replaces the normal one.
    """
    nodes = np.union1d(first, second)
    mixed, shares = (values @ precision[:, nodes]).T, np.ones(len(first))
    for at, (i, j) in enumerate(zip(first, second, strict=True)):
        residuals = np.linalg.solve(precision[np.ix_([i, j], [i, j])], mixed[np.searchsorted(nodes, [i, j])]).T
        clipped = _clipped(residuals)
        plain, robust = (np.asarray(np.corrcoef(part.T))[0, 1] * (1 - 1e-12) for part in (residuals, clipped))
        # The noise of the regression blurs the residuals of a rare value, so the nodes themselves count too.
        excess = np.maximum(_excess_kurtosis(clipped), _excess_kurtosis(_clipped(values[:, [i, j]])))
        x = max(abs(robust) * np.sqrt(excess.prod()), 1e-4)
        standing = np.log1p(-(robust**2)) * 2 * ((1 + x) * np.log1p(x) - x) / x**2
        shares[at] = min(standing / np.log1p(-(plain**2)), 1) if plain * robust > 0 else 0
    return shares


def _clipped(centred: Floats) -> Floats:
    clipped = np.clip(centred / centred.std(axis=0), -_CLIP, _CLIP)
    return np.asarray(clipped - clipped.mean(axis=0))


def _excess_kurtosis(centred: Floats) -> Floats:
    squares = centred**2
    kurtosis: Floats = np.einsum("ij,ij->j", squares, squares) * len(centred) / squares.sum(axis=0) ** 2
    return np.asarray(np.maximum(kurtosis - 3, 0))
