"""The joint search over gene orders, from which hidden factors and imputed values come."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from locusnet import _core
from locusnet._types import Indices
from locusnet.errors import InputError, argument, examples
from locusnet.model.imputation import imputed
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.ranks import tame_tails
from locusnet.model.size import joint_memory, most_stored, require_network_memory
from locusnet.model.structure import SearchOptions, Structure, VariantPool
from locusnet.model.usable import has_many_missing
from locusnet.model.windows import cis_windows, indices_in
from locusnet.runtime import random_stream
from locusnet.study import Study

Method = Callable[[NullModel, Columns, SearchOptions], Structure]


def joint_search(null: NullModel, genes: Columns, options: SearchOptions, pool: VariantPool) -> Structure:
    return search_with(partial(_search_orders, pool=pool), null, genes, options)


def search_with(method: Method, null: NullModel, genes: Columns, options: SearchOptions) -> Structure:
    """`method`, given ranks for heavy tails, and run again on imputed values if many are missing."""
    return Structure(**null.job.kept(lambda: vars(_search(method, null, genes, options))))


def imputed_by_network(null: NullModel, genes: Columns, seed: int, pool: VariantPool) -> Columns:
    """The genes, with their missing values drawn from what a first network says of them."""
    options = SearchOptions("joint", "best", correlation="pearson", factors=0, seed=seed)
    return imputed(null, genes, joint_search(null, genes, options, pool), seed)


def _search(method: Method, null: NullModel, genes: Columns, options: SearchOptions) -> Structure:
    genes, heavy = tame_tails(null, genes) if options.correlation == "auto" else (genes, 0)
    if options.model != "none" and has_many_missing(null, genes):
        first = method(null, genes, replace(options, probabilities=False))
        structure = method(null, imputed(null, genes, first, options.seed), options)
        structure.notes.append("Many values are missing. For the search they were imputed from each gene's neighbours.")
    else:
        structure = method(null, genes, options)
    return replace(structure, ranked=heavy)


def constraints_of(null: NullModel, genes: Columns, options: SearchOptions) -> _core.Constraints:
    return options.knowledge.numbered(null.study.genes.index[genes.indices])


def _search_orders(null: NullModel, genes: Columns, options: SearchOptions, pool: VariantPool) -> Structure:
    study, p = null.study, len(genes)
    most = min(p // 3, (null.n - null.covariates - 1) // 4)
    if (options.factors or 0) > most:
        raise InputError(
            f"{argument('hidden_factors')} is {options.factors}, but {p} genes and {null.n} samples allow {most}."
        )
    parents = Counter(target for _, target in options.knowledge.required)
    if crowded := sorted(gene for gene, count in parents.items() if count > _core.most_parents):
        raise InputError(f"{examples(crowded)} would have over {_core.most_parents} required parents. Require fewer.")
    require_network_memory(joint_memory(null.n, p, 0), p)
    cis_only = options.candidates == "cis"
    windows = cis_windows(study, options.window, needed_for=argument("candidates", "cis") if cis_only else "")
    cis = [windows[gene] for gene in genes.indices] if windows else []
    variants, first, count, notes = pool(null, genes, cis, options)
    distinct = np.flatnonzero((first == np.arange(len(first))) & (variants.scale > 0))
    require_network_memory(joint_memory(null.n, p, len(distinct)), p)

    near = [indices[variants.scale[indices] > 0] for indices in indices_in(variants.indices, cis)]
    cis_pairs = int(null.distinct_counts(cis).sum()) if count else 0
    nearest = _nearest(study, genes, variants, near) if len(distinct) and near else NONE
    loaded, variants = variants.indices, variants.take(distinct)
    column = np.searchsorted(distinct, first)
    found = _core.joint_network(
        variants.values,
        genes.values,
        model=_core.JointModel.__members__[options.model],
        factors=-1 if options.factors is None else options.factors,
        covariates=null.covariates,
        constraints=constraints_of(null, genes, options),
        cis=[sorted(set(column[indices].tolist())) for indices in near],
        cis_only=cis_only,
        cis_pairs=cis_pairs,
        trans_pairs=p * count - cis_pairs,
        seed=int(random_stream(options.seed).integers(2**63)),
        max_stored=most_stored(null.n),
        nearest=np.where(nearest < 0, -1, column[nearest]),
        hotspots=options.hotspots,
        probabilities=options.probabilities,
        run=null.job.run("Network"),
    )
    pairs = [(gene, distinct[column]) for gene, columns in enumerate(found.eqtls) for column in columns]
    gene, index = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    # Of identical variants, name one that lies near the gene.
    for pair in np.flatnonzero(np.bincount(first)[index] > 1) if near else []:
        index[pair] = next(iter(near[gene[pair]][first[near[gene[pair]]] == index[pair]]), index[pair])
    if (gap := abs(found.propagating_score - found.adjusted_score)) >= 0.05:  # NaN if only one was fitted.
        notes.append(f"The {found.model.name} model fits better, by {gap:,.1f} in the extended BIC.")
    edges = dict(found.edges)
    del edges["z"]
    if p > 1 and not len(edges["source"]) and options.model != "none":
        notes.append(_empty_note(null.n - null.covariates - 1, p))
    support = np.where(edges["directed"], edges.pop("support"), 0.0)
    # Where a constraint bars the other direction, the data have not been asked.
    decreed = (edges["reason"] == _core.reasons.index("prior knowledge")) | np.isinf(support)
    edges["arrow_support"] = np.where(decreed, np.nan, support)
    if options.probabilities:
        edges["probability"], edges["arrow_probability"] = found.edge_probabilities
    return Structure(
        edges,
        found.model.name if len(distinct) else None,
        (gene, loaded[index]),
        factors=np.array(found.factors),
        hotspots=variants.indices[found.hotspots],
        probabilities=found.probabilities if options.probabilities else None,
        noisy_share=found.noisy_share if options.probabilities else None,
        notes=notes,
    )


def _empty_note(df: int, genes: int) -> str:
    least = np.sqrt(-np.expm1(-_core.ebic_term_penalty(df, genes * (genes - 1) / 2) / df))
    return (
        f"No edge was found. Among {genes:,} genes and with these samples, one needs a partial correlation of at least "
        f"{least:.2f}. Choose fewer genes, or see {argument('ranked_pairs')} for the strongest pairs."
    )


def _nearest(study: Study, genes: Columns, variants: Columns, near: list[Indices]) -> Indices:
    """Of each gene's `near` variants, the closest to its middle; -1 if it has none."""
    positions = study.variants["position"].to_numpy()[variants.indices]
    middles = study.genes[["start", "end"]].to_numpy()[genes.indices].mean(axis=1)
    ordered = map(np.sort, near)  # The variants are in map order, which settles ties.
    closest = [own[np.abs(positions[own] - middles[j]).argmin()] if len(own) else -1 for j, own in enumerate(ordered)]
    return np.array(closest, dtype=np.intp)
