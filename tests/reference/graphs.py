"""Slow, plain twins of the structure searches, and small tools for judging graphs."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
from scipy import stats


def marks(edges):
    """A graph as a set: (source, target) for an arrow, and a frozenset for an undirected edge."""
    rows = getattr(edges, "edges", edges)[["source", "target", "directed"]].itertuples(index=False)
    return {(a, b) if directed else frozenset((a, b)) for a, b, directed in rows}


def arrows(edges):
    return {mark for mark in marks(edges) if isinstance(mark, tuple)}


def skeleton(edges):
    return {frozenset(mark) for mark in marks(edges)}


def is_acyclic(pairs):
    return nx.is_directed_acyclic_graph(nx.DiGraph(list(pairs)))


def random_dag(rng, names, density):
    order = rng.permutation(names).tolist()
    return [pair for pair in combinations(order, 2) if rng.random() < density]


def edge_frame(pairs):
    return pd.DataFrame(list(pairs), columns=["source", "target"])


def path_sums(edges, genes):
    """Sources by targets: the sum over all directed paths of the product of their weights."""
    direct = edges.pivot(index="source", columns="target", values="weight").reindex(index=genes, columns=genes)
    return pd.DataFrame(np.linalg.inv(np.eye(len(genes)) - direct.fillna(0).to_numpy()), genes, genes)


def least_squares(y, x):
    """Coefficients and standard errors by predictor, with an intercept, on the complete rows."""
    complete = x.notna().all(axis=1) & y.notna()
    design, y = np.column_stack([np.ones(complete.sum()), x[complete]]), y[complete].to_numpy()
    coef = np.linalg.lstsq(design, y, rcond=None)[0]
    variance = ((y - design @ coef) ** 2).sum() / (len(y) - len(coef))
    se = np.sqrt(variance * np.diag(np.linalg.inv(design.T @ design)))
    return pd.DataFrame({"coef": coef[1:], "se": se[1:]}, index=x.columns)


def pc_stable(correlation, samples, alpha, max_depth=None):
    """The skeleton (Colombo and Maathuis 2014), as each edge's largest p-value by pair of labels."""
    r, nodes = correlation.to_numpy(), range(len(correlation))

    def p_value(*members):
        inverse = np.linalg.inv(r[np.ix_(members, members)])
        partial = inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
        return math.erfc(math.sqrt((samples - len(members) - 1) / 2) * math.atanh(abs(partial)))

    largest = dict.fromkeys(combinations(nodes, 2), 0.0)
    for size in range(len(r) - 1 if max_depth is None else max_depth + 1):
        beside = {a: [b for b in nodes if (min(a, b), max(a, b)) in largest] for a in nodes}
        for a, b in largest:
            for end in (a, b):
                for given in combinations([c for c in beside[end] if c not in (a, b)], size):
                    largest[a, b] = max(largest[a, b], p_value(a, b, *given))
        largest = {pair: p for pair, p in largest.items() if p <= alpha}
    return {frozenset(correlation.index[list(pair)]): p for pair, p in largest.items()}


def benjamini_hochberg(p_values, tests):
    """q-values by key. The tests that are not given count as 1."""
    padded = np.append(list(p_values.values()), np.ones(tests - len(p_values)))
    return dict(zip(p_values, stats.false_discovery_control(padded), strict=False))


def equivalent_dags(dag, roots=(), accepts=lambda arrows: True):
    """Every direction of the edges with the same colliders and no cycle. The arrows in `roots` stay as they are."""
    joined = {frozenset(pair) for pair in (*dag, *roots)}

    def colliders(pairs):
        meeting = ((a, b, c) for (a, c), (b, d) in combinations([*pairs, *roots], 2) if c == d)
        return {(frozenset((a, b)), c) for a, b, c in meeting if frozenset((a, b)) not in joined}

    wanted = colliders(dag)
    ways = product(*([pair, pair[::-1]] for pair in dag))
    return [set(way) for way in ways if accepts(way) and colliders(way) == wanted and is_acyclic(way)]


def shared_marks(dags):
    """The marks on which all of these DAGs agree."""
    return {pair if all(pair in dag for dag in dags) else frozenset(pair) for pair in dags[0]}


def best_dag(genes, variants):
    """The arrows, from genes and from variants, with the least extended BIC. Exhaustive, by subsets of genes."""
    r, names = pd.concat([genes, variants], axis=1).corr().to_numpy(), [*genes.columns, *variants.columns]
    n, p, m = len(genes) - 1, genes.shape[1], variants.shape[1]

    def subsets(items):
        return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]

    def misfit(gene, parents):
        residual = 1 - r[gene, parents] @ np.linalg.solve(r[np.ix_(parents, parents)], r[parents, gene])
        df_used = 1.5 + np.arange(len(parents))
        return n * math.log(residual) + (math.log(n) + 2 * math.log(p + 1)) * (df_used / (n - df_used)).sum()

    def penalty(used, pairs):
        k = min(used, pairs / 2)
        return used * math.log(n) + 2 * (math.lgamma(pairs + 1) - math.lgamma(k + 1) - math.lgamma(pairs - k + 1))

    families = {
        gene: sorted(
            (misfit(gene, [*others, *loci]), others, loci)
            for others in subsets([other for other in range(p) if other != gene])
            for loci in subsets(range(p, p + m))
        )
        for gene in range(p)
    }
    # The penalty depends on the two counts of arrows, so each set of first genes keeps its best graph for each count.
    best = {(): {(0, 0): (0.0, ())}}
    for first in subsets(range(p))[1:]:
        best[first] = table = {}
        for last in first:
            earlier, choices = tuple(gene for gene in first if gene != last), {}
            for score, others, loci in families[last]:
                if set(others) <= set(earlier):
                    choices.setdefault((len(others), len(loci)), (score, tuple((k, last) for k in (*others, *loci))))
            for (counts, (before, found)), (more, (score, new)) in product(best[earlier].items(), choices.items()):
                key = counts[0] + more[0], counts[1] + more[1]
                if key not in table or before + score < table[key][0]:
                    table[key] = before + score, found + new
    score, found = min(
        (score + penalty(edges, p * (p - 1) / 2) + penalty(eqtls, p * m), found)
        for (edges, eqtls), (score, found) in best[tuple(range(p))].items()
    )
    return score, [(names[a], names[b]) for a, b in found]
