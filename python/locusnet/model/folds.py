"""Dealing samples to folds, in an order that does not depend on how the input was sorted."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Labels
from locusnet.arguments import require_count
from locusnet.errors import InputError, examples
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.null import Columns, NullModel
from locusnet.runtime import random_stream
from locusnet.study import Study


@dataclass(frozen=True, eq=False)
class ErrorContrasts:
    """Adjusting for k covariates ties n rows together, so that a fit to most of them seems to predict the rest.

    A rotation leaves n - k rows that behave as samples with no covariates. Folds and subsamples must be of those.
    """

    order: Indices
    """Of rows with equal covariates, the earliest in this order are given up."""
    basis: Floats
    """With its rows in that order."""

    @classmethod
    def of(cls, null: NullModel, order: Indices | None = None) -> "ErrorContrasts":
        order = pivot_order(null) if order is None else order
        return cls(order, np.asfortranarray(null.basis[order]))

    @cached_property
    def kept(self) -> Indices:
        """The row that each stays close to."""
        return self.order[_core.error_contrasts(self.basis[:, :1], self.basis)[1]]

    def rotate(self, adjusted: Floats) -> Floats:
        """Of one column or several. Their products keep their means."""
        rotated = _core.error_contrasts(adjusted.reshape(len(adjusted), -1)[self.order], self.basis)[0]
        return rotated if adjusted.ndim == 2 else rotated[:, 0]

    def folds(self, labels: Indices) -> Indices:
        return np.unique(labels[self.kept], return_inverse=True)[1]


def deal_folds(null: NullModel, folds: int | Labels, families: Labels | None, seed: int) -> Indices:
    """Each row's fold: `folds` is their number or each sample's label, and `families` keeps relatives together.

    Without either, the null model's own families stay together.
    """
    labels = _deal(null, folds, families, seed)
    if null.n - null.covariates - np.bincount(ErrorContrasts.of(null).folds(labels)).max() < 3:
        raise InputError(
            f"One fold leaves too few samples to train on, beyond the {null.covariates} covariate columns. "
            "Use more folds of a like size, or fewer covariates."
        )
    return labels


def _deal(null: NullModel, folds: int | Labels, families: Labels | None, seed: int) -> Indices:
    stream = random_stream(seed)
    if isinstance(folds, str) or pd.api.types.is_list_like(folds):
        if families is not None:
            raise InputError("Give the folds themselves or families, not both.")
        labels = _codes(null, cast("Labels", folds), "folds")
        if not 2 <= labels.max() + 1 <= 100 or null.n - np.bincount(labels).max() < 3:
            raise InputError("folds must have 2 to 100 labels, and each must leave 3 samples to train on.")
        return labels
    count = min(require_count(folds, "folds", 2), null.n)
    order = drawing_order(null)
    if families is None:
        found = None if null.families is None else pd.factorize(null.families[null.rows[order]])[0]
        return random_folds(null.n, count, stream, found)[np.argsort(order)]
    groups = _codes(null.reordered(order), families, "families")[np.argsort(order)]
    if null.n - np.bincount(groups).max() < 3:
        raise InputError("Nearly all samples are of one family, so none can be held out. Leave families out.")
    return random_folds(null.n, count, stream, groups)


def random_folds(rows: int, count: int, stream: np.random.Generator, families: Indices | None = None) -> Indices:
    """Each row's fold, with any `families` (numbered from 0) whole, and the folds as even as that allows."""
    if families is None:
        families, order = np.arange(rows), np.argsort(stream.permutation(rows))
    else:
        order = stream.permutation(families.max() + 1)
    return _core.deal_families(families, count, order).astype(np.intp)


def subsample(rows: Indices, share: float, seed: int, task: int) -> Indices:
    """A `share` of the rows, without repeats. `rows` must be in an order that the input's own does not affect."""
    return random_stream(seed, task + 1).choice(rows, round(share * len(rows)), replace=False)


def sample_labels(study: Study, labels: Labels, name: str) -> pd.Series:
    """A label for each sample, from a trait or covariate name, a Series by sample ID, or a sequence in study order."""
    if isinstance(labels, str):
        return study.column(labels)
    if isinstance(labels, pd.Series):
        by_id = labels.set_axis(labels.index.astype(str))
        if not by_id.index.is_unique or not by_id.index.isin(study.samples).any():
            found, wanted = examples(by_id.index), examples(study.samples)
            raise InputError(f"{name} must be indexed by unique sample IDs, such as {wanted}; it has {found}.")
        return by_id.reindex(study.samples)
    if np.shape(labels := np.asarray(labels, dtype=object)) != (len(study.samples),):
        raise InputError(
            f"{name} has shape {np.shape(labels)}. Give one label for each of {len(study.samples)} samples."
        )
    return pd.Series(list(labels), index=study.samples)


def drawing_order(null: NullModel) -> Indices:
    """The indices of the rows in the order in which they are dealt to folds or permuted.

    That is by name. Samples without names are known only by their index, so their data order them instead.
    """
    study, indices = null.study, np.arange(null.n)
    if not study.samples.isin(np.arange(len(study.samples)).astype(str)).all():
        return indices
    # Genotypes come first, so that a gene's folds do not depend on which other genes there are.
    signatures, null = np.zeros(null.n), null.unweighted()
    if len(study.variants) <= 2 * BLOCK_CELLS // null.n:
        signatures = _row_signatures(null.variants(np.arange(len(study.variants))).values, null.job.run())
    if len(np.unique(signatures)) == null.n:
        return np.argsort(signatures)
    tie_breaks = _row_signatures(null.adjust(study.all_expression.to_numpy()).values, null.job.run())
    return np.lexsort((tie_breaks, signatures))


def pivot_order(null: NullModel) -> Indices:
    """The order of rows that a kernel must see if it frees them of covariates, since it breaks ties by index."""
    return drawing_order(null) if null.covariates else np.arange(null.n)


def rows_by_data(genes: Columns) -> Indices:
    """The rows in an order that their values fix, so that random draws meet the same samples however they are named."""
    return np.argsort(np.einsum("ij,ij->i", genes.values, genes.values).round(6), kind="stable")


def _codes(null: NullModel, labels: Labels, name: str) -> Indices:
    """Codes from 0 for the rows' labels; see `sample_labels`."""
    values = sample_labels(null.study, labels, name).iloc[null.rows]
    if values.isna().any():
        raise InputError(f"{name} has no value for {examples(values.index[values.isna()])}. Give one for each.")
    return pd.factorize(values)[0]


def _row_signatures(standardised: Floats, run: _core.Run) -> Floats:
    """A number for each row that stays the same when columns are shuffled, rescaled, negated or repeated."""
    first = _core.first_copies(standardised, 1e-10, run)
    sizes = np.abs(standardised[:, first == np.arange(len(first))])
    # Whole numbers add up exactly in any order. The odd factor keeps tidy values from falling on a half.
    sizes *= np.pi * 1e5
    signatures: Floats = np.rint(sizes, out=sizes).sum(axis=1)
    return signatures
