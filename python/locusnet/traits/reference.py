"""The training lines, as far as the reliability of a prediction depends on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, cast

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.matching import match_variants, mirror_sum
from locusnet.io.genotypes import Genotypes
from locusnet.model.markers import evenly
from locusnet.model.spectrum import Spectrum
from locusnet.runtime import Job, random_stream
from locusnet.runtime.memo import Memo
from locusnet.study import Study
from locusnet.traits.markers import Markers
from locusnet.traits.mixed import Relationship
from locusnet.traits.posterior import TraitPosterior

_MOST_PAIRS = 25_000_000
"""Of a new line and a training line, at a time."""
_SAMPLED = 1000
"""So many training lines stand for all."""
_CURE = "To do without reliabilities, move training_genotypes.json away"
_RIDGE = 0.25
"""Added to the kinship when one line's genotypes are predicted from others', as at a heritability of 0.8."""


class Errors(NamedTuple):
    """Each has lines by traits."""

    prior: Floats
    """The variance of the genetic value."""
    posterior: Floats
    """What the records leave of it."""
    bias: Floats
    """How far the prediction lies from the posterior mean."""
    further: Floats
    """The variance that the estimated mean and any missing calls add."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Reference:
    markers: Markers
    variants: pd.DataFrame
    """A row for each marker: its position and alleles."""
    position_unit: str
    codes: tuple[int, ...]
    traits: list[TraitPosterior]
    genetic_correlation: Floats
    residual_correlation: Floats
    memo: Memo = field(default_factory=Memo)

    def __eq__(self, other: object) -> bool:
        def parts(one: Reference) -> list[Any]:
            return [one.markers.mean, one.markers.sd, *(own for trait in one.traits for own in vars(trait).values())]

        is_alike = isinstance(other, Reference) and len(self.traits) == len(other.traits)
        return is_alike and all(map(np.array_equal, parts(self), parts(cast(Reference, other))))

    def __hash__(self) -> int:
        return len(self.markers)

    def errors(self, study: Study, effects: pd.DataFrame, job: Job) -> Errors:
        """Of the study's lines, when these effects, per allele, predict them."""
        weights = effects.reindex(self.variants.index, fill_value=0.0).to_numpy() * self.markers.sd[:, None]
        gaps = np.column_stack(
            [
                own - trait.effects if len(trait.effects) else 0 * own
                for own, trait in zip(weights.T, self.traits, strict=True)
            ]
        )
        new, lines = _NewLines.of(self, study), np.arange(len(study.samples))
        parts = np.array_split(lines, 1 + (len(lines) * self.markers.lines - 1) // _MOST_PAIRS)
        return Errors(*np.hstack([self._errors(new.take(rows), gaps, job) for rows in parts]))

    def _errors(self, new: "_NewLines", gaps: Floats, job: Job) -> Floats:
        markers, kinship = self.markers, self.memo.get("kinship", (), lambda: self.markers.kinship(job, _CURE))
        probe = random_stream(0).normal(size=len(markers)) * markers.shares**0.5
        own, lacking, sums = np.zeros(len(new)), np.zeros(len(new)), np.zeros((len(new), gaps.shape[1] + 1))
        for piece, values, missing in new.blocks():
            sums += values @ np.column_stack([gaps[piece], probe[piece]])
            own += np.square(values, out=values) @ markers.shares[piece]
            np.copyto(values, missing)
            lacking += values @ markers.shares[piece]
        cross = self._cross(new, kinship, _same(sums[:, -1], markers.times(np.arange(len(markers)), probe)), job)

        found = np.zeros((4, len(new), len(self.traits)))
        spectrum: Spectrum | None = self.memo.get("spectrum", (), lambda: None)
        turned = spectrum.kernel.rotate(cross.T, job.run()) if spectrum else None
        has_loci = any(len(trait.loci) for trait in self.traits)
        likeness = _likeness(kinship, cross, own * (1 - lacking), job) if has_loci else 1
        for index, trait in enumerate(self.traits):
            job.report("Computing reliabilities", index, len(self.traits))
            if not trait.noise.all():
                continue
            ours, missing = new.read(trait.loci)
            ours *= trait.variances**0.5
            if spectrum and turned is not None and not np.ptp(trait.noise) and 4 * len(trait.rows) > 3 * markers.lines:
                (explained, level), widening = _by_eigenvectors(trait, spectrum, turned, job), 1.0
            else:
                explained, level, widening = self._by_factorising(trait, kinship, cross, ours, job)
            prior = trait.polygenic * own + np.einsum("ij,ij->i", ours, ours)
            further = level + trait.polygenic * lacking + missing @ trait.variances
            explained = likeness * np.clip(prior - widening * (prior - explained), 0, prior)
            found[:, :, index] = prior, prior - explained, sums[:, index], further
        return found

    def _by_factorising(
        self, trait: TraitPosterior, kinship: Floats, cross: Floats, ours: Floats, job: Job
    ) -> tuple[Floats, Floats, float]:
        """`ours` has the new lines at the trait's loci, times the roots of their variances.

        The last result is the factor by which the errors must widen, to be as large on average as the sampler's.
        """
        covariance, between = kinship.T[trait.rows].take(trait.rows, axis=1), cross.take(trait.rows, axis=1)
        covariance *= trait.polygenic
        between *= trait.polygenic
        if len(trait.loci):
            theirs = self.markers.take(trait.loci)[trait.rows] * trait.variances**0.5
            covariance += theirs @ theirs.T
            between += ours @ theirs.T
        covariance[np.diag_indices(len(trait.rows))] += trait.noise
        errors, widening = _core.PredictionErrors(covariance.T, trait.fixed, trait.average), 1.0
        if trait.parameters:
            n, fixed = trait.fixed.shape
            some = evenly(np.arange(n), _SAMPLED)
            leverage = 1 - np.mean(trait.noise[some] * _precisions(errors, n, some, job))
            widening = max(trait.parameters / max(n * leverage - fixed, 1), 1)
        return *errors.of(between.T, job.run()), widening

    def _cross(self, new: "_NewLines", kinship: Floats, trained: Indices, job: Job) -> Floats:
        """The kinship of the new lines with the training lines. Those that are `trained` have theirs already."""
        cross = kinship.T[trained]
        if len(others := np.flatnonzero(trained < 0)):
            total = np.zeros((len(others), len(kinship)))
            for piece, values, _ in new.take(others).blocks():
                job.report("Relating the new lines", int(piece[0]), len(self.markers))
                total += (values * self.markers.shares[piece]) @ self.markers.take(piece).T
            cross[others] = total
        return np.asarray(cross)


@dataclass(frozen=True, eq=False)
class _NewLines:
    """On the scale of the training lines' markers."""

    genotypes: Genotypes
    markers: Markers
    columns: Indices
    """Each marker's among the genotypes, or -1."""
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, reference: Reference, study: Study) -> Self:
        matched, markers = match_variants(reference.variants, reference.position_unit, study), reference.markers
        columns, swapped = matched["column"].to_numpy(), matched["swapped"].to_numpy()
        mirror = mirror_sum(reference.codes, study, np.sort(columns[columns >= 0])) if swapped.any() else 0
        scales = np.where(swapped, -1, 1) / np.where(markers.sd > 0, markers.sd, np.inf)
        return cls(study.genotypes, markers, columns, np.where(swapped, mirror - markers.mean, markers.mean), scales)

    def __len__(self) -> int:
        return self.genotypes.n_samples

    def take(self, rows: Indices) -> Self:
        return type(self)(self.genotypes.take(rows=rows), self.markers, self.columns, self.centres, self.scales)

    def read(self, wanted: Indices) -> tuple[Floats, Mask]:
        """With 0 for a call that is missing or absent, and a flag for those."""
        values = self.genotypes.read(self.columns[wanted].clip(0))
        values[:, self.columns[wanted] < 0] = np.nan
        values -= self.centres[wanted]
        values *= self.scales[wanted]
        np.copyto(values, 0, where=(missing := np.isnan(values)))
        return values, missing

    def blocks(self) -> Iterator[tuple[Indices, Floats, Mask]]:
        return ((piece, *self.read(piece)) for piece in self.markers.pieces(lines=len(self)))


