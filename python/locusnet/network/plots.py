"""Each edge's weight in each group of samples."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from locusnet.arguments import require_count
from locusnet.plotting import MARKS, Figure, add_legend, chosen, empty_figure, label, p_is, some_of, styled
from locusnet.plotting.forest import Z_95, Series, forest

if TYPE_CHECKING:
    from locusnet.network.compare import NetworkComparison


@styled()
def plot_comparison(comparison: "NetworkComparison", genes: Iterable[str] | None, count: int) -> Figure:
    names, edges = (
        chosen(comparison.genes, genes, "gene").index,
        comparison.edges.sort_values(["q", "p"], kind="stable"),
    )
    edges = edges[edges["source"].isin(names) | edges["target"].isin(names)].head(require_count(count, "count", 1))
    if edges.empty:
        return empty_figure("No group's network has an edge" + (" at these genes" if genes is not None else ""))
    series = []
    for (group, network), mark in zip(comparison.networks.items(), MARKS, strict=False):
        weight, margin = edges[f"weight_{group}"], Z_95 * edges[f"se_{group}"]
        series.append(
            Series(f"Group {label(group)} (n = {network.n:,})", weight, weight - margin, weight + margin, mark)
        )
    rows = [
        f"{label(source, 18)} {'→' if directed else '—'} {label(target, 18)}  ({p_is(q, 'q')})"
        for source, target, directed, q in edges[["source", "target", "directed", "q"]].to_numpy()
    ]
    figure, _ = forest(rows, series, "Change in the second gene per unit of the first,\nwith 95% interval")
    add_legend(figure, some_of(edges, comparison.edges, "edges, by the evidence that they differ"))
    return figure
