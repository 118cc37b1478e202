"""A gene with missing values, on the samples that it has.

The searches fill those values in, since whitening mixes the rows. That shrinks an effect, and where the calls are
missing too it inflates the test. So what they find is estimated again, with a fixed effect for each missing value:
that equals leaving its sample out, and takes no new decomposition of the kinship.
"""

from collections.abc import Iterator

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.model.linear import products, residualise
from locusnet.model.mixed import by_h2
from locusnet.model.null import NullModel

_GENES_AT_ONCE = 1000


def on_own_samples(null: NullModel, gene: Indices, variant: Indices) -> Iterator[tuple[Indices, Floats, Floats, int]]:
    """For each gene of these pairs that has missing values: its pairs, its column and theirs, and the df that are left.

    `gene` and `variant` are the study's indices, and the columns are in the input's units.
    """
    used = np.unique(gene)
    used, observed = used[(observed := null.observed(used)) < null.n], observed[observed < null.n]
    order = np.argsort(gene, kind="stable")
    starts, ends = (np.searchsorted(gene[order], used, side) for side in ("left", "right"))
    # Filled-in values lower a heritability by their share.
    for members, white in by_h2(null, null.h2 * null.n / observed):
        for some in np.array_split(members, -(-len(members) // _GENES_AT_ONCE)):
            pairs = [order[start:end] for start, end in zip(starts[some], ends[some], strict=True)]
            genes, calls = white.expression(used[some]), white.variants(np.unique(variant[np.concatenate(pairs)]))
            absent = np.isnan(null.study.expression.to_numpy()[np.ix_(null.rows, used[some])])
            rows = np.flatnonzero(absent.any(axis=1))
            indicators = white.whiten(residualise(null.basis, np.equal.outer(np.arange(null.n), rows) * 1.0))
            for index, own in enumerate(pairs):
                at = np.searchsorted(calls.indices, variant[own])
                columns = np.c_[genes.values[:, index] * genes.scale[index], calls.values[:, at] * calls.scale[at]]
                effects = _orthonormal(indicators[:, absent[rows, index]])
                left = residualise(effects, columns)
                left *= products(left, left) > 1e-10 * products(columns, columns)
                yield own, left[:, 0], left[:, 1:], null.n - null.covariates - 1 - effects.shape[1]


def tested_alone(null: NullModel, gene: Indices, variant: Indices) -> Iterator[tuple[Indices, Floats, int]]:
    """For each such gene: its pairs, their effects and standard errors as two columns, and their df.

    They are NaN if the variant does not vary in the gene's samples.
    """
    for pairs, y, x, df in on_own_samples(null, gene, variant):
        squares = np.where((squares := products(x, x)) > 0, squares, np.nan)
        effect, df = y @ x / squares, max(df - 1, 1)
        noise = np.maximum(y @ y - effect**2 * squares, 1e-14 * (y @ y)) / df
        yield pairs, np.column_stack([effect, np.sqrt(noise / squares)]), df


def _orthonormal(columns: Floats) -> Floats:
    """Of their span. A covariate may already single out some of the samples."""
    sizes, axes = np.linalg.eigh(columns.T @ columns)
    return np.asarray(columns @ (axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8])))
