"""p-values, q-values and normal scores."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices


def p_of_t(t: Floats, df: int | Indices | Floats) -> Floats:
    """Return the two-sided p-values of t statistics with `df` degrees of freedom."""
    p: Floats = 2 * special.stdtr(df, -np.abs(t))
    return p


def log10_p_of_t(t: ArrayLike, df: ArrayLike) -> Floats:
    """log10 of the two-sided p-value, accurate where the p-value itself would underflow."""
    t, df = np.broadcast_arrays(np.abs(np.asarray(t, dtype=float)), np.asarray(df, dtype=float))
    p = p_of_t(t, df)
    log_p: Floats = np.array(np.log(np.maximum(p, 1e-300)))
    if (tiny := p < 1e-290).any():
        a, log_odds = df[tiny] / 2, np.log(df[tiny]) - 2 * np.log(t[tiny])
        # The incomplete beta function's series in -df / t^2. This far out its terms fall by 100 times or more.
        series, term = np.ones_like(a), np.ones_like(a)
        for k in range(8):
            term = term * (k + 0.5) / (a + 1 + k) * -np.exp(log_odds)
            series += term
        leading = -a * np.logaddexp(0, -log_odds) + 0.5 * np.logaddexp(0, log_odds)
        log_p[tiny] = leading - np.log(a) - special.betaln(a, 0.5) + np.log(series)
    return log_p / float(np.log(10))


def q_values(p: ArrayLike, tests: float | None = None) -> Floats:
    """Return Benjamini-Hochberg q-values for a total of `tests` tests.

    By default the total is the number of p-values that are not NaN. Tests whose p-values are not given count as p = 1.
    """
    return _core.q_values(np.asarray(p, dtype=float), tests)


def holm(p: ArrayLike) -> Floats:
    """Return Holm's adjusted p-values, which control the family-wise error rate under any dependence."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(p.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def simes(p: pd.Series, labels: pd.Series) -> pd.Series:
    """Return each group's Simes p-value, for the null hypothesis that none of its members has an effect.

    `labels` gives the groups. If all members of a group have the same p-value, the group has it too.
    """
    codes, groups = pd.factorize(labels, sort=True)
    return pd.Series(_core.simes(p.to_numpy(dtype=float), codes, len(groups)), groups)


def normal_scores(table: pd.DataFrame, offset: float = 0.5) -> pd.DataFrame:
    """Apply the rank-based inverse normal transform to each column.

    The scores are the normal quantiles of ``(rank - offset) / (n + 1 - 2 offset)``. Ties share their mean rank.
    """
    scores = _core.normal_scores(table.to_numpy(dtype=float), offset, _core.Run(1, None))
    return pd.DataFrame(scores, index=table.index, columns=table.columns)
