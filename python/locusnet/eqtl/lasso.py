"""The per-gene lasso and its strict fit: the first stage of every analysis that needs eQTLs."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from locusnet import _core
from locusnet.eqtl.cis import batches, cis_windows
from locusnet.eqtl.copies import Pool
from locusnet.eqtl.design import NONE, Columns, Design
from locusnet.errors import DataWarning, InputError
from locusnet.io.common import Floats, Indices, examples, memory_limit, require_memory
from locusnet.runtime import require_choice, require_share

MOST_UNSCREENED = 20_000


@dataclass(frozen=True, eq=False)
class FirstStage:
    """Fits of adjusted genes on adjusted variants, in standardised units.

    `lasso` and `strict` have a row for each term: gene (a place among the fitted genes), variant (the study's column
    number) and coef; `strict` adds se. `genes` has a row for each fitted gene: penalty, cv_r2, r2, converged, and cis
    (how many of its cis variants vary).
    """

    lasso: pd.DataFrame
    strict: pd.DataFrame
    genes: pd.DataFrame
    ties: list[Indices]
    """For each row of `strict`, the gene's other candidates that the data cannot tell from that variant."""
    windows: list[Indices] | None
    notes: list[str]

    def fitted(self, design: Design, terms: pd.DataFrame) -> Floats:
        """Samples by genes: the genetic part of expression under `lasso` or `strict`."""
        return genetic_parts(design, terms, len(self.genes))


def genetic_parts(design: Design, terms: pd.DataFrame, genes: int) -> Floats:
    """Samples by genes: the sums of the terms, which have a gene, a variant and a coef."""
    used, places = np.unique(terms["variant"].to_numpy(), return_inverse=True)
    ordered = design.in_map_order(used)  # Sums then run in the same order for any order of the input.
    rows = np.argsort(ordered)[places]
    coef = sparse.csc_array((terms["coef"], (terms["gene"], rows)), shape=(genes, len(used)))
    total = np.zeros((genes, design.n))
    for piece in design.pieces(np.arange(len(used))):
        total += coef[:, piece] @ design.variants(ordered[piece]).values.T
    return total.T


@dataclass(frozen=True, eq=False)
class Allowed:
    """The variants that each gene may use."""

    cis: list[Indices]
    trans: list[Indices] | None
    """None stands for all."""
    screen: float | None = None
    """The |r| that a trans variant must reach, if these were screened."""


def fit_first_stage(
    design: Design,
    genes: Columns,
    folds: Indices,
    *,
    candidates: str = "auto",
    window: float | None = None,
    screen_p: float | None = None,
    **solver: Any,
) -> FirstStage:
    """Fit each of `genes`. `solver` holds arguments of `_core.LassoOptions`."""
    study, constant = design.study, np.zeros(len(design.study.variants), dtype=bool)
    allowed, windows, notes = choose_candidates(design, genes, folds, candidates, window, screen_p, constant)
    gram_limit = min(MOST_UNSCREENED, int(np.sqrt(memory_limit() / 8)))
    options = _core.LassoOptions(covariates=design.covariates, gram_limit=gram_limit, **solver)
    lasso, strict, summary, ties = _fit(design, genes, folds, allowed, options, constant)
    notes += design.constant_note(constant)
    if len(stuck := study.genes.index[genes.numbers[~summary["converged"]]]):
        notes.append(f"The fit did not converge for {examples(stuck)}.")
        warnings.warn(notes[-1], DataWarning, stacklevel=3)
    return FirstStage(lasso, strict, summary, ties, windows, notes)


