"""eQTLs among relatives: each gene is whitened by its own heritability, together with the genes of a like one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.model.null import Columns, Design
from locusnet.runtime import Job
from locusnet.study import Kinship, Study
from locusnet.study.genomic_kinship import GenomicMarkers
from locusnet.study.given_kinship import is_from_genotypes, match_kinship
from locusnet.study.kinship import KinshipLike
from locusnet.study.study import require_study

_STEPS = 20
"""Heritabilities are rounded to 1 / _STEPS, about their standard error among a thousand relatives."""


def related_design(study: Study, kinship: KinshipLike | None, job: Job, least: int = 10) -> tuple[Design, list[str]]:
    """The design on the samples that `kinship` has (if given), not yet whitened, and notes on that."""
    require_study(study)
    if kinship is None:
        return Design(study, job, least=least), []
    study, matched, notes = match_kinship(study, kinship, job)
    return Design(study, job, least=least, kinship=matched), [*notes, describe(matched)]


def describe(kinship: Kinship) -> str:
    source = {"pedigree": "the pedigree", "genotypes": "the genotypes", "matrix": "the given matrix"}[kinship.source]
    return f"Relatedness was modelled with the kinship from {source}."


def by_share(design: Design, shares: Floats) -> Iterator[tuple[Indices, Design]]:
    """The places of the columns that have a like heritability, with the design whitened by it."""
    rounded = np.minimum(np.round(shares * _STEPS) / _STEPS, 0.99)
    for share in np.unique(rounded):
        yield np.flatnonzero(rounded == share), design.whitened(share)


def by_heritability(design: Design, genes: Columns) -> Iterator[tuple[Indices, Design, Columns]]:
    """Groups of genes (as places), each with its design and its values there. Without a kinship, one group."""
    if design.kinship is None:
        yield np.arange(len(genes)), design, genes
        return
    for places, white in by_share(design, design.heritabilities(genes.values).share):
        yield places, white, white.expression(genes.numbers[places])


def by_chromosome(design: Design, kinship: KinshipLike | None) -> Iterator[tuple[Indices, Design]]:
    """Groups of variants, each with the design to test them in.

    A kinship from the genotypes leaves out the tested chromosome, whose own effect it would take for relatedness.
    """
    study, rest = design.study, np.ones(len(design.study.variants), dtype=bool)
    if is_from_genotypes(kinship):
        markers = GenomicMarkers(study, design.job)
        for name, variants in sorted(study.variants.groupby("chr").indices.items()):
            if markers.can_spare([str(name)]):
                rest[variants] = False
                others = markers.kinship([str(name)])
                yield np.asarray(variants), Design(study, design.job, fixed=design.fixed, least=0, kinship=others)
    if rest.any():
        yield np.flatnonzero(rest), design


def with_heritability(table: pd.DataFrame, design: Design, genes: Columns) -> pd.DataFrame:
    """The table of all genes, with each one's heritability if there is a kinship."""
    if design.kinship is None:
        return table
    return table.assign(heritability=pd.Series(design.heritabilities(genes.values).share, table.index[genes.numbers]))
