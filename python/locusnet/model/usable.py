"""Which samples and genes a model of all genes together can use, and where their missing values are."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.errors import InputError, caution
from locusnet.model.null import Columns, NullModel, left_out
from locusnet.model.ranks import nearly_constant
from locusnet.study.study import Study, require_study

HARMLESS_SHARE = 0.02
"""Up to this share of missing values, each may be left at its gene's mean."""


def without_empty_samples(study: Study) -> tuple[Study, list[str]]:
    """Drops the samples with under half as many values as the fullest, and gives a note if there are any."""
    require_study(study)
    if not (absent := np.isnan(study.expression.to_numpy())).any():
        return study, []
    counts = absent.shape[1] - absent.sum(axis=1)
    if (kept := 2 * counts >= counts.max()).all():
        return study, []
    note = f"Left out {(~kept).sum():,} samples that lack most genes."
    notes: list[str] = [caution(note, names=study.samples[~kept], stacklevel=3)]
    return study.subset(samples=kept), notes


def usable_genes(null: NullModel, correlation: str, stacklevel: int = 4) -> tuple[Columns, pd.DataFrame]:
    """The genes that a graph can hold, and a table of all with their status. Warns of the others."""
    genes, table = null.genes(null.study.expression, distinct=True)
    if correlation != "pearson" and (flat := nearly_constant(null, genes)).any():
        table.loc[table.index[genes.indices[flat]], "status"] = "nearly constant"
        genes = genes.take(np.flatnonzero(~flat))
    for note in left_out(table):
        if not len(genes):
            raise InputError(f"No gene can be analysed. {note}")
        caution(note, stacklevel=stacklevel)
    return genes, table


def has_many_missing(null: NullModel, genes: Columns) -> bool:
    return bool(genes.observed.mean() < (1 - HARMLESS_SHARE) * null.n)


def missing_cells(null: NullModel, genes: Columns) -> NDArray[np.bool_]:
    return np.asarray(np.isnan(null.study.expression.to_numpy())[np.ix_(null.rows, genes.indices)])
