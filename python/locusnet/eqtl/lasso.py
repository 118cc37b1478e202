"""The per-gene lasso and its EBIC-selected refit: the first stage of every analysis that needs eQTLs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.arguments import require_choice, require_share
from locusnet.eqtl.cis import batches, block_bytes
from locusnet.eqtl.screen import in_pivot_order, screen
from locusnet.errors import InputError, argument, caution, examples
from locusnet.model.copies import Pool
from locusnet.model.mixed import by_heritability
from locusnet.model.null import NONE, Columns, NullModel
from locusnet.model.windows import cis_windows
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory

MOST_UNSCREENED = 20_000
CANDIDATES = "auto", "all", "cis", "screened"
PATIENCE = 0.5
"""The default path ends at the first clear rise of the error. Later minima cost most time, and predict no better."""
_CHANCE_CANDIDATES = 20
"""How many unrelated trans variants the default screen lets into each fit."""
_SCREEN_STEPS = 4
"""A screen reads the genome once for each heritability, so those are rounded to quarters."""
_GENES_TO_A_BLOCK = 500
"""How many genes are fitted as one block, when all may use every variant."""


@dataclass(frozen=True, eq=False)
class FirstStage:
    """Fits of adjusted genes on adjusted variants, in standardised units.

    `lasso` and `refit` have a row for each term: gene (an index among the fitted genes), variant (the study's column
    index) and coef; `refit` adds se. `genes` has a row for each fitted gene: penalty, cv_r2, r2, converged, cis
    (how many of its cis variants vary) and trans (whether it had other candidates).
    """

    lasso: pd.DataFrame
    refit: pd.DataFrame
    genes: pd.DataFrame
    ties: list[Indices]
    """For each row of `refit`, the gene's other candidates that the data cannot tell from that variant."""
    windows: list[Indices] | None
    notes: list[str]

    def fitted(self, null: NullModel, terms: pd.DataFrame) -> Floats:
        """Samples by genes: the predicted expression under `lasso` or `refit`."""
        return predicted_expression(null, terms, len(self.genes))


def predicted_expression(null: NullModel, terms: pd.DataFrame, genes: int) -> Floats:
    """Samples by genes: the sums of the terms, which have a gene, a variant and a coef."""
    used, indices = np.unique(terms["variant"].to_numpy(), return_inverse=True)
    ordered = null.in_map_order(used)  # Sums then run in the same order for any order of the input.
    rows = np.argsort(ordered)[indices]
    coef = sparse.csc_array((terms["coef"], (terms["gene"], rows)), shape=(genes, len(used)))
    total = np.zeros((genes, null.n))
    for piece in null.pieces(np.arange(len(used))):
        total += coef[:, piece] @ null.variants(ordered[piece]).values.T
    return total.T


@dataclass(frozen=True, eq=False)
class Allowed:
    """The variants that each gene may use."""

    cis: list[Indices]
    trans: list[Indices] | None
    """None stands for all."""
    screens: Floats | None = None
    """For each gene, the |r| that a trans variant must reach, if these were screened."""
    on_all_samples: list[Indices] | None = None
    """The variants that passed the screen on all samples, and not only in a fold."""

    def take(self, genes: Indices) -> "Allowed":
        trans, on_all = (lists and [lists[gene] for gene in genes] for lists in (self.trans, self.on_all_samples))
        screens = None if self.screens is None else self.screens[genes]
        return Allowed([self.cis[gene] for gene in genes], trans, screens, on_all)


def fit_first_stage(
    null: NullModel,
    genes: Columns,
    folds: Indices,
    *,
    candidates: str = "auto",
    window: float | None = None,
    **solver: Any,
) -> FirstStage:
    """Fit each of `genes` by the lasso, all under the null model as it is."""
    constant = np.zeros(len(null.study.variants), dtype=bool)
    allowed, windows, notes = choose_candidates(null, genes, folds, candidates, window, None, constant)
    stage = fit_allowed(null, genes, folds, allowed, windows, constant, **solver)
    return replace(stage, notes=[*notes, *null.constant_note(constant), *stage.notes])


def fit_allowed(
    null: NullModel,
    genes: Columns,
    folds: Indices,
    allowed: Allowed,
    windows: list[Indices] | None,
    constant: np.ndarray,
    stage: str = "Fitting eQTLs",
    **solver: Any,
) -> FirstStage:
    """`solver` holds arguments of `_core.LassoOptions`. Flags in `constant` the variants that do not vary."""
    study, notes = null.study, list[str]()
    null, genes, folds = in_pivot_order(null, genes, folds)
    lasso, refit, summary, ties = _fit(null, genes, folds, allowed, solver, constant, stage)
    if len(stuck := study.genes.index[genes.indices[~summary["converged"]]]):
        notes.append(caution(f"The fit did not converge for {examples(stuck)}.", stacklevel=3))
    return FirstStage(lasso, refit, summary, ties, windows, notes)


