"""Result tables, worded and rounded for reading."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from locusnet.report.section import Table

MOST_ROWS = 2_000
_NAMES = {"gene": "name", "source": "name", "target": "name", "trait": "name", "variant": "name variant"}
_NAMES |= {"conclusion": "prose"}
_FLAG, _WHOLE = (bool, np.bool_), (int, np.integer)
_P_VALUES = ("p", "q", "pleiotropy_p", "p_varying", "q_varying", "p_holm", "p_instruments", "locus_p", "trait_q")


def table_data(table: Table) -> dict[str, Any]:
    """What the page shows, and what its script sorts and searches. A cell of the kind "name" may be in a network."""
    head = table.rows.iloc[:MOST_ROWS].reset_index(drop=table.rows.index.name is None)
    names = filled(head, table.columns)
    return {
        "headings": [table.columns[name] for name in names],
        "kinds": ["number" if head[n].dtype.kind in "fiu" else _NAMES.get(n, "text") for n in names],
        "rows": cells(head, names),
        "total": len(table.rows),
    }


def filled(table: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name in table and table[name].notna().any()]


def cells(table: pd.DataFrame, columns: list[str]) -> list[list[str]]:
    return [list(map(cell, columns, row)) for row in table[columns].to_numpy(object).tolist()]


def cell(column: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if value != value if isinstance(value, float) else pd.isna(value):
        return ""
    if isinstance(value, _FLAG):
        if column == "cis":
            return "cis" if value else "trans"
        return "yes" if value else ""
    if math.isinf(value):
        return "0" if column == "log10_p" else "∞" if value > 0 else "-∞"
    if column == "log10_p":  # The p-value itself may be too small for a float.
        exponent = math.floor(value + 0.0022)
        return f"{10 ** (value - exponent):.1f}e{exponent:03}" if value < -3 else f"{10**value:.2g}"
    if column in _P_VALUES:
        return f"{value:.1e}" if 0 < value < 1e-3 else f"{value:.2g}"
    if isinstance(value, _WHOLE) or 1000 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"
