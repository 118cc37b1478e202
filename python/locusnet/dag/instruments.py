"""The variants that may enter each node's equation: given, near the gene, or anywhere."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Indices, PathLike
from locusnet.arguments import require_choice, require_names
from locusnet.dag.options import InstrumentsLike
from locusnet.eqtl.lasso import fit_first_stage
from locusnet.errors import InputError, argument, caution, examples
from locusnet.io.cells import text_column
from locusnet.io.headings import find_column, heading_key
from locusnet.io.tables import Table
from locusnet.model.folds import deal_folds
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.windows import cis_windows, indices_in
from locusnet.study import Study

MOST_CANDIDATES = 1000
_GENE_HEADINGS = ("gene", "geneid", "phenotypeid", "trait", "node")
_VARIANT_HEADINGS = ("variant", "variantid", "snp", "snps", "snpid", "rsid", "marker", "instrument")


@dataclass(frozen=True, eq=False)
class Instruments:
    """Given instruments always stay. The others are candidates, among which each fit chooses at a penalty."""

    kind: str
    """"none", "given", "cis" or "peeling"."""
    variants: Columns
    """They all vary, and none repeats another."""
    own: list[list[int]]
    """For each node, the indices in `variants` of its given instruments, or of its cis variants."""
    cis_penalty: float = 0.0
    trans_penalty: float = 0.0
    notes: tuple[str, ...] = ()


def read_instruments(path: PathLike) -> pd.DataFrame:
    return _pairs(Table(path).text(), path)


def _pairs(table: pd.DataFrame, where: object) -> pd.DataFrame:
    """A table of genes and their variants, as text under the headings gene and variant."""
    gene, variant = find_column(table, _GENE_HEADINGS), find_column(table, _VARIANT_HEADINGS)
    keys = [heading_key(heading) for heading in table]
    if any(heading is None or keys.count(heading_key(heading)) > 1 for heading in (gene, variant)):
        raise InputError(f"{where} must have one column gene and one column variant, but has {examples(table)}.")
    pairs = pd.DataFrame({"gene": text_column(table[gene]), "variant": text_column(table[variant])}).dropna(how="all")
    if len(lone := pairs[pairs.isna().any(axis=1)]):
        names = examples(lone["gene"].where(lone["gene"].notna(), lone["variant"]))
        raise InputError(f"{where}: the row of {names} lacks its gene or its variant. Fill it in, or remove it.")
    return pairs


def resolve(instruments: InstrumentsLike, study: Study, known: pd.Index, notes: list[str]) -> str | dict[str, Indices]:
    """The argument `instruments` as "none", "cis", "peeling", or each node's variants by index. Adds to `notes`."""
    if instruments is None:
        return "none"
    if isinstance(instruments, os.PathLike) or (isinstance(instruments, str) and "." in instruments):
        instruments = read_instruments(instruments)
    if isinstance(instruments, str):
        require_choice(instruments, "instruments", "auto", "cis", "peeling", "none")
        if not len(study.variants) and instruments in ("cis", "peeling"):
            raise InputError(
                f"Finding instruments by {instruments!r} needs genotypes. Give the study its {argument('genotypes')}."
            )
        if instruments == "cis" and not study.has_positions:
            raise InputError(
                f"Cis instruments need positions. Give the study its {argument('variants')} and {argument('genes')}."
            )
        if instruments != "auto":
            return instruments
        return "none" if not len(study.variants) else "cis" if study.has_positions else "peeling"
    if isinstance(instruments, pd.DataFrame):
        instruments = _of_nodes(_pairs(instruments, "instruments"), study.genes.index, known, notes)
    if not isinstance(instruments, Mapping | pd.Series):
        raise InputError("Give instruments as a table headed gene and variant, or as a dict from gene to variants.")
    if len(instruments) and not len(study.variants):
        raise InputError(f"Instruments were named, but the study has no genotypes. Give it {argument('genotypes')}.")
    require_names(instruments.keys(), known, "gene or trait")
    given: dict[str, Indices] = {}
    for gene, names in instruments.items():
        indices = require_names([str(names)] if np.isscalar(names) else names, study.variants.index, "variant")
        given[str(gene)] = np.union1d(given.get(str(gene), NONE), indices)
    return given


