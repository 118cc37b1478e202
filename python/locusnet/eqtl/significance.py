"""From the estimates of gene-variant pairs to their tests, valid for genes of any distribution."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.eqtl.missing import tested_alone
from locusnet.model.null import NullModel
from locusnet.statistics import log10_p_of_t

_BEYOND_CHANCE = -30
"""Below this log10 p, it is the eQTL itself that makes the gene depart from normal, and t ranks the pair better."""


def log10_p_of_pairs(null: NullModel, gene: Indices, variant: Indices, t: Floats, df: Indices) -> Floats:
    """By the t distribution or, for a gene that is not normal even in ranks, by a saddlepoint if that gives more.

    There a few samples that carry a rare allele could carry the test. `gene` and `variant` are the study's indices.
    """
    log10_p = log10_p_of_t(t, df)
    if "ranks" in null.skipped or not len(gene):
        return log10_p
    used, column = np.unique(gene, return_inverse=True)
    genes = null.expression(used)
    share = np.array([null.normal_given_eqtl.get(name, 1.0) for name in null.study.genes.index[used]])
    doubtful = np.flatnonzero(_core.normality(genes.values, genes.observed)[1][column] & (np.abs(t) > 2))
    for variants, pairs, place in by_piece(null, variant, doubtful):
        z = t[pairs] * np.sqrt((df[pairs] + 1) / (df[pairs] + t[pairs] ** 2))
        calls = null.study.genotypes.read(variants)[null.rows]
        exact = _core.saddlepoint_log_p(calls, genes.values, place, column[pairs], z, null.job.run()) / np.log(10)
        exact = np.where(exact < _BEYOND_CHANCE, -np.inf, exact + np.log10(share[column[pairs]]))
        log10_p[pairs] = np.maximum(log10_p[pairs], exact)
    return log10_p


def with_tests(null: NullModel, pairs: pd.DataFrame) -> pd.DataFrame:
    """The kernel's table with t and log10_p in place of df, and with all effects in the expression's own units."""
    gene, variant = pairs["gene"].to_numpy(dtype=np.intp), pairs["variant"].to_numpy(dtype=np.intp)
    estimates = pairs[["effect", "se"]].to_numpy(dtype=float, copy=True)
    n, df = pairs["n"].to_numpy(), pairs["df"].to_numpy(copy=True)
    filled = np.flatnonzero(n == null.n)  # The others were tested on their complete cases.
    for own, found, own_df in tested_alone(null, gene[filled], variant[filled]):
        estimates[filled[own]], df[filled[own]] = found, own_df
    t = np.nan_to_num(estimates[:, 0] / estimates[:, 1], posinf=np.inf, neginf=-np.inf)
    log10_p = log10_p_of_pairs(null, gene, variant, t, df)

    used, column = np.unique(gene, return_inverse=True)
    if len(ranked := np.flatnonzero(null.is_ranked(used)[column])):
        on_values, unranked = np.unique(gene[ranked]), null.changed(ranked=frozenset())
        values = unranked.adjust_genes(on_values)
        for variants, own, place in by_piece(null, variant, ranked):
            calls, response = null.adjust_variants(variants), np.searchsorted(on_values, gene[own])
            again = _core.associate(calls, values, null.basis, place, response, null.job.run())
            estimates[own] = np.column_stack([again["effect"], again["se"]])
        filled = np.intersect1d(filled, ranked)
        for own, found, _ in tested_alone(unranked, gene[filled], variant[filled]):
            estimates[filled[own]] = found
    tested = {"gene": gene, "variant": variant, "effect": estimates[:, 0], "se": estimates[:, 1]}
    tested |= {"t": t, "log10_p": log10_p, "n": n}
    if null.whitens or null.kinship is not None:
        tested["n"] = _complete_cases(null, gene, variant)
    return pd.DataFrame(tested | {name: pairs[name].to_numpy() for name in pairs if name not in {*tested, "df"}})


def _complete_cases(null: NullModel, gene: Indices, variant: Indices) -> Indices:
    """How many samples have both the gene and the call. Whitening fills in the others, so the kernel cannot tell."""
    used, column = np.unique(gene, return_inverse=True)
    n = null.observed(used)[column]
    for variants, pairs, place in by_piece(null, variant, np.arange(len(gene))):
        uncalled, has_gaps = np.isnan(null.study.genotypes.read(variants))[null.rows], n[pairs] < null.n
        n[pairs] -= uncalled.sum(axis=0)[place]
        for row in np.flatnonzero(uncalled.any(axis=1)) if has_gaps.any() else ():
            lacking = pairs[has_gaps][uncalled[row, place[has_gaps]]]
            n[lacking] += np.isnan(null.study.expression.to_numpy()[null.rows[row], gene[lacking]])
    return n


def by_piece(null: NullModel, variant: Indices, pairs: Indices) -> list[tuple[Indices, Indices, Indices]]:
    """The variants of these pairs in pieces; each with its pairs, and their variants' indices in the piece."""
    pairs = pairs[np.argsort(variant[pairs], kind="stable")]
    pieces = []
    for variants in null.pieces(np.unique(variant[pairs])):
        own = pairs[slice(*np.searchsorted(variant[pairs], [variants[0], variants[-1] + 1]))]
        pieces.append((variants, own, np.searchsorted(variants, variant[own])))
    return pieces
