"""The two methods, from instruments to selected genes and their effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet._types import Floats
from locusnet.effects.background import Background, fit_background
from locusnet.effects.equation import Terms
from locusnet.effects.inference import LEVEL, Tests, score_genes
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.effects.penalty import Links, PenalisedFit, fit_penalised, refit
from locusnet.effects.stability import default_stability, paper_stability
from locusnet.model.linear import products

NEAR_MISS = 0.2  # A q-value.


@dataclass(frozen=True, eq=False)
class Found:
    genes: pd.DataFrame
    """A row for each fitted gene, in standardised units: effect, selected, label, and the tests if there are any."""
    instruments: Instruments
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
        search, instruments = self.search, self.search.fit_lasso()
        fit = self._penalised(instruments.z, self.y, cautious=False)
        effect = np.where(instruments.counts > 0, fit.coef, np.nan)
        genes = pd.DataFrame({"effect": effect, "penalised_effect": effect, "selected": fit.coef != 0})
        if self.resamples:
            genes["stability"] = paper_stability(search, self.y, self.links, fit, self.resamples, self.seed)
        return Found(genes.assign(label=np.arange(len(genes))), instruments, fit)

    def by_default(self, relationships: Floats | None) -> Found:
        search, null, plain = self.search, self.search.null, self.search.fit_by_ebic(self.y)
        if not len(plain.terms):
            genes = pd.DataFrame({"effect": np.nan, "selected": False, "label": np.arange(len(search.genes))})
            return Found(genes, plain, self._penalised(plain.z, self.y, cautious=True))
        background, tests = self._test(plain, relationships)

        genes, y = tests.genes, tests.terms.y
        testable, labels = genes["p"].notna().to_numpy(), genes["label"].to_numpy()
        # The reduced trait has the selected genes' shares of an effect built in, which would tell against any graph.
        z, response = tests.terms.z, y if len(self.links) else tests.reduced_trait
        fit = self._penalised(z, response, cautious=True, allowed=testable)
        selected = _reconcile(fit, genes, _carried(fit, genes, self.links, z))
        effect, chosen = np.where(testable, 0.0, np.nan), np.flatnonzero(selected)
        if len(chosen):
            indices = plain.or_else(tests.instruments, selected).variants_of(chosen)
            variants = background.remove(null.variants(null.in_map_order(indices)).values)
            x, links = tests.terms.x[:, chosen], self.links.among(chosen)
            x, y, variants = map(search.contrasts.rotate, (x, y, variants))
            effect[chosen] = refit(x, y, variants, links, labels[chosen], search.contrasts.folds(search.folds))
        genes = genes.assign(effect=effect, selected=selected, penalised_effect=np.where(testable, fit.coef, np.nan))
        if self.resamples:
            genes["stability"] = default_stability(
                search, tests, background, self.links, fit, self.resamples, self.seed
            )
        return Found(genes, tests.instruments, fit, background)

    def _test(self, plain: Instruments, relationships: Floats | None) -> tuple[Background, Tests]:
        search, null = self.search, self.search.null
        terms = Terms(self.y, search.completed(plain), plain.z, null.n - null.covariates - 1)
        used = plain.variants_of(np.flatnonzero(plain.counts))
        background = fit_background(null, null.variants, terms, used, relationships, wary=not search.measured)
        terms = Terms(background.whiten(terms.y), background.whiten(terms.x), background.whiten(terms.z), terms.df)
        return background, score_genes(search, plain, background, terms)

    def _penalised(
        self, z: Floats, y: Floats, *, cautious: bool, allowed: NDArray[np.bool_] | bool = True
    ) -> PenalisedFit:
        contrasts, job = self.search.contrasts, self.search.null.job
        z, y, folds = contrasts.rotate(z), contrasts.rotate(y), contrasts.folds(self.search.folds)
        return fit_penalised(z, y, self.links, folds, job, cautious=cautious, shape=self.shape, allowed=allowed)


def _reconcile(fit: PenalisedFit, tests: pd.DataFrame, carried: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which genes are selected, in whole groups: those that pass, and some that the penalised fit speaks for.

    The latter must be corroborated like any finding, and either nearly pass or be `carried` by the graph. They only
    ever add to genes that passed, so a trait with no causal gene is as safe as its q-values.
    """
    found, labels = (tests["q"] < LEVEL).to_numpy(), tests["label"].to_numpy()
    supported = ((tests["q"] < NEAR_MISS) | carried) & tests["corroborated"].eq(True) & (fit.coef != 0) & found.any()
    return np.isin(labels, labels[found | supported.to_numpy()])


def _carried(fit: PenalisedFit, tests: pd.DataFrame, links: Links, z: Floats) -> NDArray[np.bool_]:
    """The genes whose own intervals admit their neighbours' mean effect, where that is of a size with the findings."""
    spread, found = np.sqrt(products(z, z) / len(z)), (tests["q"] < LEVEL).to_numpy() & (fit.coef != 0)
    if fit.l1_ratio == 1 or not found.any():
        return np.zeros(len(found), dtype=bool)
    sizes = fit.coef * spread
    large = np.abs(sizes) > np.median(np.abs(sizes[found])) / 2
    inside = large[links.first] & large[links.second]
    ends = np.array([links.first[inside], links.second[inside]])
    claims = (links.sign[inside] * sizes[ends[::-1]] / spread[ends]).ravel()
    claim = pd.Series(claims).groupby(ends.ravel()).mean().reindex(range(len(found)))
    return (claim.between(tests["iv_low"], tests["iv_high"]) & (claim * fit.coef > 0)).to_numpy()
