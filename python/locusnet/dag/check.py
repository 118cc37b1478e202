"""The instrument check: does moving the source by its own variants move the target?

A hidden common cause links two genes, but it cannot link one's variants to the other.
"""

import math
from collections import defaultdict

import numpy as np
from scipy import linalg, special

from locusnet.dag.problem import Graph, Problem
from locusnet.graph.ancestry import ancestors
from locusnet.model.linear import partial_covariance

_LINKED_Z = 3.0


class InstrumentCheck:
    """With the instruments of `graph`. The parents in the `null` graph are allowed for too."""

    def __init__(self, problem: Problem, graph: Graph, null: Graph) -> None:
        self._problem, self._graph, self._null = problem, graph, null
        self._targets: dict[int, list[int]] = defaultdict(list)
        for node in range(problem.nodes):
            for variant in graph.variants_of(node):
                self._targets[variant].append(node)

    def p(self, source: int, target: int) -> float:
        """NaN if the source has no instrument of its own."""
        # To offset a confounded edge, a fit gives the target its source's variant. The variant is truly shared only if
        # it has an effect on the target that the target's other parents do not carry.
        bar = special.chdtrc(1, self._problem.instruments.trans_penalty)
        tested = [
            variant
            for variant in self._own(source)
            if not self._reaches(variant, target) or self._anderson_rubin([variant], source, target) > bar
        ]
        return self._anderson_rubin(tested, source, target) if tested else math.nan

    def _anderson_rubin(self, tested: list[int], source: int, target: int) -> float:
        """The p-value of the subset test (Guggenberger et al. 2012), which holds however weak the instruments are.

        The target's other parents are held fixed by way of their own instruments, so that a path through them does not
        pass for an edge. With no such parents it is the F test of the source's instruments in the target's regression.
        """
        problem, covariance = self._problem, self._problem.covariance
        others = {
            other: own[0]
            for other in sorted(self._parents(target) - {source})
            if (own := [variant for variant in self._own(other) if not self._reaches(variant, target)])
        }
        excluded = [*tested, *others.values()]
        reaching = ancestors([source, target], self._parents)
        held = [
            variant
            for variant, nodes in sorted(self._targets.items())
            if variant not in excluded and (reaching.intersection(nodes) or self._linked(variant, excluded))
        ]
        count, outcomes = len(others) + 1, [target, *others]
        before = partial_covariance(covariance, [*outcomes, *excluded], held)
        apart = partial_covariance(before, range(count, count + len(tested)), range(count + len(tested), len(before)))
        rank, df = int((np.linalg.eigvalsh(apart) > 1e-8).sum()), problem.samples - 1 - len(held) - len(excluded)
        if not rank or df <= count:
            return math.nan
        after = partial_covariance(before, range(count), range(count, len(before)))
        total = before[:count, :count] + np.diag(1e-9 * covariance[outcomes, outcomes])
        unexplained = min(max(linalg.eigh(after, total, eigvals_only=True)[-1], 1e-12), 1.0)
        return float(special.fdtrc(rank, df, (1 / unexplained - 1) * df / rank))

    def _own(self, node: int) -> list[int]:
        """The node's variants that act on it above all, strongest first."""

        def is_own(variant: int) -> bool:
            targets = self._targets[variant]
            if len(targets) == 1 or self._problem.instruments.kind == "given":
                return len(targets) == 1
            return self._total_effect(variant, node) == max(self._total_effect(variant, other) for other in targets)

        own = filter(is_own, self._graph.variants_of(node))
        return sorted(own, key=lambda variant: -abs(self._problem.correlation(variant, node)))

    def _reaches(self, variant: int, node: int) -> bool:
        """Whether the graph gives the variant to the node, and it has a total effect there."""
        penalty = self._problem.instruments.trans_penalty
        return node in self._targets[variant] and self._total_effect(variant, node) > penalty

    def _total_effect(self, variant: int, node: int) -> float:
        """As a chi-squared, given the node's other variants."""
        given = [other for other in self._graph.variants_of(node) if other != variant]
        left = partial_covariance(self._problem.covariance, [variant, node], given)
        return float(self._problem.samples * left[0, 1] ** 2 / max(left[0, 0] * left[1, 1], 1e-300))

    def _linked(self, variant: int, others: list[int]) -> bool:
        return bool(
            np.abs(self._problem.covariance[variant, others]).max() * math.sqrt(self._problem.samples) > _LINKED_Z
        )

    def _parents(self, node: int) -> set[int]:
        return {
            parent for parent in self._graph.parents[node] + self._null.parents[node] if parent < self._problem.nodes
        }
