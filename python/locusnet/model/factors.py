"""Hidden factors, as every analysis takes them from the joint search."""

from dataclasses import replace

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import counted
from locusnet.model.adjustments import Adjustment
from locusnet.model.false_factors import fewer_factors, in_doubt
from locusnet.model.hotspots import MOST_SEARCHED, possible_hotspots
from locusnet.model.markers import evenly
from locusnet.model.null import Columns, NullModel, by_name
from locusnet.model.search import joint_search
from locusnet.model.structure import FEWEST_SAMPLES, SearchOptions, VariantPool

_MOST_GENES = 8000


def estimate_factors(
    null: NullModel, count: int | None, pool: VariantPool, *, correlation: str = "auto", seed: int = 0
) -> pd.DataFrame:
    """Samples by `count` factors (None: as many as the data show), from all genes and not only the chosen ones."""
    if count == 0:
        return factor_table(null, None)
    study = null.study
    table = study.all_expression
    if table.shape[1] > _MOST_GENES:  # Factors that span the genome are as clear in an even sample of it.
        table = table.iloc[:, evenly(by_name(table.columns), _MOST_GENES)]
    whole = study.evolve([], expression=table, genes=study.genes.reindex(table.columns))
    genes, _ = null.changed(study=whole).genes(table, distinct=True)
    if len(null.distinct) > MOST_SEARCHED:
        whole = whole.subset(variants=study.variants.index[possible_hotspots(null, genes.values)])
    null = null.changed(study=whole)
    options = SearchOptions("joint", "none", correlation=correlation, factors=count, seed=seed)
    found, fewer = joint_search(null, genes, options, pool), None
    if in_doubt(genes, found, options):
        with_variants = joint_search(null, genes, replace(options, model="best"), pool)
        fewer = fewer_factors(null, genes, with_variants, options, pool)
    return factor_table(null, found.factors if fewer is None else fewer)


def factor_table(null: NullModel, factors: Floats | None) -> pd.DataFrame:
    """The factors of a null model's rows, in the study's order."""
    values = np.empty((null.n, 0)) if factors is None else null.unwhitened(factors)[np.argsort(null.rows)]
    names = [f"factor{k + 1}" for k in range(values.shape[1])]
    return pd.DataFrame(values, index=null.study.samples[np.sort(null.rows)], columns=names)


def without_factors(null: NullModel, genes: Columns, factors: pd.DataFrame) -> tuple[NullModel, Columns]:
    """The null model with the factors as further fixed effects, and the genes adjusted for them."""
    if not factors.shape[1]:
        return null, genes
    null = null.with_fixed(factors.reindex(null.study.samples).to_numpy(), FEWEST_SAMPLES)
    return null, null.expression(genes.indices)


def removal_note(factors: pd.DataFrame) -> list[str]:
    count = factors.shape[1]
    removed = counted(count, "hidden factor")
    return [Adjustment(f"Removed {removed}.", f"{removed} among the genes")] if count else []
