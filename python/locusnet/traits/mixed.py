"""A polygenic term: effects of all markers at once, drawn from one normal distribution."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.linear import least_squares, residualise
from locusnet.model.spectrum import Spectrum
from locusnet.study.linkage import SERIAL
from locusnet.traits.lines import Lines
from locusnet.traits.training import Sample


def marker_effects(lines: Lines, loadings: Floats) -> Floats:
    """The marker weights that give ``kinship @ loadings`` for any line, new ones too."""
    return np.asarray(lines.markers.shares[:, None] * lines.markers.products(loadings))


@dataclass(frozen=True, eq=False)
class Relationship:
    """The kinship of some lines, by the eigenvectors of their own or of a larger set.

    Each further line of that set is left out by a fixed effect of its own. Rows are scaled by their weights' roots.
    """

    spectrum: Spectrum
    present: Indices
    root: Floats
    absent: Indices
    indicators: Floats
    """Of the absent lines, turned."""

    @classmethod
    def among(cls, spectrum: Spectrum, present: Indices | None = None, weights: Floats | None = None) -> Self:
        everyone = np.arange(spectrum.kernel.samples)
        present = everyone if present is None else present
        absent = np.delete(everyone, present)
        if len(spectrum.kernel.eigenvalues) == len(everyone) and spectrum.kernel.blocks:
            indicators = np.asfortranarray(spectrum.kernel.blocks[0][0][absent].T)
        else:
            indicators = spectrum.kernel.rotate(np.equal.outer(everyone, absent).astype(float), SERIAL)
        return cls(spectrum, present, np.ones(len(present)) if weights is None else weights**0.5, absent, indicators)

    @classmethod
    def of(cls, lines: Lines, sample: Sample) -> Self:
        """All lines' eigenvectors serve, unless the sample's own would be quicker."""
        n, own = len(lines.y), len(sample.rows)
        rank = min(own, len(lines.markers))
        if sample.weights is None and 36 * len(sample.traits) * n * (n - own) ** 2 < 8 * own * rank**2:
            return cls.among(lines.spectrum, sample.rows)
        return cls.among(lines.spectrum_of(sample.rows, sample.weights), weights=sample.weights)

    @property
    def samples(self) -> int:
        return len(self.present) + len(self.absent)

    def padded(self, columns: Floats) -> Floats:
        values = np.zeros((self.samples, columns.shape[1]), order="F")
        values[self.present] = columns * self.root[:, None]
        return values

    def turned(self, columns: Floats, run: _core.Run = SERIAL) -> Floats:
        """As the rows of the kernels' mixed model."""
        return self.spectrum.kernel.rotate(self.padded(columns), run)

    def with_indicators(self, turned: Floats) -> Floats:
        """All the fixed effects of that model."""
        return np.vstack([self.indicators.T, turned.T]).T


@dataclass(frozen=True, eq=False)
class MixedFit:
    """``y = x coef + u + e`` by REML and generalised least squares, with cov(u) proportional to the kinship."""

    related: Relationship
    h2: float
    variance: float
    """Of e, at a weight of 1."""
    coef: Floats
    t_squared: Floats
    residuals: Floats
    """``u + e``."""
    noise: Floats
    """The BLUP of e."""

    @classmethod
    def of(cls, kinship: Spectrum | Relationship, x: Floats, y: Floats, h2: float | None = None) -> Self:
        related = Relationship.among(kinship) if isinstance(kinship, Spectrum) else kinship
        turned, values = related.turned(np.column_stack([x, y])), related.spectrum.kernel.eigenvalues
        h2 = _heritability(related, turned) if h2 is None else h2
        scale = (1 + h2 / (1 - h2) * values[:, None]) ** -0.5
        white, indicators = turned * scale, related.indicators * scale
        # The values that the absent lines would need, in order to pull on nothing.
        filling = -np.linalg.solve(indicators.T @ indicators, indicators.T @ white)
        white += indicators @ filling
        coef, t_squared = least_squares(white[:, :-1], white[:, -1], df := len(y) - x.shape[1])
        residuals = y - x @ coef
        completed = related.padded(residuals[:, None])
        completed[related.absent, 0] = filling @ np.append(-coef, 1)
        noise = related.spectrum.whiten(completed, h2, -1)[related.present, 0] / related.root
        variance = float(residuals * related.root**2 @ noise) / max(df, 1)
        return cls(related, h2, variance, coef, t_squared, residuals, noise)

    @property
    def loadings(self) -> Floats:
        """The BLUP of u is the kinship times these."""
        return np.asarray(self.noise * self.related.root**2 * self.h2 / (1 - self.h2))

    def left_out_errors(self) -> Floats:
        """Each line's residual less its prediction from all the others, with `h2` and `coef` as they are."""
        shrinkage, further = self._smoother()
        axes = self.related.spectrum.axes
        leverages = np.einsum("ij,ij,j->i", axes, axes, shrinkage) + np.einsum("ij,ij->i", further, further)
        return np.asarray(self.noise / (1 - leverages[self.related.present]))

    def held_out(self, folds: Indices) -> Floats:
        """Each line's u as predicted from the other folds, likewise."""
        predicted, (shrinkage, further), root = np.zeros(len(folds)), self._smoother(), self.related.root
        for fold in np.unique(folds) if self.h2 else ():
            own = folds == fold
            rows = self.related.present[own]
            axes = np.hstack([self.related.spectrum.axes[rows] * shrinkage**0.5, further[rows]])
            errors = np.linalg.solve(np.eye(len(axes)) - axes @ axes.T, self.noise[own] * root[own])
            predicted[own] = self.residuals[own] - errors / root[own]
        return predicted

    def _smoother(self) -> tuple[Floats, Floats]:
        """S and B, where the present lines' inverse covariance is proportional to ``I - U diag(S) U' - B B'``."""
        spectrum, absent = self.related.spectrum, self.related.absent
        shrinkage = self.h2 * spectrum.values / (self.h2 * spectrum.values + 1 - self.h2)
        between = spectrum.axes @ ((theirs := spectrum.axes[absent]) * shrinkage).T
        root = np.linalg.cholesky(np.eye(len(theirs)) - between[absent])
        return shrinkage, between @ np.linalg.inv(root).T


def _heritability(related: Relationship, turned: Floats) -> float:
    """Of the last column, given the others."""
    x, y = turned[:, :-1], turned[:, -1]
    axes, sizes, _ = np.linalg.svd(x / np.maximum(np.linalg.norm(x, axis=0), 1e-300), full_matrices=False)
    axes = axes[:, sizes > 1e-7 * sizes[0]]
    left = residualise(axes, y)
    if left @ left <= 1e-24 * (y @ y) or axes.shape[1] + 1 >= len(related.present):
        return 0.0
    fixed, values = related.with_indicators(axes), related.spectrum.kernel.eigenvalues
    return _core.reml_with_many_effects(values, fixed, related.samples, left, SERIAL)
