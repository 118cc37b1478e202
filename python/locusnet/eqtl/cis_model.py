"""What every analysis of cis variants starts from: the null model, the usable genes, their windows and factors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from locusnet._types import Indices
from locusnet.eqtl.cis_factors import CisFactors, cis_factors
from locusnet.model.mixed import by_heritability, cis_groups, leaving_out
from locusnet.model.null import Columns, NullModel
from locusnet.runtime import Job
from locusnet.study.study import memo_of


@dataclass(frozen=True, eq=False)
class CisModel:
    null: NullModel
    genes: Columns
    windows: list[Indices]
    factors: CisFactors

    @classmethod
    def of(
        cls, null: NullModel, genes: Columns, windows: list[Indices], window: float | None, hidden_factors: int | None
    ) -> "CisModel":
        study = null.study
        settings = repr((null.rank_residuals, sorted(null.skipped), window, hidden_factors)).encode()
        tables = study.genotypes, study.variants, study.genes, study.expression, study.all_expression, study.covariates
        identity = *tables, null.fixed, null.weights, settings, genes.indices.tobytes()
        factors = memo_of(study).get(
            "cis factors", identity, lambda: cis_factors(null, genes.indices, windows, hidden_factors)
        )
        return cls(null, genes, windows, factors)

    def only(self, genes: Indices) -> "CisModel":
        """For these genes of the study."""
        return replace(self, genes=self.genes.take(np.flatnonzero(np.isin(self.genes.indices, genes))))

    def on(self, job: Job) -> "CisModel":
        return replace(self, null=self.null.on(job))

    def groups(self) -> Iterator[tuple[NullModel, Indices]]:
        """The genes that have cis variants (as the study's indices), in groups that share a null model."""
        null, windows, factors = self.null, self.windows, self.factors
        genes = self.genes.take(np.flatnonzero([len(windows[gene]) for gene in self.genes.indices]))
        counts = factors.counts[genes.indices]
        parts = np.where(counts > 0, factors.parts[genes.indices], 0)
        keys = pd.DataFrame({"group": cis_groups(null, genes, windows), "part": parts, "count": counts})
        for _, members in sorted(keys.groupby(list(keys)).indices.items()):
            group, part, count = keys.iloc[members[0]]
            given, own = factors.given(leaving_out(null, group), part, count), genes.take(np.asarray(members))
            if count and null.kinship is not None:
                own = given.expression(own.indices)
            for indices, white in by_heritability(given, own):
                yield white, own.indices[indices]
