"""What a scan finds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from locusnet.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EqtlScan(Result):
    """Effects are per copy of the counted allele, in the expression's own units."""

    pairs: pd.DataFrame
    """The pairs with p <= max_p, strongest first; by default also the others that are `significant`, as cis pairs that
    pass their gene's own threshold. If its gene is `ranked`, t and log10_p are of the ranks."""
    genes: pd.DataFrame
    """One row for every gene: status, n and position; after permutations also its best variant, with p and q, and an
    eGene's p_threshold."""
    max_p: float
    """The largest p that was kept."""
    tests: int
    """How many pairs were tested, kept or not."""
    chromosomes: pd.DataFrame
    """The start and end of each chromosome's variants."""
    position_unit: str
    """Either bp or cM."""
    by: str | None = None
    """The covariate, if the tests are of interactions with one."""
    _find_hotspots: Callable[[], tuple[pd.DataFrame, pd.DataFrame]]

    def __repr__(self) -> str:
        pairs, kind = self.pairs_at_max_p, "pairs" if self.by is None else f"interactions with {self.by}"
        found = f"{len(pairs):,} {kind} at p <= {self.max_p:g}, for {pairs['gene'].nunique():,}"
        return f"EqtlScan({found} of {len(self.genes):,} genes, {self.n:,} samples)"

    @property
    def pairs_at_max_p(self) -> pd.DataFrame:
        """Without those that pass only their gene's own threshold."""
        return self.pairs[self.pairs["log10_p"] <= math.log10(self.max_p) + 1e-9]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"scan_pairs.tsv": self.pairs, "scan_genes.tsv": self.genes, "hotspots.tsv": self.hotspots()}

    def hotspots(self) -> pd.DataFrame:
        """The loci at which more genes have a distant peak than chance gives any, largest first, with a genome-wide p.

        The permutations are made at the first call. A scan of cis pairs alone, or of interactions, has no hotspots.
        """
        return self._hotspots[0].copy()

    def hotspot_genes(self) -> pd.DataFrame:
        """A row for each hotspot, named by its variant, and each gene that has a distant peak there."""
        return self._hotspots[1].copy()

    @cached_property
    def _hotspots(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self._find_hotspots()

    def plot(self, genes: Iterable[str] | None = None) -> "Figure":
        """The cis/trans map of all genes, or of the named `genes`, above each variant's number of genes.

        Without the genes' positions, the upper panel shows -log10 p.
        """
        from locusnet.eqtl.plots import plot_scan

        return plot_scan(self, genes)

    def plot_manhattan(self, genes: Iterable[str] | None = None, *, chromosome: str | None = None) -> "Figure":
        """Each variant's smallest p-value among all genes or the named `genes`, on the genome or on one `chromosome`.

        A line marks `max_p`, beyond which nothing was kept.
        """
        from locusnet.eqtl.plots import plot_manhattan

        return plot_manhattan(self, genes, chromosome)

    def plot_qq(self) -> "Figure":
        """The kept pairs' p-values against their ranks among all `tests` and, after permutations, the genes'."""
        from locusnet.eqtl.plots import plot_qq

        return plot_qq(self)
