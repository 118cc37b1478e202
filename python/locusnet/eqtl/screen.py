"""The fit's pass over all pairs. What it lets through is kept with the study, and spares a later scan its own."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import block_bytes
from locusnet.model.folds import pivot_order
from locusnet.model.null import Columns, NullModel
from locusnet.runtime import Job
from locusnet.study.study import memo_of


@dataclass(frozen=True, eq=False)
class Screened:
    """The pairs whose |r| on all samples reaches `threshold`, with missing values filled in. They ascend by gene."""

    threshold: float
    gene: Indices
    """Indices among the screened genes."""
    variant: Indices
    r: Floats
    constant: Indices
    incomplete: Indices
    """The variants that have missing calls."""
    digest: bytes
    """The genes are known by their values, since some callers screen ranks or imputed values in their place."""

    def reaching(self, min_r: float) -> tuple[Indices, Indices]:
        """The genes and variants of the pairs that may reach this |r|, and have no missing calls."""
        chosen = (np.abs(self.r) >= min_r * (1 - 1e-9)) & ~np.isin(self.variant, self.incomplete)
        return self.gene[chosen], self.variant[chosen]


def in_pivot_order(null: NullModel, genes: Columns, folds: Indices) -> tuple[NullModel, Columns, Indices]:
    if np.array_equal(order := pivot_order(null), np.arange(null.n)):
        return null, genes, folds
    return null.reordered(order), replace(genes, values=np.asfortranarray(genes.values[order])), folds[order]


def screen(
    null: NullModel, genes: Columns, folds: Indices, threshold: float, constant: Mask
) -> tuple[list[Indices], list[Indices]]:
    """For each gene, the variants that pass on all samples or in any fold, and those that pass on all samples.

    The fit decides which fold may use them. There may be no `folds`. Flags in `constant` the variants that do not vary.
    """
    gene, variant, r, flat, incomplete = _passing_pairs(null, genes, folds, threshold)
    on_all, digest = np.abs(r) >= threshold, _digest(null, genes.values)
    constant[flat] = True
    _kept(null)[:] = [Screened(threshold, gene[on_all], variant[on_all], r[on_all], flat, incomplete, digest)]
    return _by_gene(gene, variant, len(genes)), _by_gene(gene[on_all], variant[on_all], len(genes))


def screen_again(null: NullModel, genes: Columns, folds: Indices, threshold: float) -> list[Indices]:
    """The first lists of `screen`, for some of its genes. What it kept stays."""
    gene, variant, *_ = _passing_pairs(null, genes, folds, threshold)
    return _by_gene(gene, variant, len(genes))


def _passing_pairs(null: NullModel, genes: Columns, folds: Indices, threshold: float) -> tuple[NDArray[Any], ...]:
    """Their genes, variants and r, ascending by gene. Then the constant variants, and those with missing calls."""
    if len(folds):
        null, genes, folds = in_pivot_order(null, genes, folds)
    pieces = list(null.pieces(np.arange(len(null.study.variants)), len(genes)))

    def screen_block(block: int, job: Job) -> tuple[NDArray[np.int32], Indices, Floats, Indices, Indices]:
        loaded = null.on(job).variants(piece := pieces[block])
        run = job.run("Screening variants")
        gene, column, r = _core.screen_columns(loaded.values, genes.values, folds, threshold, run, null.basis)
        return gene, piece[column], r, piece[loaded.scale == 0], piece[loaded.observed < null.n]

    held = block_bytes(null, [(genes.indices, pieces[0])])
    blocks = null.job.spread("Screening variants", screen_block, len(pieces), bytes_each=held, keys=pieces)
    gene, variant, r, flat, incomplete = map(np.concatenate, zip(*blocks, strict=True))
    order = np.argsort(gene, kind="stable")
    return gene[order].astype(np.intp), variant[order], r[order], flat, incomplete


def _by_gene(gene: Indices, variant: Indices, genes: int) -> list[Indices]:
    return np.split(variant, np.searchsorted(gene, np.arange(1, genes)))


def earlier_screen(null: NullModel, genes: Indices, min_r: float) -> Screened | None:
    """One of these genes under this null model that let through every pair with so large an |r|.

    On its complete cases, a pair may pass that did not with its missing values filled in. So the genes must have none.
    """
    for kept in _kept(null):
        if kept.threshold < min_r * (1 - 1e-9):
            adjusted = null.adjust_genes(genes)
            return kept if not adjusted.missing.any() and kept.digest == _digest(null, adjusted.values) else None
    return None


def _digest(null: NullModel, genes: Floats) -> bytes:
    return _core.digest_columns(np.asfortranarray(genes), False, null.job.run()).tobytes()


def _kept(null: NullModel) -> list[Screened]:
    """The last screen under this null model, if there was one."""
    if null.kinship is not None:
        return []
    parts = null.study.genotypes, null.study.covariates, null.fixed, null.weights, null.rows.tobytes()
    return memo_of(null.study).get("screen", parts, list[Screened])
