"""The look of every plot: sized for a journal's page, in Okabe and Ito's colour-blind safe palette."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE, BAND = "#222222", "#707070", "#C4C4C4", "#F0F0F0"

_COLOURS = (BLUE, VERMILION, INK, SKY, ORANGE, PURPLE, GREEN, GREY, "#882255", "#999933")  # The last two are Tol's.
MARKS = tuple(zip(_COLOURS, "oD^sv*PX<>", strict=True))
"""A colour and a marker for each of up to ten series. The markers alone tell them apart."""

WIDTH = 7.2
"""Inches: two columns of a journal."""

_MOST_VECTOR_MARKS = 1500

# Those of matplotlib's settings that a user's theme would otherwise turn against the palette.
_THEMED = ("axes.", "figure.", "image.", "legend.", "lines.", "patch.", "scatter.", "text.", "xtick.", "ytick.")
_LOOK: dict[Any, Any] = {key: value for key, value in mpl.rcParamsDefault.items() if key.startswith(_THEMED)} | {
    "font.size": 8,
    "text.parse_math": False,  # A name with dollar signs is no formula.
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8,
    "axes.titlepad": 4,
    "axes.titlelocation": "left",
    "figure.labelsize": 8,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.title_fontsize": 8,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
}
for _axis in ("xtick", "ytick"):
    _LOOK |= {f"{_axis}.color": GREY, f"{_axis}.labelcolor": "black", f"{_axis}.labelsize": 7}
    _LOOK |= {f"{_axis}.major.size": 2.5, f"{_axis}.major.width": 0.6}


@contextmanager
def styled(settings: dict[Any, Any] | None = None) -> Iterator[None]:
    """The look, within a block or a decorated function. The typeface stays the user's, with DejaVu for its gaps."""
    family = list(dict.fromkeys([*mpl.rcParams["font.family"], "DejaVu Sans"]))
    look: dict[Any, Any] = _LOOK | {"font.family": family} | (settings or {})
    with mpl.rc_context(look):
        yield


def fill_of(colour: str) -> str:
    """Grey marks are hollow, since in a grey print they would pass for coloured ones."""
    return "white" if colour == GREY else colour


def is_dense(marks: Sized) -> bool:
    """Whether a layer is better stored as an image, so that a PDF or an SVG stays small."""
    return len(marks) > _MOST_VECTOR_MARKS
