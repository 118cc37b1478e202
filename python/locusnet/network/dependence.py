"""Genes that others determine exactly, as parts do their total. Any graph among them fits as well as any other."""

from contextlib import suppress

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import examples
from locusnet.model.null import NullModel

_ROUNDING = 1e-6
"""Of a standardised combination's variance. Values that were saved with four digits leave less."""
_MOST_AT_ONCE = 2000


def dependence_note(null: NullModel, genes: Indices, edges: pd.DataFrame) -> list[str]:
    """All `genes` are checked together if the samples allow it, and otherwise each with its neighbours."""
    names, count = null.study.expression.columns[genes], len(genes)
    values = null.study.expression.to_numpy().T[np.ix_(genes, null.rows)].T
    if count <= _MOST_AT_ONCE and _has_spare_rows(values):
        dependent = _dependent(values)
    else:
        values -= np.nanmean(values, axis=0) if np.isnan(values.sum()) else values.mean(axis=0)
        ends = np.array([names.get_indexer(pd.Index(edges[end])) for end in ("source", "target")])
        dependent = np.zeros(count, dtype=bool)
        for own in _tight_neighbourhoods(null, values, ends):
            if len(own) > 2 and _has_spare_rows(values[:, own]):
                dependent[own] |= _dependent(values[:, own])
    if not dependent.any():
        return []
    shown = examples(sorted(names[dependent]), 8)
    return [f"The genes {shown} are exactly collinear, so the edges around them are arbitrary."]


def _tight_neighbourhoods(null: NullModel, centred: Floats, ends: Indices) -> list[Indices]:
    """Each gene with its neighbours, if they nearly determine it."""
    gene, neighbour = (both := np.hstack([ends, ends[::-1]]))[:, np.argsort(both[0], kind="stable")]
    genes, starts = np.unique(gene, return_index=True)
    starts = np.append(starts, len(gene))
    partial_r = _core.regress(centred, genes, starts, neighbour, 1, False, null.job.run())[2]
    tight = np.searchsorted(genes, np.unique(gene[~(np.abs(partial_r) < 0.95)]))
    return [np.append(genes[at], neighbour[starts[at] : starts[at + 1]]) for at in tight]


def _has_spare_rows(values: Floats) -> bool:
    return bool((~np.isnan(values).any(axis=1)).sum() >= 1.2 * values.shape[1] + 5)


def _dependent(values: Floats) -> np.ndarray:
    """Which columns take part in a combination that is constant."""
    complete = values[~missing] if (missing := np.isnan(values).any(axis=1)).any() else values
    products = (centred := complete - complete.mean(axis=0)).T @ centred
    varies = (lengths := np.sqrt(products.diagonal())) > 0
    lengths[~varies] = 1
    correlation = products / np.outer(lengths, lengths) + np.diag(~varies)
    with suppress(np.linalg.LinAlgError):  # That none does is far quicker to show than which do.
        np.linalg.cholesky(correlation - _ROUNDING * np.eye(len(lengths)))
        return np.zeros(len(lengths), dtype=bool)
    sizes, axes = np.linalg.eigh(correlation)
    return np.asarray(np.square(axes[:, sizes < _ROUNDING]).sum(axis=1) > _ROUNDING)
