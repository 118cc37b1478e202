"""How a result is told: in the terminal's summary, in run.json and on the page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Plot:
    draw: Callable[[], "Figure"]
    """It must show no single sample, not even unnamed."""
    caption: str


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    rows: pd.DataFrame
    """The most telling first, since a long table is cut."""
    columns: Mapping[str, str]
    """The columns to show if they hold anything, and their headings."""
    about: str = ""
    file: str = ""
    """Where all the rows are saved."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Graph:
    """A network to search, zoom and click."""

    nodes: pd.Series
    """Each one's status, by name: "ok", or why it was left out."""
    kinds: pd.Series | None = None
    """"gene", "trait" or "variant", by name. It settles what a name is that the study has for two things."""
    edges: pd.DataFrame
    """source, target, directed and weight; the most telling first, since a large network is cut."""
    columns: Mapping[str, str]
    """What a click shows of each edge."""
    widths: pd.Series
    """Of each edge, from 0 to 1."""
    thick: str
    """What a thick edge stands for."""
    probabilities: pd.Series | None = None
    """Of each edge. The reader can hide those below a threshold."""
    eqtls: pd.DataFrame | None = None
    """The anchors: gene, variant and whatever is known of effect, cis, chr and position."""
    has_arrows: bool = True
    still: Callable[[], "Figure"]
    """What a reader without JavaScript sees."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Section:
    topic: str
    """A word or two, for the summary and the page's menu."""
    title: str
    summary: str
    """A line for the terminal."""
    finding: str
    """A plain sentence or two, with which the page opens."""
    file: str = ""
    """The one table that holds the finding. There is none if the section only supports another, or found nothing."""
    second_file: str = ""
    """The table to which the finding leads, as a QTL does to its candidate genes."""
    about: str = ""
    """How to read the section."""
    methods: str = ""
    """Sentences for a paper. They cite by the keys of `papers.PAPERS`."""
    counts: Mapping[str, int] = field(default_factory=dict)
    cautions: Sequence[str] = ()
    """What the reader must know before trusting the finding."""
    notes: Sequence[str] = ()
    names_samples: bool = False
    """Whether it lists samples by their IDs, which only the user can ask for."""
    samples: int | None = None
    """How many the analysis used."""
    parts: Sequence[Plot | Table | Graph] = ()
