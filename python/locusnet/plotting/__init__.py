"""What all plots share: one look, one figure class, and the charts that several analyses draw."""

from locusnet.plotting.figure import Figure, add_legend, empty_figure, new_figure, new_panels, say_empty
from locusnet.plotting.style import (
    BAND,
    BLUE,
    GREY,
    INK,
    MARKS,
    ORANGE,
    PALE,
    SKY,
    VERMILION,
    WIDTH,
    is_dense,
    styled,
)
from locusnet.plotting.text import LOG_P, chosen, label, p_is, scientific, some_of

__all__ = [
    "BAND",
    "BLUE",
    "GREY",
    "INK",
    "LOG_P",
    "MARKS",
    "ORANGE",
    "PALE",
    "SKY",
    "VERMILION",
    "WIDTH",
    "Figure",
    "add_legend",
    "chosen",
    "empty_figure",
    "is_dense",
    "label",
    "new_figure",
    "new_panels",
    "p_is",
    "say_empty",
    "scientific",
    "some_of",
    "styled",
]
