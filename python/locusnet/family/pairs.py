"""A p-value for every pair of nodes, from each node's own mixed model on all the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.errors import InputError
from locusnet.model.spectrum import Spectrum
from locusnet.model.tails import credible_shares, suspect_pairs
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory
from locusnet.statistics import log10_p_of_t, q_values

_LEAST_TELLING = 3.0
"""The likelihood ratio statistic of a p near 0.08. Weaker pairs are not checked for heavy tails."""


@dataclass(frozen=True, eq=False)
class PairTests:
    values: Floats
    basis: Floats
    spectrum: Spectrum
    threads: int
    white: Floats
    """`values` with relatedness taken out."""

    @property
    def df(self) -> int:
        return int(len(self.values) - (self.values.shape[1] - 1) - self.basis.shape[1])

    @cached_property
    def table(self) -> pd.DataFrame:
        """partial_r, p, log10_p and q of the pairs, in the order of `np.triu_indices`. Each has its larger p."""
        n, p = self.values.shape
        if self.df < 3:
            raise InputError(f"Testing each pair given all the rest needs more samples ({n:,}) than nodes ({p:,}).")
        require_memory(80 * p * p, f"Testing all pairs of {p:,} nodes", "Choose fewer nodes")
        try:
            with Job(self.threads) as job:
                both_ways = self.spectrum.nodewise(self.values, self.basis, job)[1]
        except ValueError:
            raise InputError(
                "Some nodes determine another exactly, as parts do their sum, so pairs cannot be tested given the rest."
            ) from None
        upper = np.triu_indices(p, 1)
        r = np.where(np.abs(both_ways[upper]) < np.abs(both_ways.T[upper]), both_ways[upper], both_ways.T[upper])
        ratio = -np.log1p(-np.minimum(r * r, 1 - 1e-15))
        telling = np.flatnonzero(self.df * ratio > _LEAST_TELLING)
        if len(suspects := telling[suspect_pairs(self.white, upper[0][telling], upper[1][telling])]):
            with Job(1):  # The job reins in the BLAS.
                precision = np.asarray(np.linalg.inv(self.white.T @ self.white), dtype=float)
                ratio[suspects] *= credible_shares(self.white, precision, upper[0][suspects], upper[1][suspects])
        log10_p = log10_p_of_t(np.sqrt(self.df * np.expm1(ratio)), self.df)
        return pd.DataFrame({"partial_r": r, "p": 10**log10_p, "log10_p": log10_p, "q": q_values(10**log10_p)})

    def of_edges(self, first: Indices, second: Indices) -> pd.DataFrame:
        """The rows of these pairs, each given with its lower node first."""
        p = self.values.shape[1]
        return self.table.take(first * (2 * p - first - 3) // 2 + second - 1).reset_index(drop=True)