def choose_candidates(
    design: Design,
    genes: Columns,
    folds: Indices,
    candidates: str,
    window: float | None,
    screen_p: float | None,
    constant: np.ndarray,
) -> tuple[Allowed, list[Indices] | None, list[str]]:
    """What each gene may use, every gene's cis window, and notes. A screen flags the variants that are `constant`."""
    require_choice(candidates, "candidates", "auto", "all", "cis", "screened")
    study, m = design.study, len(design.study.variants)
    if candidates == "auto":
        candidates = "screened" if m > MOST_UNSCREENED or screen_p is not None else "all"
    if screen_p is not None and candidates != "screened":
        raise InputError(f"screen_p does not apply to candidates={candidates!r}. Leave one of them out.")
    windows = cis_windows(study, window, needed_for="candidates='cis'" if candidates == "cis" else "")
    cis = [windows[gene] if windows else NONE for gene in genes.numbers]

    notes = []
    if candidates == "all":
        require_memory(32 * design.n * m, f"Fitting all {m:,} variants at once", "Use candidates='screened' or 'cis'")
        allowed = Allowed(cis, None)
    elif candidates == "cis":
        allowed = Allowed(cis, [NONE] * len(genes))
    else:
        p = min(1e-3, 1000 / m) if screen_p is None else require_share(screen_p, "screen_p")
        require_memory(32 * p * m * len(genes), f"Listing the variants that pass screen_p = {p:g}", "Lower screen_p")
        threshold = float(np.sqrt(special.betainccinv(0.5, (design.n - design.covariates - 2) / 2, p)))
        allowed = Allowed(cis, _screen(design, genes, folds, threshold, constant), threshold)
        notes.append(f"Variants outside a gene's cis window were candidates if they reached p < {p:.2g} alone.")
    return allowed, windows, notes


def _screen(design: Design, genes: Columns, folds: Indices, threshold: float, constant: np.ndarray) -> list[Indices]:
    """For each gene, the variants that pass on all samples or in any fold. The fit decides which fold may use them.

    Flags in `constant` the variants that do not vary.
    """
    m = len(constant)
    passing: list[list[Indices]] = [[NONE] for _ in range(len(genes))]
    for numbers in design.pieces(np.arange(m)):
        block = design.variants(numbers)
        constant[numbers] = block.scale == 0
        run = design.job.run("Screening variants", int(numbers[0]), m)
        found = _core.screen_columns(block.values, genes.values, folds, threshold, run)
        for own, places in zip(passing, found, strict=True):
            if len(places):
                own.append(numbers[places])
    design.job.report("Screening variants", m, m)
    return [np.concatenate(own) for own in passing]


def _fit(
    design: Design,
    genes: Columns,
    folds: Indices,
    allowed: Allowed,
    options: _core.LassoOptions,
    constant: np.ndarray,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[Indices]]:
    """The `lasso`, `strict`, `genes` and `ties` of a FirstStage. Flags in `constant` the variants that do not vary."""
    m, done = len(constant), 0
    if allowed.trans is None:
        groups = iter([(np.arange(len(genes)), np.arange(m))])
    else:
        groups = batches(design.study, genes.numbers, allowed.cis, allowed.trans)
    lasso, strict, summaries, ties = [], [], [], []
    for places, wanted in groups:
        loaded = design.variants(design.in_map_order(wanted))
        constant[loaded.numbers] = loaded.scale == 0
        pool = Pool.of(loaded, design.job.run())
        x = loaded.take(pool.distinct).values
        del loaded

        cis = [allowed.cis[place] for place in places]
        trans = None if allowed.trans is None else [allowed.trans[place] for place in places]
        near, far = pool.columns(cis), [None] * len(places) if trans is None else pool.columns(trans)
        rivals = [0 if allowed.screen is None else m - len(own) for own in cis]
        choices = [_core.Candidates(a, b, allowed.screen or 0, c) for a, b, c in zip(near, far, rivals, strict=True)]
        run = design.job.run("Fitting eQTLs", done, len(genes), len(places))
        fits = _core.cross_validate_lasso(x, genes.take(places).values, folds, options, choices, run)
        done += len(places)

        terms, _ = pool.terms([fit.lasso for fit in fits], cis, trans)
        lasso.append(terms.assign(gene=places[terms["gene"]]))
        terms, tied = pool.terms([fit.strict for fit in fits], cis, trans)
        strict.append(terms.assign(gene=places[terms["gene"]], se=np.concatenate([fit.strict_se for fit in fits])))
        ties += tied
        rows = [(fit.penalties[fit.chosen], 1 - fit.errors[fit.chosen], fit.strict_r2, fit.converged) for fit in fits]
        summary = pd.DataFrame(rows, index=places, columns=["penalty", "cv_r2", "r2", "converged"])
        summaries.append(summary.assign(cis=list(map(len, near))))
    design.job.report("Fitting eQTLs", done, done)

    shrunken, kept = (
        pd.concat(parts, ignore_index=True).sort_values("gene", kind="stable") for parts in (lasso, strict)
    )
    ties = [ties[row] for row in kept.index]
    return shrunken.reset_index(drop=True), kept.reset_index(drop=True), pd.concat(summaries).sort_index(), ties
