"""Inclusion probabilities and traces."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from locusnet.plotting import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    WIDTH,
    Figure,
    add_legend,
    is_dense,
    new_figure,
    say_empty,
    styled,
)
from locusnet.plotting.genome import Genome, draw_stems

if TYPE_CHECKING:
    from locusnet.posterior.result import Posterior


_LEAST_DRAWN, _MOST_DRAWS = 0.01, 1400
_QUANTITIES = {"log_likelihood": "Log likelihood", "eqtls": "eQTLs", "eqtl_rate": "eQTL rate"}


@styled()
def plot_probabilities(posterior: "Posterior") -> Figure:
    count = 1 if posterior.variants.empty else 2
    figure = new_figure(WIDTH, 2.3 * count)
    *upper, lower = figure.subplots(count, squeeze=False)[:, 0]
    for axes in upper:
        _draw_variants(axes, posterior)
    _draw_edges(lower, posterior.edges)
    return figure


@styled()
def plot_traces(posterior: "Posterior") -> Figure:
    """The chains stand side by side: laid over one another, only their colours would tell them apart."""
    diagnostics, draws, chains = posterior.diagnostics, posterior.draws, np.arange(posterior.chains)
    down, step = math.ceil(len(diagnostics) / 2), math.ceil(draws * len(chains) / _MOST_DRAWS)
    figure = new_figure(WIDTH, 0.6 + 1.3 * down)
    for index, (name, row) in enumerate(diagnostics.iterrows()):
        axes, values = figure.add_subplot(down, 2, index + 1), posterior.traces[name].to_numpy().reshape(-1, draws)
        x = np.linspace(-0.45, 0.45, draws)[::step, None] + chains
        axes.plot(x, values[:, ::step].T, color=BLUE, linewidth=0.35, alpha=0.7, label="Draws")
        axes.hlines(values.mean(axis=1), chains - 0.45, chains + 0.45, INK, zorder=3, label="Mean of the chain")
        axes.set(
            xlim=(-0.5, len(chains) - 0.5), ylabel=_QUANTITIES.get(str(name), str(name).replace("_", " ").capitalize())
        )
        axes.xaxis.set_major_locator(MaxNLocator(16, integer=True, min_n_ticks=1))
        axes.ticklabel_format(axis="y", useOffset=False)
        sizes = f"R-hat {row['r_hat']:.2f}, effective size {row['ess']:,.0f}"
        verdict = {"ok": sizes, "constant": "Constant"}.get(row["status"], f"{sizes}: {row['status']}")
        axes.set_title(verdict, size=7, weight="normal" if row["status"] in ("ok", "constant") else "bold")
    figure.supxlabel(
        f"Chain: {draws:,} draws after its burn-in, from left to right" + (f" (1 in {step} shown)" if step > 1 else "")
    )
    add_legend(figure)
    return figure


def _draw_variants(axes: Axes, posterior: "Posterior") -> None:
    variants, groups = posterior.variants, posterior.groups
    genome = Genome(posterior.position_unit, variants)
    x, seen = genome.at(variants), variants["pip"] >= _LEAST_DRAWN
    draw_stems(axes, x[seen], variants["pip"][seen], GREY, "Variant")
    _draw_choices(axes, x[groups["variant"]].to_numpy(), groups, "Group of linked variants")
    axes.set(xlabel=genome.title("Variant"), ylabel="Probability of an eQTL")
    genome.mark(axes, 6.5)


def _draw_edges(axes: Axes, pairs: pd.DataFrame) -> None:
    edges = pairs.iloc[: max(20, min((pairs["pip"] >= _LEAST_DRAWN).sum(), 3 * (pairs["pip"] > 0.2).sum()))]
    if edges.empty:
        return say_empty(axes, "There is no probable edge")
    rank = np.arange(1, len(edges) + 1)
    draw_stems(axes, rank, edges["pip_range"], GREY, "Largest difference between chains")
    _draw_choices(axes, rank, edges, "Edge")
    axes.set(xlabel=f"Rank, of the {len(edges):,} most probable pairs of genes", ylabel="Probability of an edge")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_choices(axes: Axes, x: np.ndarray, table: pd.DataFrame, thing: str) -> None:
    selected, pip = table["selected"].to_numpy(dtype=bool), table["pip"].to_numpy()
    kinds = {
        f"{thing}, selected": (selected, "D", VERMILION, VERMILION),
        "Not selected": (~selected, "o", BLUE, "none"),
    }
    for name, (own, marker, colour, fill) in kinds.items():
        name = f"{name} ({own.sum():,})"
        axes.plot(x[own], pip[own], marker, color=colour, mfc=fill, ms=3, mew=0.6, label=name, rasterized=is_dense(x))
    axes.set_ylim(0, 1.04)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
