"""A trait network by tier, marker effects along the genome, and predicted against observed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle

from locusnet.plotting import BAND, BLUE, GREY, INK, LITERAL, SKY, VERMILION, label, new_figure, say_empty, tidy
from locusnet.study.positions import map_order
from locusnet.traits.model import TraitModel
from locusnet.traits.network import TraitNetwork

MOST_MARKERS, MOST_PANELS = 60, 30
_ROW, _TRAIT_ROW, _COLUMN, _NAMES, _MARGIN = 0.19, 0.85, 2.5, 2.0, 0.55
_BOWS = np.array(sorted(np.linspace(-0.4, 0.4, 21), key=abs))


def plot_network(network: TraitNetwork) -> Figure:
    """Columns from left to right: the markers, then each tier. A width is the effect in standard deviations."""
    edges = network.edges[network.edges["kind"] != "ld"]
    sd = network.query(network.inputs.index).sd
    edges = edges.assign(
        size=np.abs(edges["weight"].to_numpy()) * (sd[edges["source"]].to_numpy() / sd[edges["target"]].to_numpy())
    )
    sizes = edges[edges["kind"] == "variant"].groupby("source")["size"].max()
    markers = sizes.sort_values(ascending=False, kind="stable").index[:MOST_MARKERS]
    edges = edges[(edges["kind"] == "trait") | edges["source"].isin(markers)]

    tiers = network.traits["tier"].astype(float)
    columns = {f"Tier {tier:g}": _chained(own.index, edges) for tier, own in tiers.groupby(tiers)}
    if tiers.isna().any():
        columns = {"No tier" if columns else "Traits": _chained(tiers.index[tiers.isna()], edges)} | columns
    height = max(_ROW * len(markers), _TRAIT_ROW * max(map(len, columns.values())), 1.2)
    width = _NAMES + _COLUMN * (len(columns) + 0.75)
    places = {
        name: (_NAMES + _COLUMN * (column + 1), height * (1 - (row + 0.5) / len(names)))
        for column, names in enumerate(columns.values())
        for row, name in enumerate(names)
    }
    heights = edges["target"].map({name: y for name, (_, y) in places.items()}).astype(float)
    by_height = heights.groupby(edges["source"]).mean()[markers].sort_values(ascending=False, kind="stable").index
    places |= {name: (_NAMES, height * (1 - (row + 0.5) / len(markers))) for row, name in enumerate(by_height)}

    figure = Figure(figsize=(width, height + 2 * _MARGIN))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(-_MARGIN, height + _MARGIN))
    axes.set_axis_off()
    heading = f"The {len(markers)} strongest of {len(sizes)} markers" if len(sizes) > len(markers) else "Markers"
    axes.text(_NAMES, height + 0.2, heading if len(markers) else "No markers", ha="right", color=GREY, fontsize=9)
    for column, title in enumerate(columns):
        x = _NAMES + _COLUMN * (column + 1)
        axes.add_patch(Rectangle((x - 0.8, -0.08), 1.6, height + 0.48, facecolor=BAND, linewidth=0, zorder=0))
        axes.text(x, height + 0.2, title, ha="center", color=GREY, fontsize=9)
    for name in markers:
        axes.plot(*places[name], "o", color=GREY, markersize=3.5, zorder=3)
        axes.text(_NAMES - 0.08, places[name][1], label(name, 28), ha="right", va="center", fontsize=7.5, **LITERAL)
    halves = {name: 0.1 + 0.04 * len(label(name, 18)) for name in network.traits.index}
    for name, half in halves.items():
        x, y = places[name]
        axes.add_patch(Rectangle((x - half, y - 0.13), 2 * half, 0.26, facecolor="white", edgecolor=INK, zorder=4))
        axes.text(x, y, label(name, 18), ha="center", va="center", fontsize=9, zorder=5, **LITERAL)
    _draw_arcs(axes, edges, places, halves, height)
    keys = [Line2D([], [], color=BLUE, label="raises"), Line2D([], [], color=VERMILION, label="lowers")]
    keys.append(Line2D([], [], color=GREY, linestyle="dotted", label="direction open"))
    axes.legend(handles=keys, loc="lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def _draw_arcs(
    axes: Axes, edges: pd.DataFrame, places: dict[str, tuple[float, float]], halves: dict[str, float], height: float
) -> None:
    """`halves` holds half the width of each trait's box."""
    centres, sizes = np.array([places[name] for name in halves]), np.array([(half, 0.2) for half in halves.values()])
    along = np.linspace(0.03, 0.97, 60)[:, None, None]
    for source, target, directed, weight, size in edges[["source", "target", "directed", "weight", "size"]].to_numpy():
        (x0, y0), (x1, y1) = places[source], places[target]
        side = np.sign(x1 - x0)
        start, end = (x0 + halves.get(source, 0) * (side or 1), y0), (x1 - halves[target] * (side or -1), y1)
        if side:  # The gentlest bow that passes behind no trait and stays in the picture.
            step = np.subtract(end, start)
            curves = start + along * step + 2 * along * (1 - along) * _BOWS[:, None] * step[::-1] * (1, -1)
            hidden = (np.abs(curves[:, :, None] - centres) < sizes).all(axis=3).any(axis=2)
            bow = _BOWS[(hidden | (np.abs(curves[..., 1] - height / 2) > height / 2 + 0.1)).sum(axis=0).argmin()]
        else:  # Within a column, arcs bow out to the right.
            bow = np.sign(y1 - y0) * min(0.9, 0.9 / np.sqrt(abs(y1 - y0)))
        style = {"color": VERMILION if weight < 0 else BLUE, "linewidth": 0.4 + 3.5 * min(np.nan_to_num(size), 1)}
        style |= {"linestyle": "solid" if directed else "dotted", "alpha": 1 if source in halves else 0.6}
        head, curve = "-|>" if directed else "-", f"arc3,rad={bow}"
        axes.add_patch(FancyArrowPatch(start, end, arrowstyle=head, connectionstyle=curve, mutation_scale=10, **style))


