"""The trait's genetic effects that pass through no measured gene, as the core found them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.model.linear import residualise
from locusnet.model.null import NullModel
from locusnet.model.spectrum import Spectrum, require_decomposition_memory


@dataclass(frozen=True, eq=False)
class Background:
    """A polygenic random effect, and the variants and genotype PCs whose effects stand out from it."""

    kinship: Spectrum
    h2: float
    """The random effect's share of the residual variance."""
    direct: Indices
    """The variants with direct effects."""
    structure: Floats
    """The genotype PCs, orthonormal."""
    basis: Floats
    """Orthonormal, of the whitened direct variants and PCs."""
    genes: list[int]
    """The genes that the equation needed beside them."""
    variants: Floats
    """All that competed."""

    @classmethod
    def of(cls, found: dict[str, Any]) -> Self:
        return cls(Spectrum(found.pop("kinship")), **found)

    def whiten(self, columns: Floats) -> Floats:
        return self.kinship.whiten(columns, self.h2)

    def remove(self, columns: Floats) -> Floats:
        return residualise(self.basis, self.whiten(columns))


def adjusted_relationships(null: NullModel, relationships: Floats | None) -> Floats:
    """Free of the covariates, as all columns are. With none, the core takes them from the genotypes."""
    if relationships is None:
        return np.empty((null.n, 0))
    require_decomposition_memory(null.n)
    for _ in ("rows", "columns"):
        relationships = residualise(null.basis, relationships).T
    return np.asarray(relationships / max(relationships.diagonal().mean(), 1e-12))
