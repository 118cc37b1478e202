"""The heads of result tables, worded and rounded for reading."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

ROWS = 15


@dataclass(frozen=True)
class Shown:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    total: int


def shown(table: pd.DataFrame, columns: dict[str, str], rows: int = ROWS) -> Shown:
    """The first rows of the `columns` that hold anything, under their new headings."""
    head = table.reset_index(drop=table.index.name is None).iloc[:rows]
    names = [name for name in columns if name in head and head[name].notna().any()]
    cells = [
        [_cell(name, value) for name, value in zip(names, row, strict=True)] for row in head[names].to_numpy(object)
    ]
    return Shown(
        [columns[name] for name in names], [head[name].dtype.kind in "fi" for name in names], cells, len(table)
    )


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return ("cis" if value else "trans") if column == "cis" else "yes" * bool(value)
    if isinstance(value, str):
        return value
    if column == "log10_p":  # The p-value itself may be too small for a float.
        exponent = math.floor(value + 0.0022)
        return f"{10 ** (value - exponent):.1f}e{exponent:03}" if value < -3 else f"{10**value:.2g}"
    if column in ("p", "q", "pleiotropy_p"):
        return f"{value:.1e}" if value < 1e-3 else f"{value:.2g}"
    if isinstance(value, int | np.integer) or 1000 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"
