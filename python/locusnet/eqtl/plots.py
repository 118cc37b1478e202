"""eQTLs along the genome."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from locusnet.eqtl.model import EqtlModel
from locusnet.eqtl.scan import EqtlScan
from locusnet.plotting import BAND, BLUE, INK, LITERAL, VERMILION, label, new_figure, say_empty, tidy
from locusnet.study import Study

_MOST_VECTOR_POINTS = 1500


def plot_scan(scan: EqtlScan, study: Study | None = None) -> Figure:
    """Each gene's strongest variant on each chromosome, above the number of genes associated with each variant.

    Where genes are placed, the upper panel is the cis/trans map. Given the `study`, the axis spans all its variants.
    """
    if (pairs := scan.pairs).empty:
        figure = new_figure(10, 1.5)
        say_empty(figure.subplots(), f"No pair reaches p ≤ {scan.max_p:g}")
        return figure
    genome = Genome(pairs, scan.genes, study)
    mapped = genome.genes is not None
    figure = new_figure(10, 8.5 if mapped else 5.5)
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(4 if mapped else 2, 1))
    peaks = pairs.drop_duplicates(["gene", "chr"])
    _draw_eqtls(upper, genome, peaks, -peaks["log10_p"], "$-\\log_{10} p$")

    counts = pairs.drop_duplicates("variant").set_index("variant").assign(genes=pairs["variant"].value_counts())
    x = genome.of_variants(counts.reset_index())
    lower.vlines(x, 0, counts["genes"], color=INK, linewidth=0.8, rasterized=len(x) > _MOST_VECTOR_POINTS)
    lower.set_ylabel(f"Genes at\np ≤ {scan.max_p:g}")
    lower.set_ylim(bottom=0)
    lower.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    genome.mark(tidy(lower))
    lower.set_xlabel(genome.title)
    return figure


def plot_model(model: EqtlModel, study: Study | None = None) -> Figure:
    """The strict fit's eQTLs along the genome, beside each gene's held-out R². For `study`, see `plot_scan`."""
    figure = new_figure(10, 6 if model.effects["cis"].notna().any() else 4)
    left, right = figure.subplots(1, 2, width_ratios=(3, 1))
    if (effects := model.effects).empty:
        say_empty(left, "No eQTLs were found")
    else:
        genome = Genome(effects, model.genes, study)
        _draw_eqtls(left, genome, effects, (effects["effect"] / effects["se"]).abs(), "|effect| / se")
        left.set_xlabel(genome.title)
    tidy(right).hist(model.genes["cv_r2"].dropna().clip(0, 1), bins=20, range=(0, 1), color=BLUE, rwidth=0.9)
    right.set(xlabel="Held-out R²", ylabel="Genes")
    right.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


class Genome:
    """The chromosomes laid end to end or, where no variant is placed, the variants in a row."""

    def __init__(self, pairs: pd.DataFrame, genes: pd.DataFrame, study: Study | None) -> None:
        variants = pairs.set_index("variant").sort_index() if study is None else study.variants
        places = variants[["chr", "position"]].dropna()
        self._row = variants.index.unique() if places.empty else None
        self.title = "Variant (no positions given)" if places.empty else "Variant position, by chromosome"
        self.genes: pd.DataFrame | None = None
        """Where the genes lie, if there is a map to draw."""
        if pairs["cis"].notna().any():
            self.genes = genes[["gene_chr", "gene_start"]].set_axis(["chr", "position"], axis=1)
            places = pd.concat([places, self.genes.dropna()])
        spans = places.groupby("chr")["position"].agg(["min", "max"])
        spans = spans.loc[sorted(spans.index, key=_natural)]
        lengths = spans["max"] - spans["min"]
        gap = 0.004 * lengths.sum() or 1.0
        self._ends = (lengths + gap).cumsum()
        self._starts = self._ends - lengths - gap
        self._offsets = self._starts + gap / 2 - spans["min"]

    def at(self, chromosomes: pd.Series, positions: pd.Series) -> np.ndarray:
        return np.asarray(self._offsets.reindex(chromosomes).to_numpy() + positions.to_numpy(), dtype=float)

    def of_variants(self, pairs: pd.DataFrame) -> np.ndarray:
        if self._row is not None:
            return self._row.get_indexer(pd.Index(pairs["variant"])) + 1
        return self.at(pairs["chr"], pairs["position"])

    def mark(self, axes: Axes, *, upright: bool = False) -> None:
        """Shade every other chromosome, and name those that have room for it."""
        if self._row is not None:
            axes.set_xlim(0, len(self._row) + 1)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            return
        total = self._ends.iloc[-1]
        wide = self._ends - self._starts > 0.012 * total
        starts, ends = self._starts[wide], self._ends[wide]
        for start, end in zip(starts.iloc[1::2], ends.iloc[1::2], strict=True):
            (axes.axhspan if upright else axes.axvspan)(start, end, color=BAND, alpha=0.6, linewidth=0, zorder=0)
        axis, names = axes.yaxis if upright else axes.xaxis, [label(name, 12) for name in starts.index]
        turned = not upright and sum(map(len, names)) > 60
        axis.set_ticks((starts + ends) / 2, names, rotation=90 * turned, **LITERAL)
        axis.set_tick_params(length=0)
        (axes.set_ylim if upright else axes.set_xlim)(0, total)


def _natural(name: str) -> list[tuple[int, int, str]]:
    return [(0, int(part), "") if part.isdecimal() else (1, 0, part) for part in re.findall(r"\d+|\D+", str(name))]


def _draw_eqtls(axes: Axes, genome: Genome, pairs: pd.DataFrame, strength: pd.Series, measure: str) -> None:
    x, y = genome.of_variants(pairs), strength.to_numpy()
    genome.mark(tidy(axes))
    axes.set_ylabel(measure)
    if genome.genes is not None:
        genes = genome.genes.loc[pairs["gene"]]
        y = genome.at(genes["chr"], genes["position"])
        genome.mark(axes, upright=True)
        axes.set_ylabel("Gene position, by chromosome")
    cis, told = pairs["cis"].fillna(False).to_numpy(dtype=bool), pairs["cis"].notna().to_numpy()
    size, many = np.clip(400 / np.sqrt(len(pairs)), 5, 24), len(pairs) > _MOST_VECTOR_POINTS
    kinds = [("trans", told & ~cis, BLUE, "o"), ("cis", cis, VERMILION, "D"), ("unplaced", ~told, BLUE, "o")]
    for name, own, colour, marker in kinds:
        if (own := own & ~np.isnan(x + y)).any():
            shade = INK if name == "unplaced" and told.any() else colour
            name = f"{name} ({own.sum():,})"
            axes.scatter(x[own], y[own], size, shade, marker=marker, alpha=0.75, lw=0, label=name, rasterized=many)
    if told.any():
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, markerscale=np.sqrt(30 / size))
    if genome.genes is None:
        axes.set_ylim(bottom=0)
