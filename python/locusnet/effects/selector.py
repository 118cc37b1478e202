"""The two methods, from instruments to selected genes and their effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats
from locusnet.effects.background import Background, adjusted_relationships
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.penalty import Links, PenalisedFit, fit_published
from locusnet.effects.stability import Resampling, default_stability, paper_stability

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Found:
    genes: pd.DataFrame
    """A row for each fitted gene, in standardised units: effect, selected, label, and the tests if there are any."""
    instruments: Instruments
    plain: Instruments
    """The instruments before they were chosen again for the tests."""
    fit: PenalisedFit
    background: Background | None = None


@dataclass(frozen=True, eq=False)
class Selector:
    search: InstrumentSearch
    y: Floats
    links: Links
    shape: str
    resamples: int
    seed: int

    def by_paper(self) -> Found:
        search, instruments, contrasts = self.search, self.search.fit_lasso(), self.search.contrasts
        z, y, folds = contrasts.rotate(instruments.z), contrasts.rotate(self.y), contrasts.folds(search.folds)
        fit = fit_published(z, y, self.links, folds, self.shape, search.null.job)
        effect = np.where(instruments.counts > 0, fit.coef, np.nan)
        genes = pd.DataFrame({"effect": effect, "penalised_effect": effect, "selected": fit.coef != 0})
        if self.resamples:
            genes["stability"] = paper_stability(search, self.y, self.links, fit, self.resamples, self.seed)
        return Found(genes.assign(label=np.arange(len(genes))), instruments, instruments, fit)

    def by_default(self, relationships: Floats | None) -> Found:
        search, contrasts = self.search, self.search.contrasts
        found = _core.select_genes(
            search.genotypes(),
            search.genes.values,
            search.genes.observed,
            search.samples,
            cis_only=search.candidates == "cis",
            trait=self.y,
            saved_variants=[] if search.measured else search.fit_lasso().variants,
            saved_variance=search.first_stage_variance(),
            missing=[] if search.missing is None else list(map(np.flatnonzero, search.missing.T)),
            relationships=adjusted_relationships(search.null, relationships),
            graph=self.links.listed(),
            order=contrasts.order,
            basis=contrasts.basis,
            folds=contrasts.folds(search.folds),
            shape=_core.Shape.__members__[self.shape],
            run=search.null.job.run("Selecting genes"),
        )
        genes = pd.DataFrame(found["genes"])
        plain, instruments = (search.instruments(found[part]) for part in ("plain", "instruments"))
        coef = genes["penalised_effect"].fillna(0).to_numpy()
        fit = PenalisedFit(coef, found["penalty"], found["l1_ratio"], self.shape, found["converged"])
        background = found["background"] and Background.of(found["background"])
        if self.resamples and background:
            resampling = Resampling(genes, instruments, background, **found["resampling"])
            genes["stability"] = default_stability(search, resampling, self.links, fit, self.resamples, self.seed)
        return Found(genes, instruments, plain, fit, background)
