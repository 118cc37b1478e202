"""eQTLs among relatives: each gene is whitened by its own heritability, together with the genes of a like one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.model.kinship import GivenKinship
from locusnet.model.null import Columns, NullModel, plain_model
from locusnet.runtime import Job
from locusnet.study import Kinship, Study
from locusnet.study.genomic_kinship import GenomicMarkers
from locusnet.study.given_kinship import is_from_genotypes, match_kinship
from locusnet.study.kinship import KinshipLike
from locusnet.study.study import require_study

_STEPS = 20
"""Heritabilities are rounded to 1 / _STEPS, about their standard error among a thousand relatives."""


def related_null(study: Study, kinship: KinshipLike | None, job: Job, least: int = 10) -> tuple[NullModel, list[str]]:
    """The null model on the samples that `kinship` has (if given), not yet whitened, and notes on that."""
    require_study(study)
    if kinship is None:
        return plain_model(study, job, least=least), []
    study, matched, notes = match_kinship(study, kinship, job)
    return plain_model(study, job, least=least).changed(kinship=GivenKinship(matched)), [*notes, describe(matched)]


def describe(kinship: Kinship) -> str:
    source = {"pedigree": "the pedigree", "genotypes": "the genotypes", "matrix": "the given matrix"}[kinship.source]
    return f"Relatedness was modelled with the kinship from {source}."


def by_h2(null: NullModel, h2: Floats) -> Iterator[tuple[Indices, NullModel]]:
    """The indices of the columns that have a like heritability, with the null model whitened by it."""
    rounded = np.minimum(np.round(h2 * _STEPS) / _STEPS, 0.99)
    for level in np.unique(rounded):
        yield np.flatnonzero(rounded == level), null.whitened(level)


def by_heritability(null: NullModel, genes: Columns) -> Iterator[tuple[Indices, NullModel, Columns]]:
    """Groups of genes (as indices), each with its null model and its values there. Without a kinship, one group."""
    if null.kinship is None:
        yield np.arange(len(genes)), null, genes
        return
    for indices, white in by_h2(null, null.heritabilities(genes.values).h2):
        yield indices, white, white.expression(genes.indices[indices])


def by_chromosome(null: NullModel, kinship: KinshipLike | None) -> Iterator[tuple[Indices, NullModel]]:
    """Groups of variants, each with the null model to test them in.

    A kinship from the genotypes leaves out the tested chromosome, whose own effect it would take for relatedness.
    """
    study, rest = null.study, np.ones(len(null.study.variants), dtype=bool)
    if is_from_genotypes(kinship):
        markers = GenomicMarkers(study, null.job)
        for name, variants in sorted(study.variants.groupby("chr").indices.items()):
            if markers.can_spare([str(name)]):
                rest[variants] = False
                others = markers.kinship([str(name)])
                yield np.asarray(variants), null.changed(kinship=GivenKinship(others))
    if rest.any():
        yield np.flatnonzero(rest), null


def with_heritability(table: pd.DataFrame, null: NullModel, genes: Columns) -> pd.DataFrame:
    """The table of all genes, with each one's heritability if there is a kinship."""
    if null.kinship is None:
        return table
    return table.assign(heritability=pd.Series(null.heritabilities(genes.values).h2, table.index[genes.indices]))