def _of_nodes(pairs: pd.DataFrame, nodes: pd.Index, known: pd.Index, notes: list[str]) -> pd.Series:
    """Each node's variants. A table of eQTLs usually covers more genes than the study, let alone the graph."""
    strangers = pairs["gene"][~pairs["gene"].isin(known)].unique()
    if len(strangers) == pairs["gene"].nunique():
        require_names(strangers, known, "gene or trait")
    if len(strangers):
        message = f"Ignored the instruments of {examples(strangers)}: the study has no such gene or trait."
        notes.append(caution(message, stacklevel=5))
    return pairs[pairs["gene"].isin(nodes)].groupby("gene")["variant"].agg(list)


def gather(
    null: NullModel, genes: Columns, source: str | dict[str, Indices], window: float | None, seed: int
) -> Instruments:
    study, samples = null.study, null.n - null.covariates
    lists, count, notes = [NONE] * len(genes), len(study.variants), []
    if isinstance(source, dict):
        lists = [source.get(name, NONE) for name in study.genes.index[genes.indices]]
    elif source == "cis":
        windows = cis_windows(study, window)
        lists = [windows[gene] for gene in genes.indices] if windows else lists
    wanted = np.arange(count) if source == "peeling" else np.unique(np.concatenate(lists))
    if isinstance(source, str) and (count := len(null.distinct_among(wanted))) > MOST_CANDIDATES:
        wanted = _screened(null, genes, source, window, seed)
        notes.append(f"Instruments were sought among the {len(wanted):,} of {count:,} variants that the lasso kept.")
    elif source == "cis" and not count:
        notes.append("No variant lies in the cis window of a node, so there are no instruments.")
    if not len(wanted):
        empty = np.empty(0)
        nothing = Columns(NONE, np.empty((null.n, 0)), empty, empty, NONE)
        return Instruments("none", nothing, [[] for _ in lists], notes=tuple(notes))

    variants = null.variants(null.in_map_order(wanted))
    first = _core.first_copies(variants.values, 1e-8, null.job.run())
    distinct = np.flatnonzero((first == np.arange(len(first))) & (variants.scale > 0))
    indices = [at[variants.scale[at] > 0] for at in indices_in(variants.indices, lists)]
    own = [sorted(set(np.searchsorted(distinct, first[at]).tolist())) for at in indices]
    if isinstance(source, dict):
        if len(flat := study.variants.index[variants.indices[variants.scale == 0]]):
            notes.append(f"Ignored the instruments {examples(flat)}, which do not vary given the covariates.")
        most = min(_core.most_instruments, (samples - 1) // 2)
        if crowded := [name for name, at in zip(study.genes.index[genes.indices], own, strict=True) if len(at) > most]:
            raise InputError(f"{examples(crowded)} would have over {most} instruments. Keep the strongest.")
        return Instruments("given", variants.take(distinct), own, notes=tuple(notes))
    sizes = null.distinct_counts(filter(len, lists)).tolist()
    cis_penalty = _core.ebic_term_penalty(samples, sum(sizes) / len(sizes)) if sizes else 0.0
    trans_penalty = _core.ebic_term_penalty(samples, count)
    return Instruments(source, variants.take(distinct), own, cis_penalty, trans_penalty, tuple(notes))


def _screened(null: NullModel, genes: Columns, source: str, window: float | None, seed: int) -> Indices:
    """The eQTLs of the EBIC-selected refit, then the variants that weigh most in the lasso."""
    folds, candidates = deal_folds(null, 10, None, seed), "cis" if source == "cis" else "auto"
    stage = fit_first_stage(null, genes, folds, candidates=candidates, window=window)
    terms = pd.concat([stage.refit.assign(coef=np.inf), stage.lasso])
    ranked = terms.sort_values("coef", key=np.abs, ascending=False, kind="stable")["variant"].unique()
    return np.asarray(ranked[: max(MOST_CANDIDATES, 2 * len(genes))], dtype=np.intp)
