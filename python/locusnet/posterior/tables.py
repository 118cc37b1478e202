"""From pooled tallies to named tables in the input's units."""

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import describe_pairs
from locusnet.model.prepared import Data
from locusnet.model.windows import cis_windows
from locusnet.posterior.chains import Pooled, edge_tally

MOST_ROWS, LEAST_LISTED = 250_000, 0.01
"""A table that would have more rows keeps only those with at least this probability."""
_DIRECTED = 0.9


def by_fdr(pip: Floats, fdr: float) -> Mask:
    """The most probable items, as far as their expected share of false ones stays within `fdr`, and above one half.

    Without that floor the allowance would be spent on noise. Equal probabilities get the same answer.
    """
    levels, counts = np.unique(pip[pip > 0.5], return_counts=True)
    levels, counts = levels[::-1], counts[::-1]
    passed = levels[np.cumsum(counts * (1 - levels)) <= fdr * np.cumsum(counts) + 1e-12]
    return np.asarray(pip >= passed.min(initial=np.inf))


def edge_table(data: Data, chains: list[_core.Chain], graph: str, fdr: float) -> pd.DataFrame:
    """`graph` is "order-free", "ordered" or "decomposable"."""
    p, units = data.genes.width, data.genes.units
    edges = Pooled.of(chains, lambda chain: edge_tally(chain, p))
    precision = Pooled.of(chains, _core.Chain.precision_tally)
    if p * (p - 1) // 2 <= MOST_ROWS:
        first, second = np.triu_indices(p, 1)
    else:
        first, second = np.divmod(precision.items[(precision.pip >= LEAST_LISTED) & (precision.items % (p + 1) > 0)], p)
    edges, moral = edges.at(first * p + second), precision.at(first * p + second)

    if graph == "decomposable":
        source, target, arrow_pip = first, second, np.zeros(len(first))
        weight = _given(-moral.means / precision.at(second * (p + 1)).means, edges.pip)
    else:
        arrows = compelled = Pooled.of(chains, _core.Chain.arrow_tally)
        if graph == "order-free":
            compelled = Pooled.of(chains, _core.Chain.compelled_tally, _core.Chain.class_stride)
        backward = arrows.at(second * p + first).pip > arrows.at(first * p + second).pip
        source, target = np.where(backward, second, first), np.where(backward, first, second)
        arrows = arrows.at(source * p + target)
        weight, arrow_pip = _given(arrows.means, arrows.pip), np.minimum(compelled.at(arrows.items).pip, arrows.pip)

    names = data.null.study.genes.index[data.genes.indices]
    table = {
        "source": names[source],
        "target": names[target],
        "directed": arrow_pip > _DIRECTED * edges.pip,
        "weight": weight * units[target] / units[source] + 0.0,
        "pip": edges.pip,
        "selected": by_fdr(edges.pip, fdr),
        "arrow_pip": arrow_pip,
        "moral_pip": moral.pip,
        "pip_range": edges.pip_range,
    }
    return _by_pip(pd.DataFrame(table), np.abs(weight))


def eqtl_table(data: Data, chains: list[_core.Chain], shared: bool, fdr: float) -> pd.DataFrame:
    """Identical variants share their column's probability equally."""
    genes, variants, study, p = data.genes, data.variants, data.null.study, data.genes.width
    effects = Pooled.of(chains, _core.Chain.effect_tally)
    everything = len(variants.indices) * p <= MOST_ROWS
    effects = effects.at(np.arange(variants.width * p) if everything else effects.items[effects.pip >= LEAST_LISTED])
    row, member = variants.members(effects.items // p)
    gene, copies = effects.items[row] % p, variants.copies[effects.items[row] // p]
    size = _given(effects.means, effects.pip)[row]
    effect, pip = size * genes.units[gene] / variants.units[member] + 0.0, effects.pip[row] / copies
    table = {"gene": genes.indices[gene], "variant": variants.indices[member], "effect": effect, "pip": pip}
    if shared:
        selected = variant_table(data, chains, fdr)["selected"].to_numpy()[variants.indices[member]]
    else:
        selected = by_fdr(pip, fdr)
    more = {"selected": selected, "mean_effect": effect * pip, "pip_range": effects.pip_range[row] / copies}
    return _by_pip(describe_pairs(study, cis_windows(study, None), table | more), np.abs(size))


def variant_table(data: Data, chains: list[_core.Chain], fdr: float, hotspots: bool = False) -> pd.DataFrame:
    """Every variant of the study, in its order."""
    variants, known = data.variants, data.null.study.variants
    copies = variants.copies[variants.columns]

    def spread(values: Floats) -> Floats:
        return np.bincount(variants.indices, values, len(known)).astype(float)

    acting = Pooled.of(chains, _core.Chain.variant_tally).at(variants.columns)
    pip = spread(acting.pip / copies)
    table = {"pip": pip, "selected": by_fdr(pip, fdr), "genes": spread(acting.means / copies)}
    if hotspots:
        table["hotspot"] = spread(Pooled.of(chains, _core.Chain.hotspot_tally).at(variants.columns).pip)
    table["pip_range"] = spread(acting.pip_range / copies)
    return pd.DataFrame(table, index=known.index.rename("variant")).assign(**known[["chr", "position"]])


def precision_entries(data: Data, chains: list[_core.Chain]) -> tuple[Indices, Indices, Floats]:
    """The upper triangle of the mean precision matrix where it is not 0, by the study's gene indices."""
    precision, genes = Pooled.of(chains, _core.Chain.precision_tally), data.genes
    a, b = np.divmod(precision.items, genes.width)
    return genes.indices[a], genes.indices[b], precision.means / (genes.units[a] * genes.units[b])


def _given(means: Floats, pip: Floats) -> Floats:
    """The mean over the draws that held the item; 0 if none did."""
    return np.asarray(np.divide(means, pip, out=np.zeros(len(pip)), where=pip > 0))


def _by_pip(table: pd.DataFrame, strength: Floats) -> pd.DataFrame:
    return table.iloc[np.lexsort((-strength.round(9), -table["pip"].to_numpy()))].reset_index(drop=True)
