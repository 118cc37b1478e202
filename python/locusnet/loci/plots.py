"""LOD curves, and the evidence on a locus's genes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from locusnet.arguments import require_names
from locusnet.plotting import (
    BLUE,
    GREY,
    INK,
    MARKS,
    ORANGE,
    PALE,
    VERMILION,
    WIDTH,
    Figure,
    add_legend,
    chosen,
    empty_figure,
    is_dense,
    label,
    new_figure,
    new_panels,
    some_of,
    styled,
)
from locusnet.plotting.genome import Genome, draw_stems

if TYPE_CHECKING:
    from locusnet.loci.result import Mediation, RegulatorSearch, TraitScan

_MOST_TRAITS, _MOST_LABELS, _MOST_GENES, _MOST_HOTSPOTS = 8, 8, 12, 12
_EXPLANATIONS = {
    "probability": ("Mediates", BLUE),
    "separate": ("Separate eQTL", PALE),
    "reaction": ("Reacts", ORANGE),
    "unrelated": ("No eQTL here", GREY),
}


@styled()
def plot_curves(scan: "TraitScan", traits: Iterable[str] | None, chromosome: str | None) -> Figure:
    shown = chosen(scan.traits, traits, "trait", _MOST_TRAITS)
    # As categories, a million names of traits and chromosomes are compared only once.
    curves, peaks = scan.curves.astype({"trait": "category", "chr": "category"}), scan.peaks
    curves = curves[curves["trait"].isin(shown.index)]
    if chromosome is not None:
        require_names([chromosome], pd.Index(curves["chr"].dropna().unique()), "chromosome")
        curves, peaks = (table[table["chr"] == str(chromosome)] for table in (curves, peaks))
    if curves.empty:
        return empty_figure("There is no curve to draw")
    curves = curves.set_index("variant")
    genome, figure = Genome(scan.position_unit, curves), new_figure(WIDTH, 1.3 + 1.4 * len(shown))
    curves["x"] = genome.at(curves).to_numpy()
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for axes, (trait, threshold) in zip(panels, shown["threshold"].items(), strict=True):
        curve = curves[curves["trait"] == trait]
        _draw_curve(axes, curve, scan.is_cross)
        axes.axhline(threshold, color=GREY, linestyle="dashed", linewidth=0.7, label="Threshold (genome-wide p = 0.05)")
        top = 1.2 * np.max(curve["lod"].to_numpy(), initial=threshold)
        _mark_peaks(axes, peaks[peaks["trait"] == trait], genome, curve["x"], top)
        axes.set(title=label(trait, 60), ylabel="LOD", ylim=(0, top))
        genome.mark(axes, 6.6)
    left_out = some_of(shown, scan.traits, "traits") if traits is None else ""
    panels[-1].set_xlabel(genome.title("Variant") + (f"; {left_out}" if left_out else ""))
    add_legend(figure)
    return figure


def _draw_curve(axes: Axes, curve: pd.DataFrame, is_cross: bool) -> None:
    """Neighbours are joined only in a cross. Elsewhere their LODs have little to do with one another."""
    joined = curve[["chr", "position"]].notna().all(axis=1) & is_cross
    if not joined.all():
        x, lod = curve[["x", "lod"]].to_numpy()[~joined].T
        draw_stems(axes, x, lod, INK)
    for _, own in curve[joined].groupby("chr", observed=True):
        axes.plot(own["x"], own["lod"], "-" if len(own) > 1 else ".", color=INK, lw=0.9, rasterized=is_dense(own))


def _mark_peaks(axes: Axes, peaks: pd.DataFrame, genome: Genome, x: pd.Series, top: float) -> None:
    if peaks.empty:
        return
    at, placed = x[x.index.isin(peaks["variant"])][peaks["variant"]].to_numpy(), peaks[peaks["low"].notna()]
    axes.scatter(at, peaks["lod"], 12, VERMILION, zorder=3, label="Peak")
    if len(placed):
        low, high = (genome.at(placed.assign(position=placed[end])) for end in ("low", "high"))
        axes.hlines(placed["lod"] + 0.04 * top, low, high, VERMILION, linewidth=1.6, label="95% support interval")
    taken, width = list[float](), float(np.ptp(x)) or 1.0
    for place, name, lod in list(zip(at, peaks["variant"], peaks["lod"], strict=True))[:_MOST_LABELS]:
        if all(abs(place - other) > 0.15 * width for other in taken):
            taken.append(place)
            share = (place - x.min()) / width
            side = "left" if share < 0.06 else "right" if share > 0.94 else "center"
            axes.text(place, lod + 0.065 * top, label(name, 18), ha=side, va="bottom", fontsize=7)


def plot_candidates(scan: "TraitScan", trait: str | None, variant: str | None) -> Figure:
    peaks = scan.peaks
    for kind, name in {"trait": trait, "variant": variant}.items():
        if name is not None:
            require_names([name], scan.traits.index if kind == "trait" else pd.Index(peaks[kind].unique()), kind)
            peaks = peaks[peaks[kind] == str(name)]
    if peaks.empty:
        with styled():
            return empty_figure("There is no peak")
    peak, genes = peaks.iloc[0], scan.candidates.set_index("gene")
    genes = genes[(genes["trait"] == peak["trait"]) & (genes["variant"] == peak["variant"])]
    return _plot_genes(genes.head(_MOST_GENES), peak["trait"], peak, scan.position_unit)


def plot_mediation(found: "Mediation", genes: Iterable[str] | None, count: int) -> Figure:
    locus = pd.Series({"variant": found.variant, "lod": found.lod, "position": found.position})
    return _plot_genes(chosen(found.genes, genes, "gene", count), found.target, locus, found.position_unit)


@styled()
def _plot_genes(genes: pd.DataFrame, target: str, locus: pd.Series, unit: str) -> Figure:
    variant, lod = locus["variant"], locus["lod"]
    if genes.empty:
        return empty_figure(f"No measured gene goes with {label(variant)}")
    figure, rows = new_figure(WIDTH, 1.3 + 0.19 * len(genes)), np.arange(len(genes))
    left, right, *places = figure.subplots(1, 3 if pd.notna(locus["position"]) else 2, sharey=True)
    for axes in places:
        _draw_eqtls(axes, genes, locus, unit)
    start = np.zeros(len(genes))
    for column, (name, colour) in _EXPLANATIONS.items():
        left.barh(rows, genes[column], 0.7, start, color=colour, label=name)
        start = start + genes[column].to_numpy()
    left.set(title="Explanation", xlabel="Probability", xlim=(0, 1))
    left.set_yticks(rows, [label(name) for name in genes.index])
    left.set_ylim(len(genes) - 0.5, -0.5)
    right.axvline(lod, color=GREY, linestyle="dashed", linewidth=0.7, label="Peak")
    right.hlines(rows, lod, remaining := lod - genes["lod_drop"], PALE)
    right.scatter(remaining, rows, 14, INK, zorder=3, clip_on=False)
    right.set(title="LOD drop", xlabel="LOD with the gene as a covariate", xlim=(0, None))
    right.tick_params(axis="y", length=0)
    add_legend(figure, f"Genes at {label(variant)}, for {label(target, 40)}")
    return figure


def _draw_eqtls(axes: Axes, genes: pd.DataFrame, locus: pd.Series, unit: str) -> None:
    scale, unit = _in_use(unit)
    if pd.notna(locus.get("low")):
        axes.axvspan(
            locus["low"] / scale, locus["high"] / scale, color=VERMILION, alpha=0.15, lw=0, label="Support interval"
        )
    axes.axvline(locus["position"] / scale, color=GREY, linestyle="dashed", linewidth=0.7)
    has_eqtl = (genes["verdict"] != "unrelated").to_numpy()
    axes.scatter(genes["eqtl_position"][has_eqtl] / scale, np.flatnonzero(has_eqtl), 14, INK, marker="D", zorder=3)
    axes.set(title="Peak of the gene's eQTL", xlabel=f"Position ({unit})")
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(axis="y", length=0)


def _in_use(unit: str) -> tuple[float, str]:
    return (1e6, "Mb") if unit == "bp" else (1, unit)


@styled()
def plot_regulators(search: "RegulatorSearch", hotspots: Iterable[str] | None) -> Figure:
    shown = chosen(search.hotspots.set_index("variant"), hotspots, "hotspot", _MOST_HOTSPOTS)
    if shown.empty:
        return empty_figure("There is no hotspot")
    figure, panels = new_panels(len(shown), 1.9)
    scale, unit = _in_use(search.position_unit)
    for axes, (name, hotspot) in zip(panels, shown.iterrows(), strict=True):
        genes = search.regulators[search.regulators["hotspot"] == name]
        placed = bool(genes["distance"].notna().all())
        x = (genes["start"] + genes["end"]) / 2 / scale if placed else genes["rank"]
        axes.vlines(x, 0, genes["score"], GREY, linewidth=0.7)
        for (colour, marker), rank in zip(MARKS[:3], range(len(genes)), strict=False):
            gene = f"{rank + 1}. {label(genes['gene'].iloc[rank], 14)}"
            axes.plot(x.iloc[rank], genes["score"].iloc[rank], marker, color=colour, label=gene)
        axes.legend(loc="upper left", handlelength=0.8, labelspacing=0.15, borderaxespad=0.1)
        axes.set(title=f"{label(name, 14)}: {hotspot['genes']:,} genes", ylim=(0, 1.75 * genes["score"].max()))
        axes.set_xlabel(f"Chr {label(hotspot['chr'], 10)} ({unit})" if placed else "Rank")
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.locator_params(nbins=3)
    figure.supylabel("Score as the regulator")
    return figure
