"""The variants that the joint search may take as parents."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Indices
from locusnet.eqtl.lasso import MOST_UNSCREENED, FirstStage, fit_first_stage
from locusnet.eqtl.model import EqtlModel, EqtlsLike
from locusnet.errors import InputError, examples
from locusnet.model.folds import deal_folds
from locusnet.model.null import Columns, Design
from locusnet.model.size import variant_room
from locusnet.model.structure import Settings
from locusnet.study import Study


def first_stage(design: Design, genes: Columns, settings: Settings) -> FirstStage:
    folds = deal_folds(design, 10, None, settings.seed)
    return fit_first_stage(design, genes, folds, candidates=settings.candidates, window=settings.window)


def given_terms(study: Study, eqtls: EqtlsLike) -> pd.DataFrame:
    """A fitted first stage as gene and variant (the study's column numbers), strict, and size (NaN if unknown)."""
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
    design: Design, genes: Columns, cis: list[Indices], settings: Settings
) -> tuple[Columns, Indices, int, list[str]]:
    """The variants that may be parents, each one's first copy, and (if they are a selection) out of how many."""
    m, room = len(design.study.variants), variant_room(len(genes))
    allowed = np.full(m, settings.candidates != "cis")
    for window in cis if settings.candidates == "cis" else []:
        allowed[window] = True
    if allowed.sum() <= max(room, MOST_UNSCREENED):
        variants, first = _load(design, np.flatnonzero(allowed))
        if len(np.unique(first)) <= room:
            return variants, first, 0, []
        del variants

    if (terms := settings.eqtls) is None:
        stage = first_stage(design, genes, settings)
        terms = pd.concat([stage.strict.assign(strict=True), stage.lasso.assign(strict=False)])
        terms, notes = terms.assign(size=terms["coef"].abs()), stage.notes
    else:
        place = pd.Index(genes.numbers).get_indexer(pd.Index(terms["gene"]))
        terms = terms.assign(gene=place, size=terms["size"] / genes.scale[place])
        terms, notes = terms[(place >= 0) & allowed[terms["variant"]]], []
    ordered = design.in_map_order(np.unique(terms["variant"].to_numpy()))
    if terms["size"].isna().any():
        which = "were given as eQTLs"
    else:
        which = "weigh most in the per-gene lasso"
        rank = pd.Index(ordered).get_indexer(pd.Index(terms["variant"]))
        best = np.lexsort((rank, -terms["size"].to_numpy().round(9), ~terms["strict"].to_numpy()))
        ordered = ordered[pd.unique(rank[best])[:room]]
    note = f"The search saw the {len(ordered):,} of {m:,} variants that {which}."
    return *_load(design, ordered), m, [*notes, note]


def _load(design: Design, numbers: Indices) -> tuple[Columns, Indices]:
    variants = design.variants(design.in_map_order(numbers))
    return variants, np.asarray(_core.first_copies(variants.values, 1e-8, design.job.run()), dtype=np.intp)
