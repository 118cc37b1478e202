"""The group lasso on curves, with the graph's penalty and the number of knots chosen by cross-validation."""

from dataclasses import dataclass

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.effects.penalty import PenalisedFit
from locusnet.effects.selector import Selector
from locusnet.effects.varying.adjustment import Adjustment
from locusnet.effects.varying.exposure import Basis
from locusnet.model.linear import products
from locusnet.runtime.memory import require_memory

_TRIED_SIZES = (4, 7, 11, 16)
_CLEAR_GAIN = 6.0  # What more knots must take off the held-out sum of squares, in units of the noise's variance.


@dataclass(frozen=True, eq=False)
class CurveLasso:
    """Fits `y` on the standardised predicted expressions `z` times a basis's functions, from the `first` on."""

    selector: Selector
    adjustment: Adjustment
    y: Floats
    z: Floats
    first: int

    def choose_basis(self, bases: list[Basis]) -> tuple[Basis, PenalisedFit]:
        """The basis, and the fit of least error with it and without the graph."""
        tried = [basis for basis in bases if basis.size in _TRIED_SIZES] or bases[-1:]
        margin, folds = 1 + _CLEAR_GAIN / len(self.selector.search.contrasts.kept), self.selector.search.folds % 5
        best, (least, fit) = tried[0], self._cross_validate(tried[0], 1.0, folds, cautious=False)
        for basis in tried[1:]:
            error, finer = self._cross_validate(basis, 1.0, folds, cautious=False)
            if error * margin < least:
                best, least, fit = basis, error, finer
            elif error > least * margin:
                break
        return best, fit

    def fit(self, basis: Basis, *, cautious: bool) -> PenalisedFit:
        """A `cautious` fit may ignore the graph, and follows the one-standard-error rule. `coef` has a row a gene."""
        linked = len(self.selector.links.among(np.flatnonzero(self.z.any(axis=0)))) > 0
        ratios = _core.graph_l1_ratios() if linked else [1.0]
        if linked and cautious:
            ratios = [1.0, *ratios]
        fits = [self._cross_validate(basis, ratio, self.selector.search.folds, cautious=cautious) for ratio in ratios]
        errors = np.array([error for error, _ in fits])
        return fits[int(np.argmax(errors <= errors.min() * (1 + 1e-7)))][1]

    def _cross_validate(
        self, basis: Basis, ratio: float, folds: Indices, *, cautious: bool
    ) -> tuple[float, PenalisedFit]:
        shapes, shape, n = basis.at_samples[:, self.first :], self.selector.shape, len(self.y)
        spread = np.sqrt(products(self.z, self.z) / n)
        usable, coef = np.flatnonzero(spread > 1e-6), np.zeros((len(spread), shapes.shape[1]))
        if not len(usable) or not (unit := float(self.y.std())) > 1e-9:
            return 0.0, PenalisedFit(coef, np.nan, 1.0, shape, True)
        require_memory(40 * n * coef[usable].size, f"Fitting curves for {len(usable):,} genes", "Use fewer genes")
        contrasts = self.selector.search.contrasts
        x = np.asfortranarray(contrasts.rotate(self.adjustment.times(self.z[:, usable] / spread[usable], shapes)))
        path = _core.LassoOptions(
            shape=_core.Shape.__members__[shape],
            l1_ratio=ratio,
            links=self.selector.links.among(usable).listed() if ratio < 1 else [],
            path_length=40,
            one_standard_error=cautious,
        )
        sizes = np.full(len(usable), shapes.shape[1])
        options, run = _core.GroupLassoOptions(path, tolerance=1e-2), self.adjustment.null.job.run("Selecting curves")
        fit = _core.cross_validate_group_lasso(
            x, contrasts.rotate(self.y) / unit, sizes, contrasts.folds(folds), options, run
        )
        coef[usable] = fit.path.coef[:, -1].reshape(len(usable), -1) * unit / spread[usable, None]
        penalty, converged = float(fit.path.penalties[-1]), fit.path.kkt_error <= 1e-2
        return float(fit.errors.min()), PenalisedFit(coef, penalty, ratio, shape, converged)
