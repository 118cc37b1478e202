"""A false discovery rate across genes for the reported eQTLs. The extended BIC limits errors only within a gene."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import is_cis
from locusnet.eqtl.lasso import FirstStage
from locusnet.eqtl.missing import on_own_samples
from locusnet.eqtl.significance import log10_p_of_pairs
from locusnet.model.linear import products
from locusnet.model.null import Columns, NullModel
from locusnet.statistics import q_values

_GENES_AT_ONCE = 1000


def term_p_values(null: NullModel, genes: Columns, stage: FirstStage) -> pd.DataFrame:
    """For each term of the refit: its gene, whether it is cis, and its p-value times the candidates of its kind.

    A gene's terms are dropped in turn, the weakest first, and each is tested beside those that are left.
    `turn` is that order. So two linked variants that hide each other's evidence are not both lost.
    """
    gene, variant = stage.refit["gene"].to_numpy(dtype=np.intp), stage.refit["variant"].to_numpy(dtype=np.intp)
    t, df, turn = np.zeros(len(gene)), np.ones(len(gene), dtype=np.intp), np.zeros(len(gene), dtype=np.intp)

    def drop_in_turn(terms: Indices, data: Floats, response: Indices, column: Indices, taken: int) -> None:
        left = np.arange(len(terms))
        while len(left):
            coef, se, own_df = _regress(null, data, response[left], column[left], taken)
            sizes = np.nan_to_num(np.abs(coef / se), posinf=1e150)
            order = np.lexsort((sizes.round(7), response[left]))
            weakest = order[np.unique(response[left][order], return_index=True)[1]]
            t[terms[left[weakest]]], df[terms[left[weakest]]] = sizes[weakest], own_df[weakest]
            left = np.delete(left, weakest)
            turn[terms[left]] += 1

    whole = np.flatnonzero(genes.observed[gene] == null.n)
    for terms, data, response, column in _equations(null, genes.values, gene[whole], variant[whole]):
        drop_in_turn(whole[terms], data, response, column, null.covariates + 1)
    for terms, y, x, own_df in on_own_samples(null, genes.indices[gene], variant):
        column = np.arange(len(terms))
        drop_in_turn(terms, np.asfortranarray(np.c_[y, x]), 0 * column, 1 + column, null.n - own_df)
    p = 10 ** log10_p_of_pairs(null, genes.indices[gene], variant, t, df)
    cis = is_cis(stage.windows, genes.indices[gene], variant) if stage.windows else np.zeros(len(gene), dtype=bool)
    near = stage.genes["cis"].to_numpy()[gene]
    rivals = np.maximum(np.where(cis, near, len(null.distinct) - near), 1)
    return pd.DataFrame({"gene": genes.indices[gene], "cis": cis, "p": p * rivals, "turn": turn})


def passing_terms(terms: pd.DataFrame, genes: int, both_kinds: bool, fdr: float) -> Mask:
    """Benjamini-Hochberg over the genes. A gene's further terms must reach the level that it sets for their first."""
    p = terms["p"]
    if both_kinds:  # A gene's error rate is shared between cis and trans as their findings are.
        cis_share = np.clip((terms["cis"].sum() + 1) / (len(terms) + 2), 0.2, 0.8)
        p = p / np.where(terms["cis"], cis_share, 1 - cis_share)
    # A term that passes keeps those that would be dropped after it.
    order = np.argsort(terms["turn"].to_numpy(), kind="stable")
    p = p.iloc[order].groupby(terms["gene"].to_numpy()[order]).cummin().iloc[np.argsort(order)]
    found = int((q_values(p.groupby(terms["gene"].to_numpy()).min(), genes) <= fdr).sum())
    return np.asarray(p <= fdr * found / genes)


def with_terms(null: NullModel, genes: Columns, stage: FirstStage, kept: Mask) -> tuple[Columns, FirstStage]:
    """The genes' own values, and the fit on the scale of those with only the `kept` terms.

    The eQTLs of a ranked gene are estimated again on its values. Its weights follow the slope of those on the ranks.
    """
    ranked = null.is_ranked(genes.indices)
    values = null.changed(ranked=frozenset()).expression(genes.indices) if ranked.any() else genes
    changed = ranked | np.isin(np.arange(len(genes)), stage.refit["gene"][~kept])
    refit = stage.refit[kept].reset_index(drop=True)
    gene, variant = refit["gene"].to_numpy(dtype=np.intp), refit["variant"].to_numpy(dtype=np.intp)
    estimates, r2 = refit[["coef", "se"]].to_numpy(dtype=float, copy=True), stage.genes["r2"].to_numpy(copy=True)
    r2[changed], again = 0, np.flatnonzero(changed[gene])
    for terms, data, response, column in _equations(null, values.values, gene[again], variant[again]):
        coef, se, _ = _regress(null, data, response, column, null.covariates + 1)
        estimates[again[terms]] = np.column_stack([coef, se])
        np.add.at(r2, gene[again[terms]], coef * products(data[:, response], data[:, column]) / null.n)
    slopes = np.where(ranked, products(values.values, genes.values) / null.n, 1)
    return values, replace(
        stage,
        lasso=stage.lasso.assign(coef=stage.lasso["coef"] * slopes[stage.lasso["gene"].to_numpy(dtype=np.intp)]),
        refit=refit.assign(coef=estimates[:, 0], se=estimates[:, 1]),
        genes=stage.genes.assign(r2=r2),
        ties=[stage.ties[term] for term in np.flatnonzero(kept)],
    )


def _equations(
    null: NullModel, genes: Floats, gene: Indices, variant: Indices
) -> Iterator[tuple[Indices, Floats, Indices, Indices]]:
    """For some genes at a time: their terms, their columns beside their variants', and each term's two columns."""
    fitted = np.unique(gene)
    for start in range(0, len(fitted), _GENES_AT_ONCE):
        own = fitted[start : start + _GENES_AT_ONCE]
        terms = np.flatnonzero((gene >= own[0]) & (gene <= own[-1]))
        used, column = np.unique(variant[terms], return_inverse=True)
        data = np.asfortranarray(np.hstack([genes[:, own], null.variants(used).values]))
        yield terms, data, np.searchsorted(own, gene[terms]), len(own) + column


def _regress(
    null: NullModel, data: Floats, response: Indices, column: Indices, taken: int
) -> tuple[Floats, Floats, Indices]:
    """Each term's coefficient, se and degrees of freedom, of which `taken` are gone already. `response` ascends."""
    responses, starts, equation = np.unique(response, return_index=True, return_inverse=True)
    bounds = np.append(starts, len(column))
    coef, se, _, df = _core.regress(data, responses, bounds, column, taken, False, null.job.run())
    return coef, se, np.maximum(df[equation], 1).astype(np.intp)
