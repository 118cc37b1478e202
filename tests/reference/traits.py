"""Slow, plain twins of the trait network's kernels. Variables are the columns of one matrix, traits first."""

from itertools import combinations, permutations

import numpy as np
from scipy import stats

from locusnet import _core


def residual(y, x):
    x = np.column_stack([np.ones(len(y)), x])
    return y - x @ np.linalg.lstsq(x, y, rcond=None)[0]


def hiton(data, trait, covariates, alpha, max_cond):
    def p(variable, given=()):
        known = np.column_stack([covariates, data[:, list(given)]])
        a, b = residual(data[:, variable], known), residual(data[:, trait], known)
        if a @ a <= 1e-9 * len(a) * data[:, variable].var():
            return 1
        r, df = a @ b / np.sqrt((a @ a) * (b @ b)), len(a) - 2 - known.shape[1]
        return 2 * stats.t.sf(abs(r) * np.sqrt(df / (1 - r * r)), df)

    def separated(variable, others):
        sizes = range(1, min(len(others), max_cond) + 1)
        return any(p(variable, given) > alpha for size in sizes for given in combinations(others, size))

    marginal = {v: p(v) for v in range(data.shape[1]) if v != trait and data[:, v].var() > 0}
    members = []
    for variable in sorted(marginal, key=lambda v: float(f"{marginal[v]:.8e}")):
        if marginal[variable] <= alpha and not separated(variable, members):
            members.append(variable)
    return [v for v in members if not separated(v, [other for other in members if other != v])]


def family_score(data, traits, child, parents, marker_penalty):
    left, n = residual(data[:, child], data[:, list(parents)]), len(data)
    return n * np.log(left @ left) + len(parents) * np.log(n) + marker_penalty * sum(p >= traits for p in parents)


def best_score(data, tiers, marker_penalty):
    """Over every order that the tiers allow, and every set of parents."""
    traits, variables = len(tiers), range(data.shape[1])
    scores = [
        {
            parents: family_score(data, traits, child, parents, marker_penalty)
            for size in variables
            for parents in combinations([v for v in variables if v != child], size)
        }
        for child in range(traits)
    ]
    return min(
        sum(
            min(score for parents, score in scores[child].items() if not set(parents) & set(order[index:]))
            for index, child in enumerate(order)
        )
        for order in permutations(range(traits))
        if [tiers[t] for t in order] == sorted(tiers)
    )


def is_oriented(data, covariates, weights, parents, source, target):
    """Mendelian randomisation and Vuong's test, by refitting at every step."""
    traits, z = len(parents), stats.norm.isf(0.001)

    def markers_above(node):
        return {node} if node >= traits else set().union(*map(markers_above, parents[node]))

    direct, instruments = sorted({*parents[target]} - {source}), sorted(markers_above(source) - {*parents[target]})
    rest = sorted({*direct, *instruments, *parents[source]})
    rows = ~np.isnan(data[:, [source, target, *rest]]).any(axis=1)
    root, n = np.sqrt(weights[rows, None]), rows.sum() - covariates.shape[1]
    data, fixed = data[rows] * root, np.column_stack([np.ones(rows.sum()), covariates[rows]]) * root
    penalty = _core.marker_penalty(n, data.shape[1] - traits, 0.5)

    def fit(y, columns, *more):
        x = np.column_stack([fixed, data[:, columns], *more])
        coef = np.linalg.lstsq(x, y, rcond=None)[0]
        return coef[-1], y - x @ coef

    def squares(y, columns, *more):
        return np.sum(fit(y, columns, *more)[1] ** 2)

    def deviances(y, *given):
        kept = [*rest, *given]
        while markers := [v for v in kept if v >= traits]:
            without = min(([v for v in kept if v != gone] for gone in markers), key=lambda own: squares(y, own))
            if n * np.log(squares(y, without) / squares(y, kept)) >= penalty:
                break
            kept = without
        left = fit(y, kept)[1] ** 2
        return np.log(left.mean()) + left / left.mean() + penalty * len(markers) / len(y)

    if not instruments:
        return False
    cause, effect = data[:, source], data[:, target]
    predicted = cause - fit(cause, direct + instruments)[1]
    t_squared = (squares(effect, direct) / squares(effect, direct, predicted) - 1) * (n - len(direct) - 2)
    agrees = fit(effect, direct, predicted)[0] * fit(effect, direct, cause)[0] > 0
    gains = deviances(effect) + deviances(cause, target) - deviances(cause) - deviances(effect, source)
    return agrees and t_squared > z**2 and gains.sum() > z * gains.std() * np.sqrt(len(gains)) + 1e-6


def ridge_by_refitting(x, y, covariates):
    """The penalty with the least error when each row is in turn left out, and the slopes at it."""
    scale, n = np.array([residual(column, covariates).std() for column in x.T]), len(y)
    design = np.column_stack([x / scale, np.ones(n), covariates])

    def solve(rows, penalty):
        shrink = np.diag([n * penalty] * x.shape[1] + [0] * (1 + covariates.shape[1]))
        return np.linalg.solve(design[rows].T @ design[rows] + shrink, design[rows].T @ y[rows])

    def error(penalty):
        return sum((y[i] - design[i] @ solve(np.arange(n) != i, penalty)) ** 2 for i in range(n))

    best = min(np.logspace(-4, 1, 16), key=error)
    return solve(np.arange(n), best)[: x.shape[1]] / scale, best
