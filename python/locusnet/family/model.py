"""graphical_model: which traits, genes and variants depend on one another, given all the rest."""

import numbers
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet.eqtl.design import Design
from locusnet.eqtl.relatives import describe
from locusnet.errors import DataWarning, InputError
from locusnet.family import glasso
from locusnet.family.neighbourhoods import select_neighbourhoods
from locusnet.family.nodes import Nodes, NodeTable, as_study, hidden_factors_of
from locusnet.family.pairs import PairTests
from locusnet.family.result import GraphicalModel
from locusnet.io.common import Indices, examples, require_memory
from locusnet.runtime import Job, require_choice, require_count, require_share
from locusnet.study import Kinship, Study
from locusnet.study.genomic_kinship import GenomicMarkers
from locusnet.study.given_kinship import is_from_genotypes, match_kinship
from locusnet.study.spectrum import Spectrum

_FAMILY_CONSTANT = 0.1
_CRITERIA = {"glasso": ("ebic", "stars"), "neighbourhood": ("ebic", "cv"), "tests": ()}


def graphical_model(
    table: Any,
    kinship: Any = None,
    penalty: Any = None,
    *,
    method: str = "auto",
    nodes: Iterable[str] | None = None,
    covariates: Any = None,
    rule: str | None = None,
    weight: str | None = None,
    fdr: float | None = None,
    relatedness: str | None = None,
    adjust_eqtls: bool | None = None,
    hidden_factors: int | None = None,
    preset: str = "default",
    seed: int = 0,
    threads: int | None = None,
) -> GraphicalModel:
    """An undirected graph in which two nodes are joined if they depend on each other given all the others.

    table: a DataFrame, array or file with a column for each node, or a Study. Samples that lack a node are left out.
    kinship: for related samples, whatever `read_kinship` takes or returns, or "genotypes".
    penalty: how to choose the graph. "ebic" (the default), "stars" (glasso) or "cv" (neighbourhood). A number, or a
        table with one for each pair, gives the graphical lasso's own estimate from the correlation matrix S: it
        minimises ``-log det P + tr(S P) + sum over i != j of penalty |P_ij|``.
    method: "glasso"; "neighbourhood", a lasso for each node, logistic for binary ones; or "tests", the pairs whose q
        is at most `fdr` (default 0.05). "auto" takes neighbourhoods if a node is binary or a genotype, else "glasso".
    nodes: the columns to use, or a Study's genes, traits and variants. Default: its genes, or else its traits.
    covariates: names of columns of `table`, or a table of their own. A Study has its own.
    rule: a neighbourhood's edge needs both of its ends ("and", the default), or either ("or").
    weight: the "partial" correlation, or the "max", "min" or "mean" of the two ends' standardised coefficients.
    relatedness: "estimated" heritabilities, or "fixed": the published K + 0.1 within families, for every node.
    adjust_eqtls, hidden_factors: for a Study's genes. By default their eQTLs and hidden factors are removed first.
    preset: "paper" is fixed relatedness, cross-validated neighbourhoods and the larger coefficient.
    """
    require_choice(preset, "preset", "default", "paper")
    require_choice(method, "method", "auto", *_CRITERIA)
    paper = preset == "paper"
    if relatedness is not None:
        require_choice(relatedness, "relatedness", "estimated", "fixed")
        if kinship is None:
            raise InputError("relatedness applies to related samples. Give kinship=, or leave it out.")
    fixed = kinship is not None and (relatedness == "fixed" or (paper and relatedness is None))
    require_count(seed, "seed")
    study = as_study(table, covariates)
    nodes = None if nodes is None else [nodes] if isinstance(nodes, str) else list(nodes)
    with Job(threads) as job:
        study, matched, notes = _related(study, kinship, nodes, job)
        given = NodeTable.of(study, nodes)
        require_memory(64 * len(given.origins) ** 2, f"A graph of {len(given.origins):,} nodes", "Choose fewer")
        has_genes = len(given.named("gene")) > 0
        if (adjust_eqtls or hidden_factors) and not has_genes:
            raise InputError("adjust_eqtls and hidden_factors apply to genes. Give a Study with expression.")
        factors = None
        if has_genes and hidden_factors != 0 and (hidden_factors is not None or not paper):
            count = None if hidden_factors is None else require_count(hidden_factors, "hidden_factors")
            factors = hidden_factors_of(study, count, seed, job)
            notes += [f"Removed {factors.shape[1]} hidden factor{'s' * (factors.shape[1] > 1)}."] * bool(factors.size)
        if adjust_eqtls is None:
            adjust_eqtls = has_genes and len(study.variants) > 0 and given.named("variant").empty and not paper
        if adjust_eqtls:
            given, note = given.without_eqtls(study, matched, seed, job)
            notes.append(note)
        prepared = Nodes.of(study, given, matched, factors, job)
        recipe = _Recipe.of(prepared, method, penalty, rule, weight, fdr, paper)
        return _fit(prepared, recipe, fixed, seed, [*notes, *prepared.notes])


