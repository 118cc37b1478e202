"""What the mapping of traits, and the search for mediators, find."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from locusnet._types import PathLike
from locusnet.errors import counted
from locusnet.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEVEL = 0.05
"""The genome-wide p-value of a trait's threshold."""
LIKELY, POSSIBLE = 0.8, 0.05
"""The probabilities from which a gene is called the mediator, and a possible one."""

PEAK_COLUMNS = (
    dict.fromkeys(("trait", "variant", "chr"), "object")
    | dict.fromkeys(("position", "lod", "p", "low", "high", "effect", "dominance", "explained"), "float")
    | {"counted_allele": "object", "n": "int", "gene": "object", "probability": "float", "conclusion": "object"}
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TraitScan(Result):
    """Positions are in `position_unit`, and effects in each trait's own units."""

    peaks: pd.DataFrame
    """Each trait's loci, the highest first: variant, chr, position, lod, the genome-wide p, the 95% support interval
    from low to high, and the variant's effect, dominance and share of variance explained. With expression, also the
    likeliest mediating gene, its probability, and the conclusion that the data allow."""
    curves: pd.DataFrame
    """A row for each trait and variant, in the order of the genome: chr, position, lod and n."""
    traits: pd.DataFrame
    """By trait: n, the scale of its model, the LOD threshold at p = 0.05, its number of peaks, and its best variant."""
    candidates: pd.DataFrame
    """For each peak, by trait and variant, its genes in order of rank, with the columns of `Mediation.genes`."""
    permutations: int
    position_unit: str
    """Either bp or cM."""
    is_cross: bool
    """Whether the samples descend from two parents, so that the LODs of neighbours form a curve."""

    def __repr__(self) -> str:
        return (
            f"TraitScan({counted(len(self.peaks), 'peak')} of {counted(len(self.traits), 'trait')}, {self.n:,} samples)"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"loci.tsv": self.peaks, "lod_curves.tsv": self.curves, "mapped_traits.tsv": self.traits}
        return tables | {"locus_candidates.tsv": self.candidates}

    def plot(self, traits: Iterable[str] | None = None, *, chromosome: str | None = None) -> "Figure":
        """The LOD curves of the named `traits` (default: up to eight), on the genome or on one `chromosome`.

        A dashed line marks the threshold, and a bar each peak's interval.
        """
        from locusnet.loci.plots import plot_curves

        return plot_curves(self, traits, chromosome)

    def plot_candidates(self, *, trait: str | None = None, variant: str | None = None) -> "Figure":
        """The evidence on the genes at the peak of `trait` at `variant`. By default, at the first peak."""
        from locusnet.loci.plots import plot_candidates

        return plot_candidates(self, trait, variant)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mediation(Result):
    """Which gene carries the effect of a locus to a target."""

    genes: pd.DataFrame
    """By gene, the likeliest first. `probability` is that it is the mediator; with `separate`, `reaction` and
    `unrelated` it adds up to 1, and `verdict` puts them in a word. `lod_drop` is how much of the target's LOD goes when
    the gene is a covariate. `eqtl` is its best variant at the locus, with `eqtl_lod`. `r` is its correlation with the
    target given that variant, and `expected_r` what a mediator would show if it were measured without error.
    `lod_at_eqtl` is the target's LOD at that variant, and `reaction_lod` the evidence that the gene follows the
    target's other loci."""
    target: str
    variant: str
    position: float
    """The variant's, in `position_unit`."""
    position_unit: str
    lod: float
    """Of the target at the variant."""
    conclusion: str
    """What the data show or, if they cannot tell, why not."""

    def __repr__(self) -> str:
        return f"Mediation({self.variant} on {self.target}, LOD {self.lod:.1f}. {self.conclusion})"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"mediation.tsv": self.genes}

    def plot(self, genes: Iterable[str] | None = None, *, count: int = 12) -> "Figure":
        """For the named `genes`, or the first `count`: each explanation's probability, the LOD left, and the eQTL."""
        from locusnet.loci.plots import plot_mediation

        return plot_mediation(self, genes, count)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegulatorSearch(Result):
    """All that `hotspot_regulators` found, as a report and a folder of results take it."""

    regulators: pd.DataFrame
    hotspots: pd.DataFrame
    members: pd.DataFrame
    position_unit: str

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"hotspots.tsv": self.hotspots, "hotspot_genes.tsv": self.members}
        return tables | {"hotspot_regulators.tsv": self.regulators}

    def plot(self, hotspots: Iterable[str] | None = None) -> "Figure":
        from locusnet.loci.plots import plot_regulators

        return plot_regulators(self, hotspots)


class HotspotRegulators(pd.DataFrame):
    """A DataFrame with a row for each hotspot, named by its lead variant, and each of its candidate genes.

    `rank` follows `score`, which adds up to 1 at each hotspot but is no calibrated probability. The evidence is the
    gene's `distance` from the likeliest place of the cause, its `eqtl_lod` at the hotspot, and its correlation `r` with
    the sum of the hotspot's genes beyond the locus, which is positive for a regulator that acts by its expression.
    What is selected from this table is a plain DataFrame.
    """

    _metadata = ["search"]  # noqa: RUF012
    search: RegulatorSearch

    @classmethod
    def of(cls, search: RegulatorSearch) -> Self:
        table = cls(search.regulators, copy=True)
        table.search = search
        return table

    @property
    def hotspots(self) -> pd.DataFrame:
        """As `EqtlScan.hotspots` gives them."""
        return self.search.hotspots

    def plot(self, *, hotspots: Iterable[str] | None = None) -> "Figure":  # type: ignore[override]
        """Each gene's score along the genome, at the named `hotspots` (default: the twelve largest)."""
        return self.search.plot(hotspots)

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the hotspots, their genes and this table into `folder`. Other contents are replaced only by `force`."""
        self.search.save(folder, force=force)
