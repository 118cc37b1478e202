"""The two recipes, from instruments to selected genes and their effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.effects.background import Background, fit_background
from locusnet.effects.equation import Terms
from locusnet.effects.inference import LEVEL, score_genes
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.penalty import Links, PenalisedFit, fit_penalised, refit
from locusnet.effects.stability import default_stability, draw_subsamples, paper_stability
from locusnet.io.common import Floats

NEAR_MISS = 0.2  # A q-value.
_ONE_STANDARD_ERROR = 0.32  # A p-value.


@dataclass(frozen=True, eq=False)
class Found:
    genes: pd.DataFrame
    """A row for each fitted gene, in standardised units: effect, selected, label, and the tests if there are any."""
    instruments: Instruments
    fit: PenalisedFit
    background: Background | None = None


@dataclass(frozen=True, eq=False)
class Recipe:
    search: InstrumentSearch
    y: Floats
    links: Links
    shape: str
    resamples: int
    seed: int

    def by_paper(self) -> Found:
        search, instruments = self.search, self.search.fit_lasso()
        fit = self._penalised(instruments.z, self.y, cautious=False)
        effect = np.where(instruments.counts > 0, fit.coef, np.nan)
        genes = pd.DataFrame({"effect": effect, "penalised_effect": effect, "selected": fit.coef != 0})
        if self.resamples:
            subsamples = draw_subsamples(search.design, self.resamples, self.seed)
            genes["stability"] = paper_stability(search, self.y, self.links, fit, subsamples)
        return Found(genes.assign(label=np.arange(len(genes))), instruments, fit)

    def by_default(self, relationships: Floats | None) -> Found:
        search, design, plain = self.search, self.search.design, self.search.fit_strictly(self.y)
        if not len(plain.terms):
            genes = pd.DataFrame({"effect": np.nan, "selected": False, "label": np.arange(len(search.genes))})
            return Found(genes, plain, self._penalised(plain.z, self.y, cautious=True))
        raw = Terms(self.y, search.completed(plain), plain.z, design.n - design.covariates - 1)
        used = plain.variants_of(np.flatnonzero(plain.counts))
        background = fit_background(design, raw, used, relationships, wary=not search.measured)
        white = Terms(background.whiten(raw.y), background.whiten(raw.x), background.whiten(raw.z), raw.df)
        tests = score_genes(search, plain, background, white)

        genes, y = tests.genes, tests.terms.y
        testable, labels = genes["p"].notna().to_numpy(), genes["label"].to_numpy()
        fit = self._penalised(tests.terms.z * testable, tests.reduced_trait, cautious=True)
        selected = _reconcile(fit, genes, self.links)
        effect, chosen = np.where(testable, 0.0, np.nan), np.flatnonzero(selected)
        if len(chosen):
            numbers = plain.or_else(tests.instruments, selected).variants_of(chosen)
            variants = background.remove(design.variants(design.in_map_order(numbers)).values)
            x, links = tests.terms.x[:, chosen], self.links.among(chosen)
            effect[chosen] = refit(x, y, variants, links, labels[chosen], search.folds)
        genes = genes.assign(effect=effect, selected=selected, penalised_effect=np.where(testable, fit.coef, np.nan))
        if self.resamples:
            subsamples = draw_subsamples(design, self.resamples, self.seed)
            genes["stability"] = default_stability(design, tests, background, self.links, fit, subsamples)
        return Found(genes, tests.instruments, fit, background)

    def _penalised(self, z: Floats, y: Floats, *, cautious: bool) -> PenalisedFit:
        folds, job = self.search.folds, self.search.design.job
        return fit_penalised(z, y, self.links, folds, job, cautious=cautious, shape=self.shape)


def _reconcile(fit: PenalisedFit, tests: pd.DataFrame, links: Links) -> NDArray[np.bool_]:
    """Which genes are selected, in whole groups: those that pass, and some that the penalised fit speaks for.

    The latter must be corroborated like any finding, and either nearly pass or lean the way of a neighbour that does.
    """
    found = (tests["q"] < LEVEL).to_numpy()
    supported = (tests["q"] < NEAR_MISS).to_numpy() & found.any()
    if fit.l1_ratio < 1:
        supported |= (
            links.beside(found) & ((tests["p"] < _ONE_STANDARD_ERROR) & (tests["iv_effect"] * fit.coef > 0)).to_numpy()
        )
    labels = tests["label"].to_numpy()
    return np.isin(labels, labels[found | supported & (fit.coef != 0) & tests["corroborated"].eq(True).to_numpy()])
