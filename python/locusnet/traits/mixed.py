"""A polygenic term: effects of all markers at once, drawn from one normal distribution."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.model.linear import least_squares
from locusnet.model.spectrum import Spectrum
from locusnet.traits.lines import Lines


def spectrum_of(lines: Lines, rows: Indices) -> Spectrum:
    """Of the genomic relationship between these lines."""
    if (m := lines.markers.shape[1]) < len(rows):
        return Spectrum.of_markers(lines.markers[rows] * np.sqrt(m * lines.marker_variances))
    return Spectrum.of_matrix(lines.kinship[np.ix_(rows, rows)])


def marker_effects(lines: Lines, loadings: Floats) -> Floats:
    """The marker weights that give ``kinship @ loadings`` for any line, new ones too."""
    return np.asarray(lines.marker_variances[:, None] * (lines.markers.T @ loadings))


@dataclass(frozen=True, eq=False)
class MixedFit:
    """``y = x coef + u + e`` by REML and generalised least squares, with cov(u) proportional to the kinship."""

    spectrum: Spectrum
    h2: float
    coef: Floats
    t_squared: Floats
    residuals: Floats
    """``u + e``."""
    noise: Floats
    """The BLUP of e."""

    @classmethod
    def of(cls, spectrum: Spectrum, x: Floats, y: Floats) -> Self:
        h2 = float(spectrum.reml(y, x).h2[0])
        white = spectrum.whiten(np.column_stack([x, y]), h2)
        coef, t_squared = least_squares(white[:, :-1], white[:, -1], len(y) - x.shape[1])
        residuals = y - x @ coef
        return cls(spectrum, h2, coef, t_squared, residuals, spectrum.whiten(residuals, h2, -1))

    @property
    def loadings(self) -> Floats:
        """The BLUP of u is the kinship times these."""
        return self.noise * self.h2 / (1 - self.h2)

    def left_out_errors(self) -> Floats:
        """Each line's residual less its prediction from all the others, with `h2` and `coef` as they are."""
        return np.asarray(self.noise / (1 - self.spectrum.axes**2 @ self._shrinkage()))

    def held_out(self, folds: Indices) -> Floats:
        """Each line's u as predicted from the other folds, likewise."""
        predicted = np.zeros(len(folds))
        for fold in np.unique(folds) if self.h2 else ():
            own = folds == fold
            axes = self.spectrum.axes[own] * np.sqrt(self._shrinkage())
            predicted[own] = self.residuals[own] - np.linalg.solve(np.eye(len(axes)) - axes @ axes.T, self.noise[own])
        return predicted

    def _shrinkage(self) -> Floats:
        return np.asarray(self.h2 * self.spectrum.values / (self.h2 * self.spectrum.values + 1 - self.h2))
