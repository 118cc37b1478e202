"""Small least-squares steps on columns of numbers."""

from collections.abc import Sequence

import numpy as np

from locusnet._types import Floats


def products(a: Floats, b: Floats) -> Floats:
    """Column by column."""
    sums: Floats = np.einsum("ij,ij->j", a, b)
    return sums


def subtract_fit(columns: Floats, terms: Floats, coef: Floats) -> Floats:
    """``columns - terms @ coef``, in one new column-major array."""
    rest: Floats = (-coef.T @ terms.T).T
    rest += columns
    return rest


def residualise(axes: Floats, columns: Floats) -> Floats:
    """What orthonormal `axes` leave of the columns. With no axes, that is the array itself."""
    return subtract_fit(columns, axes, axes.T @ columns) if axes.shape[1] else columns


def least_squares(x: Floats, y: Floats, df: int) -> tuple[Floats, Floats]:
    """The coefficients and their squared t statistics, whatever the columns' units or rank."""
    lengths = np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    solver = np.linalg.pinv(x / lengths, rcond=1e-7) / lengths[:, None]
    coef = solver @ y
    noise = max(np.sum((y - x @ coef) ** 2), 1e-20 * (y @ y))
    variances = (solver**2).sum(axis=1) * noise / max(df, 1)
    return coef, np.divide(coef**2, variances, out=np.zeros_like(coef), where=variances > 0)


def partial_covariance(covariance: Floats, variables: Sequence[int], given: Sequence[int]) -> Floats:
    """The covariance of some variables given others, which may be collinear."""
    count, chosen = len(variables), [*variables, *given]
    left = covariance[np.ix_(chosen, chosen)]
    for pivot in range(len(chosen) - 1, count - 1, -1):
        if left[pivot, pivot] > 1e-9 * covariance[chosen[pivot], chosen[pivot]]:
            left = left[:pivot, :pivot] - left[:pivot, pivot, None] * (left[pivot, :pivot] / left[pivot, pivot])
    return left[:count, :count]
