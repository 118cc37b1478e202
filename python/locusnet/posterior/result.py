"""A posterior over eQTLs and edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.graph import GraphResult
from locusnet.runtime.memory import require_memory

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior(GraphResult):
    """`edges` has one row a pair: source, target, directed, weight, pip, selected, arrow_pip, moral_pip, pip_range.

    A `pip` is a posterior inclusion probability, and `pip_range` how far the chains differ in it. As a graph, the
    result is its selected edges.
    """

    eqtls: pd.DataFrame
    """gene, variant, effect (if it acts), pip, selected, mean_effect, pip_range, cis, position and alleles."""
    variants: pd.DataFrame
    """Indexed by variant: pip (that it acts on any gene), selected, genes (their expected number), pip_range."""
    groups: pd.DataFrame
    """Sets of linked variants: gene (unless variants are shared), variant (the lead), pip, selected, members."""
    diagnostics: pd.DataFrame
    """For each quantity of `traces`: mean, sd, r_hat, ess and status."""
    traces: pd.DataFrame
    """Indexed by chain and draw."""
    converged: bool
    """False if the chains disagree, or are too short to tell."""
    factors: pd.DataFrame
    """Samples by the hidden factors that were removed."""
    model: str
    """"jdag", "ssur" or "obfbf"."""
    sparsity: str
    """"entry" or "row"."""
    fdr: float
    """The expected share of false ones among what is `selected`."""
    position_unit: str
    """Of the variants' positions: "bp" or "cM"."""
    _precision: tuple[Indices, Indices, Floats]

    @property
    def hidden_factors(self) -> int:
        """How many were removed."""
        return self.factors.shape[1]

    @property
    def chains(self) -> int:
        """How many were run."""
        return self.traces.index.get_level_values("chain").nunique()

    @property
    def draws(self) -> int:
        """Of each chain, after its burn-in."""
        return len(self.traces) // self.chains

    @cached_property
    def precision(self) -> pd.DataFrame:
        """The posterior mean of the residuals' precision matrix, for the genes that were analysed."""
        used = np.flatnonzero(self.genes["status"] == "ok")
        require_memory(8 * len(used) ** 2, f"A precision matrix of {len(used):,} genes", "Use the edge table")
        a, b, values = used.searchsorted(self._precision[0]), used.searchsorted(self._precision[1]), self._precision[2]
        matrix = np.zeros((len(used), len(used)))
        matrix[a, b] = matrix[b, a] = values
        return pd.DataFrame(matrix, index=self.genes.index[used], columns=self.genes.index[used].rename(None))

    def __repr__(self) -> str:
        found = f"{self.edges['selected'].sum():,} edges and {self.groups['selected'].sum():,} eQTL groups selected"
        run = f"{self.chains} chains of {self.draws:,} draws, {'converged' if self.converged else 'NOT converged'}"
        return f"Posterior({len(self.genes):,} genes, {found}; {self.model}, {self.sparsity}-sparse, {run})"

    def tables(self) -> dict[str, pd.DataFrame]:
        a, b, values = self._precision
        precision = pd.DataFrame({"gene": self.genes.index[a], "other": self.genes.index[b], "precision": values})
        return super().tables() | {
            "eqtls.tsv": self.eqtls,
            "eqtl_groups.tsv": self.groups,
            "variant_pips.tsv": self.variants,
            "precision.tsv": precision,
            "diagnostics.tsv": self.diagnostics,
            "traces.tsv": self.traces,
        }

    def plot_probabilities(self) -> "Figure":
        """The variants' inclusion probabilities along the genome, and the edges' in rank order."""
        from locusnet.posterior.plots import plot_probabilities

        return plot_probabilities(self)

    def plot_traces(self) -> "Figure":
        """The chains after their burn-in, side by side. Those that agree have the same level and spread."""
        from locusnet.posterior.plots import plot_traces

        return plot_traces(self)

    def to_arviz(self) -> Any:
        """The traces as ArviZ's `InferenceData`. Needs `pip install locusnet[arviz]`."""
        import arviz

        draws = {str(name): trace.to_numpy().reshape(self.chains, -1) for name, trace in self.traces.items()}
        draws["log_marginal"] = draws.pop("log_likelihood")  # ArviZ keeps that name for values of single samples.
        return arviz.from_dict(posterior=draws)
