"""A trait, or a gene in its role, under the null model of the samples that have it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import InputError
from locusnet.io.genotypes import Genotypes
from locusnet.model.decide import with_kinship_for
from locusnet.model.folds import drawing_order
from locusnet.model.mixed import leaving_out, variant_groups
from locusnet.model.null import NullModel
from locusnet.model.ranks import with_ranks
from locusnet.runtime import Job, on_progress, random_stream
from locusnet.runtime.memory import require_memory

FEWEST_SAMPLES = 10
_LEAST_H2 = 0.01
"""So that all chromosomes have one kind of model, which a heritability of 0 on some would break."""


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    null: NullModel
    """Not yet whitened for relatives."""
    table: pd.DataFrame
    """Its one column, for every sample of the study."""
    groups: Indices
    """For each variant, the linkage group that the kinship leaves out."""
    _whitened: dict[int, NullModel] = field(default_factory=dict)

    @classmethod
    def of(cls, null: NullModel, values: pd.Series) -> "Target":
        name, table = str(values.name), values.reindex(null.study.samples).to_frame()
        if len(rows := np.flatnonzero(table.iloc[:, 0].notna())) < FEWEST_SAMPLES + null.covariates:
            beyond = f" beyond the {null.covariates} covariate columns" if null.covariates else ""
            raise InputError(
                f"Only {len(rows)} samples have {name!r}. Mapping needs at least {FEWEST_SAMPLES}{beyond}."
            )
        null = null if len(rows) == null.n else null.subset(rows)
        if not null.adjust(table.to_numpy()).scale[0] > 0:
            raise InputError(
                f"{name!r} is the same in all samples{', given the covariates' if null.covariates else ''}."
            )
        null = with_kinship_for(null.reordered(drawing_order(null)), table)
        return cls(name, null, table, variant_groups(null))

    @property
    def values(self) -> Floats:
        return np.asarray(self.table.iloc[self.null.rows, 0], dtype=float)

    @property
    def options(self) -> _core.LodOptions:
        return _core.LodOptions("dominance" not in self.null.skipped, "ranks" not in self.null.skipped)

    @property
    def genotypes(self) -> Genotypes:
        return self.null.study.genotypes.take(rows=self.null.rows)

    def calls(self, variants: Indices) -> Floats:
        return np.asfortranarray(self.genotypes.read(variants))

    def model_at(self, variant: int) -> NullModel:
        """Whitened at the target's heritability, under the kinship that leaves out this variant's linkage group."""
        if self.null.kinship is None:
            return self.null
        if (group := int(self.groups[variant])) not in self._whitened:
            null, only = leaving_out(self.null, group), np.zeros(1, dtype=np.intp)
            column = with_ranks(null, null.expression(only, self.table), self.table)[1]
            self._whitened.clear()  # Each holds a decomposition.
            self._whitened[group] = null.whitened(max(null.heritabilities(column.values).h2[0], _LEAST_H2))
        return self._whitened[group]

    def scan(self, permutations: int = 0, seed: int = 0) -> tuple[Floats, Indices, Floats, str]:
        """Each variant's LOD and samples, each permutation's largest LOD, and the scale of the model."""
        null, count = self.null, len(self.groups)
        require_memory((24 * null.n + 32) * permutations, f"Making {permutations:,} permutations", "Ask for fewer")
        lod, samples, null_lod = np.empty(count), np.empty(count, dtype=np.intp), np.zeros(permutations)
        stream, done, order = int(random_stream(seed).integers(2**63)), 0, null.in_map_order(np.arange(count))
        values, kind = self.values, self.genotypes.calls(order[:1]).dtype
        with on_progress(lambda *_: None):  # Reading is too brief a stage to show.
            reading = Job(null.job.threads)
        for group in np.unique(self.groups):
            own = order[self.groups[order] == group]
            for piece in np.array_split(own, min(len(own) * kind.itemsize // (4 * null.piece_size()) + 1, len(own))):
                calls = np.empty((len(piece), null.n), kind)
                self.genotypes.take(columns=piece).fill(calls, reading, "", lambda block, _: block.T)
                kernel, run = self.model_at(piece[0]).kernel, null.job.run("Mapping the trait", done, count, len(piece))
                found = _core.scan_trait(kernel, calls.T, values, stream, self.options, null_lod, run)
                lod[piece], samples[piece], null_lod = found.lod, found.samples, found.null_lod
                done += len(piece)
        return lod, samples, null_lod, found.scale
