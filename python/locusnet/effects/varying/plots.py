"""Effect curves, a panel for each gene."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from locusnet.effects.plots import effect_axis
from locusnet.plotting import (
    BLUE,
    GREY,
    INK,
    Figure,
    add_legend,
    chosen,
    empty_figure,
    label,
    new_panels,
    p_is,
    some_of,
    styled,
)

if TYPE_CHECKING:
    from locusnet.effects.varying.result import VaryingEffects


_MOST_POINTS = 5


@styled()
def plot_curves(effects: "VaryingEffects", genes: Iterable[str] | None, count: int) -> Figure:
    selected = effects.top(len(effects.genes)).query("selected")
    if selected.empty:
        return empty_figure("No gene was selected")
    table = chosen(selected, genes, "selected gene", count)
    figure, panels = new_panels(len(table), 1.6 if pd.api.types.is_numeric_dtype(effects.curves["at"]) else 2)
    for axes, (gene, row) in zip(panels, table.iterrows(), strict=True):
        _draw_curve(axes, effects.curves[effects.curves["gene"] == gene])
        axes.axhline(row["effect"], color=GREY, linestyle="dashed", label="Average effect")
        axes.axhline(0, color=INK, linewidth=0.5)
        title = label(gene, 20) if pd.isna(row["group"]) else f"{label(gene, 12)} ({row['group']})"
        axes.set_title(title if pd.isna(row["p_varying"]) else f"{title}\nVaries: {p_is(row['p_varying'])}", size=7)
    figure.supxlabel(label(effects.by, 40))
    figure.supylabel(effect_axis(effects).replace(" per unit", "\nper unit"), multialignment="center")
    add_legend(figure, some_of(table, selected, "selected genes"))
    return figure


def _draw_curve(axes: Axes, curve: pd.DataFrame) -> None:
    ordered, banded = pd.api.types.is_numeric_dtype(curve["at"]), curve["low"].notna().any()
    if ordered and len(curve) > _MOST_POINTS:
        axes.plot(curve["at"], curve["effect"], color=BLUE, linewidth=1.3, label="Effect")
        if banded:
            band = (curve["at"], curve["low"], curve["high"])
            axes.fill_between(*band, color=BLUE, alpha=0.2, linewidth=0, label="Pointwise 95% band")
        axes.margins(x=0)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        return
    places = np.arange(len(curve))
    axes.plot(places, curve["effect"], "o", color=BLUE, label="Effect")
    if banded:
        axes.vlines(places, curve["low"], curve["high"], color=BLUE, label="95% interval")
    names = [f"{value:g}" if ordered else label(value, 14) for value in curve["at"]]
    axes.set_xticks(places, names, rotation=90 * (len(names) * max(map(len, names)) > 16))
    axes.set_xlim(-0.5, len(places) - 0.5)
