"""Hotspots: loci at which more genes have a distant peak than permutations give any variant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.eqtl.cis import is_cis
from locusnet.eqtl.pairs import PairSearch
from locusnet.model.folds import drawing_order
from locusnet.model.mixed import whitened_alike
from locusnet.model.null import Columns, NullModel
from locusnet.model.windows import cis_windows
from locusnet.runtime import random_stream
from locusnet.study import Study

MAX_P = 1e-5
"""Of a gene at a hotspot."""
LEVEL = 0.05
"""The chance that a study without hotspots is given one."""
_PERMUTATIONS = 200
_MOST_PRODUCTS, _FEWEST_TRIED = 1e9, 100
"""A permutation counts at all variants if that takes no more multiplications, and otherwise at the likeliest."""


@dataclass(frozen=True, eq=False)
class Hotspots:
    variants: Indices
    """The study's column indices, the largest hotspot first."""
    genes: list[Indices]
    """Of each, likewise."""
    p: Floats

    def tables(self, study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Of the hotspots, and of their genes."""
        places = study.variants.iloc[self.variants][["chr", "position"]].rename_axis("variant").reset_index()
        sizes = np.array([len(own) for own in self.genes], dtype=int)
        names = [name for own in self.genes for name in sorted(study.genes.index[own])]
        members = pd.DataFrame({"hotspot": places["variant"].to_numpy().repeat(sizes), "gene": names}, dtype=str)
        return places.assign(genes=sizes, p=self.p), members


NO_HOTSPOTS = Hotspots(np.empty(0, dtype=np.intp), [], np.empty(0))


def find_hotspots(
    null: NullModel,
    genes: Columns,
    *,
    pairs: pd.DataFrame | None = None,
    max_p: float = MAX_P,
    window: float | None = None,
    seed: int = 0,
) -> Hotspots:
    """Among these genes of the null model. If a gene has no position, a peak that explains half of it counts as local.

    `pairs` saves the scan: the study's gene and variant indices, t and log10_p, of at least all that reach `max_p`.
    """
    if pairs is None:
        pairs = PairSearch(null, max_p, len(genes) * len(null.study.variants)).everywhere(null, genes)
    pairs = pairs[pairs["log10_p"] <= np.log10(max_p) + 1e-9]
    gene, variant = (pairs[name].to_numpy(dtype=np.intp) for name in ("gene", "variant"))
    windows = cis_windows(null.study, window)
    local = is_cis(windows, gene, variant) if windows else np.zeros(len(pairs), dtype=bool)
    t, df = pairs["t"].to_numpy(), null.n - null.covariates - 2
    unplaced = null.study.genes["start"].isna().to_numpy()[gene] | (windows is None)
    local |= unplaced & (t**2 > df)
    counts = np.bincount(variant[~local], minlength=len(null.study.variants))
    # Independent genes would give Poisson counts. Correlated ones give larger, so this is a floor for p.
    p = np.minimum(len(null.distinct) * special.gammainc(np.arange(counts.max(initial=0) + 1), len(genes) * max_p), 1)
    least = max(int((p > LEVEL).sum()), 2)

    # A gene's peaks on the chromosome of a possible hotspot decide whether it counts there.
    chromosome = pd.factorize(null.study.variants["chr"], sort=True)[0] + 1
    linkage = gene * (chromosome.max() + 1) + chromosome[variant]
    needed = np.isin(linkage, linkage[counts[variant] >= least])
    if not len(loaded := null.in_map_order(np.unique(variant[needed]))):
        return NO_HOTSPOTS
    hits = gene[needed], pd.Index(loaded).get_indexer(pd.Index(variant[needed])), t[needed], local[needed]
    null = null if null.h2 else whitened_alike(null, null.unwhitened(genes.values))
    if not (found := _core.find_hotspots(null.variants(loaded).values, chromosome[loaded], *hits, df, least)):
        return NO_HOTSPOTS
    sizes = np.array([len(own.genes) for own in found])
    by_chance = _permuted_counts(null, genes.indices, max_p, seed, sizes[0])
    p = np.maximum(p[sizes], (1 + (by_chance >= sizes[:, None]).sum(axis=1)) / (1 + len(by_chance)))
    found = found[: int((p <= LEVEL).sum())]
    return Hotspots(
        loaded[[own.variant for own in found]], [own.genes.astype(np.intp) for own in found], p[: len(found)]
    )


def _permuted_counts(null: NullModel, genes: Indices, max_p: float, seed: int, largest: int) -> Indices:
    """Each permutation's largest number of genes at one variant, until it is sure that even the `largest` fails."""
    null = null.reordered(drawing_order(null))
    variants, responses = null.in_map_order(null.distinct), null.adjust_genes(genes)
    share = max(_MOST_PRODUCTS / (null.n * len(genes)), _FEWEST_TRIED) / len(variants)
    min_t = -special.stdtrit(null.n - null.covariates - 2, max(max_p, 1e-100) / 2)
    stream, pieces = int(random_stream(seed).integers(2**63)), list(null.pieces(variants, 8 * _PERMUTATIONS))
    most = np.zeros(_PERMUTATIONS, dtype=np.intp)
    for step, piece in enumerate(pieces):
        run = null.job.run("Looking for hotspots", 100 * step, 100 * len(pieces), 100)
        calls, tried = null.variants(piece).values, int(np.ceil(share * len(piece)))
        counts = _core.permuted_counts(calls, responses, null.basis, min_t, _PERMUTATIONS, tried, stream, run)
        most = np.maximum(most, counts)
        if 1 + (most >= largest).sum() > LEVEL * (1 + _PERMUTATIONS):
            break
    return most