def _related(study: Study, kinship: Any, nodes: list[str] | None, job: Job) -> tuple[Study, Kinship | None, list[str]]:
    if kinship is None:
        return study, None, []
    if is_from_genotypes(kinship):  # A variant that is a node must not also be taken for relatedness.
        markers, own = GenomicMarkers(study, job), study.variants["chr"].reindex(nodes or []).dropna().unique()
        matched, notes = markers.kinship(own if markers.can_spare(own) else ()), list[str]()
    else:
        study, matched, notes = match_kinship(study, kinship, job)
    return study, matched, [*notes, describe(matched)]


@dataclass(frozen=True)
class _Recipe:
    method: str
    penalty: Any
    rule: str
    weight: str
    fdr: float

    @classmethod
    def of(
        cls, nodes: Nodes, method: str, penalty: Any, rule: str | None, weight: str | None, fdr: Any, paper: bool
    ) -> "_Recipe":
        """The method that the options imply, and an error for any that do not belong to it."""
        named = penalty if isinstance(penalty, str) else None
        needs = {
            "penalty": {None: "glasso", "stars": "glasso", "cv": "neighbourhood"}.get(named)
            if penalty is not None
            else None,
            "rule": rule and "neighbourhood",
            "weight": "neighbourhood" if weight not in (None, "partial") else None,
            "fdr": None if fdr is None else "tests",
        }
        if named is not None:
            require_choice(named, "penalty", "ebic", "stars", "cv")
        if method == "auto":
            usual = "neighbourhood" if paper or (nodes.kinds != "continuous").any() else "glasso"
            method = next(filter(None, needs.values()), usual)
        for option, needed in needs.items():
            if needed not in (None, method) or (option == "penalty" and named and method == "tests"):
                raise InputError(f"This {option} does not apply to method={method!r}. Leave one of them out.")
        published = paper and method == "neighbourhood"
        rule, weight = rule or "and", weight or ("max" if published else "partial")
        require_choice(rule, "rule", "and", "or")
        require_choice(weight, "weight", "partial", "max", "min", "mean")
        penalty = ("cv" if published else "ebic") if penalty is None else penalty
        return cls(method, penalty, rule, weight, 0.05 if fdr is None else require_share(fdr, "fdr"))


