"""Relationships as the genotypes show them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.arguments import require_between, require_flag, require_names
from locusnet.errors import InputError
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory
from locusnet.study.kinship import Kinship
from locusnet.study.linkage import mean_only
from locusnet.study.positions import map_order, on_sex_chromosome
from locusnet.study.study import Study, require_study
from locusnet.study.variants import MIN_MAF, variant_statistics


def kinship_from_genotypes(
    study: Study,
    *,
    standardise: bool = False,
    min_maf: float = MIN_MAF,
    without: Iterable[str] = (),
    threads: int | None = None,
) -> Kinship:
    """``Z Z' / sum 2 q (1 - q)`` over the autosomal variants, with Z the centred allele counts (VanRaden 2008).

    A missing call counts as the mean. Inbred lines get a diagonal near 2.

    standardise: give every variant the same weight, as GCTA does.
    min_maf: the least minor allele frequency of the variants used.
    without: chromosomes to leave out.
    threads: how many cores to use; by default, all that the process may.
    """
    require_study(study)
    require_flag(standardise, "standardise")
    require_between(min_maf, "min_maf", 0, 0.5)
    known = pd.Index(study.variants["chr"].dropna().unique())
    with Job(threads) as job:
        markers = GenomicMarkers(study, job, standardise=standardise, min_maf=min_maf)
        return markers.kinship(known[require_names(without, known, "chromosome")])


class GenomicMarkers:
    """A study's usable variants and their cross-products, from which any chromosomes can be taken out again."""

    def __init__(self, study: Study, job: Job, *, standardise: bool = False, min_maf: float = MIN_MAF) -> None:
        n = len(study.samples)
        if not len(study.variants):
            raise InputError("The study has no genotypes to take a kinship from. Give a pedigree or a matrix instead.")
        require_memory(24 * n * n, f"The genomic kinship of {n:,} samples", "Give a pedigree or a sparse kinship file")
        table = variant_statistics(study)
        usable = (table["maf"] >= min_maf - 1e-12) & ~table["constant"] & ~on_sex_chromosome(study.variants["chr"])
        order = map_order(study.variants)
        self._study, self._job, self._columns = study, job, order[usable.to_numpy()[order]]
        variance = (2 * table["frequency"] * (1 - table["frequency"])).to_numpy()
        self._unit = np.sqrt(variance) if standardise else np.ones(len(variance))
        self._weight = np.ones(len(variance)) if standardise else variance
        if not len(self._columns):
            raise InputError(f"No autosomal variant has a minor allele frequency of {min_maf:g} or more.")
        self._chromosomes = study.variants["chr"].iloc[self._columns]
        self._products = self._products_of(self._columns)

    def can_spare(self, chromosomes: Iterable[str]) -> bool:
        """Whether these chromosomes matter enough to take out, and leave at least half of the variants."""
        return bool(0.002 < self._chromosomes.isin(list(chromosomes)).mean() <= 0.5)

    def kinship(self, without: Iterable[str] = ()) -> Kinship:
        gone = self._chromosomes.isin(list(without)).to_numpy()
        if gone.all():
            raise InputError("No usable variant is left once those chromosomes are taken out.")
        matrix = (self._products - self._products_of(self._columns[gone])) / self._weight[self._columns[~gone]].sum()
        return Kinship(self._study.samples, [(np.arange(len(matrix)), matrix)], "genotypes")

    def _products_of(self, columns: Indices) -> Floats:
        total, done = np.zeros((len(self._study.samples),) * 2), 0
        for indices, block in self._study.genotypes.blocks(columns):
            self._job.report("Kinship", done, len(columns))
            markers = _core.adjust(block, mean_only(len(block)), [], [], self._job.run())
            weights = (markers.scale / self._unit[indices]) ** 2
            total += _core.genomic_kinship(markers.values, weights, self._job.run()) * weights.sum()
            done += len(indices)
        self._job.report("Kinship", done, done)
        return total
