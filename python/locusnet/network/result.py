"""A learned gene network."""

from dataclasses import dataclass

import pandas as pd

from locusnet.arguments import require_count, require_names
from locusnet.errors import InputError, counted
from locusnet.graph import GraphResult
from locusnet.network.system import LinearSystem
from locusnet.runtime import Job


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network(GraphResult):
    """`edges` has the columns source, target, directed, weight, se, sign, partial_r and reason, strongest first.

    The weight is the change in the target for one unit of the source, with the target's other parents held fixed.
    For an undirected edge it is what that would be if the edge ran from source to target.
    """

    eqtls: pd.DataFrame
    """The variants that act on a gene directly: gene, variant, effect, se, cis, position and alleles."""
    factors: pd.DataFrame
    """Samples by the hidden factors that were removed."""
    hotspots: tuple[str, ...]
    """The variants that go with so many genes that every equation allows for them, the clearest first."""
    method: str
    """"joint", "capc" or "pc"."""
    model: str | None
    """"propagating" or "adjusted"; None where genotypes played no part."""
    noisy_share: float | None
    """The estimated share of regulators that are measured with more than slight error; None without probabilities."""
    _system: LinearSystem
    _probabilities: pd.DataFrame | None

    @property
    def probabilities(self) -> pd.DataFrame:
        """Source, target and probability of every arrow above 0.01, the most probable first."""
        if self._probabilities is None:
            raise InputError("This network has no probabilities. Learn it by the default method, with probabilities=True.")
        return self._probabilities

    @property
    def hidden_factors(self) -> int:
        """How many were removed."""
        return self.factors.shape[1]

    def __repr__(self) -> str:
        size = (
            f"{len(self.genes):,} genes, {len(self.edges):,} edges of which {self.edges['directed'].sum():,} directed"
        )
        how = ", ".join(filter(None, [self.method, self.model and f"{self.model} model"]))
        return f"Network({size}; {how}, {counted(self.hidden_factors, 'hidden factor')}, {self.n:,} samples)"

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | {"network_eqtls.tsv": self.eqtls}

    def ranked_pairs(self, count: int | None = None, *, threads: int | None = None) -> pd.DataFrame:
        """All pairs of genes, or the first `count`: the network's edges, then the rest, each by partial correlation.

        `threads` is how many cores to use.
        """
        with Job(threads) as job:
            return self._system.ranked_pairs(None if count is None else require_count(count, "count", 1), job)

    def total_effects(self, gene: str, *, threads: int | None = None) -> pd.DataFrame:
        """How each other gene would change if `gene` were raised by one unit, through all paths.

        `low` and `high` span the directions that the network leaves open, and `effect` is missing where they differ.
        They are no confidence interval: `se` is the sampling error, given the network.
        `threads` is how many cores to use.
        """
        require_names([gene], self.genes.index, "gene")
        if (status := self.genes["status"][str(gene)]) != "ok":
            raise InputError(f"{gene} is not in the network: {status}.")
        with Job(threads) as job:
            table = self._system.total_effects(int(self._system.names.get_indexer(pd.Index([str(gene)]))[0]), job)
        return table.reindex(self.genes.index.drop(str(gene)))
