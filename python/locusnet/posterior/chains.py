"""Running chains, and pooling what they saw."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.posterior.checkpoint import Checkpoint
from locusnet.runtime import Job

_TRACED = ("log_likelihood", "eqtls", "edges", "eqtl_rate", "edge_rate", "effect_scale", "noise_scale")
_SECONDS_A_CALL, _SECONDS_A_CHECKPOINT = 2.0, 30.0

RawTally = tuple[Indices, Indices, Floats]
"""Items, how many draws held each, and the sums of their values."""


@dataclass(frozen=True)
class ClusterSampler:
    """Stands in for a sampler. Each chain goes to a worker, which builds its own sampler and sends the chain back."""

    build: Callable[[], _core.PosteriorSampler]
    job: Job

    def advance(self, chains: list[_core.Chain], goal: int, _: _core.Run) -> None:
        build, packed = self.build, [chain.pack() for chain in chains]

        def advance_one(index: int, job: Job) -> Any:
            chain = _core.Chain(packed[index])
            build().advance([chain], goal, job.run())
            return chain.pack()

        chains[:] = map(_core.Chain, self.job.spread("Sampling on the cluster", advance_one, len(chains)))


def advance(
    sampler: _core.PosteriorSampler | ClusterSampler,
    chains: list[_core.Chain],
    sweeps: int,
    job: Job,
    checkpoint: Checkpoint | None,
    stage: str,
) -> None:
    """The chains take turns in short calls. The checkpoint is written between them, and when the run is stopped."""
    step, saved = 8, time.monotonic()
    seconds = _SECONDS_A_CHECKPOINT if isinstance(sampler, ClusterSampler) else _SECONDS_A_CALL
    try:
        while (done := min(chain.sweeps for chain in chains)) < sweeps:
            started, goal = time.monotonic(), min(done + step, sweeps)
            sampler.advance(chains, goal, job.run(stage, done, sweeps, goal - done))
            now = time.monotonic()
            step = int(np.clip(step * seconds / (now - started + 1e-9), 1, 4 * step))
            if checkpoint and now - saved > _SECONDS_A_CHECKPOINT:
                checkpoint.save(chains)
                saved = time.monotonic()
    except (MemoryError, ValueError):  # These can come in the middle of a sweep, so the last checkpoint is the better.
        checkpoint = None
        raise
    finally:
        if checkpoint:
            checkpoint.save(chains)
    job.report(stage, sweeps, sweeps)


def traces_of(chains: list[_core.Chain]) -> dict[str, Floats]:
    """Each quantity, as chains by draws."""
    values = np.array([chain.trace() for chain in chains]).reshape(len(chains), -1, len(_TRACED))
    return {name: values[:, :, k] for k, name in enumerate(_TRACED)}


@dataclass(frozen=True, eq=False)
class Pooled:
    """A tally of all chains."""

    items: Indices
    """Sorted."""
    shares: Floats
    """Chains by items: in what share of its draws each chain held each item."""
    means: Floats
    """Of each item's value, with 0 for the draws that lacked it."""

    @classmethod
    def of(cls, chains: list[_core.Chain], tally: Callable[[_core.Chain], RawTally], stride: int = 1) -> "Pooled":
        """`stride` is the number of draws to one that was tallied."""
        tallies, draws = [tally(chain) for chain in chains], -(-chains[0].draws // stride)
        items = np.unique(np.concatenate([own for own, _, _ in tallies]))
        shares, means = np.zeros((len(chains), len(items))), np.zeros(len(items))
        for k, (own, counts, sums) in enumerate(tallies):
            indices = items.searchsorted(own)
            shares[k] = np.bincount(indices, counts, len(items)) / draws
            means += np.bincount(indices, sums, len(items)) / (draws * len(chains))
        return cls(items, shares, means)

    @property
    def pip(self) -> Floats:
        return np.asarray(self.shares.mean(axis=0))

    @property
    def pip_range(self) -> Floats:
        return np.asarray(np.ptp(self.shares, axis=0))

    def at(self, items: Indices) -> "Pooled":
        """For these items, seen or not."""
        indices = self.items.searchsorted(items)
        indices[np.append(self.items, -1)[indices] != items] = len(self.items)
        return Pooled(items, np.pad(self.shares, ((0, 0), (0, 1)))[:, indices], np.append(self.means, 0.0)[indices])


def edge_tally(chain: _core.Chain, genes: int) -> RawTally:
    """Arrows without their direction: the earlier gene comes first."""
    items, counts, sums = chain.arrow_tally()
    source, target = np.divmod(items, genes)
    return np.minimum(source, target) * genes + np.maximum(source, target), counts, sums
