"""Variants that the data cannot tell apart: fitted as one column, and named afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.null import NONE, Columns
from locusnet.model.windows import among, indices_in


@dataclass(frozen=True, eq=False)
class Pool:
    """Loaded variants, with each set of identical ones standing as one column."""

    indices: Indices
    distinct: Indices
    """The indices of the variants that are columns: those that stand for their sets, and any idle ones."""
    column: Indices
    """Each variant's column among the distinct ones; -1 if it is constant."""
    sign: Floats
    """-1 for a variant that mirrors the one that stands for it."""

    @classmethod
    def of(cls, loaded: Columns, run: _core.Run, *, listed: bool = False) -> "Pool":
        """If the fits will use only `listed` columns, a few idle ones are left in, which spares a copy of all."""
        first = _core.first_copies(loaded.values, 1e-10, run)
        own = first == np.arange(len(first))
        distinct = np.flatnonzero(own & (loaded.scale > 0))
        if listed and len(distinct) > 0.75 * len(first):
            distinct = np.arange(len(first))
        column = np.where(loaded.scale > 0, np.searchsorted(distinct, first), -1)
        sign, copies = np.ones(len(first)), np.flatnonzero(~own)
        sign[copies] = np.sign(np.einsum("ij,ij->j", loaded.values[:, copies], loaded.values[:, first[copies]]))
        return cls(loaded.indices, distinct, column, sign)

    def columns(self, lists: list[Indices]) -> list[Indices]:
        """For each list of variants, the columns that stand for them."""
        columns = (np.sort(self.column[indices]) for indices in indices_in(self.indices, lists))
        return [own[own > np.concatenate(([-1], own[:-1]))] for own in columns]

    def terms(
        self, fits: Sequence[_core.SparseFit], cis: Sequence[Indices], trans: Sequence[Indices] | None
    ) -> tuple[pd.DataFrame, list[Indices]]:
        """A row for each term of the fits (gene, as an index in `fits`; variant; coef), and the variants tied with it.

        A set is named by its middle member among the gene's `cis` variants, or else among its `trans` ones (None: all).
        """
        columns = [fit.columns for fit in fits]
        gene, column = np.repeat(np.arange(len(fits)), list(map(len, columns))), np.concatenate(columns)
        # Each term's members, one term after another.
        by_column = np.argsort(self.column, kind="stable")
        first, last = (np.searchsorted(self.column[by_column], column, side) for side in ("left", "right"))
        term = np.repeat(np.arange(len(column)), last - first)
        members = by_column[np.arange(len(term)) - np.searchsorted(term, term) + first[term]]

        variants, bounds = self.indices[members], np.searchsorted(gene[term], np.arange(len(fits) + 1))
        near, allowed = np.zeros(len(term), dtype=bool), np.ones(len(term), dtype=bool)
        for index in np.unique(gene[last - first > 1]):
            own = slice(bounds[index], bounds[index + 1])
            near[own] = among(cis[index], variants[own])
            if trans is not None:
                allowed[own] = near[own] | among(trans[index], variants[own])

        eligible = np.flatnonzero(np.where(np.isin(term, term[near]), near, allowed))
        counts = np.bincount(term[eligible], minlength=len(column))
        named = eligible[np.cumsum(counts) - counts + (counts - 1) // 2]
        allowed[named] = False
        ties, others = [NONE] * len(column), variants[allowed]
        for tied, start, count in zip(*np.unique(term[allowed], return_index=True, return_counts=True), strict=True):
            ties[tied] = others[start : start + count]
        coef = np.concatenate([fit.coef for fit in fits]) * self.sign[members[named]]
        return pd.DataFrame({"gene": gene, "variant": variants[named], "coef": coef}), ties
