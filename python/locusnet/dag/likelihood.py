"""Likelihood-ratio tests that some edges are all absent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy import special

from locusnet import _core
from locusnet.dag.problem import Graph, Link, Problem
from locusnet.model.linear import partial_covariance
from locusnet.runtime import Job

GAMMA = 0.5
_AIC_PENALTY, _SECOND_PENALTY = 2.0, 1.5
_NORMAL_FROM_DF = 50


@dataclass(frozen=True, eq=False)
class Outcome:
    statistic: float
    df: int
    p: float
    alternative: Graph
    null: Graph


def both_ways(links: Sequence[Link]) -> list[Link]:
    return sorted({*links, *((target, source) for source, target in links)})


def search_twice(problem: Problem, absent: Sequence[Link], job: Job) -> Outcome:
    """The best graph against the best without the edges, which may have their reverses instead."""
    pairs = {frozenset(link) for link in absent}
    # If the null cannot turn the edge round, T is its whole evidence, and a weak neighbour that the penalty shut out
    # would add to it. The exact search can afford the penalty of the AIC, which lets such neighbours in.
    severed = any((b, a) in absent or not problem.allows(b, a) for a, b in absent)
    penalty = _AIC_PENALTY if severed and problem.options.exact else problem.edge_penalty(GAMMA)
    statistic, alternative, null = _contrast(problem, absent, penalty, job)
    if statistic and severed and problem.options.exact and len(problem.instruments.variants):
        # Instruments split each class of equivalent graphs into many close rivals, and the best of them flatters the
        # edge. Which one wins by chance changes with the penalty, so the evidence must stand at a second penalty too.
        statistic = min(statistic, _contrast(problem, absent, _SECOND_PENALTY, job)[0])
    if severed and not problem.options.exact:
        # At the order search's higher penalty, the best graph picks whichever nearby directions flatter the edge most.
        statistic = min(statistic, sum(_given_parents(problem, null, *pair) for pair in sorted(map(sorted, pairs))))
    if statistic and len(absent) == 1 and problem.reasons(alternative).get(absent[0]) == "open":
        statistic = 0.0  # The reverse fits equally, but for the search's luck or its pick of linked variants.
    factor = 1.0
    if not problem.options.equal:  # Bartlett's correction, which matters in small samples.
        regressors = max(len(alternative.parents[node]) for link in absent for node in link)
        factor = (problem.samples - regressors - 1.5) / problem.samples
    return Outcome(statistic, len(pairs), float(special.chdtrc(len(pairs), factor * statistic)), alternative, null)


def _contrast(problem: Problem, absent: Sequence[Link], penalty: float, job: Job) -> tuple[float, Graph, Graph]:
    """T, the best graph, and the best without the edges, at this penalty for other edges."""
    fits = _core.contrast_dags(
        problem.kernel(), absent, problem.kernel_options(penalty, both_ways(absent)), job.run("Test")
    )
    alternative, null = map(Graph.of, fits)
    return gain if (gain := null.score - alternative.score) > 1e-6 else 0.0, alternative, null


def _given_parents(problem: Problem, graph: Graph, first: int, second: int) -> float:
    """T for two nodes given the parents of both, which separate them wherever `graph` is right to lack their edge."""
    left = partial_covariance(
        problem.covariance, [first, second], sorted({*graph.parents[first], *graph.parents[second]})
    )
    return -problem.samples * math.log1p(-min(left[0, 1] ** 2 / max(left[0, 0] * left[1, 1], 1e-300), 1 - 1e-12))


def refit(problem: Problem, absent: Sequence[Link], job: Job) -> Outcome:
    """The test of Li, Shen and Pan (2020): the best graph against that same graph with the edges deleted."""
    alternative = problem.best(problem.edge_penalty(GAMMA), job, absent)
    parents = [[k for k in own if (k, node) not in absent] for node, own in enumerate(alternative.parents)]
    residuals = [float(partial_covariance(problem.covariance, [node], own)[0, 0]) for node, own in enumerate(parents)]
    score = alternative.score + problem.samples * (sum(residuals) - sum(alternative.residuals)) / alternative.variance
    null = replace(alternative, parents=parents, residuals=residuals, score=score)
    kept = sum(map(len, parents))
    if not (df := sum(map(len, alternative.parents)) - kept):
        return Outcome(0.0, 0, 1.0, alternative, alternative)
    statistic = max((problem.samples * problem.nodes - kept) * (1 - sum(alternative.residuals) / sum(residuals)), 0.0)
    p = special.ndtr((df - statistic) / math.sqrt(2 * df)) if df >= _NORMAL_FROM_DF else special.chdtrc(df, statistic)
    return Outcome(statistic, df, float(p), alternative, null)
