"""Whether a study is an experimental cross, and if so how far linkage reaches in base pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats
from locusnet.io.genotypes import Genotypes
from locusnet.study.positions import map_order

CIS_CM = 15.0
CIS_BP = 1e6

SERIAL = _core.Run(1, None)

_PROBES = 500


def mean_only(n: int) -> Floats:
    """The basis that stands for no covariates."""
    return np.full((n, 1), n**-0.5, order="F")


def standardised(values: Floats) -> Floats:
    """Columns with mean 0 and length 1, so that cross-products are correlations. Missing values become the mean."""
    scaled: Floats = _core.adjust(values, mean_only(len(values)), [], [], SERIAL).values
    scaled /= np.sqrt(len(values))
    return scaled


@dataclass(frozen=True, eq=False)
class Linkage:
    """Judged when first needed, from the genotypes as they were read, so that every subset gets the same answer."""

    genotypes: Genotypes
    variants: pd.DataFrame
    declared_cross: bool

    @cached_property
    def is_cross(self) -> bool:
        """With two parents, nearly every marker has its mean halfway between its extremes."""
        if self.declared_cross or self.genotypes.n_variants < 10 or self.genotypes.n_samples < 20:
            return self.declared_cross
        calls = pd.DataFrame(self.genotypes.read(_spread(self.genotypes.n_variants)))
        calls = calls.loc[:, calls.max() > calls.min()]
        share = (calls.mean() - calls.min()) / (calls.max() - calls.min())
        # Chance, plus room for the segregation distortion of real crosses.
        tolerance = 0.05 + 2 * calls.std() / (calls.max() - calls.min()) / np.sqrt(calls.count())
        return bool(((share - 0.5).abs() < tolerance).mean() > 0.85)

    @cached_property
    def cis_window_bp(self) -> float:
        """In a cross, the base pairs that 15 cM span: from about 50 kb in yeast to 30 Mb in mice. Otherwise 1 Mb.

        By Haldane's map function, two markers d cM apart have correlation exp(-d / 50).
        """
        if not self.is_cross:
            return CIS_BP
        order = map_order(self.variants)
        chromosome, position = self.variants["chr"].to_numpy(), self.variants["position"].to_numpy()
        anchors = _spread(len(order))
        anchored = standardised(self.genotypes.read(order[anchors]))
        rates: list[float] = []
        for lag in 2 ** np.arange(int(np.log2(len(order))) + 1):
            first, second = order[anchors], order[np.minimum(anchors + lag, len(order) - 1)]
            distance = np.where(chromosome[first] == chromosome[second], position[second] - position[first], np.nan)
            r = np.abs((anchored * standardised(self.genotypes.read(second))).sum(axis=0))[distance > 0]
            # Pairs are chosen by their lag's typical correlation: choosing them by their own would bias the rate.
            if len(r) >= 5 and 0.4 < np.median(r) < 0.95:
                rates.extend(-50 * np.log(np.maximum(r, 1e-3)) / distance[distance > 0])
        rate = float(np.median(rates)) if rates else 0.0
        return float(f"{CIS_CM / rate:.2g}") if rate > 0 else CIS_BP


def _spread(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, _PROBES).astype(np.intp))
