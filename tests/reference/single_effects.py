"""The sum of single effects in NumPy, in double precision, with a dense matrix of correlations."""

import numpy as np
from scipy.special import logsumexp

VARIANCES = np.array([9.0, 36, 144, 900])


def unit_columns(x, covariates=None):
    fixed = np.column_stack([np.ones(len(x)), *([] if covariates is None else [covariates])])
    left = x - fixed @ np.linalg.lstsq(fixed, x, rcond=None)[0]
    return left / np.linalg.norm(left, axis=0)


def eqtl_slots(calls, expression, covariates=None):
    """Slots by variants: the probability that each holds the effect."""
    df = len(calls) - 1 - (0 if covariates is None else covariates.shape[1])
    x, y = unit_columns(calls, covariates), np.sqrt(df) * unit_columns(expression[:, None], covariates)[:, 0]
    k, p = VARIANCES[:, None] / (1 + VARIANCES[:, None]), x.shape[1]
    alpha, b, excess = [np.zeros(p)], [np.zeros(p)], [0.0]
    for _ in range(40):
        for slot in range(10):
            if slot == len(alpha):
                break
            left = y - x @ (sum(b) - b[slot])
            u, squares = x.T @ left, left @ left + sum(excess) - excess[slot]
            logs = np.log(0.5 / p / 4) - np.log1p(VARIANCES[:, None]) / 2 - df / 2 * np.log1p(-k * u**2 / squares)
            shares = np.exp(logs - logsumexp(np.append(logs, 0)))
            alpha[slot], mean = (
                shares.sum(axis=0),
                (shares * k).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-300) * u,
            )
            b[slot] = alpha[slot] * mean * (alpha[slot].sum() >= 0.5)
            excess[slot] = b[slot] @ mean - np.sum((x @ b[slot]) ** 2)
            if min(map(sum, alpha)) >= 0.8:
                alpha.append(np.zeros(p)), b.append(np.zeros(p)), excess.append(0.0)
    return np.array(alpha)
