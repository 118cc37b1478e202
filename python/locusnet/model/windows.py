"""Which variants lie near which genes, and where they stand among those loaded."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locusnet._types import Indices
from locusnet.errors import InputError, argument
from locusnet.study import Study


def cis_windows(study: Study, window: float | None, *, needed_for: str = "") -> list[Indices] | None:
    """Each gene's nearby variants; None where positions are unknown, unless something needs them."""
    if not study.has_positions:
        if needed_for or window is not None:
            raise InputError(
                f"{needed_for or 'A window'} needs positions. Give the study its {argument('variants')} and "
                f"{argument('genes')}."
            )
        return None
    windows = study.cis_variants(window)
    if needed_for and not any(map(len, windows)):
        reach = f"{study.cis_window if window is None else window:,.12g} {study.position_unit}"
        raise InputError(
            f"{needed_for} leaves nothing to test: no variant lies within {reach} of a gene. "
            f"Check that both tables of positions use one genome build and unit, or widen {argument('window')}."
        )
    return windows


def indices_in(loaded: Indices, lists: Sequence[Indices]) -> list[Indices]:
    """For each list of variants, the indices in `loaded` of those that are there."""
    # The ends of the table stand for all that lies beyond them.
    before, after = (loaded.min() - 1, loaded.max() + 1) if len(loaded) else (0, 0)
    places = np.full(after - before + 1, -1)
    places[loaded - before] = np.arange(len(loaded))
    found = (places.take(wanted - before, mode="clip") for wanted in lists)
    return [own[own >= 0] for own in found]


def among(ascending: NDArray[np.integer[Any]], indices: NDArray[np.integer[Any]]) -> np.ndarray:
    """Which of `indices` are in a sorted list, at a cost that hardly depends on the list's length."""
    if not len(ascending):
        return np.zeros(len(indices), dtype=bool)
    return np.asarray(ascending.take(ascending.searchsorted(indices), mode="clip") == indices)