def _likeness(kinship: Floats, cross: Floats, own: Floats, job: Job) -> Floats:
    """How far each new line shares the training lines' linkage, on which the effects of single markers rest.

    It is the share of its genotypes that they predict, over that of the least typical of themselves, and at most 1.
    """
    n = len(kinship)
    errors = _core.PredictionErrors(kinship + _RIDGE * np.eye(n, order="F"), np.empty((n, 0)), [])
    some = evenly(np.flatnonzero(kinship.diagonal() > 0), _SAMPLED)
    least = np.quantile(1 + (_RIDGE - 1 / _precisions(errors, n, some, job)) / kinship.diagonal()[some], 0.01)
    return np.minimum(errors.of(cross.T, job.run())[0] / np.maximum(least * own, 1e-12), 1)


def _precisions(errors: _core.PredictionErrors, count: int, some: Indices, job: Job) -> Floats:
    """Of some of the records, each given all others."""
    return errors.of(np.equal.outer(np.arange(count), some).astype(float), job.run())[0]


def _same(ours: Floats, theirs: Floats) -> Indices:
    """For each of our signatures, one of theirs that equals it but for rounding; else -1."""
    order = np.argsort(theirs)
    nearest = order[np.searchsorted(theirs[order], ours - 1e-12).clip(max=len(order) - 1)]
    return np.where(np.abs(theirs[nearest] - ours) < 1e-12, nearest, -1)


def _by_eigenvectors(trait: TraitPosterior, spectrum: Spectrum, turned: Floats, job: Job) -> tuple[Floats, Floats]:
    """The quick way for a GBLUP that was just fitted, since all its traits share the `turned` kinships."""
    related = Relationship.among(spectrum, trait.rows)
    fixed = related.with_indicators(related.turned(trait.fixed))
    variances = trait.polygenic * spectrum.kernel.eigenvalues[:, None] + trait.noise[0]
    errors = _core.PredictionErrors(variances, fixed, np.append(np.zeros(len(related.absent)), trait.average))
    return errors.of(trait.polygenic * turned, job.run())
