"""Inclusion probabilities and traces, drawn."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from locusnet.eqtl.plots import Genome
from locusnet.plotting import BLUE, GREY, INK, ORANGE, SKY, VERMILION, new_figure, say_empty, tidy
from locusnet.posterior.result import Posterior

_LEAST_DRAWN, _MOST_VECTOR_POINTS, _MOST_STEPS = 0.01, 1500, 500


def plot_probabilities(posterior: Posterior) -> Figure:
    figure = new_figure(10, 6)
    upper, lower = figure.subplots(2)
    _draw_variants(upper, posterior)
    _draw_edges(lower, posterior)
    return figure


def plot_traces(posterior: Posterior) -> Figure:
    diagnostics = posterior.diagnostics
    figure = new_figure(10, 0.4 + 1.5 * -(-len(diagnostics) // 2))
    step = -(-posterior.draws // _MOST_STEPS)
    for place, (name, row) in enumerate(diagnostics.iterrows()):
        axes = tidy(figure.add_subplot(-(-len(diagnostics) // 2), 2, place + 1))
        axes.set_prop_cycle(color=[BLUE, VERMILION, SKY, ORANGE])
        draws = posterior.traces[name].to_numpy().reshape(posterior.chains, -1)
        axes.plot(np.arange(0, posterior.draws, step), draws[:, ::step].T, linewidth=0.5, alpha=0.75)
        axes.set_title(str(name).replace("_", " "), loc="left", size=10)
        verdict = f"R-hat {row['r_hat']:.2f}, ESS {row['ess']:,.0f}" if row["status"] != "constant" else "constant"
        colour = GREY if row["status"] in ("ok", "constant") else VERMILION
        axes.set_title(verdict, loc="right", size=9, color=colour)
        axes.margins(x=0)
    figure.supxlabel("Draw after the burn-in; a colour for each chain", size=10)
    return figure


def _draw_variants(axes: Axes, posterior: Posterior) -> None:
    if posterior.variants.empty:
        return say_empty(axes, "The study has no genotypes")
    variants = posterior.variants.reset_index().assign(cis=None)
    genome = Genome(variants, posterior.genes, None)
    genome.mark(tidy(axes))
    seen, groups = variants[variants["pip"] >= _LEAST_DRAWN], posterior.groups
    many = len(seen) + len(groups) > _MOST_VECTOR_POINTS
    axes.vlines(genome.of_variants(seen), 0, seen["pip"], color=INK, lw=0.8, label="variant", rasterized=many)
    for name, own, colour in (("selected", groups["selected"], VERMILION), ("not selected", ~groups["selected"], SKY)):
        x, name = genome.of_variants(groups[own]), f"LD group, {name} ({own.sum():,})"
        axes.scatter(x, groups["pip"][own], 16, colour, lw=0, label=name, zorder=3, rasterized=many)
    axes.set(xlabel=genome.title, ylabel="Probability of an eQTL", ylim=(0, 1.04))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9)


def _draw_edges(axes: Axes, posterior: Posterior) -> None:
    edges = posterior.edges
    edges = edges.iloc[: max(20, min(int((edges["pip"] >= _LEAST_DRAWN).sum()), 3 * int((edges["pip"] > 0.2).sum())))]
    if edges.empty:
        return say_empty(axes, "There is no probable edge")
    rank, many = np.arange(1, len(edges) + 1), len(edges) > _MOST_VECTOR_POINTS
    for name, own, colour in (("selected", edges["selected"], VERMILION), ("not selected", ~edges["selected"], SKY)):
        tidy(axes).scatter(rank[own], edges["pip"][own], 10, colour, lw=0, label=name, zorder=3, rasterized=many)
    axes.vlines(rank, 0, edges["pip_range"], color=GREY, lw=0.8, label="range between chains", rasterized=many)
    axes.set(xlabel=f"The {len(edges):,} most probable pairs", ylabel="Probability of an edge", ylim=(0, 1.04))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9)
