"""Hidden factors, as every analysis takes them from the joint search."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import counted
from locusnet.model.adjustments import Adjustment
from locusnet.model.markers import evenly
from locusnet.model.null import Columns, NullModel, by_name
from locusnet.model.search import joint_search
from locusnet.model.structure import FEWEST_SAMPLES, SearchOptions, VariantPool

_MOST_GENES, _MOST_VARIANTS = 8000, 4000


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
    if len(null.distinct) > _MOST_VARIANTS:
        whole = whole.subset(variants=study.variants.index[_following_components(null, genes.values)])
    null = null.changed(study=whole)
    options = SearchOptions("joint", "none", correlation=correlation, factors=count, seed=seed)
    return factor_table(null, joint_search(null, genes, options, pool).factors)


def _following_components(null: NullModel, genes: Floats) -> Indices:
    """The variants that follow the genes' leading components most closely, and an even sample of the rest."""
    components = _core.leading_components(genes, min(20, null.n // 4), null.job.run())
    ordered, strengths = null.in_map_order(null.distinct), list[Floats]()
    for piece in null.pieces(ordered):
        null.job.report("Looking for hotspots", sum(map(len, strengths)), len(ordered))
        strengths.append(((components.T @ null.variants(piece).values) ** 2).sum(axis=0))
    null.job.report("Looking for hotspots", len(ordered), len(ordered))
    strongest = ordered[np.argsort(-np.concatenate(strengths).round(6), kind="stable")[: _MOST_VARIANTS // 2]]
    return np.union1d(strongest, evenly(ordered, _MOST_VARIANTS // 2))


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
