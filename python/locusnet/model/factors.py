"""Hidden factors, as every analysis takes them from the joint search."""

from dataclasses import replace

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import counted
from locusnet.model.false_factors import fewer_factors, in_doubt
from locusnet.model.hotspots import MOST_SEARCHED, evenly, possible_hotspots
from locusnet.model.null import Columns, Design, by_name
from locusnet.model.search import joint_search
from locusnet.model.structure import FEWEST_SAMPLES, Settings, VariantPool

_MOST_GENES = 8000


def estimate_factors(
    design: Design, count: int | None, pool: VariantPool, *, correlation: str = "auto", seed: int = 0
) -> pd.DataFrame:
    """Samples by `count` factors (None: as many as the data show), from all genes and not only the chosen ones."""
    if count == 0:
        return factor_table(design, None)
    study = design.study
    table = study.all_expression
    if table.shape[1] > _MOST_GENES:  # Factors that span the genome are as clear in an even sample of it.
        table = table.iloc[:, evenly(by_name(table.columns), _MOST_GENES)]
    whole = study.evolve([], expression=table, genes=study.genes.reindex(table.columns))
    genes, _ = design.derive(whole).genes(table, distinct=True)
    if len(study.variants) > MOST_SEARCHED:
        whole = whole.subset(variants=study.variants.index[possible_hotspots(design, genes.values)])
    design = design.derive(whole)
    settings = Settings("joint", "none", correlation=correlation, factors=count, seed=seed)
    found, fewer = joint_search(design, genes, settings, pool), None
    if in_doubt(genes, found, settings):
        with_variants = joint_search(design, genes, replace(settings, model="best"), pool)
        fewer = fewer_factors(design, genes, with_variants, settings, pool)
    return factor_table(design, found.factors if fewer is None else fewer)


def factor_table(design: Design, factors: Floats | None) -> pd.DataFrame:
    """The factors of a design's rows, in the study's order."""
    values = np.empty((design.n, 0)) if factors is None else design.unwhitened(factors)[np.argsort(design.rows)]
    names = [f"factor{k + 1}" for k in range(values.shape[1])]
    return pd.DataFrame(values, index=design.study.samples[np.sort(design.rows)], columns=names)


def without_factors(design: Design, genes: Columns, factors: pd.DataFrame) -> tuple[Design, Columns]:
    """The design with the factors as further fixed effects, and the genes adjusted for them."""
    if not factors.shape[1]:
        return design, genes
    design = design.with_fixed(factors.to_numpy(), FEWEST_SAMPLES)
    return design, design.expression(genes.numbers)


def removal_note(factors: pd.DataFrame) -> list[str]:
    count = factors.shape[1]
    return [f"Removed {counted(count, 'hidden factor')}."] if count else []
