"""The genes as a network saw them, and what is read from their correlations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.null import NullModel
from locusnet.runtime import Job
from locusnet.runtime.memo import Memo


@dataclass(frozen=True, eq=False)
class Coexpression:
    null: NullModel
    """With the hidden factors among its fixed effects."""
    genes: Indices

    @property
    def names(self) -> pd.Index:
        return self.null.study.genes.index[self.genes].rename("gene")

    def scores(self, job: Job) -> Floats:
        """The genes' normal scores, less the fixed effects and standardised."""
        ranked = self.null.changed(job=job, ranked=frozenset(self.names))
        return self._kept.get("scores", (), lambda: ranked.expression(self.genes).values)

    def targets(self, gene: int, job: Job) -> pd.DataFrame:
        scores = self.scores(job)
        spread = self._kept.get("spread", (), lambda: _core.correlation_spread(scores, job.run("Targets")))
        score, r = _core.target_scores(scores, *spread, gene)
        table = pd.DataFrame({"score": score, "r": r}, index=self.names).drop(self.names[gene])
        return table.iloc[np.lexsort((-table["r"].abs().round(5), -table["score"].round(3)))]

    @cached_property
    def _kept(self) -> Memo:
        return Memo()
