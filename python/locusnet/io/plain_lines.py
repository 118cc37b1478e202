"""Lines that hold only simple names and numbers, as programs write them, parsed many at a time by Arrow."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import compute

from locusnet._types import Floats
from locusnet.io.cells import MISSING

_BATCH_LETTERS = 2**20
_POOL = pa.system_memory_pool()
"""Arrow's own would keep what is freed."""
_NAME = re.compile(r'("?)([\w.][\w.:/|+-]*)\1', re.ASCII)

Batch = tuple[list[list[str]], Floats]
"""The labels of some lines, and their numbers."""


def plain_batches(
    text: IO[str], share_read: Callable[[], float], separator: str, labels: int, width: int, threads: int
) -> Iterator[tuple[Batch | None, float]]:
    """The rest of a file whose lines have `width` cells, each batch with the share of the file at its end.

    None stands for a batch in which some line is not plain.
    """
    parse = partial(_parsed, separator=separator, labels=labels, width=width)
    with ThreadPoolExecutor(threads) as pool:
        while read := [(lines, share_read()) for _ in range(threads) if (lines := text.readlines(_BATCH_LETTERS))]:
            batches, shares = zip(*read, strict=True)
            yield from zip(pool.map(parse, batches), shares, strict=True)


def _parsed(lines: list[str], separator: str, labels: int, width: int) -> Batch | None:
    names, numbers = [], []
    for line in lines:
        if line != "\n":
            *first, rest = line.removesuffix("\n").split(separator, labels)
            names.append([found[2] for cell in first if (found := _NAME.fullmatch(cell))])
            numbers.append(rest)
    rows = compute.split_pattern(pa.array(numbers, pa.string(), memory_pool=_POOL), separator, memory_pool=_POOL)
    if any(len(own) != labels for own in names) or (np.diff(rows.offsets) != width - labels).any():
        return None
    values = _floats(cells := rows.values)
    if values is None:  # Looking for missing values costs as much as parsing, so it comes second.
        is_missing = compute.is_in(cells, pa.array(MISSING), memory_pool=_POOL)
        values = _floats(compute.if_else(is_missing, "nan", cells, memory_pool=_POOL))
    return None if values is None else (names, values.reshape(len(names), width - labels))


def _floats(cells: pa.Array) -> Floats | None:
    try:
        return np.asarray(compute.cast(cells, pa.float64(), memory_pool=_POOL))
    except pa.ArrowInvalid:
        return None
