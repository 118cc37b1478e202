"""Every DAG on a few nodes, scored by plain least squares."""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np


@cache
def all_dags(nodes):
    """Each as a tuple of every node's parents."""
    found = set()
    for order in permutations(range(nodes)):
        choices = [subsets(sorted(order[: order.index(node)])) for node in range(nodes)]
        found.update(product(*choices))
    return sorted(found)


def subsets(items):
    return [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]


def rss(y, *columns):
    design = np.column_stack([np.ones(len(y)), *columns])
    return float(((y - design @ np.linalg.lstsq(design, y, rcond=None)[0]) ** 2).sum())


def sums_of_squares(x, always=None):
    """DAGs by nodes. `always` has, for each node, the columns that stay in its regression."""
    p = x.shape[1]
    table = [
        {
            own: rss(x[:, j], x[:, own], *([always[j]] if always else []))
            for own in subsets([*range(j), *range(j + 1, p)])
        }
        for j in range(p)
    ]
    return np.array([[table[j][own] for j, own in enumerate(dag)] for dag in all_dags(p)])


@cache
def adjacency(nodes):
    """DAGs by sources by targets."""
    return np.array([[[k in own for own in dag] for k in range(nodes)] for dag in all_dags(nodes)])


def losses(squares, n, equal):
    p = squares.shape[1]
    if not equal:
        return n * np.log(squares).sum(axis=1)
    return squares.sum(axis=1) / (squares.sum(axis=1).min() / (n * p - p * (p + 1) / 2))
