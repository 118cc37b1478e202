"""The genes' effects on a trait."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from locusnet.arguments import require_count
from locusnet.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GeneEffects(Result):
    """What `select_genes` returns."""

    genes: pd.DataFrame
    """A row for each gene. Effects are in the units of `scale`, for one unit of expression.

    effect: the joint estimate of a selected gene; 0 if the gene was passed over, and missing if it cannot be tested.
    p: the score test, given the other genes that the trait needs. The genes of a group share the group's.
    q: the false discovery rate at which the gene is found, from its score, its corroboration and the graph's support.
    selected: q < 0.05.
    status: "ok", "inseparable", "uncorroborated", "one locus" (with a saved model, where a direct variant
        would look the same; it has no q), "not testable" (no instrument), or why the gene was left out.
    group: shared by genes that the data cannot tell apart.
    iv_effect, iv_low, iv_high: the gene's own estimate with its 95% interval.
    naive_effect, naive_se, naive_p: ordinary regression, which confounding biases.
    instruments, f, conditional_f: how many variants stand for the gene; their F, and that given the other genes.
    pleiotropy_p: small if the gene's variants disagree about its effect. It takes two.
    corroboration_p: small if a variant with a direct effect cannot account for the gene. Only of leading genes.
    penalised_effect: the shrunken coefficient of the penalised fit.
    stability: with `resamples`, the share of subsamples that select the gene's group.
    """
    instruments: pd.DataFrame
    """The variants that stand for each gene: gene, variant, cis, position and alleles."""
    trait: str
    """Its name."""
    scale: str
    """What an effect is measured in, for one unit of expression: "trait units" or "risk difference"."""
    case: str | None = None
    """The level of a binary trait whose chance the effects change."""
    preset: str
    """"default" or "paper"."""
    penalty: float
    """The lambda that cross-validation chose, for a trait of variance 1."""
    l1_ratio: float
    """The L1 term's share of the penalty. At 1 the graph played no part in the penalised fit."""
    polygenic_share: float = 0.0
    """The share of the trait's residual variance that kinship explains."""
    direct_variants: tuple[str, ...] = ()
    """Variants that act on the trait through no measured gene."""
    resamples: int = 0
    """How many subsamples the genes' `stability` rests on."""

    def __repr__(self) -> str:
        genes = self.genes
        counts = f"{genes['selected'].sum():,} of {genes['effect'].count():,} testable genes selected"
        if self.preset != "paper":
            counts += " at q < 0.05"
        if lone := (genes["status"] == "one locus").sum():
            counts += f", {lone:,} on one locus only"
        trait = self.trait if self.case is None else f"{self.trait} = {self.case}, as a {self.scale}"
        return f"GeneEffects({trait}: {counts}; {len(genes):,} genes, {self.n:,} samples)"

    @property
    def outcome(self) -> str:
        """What the effects change, in words: the trait or, if it is binary, the chance of its `case`."""
        if self.case is None:
            return self.trait
        is_plain = self.case.isalpha() and len(self.case) > 4
        return f"the chance of {self.case} ({self.trait})" if is_plain else f"the chance of {self.trait} = {self.case}"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"genes.tsv": self.genes, "instruments.tsv": self.instruments}

    def top(self, count: int = 20) -> pd.DataFrame:
        """The leading rows of `genes`: the selected ones first, then by p, and within a group by F."""
        tested = self.genes[self.genes["effect"].notna()]
        ranked = tested.sort_values(["selected", "p", "f", "gene"], ascending=[False, True, False, True])
        return ranked.head(require_count(count, "count", 1))

    def plot(self, genes: Iterable[str] | None = None, *, count: int = 20) -> "Figure":
        """A forest plot of naive against instrumented effects: of the named `genes`, or else the leading `count`."""
        from locusnet.effects.plots import plot_effects

        return plot_effects(self, genes, count)

    def plot_stability(self, genes: Iterable[str] | None = None, *, count: int = 20) -> "Figure":
        """How often subsamples select the named `genes`, or else the steadiest `count`. Needs `resamples`."""
        from locusnet.effects.plots import plot_stability

        return plot_stability(self, genes, count)

    def plot_qq(self) -> "Figure":
        """The p-values of all testable genes against chance, beside those of ordinary regression."""
        from locusnet.effects.plots import plot_qq

        return plot_qq(self)
