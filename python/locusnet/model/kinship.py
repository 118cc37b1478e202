"""The kinship of a null model: one that the user gave, or one from the markers that can leave out a linkage group."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.spectrum import Spectrum, require_decomposition_memory
from locusnet.runtime import Job
from locusnet.runtime.memo import Memo
from locusnet.runtime.memory import memory_limit
from locusnet.study import Kinship

WHOLE = -1
"""In place of a linkage group: leave none out."""


@dataclass(frozen=True, eq=False)
class GivenKinship:
    kinship: Kinship
    """With the study's samples, in their order."""
    within_families: float = 0.0
    """A constant that is added to each family's block."""

    def spectrum(self, rows: Indices, job: Job) -> Spectrum:
        """Of K scaled to a mean diagonal of 1, which keeps a heritability's meaning."""
        own = self.kinship.take(rows)
        size = own.diagonal.mean()
        return Spectrum.of_blocks([(indices, matrix / size + self.within_families) for indices, matrix in own.blocks])

    def matrix(self, rows: Indices, job: Job) -> Floats:
        return np.asarray(self.kinship.take(rows))


@dataclass(frozen=True, eq=False)
class MarkerKinship:
    """A genomic component, and one for what close relatives share beyond their genes."""

    variants: Indices
    """The study's columns that serve as markers."""
    markers: Floats
    """Of mean 0 and variance 1, with a row for every sample of the study."""
    groups: Indices
    """Each marker's linkage group."""
    families: Indices
    copies: Indices
    """Each sample's family, and its set of identical genotypes."""
    genomic_share: float
    without: int = WHOLE
    memo: Memo = field(default_factory=Memo)
    """Shared by all kinships that derive from one, so that each decomposition is made once."""

    def leaving_out(self, group: int) -> "MarkerKinship":
        return replace(self, without=group)

    def without_groups(self, groups: Indices) -> "MarkerKinship":
        """For a model that holds variants of several groups. It stays whole unless half of the markers are left."""
        if not 0 < (gone := np.isin(self.groups, groups)).mean() <= 0.5:
            return self
        return replace(self, groups=gone.astype(np.intp), without=1, memo=Memo())

    def fitted_to(self, rows: Indices, responses: Floats, fixed: Floats, job: Job) -> "MarkerKinship":
        """With the share of the two components that suits these responses."""
        share = self._kernel(rows, job).genomic_share(responses, fixed, job.run("Kinship"))
        return replace(self, genomic_share=share)

    def spectrum(self, rows: Indices, job: Job) -> Spectrum:
        def decompose() -> Spectrum:
            size = len(rows) if self.genomic_share < 1 else min(len(rows), len(self.variants))
            require_decomposition_memory(size if self.genomic_share else 0)
            return Spectrum(self._kernel(rows, job).spectrum(self.genomic_share, self.without, job.run()))

        if 8 * len(rows) * min(len(rows), len(self.variants)) * (self.groups.max() + 2) > memory_limit() / 8:
            return decompose()
        return self.memo.get(("spectrum", self.without), (rows.tobytes(), self.genomic_share), decompose)

    def matrix(self, rows: Indices, job: Job) -> Floats:
        require_decomposition_memory(len(rows))
        return self._kernel(rows, job).matrix(self.genomic_share, self.without, job.run())

    def _kernel(self, rows: Indices, job: Job) -> _core.MarkerKinship:
        def build() -> Any:
            markers = np.asfortranarray(self.markers[rows])
            return _core.MarkerKinship(markers, self.groups, self.families[rows], self.copies[rows], job.run())

        kernel: _core.MarkerKinship = self.memo.get("kernel", (rows.tobytes(),), build)
        return kernel


Relationships = GivenKinship | MarkerKinship
