"""The second stage: the trait on the genes' predicted expression, with a penalty that draws linked genes together."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.linear import products
from locusnet.runtime import Job

_APPROACH = np.geomspace(4, 1, 4)  # MCP and SCAD have local minima, so a penalty is approached from above.


@dataclass(frozen=True, eq=False)
class Links:
    """Edges between columns. All weigh the same: a graph's own weights may be in units, or on any scale."""

    first: Indices
    second: Indices
    sign: Floats
    scale: Floats | None = None
    """For each column, the factor on its coefficient inside the penalty. None is 1 for all."""

    @classmethod
    def of(cls, edges: pd.DataFrame, names: pd.Index, x: Floats) -> "Links":
        """The edges between the named columns of `x`. An unknown sign is that of the genes' correlation."""
        ends = np.sort([names.get_indexer(pd.Index(edges[end])) for end in ("source", "target")], axis=0)
        order = np.lexsort(ends)
        order = order[ends[0, order] >= 0]
        (first, second), sign = ends[:, order], edges["sign"].to_numpy(dtype=float)[order]
        for edge in np.flatnonzero(sign == 0):
            sign[edge] = np.copysign(1, x[:, first[edge]] @ x[:, second[edge]])
        return cls(first, second, sign)

    def __len__(self) -> int:
        return len(self.sign)

    def among(self, columns: Indices) -> "Links":
        """Renumbered for these ascending columns."""
        inside = np.isin(self.first, columns) & np.isin(self.second, columns)
        first, second = (np.searchsorted(columns, end[inside]) for end in (self.first, self.second))
        return Links(first, second, self.sign[inside], None if self.scale is None else self.scale[columns])

    def normalised(self, size: int) -> "Links":
        """Each coefficient over the root of its gene's degree (Li and Li 2008), so a hub is drawn no harder."""
        degrees = np.bincount(np.r_[self.first, self.second], minlength=size)
        return replace(self, scale=1 / np.sqrt(np.maximum(degrees, 1)))

    def listed(self) -> list[tuple[int, int, float, float]]:
        """As the kernels take them: two columns, w and s of the term w (b_first - s b_second)^2."""
        a, b = (np.ones(len(self)) if self.scale is None else self.scale[end] for end in (self.first, self.second))
        return list(zip(self.first, self.second, a**2, self.sign * b / a, strict=True))


@dataclass(frozen=True, eq=False)
class PenalisedFit:
    coef: Floats
    penalty: float
    l1_ratio: float
    shape: str
    converged: bool


def fit_published(z: Floats, y: Floats, links: Links, folds: Indices, shape: str, job: Job) -> PenalisedFit:
    """Cross-validation picks the L1 share and the penalty by their least error."""
    usable = np.flatnonzero(products(z, z) > 1e-9 * len(z))
    coef, links = np.zeros(z.shape[1]), links.among(usable)
    if not len(usable):
        return PenalisedFit(coef, np.nan, 1.0, shape, True)
    x, run = np.asfortranarray(z[:, usable]), job.run("Selecting genes")
    coef[usable], penalty, l1_ratio, converged = _core.fit_second_stage(
        x, y, links.listed(), folds, _core.Shape.__members__[shape], True, run
    )
    return PenalisedFit(coef, penalty, l1_ratio, shape, converged)


def fit_at(z: Floats, y: Floats, links: Links, like: PenalisedFit, levels: Floats, job: Job) -> Floats:
    """The coefficients of standardised `z` at a fixed penalty, with `levels` as the columns' L1 weights."""
    spread = z.std(axis=0)
    usable, coef = np.flatnonzero(spread > 1e-6), np.zeros(z.shape[1])
    if len(usable):
        listed = links.among(usable).listed() if like.l1_ratio < 1 else []
        level = levels[usable].mean()
        ratio = like.l1_ratio if listed else 1.0
        penalty = _core.LassoOptions(shape=_core.Shape.__members__[like.shape], l1_ratio=ratio, links=listed)
        path = list(level / ratio * _APPROACH)
        options = _core.GroupLassoOptions(penalty, weights=list(levels[usable] / level), penalties=path)
        x, sizes = np.asfortranarray(z[:, usable] / spread[usable]), np.ones(len(usable), dtype=int)
        coef[usable] = _core.group_lasso_path(x, y, sizes, options, job.run()).coef[:, -1]
    return coef


def refit(x: Floats, y: Floats, variants: Floats, links: Links, groups: Indices, folds: Indices) -> Floats:
    """Two-stage least squares on all the genes' variants, plus the graph's penalty at its cross-validated weight.

    Genes with one label in `groups` are drawn to even shares of their joint effect, which is all the data can give.
    """
    z = variants @ np.linalg.lstsq(variants, x, rcond=1e-6)[0]
    return _core.refit_effects(z, y, links.listed(), folds, groups)
