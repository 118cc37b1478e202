"""One pass over the genotypes: which variants repeat others, and which can serve as markers of relationship."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Indices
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


def survey(study: Study, job: Job) -> Survey:
    parts = study.genotypes, study.variants
    return memo_of(study).get(("survey", len(study.variants)), parts, lambda: _survey(study, job))


def most_markers(samples: int) -> int:
    return _MOST_MARKERS if samples <= _MANY_SAMPLES else _MOST_MARKERS // 2


def evenly(indices: Indices, count: int) -> Indices:
    """Up to `count` of them, evenly spaced."""
    return indices.take(np.linspace(0, len(indices) - 1, min(count, len(indices))).astype(np.intp))


def _survey(study: Study, job: Job) -> Survey:
    m = len(study.variants)
    digests, summary = np.empty((m, 2), dtype=np.uint64), np.empty((m, 7))
    for columns, block in study.genotypes.blocks():
        job.report("Surveying the genotypes", int(columns[0]), m)
        calls = np.asfortranarray(block)
        digests[columns] = _core.digest_variants(calls, job.run())
        summary[columns] = _core.summarise_calls(calls, job.run())
    job.report("Surveying the genotypes", m, m)
    labels, order = pd.factorize(digests[:, 0] ^ digests[:, 1])[0], map_order(study.variants)
    distinct = order[np.sort(np.unique(labels[order], return_index=True)[1])]

    called, total, lowest, highest = summary[distinct, :4].T
    varies = (highest > lowest) & ~study.on_sex_chromosome[distinct]
    with np.errstate(invalid="ignore", divide="ignore"):
        frequency = (total / called - lowest) / (highest - lowest)
    common = (np.abs(frequency - 0.5) <= 0.5 - _MIN_MAF + 1e-9) & (called >= _MIN_CALL_RATE * len(study.samples))
    carriers = summary[:, 0] - summary[:, 4:].max(axis=1)
    rare = np.flatnonzero((carriers >= 2) & (carriers <= _MOST_CARRIERS))
    return Survey(labels, np.sort(distinct), evenly(distinct[varies & common], most_markers(len(study.samples))), rare)
