"""The per-gene lasso and its strict fit: the first stage of every analysis that needs eQTLs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.arguments import require_choice, require_share
from locusnet.eqtl.cis import batches, block_bytes
from locusnet.errors import InputError, caution, examples
from locusnet.model.copies import Pool
from locusnet.model.folds import pivot_order
from locusnet.model.null import NONE, Columns, Design
from locusnet.model.windows import cis_windows
from locusnet.runtime import Job
from locusnet.runtime.memory import memory_limit, require_memory

MOST_UNSCREENED = 20_000
_CHANCE_CANDIDATES = 20
"""How many unrelated trans variants the default screen lets into each fit."""
_GENES_TO_A_GRAM = 500
"""How many genes are fitted as one block, which forms its own Gram matrix."""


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
    design, genes, folds = _in_pivot_order(design, genes, folds)
    gram_limit = min(MOST_UNSCREENED, int(np.sqrt(memory_limit() / 8)))
    options = {"gram_limit": gram_limit, **solver}
    lasso, strict, summary, ties = _fit(design, genes, folds, allowed, options, constant)
    notes += design.constant_note(constant)
    if len(stuck := study.genes.index[genes.numbers[~summary["converged"]]]):
        notes.append(caution(f"The fit did not converge for {examples(stuck)}.", stacklevel=3))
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
        p = min(1e-3, _CHANCE_CANDIDATES / m) if screen_p is None else require_share(screen_p, "screen_p")
        require_memory(32 * p * m * len(genes), f"Listing the variants that pass screen_p = {p:g}", "Lower screen_p")
        threshold = float(np.sqrt(special.betainccinv(0.5, (design.n - design.covariates - 2) / 2, p)))
        allowed = Allowed(cis, _screen(design, genes, folds, threshold, constant), threshold)
        notes.append(f"Variants outside a gene's cis window were candidates if they reached p < {p:.2g} alone.")
    return allowed, windows, notes


def _in_pivot_order(design: Design, genes: Columns, folds: Indices) -> tuple[Design, Columns, Indices]:
    if np.array_equal(order := pivot_order(design), np.arange(design.n)):
        return design, genes, folds
    return design.reordered(order), replace(genes, values=np.asfortranarray(genes.values[order])), folds[order]


def _screen(design: Design, genes: Columns, folds: Indices, threshold: float, constant: np.ndarray) -> list[Indices]:
    """For each gene, the variants that pass on all samples or in any fold. The fit decides which fold may use them.

    Flags in `constant` the variants that do not vary.
    """
    design, genes, folds = _in_pivot_order(design, genes, folds)
    pieces, responses = list(design.pieces(np.arange(len(constant)), len(genes))), genes.values

    def screen_block(block: int, job: Job) -> tuple[Indices, Indices, Indices]:
        loaded = design.on(job).variants(pieces[block])
        run = job.run("Screening variants")
        found = _core.screen_columns(loaded.values, responses, folds, threshold, run, design.basis)
        gene = np.repeat(np.arange(len(found)), list(map(len, found)))
        return gene, loaded.numbers[np.concatenate(found).astype(np.intp)], loaded.numbers[loaded.scale == 0]

    held = block_bytes(design, [(genes.numbers, pieces[0])])
    blocks = design.job.spread("Screening variants", screen_block, len(pieces), bytes_each=held, keys=pieces)
    gene, variant, flat = map(np.concatenate, zip(*blocks, strict=True))
    constant[flat] = True
    return np.split(variant[np.argsort(gene, kind="stable")], np.cumsum(np.bincount(gene, minlength=len(genes)))[:-1])


def _fit(
    design: Design, genes: Columns, folds: Indices, allowed: Allowed, options: dict[str, Any], constant: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[Indices]]:
    """The `lasso`, `strict`, `genes` and `ties` of a FirstStage. Flags in `constant` the variants that do not vary."""
    m = len(constant)
    if allowed.trans is None:
        shares = np.array_split(np.arange(len(genes)), -(-len(genes) // _GENES_TO_A_GRAM))
        blocks = [(places, np.arange(m)) for places in shares]
    else:
        blocks = list(batches(design.study, genes.numbers, allowed.cis, allowed.trans))

    def fit_block(block: int, job: Job) -> dict[str, Any]:
        return _fit_block(design.on(job), genes, *blocks[block], folds, allowed, options)

    sizes, keys = [len(places) for places, _ in blocks], [places for places, _ in blocks]
    held = block_bytes(design, blocks) + 4 * min(m, options["gram_limit"]) ** 2 * (allowed.trans is None)
    parts = design.job.spread("Fitting eQTLs", fit_block, len(blocks), sizes=sizes, bytes_each=held, keys=keys)
    lasso, strict, summary = (pd.concat([part[name] for part in parts]) for name in ("lasso", "strict", "genes"))
    counts, tied, flat = (np.concatenate([part[name] for part in parts]) for name in ("tie_counts", "ties", "constant"))
    constant[flat] = True
    ties, order = np.split(tied, np.cumsum(counts)[:-1]), np.argsort(strict["gene"].to_numpy(), kind="stable")
    lasso, strict = lasso.sort_values("gene", kind="stable"), strict.iloc[order]
    return lasso.reset_index(drop=True), strict.reset_index(drop=True), summary.sort_index(), [ties[at] for at in order]


def _fit_block(
    design: Design,
    genes: Columns,
    places: Indices,
    wanted: Indices,
    folds: Indices,
    allowed: Allowed,
    options: dict[str, Any],
) -> dict[str, Any]:
    """The genes at `places`, on the `wanted` variants."""
    loaded = design.variants(design.in_map_order(wanted))
    constant, pool = loaded.numbers[loaded.scale == 0], Pool.of(loaded, design.job.run())
    x = loaded.take(pool.distinct).values
    del loaded

    cis = [allowed.cis[place] for place in places]
    trans = None if allowed.trans is None else [allowed.trans[place] for place in places]
    near, far = pool.columns(cis), [None] * len(places) if trans is None else pool.columns(trans)
    rivals = [0 if allowed.screen is None else len(design.study.variants) - len(own) for own in cis]
    choices = [
        _core.Candidates(a, b, trans_count=c, screen=allowed.screen or 0)
        for a, b, c in zip(near, far, rivals, strict=True)
    ]
    run, y = design.job.run("Fitting eQTLs"), genes.take(places).values
    fits = _core.cross_validate_lasso(x, y, folds, _core.LassoOptions(**options), choices, run, design.basis)

    lasso, _ = pool.terms([fit.lasso for fit in fits], cis, trans)
    strict, ties = pool.terms([fit.strict for fit in fits], cis, trans)
    rows = [(fit.penalties[fit.chosen], 1 - fit.errors[fit.chosen], fit.strict_r2, fit.converged) for fit in fits]
    summary = pd.DataFrame(rows, index=places, columns=["penalty", "cv_r2", "r2", "converged"])
    return {
        "lasso": lasso.assign(gene=places[lasso["gene"]]),
        "strict": strict.assign(gene=places[strict["gene"]], se=np.concatenate([fit.strict_se for fit in fits])),
        "genes": summary.assign(cis=list(map(len, near))),
        "tie_counts": np.array(list(map(len, ties)), dtype=np.intp),
        "ties": np.concatenate([NONE, *ties]),
        "constant": constant,
    }
