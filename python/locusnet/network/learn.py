"""learn_network: how the genes drive one another."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from locusnet._types import Client, Indices, Tiers
from locusnet.arguments import require_count
from locusnet.eqtl.model import EqtlsLike
from locusnet.eqtl.pool import variant_pool
from locusnet.errors import counted, examples
from locusnet.io.graphs import GraphLike
from locusnet.model.decide import null_model
from locusnet.model.dominance import with_heterozygote_terms
from locusnet.model.factors import estimate_factors, factor_table, removal_note, without_factors
from locusnet.model.mixed import whitened_alike, whitening_note
from locusnet.model.null import Columns, NullModel, left_out
from locusnet.model.ranks import ranks_note, with_normal_scores
from locusnet.model.structure import FEWEST_SAMPLES, SearchOptions, Structure
from locusnet.model.usable import usable_genes
from locusnet.network.coexpression import Coexpression
from locusnet.network.dependence import dependence_note
from locusnet.network.options import search_options
from locusnet.network.resampling import with_frequencies
from locusnet.network.result import Network
from locusnet.network.search import search
from locusnet.network.system import LinearSystem
from locusnet.network.weights import locus_columns, weigh
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike


def learn_network(
    study: Study,
    method: str = "auto",
    *,
    alpha: float | None = None,
    fdr: float | None = None,
    max_depth: int | None = None,
    hidden_factors: int | None = None,
    required: GraphLike | None = None,
    forbidden: GraphLike | None = None,
    tiers: Tiers | None = None,
    correlation: str = "auto",
    candidates: str = "auto",
    window: float | None = None,
    eqtls: EqtlsLike | None = None,
    kinship: KinshipLike | None = None,
    skip: str | Iterable[str] = (),
    probabilities: bool = True,
    resamples: int = 0,
    seed: int = 0,
    threads: int | None = None,
    client: Client | None = None,
) -> Network:
    """Learn a gene regulatory network, in which an edge has a direction only if the data support one.

    method: "auto" is a score-based search over orderings of the genes, with variants as possible parents. It fits the
        "propagating" model, in which an eQTL's effect passes on to downstream genes, and the "adjusted" model, in which
        it does not, and keeps the better. Name a model to fit it alone. "pc" is the PC algorithm on the genes, and
        "capc" is the PC algorithm on their residuals from a lasso on the variants.
    alpha, fdr, max_depth: for "capc" and "pc", the level of the conditional independence tests, the false discovery
        rate of the edges (0.05 by default), and the size of the largest conditioning set. Passing `alpha` gives the
        published method, which makes only the adjustments that you ask for.
    hidden_factors: the number of latent confounders, such as unrecorded batches, to remove. By default it is estimated
        from the data.
    required, forbidden: directed edges that the network must or must not have, as (source, target) pairs or as any
        graph. An undirected edge is forbidden in both directions.
    tiers: lists of genes, the most upstream first. No edge may point to an earlier tier.
    correlation: "auto" rank-transforms the genes that have outliers or heavy tails. "spearman" rank-transforms all
        genes, and its weights are in units of normal scores. Both leave out nearly constant genes. "pearson" uses every
        gene's values as they are.
    candidates, window: which variants may act on a gene, as in `fit_eqtls`.
    eqtls: the result of `fit_eqtls`, or a table with the columns gene and variant. If there are too many variants to
        search, the candidates are taken from it, and no lasso is fitted.
    kinship: a pedigree, a relationship matrix, or "genotypes" for a genomic relationship matrix (GRM). By default,
        relatedness and population structure are detected from the genotypes. All genes share one mixed model, with the
        mean heritability of their residuals given their parents and eQTLs.
    skip: the adjustments to turn off: "kinship", "sex", "weights", "ranks", "dominance", "duplicates", or "all".
    probabilities: whether to estimate each edge's probability from subsamples, under a model with measurement error.
        This applies to the score-based search. False is faster, but the targets of a noisily measured regulator then
        get false edges between them, and directions are less reliable.
    resamples: the number of subsamples on which to repeat the search, for each edge's `frequency` and
        `arrow_frequency`.
    seed, threads: the random seed, and how many cores to use (by default, all that are available).
    client: a `dask.distributed.Client`, whose workers then run the subsamples and each gene's lasso.
    """
    options = search_options(
        study,
        method,
        alpha=alpha,
        fdr=fdr,
        max_depth=max_depth,
        hidden_factors=hidden_factors,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        correlation=correlation,
        candidates=candidates,
        window=window,
        eqtls=eqtls,
        skip=skip,
        probabilities=probabilities,
        seed=seed,
    )
    require_count(resamples, "resamples")
    # The command line fits as many genes as the memory allows, so a resumed run may bring others.
    with Job(threads, client) as job, job.within(len(study.genes)):
        null = null_model(as_searched(study, options), job, kinship=kinship, skip=options.skip, joint=True)
        return learn_under(null, options, resamples)[0]


def as_searched(study: Study, options: SearchOptions) -> Study:
    return with_normal_scores(study) if options.correlation == "spearman" else study


def learn_under(null: NullModel, options: SearchOptions, resamples: int) -> tuple[Network, NullModel]:
    """The network of the null model's study, which `as_searched` has prepared.

    Also the null model with the heterozygote terms and the heritability that were found.
    """
    null, usable, table = _prepared(null, options)
    fit = _Fit.of(null, usable, options)
    # Heritable parents raise a gene's heritability, and hidden factors lower it. What counts is that of its residual,
    # which a first search reveals.
    if null.kinship is not None and abs((h2 := fit.residual_h2()) - null.h2) > 0.03:
        fit = _Fit.of(null := null.whitened(h2), usable, options)
    genes, factors, structure, system, edges = fit.genes, fit.factors, fit.structure, fit.system, fit.edges
    if resamples:
        same_model = replace(
            options, factors=0, model=structure.model or options.model, hotspots=False, probabilities=False
        )
        given = fit.null.with_fixed(locus_columns(null.study, structure.hotspots), FEWEST_SAMPLES)
        edges = with_frequencies(edges, given, genes, same_model, resamples)
    hotspots = tuple(null.study.variants.index[structure.hotspots])
    notes = [*null.notes, *whitening_note(null), *left_out(table), *structure.notes]
    notes += [*ranks_note(structure.ranked), *dependence_note(null, genes.indices, edges)]
    notes += [*removal_note(factors), *_hotspot_note(hotspots), *_noise_note(structure, edges, null.study)]
    network = Network(
        edges=edges,
        genes=table.assign(**_degrees(system, genes, len(table))),
        eqtls=fit.eqtls,
        factors=factors,
        hotspots=hotspots,
        method=options.method,
        model=structure.model,
        n=null.n,
        notes=tuple(notes),
        noisy_share=structure.noisy_share,
        _system=system,
        _coexpression=Coexpression(fit.null, genes.indices),
        _probabilities=_arrow_table(system.names, structure),
    )
    return network, null


def _prepared(null: NullModel, options: SearchOptions) -> tuple[NullModel, Indices, pd.DataFrame]:
    """The null model with its heterozygote terms and a first heritability; the usable genes, and a table of all."""
    genes, table = usable_genes(null, options.correlation, stacklevel=5)
    options.knowledge.require_usable(table)
    residuals = null.unwhitened(genes.values) if null.kinship else genes.values
    if options.method != "pc" and not null.heterozygote_terms:
        known = None if options.eqtls is None else options.eqtls[options.eqtls["strict"]]
        null, residuals = with_heterozygote_terms(null, genes, ranks=options.correlation == "auto", known=known)
    return whitened_alike(null, residuals), genes.indices, table


@dataclass(frozen=True, eq=False)
class _Fit:
    null: NullModel
    """With the hidden factors among its fixed effects."""
    genes: Columns
    factors: pd.DataFrame
    structure: Structure
    system: LinearSystem
    edges: pd.DataFrame
    eqtls: pd.DataFrame

    @classmethod
    def of(cls, null: NullModel, usable: Indices, options: SearchOptions) -> "_Fit":
        genes, study, structure = null.expression(usable), null.study, None
        if options.method == "joint" and study.all_expression.shape[1] == study.expression.shape[1]:
            structure = search(null, genes, options)
            factors = factor_table(null, structure.factors)
        else:
            factors = estimate_factors(
                null, options.factors, variant_pool, correlation=options.correlation, seed=options.seed
            )
        given, genes = without_factors(null, genes, factors)
        structure = structure or search(given, genes, replace(options, factors=0))
        return cls(given, genes, factors, structure, *weigh(given, genes, structure, null, options.window))

    def residual_h2(self) -> float:
        """The mean heritability of the genes, less what their parents and eQTLs carry."""
        residuals = self.system.residuals(self.system.arrow_estimates(self.null.job)[0]).data
        return float(self.null.heritabilities(np.nan_to_num(residuals[:, : len(self.genes)])).h2.mean())


def _arrow_table(names: pd.Index, structure: Structure) -> pd.DataFrame | None:
    if structure.probabilities is None:
        return None
    source, target, probability = structure.probabilities
    order = np.lexsort((target, source, -probability))
    columns = {"source": names[source[order]], "target": names[target[order]], "probability": probability[order]}
    return pd.DataFrame(columns)


def _noise_note(structure: Structure, edges: pd.DataFrame, study: Study) -> list[str]:
    if not (edges["reason"] == "noisy data").any():
        return []
    said = (
        f"About {structure.noisy_share:.0%} of the regulators seem to be measured with error, or share hidden causes "
        "with their targets. Edges then tend to point to the noisier gene, so an edge was directed only where a "
        "variant at the source gene affects the target."
    )
    return [said + ("" if study.has_positions else " That needs genotypes, and the positions of genes and variants.")]


def _hotspot_note(names: tuple[str, ...]) -> list[str]:
    said = (
        f"Every gene was adjusted for {counted(len(names), 'hotspot variant')}: {examples(names)}. Such a variant acts "
        "on many genes beyond what the edges explain, so these need not be the hotspots of the eQTL scan."
    )
    return [said] if names else []


def _degrees(system: LinearSystem, genes: Columns, count: int) -> dict[str, Indices]:
    source, target = system.arrows[:, system.arrows[0] < len(genes)]
    roles = {"parents": target, "children": source, "undirected": system.links.ravel()}
    return {name: np.bincount(genes.indices[members], minlength=count) for name, members in roles.items()}
