"""The variants that the joint search may take as parents."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Indices
from locusnet.eqtl.lasso import MOST_UNSCREENED, PATIENCE, FirstStage, fit_first_stage
from locusnet.eqtl.model import EqtlModel, EqtlsLike
from locusnet.errors import InputError, examples
from locusnet.model.folds import deal_folds
from locusnet.model.null import Columns, NullModel
from locusnet.model.size import variant_capacity
from locusnet.model.structure import SearchOptions
from locusnet.study import Study


def first_stage(null: NullModel, genes: Columns, options: SearchOptions) -> FirstStage:
    folds = deal_folds(null, 10, None, options.seed)
    return fit_first_stage(null, genes, folds, candidates=options.candidates, window=options.window, patience=PATIENCE)


def given_terms(study: Study, eqtls: EqtlsLike) -> pd.DataFrame:
    """A fitted first stage as gene and variant (the study's column indices), strict, and size (NaN if unknown)."""
    if isinstance(eqtls, EqtlModel):
        terms = pd.concat([eqtls.effects.assign(strict=True), eqtls.weights.assign(strict=False)], ignore_index=True)
        size, strict = (terms["effect"] * terms["sd_count"]).abs().to_numpy(dtype=float), terms["strict"].to_numpy()
    elif isinstance(eqtls, pd.DataFrame) and {"gene", "variant"} <= set(eqtls.columns):
        terms, size, strict = eqtls, np.full(len(eqtls), np.nan), np.ones(len(eqtls), dtype=bool)
    else:
        raise InputError("eqtls must be the result of fit_eqtls, or a table with the columns gene and variant.")
    gene = study.genes.index.get_indexer(pd.Index(terms["gene"].astype(str)))
    variant = study.variants.index.get_indexer(pd.Index(terms["variant"].astype(str)))
    named = eqtls.genes.index if isinstance(eqtls, EqtlModel) else pd.Index(terms["gene"].astype(str))
    if len(named) and not named.isin(study.genes.index).any():
        raise InputError(
            f"eqtls names none of the study's genes: it has {examples(named.unique())}, and the study has "
            f"{examples(study.genes.index)}. Use the same names in both."
        )
    if (unknown := (gene >= 0) & (variant < 0)).any():
        raise InputError(
            f"eqtls names variants that the study lacks: {examples(terms['variant'][unknown].unique())}. "
            "Pass the genotypes that it was fitted on."
        )
    return pd.DataFrame({"gene": gene, "variant": variant, "strict": strict, "size": size})[gene >= 0]


def variant_pool(
    null: NullModel, genes: Columns, cis: list[Indices], options: SearchOptions
) -> tuple[Columns, Indices, int, list[str]]:
    """The variants that may be parents, each one's first copy, and (if they are a selection) out of how many."""
    m, capacity = len(null.distinct), variant_capacity(len(genes))
    allowed = np.full(len(null.study.variants), options.candidates != "cis")
    for window in cis if options.candidates == "cis" else []:
        allowed[window] = True
    if len(null.distinct_among(np.flatnonzero(allowed))) <= max(capacity, MOST_UNSCREENED):
        variants, first = _load(null, np.flatnonzero(allowed))
        if len(np.unique(first)) <= capacity:
            return variants, first, 0, []
        del variants

    if (terms := options.eqtls) is None:
        stage = first_stage(null, genes, options)
        terms = pd.concat([stage.refit.assign(strict=True), stage.lasso.assign(strict=False)])
        terms, notes = terms.assign(size=terms["coef"].abs()), stage.notes
    else:
        index = pd.Index(genes.indices).get_indexer(pd.Index(terms["gene"]))
        terms = terms.assign(gene=index, size=terms["size"] / genes.scale[index])
        terms, notes = terms[(index >= 0) & allowed[terms["variant"]]], []
    ordered = null.in_map_order(np.unique(terms["variant"].to_numpy()))
    if terms["size"].isna().any():
        which = "were given as eQTLs"
    else:
        which = "have the largest coefficients in the per-gene lasso"
        rank = pd.Index(ordered).get_indexer(pd.Index(terms["variant"]))
        best = np.lexsort((rank, -terms["size"].to_numpy().round(9), ~terms["strict"].to_numpy()))
        ordered = ordered[pd.unique(rank[best])[:capacity]]
    note = f"The search used the {len(ordered):,} of {m:,} variants that {which}."
    return *_load(null, ordered), m, [*notes, note]


def _load(null: NullModel, indices: Indices) -> tuple[Columns, Indices]:
    variants = null.variants(null.in_map_order(indices))
    return variants, np.asarray(_core.first_copies(variants.values, 1e-8, null.job.run()), dtype=np.intp)
