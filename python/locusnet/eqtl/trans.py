"""The default fit's trans candidates. Chance ones cost time and predict nothing, so most genes do without them."""

from dataclasses import replace

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.eqtl.lasso import Allowed
from locusnet.eqtl.screen import screen_again
from locusnet.eqtl.stepwise import Batch, fit_stepwise
from locusnet.model.linear import products
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.windows import among

_HELD_OUT_Z = 3
"""How far a fold's held-out samples can tell against a variant, but for about one in a thousand."""


def without_chance_trans(
    null: NullModel, genes: Columns, folds: Indices, allowed: Allowed, *, lacks_folds: bool
) -> Allowed:
    """Forward selection among the variants that passed the screen tells which trans candidates each gene needs.

    A gene with cis variants and no trans eQTL needs none. One whose trans eQTLs are all strong gets a stricter screen.
    If the screen `lacks_folds`, it is made again with them for the other genes.
    """
    if allowed.trans is None or allowed.screens is None or allowed.on_all_samples is None:
        return allowed
    usual = float(allowed.screens[0])
    strict, weakest = _implying(usual, folds), _weakest_trans_eqtls(null, genes, allowed.cis, allowed.on_all_samples)
    has_none = np.isnan(weakest) & np.array(list(map(len, allowed.cis)), dtype=bool)
    is_strict, trans = weakest >= strict, list(allowed.trans)
    for gene in np.flatnonzero(has_none | is_strict):
        trans[gene] = NONE if has_none[gene] else allowed.on_all_samples[gene]
    others = np.flatnonzero(~is_strict & np.array(list(map(len, trans)), dtype=bool))
    if lacks_folds and len(others):
        for gene, passing in zip(others, screen_again(null, genes.take(others), folds, usual), strict=True):
            trans[gene] = passing
    return replace(allowed, trans=trans, screens=np.where(is_strict, strict, usual))


def _implying(threshold: float, folds: Indices) -> float:
    """What passes this stricter screen in any fold also passes `threshold` on all samples, and so is known already."""
    held_out = np.bincount(folds).max() / len(folds)
    return float((threshold + _HELD_OUT_Z * np.sqrt(held_out / len(folds))) / np.sqrt(1 - held_out))


def _weakest_trans_eqtls(null: NullModel, genes: Columns, windows: list[Indices], passed: list[Indices]) -> Floats:
    """For each gene, the least |r| of the trans variants that forward selection takes; NaN if it takes none."""
    cis = [own[among(window, own)] for window, own in zip(windows, passed, strict=True)]
    plan = Batch.plan(null, genes, np.arange(len(genes)), Allowed(cis, passed), windows)
    unused = np.zeros(len(null.study.variants), dtype=bool)
    fits, _ = fit_stepwise(null.unweighted(), plan, null.unwhitened(genes.values), unused, "Finding trans eQTLs")
    chosen = [own[~among(window, own)] for window, (own, _) in zip(windows, fits, strict=True)]
    gene, variant = np.repeat(np.arange(len(genes)), list(map(len, chosen))), np.concatenate(chosen)
    weakest = np.full(len(genes), np.nan)
    for pairs in null.pieces(np.arange(len(gene))):
        r = products(null.variants(variant[pairs]).values, genes.values[:, gene[pairs]]) / null.n
        np.fmin.at(weakest, gene[pairs], np.abs(r))
    return weakest
