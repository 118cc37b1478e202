"""The strict eQTL fit by forward selection. It needs no cross-validation, so each resample can afford its own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet import _core
from locusnet.eqtl.cis import batches, places_in
from locusnet.eqtl.design import NONE, Columns, Design
from locusnet.eqtl.lasso import Allowed
from locusnet.io.common import Floats, Indices


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One gene's variants that a subsample might choose, and the sizes of the searches that they came from."""

    target: Floats
    """What they were chosen to predict."""
    cis: Indices
    trans: Indices
    counts: tuple[int, int]

    def among(self, loaded: Indices) -> tuple[Indices, Indices, int, int]:
        """The arguments of `_core.Choices`."""
        cis, trans = map(np.sort, places_in(loaded, [self.cis, self.trans]))
        return cis, trans, *self.counts


def fit_stepwise(
    design: Design, genes: Columns, targets: Floats, allowed: Allowed, constant: NDArray[np.bool_]
) -> tuple[pd.DataFrame, list[Shortlist]]:
    """Fit a column of `targets` for each of `genes`. The table has gene (a place in `genes`), variant and coef.

    Flags in `constant` the variants that do not vary.
    """
    m, parts = len(design.study.variants), []
    shortlists: dict[int, Shortlist] = {}
    if allowed.trans is None:
        groups = iter([(np.arange(len(genes)), np.arange(m))])
    else:
        groups = batches(design.study, genes.numbers, allowed.cis, allowed.trans)
    for places, wanted in groups:
        loaded = design.variants(design.in_map_order(wanted)) if len(wanted) else genes.take(NONE)
        constant[loaded.numbers] = loaded.scale == 0
        cis = [np.sort(own) for own in places_in(loaded.numbers, [allowed.cis[place] for place in places])]
        trans: list[Indices | None] = [None] * len(places)
        if allowed.trans is not None:
            trans = [np.sort(own) for own in places_in(loaded.numbers, [allowed.trans[place] for place in places])]
        choices = [_core.Choices(near, far, len(near), m - len(near)) for near, far in zip(cis, trans, strict=True)]
        run = design.job.run("Finding instruments", len(shortlists), len(genes), len(places))
        fits = _core.fit_stepwise(loaded.values, targets.T[places].T, choices, design.covariates, run)
        for place, near, found in zip(places.tolist(), cis, fits, strict=True):
            columns, listed = found.fit.columns, found.shortlist
            parts.append((np.full(len(columns), place), loaded.numbers[columns], found.fit.coef))
            kinds = np.intersect1d(listed, near), np.setdiff1d(listed, near)
            counts = len(near), m - len(near)
            shortlists[place] = Shortlist(targets[:, place], loaded.numbers[kinds[0]], loaded.numbers[kinds[1]], counts)
    columns_by_name = zip(("gene", "variant", "coef"), map(np.concatenate, zip(*parts, strict=True)), strict=True)
    terms = pd.DataFrame(dict(columns_by_name)).sort_values("gene", kind="stable", ignore_index=True)
    return terms, [shortlists[place] for place in range(len(genes))]
