"""Stability selection (Meinshausen and Buehlmann 2010): both stages again, on subsamples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.effects.background import Background
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.penalty import Links, PenalisedFit, fit_at
from locusnet.model.folds import drawing_order, subsample
from locusnet.model.null import Columns
from locusnet.runtime import Job

_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Resampling:
    """What the default method found on all samples, and subsamples keep."""

    genes: pd.DataFrame
    instruments: Instruments
    background: Background
    leads: list[int]
    """The genes that the trait's equation needs."""
    bars: Floats
    """The p-value that each gene had to reach."""
    corroborated: Mask
    trait: Floats
    """Free of the background, were each lead only its instrument."""
    noise: float


def _subsamples(order: Indices, count: int, seed: int) -> list[Indices]:
    return [np.sort(subsample(order, _SHARE, seed, task)) for task in range(count)]


def default_stability(
    search: InstrumentSearch, whole: Resampling, links: Links, fit: PenalisedFit, count: int, seed: int
) -> Floats:
    """The share of subsamples that select each gene's group. The background and the corroboration stay as they are.

    Each gene's L1 weight is the bar that its test had to clear, so a gene that just passed is selected half the time.
    """
    null, contrasts, genes, instruments = search.null, search.contrasts, whole.genes, whole.instruments
    eligible, testable = whole.corroborated, genes["p"].notna().to_numpy()
    # A leading gene that cannot be selected still takes up its locus.
    active = np.flatnonzero(
        testable & (eligible | np.isin(np.arange(len(genes)), whole.leads)) & (instruments.counts > 0)
    )
    labels, links = genes["label"].to_numpy(), links.among(active)
    if not len(active):
        return np.where(testable, 0.0, np.nan)
    background = replace(whole.background, variants=np.empty((0, 0)))  # Tasks may be sent to other machines.
    levels = -special.ndtri(whole.bars[active] / 2) * whole.noise / np.sqrt(null.n)
    y, instruments_on = contrasts.rotate(whole.trait), _first_stage(search, instruments, active)
    subsamples = _subsamples(np.argsort(np.argsort(drawing_order(null))[contrasts.kept]), count, seed)

    def groups_selected(task: int, job: Job) -> Mask:
        rows = subsamples[task]
        coef = fit_at(
            contrasts.rotate(background.remove(instruments_on(rows, job)))[rows], y[rows], links, fit, levels, job
        )
        return np.isin(labels, labels[active[coef != 0]])

    share = np.mean(null.job.spread("Resampling", groups_selected, len(subsamples)), axis=0)
    return np.where(testable, share * eligible, np.nan)


def _first_stage(
    search: InstrumentSearch, instruments: Instruments, genes: Indices
) -> Callable[[Indices, Job], Floats]:
    """A function that fits these genes' instruments on some error contrasts, and predicts all samples."""
    if not instruments.shortlists:  # They come from other samples.
        return lambda rows, job: instruments.z[:, genes]
    null, lists = search.null, [instruments.shortlists[gene] for gene in genes]
    loaded = null.variants(null.in_map_order(np.unique(np.concatenate([np.r_[s.cis, s.trans] for s in lists]))))
    choices, targets = [own.among(loaded.indices) for own in lists], np.column_stack([own.target for own in lists])
    both = [search.contrasts.rotate(part) for part in (loaded.values, targets)]

    def instruments_on(rows: Indices, job: Job) -> Floats:
        x, y = (np.asfortranarray(part[rows] - part[rows].mean(axis=0)) for part in both)
        own = [_core.Candidates(*choice) for choice in choices]
        fits = [found.fit for found in _core.fit_stepwise(x, y, 0, own, job.run())]
        return np.column_stack([loaded.values[:, fit.columns] @ fit.coef for fit in fits])

    return instruments_on


def paper_stability(
    search: InstrumentSearch, y: Floats, links: Links, fit: PenalisedFit, count: int, seed: int
) -> Floats:
    """The published recipe on each subsample, at the penalty that it chose on all."""
    null, genes = search.null, search.genes
    subsamples = _subsamples(drawing_order(null), count, seed)
    trait = pd.Series(y, null.rows).reindex(range(len(null.study.samples))).to_numpy()[:, None]
    levels = np.full(len(genes), fit.penalty * fit.l1_ratio * y.std())

    def selected(task: int, job: Job) -> Mask:
        part = null.on(job).subset(null.rows[subsamples[task]])
        adjusted = Columns.of(genes.indices, part.adjust(null.study.expression.to_numpy(), genes.indices))
        folds = np.unique(search.folds[subsamples[task]], return_inverse=True)[1]
        z = replace(search, null=part, genes=adjusted, folds=folds).fit_lasso().z
        return fit_at(z, part.adjust(trait).values[:, 0], links, fit, levels, job).astype(bool)

    return np.asarray(np.mean(null.job.spread("Resampling", selected, len(subsamples)), axis=0))
