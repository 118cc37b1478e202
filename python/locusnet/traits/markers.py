"""The standardised markers of the training lines: held whole if that is modest, and else read block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.io.genotypes import BLOCK_CELLS, Genotypes
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory
from locusnet.study.linkage import SERIAL, mean_only

MOST_HELD = 40_000_000
"""Lines times markers. It is fixed, since the sparse methods screen the markers beyond it."""
PAIR_BYTES = 48
"""What GBLUP takes for each pair of lines."""


@dataclass(frozen=True, eq=False)
class Markers:
    """A missing call counts as the mean, and a constant marker is 0."""

    genotypes: Genotypes
    mean: Floats
    sd: Floats
    held: Floats | None = None

    @classmethod
    def of(cls, genotypes: Genotypes, job: Job) -> Self:
        basis = mean_only(genotypes.n_samples)
        if genotypes.n_samples * genotypes.n_variants <= MOST_HELD:
            whole = _core.adjust(genotypes.read(), basis, [], [], job.run())
            return cls(genotypes, np.nan_to_num(whole.mean), whole.scale, whole.values)
        parts = (_core.adjust(block, basis, [], [], job.run()) for _, block in genotypes.blocks())
        mean, sd = np.hstack([(part.mean, part.scale) for part in parts])
        return cls(genotypes, np.nan_to_num(mean), sd)

    def __len__(self) -> int:
        return len(self.sd)

    @property
    def lines(self) -> int:
        return self.genotypes.n_samples

    @cached_property
    def shares(self) -> Floats:
        """Each marker's weight in the kinship, whose diagonal then averages 1."""
        return np.asarray(self.sd**2 / (self.sd @ self.sd))

    def take(self, columns: Indices) -> Floats:
        """Column-major, and not to be written to."""
        if self.held is None:
            return _core.adjust(self.genotypes.read(columns), mean_only(self.lines), [], [], SERIAL).values
        if len(columns) and (np.diff(columns) == 1).all():
            return self.held[:, columns[0] : columns[-1] + 1]
        return self.held.T[columns].T

    def pieces(self, count: int | None = None, lines: int = 0) -> Iterator[Indices]:
        """The first `count` markers (default: all), so few at a time that they are small, also for so many `lines`."""
        count, step = len(self) if count is None else count, max(2 * BLOCK_CELLS // max(self.lines, lines), 1)
        return (np.arange(start, min(start + step, count)) for start in range(0, count, step))

    def times(self, columns: Indices, weights: Floats) -> Floats:
        total = np.zeros((self.lines, *weights.shape[1:]))
        for piece in self.pieces(len(columns)):
            total += self.take(columns[piece]) @ weights[piece]
        return total

    def products(self, values: Floats, count: int | None = None) -> Floats:
        """Of the first `count` markers (default: all) with each column of `values`."""
        return np.concatenate([self.take(piece).T @ values for piece in self.pieces(count)])

    def kinship(self, job: Job, cure: str = "Use the network or the elastic net") -> Floats:
        """VanRaden's."""
        n = self.lines
        require_memory(PAIR_BYTES * n * n, f"GBLUP on {n:,} lines", cure)
        total = np.zeros((n, n), order="F")
        for piece in self.pieces():
            job.report("Computing the kinship", int(piece[0]), len(self))
            part = _core.genomic_kinship(self.take(piece), self.shares[piece], job.run())
            total += np.multiply(part, self.shares[piece].sum(), out=part)
        return total


def largest(scores: Floats, count: int) -> Indices:
    """Ascending. Rounded, so that copies of a marker keep their order whichever allele each counts."""
    sizes = np.abs(scores)
    return np.sort(np.argsort(-np.round(sizes / (sizes.max() or 1), 9), kind="stable")[:count])
