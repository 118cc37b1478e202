"""Numbers that were typed with their unit, such as 17% or 3.5 kg."""

import re
from collections.abc import Collection

import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.cells import decimal_mark, is_number, plain_number
from locusnet.io.log import Step, decided

_QUANTITY = re.compile(
    r"(?P<sign>[$€£¥]?) ?(?P<number>[-+\u2212]?\.?\d[\d.,]*)\s*(?P<unit>(?:[^\W\d_]|[%°‰])[^\s,;]*)?"
)


def without_units(table: pd.DataFrame, labels: Collection[str], part: str) -> tuple[pd.DataFrame, list[Step]]:
    """Each column of numbers in one unit, as numbers. Those named in `labels` stay text."""
    numbers, log = {}, []
    for name in table.columns[[dtype.kind != "f" for dtype in table.dtypes]].difference(pd.Index(labels), sort=False):
        if not (cells := _quantities(table[name])):
            continue
        units = {_same_unit(found["sign"] or found["unit"] or "") for found in cells.values()} - {""}
        bare = sum(map(is_number, cells))
        # A few of 7, 8, 9a and 9b, or of 1A and 1B, are labels.
        is_measured = len(cells) > 10 or any(re.search(r"\d[.,]\d|\d\s|%", cell) for cell in cells)
        if len(units) == 1 and (not bare or (is_measured and 2 * bare < len(cells))):
            mark = decimal_mark(found["number"] for found in cells.values())
            try:
                values = {cell: float(plain_number(found["number"], mark)) for cell, found in cells.items()}
            except ValueError as error:
                raise InputError(f"{part}: column {name!r}: {error}. Write plain numbers.") from None
            numbers[name] = table[name].map(values).astype(float)
            log.append(decided(part, f"{name!r} was read as numbers, in {examples(units)}"))
    return table.assign(**numbers), log


def refuse_mixed_units(column: pd.Series, where: str) -> None:
    """Measurements in two units must not pass for categories."""
    cells = _quantities(column)
    units = sorted({_same_unit(found["sign"] or found["unit"] or "") for found in cells.values()})
    is_measured = any(re.search(r"\d[.,]\d|\d\s|%", cell) for cell in cells)
    if sum(map(bool, units)) > 1 and (
        is_measured or (len(cells) > 10 and all(unit.islower() for unit in units if unit))
    ):
        listed = examples(filter(None, units))
        raise InputError(f"{where}: {column.name!r} holds numbers in several units ({listed}). Give them in one.")


def _quantities(column: pd.Series) -> dict[str, re.Match[str]]:
    """Each distinct cell with its parts. Empty unless all are numbers, with a unit or without."""
    found = {}
    for cell in column.dropna().unique():
        if not (match := _QUANTITY.fullmatch(cell)):
            return {}
        found[cell] = match
    return found


def _same_unit(unit: str) -> str:
    """As in 1 week and 2 weeks."""
    return unit.removesuffix(".").removesuffix("s") if len(unit) > 2 else unit
