"""Kinship and mixed models by their textbook formulas, on dense matrices."""

from functools import cache

import numpy as np
from scipy import optimize


def tabular_kinship(parents):
    """Twice the kinship, by the recursion on a dict of (father, mother) in which parents come first."""
    rank = {name: at for at, name in enumerate(parents)}

    @cache
    def phi(a, b):
        if a is None or b is None:
            return 0.0
        if a == b:
            return (1 + phi(*parents[a])) / 2
        a, b = sorted((a, b), key=rank.get)
        return (phi(a, parents[b][0]) + phi(a, parents[b][1])) / 2

    return np.array([[2 * phi(a, b) for b in parents] for a in parents])


def gls(y, x, kinship, share):
    """Coefficients, their t, and the REML deviance."""
    inverse = np.linalg.inv(share * kinship + (1 - share) * np.eye(len(y)))
    information = x.T @ inverse @ x
    coef = np.linalg.solve(information, x.T @ inverse @ y)
    squares, df = (y - x @ coef) @ inverse @ (y - x @ coef), len(y) - x.shape[1]
    deviance = df * np.log(squares) - np.linalg.slogdet(inverse)[1] + np.linalg.slogdet(information)[1]
    return coef, coef / np.sqrt(squares / df * np.diag(np.linalg.inv(information))), deviance


def reml(y, x, kinship):
    return optimize.fminbound(lambda share: gls(y, x, kinship, share)[2], 0, 0.99, xtol=1e-8)


def kkt_error(precision, s, penalties):
    excess = np.linalg.inv(precision) - s
    return np.where(
        precision != 0, abs(excess - np.nan_to_num(penalties, posinf=0) * np.sign(precision)), abs(excess) - penalties
    ).max()
