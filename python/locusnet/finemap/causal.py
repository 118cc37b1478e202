"""The genes that cause a trait, from the summary statistics of its GWAS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from locusnet.arguments import require_count
from locusnet.finemap.colocalisation import LIKELY
from locusnet.finemap.locus import Locus, gene_to_draw
from locusnet.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CausalGenes(Result):
    """What `select_genes` returns for a GWAS."""

    genes: pd.DataFrame
    """A row for each gene, likeliest first.

    pip: the posterior probability that its expression changes the trait; missing if it cannot be tested.
    selected: whether pip is above 0.8.
    effect: given that it acts, trait SDs for one SD of predicted expression. It takes the GWAS's sample size.
    z: its association taken alone, as in a TWAS. LD and shared eQTLs give many idle genes a large one.
    signals: how many eQTLs it has with a probability of 0.8, or how many stored weights.
    status: "ok"; "one signal" (which a direct effect of that eQTL would mimic); "weak eQTL" (a doubtful one that
        the GWAS bears out); "no proxy" (its best eQTL has no stand-in among the shared variants); "not testable" (no
        eQTL); "sign conflict"; or why it was left out.
    group: shared by genes that compete for one signal of the GWAS.
    tissue: of several, the likeliest. The effect, z and signals are that tissue's.
    pip_without_graph: if a graph was given.
    """
    direct_variants: pd.DataFrame
    """The variants that may act through no measured gene: variant, pip, set, region, z, position and alleles."""
    priors: Mapping[str, float]
    """As estimated: that a "variant" acts directly, what being an "eqtl" adds to that, and that a "gene" acts (also
    "gene in" each of several tissues); the polygenic "background" in mean chi-squared; and the "graph"'s exponent."""
    matching: pd.DataFrame
    """How many variants of each source matched, changed allele or strand, and were dropped."""
    signals: int
    """How many independent signals the GWAS has on those variants."""
    _locus: Callable[[str, str | None], Locus] = field(repr=False)

    def __repr__(self) -> str:
        if (testable := self.genes["pip"].count()) or not self.genes["z"].count():
            found = f"{self.genes['selected'].sum():,} of {testable:,} testable genes with pip > {LIKELY}"
            return f"CausalGenes({found}; {len(self.genes):,} genes, {self.signals:,} signals in the GWAS)"
        return f"CausalGenes(z for {self.genes['z'].count():,} of {len(self.genes):,} genes; a pip takes an LD panel)"

    def tables(self) -> dict[str, pd.DataFrame]:
        priors = pd.DataFrame(list(self.priors.items()), columns=["prior", "value"])
        tables = {"causal_genes.tsv": self.genes, "direct_variants.tsv": self.direct_variants}
        return tables | {"gwas_priors.tsv": priors, "gwas_matching.tsv": self.matching}

    def top(self, count: int = 20) -> pd.DataFrame:
        """The leading rows of `genes`."""
        return self.genes[self.genes["z"].notna()].head(require_count(count, "count", 1))

    def plot(self, gene: str | None = None) -> "Figure":
        """The locus of a gene, by default the first: the GWAS above, its eQTLs below, and the genes beneath."""
        from locusnet.finemap.plots import plot_locus

        name = gene_to_draw(self.genes, gene)
        return plot_locus(
            self._locus(name, self.genes["tissue"].dropna().get(name) if "tissue" in self.genes else None)
        )
