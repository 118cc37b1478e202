"""Related samples made independent, in a form that kernels for unrelated samples can take."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.model.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class Whitening:
    """After `apply`, least squares is generalised least squares under ``h2 K + (1 - h2) I``.

    Whitening moves the covariates too, and the intercept is then no longer constant. The smallest rotation that takes
    them back to where they were keeps every inner product. So the columns stay centred, and rows stay near samples.
    """

    spectrum: Spectrum
    h2: float
    basis: Floats
    """Orthonormal, of the intercept and the covariates."""
    white_basis: Floats
    """Orthonormal, of their whitened span, and as close to `basis` as it can be."""

    @classmethod
    def of(cls, spectrum: Spectrum, h2: float, basis: Floats) -> Self:
        white = np.linalg.qr(spectrum.whiten(basis, h2))[0]
        left, _, right = np.linalg.svd(white.T @ basis)
        return cls(spectrum, h2, basis, white @ left @ right)

    def apply(self, columns: Floats) -> Floats:
        return self._turn(self.spectrum.whiten(columns, self.h2), self.white_basis, self.basis)

    def undo(self, columns: Floats) -> Floats:
        """The columns that `apply` would turn into these, free of the covariates."""
        related = self.spectrum.whiten(self._turn(columns, self.basis, self.white_basis), self.h2, power=0.5)
        return np.asarray(related - self.basis @ (self.basis.T @ related))

    def reordered(self, indices: Indices) -> Self:
        spectrum = replace(self.spectrum, axes=self.spectrum.axes[indices])
        return replace(self, spectrum=spectrum, basis=self.basis[indices], white_basis=self.white_basis[indices])

    @staticmethod
    def _turn(columns: Floats, source: Floats, target: Floats) -> Floats:
        """What is orthogonal to `source` in the columns, rotated to be orthogonal to `target`."""
        orthogonal = columns - source @ (source.T @ columns)
        overlap = np.eye(source.shape[1]) + source.T @ target
        return np.asarray(orthogonal - (source + target) @ np.linalg.solve(overlap, target.T @ orthogonal))
