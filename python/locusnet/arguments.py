"""Checks of what callers pass. Each returns the value in its plain type, or raises an InputError that names it."""

import difflib
import math
import numbers
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import Indices, PathLike
from locusnet.errors import InputError, examples, refusal

_MOST_COUNT = 1_000_000_000
"""The kernels hold counts in 32 bits."""


def require_choice(value: Any, name: str, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise refusal(name, value, f"The choices are: {', '.join(map(repr, choices))}.")
    return value


def require_flag(value: Any, name: str) -> bool:
    """Text is refused, since "no" would count as true."""
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise refusal(name, value, "Give True or False.")
    return bool(value)


def require_count(value: Any, name: str, least: int = 0, most: int = _MOST_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise refusal(name, value, f"Give a whole number, {least} or more.")
    if int(value) > most:
        raise refusal(name, value, f"Give a whole number from {least} to {most:,}.")
    return int(value)


def require_seed(value: Any) -> int:
    return require_count(value, "seed", 0, 2**64 - 1)


def require_between(value: Any, name: str, low: float, high: float = math.inf) -> float:
    """A finite number, which may equal either bound."""
    if not _is_finite(value) or not low <= value <= high:
        allowed = f"from {low:g} to {high:g}" if high < math.inf else f"of {low:g} or more"
        if low == 0 < high <= 1 and _is_finite(value) and 1 < value <= 100:
            allowed += f": write {value:g}% as {value / 100:g}"
        raise refusal(name, value, f"Give a number {allowed if low > -math.inf else 'that is finite'}.")
    return float(value)


def require_share(value: Any, name: str) -> float:
    if not _is_finite(value) or not 0 < value <= 1:
        raise refusal(name, value, "Give a number above 0 and at most 1.")
    return float(value)


def require_names(wanted: Iterable[Any], known: pd.Index, kind: str) -> Indices:
    """Where each wanted name stands among the known ones; an unknown name is an error that offers near ones."""
    names = [str(name) for name in (wanted if pd.api.types.is_list_like(wanted) else [wanted])]
    found = known.get_indexer(pd.Index(names))
    if (found < 0).any():
        unknown = [name for name, at in zip(names, found, strict=True) if at < 0]
        by_lower_case = {name.lower(): name for name in known[:100_000]}
        typed = unknown[0].lower()
        holding = [name for name in by_lower_case if len(typed) > 2 and typed in name]  # insulin in log10_insulin
        likeliest = dict.fromkeys([*sorted(holding, key=len), *difflib.get_close_matches(typed, by_lower_case)])
        near = [by_lower_case[name] for name in likeliest][:3]
        hint = f"Did you mean {examples(near)}?" if near else ""
        if not near or len(near) < len(known) <= 12:
            hint = f"{hint} The choices are: {examples(known, 12)}.".lstrip()
        raise InputError(f"There is no {kind} named {examples(unknown)}. {hint}")
    return found


def require_unique(names: pd.Index, kind: str, where: object) -> None:
    if not names.is_unique:
        repeated = examples(names[names.duplicated()].unique())
        raise InputError(f"{where}: duplicate {kind} {repeated}. Rename, merge or remove the repeats.")


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the name of a file or folder, not {path!r:.60}.")
    return Path(path).expanduser()


def _is_finite(value: Any) -> bool:
    if isinstance(value, numbers.Integral):
        return not isinstance(value, bool) and abs(int(value)) < sys.float_info.max
    return isinstance(value, numbers.Real) and math.isfinite(value)
