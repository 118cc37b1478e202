"""Numbers that stand for a missing measurement, such as -9."""

import numpy as np
import pandas as pd

from locusnet.io.cells import typed_column
from locusnet.io.log import Step, warn

_CODES = (-9.0, -99.0, -999.0, -9999.0)
_SPELLINGS = [f"{code:.{digits}f}" for code in _CODES for digits in range(7)]


def without_missing_codes(frame: pd.DataFrame, is_plink: bool, part: str) -> tuple[pd.DataFrame, list[Step]]:
    """A code is missing where it cannot be real: its column has nothing else negative, or nothing near it.

    In PLINK's files -9 is always missing, and so is 0 beside controls and cases coded 1 and 2.
    """
    cells = frame.to_numpy()
    if cells.dtype.kind == "f" and not np.isin(cells[cells <= max(_CODES)], _CODES).any():
        return frame, []
    coded = frame.isin(_CODES if cells.dtype.kind == "f" else _SPELLINGS).to_numpy(copy=True)
    doubted, steps = [], []
    for at in np.flatnonzero(coded.any(axis=0)).tolist():
        code, others = max(map(float, cells[coded[:, at], at])), typed_column(frame.iloc[:, at][~coded[:, at]])
        if others.dtype.kind != "f" or not others.min() < 0 or (is_plink and code == -9):
            continue
        gap, span = others.min() - code, others.max() - others.min()
        if code == -9 or gap < 3 * span:
            coded[:, at] = False
            if 2 * gap > span:
                doubted.append(frame.columns[at])
    if doubted:
        steps.append(warn(part, "a code such as -9 was read as a number; if it means missing, write NA", doubted))
    if coded.any():
        names = tuple(frame.columns[np.flatnonzero(coded.any(axis=0))])
        steps.append(Step(part, f"read {coded.sum():,} codes such as -9 or -999 as missing", 0, names))
        frame = frame.mask(coded)
    if is_plink and part == "traits":
        statuses = np.array([set(typed_column(column).dropna()) == {0, 1, 2} for _, column in frame.items()], bool)
        if statuses.any():
            frame = frame.mask(frame.isin(["0", "0.0"]).to_numpy() & statuses)
            detail = "0 beside 1 and 2 was read as missing, as PLINK does; if it is a count, remove the column FID"
            steps.append(warn(part, detail, frame.columns[np.flatnonzero(statuses)]))
    return frame, steps
