"""Missing expression values, drawn from what each gene's neighbours say of them.

Left at its mean, a parent with missing values no longer explains what its children share, and genes with the same
missing values seem to have more samples than they do. Both make false edges.
"""

from dataclasses import replace

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.folds import rows_by_data
from locusnet.model.null import Columns, NullModel
from locusnet.model.structure import Structure
from locusnet.model.usable import missing_cells
from locusnet.runtime import random_stream

_SWEEPS, _SAMPLES_PER_PREDICTOR = 5, 5


def imputed(null: NullModel, genes: Columns, structure: Structure, seed: int) -> Columns:
    """Chained regressions: a missing value gets its fitted value plus the residual of another sample, picked at random.

    Borrowed residuals follow a gene's sign and scale, and the data fix the order of all draws.
    """
    rows, used = rows_by_data(genes), np.unique(structure.eqtls[1])
    variants = null.variants(used).values if len(used) else np.empty((null.n, 0))
    factors = np.empty((null.n, 0)) if structure.factors is None else structure.factors
    data = np.asfortranarray(np.hstack([genes.values, variants])[rows])
    hotspots = null.variants(structure.hotspots).values if len(structure.hotspots) else factors[:, :0]
    always = np.column_stack([np.ones(null.n), factors[rows], hotspots[rows]])
    missing = missing_cells(null, genes)[rows]

    keys = np.arange(null.n) @ data[:, : len(genes)] ** 2
    order = [gene for gene in np.argsort(keys) if missing[:, gene].any()]
    predictors = _predictors(data, genes, structure, len(genes) + np.searchsorted(used, structure.eqtls[1]))
    rng = random_stream(seed, 0, 1)
    for sweep in range(_SWEEPS):
        null.job.report("Imputing missing values", sweep, _SWEEPS)
        for gene in order:
            x, absent = np.hstack([always, data[:, predictors[gene]]]), missing[:, gene]
            coef, _, rank, _ = np.linalg.lstsq(x[~absent], data[~absent, gene], rcond=1e-7)
            residuals = data[~absent, gene] - x[~absent] @ coef
            residuals *= np.sqrt(len(residuals) / max(len(residuals) - int(rank), 1))
            data[absent, gene] = x[absent] @ coef + rng.choice(residuals, absent.sum())
    null.job.report("Imputing missing values", _SWEEPS, _SWEEPS)
    filled = _core.adjust(data, null.basis, np.argsort(rows), np.arange(len(genes)), null.job.run())
    return replace(genes, values=filled.values, observed=np.full(len(genes), null.n))


def _predictors(data: Floats, genes: Columns, structure: Structure, eqtl_columns: Indices) -> list[list[int]]:
    """Each gene's neighbours and variants, then theirs, as far as its samples allow."""
    beside: list[set[int]] = [set() for _ in range(data.shape[1])]
    into: list[set[int]] = [set() for _ in range(data.shape[1])]
    edges = structure.edges
    for source, target, directed in zip(edges["source"], edges["target"], edges["directed"], strict=True):
        beside[source].add(target)
        into[target].add(source)
        if not directed:
            into[source].add(target)
    for gene, column in zip(structure.eqtls[0], eqtl_columns, strict=True):
        into[gene].add(column)

    lists = []
    for gene in range(len(genes)):
        near = beside[gene] | into[gene]
        further = {column for other in near for column in into[other]} - near - {gene}
        ranked = [
            column
            for columns in (near, further)
            for column in sorted(columns, key=lambda column: -abs(data[:, column] @ data[:, gene]))
        ]
        lists.append(ranked[: genes.observed[gene] // _SAMPLES_PER_PREDICTOR])
    return lists
