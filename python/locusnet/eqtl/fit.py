"""fit_eqtls: each gene's eQTLs, jointly."""

from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Client, Indices, Labels
from locusnet.arguments import require_choice, require_share
from locusnet.eqtl.cis import NO_CIS, describe_pairs, with_gene_positions
from locusnet.eqtl.lasso import FirstStage, fit_first_stage
from locusnet.eqtl.matching import codes_in
from locusnet.eqtl.model import EqtlModel
from locusnet.eqtl.stored import TYPES
from locusnet.errors import InputError
from locusnet.io.stored import typed
from locusnet.model.folds import deal_folds
from locusnet.model.null import Columns, NullModel, by_name, left_out
from locusnet.model.relatives import by_heritability, related_null, with_heritability
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike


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
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> EqtlModel:
    """Fit each gene on the variants by a cross-validated lasso, then keep the eQTLs that pass the extended BIC.

    The lasso minimises ``|y - G b|^2 / 2n + penalty |b|_1`` on standardised genotypes, free of the covariates.

    candidates: "all", "cis" (within `window` of the gene) or "screened" (cis, and any other variant that reaches
        `screen_p` alone; the screen is redone in each fold). "auto" is "all" up to 20,000 variants, then "screened".
    penalty: "lasso", "elastic_net" (with `l1_ratio`, default 0.5), "mcp" or "scad".
    folds: their number, or each sample's fold, or the trait that holds it.
    families: each sample's family, or the trait that holds it. A family is never split between folds.
    kinship: for related samples, whatever `read_kinship` takes or returns, or "genotypes". Each gene is then fitted
        by generalised least squares at its own heritability.
    seed, threads: the random seed, and how many cores to use (by default, all that the process may).
    client: a `dask.distributed.Client`, whose workers then take the blocks of genes.
    """
    require_choice(penalty, "penalty", "lasso", "elastic_net", "mcp", "scad")
    solver: dict[str, Any] = {"shape": getattr(_core.Shape, penalty, _core.Shape.lasso)}
    if penalty == "elastic_net":
        solver["l1_ratio"] = 0.5 if l1_ratio is None else require_share(l1_ratio, "l1_ratio")
    elif l1_ratio is not None:
        raise InputError("l1_ratio applies only to penalty='elastic_net'.")
    with Job(threads, client) as job:
        null, notes = related_null(study, kinship, job)
        null.require("genotypes", "expression")
        genes, table = null.genes()
        labels, parts, said = deal_folds(null, folds, families, seed), [], []
        for _, white, own in by_heritability(null, genes):
            stage = fit_first_stage(
                white, own, labels, candidates=candidates, window=window, screen_p=screen_p, **solver
            )
            parts.append((_summary(own, table.index, stage), *_in_units(white, own, stage)))
            said += stage.notes
        fitted, weights, effects = (pd.concat(tables) for tables in zip(*parts, strict=True))
        untested = fitted.index[(fitted.pop("cis") == 0) & (candidates == "cis")]
        summary = with_heritability(table.join(fitted.drop(untested)).fillna({"eqtls": 0}), null, genes)
        summary.loc[untested, "status"] = NO_CIS
        return EqtlModel(
            effects=_by_gene(effects),
            weights=_by_gene(weights),
            genes=typed(with_gene_positions(summary, null.study).reset_index(), TYPES).set_index("gene"),
            position_unit=study.position_unit,
            codes=codes_in(null.study, np.unique(study.variants.index.get_indexer(pd.Index(weights["variant"])))),
            n=null.n,
            notes=(*notes, *left_out(summary), *dict.fromkeys(said)),
        )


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
    used = np.unique(stage.lasso["variant"].to_numpy())
    mean, scale, spread = np.empty((3, len(used)))
    for piece in null.pieces(np.arange(len(used))):
        block = null.variants(used[piece])
        mean[piece], scale[piece] = block.mean, block.scale
        spread[piece] = null.whitened(0).variants(used[piece]).scale if null.whitens else block.scale

    def table(terms: pd.DataFrame) -> pd.DataFrame:
        gene, at = terms["gene"].to_numpy(), np.searchsorted(used, terms["variant"])
        # Filled-in values shrink every coefficient by their share.
        units = genes.scale[gene] / scale[at] * null.n / genes.observed[gene]
        pairs = pd.DataFrame(
            {"gene": genes.indices[gene], "variant": terms["variant"], "effect": terms["coef"] * units}
        )
        if "se" in terms:
            pairs["se"] = terms["se"] * units
            pairs = pairs if null.whitens else _refit_incomplete(null, genes, gene, pairs)
            pairs["n"] = genes.observed[gene]
        return describe_pairs(null.study, stage.windows, pairs).assign(mean_count=mean[at], sd_count=spread[at])

    return table(stage.lasso), table(stage.refit).assign(tied_with=_tied_names(null.study, stage))


def _refit_incomplete(null: NullModel, genes: Columns, indices: Indices, pairs: pd.DataFrame) -> pd.DataFrame:
    """Genes with missing values, refitted on the samples that they have. `indices` ascend."""
    estimates = pairs[["effect", "se"]].to_numpy(copy=True)
    for index in np.unique(indices[genes.observed[indices] < null.n]):
        rows = np.arange(*np.searchsorted(indices, [index, index + 1]))
        variants = null.variants(pairs["variant"].to_numpy()[rows])
        y = null.study.expression.iloc[:, genes.indices[index]].to_numpy()[null.rows]
        seen = ~np.isnan(y)
        data = np.column_stack([y - genes.mean[index], null.basis, variants.values])[seen]
        terms = np.arange(1, data.shape[1])
        coef, se, _, _ = _core.regress(np.asfortranarray(data), [0], [0, len(terms)], terms, 0, False, null.job.run())
        refit = np.column_stack([coef, se])[-len(rows) :] / variants.scale[:, None]
        if np.isfinite(refit).all():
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
