"""How an analysis with a subcommand of its own appears in the summary, the report and run.json."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from locusnet.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class SectionTable:
    title: str
    table: pd.DataFrame
    columns: dict[str, str]
    """The columns to show if they are there, and their headings."""
    about: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Section:
    topic: str
    """A word of up to eight letters."""
    title: str
    result: Result
    """It is saved with the run, and its notes are shown."""
    summary: str
    methods: str
    """Sentences for a methods section."""
    papers: Mapping[str, str] = field(default_factory=dict)
    """By the authors and year that `methods` cites."""
    counts: Mapping[str, int] = field(default_factory=dict)
    figures: Mapping[str, Callable[[], "Figure"]] = field(default_factory=dict)
    """By their captions."""
    tables: tuple[SectionTable, ...] = ()
