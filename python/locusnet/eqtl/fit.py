"""fit_eqtls: each gene's eQTLs, jointly."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Client, Indices, Labels, Mask
from locusnet.arguments import require_choice, require_share
from locusnet.eqtl.cis import NO_CIS, describe_pairs, is_cis, with_gene_positions
from locusnet.eqtl.discoveries import passing_terms, term_p_values, with_terms
from locusnet.eqtl.lasso import CANDIDATES, PATIENCE, Allowed, FirstStage, choose_candidates, fit_allowed
from locusnet.eqtl.matching import codes_in
from locusnet.eqtl.missing import on_own_samples
from locusnet.eqtl.model import EqtlModel
from locusnet.eqtl.rare import with_eqtl_ranks
from locusnet.eqtl.stored import TYPES
from locusnet.eqtl.trans import without_chance_trans
from locusnet.errors import InputError, counted
from locusnet.io.stored import typed
from locusnet.model.adjustments import is_plain
from locusnet.model.decide import null_model
from locusnet.model.folds import deal_folds
from locusnet.model.mixed import by_strongest_locus, with_heritability
from locusnet.model.null import NONE, Columns, NullModel, by_name, left_out, require_parts
from locusnet.model.ranks import ranks_note
from locusnet.model.windows import cis_windows
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike

_FDR = 0.05
_Fit = tuple[NullModel, Columns, FirstStage]
"""Some genes that share a null model, and their fits."""


def fit_eqtls(
    study: Study,
    *,
    candidates: str = "auto",
    window: float | None = None,
    screen_p: float | None = None,
    penalty: str = "lasso",
    l1_ratio: float | None = None,
    folds: int | Labels = 10,
    families: Labels | None = None,
    kinship: KinshipLike | None = None,
    fdr: float | None = None,
    skip: str | Iterable[str] = (),
    preset: str = "default",
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> EqtlModel:
    """Fit each gene on the variants by a cross-validated lasso, and report the eQTLs that pass two tests.

    The lasso minimises ``|y - G b|^2 / 2n + penalty |b|_1`` on standardised genotypes, adjusted for the covariates. Its
    variants are then filtered by the extended BIC within each gene, and by a false discovery rate across genes.

    candidates: "all", "cis" (within `window` of the gene) or "screened" (cis, and any other variant that reaches
        `screen_p` when tested alone, which is repeated in each fold). "auto" is "all" up to 20,000 variants, and
        "screened" above that. With "auto" and positions, a gene that has no trans eQTL gets only cis `weights`.
    penalty: "lasso", "elastic_net" (with `l1_ratio`, default 0.5), "mcp" or "scad".
    folds: the number of cross-validation folds, or each sample's fold, or the name of the trait that holds it.
    families: each sample's family, or the trait that holds it. A family is never split between folds.
    kinship: a pedigree, a relationship matrix, or "genotypes" for a genomic relationship matrix (GRM). By default,
        relatedness and population structure are detected from the genotypes. With a kinship, each gene is fitted by
        generalised least squares at its own heritability.
    fdr: the false discovery rate among the genes with a reported eQTL. The default is 0.05, and 1 turns it off.
    skip: the adjustments to turn off: "kinship", "sex", "weights", "ranks", "duplicates", or "all".
    preset: "plain" is least squares on the study's covariates alone, with no false discovery rate unless one is given.
    seed, threads: the random seed, and how many cores to use (by default, all that are available).
    client: a `dask.distributed.Client`, whose workers then take the blocks of genes.
    """
    require_choice(penalty, "penalty", "lasso", "elastic_net", "mcp", "scad")
    solver: dict[str, Any] = {"shape": getattr(_core.Shape, penalty, _core.Shape.lasso)}
    if penalty == "elastic_net":
        solver["l1_ratio"] = 0.5 if l1_ratio is None else require_share(l1_ratio, "l1_ratio")
    elif l1_ratio is not None:
        raise InputError("l1_ratio applies only to penalty='elastic_net'.")
    plain = is_plain(preset, skip, kinship=kinship)
    if not plain:
        solver["patience"] = PATIENCE
    fdr = (1.0 if plain else _FDR) if fdr is None else require_share(fdr, "fdr")
    require_parts(study, "genotypes", "expression")
    with Job(threads, client) as job:
        null = null_model(study, job, kinship=kinship, skip="all" if plain else skip)
        genes, table = null.genes()
        cis_only, fits = require_choice(candidates, "candidates", *CANDIDATES) == "cis", list[_Fit]()
        null, genes = with_eqtl_ranks(null, genes, cis_windows(study, window) if cis_only else None)
        labels, constant = deal_folds(null, folds, families, seed), np.zeros(len(study.variants), dtype=bool)
        prefers_cis = candidates == "auto" and study.has_positions and not plain and screen_p is None
        # Few genes will need the folds' screens. Under a kinship, each of their many models would take a pass.
        folds_later = prefers_cis and null.kinship is None
        allowed, windows, said = choose_candidates(
            null, genes, NONE if folds_later else labels, candidates, window, screen_p, constant, own_h2=True
        )
        for indices, white in by_strongest_locus(null, genes, window, cis_only):
            own = genes if white is null else white.expression(genes.indices[indices])
            usable = allowed.take(indices)
            if prefers_cis:
                usable = without_chance_trans(white, own, labels, usable, lacks_folds=folds_later)
            fits.append((white, own, fit_allowed(white, own, labels, usable, windows, constant, **solver)))
        said += null.constant_note(constant)
        kept, parts = _reported(fits, fdr, cis_only), []
        clear = kept if fdr == _FDR or plain else _reported(fits, _FDR, cis_only)
        for (white, own, stage), own_kept, own_clear in zip(fits, kept, clear, strict=True):
            if prefers_cis and windows:
                stage = _with_cis_weights(white, own, stage, own_clear, labels, windows, solver)
            said += stage.notes
            values, stage = with_terms(white, own, stage, own_kept)
            parts.append((_summary(values, table.index, stage), *_in_units(white, values, stage)))
        if dropped := sum(int((~own_kept).sum()) for own_kept in kept):
            why = f"passed the extended BIC, but not a false discovery rate of {fdr:g} across genes"
            said.append(f"Left out {counted(dropped, 'eQTL')} that {why}.")
        fitted, weights, effects = (pd.concat(tables) for tables in zip(*parts, strict=True))
        untested = fitted.index[(fitted.pop("cis") == 0) & cis_only]
        summary = with_heritability(table.join(fitted.drop(untested)).fillna({"eqtls": 0}), null, genes)
        summary.loc[untested, "status"] = NO_CIS
        return EqtlModel(
            effects=_by_gene(effects),
            weights=_by_gene(weights),
            genes=typed(with_gene_positions(summary, null.study).reset_index(), TYPES).set_index("gene"),
            position_unit=study.position_unit,
            codes=codes_in(null.study, np.unique(study.variants.index.get_indexer(pd.Index(weights["variant"])))),
            n=null.n,
            notes=(*null.notes, *ranks_note(len(null.ranked)), *left_out(summary), *dict.fromkeys(said)),
        )


def _with_cis_weights(
    null: NullModel,
    genes: Columns,
    stage: FirstStage,
    clear: Mask,
    folds: Indices,
    windows: list[Indices],
    solver: dict[str, Any],
) -> FirstStage:
    """The genes with no trans eQTL among their `clear` terms get their weights from their cis variants alone.

    Among all the genome's variants, chance ones would crowd out their weak cis effects, and predict nothing.
    """
    owner = stage.refit["gene"].to_numpy()
    is_trans = clear & ~is_cis(windows, genes.indices[owner], stage.refit["variant"].to_numpy())
    has_both = (stage.genes["cis"] > 0) & stage.genes["trans"]
    if not len(near := np.setdiff1d(np.flatnonzero(has_both), owner[is_trans])):
        return stage
    allowed = Allowed([windows[gene] for gene in genes.indices[near]], [NONE] * len(near))
    cis = fit_allowed(
        null,
        genes.take(near),
        folds,
        allowed,
        windows,
        np.zeros(len(null.study.variants), bool),
        "Fitting cis weights",
        **solver,
    )
    lasso = pd.concat([stage.lasso[~stage.lasso["gene"].isin(near)], cis.lasso.assign(gene=near[cis.lasso["gene"]])])
    summary = stage.genes.copy()
    summary.update(cis.genes[["penalty", "cv_r2"]].set_axis(summary.index[near]))
    lasso = lasso.sort_values("gene", kind="stable", ignore_index=True)
    return replace(stage, lasso=lasso, genes=summary, notes=[*stage.notes, *cis.notes])


def _reported(fits: list[_Fit], fdr: float, cis_only: bool) -> list[Mask]:
    """For each fit, which of its terms pass."""
    if fdr == 1:
        return [np.ones(len(stage.refit), dtype=bool) for _, _, stage in fits]
    terms = [term_p_values(*fit) for fit in fits]
    has_cis = np.concatenate([stage.genes["cis"] for _, _, stage in fits]) > 0
    tested = max(int(has_cis.sum()), 1) if cis_only else len(has_cis)
    passing = passing_terms(pd.concat(terms, ignore_index=True), tested, bool(has_cis.any()) and not cis_only, fdr)
    return np.split(passing, np.cumsum(list(map(len, terms)))[:-1])


def _by_gene(terms: pd.DataFrame) -> pd.DataFrame:
    return typed(terms.iloc[by_name(pd.Index(terms["gene"]))].reset_index(drop=True), TYPES)


def _summary(genes: Columns, names: pd.Index, stage: FirstStage) -> pd.DataFrame:
    seen = genes.observed / len(genes.values)  # No variant explains the values that were filled in.
    return pd.DataFrame(
        {
            "eqtls": np.bincount(stage.refit["gene"], minlength=len(genes)),
            "r2": np.minimum(stage.genes["r2"] / seen, 1),
            "cv_r2": np.minimum(stage.genes["cv_r2"] / seen, 1),
            "penalty": stage.genes["penalty"] * genes.scale,
            "mean": genes.mean,
            "cis": stage.genes["cis"],
        }
    ).set_axis(names[genes.indices])


def _in_units(null: NullModel, genes: Columns, stage: FirstStage) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The weights and the effects, per counted allele and in the expression's units."""
    used = np.union1d(stage.lasso["variant"].to_numpy(), stage.refit["variant"].to_numpy())
    mean, scale, spread = np.empty((3, len(used)))
    for piece in null.pieces(np.arange(len(used))):
        block = null.variants(used[piece])
        mean[piece], scale[piece] = block.mean, block.scale
        spread[piece] = null.unweighted().variants(used[piece]).scale if null.whitens else block.scale

    def table(terms: pd.DataFrame) -> pd.DataFrame:
        gene, at = terms["gene"].to_numpy(), np.searchsorted(used, terms["variant"])
        # Filled-in values shrink every coefficient by about their share.
        units = genes.scale[gene] / scale[at] * null.n / genes.observed[gene]
        pairs = pd.DataFrame(
            {"gene": genes.indices[gene], "variant": terms["variant"], "effect": terms["coef"] * units}
        )
        if "se" in terms:
            pairs = _refit_incomplete(null.changed(ranked=frozenset()), pairs.assign(se=terms["se"] * units))
            pairs["n"] = genes.observed[gene]
        return describe_pairs(null.study, stage.windows, pairs).assign(mean_count=mean[at], sd_count=spread[at])

    return table(stage.lasso), table(stage.refit).assign(tied_with=_tied_names(null.study, stage))


def _refit_incomplete(null: NullModel, pairs: pd.DataFrame) -> pd.DataFrame:
    """Genes with missing values, refitted on the samples that they have."""
    estimates = pairs[["effect", "se"]].to_numpy(copy=True)
    for rows, y, x, df in on_own_samples(null, pairs["gene"].to_numpy(), pairs["variant"].to_numpy()):
        data, terms = np.asfortranarray(np.c_[y, x]), 1 + np.arange(len(rows))
        coef, se, _, _ = _core.regress(data, [0], [0, len(rows)], terms, null.n - df, False, null.job.run())
        if np.isfinite(refit := np.column_stack([coef, se])).all():
            estimates[rows] = refit
    return pairs.assign(effect=estimates[:, 0], se=estimates[:, 1])


def _tied_names(study: Study, stage: FirstStage) -> list[str]:
    """For each eQTL, the variants that cannot be told from it, with those that preparation merged into any of them."""
    names = study.variants.index.to_numpy()
    merged = study.variants["identical_to"].fillna("").to_numpy() if "identical_to" in study.variants else None
    return [
        ",".join([*names[others], *filter(None, () if merged is None else merged[[variant, *others]])])
        for variant, others in zip(stage.refit["variant"], stage.ties, strict=True)
    ]
