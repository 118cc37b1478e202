"""select_genes: which genes change a trait."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast, overload

import numpy as np
import pandas as pd

from locusnet._types import Client, Floats, Labels, PathLike
from locusnet.arguments import require_choice, require_count, require_flag, require_seed
from locusnet.effects.imputed import Imputed
from locusnet.effects.instruments import InstrumentSearch
from locusnet.effects.penalty import Links
from locusnet.effects.result import GeneEffects
from locusnet.effects.selector import Found, Selector
from locusnet.effects.tables import gene_table, notes_on
from locusnet.effects.varying import Exposure, fit_varying
from locusnet.eqtl import EqtlModel
from locusnet.errors import ConvergenceWarning, InputError, argument, caution, examples
from locusnet.finemap import CausalGenes
from locusnet.finemap.eqtls import Settings
from locusnet.finemap.panel import GwasLike, PanelLike
from locusnet.finemap.select import TissuesLike, genes_of_gwas
from locusnet.io.graphs import GraphLike
from locusnet.loci import trait_loci
from locusnet.model.adjustments import ADJUSTMENTS, skipped_by
from locusnet.model.decide import null_model
from locusnet.model.folds import deal_folds
from locusnet.model.kinship import MarkerKinship
from locusnet.model.null import Columns, NullModel, left_out, require_parts
from locusnet.runtime import Job
from locusnet.study import Study, match_graph
from locusnet.study.covariates import case_of
from locusnet.study.graphs import Aliases
from locusnet.study.kinship import KinshipLike

_LEAST_SAMPLES = 20


@overload
def select_genes(study: Study, trait: str, **options: Any) -> GeneEffects: ...
@overload
def select_genes(study: TissuesLike, trait: GwasLike | None = None, **options: Any) -> CausalGenes: ...
def select_genes(  # type: ignore[misc]
    study: TissuesLike,
    trait: str | GwasLike | None = None,
    *,
    gwas: GwasLike | None = None,
    ld: PanelLike | None = None,
    direct_eqtls: bool = True,
    hidden_factors: int | None = None,
    graph: GraphLike | None = None,
    by: str | None = None,
    aliases: Aliases | None = None,
    normalise_graph: bool = False,
    penalty: str = "lasso",
    resamples: int = 0,
    model: EqtlModel | PathLike | None = None,
    kinship: KinshipLike | None = None,
    skip: str | Iterable[str] = (),
    preset: str = "default",
    candidates: str = "auto",
    window: float | None = None,
    folds: int | Labels = 10,
    families: Labels | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> GeneEffects | CausalGenes:
    """Find the genes whose expression affects `trait`, by Mendelian randomisation.

    A gene's eQTLs are its instrumental variables, which protects the test against confounding. Each gene is adjusted
    for the trait's polygenic background, population structure, and variants that affect the trait directly, and is
    selected at q < 0.05. If no gene is selected, the result's `loci` has the trait's QTLs and their candidate genes. A
    trait with two values is coded 0 and 1, so its effects are risk differences.

    The trait is also fitted on the genes' standardised predicted expression Z, by minimising ``|y - Z b|^2 / 2n +
    lambda (l1_ratio |b|_1 + (1 - l1_ratio) / 2 sum over edges (b_k - sign b_t)^2)``.

    For a transcriptome-wide association study (TWAS), give GWAS summary statistics in place of the trait or as `gwas`,
    either as a file or as the table from `read_gwas`. Genes and direct variants are then fine-mapped together, and the
    result is a `CausalGenes`. `study` may then be stored weights (PredictDB, FUSION or an `EqtlModel`), or a dict with
    a study or weights for each tissue. The first three options below apply only to a GWAS, which also takes `graph`,
    `aliases`, `model`, `kinship`, `skip`, `window`, `seed`, `threads` and `client`.

    ld: the LD reference panel, which is genotypes of the GWAS's ancestry, as a Study or files. By default the study's
        own are used. PredictDB's covariances give each gene's z-score, but no posterior inclusion probability (PIP).
    direct_eqtls: whether an eQTL is more likely than other variants to affect the trait directly. False is cTWAS's
        assumption, which finds more genes, and more false ones.
    hidden_factors: as in `scan_eqtls`.
    graph: a graph that joins genes expected to have similar effects. It may be a learned network, a table with source
        and target, a networkx graph or a file. Its signs are used, and its weights are not.
    aliases: a mapping from the graph's gene names to the study's.
    by: a trait or covariate, such as age or sex, with which the effects may vary. The result is then a
        `VaryingEffects`, with `curves` and a test of whether each effect is constant.
    normalise_graph: divide each b by the square root of its gene's degree in the graph penalty, which suits hubs.
    penalty: "lasso", or "mcp" or "scad" in place of |b|_1.
    resamples: the number of subsamples, each of 80% of the samples, on which to repeat both stages for each gene's
        `stability`. 100 is usual.
    model: an `EqtlModel` fitted on other samples, or the path where one was saved. The study then needs no expression.
    kinship: a pedigree, a relationship matrix, or "genotypes" for a genomic relationship matrix (GRM). By default,
        relatedness and population structure are detected from the genotypes. They are used in choosing the instruments
        and the folds, and for the trait's polygenic background.
    skip: the adjustments to turn off: "kinship", "sex", "duplicates", or "all".
    preset: "paper" is the method of Gao (2015), which selects confounded genes and has no tests.
    candidates, window: which variants may be instruments, as in `fit_eqtls`. "auto" is "cis" if positions are known.
    folds, families: the cross-validation folds, as in `fit_eqtls`.
    client: a `dask.distributed.Client`, whose workers then run the subsamples.
    """
    require_choice(preset, "preset", "default", "paper")
    require_choice(penalty, "penalty", "lasso", "mcp", "scad")
    resamples = require_count(resamples, "resamples", 0, 100_000)
    normalise_graph = require_flag(normalise_graph, "normalise_graph")
    if graph is None and (aliases is not None or normalise_graph):
        what = "normalise_graph" if normalise_graph else "aliases"
        raise InputError(f"{argument(what)} is for a graph. Give {argument('graph')} too, or leave it out.")
    if gwas is not None or _is_gwas(study, trait):
        if gwas is not None and trait is not None:
            raise InputError("Give a trait or its GWAS, not both.")
        idle = {
            "by": by is not None,
            "normalise_graph": normalise_graph,
            "penalty": penalty != "lasso",
            "resamples": resamples,
            "preset": preset != "default",
            "candidates": candidates not in ("auto", "cis"),
            "families": families is not None,
            "folds": not isinstance(folds, int) or folds != 10,
        }
        _refuse(idle, "a measured trait, not to a GWAS")
        if model is not None:
            study, ld = model, cast(Study, study) if ld is None else ld
        settings, direct = Settings(window, kinship, hidden_factors, skip), require_flag(direct_eqtls, "direct_eqtls")
        with Job(threads, client) as job:
            given = cast(GwasLike, trait) if gwas is None else gwas
            return genes_of_gwas(study, given, ld, graph, aliases, direct, settings, require_seed(seed), job)
    idle = {
        "ld": ld is not None,
        "direct_eqtls": direct_eqtls is not True,
        "hidden_factors": hidden_factors is not None,
    }
    if trait is None and not isinstance(study, Study):
        raise InputError(
            f"Tissues and stored weights are for a GWAS. Give its summary statistics as {argument('gwas')}."
        )
    _refuse(idle, "a GWAS, not to a measured trait")
    study, trait = cast(Study, study), cast(str, trait)
    if model is not None and (window is not None or (resamples and preset == "paper")):
        what = "resamples of the published method" if window is None else "window"
        raise InputError(f"A saved model's instruments are not chosen again. Leave out {what}.")
    if kinship is not None and preset == "paper":
        raise InputError(
            f"The published method takes no account of kinship. Leave out {argument('kinship')} "
            f"or {argument('preset')}."
        )
    if by is not None and resamples:
        raise InputError(
            f"Stability selection is for constant effects. Leave out {argument('resamples')} or {argument('by')}."
        )
    skip = skipped_by(skip)
    find_loci = partial(trait_loci, study, trait, window=window, kinship=kinship, skip=skip, seed=seed, threads=threads)
    with Job(threads, client) as job:
        require_parts(study, "genotypes", *(["expression"] if model is None else []))
        # Effects are linear in the expression's own units, and the trait's noise does not follow the expression's.
        skipped = skip | (ADJUSTMENTS if preset == "paper" else {"weights", "ranks"})
        null = null_model(study, job, kinship=kinship, skip=skipped, least=_LEAST_SAMPLES)
        imputed = None if model is None else Imputed.of(null.study, model, preset, candidates)
        study = imputed.study if imputed else null.study
        exposure = None if by is None else Exposure.of(study, by, trait)
        null, response, notes = _trait_null(null.changed(study=study), trait, exposure)
        edges = pd.DataFrame(columns=["source", "target", "sign"])
        if graph is not None:
            matched = match_graph(graph, study, aliases)
            edges = matched.edges
            notes += matched.notes
        search: InstrumentSearch
        if imputed:
            search, summary = imputed.search(null, deal_folds(null, folds, families, seed))
            notes += imputed.notes
        else:
            if candidates == "auto" and preset == "default" and study.has_positions:
                candidates = "cis"
            genes, summary = null.genes()
            labels = deal_folds(null, folds, families, seed)
            search = InstrumentSearch(null, genes, labels, candidates, window, resampled=resamples > 0)
            notes += left_out(summary)
        links = Links.of(edges, study.genes.index[search.genes.indices], search.genes.values)
        links = links.normalised(len(search.genes)) if normalise_graph else links
        selector = Selector(search, response.values[:, 0], links, penalty, resamples, seed)
        relationships = _relationships(null, response)
        if varying := exposure and fit_varying(selector, exposure, preset, relationships):
            found = varying.found
        else:
            found = selector.by_paper() if preset == "paper" else selector.by_default(relationships)
        table = gene_table(search, found, response, summary)

    notes += [*null.notes, *notes_on(table, found, search)]
    if graph is not None:
        notes.append(_graph_note(links, found))
    if table["effect"].isna().all():
        notes.append(caution("No gene has an eQTL to serve as an instrument, so none can be tested.", stacklevel=2))
    if not found.fit.converged:
        notes.append(caution("The penalised fit did not converge.", ConvergenceWarning, stacklevel=2))
    background, binary = found.background, study.trait(trait).nunique() == 2
    scale = "risk difference" if binary else "trait units"
    result = GeneEffects(
        genes=table.assign(scale=scale) if binary else table,
        instruments=search.describe(found.instruments),
        trait=str(trait),
        scale=scale,
        case=case_of(study.column(trait)),
        preset=preset,
        penalty=found.fit.penalty,
        l1_ratio=found.fit.l1_ratio,
        polygenic_share=background.h2 if background else 0.0,
        direct_variants=tuple(study.variants.index[background.direct]) if background else (),
        resamples=resamples,
        _find_loci=find_loci,
        n=null.n,
        notes=tuple(notes),
    )
    return varying.complete(result, response.scale[0]) if varying else result


def _is_gwas(study: object, trait: object) -> bool:
    """Text is the name of a trait if the study has one of that name, or if it could not be a file's."""
    if not isinstance(trait, str) or not isinstance(study, Study):
        return isinstance(trait, str | os.PathLike) or (isinstance(trait, pd.DataFrame) and trait.shape[1] > 3)
    is_trait = trait in study.traits or trait in study.covariate_table
    return not is_trait and (os.path.isfile(trait) or bool(re.search(r"/|\.(gz|bgz|zst|tsv|txt|csv)$", trait)))  # noqa: PTH113