def choose_candidates(
    null: NullModel,
    genes: Columns,
    folds: Indices,
    candidates: str,
    window: float | None,
    screen_p: float | None,
    constant: np.ndarray,
    *,
    own_h2: bool = False,
) -> tuple[Allowed, list[Indices] | None, list[str]]:
    """What each gene may use, every gene's cis window, and notes. A screen flags the variants that are `constant`.

    With `own_h2`, the null model is not yet whitened, and the screen is at about each gene's own heritability.
    """
    require_choice(candidates, "candidates", *CANDIDATES)
    study, m = null.study, len(null.distinct)
    if candidates == "auto":
        candidates = "screened" if m > MOST_UNSCREENED or screen_p is not None else "all"
    if screen_p is not None and candidates != "screened":
        raise InputError(f"screen_p does not apply to candidates={candidates!r}. Leave one of them out.")
    windows = cis_windows(study, window, needed_for=argument("candidates", "cis") if candidates == "cis" else "")
    cis = [windows[gene] if windows else NONE for gene in genes.indices]

    notes = []
    if candidates == "all":
        size, cure = (
            32 * null.n * len(constant),
            f"Use {argument('candidates', 'screened')} or {argument('candidates', 'cis')}",
        )
        require_memory(size, f"Fitting all {len(constant):,} variants at once", cure)
        allowed = Allowed(cis, None)
    elif candidates == "cis":
        allowed = Allowed(cis, [NONE] * len(genes))
    else:
        p = min(1e-3, _CHANCE_CANDIDATES / m) if screen_p is None else require_share(screen_p, "screen_p")
        require_memory(32 * p * m * len(genes), f"Listing the variants that pass screen_p = {p:g}", "Lower screen_p")
        threshold = float(np.sqrt(special.betainccinv(0.5, (null.n - null.covariates - 2) / 2, p)))
        passing, on_all = [NONE] * len(genes), [NONE] * len(genes)
        for indices, white in (
            by_heritability(null, genes, _SCREEN_STEPS) if own_h2 else [(np.arange(len(genes)), null)]
        ):
            own = genes if white is null else white.expression(genes.indices[indices])
            for gene, *found in zip(indices, *screen(white, own, folds, threshold, constant), strict=True):
                passing[gene], on_all[gene] = found
        allowed = Allowed(cis, passing, np.full(len(genes), threshold), on_all)
        notes.append(f"Variants outside a gene's cis window were candidates if they reached p < {p:.2g} alone.")
    return allowed, windows, notes


def _fit(
    null: NullModel,
    genes: Columns,
    folds: Indices,
    allowed: Allowed,
    options: dict[str, Any],
    constant: np.ndarray,
    stage: str,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[Indices]]:
    """The `lasso`, `refit`, `genes` and `ties` of a FirstStage. Flags in `constant` the variants that do not vary."""
    m = len(constant)
    if allowed.trans is None:
        shares = np.array_split(np.arange(len(genes)), -(-len(genes) // _GENES_TO_A_BLOCK))
        blocks = [(indices, np.arange(m)) for indices in shares]
    else:
        blocks = list(batches(null.study, genes.indices, allowed.cis, allowed.trans))

    rivals = np.zeros(len(genes), dtype=np.intp)
    if allowed.screens is not None:
        rivals += len(null.distinct) - null.distinct_counts(allowed.cis)

    def fit_block(block: int, job: Job) -> dict[str, Any]:
        return _fit_block(null.on(job), genes, *blocks[block], folds, allowed, rivals, options)

    sizes, keys = [len(indices) for indices, _ in blocks], [indices for indices, _ in blocks]
    held = block_bytes(null, blocks)
    parts = null.job.spread(stage, fit_block, len(blocks), sizes=sizes, bytes_each=held, keys=keys)
    lasso, refit, summary = (pd.concat([part[name] for part in parts]) for name in ("lasso", "strict", "genes"))
    counts, tied, flat = (np.concatenate([part[name] for part in parts]) for name in ("tie_counts", "ties", "constant"))
    constant[flat] = True
    ties, order = np.split(tied, np.cumsum(counts)[:-1]), np.argsort(refit["gene"].to_numpy(), kind="stable")
    lasso, refit = lasso.sort_values("gene", kind="stable"), refit.iloc[order]
    return lasso.reset_index(drop=True), refit.reset_index(drop=True), summary.sort_index(), [ties[at] for at in order]


def _fit_block(
    null: NullModel,
    genes: Columns,
    indices: Indices,
    wanted: Indices,
    folds: Indices,
    allowed: Allowed,
    rivals: Indices,
    options: dict[str, Any],
) -> dict[str, Any]:
    """The genes at `indices`, on the `wanted` variants. `rivals` counts each gene's trans variants before a screen."""
    loaded = null.variants(null.in_map_order(wanted))
    constant = loaded.indices[loaded.scale == 0]
    pool = Pool.of(loaded, null.job.run(), listed=allowed.trans is not None)
    x = loaded.take(pool.distinct).values
    del loaded

    cis = [allowed.cis[index] for index in indices]
    trans = None if allowed.trans is None else [allowed.trans[index] for index in indices]
    near, far = pool.columns(cis), [None] * len(indices) if trans is None else pool.columns(trans)
    screens = np.zeros(len(indices)) if allowed.screens is None else allowed.screens[indices]
    choices = [
        _core.Candidates(a, b, trans_count=count, screen=least)
        for a, b, count, least in zip(near, far, rivals[indices].tolist(), screens.tolist(), strict=True)
    ]
    run, y = null.job.run("Fitting eQTLs"), genes.take(indices).values
    fits = _core.cross_validate_lasso(x, y, folds, _core.LassoOptions(**options), choices, run, null.basis)

    lasso, _ = pool.terms([fit.lasso for fit in fits], cis, trans)
    refit, ties = pool.terms([fit.strict for fit in fits], cis, trans)
    rows = [(fit.penalties[fit.chosen], 1 - fit.errors[fit.chosen], fit.strict_r2, fit.converged) for fit in fits]
    summary = pd.DataFrame(rows, index=indices, columns=["penalty", "cv_r2", "r2", "converged"])
    return {
        "lasso": lasso.assign(gene=indices[lasso["gene"]]),
        "strict": refit.assign(gene=indices[refit["gene"]], se=np.concatenate([fit.strict_se for fit in fits])),
        "genes": summary.assign(cis=list(map(len, near)), trans=[own is None or len(own) > 0 for own in far]),
        "tie_counts": np.array(list(map(len, ties)), dtype=np.intp),
        "ties": np.concatenate([NONE, *ties]),
        "constant": constant,
    }