def _fit(nodes: Nodes, recipe: _Recipe, fixed: bool, seed: int, notes: list[str]) -> GraphicalModel:
    design, job, table = nodes.design, nodes.design.job, nodes.table
    white, pooled = design, None
    if design.kinship is not None and fixed:
        white = _with_fixed_relatedness(design, design.kinship)
    elif design.kinship is not None:
        # One whitening for all: whitening each node by its own h would bend the linear relations between them.
        fits = design.heritabilities(nodes.columns.values)
        white = design.whitened(pooled := float(fits.share.mean()))
        table = table.assign(heritability=pd.Series(fits.share, nodes.names))
        notes += ["The kinship holds no relatives, so every heritability is taken as 0."] * (not fits.identified.any())
    columns = white.expression(nodes.columns.numbers) if white.whitening else nodes.columns
    correlation = _core.correlation(columns.values, job.run())
    tested, spectrum = (columns, Spectrum.of_unrelated(design.n)) if fixed else (nodes.columns, design.spectrum)
    tests = PairTests(tested.values, design.basis, spectrum, job.threads)

    path, picks, penalty = None, None, recipe.penalty
    if not isinstance(recipe.penalty, str):
        fit = glasso.at_penalty(correlation, recipe.penalty, nodes)
        first, second = np.nonzero(np.triu(fit.precision != 0, 1))
    else:
        if recipe.method == "glasso":
            first, second, path = glasso.along_path(
                correlation, columns, design.n - design.covariates, penalty, seed, job
            )
            penalty = path["penalty"][path["chosen"]].iloc[0]
        elif recipe.method == "tests":
            first, second = np.array(np.triu_indices(len(columns), 1))[:, tests.table["q"] <= recipe.fdr]
        else:
            picks = select_neighbourhoods(nodes, white if fixed else None, cross_validated=penalty == "cv", seed=seed)
            first, second = picks.edges(recipe.rule)
        fit, said = glasso.refitted(correlation, first, second, job)
        notes += said
    if fit.violation > glasso.TOLERANCE:
        notes.append(f"The fit stopped short: its optimality conditions hold only to {fit.violation:.1g}.")
        warnings.warn(notes[-1], DataWarning, stacklevel=3)

    edges = _edge_table(nodes.names, fit, first, second)
    if isinstance(recipe.penalty, str):
        with suppress(InputError):  # The graph stands without them, and pairs() says why there are none.
            edges = edges.join(tests.of_edges(first, second)[["p", "q"]])
    if picks:
        edges = edges.join(picks.coefficients(nodes, first, second))
        if recipe.weight != "partial":
            edges["weight"] = picks.weights(first, second, recipe.weight)
        if len(separated := nodes.names[picks.separated]):
            notes.append(f"Other nodes determine {examples(separated)} in some samples, so log odds there mean little.")
        table = table.assign(separated=table.index.isin(separated))

    # Whitening keeps the residuals' units, and a node's variance is that over its share that is not heritable.
    back, scale = np.argsort(columns.numbers), columns.scale * _inflation(white)
    precision = (fit.precision / scale / scale[:, None])[np.ix_(back, back)]
    names = nodes.names[back]
    degrees = np.bincount(columns.numbers[np.append(first, second)], minlength=len(table))
    return GraphicalModel(
        edges=edges.iloc[np.lexsort((second, first, -edges["partial_r"].abs().round(9)))].reset_index(drop=True),
        genes=table.assign(degree=degrees),
        precision=pd.DataFrame(precision, index=names, columns=names, copy=False),
        method=recipe.method,
        penalty=float(penalty) if isinstance(penalty, numbers.Real) else None,
        path=path,
        heritability=pooled,
        violation=fit.violation,
        n=design.n,
        notes=tuple(notes),
        _tests=tests,
    )


def _with_fixed_relatedness(design: Design, kinship: Kinship) -> Design:
    design = design.derive(least=0)
    design.spectrum = kinship.take(design.rows).spectrum(_FAMILY_CONSTANT)
    return design.whitened(1 - 1e-6)


def _inflation(design: Design) -> float:
    return float((1 - design.whitening.share) ** -0.5) if design.whitening else 1.0


def _edge_table(names: pd.Index, fit: _core.GlassoFit, first: Indices, second: Indices) -> pd.DataFrame:
    scale = np.sqrt(fit.precision.diagonal())
    r = -fit.precision[first, second] / scale[first] / scale[second]
    ends = {"source": names[first], "target": names[second], "directed": np.zeros(len(r), dtype=bool)}
    return pd.DataFrame(ends | {"weight": r, "sign": np.sign(r).astype(int), "partial_r": r})