def _refuse(given: Mapping[str, object], why: str) -> None:
    if names := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"{names[0]} applies to {why}. Leave it out.")


def _graph_note(links: Links, found: Found) -> str:
    used = len(links.among(np.flatnonzero(found.genes["effect"].notna())))
    verdict = "they did not improve the penalised fit" if found.fit.l1_ratio == 1 else "they improved the penalised fit"
    said = f"{used:,} edges of the graph join testable genes"
    return f"{said}; {verdict}." if used else f"{said}."


def _relationships(null: NullModel, response: Columns) -> Floats | None:
    """For the trait's polygenic background, where the markers alone would not describe it."""
    kinship = null.kinship
    if isinstance(kinship, MarkerKinship):
        kinship = kinship.fitted_to(null.rows, response.values, null.basis, null.job)
        if kinship.genomic_share == 1:
            return None
        # The background is genetic above all, so what families share has at most half of it.
        kinship = replace(kinship, genomic_share=max(kinship.genomic_share, 0.5))
    return None if kinship is None else kinship.matrix(null.rows, null.job)


def _trait_null(null: NullModel, trait: str, exposure: Exposure | None) -> tuple[NullModel, Columns, list[str]]:
    """The samples that have the trait, and the trait free of the covariates."""
    if not isinstance(trait, str | int):
        raise InputError(f"trait must be the name of one trait, not a {type(trait).__name__}. Pass values as traits=.")
    study = null.study
    values, notes, by = study.trait(trait), [], exposure.name if exposure else None
    if by is not None:
        values = values.where(study.column(by).notna())
    rows, levels = np.flatnonzero(values.notna()), np.unique(values.dropna())
    if len(rows) < _LEAST_SAMPLES:
        raise InputError(f"Too few samples: {len(rows)} have {trait!r}, and this analysis needs {_LEAST_SAMPLES}.")
    if len(levels) == 1:
        raise InputError(f"The trait {trait!r} is constant, so there is nothing to explain. Choose another.")
    if len(rows) < len(values):
        lacking = trait if by is None else f"{trait} or {by}"
        notes.append(f"Left out {len(values) - len(rows):,} samples that lack {lacking}.")
    if len(levels) == 2:
        case = study.column(trait)[values == levels[1]].iloc[0]
        shown = f"{case:g}" if isinstance(case, float) else case
        values = (values - levels[0]) / (levels[1] - levels[0])
        notes.append(
            f"{trait} has two values. Effects are risk differences: changes in the probability that it is {shown}. "
            f"Multiplied by {1 / values.var(ddof=0):.3g}, small effects approximate log odds ratios."
        )
    null = null.subset(rows, _LEAST_SAMPLES)
    if exposure:
        null = null.with_fixed(exposure.fixed, _LEAST_SAMPLES)
    response = Columns.of(np.zeros(1, dtype=np.intp), null.adjust(values.to_numpy()[:, None]))
    if response.scale[0] == 0:
        raise InputError(
            f"The trait {trait!r} is one of the covariates ({examples(study.covariate_table.columns)}), or follows "
            "from them, so nothing is left to explain. Take it out of the covariates."
        )
    return null, response, notes
