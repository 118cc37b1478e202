"""A kinship matrix by its eigenvectors: where a mixed model with one variance component is least squares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.runtime import Job
from locusnet.runtime.memory import require_memory
from locusnet.study import Kinship


@dataclass(frozen=True, eq=False)
class Heritabilities:
    """For each response, the fit of ``cov(y) ~ h2 K + (1 - h2) I``."""

    h2: Floats
    se: Floats
    """NaN at the bounds, 0 and 0.99."""
    deviance: Floats
    """-2 log likelihood, up to a constant that depends only on the degrees of freedom."""
    null_deviance: Floats
    """At an h2 of 0."""
    identified: NDArray[np.bool_]
    """Where not, the likelihood is flat and h2 is 0."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """``K = axes @ diag(values) @ axes.T``. Eigenvalues of 0 are left out, so K may have any rank."""

    axes: Any
    """Samples by eigenvectors: an array or, for families, a sparse matrix."""
    values: Floats

    @classmethod
    def of_unrelated(cls, samples: int) -> Self:
        return cls(np.empty((samples, 0)), np.empty(0))

    @classmethod
    def of_matrix(cls, matrix: Floats) -> Self:
        n = len(matrix)
        require_memory(40 * n * n, f"Decomposing the kinship of {n:,} related samples", "Analyse fewer at once")
        values, axes = np.linalg.eigh(matrix)
        kept = values > 1e-10 * values.max(initial=0)
        return cls(axes[:, kept], values[kept])

    @classmethod
    def of_markers(cls, markers: Floats) -> Self:
        """Of ``K = markers @ markers.T / m``, through the smaller of the two Gram matrices."""
        n, m = markers.shape
        if n <= m:
            return cls.of_matrix(markers @ markers.T / m)
        small = cls.of_matrix(markers.T @ markers / max(m, 1))
        return cls(markers @ small.axes / np.sqrt(m * small.values), small.values)

    @classmethod
    def of_kinship(cls, kinship: Kinship, shared: float = 0.0) -> Self:
        """Of K scaled to a mean diagonal of 1, which keeps a heritability's meaning, plus `shared` within families."""
        size = kinship.diagonal.mean()
        return cls.of_blocks([(indices, matrix / size + shared) for indices, matrix in kinship.blocks])

    @classmethod
    def of_blocks(cls, blocks: Sequence[tuple[Indices, Floats]]) -> Self:
        """From each family's rows and matrix. The rows cover all samples once."""
        from scipy import sparse

        parts, back = [cls.of_matrix(matrix) for _, matrix in blocks], np.argsort(np.hstack([r for r, _ in blocks]))
        values, n = np.hstack([part.values for part in parts]), len(back)
        axes = parts[0].axes if len(parts) == 1 else sparse.block_diag([part.axes for part in parts], "csr")
        if len(parts) > 1 and axes.nnz > n * n / 8:
            axes = axes.toarray()
        return cls(axes[back], values)

    def rotate(self, columns: Floats) -> Floats:
        """Coordinates along the eigenvectors."""
        return np.asarray(self.axes.T @ columns)

    def whiten(self, columns: Floats, h2: float, power: float = -0.5) -> Floats:
        """Times ``(I + K h2 / (1 - h2)) ** power``. The root is symmetric, so that rows stay samples."""
        if not h2:
            return columns
        change = (1 + h2 / (1 - h2) * self.values) ** power - 1
        return np.asarray(columns + self.axes @ (self.rotate(columns).T * change).T)

    def reml(
        self,
        responses: Floats,
        fixed: Floats | None = None,
        *,
        samples: int | None = None,
        restricted: bool = True,
        job: Job | None = None,
    ) -> Heritabilities:
        """Each response's h2, given the columns of `fixed` (default: an intercept, which others must include).

        If covariates were already projected out of K and of all columns, give their degrees of freedom as `samples`.
        Without `restricted` the fit is by maximum likelihood, whose deviances compare between sets of fixed effects.
        """
        n = len(responses)
        values, (x, y) = self._turned(np.ones((n, 1)) if fixed is None else fixed, responses.reshape(n, -1))
        fit = _core.reml(values, x, samples or n, y, restricted, (job or Job(1)).run())
        return Heritabilities(fit.pop("share"), **fit)

    def nodewise(self, nodes: Floats, fixed: Floats, job: Job) -> tuple[Floats, Floats]:
        """Each node's h2 given all the others, and in its column the partial correlations at that h2."""
        values, (x, y) = self._turned(fixed, nodes)
        return _core.nodewise_reml(values, x, len(nodes), y, job.run("Testing pairs"))

    def _turned(self, *tables: Floats) -> tuple[Floats, list[Floats]]:
        """The rows of the kernels' model: the eigenvectors' coordinates, and then whatever those leave."""
        n, turned = len(tables[0]), [self.rotate(table) for table in tables]
        if len(self.values) == n:
            return self.values, turned
        whole = [np.vstack([part, table - self.axes @ part]) for table, part in zip(tables, turned, strict=True)]
        return np.append(self.values, np.zeros(n)), whole
