"""One pass over the genotypes: which variants repeat others, and which can serve as markers of relationship."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Indices, Mask
from locusnet.io.genotypes import Calls
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.positions import map_order
from locusnet.study.study import memo_of

_MIN_MAF, _MIN_CALL_RATE = 0.05, 0.8
_MOST_CARRIERS = 15
"""With more, ranks find an eQTL that is strong enough to skew its gene."""
_MOST_MARKERS, _MANY_SAMPLES = 5000, 2000
"""They give a relationship to about 0.015. With more samples than this, half as many keep decompositions short."""


@dataclass(frozen=True, eq=False)
class Survey:
    labels: Indices
    """A number for each variant, equal for those with the same calls, whichever allele they count."""
    distinct: Indices
    """The first variant of each label in the map; ascending."""
    markers: Indices
    """Common, well called and distinct variants, evenly spaced over the autosomes; in map order."""
    rare: Indices
    """The variants at which all but a few samples have one genotype."""

    def distinct_among(self, indices: Indices) -> Indices:
        """The first of each label."""
        labels = self.labels[indices]
        order = np.argsort(labels, kind="stable")
        is_first, ascending = np.ones(len(labels), dtype=bool), labels[order]
        is_first[order[1:]] = ascending[1:] != ascending[:-1]
        return indices[is_first]

    def distinct_counts(self, lists: Iterable[Indices]) -> Indices:
        """How many labels each list has. Only the few variants that have a copy need comparing."""
        counts = []
        for indices in lists:
            shared = self.labels[indices[self._has_copy[indices]]].tolist()
            counts.append(len(indices) - len(shared) + len(set(shared)))
        return np.array(counts, dtype=np.intp)

    @cached_property
    def _has_copy(self) -> Mask:
        return np.asarray(np.bincount(self.labels)[self.labels] > 1)


def survey(study: Study, job: Job) -> Survey:
    parts = study.genotypes, study.variants
    return memo_of(study).get(("survey", len(study.variants)), parts, lambda: _survey(study, job))


def map_ranks(study: Study) -> Indices:
    """Each variant's place in the order of chromosome, position and name."""
    table = study.variants
    return memo_of(study).get(("map", len(table)), (table,), lambda: np.argsort(map_order(table)))


def most_markers(samples: int) -> int:
    return _MOST_MARKERS if samples <= _MANY_SAMPLES else _MOST_MARKERS // 2


def evenly(indices: Indices, count: int) -> Indices:
    """Up to `count` of them, evenly spaced."""
    return indices.take(_core.evenly_spaced(len(indices), count))


def _survey(study: Study, job: Job) -> Survey:
    def survey_block(calls: Calls, run: _core.Run) -> np.ndarray:
        summary, digests = _core.summarise_calls(calls, run), _core.digest_columns(calls, True, run)
        called, total, lowest, highest = summary[:, :4].T
        with np.errstate(invalid="ignore", divide="ignore"):
            frequency = (total / called - lowest) / (highest - lowest)
        common = (np.abs(frequency - 0.5) <= 0.5 - _MIN_MAF + 1e-9) & (called >= _MIN_CALL_RATE * len(calls))
        carriers = called - summary[:, 4:].max(axis=1)
        rare = (carriers >= 2) & (carriers <= _MOST_CARRIERS)
        return np.rec.fromarrays([digests[:, 0] ^ digests[:, 1], common & (highest > lowest), rare])

    table = np.empty(len(study.variants), [("digest", np.uint64), ("common", bool), ("rare", bool)])
    study.genotypes.fill(table, job, "Surveying the genotypes", survey_block)
    digests, common, rare = table["digest"], table["common"], table["rare"]
    # Numbered in the order of the variants, the labels of a window are almost sorted already.
    labels, order = pd.factorize(digests)[0].astype(np.intp), np.argsort(map_ranks(study))
    distinct = order[~pd.Index(labels[order]).duplicated()]
    markers = evenly(distinct[(common & ~study.on_sex_chromosome)[distinct]], most_markers(len(study.samples)))
    return Survey(labels, np.sort(distinct), markers, np.flatnonzero(rare))