def _chained(traits: pd.Index, edges: pd.DataFrame) -> list[str]:
    """The traits of a column, with joined ones next to each other."""
    import networkx as nx

    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(traits)
    graph.add_edges_from(
        (a, b) for a, b in zip(edges["source"], edges["target"], strict=True) if a in graph and b in graph
    )
    order: dict[str, None] = {}
    for start in sorted(traits, key=lambda name: len(graph[name])):
        order |= dict.fromkeys(nx.dfs_preorder_nodes(graph, start))
    return list(order)


def plot_effects(model: TraitModel) -> Figure:
    traits, order = model.traits.index[:MOST_PANELS], map_order(model.variants)
    figure = new_figure(9, 0.5 + 0.95 * len(traits))
    if not len(order):
        say_empty(figure.subplots(), "The model uses no marker")
        return figure
    variants = model.variants.iloc[order]
    chromosome = pd.factorize(variants["chr"])[0]
    panels = figure.subplots(len(traits), sharex=True, squeeze=False)[:, 0]
    for axes, trait in zip(panels, traits, strict=True):
        effects = model.total_effects[trait].to_numpy()[order] * variants["sd_count"].to_numpy()
        colours = [SKY if number > 0 and number % 2 else BLUE for number in chromosome]
        tidy(axes).vlines(np.arange(len(order)), 0, effects, colors=colours, linewidth=0.8, rasterized=True)
        axes.set_title(label(trait), loc="left", fontsize=9, pad=2, **LITERAL)
    centres = pd.Series(np.arange(len(order))).groupby(variants["chr"].to_numpy()).mean()
    panels[-1].set_xticks(centres, [label(name, 6) for name in centres.index], **LITERAL)
    panels[-1].set_xlabel("Markers, by chromosome" if len(centres) else "Markers, by name")
    figure.supylabel("Effect of one standard deviation", fontsize=10)
    return figure


def plot_predictions(observed: pd.DataFrame, predicted: pd.DataFrame, r: pd.Series, title: str) -> Figure:
    count = min(observed.shape[1], MOST_PANELS)
    across = min(count, 4 if count <= 12 else 5)
    down = -(-count // across)
    figure = new_figure(0.6 + 2.3 * across, 0.8 + 2.2 * down)
    for place in range(count):
        axes: Axes = tidy(figure.add_subplot(down, across, place + 1))
        x, y = predicted.iloc[:, place], observed.iloc[:, place]
        axes.plot(x, y, ".", color=BLUE, alpha=0.35, markersize=4, markeredgewidth=0, rasterized=True)
        axes.axline((x.mean(), x.mean()), slope=1, color=GREY, linewidth=0.8)
        axes.set_title(f"{label(x.name, 20)}   r = {r.iloc[place]:.2f}", fontsize=9, **LITERAL)
    figure.suptitle(title + f" (the first {count} traits)" * (count < observed.shape[1]), fontsize=11)
    figure.supxlabel("Predicted while held out", fontsize=10)
    figure.supylabel("Observed", fontsize=10)
    return figure
