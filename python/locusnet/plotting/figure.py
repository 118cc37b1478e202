"""A figure that needs no pyplot, and saves as the same editable file each time."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.figure
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.layout_engine import ConstrainedLayoutEngine

from locusnet.plotting.style import GREY, WIDTH, styled

_EDITABLE: dict[str, Any] = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "locusnet",
    "svg.image_inline": True,
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_SCREEN_DPI = 110


class Figure(matplotlib.figure.Figure):
    """What every plot method returns: a matplotlib figure that a notebook shows by itself."""

    def __repr__(self) -> str:
        return "Figure({:.1f} x {:.1f} in; see it with .show(), or .savefig('name.pdf'))".format(
            *self.get_size_inches()
        )

    def savefig(self, fname: Any, **options: Any) -> None:
        """As matplotlib's, but at 300 dpi, and a PDF or an SVG keeps its text as text and holds no date."""
        form = str(options.get("format") or Path(str(fname)).suffix[1:] or mpl.rcParams["savefig.format"]).lower()
        if form in _UNDATED:
            options["metadata"] = _UNDATED[form] | (options.get("metadata") or {})
        # A book of pages embeds its fonts when it is closed, so it must be drawn with the settings that hold then.
        settings = {"savefig.facecolor": "auto"} | ({} if _is_book(fname, form) else _EDITABLE)
        with styled(settings), warnings.catch_warnings():
            if form == "svg":  # The viewer supplies the letters that the font lacks.
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            super().savefig(fname, dpi=options.pop("dpi", 300), **options)

    def fix_layout(self) -> None:
        """Lay the figure out once and for all, which spares `savefig` from drawing it twice."""
        with styled():
            if engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window, through pyplot."""
        from matplotlib import pyplot

        adopt: Any = lambda **_: self  # noqa: E731
        pyplot.figure(FigureClass=adopt)
        pyplot.show()

    def draw(self, renderer: RendererBase) -> None:
        with styled():  # Ticks are made only now.
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(image := io.BytesIO(), format="png", dpi=2 * _SCREEN_DPI)
        return image.getvalue(), {"width": round(_SCREEN_DPI * self.get_figwidth())}


def _is_book(target: Any, form: str) -> bool:
    if form != "pdf":  # Its backend is slow to load.
        return False
    from matplotlib.backends.backend_pdf import PdfPages

    return isinstance(target, PdfPages)


class _RepeatableLayout(ConstrainedLayoutEngine):
    """The constrained layout depends on where the axes stood before and, in its last bits, on its solver's memory."""

    def execute(self, fig: matplotlib.figure.Figure) -> None:
        places = {axes: place for axes in fig.axes if axes.get_in_layout() and (place := axes.get_subplotspec())}
        for axes, place in places.items():
            self._move(axes, place.get_position(fig).bounds)
        super().execute(fig)
        for axes in places:
            self._move(axes, axes.get_position(original=True).bounds)

    @staticmethod
    def _move(axes: Axes, bounds: Sequence[float]) -> None:
        left, bottom, width, height = (round(value, 5) for value in bounds)
        axes.set_position((left, bottom, width, height))
        axes.set_in_layout(True)  # Setting a position takes the axes out.


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=_SCREEN_DPI, layout=_RepeatableLayout())


def new_panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    """An even grid of small panels, each so many inches high, in reading order."""
    down = math.ceil(count / 4)
    across = math.ceil(count / down)
    figure = new_figure(min(1.6 + 1.9 * across, WIDTH), max(0.8 + height * down, 2.9))
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def empty_figure(message: str) -> Figure:
    figure = new_figure(WIDTH, 1)
    say_empty(figure.subplots(), message)
    return figure


def say_empty(axes: Axes, message: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=axes.transAxes)


def add_legend(figure: Figure, title: str = "", keys: Sequence[Artist] | None = None, **options: Any) -> None:
    """Above the panels, in as few rows as fit: the `keys`, or else whatever has a label, each name once."""
    if keys is None:
        found = [zip(*reversed(axes.get_legend_handles_labels()), strict=True) for axes in figure.axes]
        keys = list({name: key for pairs in found for name, key in pairs}.values())
    if not keys:
        return
    widths = [0.4 + 0.054 * len(str(key.get_label())) for key in keys]

    def fits(rows: int) -> bool:
        return sum(max(widths[top : top + rows]) for top in range(0, len(keys), rows)) < figure.get_figwidth() - 0.2

    rows = next(filter(fits, range(1, len(keys))), len(keys))
    options.setdefault("loc", "outside upper center")
    figure.legend(handles=keys, title=title or None, ncols=math.ceil(len(keys) / rows), **options)
