"""Heritabilities, drawn."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from locusnet.plotting import BLUE, LITERAL, label, new_figure, say_empty, tidy

_MOST_NAMED = 40


def plot_heritability(estimates: pd.DataFrame) -> Figure:
    known = estimates.dropna(subset="heritability").sort_index().sort_values("heritability", kind="stable")
    named = len(known) <= _MOST_NAMED
    figure = new_figure(6.5, 1.1 + 0.25 * len(known) if named else 3.5)
    axes = tidy(figure.subplots())
    if known.empty:
        say_empty(axes, "No trait has an estimate")
    elif named:
        rows, share, reach = np.arange(len(known)), known["heritability"], 1.96 * known["se"].fillna(0)
        axes.hlines(rows, (share - reach).clip(lower=0), (share + reach).clip(upper=1), color=BLUE)
        axes.plot(share, rows, "o", color=BLUE, clip_on=False)
        axes.set_yticks(rows, [label(name) for name in known.index], **LITERAL)
        axes.set_ylim(-0.7, len(known) - 0.3)
    else:
        axes.hist(known["heritability"], np.linspace(0, 1, 26).tolist(), color=BLUE, edgecolor="white")
        axes.set_ylabel("Traits")
    axes.set(xlim=(0, 1), xlabel="Heritability (share of variance)" + ", with 95% interval" * named)
    return figure
