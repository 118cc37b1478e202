"""Heritabilities."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from matplotlib.ticker import MaxNLocator

from locusnet.plotting import BLUE, Figure, chosen, empty_figure, label, new_figure, styled
from locusnet.plotting.forest import Z_95, Series, forest

if TYPE_CHECKING:
    from locusnet.family.result import HeritabilityTable


_AXIS = "Heritability (share of variance)"


@styled()
def plot_heritability(result: "HeritabilityTable", traits: Iterable[str] | None, count: int) -> Figure:
    known = result.estimates.dropna(subset="heritability").sort_index()
    known = known.sort_values("heritability", ascending=False, kind="stable")
    table = chosen(known if traits is None else result.estimates, traits, "trait", count)
    if table.empty:
        return empty_figure("No trait has an estimate")
    if traits is not None or len(table) == len(known):
        h2, margin = table["heritability"], Z_95 * table["se"]
        series = Series("Heritability", h2, (h2 - margin).clip(lower=0), (h2 + margin).clip(upper=1))
        return forest([label(name) for name in table.index], [series], f"{_AXIS}, with 95% interval", (0, 1))[0]
    figure = new_figure(4.2, 2.8)
    axes = figure.subplots()
    axes.hist(known["heritability"], bins=25, range=(0, 1), color=BLUE, rwidth=0.85)
    axes.set(xlim=(0, 1), xlabel=_AXIS, ylabel=f"Traits, of {len(known):,}")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure
