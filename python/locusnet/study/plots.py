"""A study's samples: their principal components, a gene by genotype, and their kinship. No sample is named."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, NullLocator

from locusnet._types import Indices
from locusnet.arguments import require_names
from locusnet.errors import InputError
from locusnet.plotting import (
    BAND,
    BLUE,
    GREY,
    INK,
    MARKS,
    WIDTH,
    Figure,
    add_legend,
    empty_figure,
    is_dense,
    label,
    new_figure,
    scientific,
    styled,
)
from locusnet.study.pca import decompose

if TYPE_CHECKING:
    from locusnet.study.kinship import Kinship
    from locusnet.study.study import Study


_MOST_SHOWN, _MOST_CLASSES = 1000, 5
_BEFORE_GREY = [colour for colour, _ in MARKS].index(GREY)


@styled()
def plot_pca(study: "Study", of: str | None, by: str | None) -> Figure:
    of = of or ("genotypes" if len(study.variants) else "expression")
    groups = {"": np.ones(len(study.samples), dtype=bool)} if by is None else _groups(study.column(by))
    scores, shares = decompose(study, of, 2)
    if len(shares) < 2:
        raise InputError(f"The {of} vary in fewer than two directions, so there is no plane to draw.")
    figure = new_figure(3.8 if by is None else 4.6 + 0.055 * max(map(len, [*groups, label(by)])), 3.5)
    axes, size = figure.subplots(), np.clip(200 / np.sqrt(len(scores)), 3, 16)
    keys, dense = [], is_dense(scores)
    for own, (colour, marker) in zip(groups.values(), MARKS, strict=False):
        first, second = scores[own].to_numpy().T
        keys.append(axes.scatter(first, second, size, colour, marker=marker, alpha=0.7, lw=0, rasterized=dense))
        keys[-1].set_zorder(2 - own.mean())  # Small groups lie on top.
    x, y = (f"{name} ({share:.1%} of the variance), in SD" for name, share in shares.items())
    axes.set(title=f"{of.capitalize()} of {len(scores):,} samples", xlabel=x, ylabel=y)
    if by is not None:
        names = [f"{name} ({own.sum():,})" for name, own in groups.items()]
        figure.legend(keys, names, title=label(by), loc="outside right center", markerscale=np.sqrt(24 / size))
    return figure


def _groups(column: pd.Series) -> dict[str, np.ndarray]:
    """The samples at each level of a column: of many numbers, the quartiles; of many words, the commonest."""
    known, most = column.notna().to_numpy(), len(MARKS) - 1
    if column.dtype.kind == "f" and column.nunique() > most:
        quarter = np.searchsorted(column.quantile([0.25, 0.5, 0.75]), column)
        parts = [known & (quarter == index) for index in np.unique(quarter[known])]
        groups = {f"{column[own].min():.4g} to {column[own].max():.4g}": own for own in parts}
    else:
        counts = column.value_counts().sort_index()
        levels = counts.nlargest(most if len(counts) <= most else _BEFORE_GREY).index.sort_values()
        groups = {
            label(f"{level:g}" if column.dtype.kind == "f" else level): (column == level).to_numpy() for level in levels
        }
        groups["(other)"] = known & ~column.isin(levels).to_numpy()
    return {name: own for name, own in (groups | {"(missing)": ~known}).items() if own.any()}


@styled()
def plot_expression(study: "Study", gene: str, variant: str) -> Figure:
    y = study.expression.iloc[:, require_names([gene], study.genes.index, "gene")[0]].to_numpy()
    x = study.dosages([variant]).to_numpy()[:, 0]
    x, y = x[known := ~np.isnan(x + y)], y[known]
    if not len(x):
        return empty_figure("No sample has both a call and a value")
    figure = new_figure(3.6, 3.2)
    axes, (codes, classes, counts) = figure.subplots(), np.unique(x, return_inverse=True, return_counts=True)
    if len(codes) <= _MOST_CLASSES and (codes % 1 == 0).all():
        low, median, high = pd.Series(y).groupby(classes).quantile(np.array([0.25, 0.5, 0.75])).unstack().to_numpy().T
        axes.use_sticky_edges = False
        axes.bar(codes, high - low, 0.6, low, color=BAND, edgecolor=INK, linewidth=0.7, label="Middle half")
        axes.hlines(median, codes - 0.3, codes + 0.3, INK, linewidth=1.4, label="Median")
        axes.set_xticks(codes, [f"{code:g}\nn = {count:,}" for code, count in zip(codes, counts, strict=True)])
        turn = pd.Series(y).groupby(classes).rank(method="first").to_numpy()
        x = x + 0.44 * (turn * (np.sqrt(5) - 1) / 2 % 1 - 0.5)  # An even spread, which no order of samples affects.
    axes.scatter(x, y, np.clip(120 / np.sqrt(len(x)), 2, 12), BLUE, alpha=0.6, lw=0, zorder=1.5, rasterized=is_dense(x))
    allele = study.variants["counted_allele"][str(variant)]
    counted = "Genotype code" if pd.isna(allele) else f"Copies of {label(allele, 8)}"
    axes.set(xlabel=f"{counted} at {label(variant, 28)}", ylabel=f"Expression of {label(gene, 20)}")
    add_legend(figure)
    return figure


@styled()
def plot_kinship(kinship: "Kinship") -> Figure:
    figure = new_figure(WIDTH, 3.2)
    left, right = figure.subplots(1, 2, width_ratios=(1.25, 1))
    shown = _neighbours_first(kinship)
    matrix = kinship.take(shown).to_frame().to_numpy()
    top, shades = np.median(matrix.diagonal()), LinearSegmentedColormap.from_list("", ["white", BLUE, INK])
    image = left.imshow(matrix, cmap=shades, vmin=0, vmax=top, interpolation="none")
    beyond = ("neither", "min", "max", "both")[int(matrix.min() < 0) + 2 * int(matrix.max() > top)]
    figure.colorbar(
        image, left.inset_axes((1.04, 0.1, 0.04, 0.8)), extend=beyond, label="Relationship (twice the kinship)"
    )
    part = f"{len(shown):,} of " if len(shown) < len(kinship) else ""
    left.set(xticks=[], yticks=[], xlabel=f"{part}{len(kinship):,} samples, relatives side by side", ylabel="Samples")
    left.spines[:].set_visible(True)
    _draw_degrees(right, kinship)
    return figure


@styled()
def plot_degrees(kinship: "Kinship") -> Figure:
    figure = new_figure(4.2, 2.8)
    _draw_degrees(figure.subplots(), kinship)
    return figure


def _draw_degrees(axes: Axes, kinship: "Kinship") -> None:
    blocks = [block for _, block in kinship.blocks]
    edges = np.linspace(min(0, *(block.min() for block in blocks)) - 0.01, max(map(np.max, blocks)) + 0.01, 61)
    counts = sum(np.histogram(block, edges)[0] for block in blocks) - np.histogram(kinship.diagonal, edges)[0]
    counts[np.searchsorted(edges, 0, "right") - 1] += len(kinship) ** 2 - sum(block.size for block in blocks)
    axes.stairs(counts / 2, edges, fill=True, color=BLUE)
    axes.set(ylim=(0.5, max(counts.max(), 12)), yscale="log")
    axes.set(xlabel="Relationship (sibs 0.5, cousins 0.125)", ylabel="Pairs of samples")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: scientific(count)))
    axes.yaxis.set_minor_locator(NullLocator())


def _neighbours_first(kinship: "Kinship") -> Indices:
    """The largest families, each in the order of a clustering."""
    from scipy.cluster import hierarchy

    shown: list[int] = []
    for indices, matrix in sorted(kinship.blocks, key=lambda block: -len(block[0])):
        if len(shown) >= _MOST_SHOWN:
            break
        size = min(len(indices), 3 * _MOST_SHOWN)
        distances = matrix.max() - matrix[np.triu_indices(size, 1)]
        shown.extend(indices[hierarchy.leaves_list(hierarchy.linkage(distances, "average"))] if size > 1 else indices)
    return np.array(shown[:_MOST_SHOWN])
