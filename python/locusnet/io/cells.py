"""What the cells of a table mean: missing values, numbers and decimal marks."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError

MISSING = frozenset(
    {"", ".", "-", "--", "\u2013", "\u2014", "?", "NA", "na", "N/A", "n/a", "n.a.", "<NA>", "NaN", "NAN", "nan"}
    | {"NULL", "null", "\\N", "#N/A", "#DIV/0!"}  # From databases, and from a spreadsheet's mean of no cells.
)

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 or 1.234: a fraction, or above a thousand?
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{groups} '\u2019\xa0\u202f]\d{{3}})+([{mark}]\d*)?")
    for mark, groups in ((".", ","), (",", "."))
}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark of the first number that can be read in only one way, or "?" if there is none."""
    for cell in cells:
        if ("," in cell or "." in cell) and not _EITHER_MARK.fullmatch(cell):
            if is_number(cell):
                return "," if "," in cell else "."
            for mark, pattern in _GROUPED.items():
                if pattern.fullmatch(cell):
                    return mark
    return "?"


def plain_number(cell: str, mark: str) -> str:
    """A number rewritten as Python spells it; any other cell as it is."""
    text = cell.replace("\u2212", "-")
    if _EITHER_MARK.fullmatch(text) and (("," in text and mark == "?") or ("." in text and mark == ",")):
        raise ValueError(f"{cell!r} may have a decimal mark or a thousands separator")
    mark = "," if mark == "," else "."
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^-\d{mark}]", "", text)
    return text.replace(",", ".") if is_number(text) else cell


def to_floats(cells: Sequence[str]) -> Floats:
    """Cells as numbers, NaN where missing. Raises ValueError on other text."""
    if "_" in "".join(cells):  # Python would read the label 1_2 as twelve.
        raise ValueError("not a number")
    return np.array(cells if MISSING.isdisjoint(cells) else ["nan" if c in MISSING else c for c in cells], dtype=float)


def first_text(cells: Sequence[str]) -> int:
    """Which cell made `to_floats` fail."""
    for at, cell in enumerate(cells):
        try:
            to_floats([cell])
        except ValueError:
            return at
    raise AssertionError("every cell is a number")


def text_error(where: object, row: object, column: object, cell: str) -> InputError:
    return InputError(
        f"{where}: row {row!r}, column {column!r} holds the text {cell[:60]!r} where a number is needed. "
        "Replace it with a number, or with NA if the value is missing. If the column holds remarks, remove it."
    )


def as_cells(column: pd.Series) -> list[str]:
    """Any column as stripped text, blank where missing."""
    return ["" if absent else str(value).strip() for value, absent in zip(column.tolist(), column.isna(), strict=True)]


def numeric_column(column: pd.Series, where: object) -> pd.Series:
    """The column as float64, or an error that names its first cell of text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = as_cells(column)
    try:
        return pd.Series(to_floats(cells), index=column.index, name=column.name)
    except ValueError:
        at = first_text(cells)
        raise text_error(where, column.index[at], column.name, cells[at]) from None


def text_column(column: pd.Series) -> pd.Series:
    """The column as text, None where missing. Whole numbers lose their ".0"."""
    codes, levels = pd.factorize(column)
    names = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v).strip() for v in levels]
    absent = MISSING - {"-", "--"} if "+" in names else MISSING
    texts = np.array([None if name in absent else name for name in names] + [None], dtype=object)
    return pd.Series(texts[codes], index=column.index, name=column.name, dtype=object)


def typed_column(column: pd.Series) -> pd.Series:
    """Numbers if every cell is one, else text."""
    try:
        return numeric_column(column, "")
    except InputError:
        return text_column(column)
