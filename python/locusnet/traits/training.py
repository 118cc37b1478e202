"""The lines that one fit may see. The traits of all others are blanked, so that nothing can leak from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.model.folds import random_folds
from locusnet.model.linear import residualise
from locusnet.model.null import NONE
from locusnet.runtime import Job, random_stream
from locusnet.study.linkage import SERIAL
from locusnet.traits.lines import Lines
from locusnet.traits.options import TraitOptions

INNER_FOLDS = 5
Parents = list[list[int]]
T = TypeVar("T")


class once(Generic[T]):
    """A cached property. Python 3.11's own has one lock for all instances, so folds would wait for one another."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value


@dataclass(frozen=True, eq=False)
class Sample:
    """The training lines that have these traits."""

    traits: list[int]
    rows: Indices
    basis: Floats
    """Orthonormal, of the intercept and the covariates."""
    solver: Floats
    """Times values on these rows, it gives their least-squares coefficients on `Lines.fixed`."""
    weights: Floats | None
    null: _core.NullModel

    def adjust(self, table: Floats, run: _core.Run) -> _core.Adjusted:
        """Columns with a row for every line: on these rows, weighted, free of the covariates and standardised."""
        return self.null.transform(table, NONE, NONE, run)

    def whiten(self, values: Floats) -> Floats:
        """Values on these rows, weighted and free of the covariates, in their own units."""
        left = residualise(self.basis, values)
        if self.weights is None or not left.size:
            return left
        return self.null.whiten(left.reshape(len(left), -1), SERIAL).reshape(values.shape)


@dataclass(frozen=True, eq=False)
class Training:
    lines: Lines
    y: Floats
    options: TraitOptions
    job: Job
    task: tuple[int, ...] = ()
    """With the seed, it fixes every random choice of this fit."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in vars(self).items() if name != "samples"}  # Kernels do not pickle.

    def without(self, held_out: Mask, *task: int, job: Job | None = None) -> Self:
        y = self.y.copy(order="F")
        y[held_out] = np.nan
        return type(self)(self.lines, y, self.options, job or self.job, (*self.task, *task))

    @once
    def seen(self) -> Mask:
        return np.asarray(~np.isnan(self.y))

    @once
    def rows(self) -> Indices:
        return np.flatnonzero(self.seen.any(axis=1))

    @once
    def samples(self) -> list[Sample]:
        """Traits with the same lines and weights share their work. A trait with no values is in none."""
        sharing: dict[bytes, list[int]] = {}
        for trait in np.flatnonzero(self.seen.any(axis=0)).tolist():
            own = b"" if self.lines.weights is None else self.lines.weights[:, trait].tobytes()
            sharing.setdefault(self.seen[:, trait].tobytes() + own, []).append(trait)
        samples = []
        for traits in sharing.values():
            rows = np.flatnonzero(self.seen[:, traits[0]])
            weights = None if self.lines.weights is None else self.lines.weights[rows, traits[0]]
            weights = weights if weights is not None and np.ptp(weights) else None
            given = np.empty(0) if weights is None else weights
            null = _core.NullModel(rows, self.lines.covariates[rows], None, 0.0, given, False)
            basis = np.array(null.basis, order="F")
            weighted = basis.T if weights is None else np.linalg.solve(basis.T * weights @ basis, basis.T * weights)
            solver = np.linalg.pinv(basis.T @ self.lines.fixed[rows], rcond=1e-9) @ weighted
            samples.append(Sample(traits, rows, basis, solver, weights, null))
        return samples

    @once
    def baseline(self) -> Floats:
        """Each trait's coefficients on the intercept and the covariates alone."""
        coef = np.zeros((self.lines.fixed.shape[1], self.y.shape[1]))
        for sample in self.samples:
            coef[:, sample.traits] = sample.solver @ self.values(sample)
        return coef

    @once
    def expected(self) -> Floats:
        """What the baseline predicts for every line."""
        return np.asarray(self.lines.fixed @ self.baseline)

    @once
    def deviations(self) -> Floats:
        """What the baseline leaves for the markers to explain."""
        return np.asarray(self.y - self.expected)

    @once
    def marginal(self) -> Floats:
        """About the correlation of each marker that pruning kept with each trait, for screening."""
        left = np.nan_to_num(self.deviations) * (1 if self.lines.weights is None else self.lines.weights)
        lengths = np.sqrt((left**2).sum(axis=0) * self.seen.sum(axis=0))
        return self.lines.markers.products(left / np.where(lengths > 0, lengths, 1), self.lines.unlinked)

    def values(self, sample: Sample) -> Floats:
        return self.y[:, sample.traits][sample.rows]

    def deal(self, count: int, *task: int, families: bool = True) -> Indices:
        """A fold for each line, with families whole; -1 for a line outside the training set."""
        folds, stream = np.full(len(self.y), -1), random_stream(self.options.seed, *self.task, *task, len(self.task))
        codes = None
        if families and self.lines.families is not None:
            codes = np.unique(self.lines.families[self.rows], return_inverse=True)[1]
        folds[self.rows] = random_folds(len(self.rows), count, stream, codes)
        return folds

    @once
    def inner_folds(self) -> Indices:
        """For tuning and stacking. Families are split only if some trait would otherwise lie in a single fold."""
        folds = self.deal(INNER_FOLDS, 0)
        largest = (np.bincount(folds[sample.rows]).max() - len(sample.rows) for sample in self.samples)
        return folds if max(largest, default=0) <= -5 else self.deal(INNER_FOLDS, 0, families=False)
