"""Normal scores, for genes whose values would mislead a Gaussian search."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from locusnet import _core
from locusnet.model.null import Columns, NullModel
from locusnet.statistics import normal_scores
from locusnet.study import Study


def with_normal_scores(study: Study) -> Study:
    everything = normal_scores(study.all_expression)
    return study.evolve([], expression=everything[study.expression.columns], all_expression=everything)


def nearly_constant(null: NullModel, genes: Columns) -> NDArray[np.bool_]:
    """Which genes have one value in all but a few samples. Ranks leave those few as outliers.

    Two genes that stand out in k of n samples each coincide in k^2 / n by chance. Below about 2, a single further
    coincidence looks like an edge.
    """
    table, flat = null.study.expression.to_numpy(), np.zeros(len(genes), dtype=bool)
    # Such a gene repeats its value in many consecutive rows, unless missing values or unused rows lie between them.
    repeats = np.count_nonzero(table[1:] == table[:-1], axis=0)[genes.indices]
    doubtful = np.flatnonzero(repeats >= 4 * genes.observed / 3 - len(table) - 1)
    values, observed = np.sort(table[np.ix_(null.rows, genes.indices[doubtful])].T), genes.observed[doubtful]
    others = observed - (values == values[np.arange(len(doubtful)), observed // 2][:, None]).sum(axis=1)
    flat[doubtful] = others < np.minimum(1.5 * np.sqrt(observed), observed / 3)
    return flat


def tame_tails(null: NullModel, genes: Columns) -> tuple[Columns, int]:
    """The genes, with normal scores for those of clearly more than normal kurtosis; and how many those are.

    One sample that is extreme in two genes is enough for a Gaussian score to join them.
    """
    heavy = np.flatnonzero(_core.normality(genes.values, genes.observed)[0])
    if not len(heavy):
        return genes, 0
    values, indices = genes.values.copy(order="F"), genes.indices[heavy]
    values[:, heavy] = null.changed(ranked=frozenset(null.study.genes.index[indices])).expression(indices).values
    return replace(genes, values=values), len(heavy)
