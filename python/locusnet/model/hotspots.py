"""Finding the variants that go with many genes at once."""

import numpy as np
from scipy import special

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.model.markers import evenly
from locusnet.model.null import NullModel

MOST_SEARCHED = 4000
"""Among more variants than this, hotspots are sought in a selection."""
_CAP = 9.0  # On each gene's chi-squared, so that it takes breadth and not a few strong eQTLs.
_LEAST_EXCESS = 4 * _CAP
_LEVEL = 0.05
_CELLS_AT_ONCE = 4_000_000


def broad_variants(
    genes: Floats, variants: Floats, df: int, among: int, fitted: Floats | float = 0, least: float = 0
) -> Indices:
    """The columns whose chi-squareds, summed over the genes, stand out `among` so many variants; the clearest first.

    All columns are standardised. `fitted` counts for each variant the genes that are already free of it.
    A sum must exceed its expected value by `least`.
    """
    (n, p), m = genes.shape, variants.shape[1]
    rough = genes.astype(np.float32)
    cross = rough.T @ rough if p < n else rough @ rough.T
    # Correlated genes count as fewer (Satterthwaite 1946). Of the squared correlations, chance alone gives p^2 / df.
    spread = max(np.square(cross).sum(dtype=float) / n**2 / p - p / df, 1)
    least = max(least, _LEAST_EXCESS)
    counts, which = np.unique(np.maximum(np.round(p - fitted + np.zeros(m)), 1), return_inverse=True)
    bar = np.maximum(spread * special.chdtri(counts / spread, _LEVEL / among), counts + least)[which]

    totals, step = np.zeros(m), max(_CELLS_AT_ONCE // max(p, n), 1)
    for start in range(0, m, step):
        # Uncapped and in single precision, the sums are cheap, and they rule out nearly all.
        block = variants[:, start : start + step].astype(np.float32)
        sums = np.square(rough.T @ block).sum(axis=0) if p < n else (block * (cross @ block)).sum(axis=0)
        close = start + np.flatnonzero(df / n**2 * sums > 0.99 * bar[start : start + step])
        totals[close] = summed_chi2(genes, variants[:, close], df)
    passing = np.flatnonzero(totals > bar)
    return passing[np.argsort((counts[which] - totals)[passing].round(6), kind="stable")]


def possible_hotspots(null: NullModel, genes: Floats) -> Indices:
    """The variants that follow the genes' leading components most closely, and an even sample of the rest."""
    wide = genes.shape[1] > null.n
    cross = _core.correlation(np.asfortranarray(genes.T) if wide else genes, null.job.run())
    leading = np.linalg.eigh(cross)[1][:, -min(20, null.n // 4) :]
    components = np.linalg.qr(leading if wide else genes @ leading)[0]
    ordered, strengths = null.in_map_order(null.distinct), list[Floats]()
    for piece in null.pieces(ordered):
        null.job.report("Looking for hotspots", sum(map(len, strengths)), len(ordered))
        strengths.append(((components.T @ null.variants(piece).values) ** 2).sum(axis=0))
    null.job.report("Looking for hotspots", len(ordered), len(ordered))
    strongest = ordered[np.argsort(-np.concatenate(strengths).round(6), kind="stable")[: MOST_SEARCHED // 2]]
    return np.union1d(strongest, evenly(ordered, MOST_SEARCHED // 2))


def summed_chi2(genes: Floats, variants: Floats, df: int) -> Floats:
    return np.asarray(np.minimum(df * (variants.T @ genes / len(genes)) ** 2, _CAP).sum(axis=1))
