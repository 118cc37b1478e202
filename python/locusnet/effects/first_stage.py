"""The strict eQTL fit by forward selection. It needs no cross-validation, so each resample can afford its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import batches
from locusnet.eqtl.lasso import Allowed
from locusnet.model.null import Columns, Design
from locusnet.model.windows import among, places_in

_CELLS_AT_ONCE = 1_000_000  # Genotypes. So few stay in the cache between being read and being adjusted.
Places = NDArray[np.signedinteger[Any]]


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One gene's variants that a subsample might choose, and the sizes of the searches that they came from."""

    target: Floats
    """What they were chosen to predict."""
    cis: Indices
    trans: Indices
    counts: tuple[int, int]

    def among(self, loaded: Indices) -> tuple[Indices, Indices, int, int]:
        """The arguments of `_core.Candidates`."""
        cis, trans = map(np.sort, places_in(loaded, [self.cis, self.trans]))
        return cis, trans, *self.counts


@dataclass(frozen=True, eq=False)
class Batch:
    """Neighbouring genes, and the variants that are loaded for them. One plan serves every fit of the same genes."""

    places: Indices
    variants: Indices
    """In map order."""
    cis: list[Places]
    """For each gene, ascending places in `variants`."""
    trans: Sequence[Places | None]
    """The same; None stands for all."""

    @classmethod
    def plan(cls, design: Design, genes: Columns, allowed: Allowed) -> list["Batch"]:
        if allowed.trans is None:
            groups = iter([(np.arange(len(genes)), np.arange(len(design.study.variants)))])
        else:
            groups = batches(design.study, genes.numbers, allowed.cis, allowed.trans)
        plan = []
        trans: Sequence[Places | None]
        for places, wanted in groups:
            variants = design.in_map_order(wanted)
            trans = [None] * len(places) if allowed.trans is None else _located(variants, allowed.trans, places)
            plan.append(cls(places, variants, _located(variants, allowed.cis, places), trans))
        return plan


def _located(variants: Indices, lists: list[Indices], places: Indices) -> list[Places]:
    return [np.sort(own).astype(np.int32) for own in places_in(variants, [lists[place] for place in places])]


def fit_stepwise(
    design: Design, plan: list[Batch], targets: Floats, constant: Mask
) -> tuple[pd.DataFrame, list[Shortlist]]:
    """Fit each gene's column of `targets`. The table has gene (that column), variant and coef.

    Flags in `constant` the variants that do not vary.
    """
    m, total, parts = len(constant), targets.shape[1], []
    shortlists: dict[int, Shortlist] = {}
    for batch in plan:
        run = design.job.run("Finding instruments", len(shortlists), total, len(batch.places))
        fits = _fit_batch(design, batch, targets, constant, run)
        for place, near, found in zip(batch.places.tolist(), batch.cis, fits, strict=True):
            fit, listed = found.fit, found.shortlist.astype(np.intp)
            parts.append((np.full(len(fit.columns), place), batch.variants[fit.columns], fit.coef))
            cis, numbers = among(near, listed), batch.variants[listed]
            shortlists[place] = Shortlist(targets[:, place], numbers[cis], numbers[~cis], (len(near), m - len(near)))
    columns_by_name = zip(("gene", "variant", "coef"), map(np.concatenate, zip(*parts, strict=True)), strict=True)
    terms = pd.DataFrame(dict(columns_by_name)).sort_values("gene", kind="stable", ignore_index=True)
    return terms, [shortlists[place] for place in range(total)]


def _fit_batch(
    design: Design, batch: Batch, targets: Floats, constant: Mask, run: _core.Run
) -> list[_core.StepwiseFit]:
    x = np.empty((design.n, len(batch.variants)), order="F")
    for start in range(0, x.shape[1], step := max(_CELLS_AT_ONCE // design.n, 1)):
        loaded = design.variants(batch.variants[start : start + step])
        x[:, start : start + step], constant[loaded.numbers] = loaded.values, loaded.scale == 0
    choices = [
        _core.Candidates(near, far, len(near), len(constant) - len(near))
        for near, far in zip(batch.cis, batch.trans, strict=True)
    ]
    return _core.fit_stepwise(x, targets.T[batch.places].T, design.covariates, choices, run)
