"""heritability: the share of each trait's variance that follows kinship."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from locusnet._types import Floats, Indices, PathLike, TableLike
from locusnet.errors import InputError
from locusnet.family.nodes import FEWEST_SAMPLES, NodeTable, as_study
from locusnet.family.result import HeritabilityTable
from locusnet.model.null import Design
from locusnet.model.relatives import related_design
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike, places_by_label

_MOST_GAPS = 50


def heritability(
    table: Study | TableLike | PathLike,
    kinship: KinshipLike,
    *,
    traits: Iterable[str] | None = None,
    covariates: Iterable[str] | TableLike | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> HeritabilityTable:
    """Each column's h in ``cov(y) ~ h K + (1 - h) I``, by REML on the samples that have a value, from 0 to 0.99.

    `table`, `kinship` and `covariates` are as in `graphical_model`, and `traits` as its `nodes`. With a pedigree, h
    includes whatever else a family shares. A binary trait's is on the scale of 0 and 1. `seed` plays no part.
    """
    if kinship is None:
        raise InputError("A heritability needs a kinship: a pedigree, a matrix, or 'genotypes' with a Study.")
    with Job(threads) as job:
        design, notes = related_design(as_study(table, covariates), kinship, job)
        given = NodeTable.of(design.study, traits)
        values = given.values
        seen = values.notna().to_numpy()
        patterns = pd.factorize(np.array([column.tobytes() for column in np.packbits(seen, axis=0).T], dtype=object))[0]
        parts = []
        for done, places in enumerate(places_by_label(patterns)):
            job.report("Heritability", done, patterns.max() + 1)
            parts.append(_estimates(design, values.iloc[:, places], np.flatnonzero(seen[:, places[0]])))
    estimates = pd.concat(parts).reindex(values.columns, columns=["heritability", "se", "p", "n", "status"])
    return HeritabilityTable(estimates=estimates.rename_axis("trait"), n=design.n, notes=(*notes, *given.notes))


def _estimates(design: Design, values: pd.DataFrame, rows: Indices) -> pd.DataFrame:
    """For columns that have values in the same rows."""
    if len(rows) - design.covariates < FEWEST_SAMPLES:
        return pd.DataFrame({"n": len(rows), "status": "too few samples"}, index=values.columns)
    fixed: Floats = design.basis
    if 0 < design.n - len(rows) <= _MOST_GAPS:  # A covariate for each gap is exact, and needs no new eigenvectors.
        gaps = design.rows[:, None] == np.setdiff1d(design.rows, rows)
        fixed = np.hstack([fixed, gaps])
    elif len(rows) < design.n:
        design = design.derive(rows=rows, least=0)
        fixed = design.basis
    adjusted = design.adjust(values.to_numpy())
    fit = design.spectrum.reml(adjusted.values, fixed, job=design.job)
    # Under the null, half of the estimates are 0 and the rest give a chi-square.
    p, above = np.ones(len(fit.share)), fit.share > 0
    p[above] = special.ndtr(-np.sqrt(np.maximum(fit.null_deviance[above] - fit.deviance[above], 0)))
    causes = [adjusted.scale == 0, ~fit.identified, fit.share == 0, fit.share >= 0.99]
    status = np.select(causes, ["constant", "no relatives", "at the lower bound", "at the upper bound"], "ok")
    table = pd.DataFrame({"heritability": fit.share, "se": fit.se, "p": p}, index=values.columns)
    return table.mask(np.tile(adjusted.scale[:, None] == 0, 3)).assign(n=len(rows), status=status)
