"""Numbers that were typed with their unit, such as 17% or 3.5 kg."""

import re
from collections.abc import Collection

import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.cells import decimal_mark, is_number, plain_number
from locusnet.io.log import Step, decided

_QUANTITY = re.compile(
    r"(?P<sign>[$€£¥]?) ?(?P<number>[-+\u2212]?\.?\d[\d.,]*)\s*(?P<unit>(?:[^\W\d_]|[%°‰])[^\s,;]*(?: [^\s\d,;]+)*)?"
)
_NO_UNIT = re.compile(
    r"(?i)st|nd|rd|th|[^/]*\d\d.*"
    r"|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
"""What follows the number in an ordinal or a date: 2nd, 01MAR2020, 3 May."""
_MEASURED = re.compile(r"\d[.,]\d|\d\s|%")
_MANY = 10


def without_units(table: pd.DataFrame, labels: Collection[str], part: str) -> tuple[pd.DataFrame, list[Step]]:
    """Each column of numbers in one unit, as numbers. Those named in `labels` stay text."""
    numbers, log = {}, []
    for name in table.columns[[dtype.kind != "f" for dtype in table.dtypes]].difference(pd.Index(labels), sort=False):
        cells, stray = _quantities(table[name])
        if stray or len(units := set(map(_unit, cells.values())) - {""}) != 1:
            continue
        bare = sum(map(is_number, cells))
        # A few of 7, 8, 9a and 9b, or of 1A and 2A, are labels.
        is_measured = len(cells) > _MANY or any(map(_MEASURED.search, cells))
        if 2 * bare < len(cells) if is_measured else not (bare or re.fullmatch("[A-Z]", min(units))):
            mark = decimal_mark(found["number"] for found in cells.values())
            try:
                values = {cell: float(plain_number(found["number"], mark)) for cell, found in cells.items()}
            except ValueError as error:
                raise InputError(f"{part}: column {name!r}: {error}. Write plain numbers.") from None
            numbers[name] = table[name].map(values).astype(float)
            unit = max(found["sign"] or found["unit"] or "" for found in cells.values())
            log.append(decided(part, f"{name!r} was read as numbers, in {unit!r}"))
    return table.assign(**numbers), log


def refuse_mixed_units(column: pd.Series, where: str) -> None:
    """Measurements in two units, or with a few entries such as "<5 kg", must not pass for categories."""
    cells, stray = _quantities(column)
    units = sorted(set(map(_unit, cells.values())) - {""})
    if stray:
        if len(units) == 1 and sum(not is_number(cell) for cell in cells) > max(_MANY / 2, 2 * len(stray)):
            raise InputError(
                f"{where}: {column.name!r} holds numbers in {units[0]!r}, but also the text {examples(stray)}. "
                "Replace that with a number, or with NA if the value is missing."
            )
        return
    # In labels such as 1a, 1b, 2a and 2b, or 1 North and 1 South, each number recurs with another ending.
    numbers = {found["number"] for found in cells.values()}
    is_label = all(map(str.isdecimal, numbers)) and 2 * len(numbers) <= len(cells)
    is_measured = any(map(_MEASURED.search, cells)) or (len(cells) > _MANY and all(map(str.islower, units)))
    if len(units) > 1 and is_measured and not is_label:
        raise InputError(
            f"{where}: {column.name!r} holds numbers in several units ({examples(units)}). Give them in one."
        )


def _quantities(column: pd.Series) -> tuple[dict[str, re.Match[str]], list[str]]:
    """The distinct cells that are numbers, with a unit or without, each with its parts; and the other cells."""
    matches = {cell: _QUANTITY.fullmatch(cell) for cell in column.dropna().unique()}
    found = {cell: match for cell, match in matches.items() if match and not _NO_UNIT.fullmatch(match["unit"] or "")}
    return found, [cell for cell in matches if cell not in found]


def _unit(quantity: re.Match[str]) -> str:
    """The same in 1 week and 2 weeks."""
    words = (quantity["sign"] or quantity["unit"] or "").split()
    return " ".join(word.removesuffix(".").removesuffix("s") if len(word) > 2 else word for word in words)
