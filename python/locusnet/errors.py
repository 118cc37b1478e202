"""What locusnet raises and warns about, and how messages count and quote names."""

import warnings
from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """The input cannot be used. The message names the file, row or column, and the cure."""


class DataWarning(UserWarning):
    """The analysis ran, but part of the input was set aside or looks wrong."""


class ConvergenceWarning(UserWarning):
    """An iterative method stopped before it had settled, so its result is rough."""


class Caution(str):
    """A note that the reader must not miss. A report opens with every one, whatever its wording."""


class Reading(str):
    """A note on how the input was read, without which a result could be misunderstood. Summaries repeat it."""


def caution(sentence: str, kind: type[Warning] = DataWarning, *, names: Iterable[str] = (), stacklevel: int) -> Caution:
    """Warns, and gives the sentence for a result's notes.

    Notes are shared, so no `sentence` holds a sample's ID or value. Those are `names`, which only the warning shows.
    """
    listed = list(names)
    warning = kind(f"{sentence.removesuffix('.')} ({examples(listed)})." if listed else sentence)
    vars(warning)["note"] = note = Caution(sentence)
    warnings.warn(warning, stacklevel=stacklevel + 1)
    return note


def note_of(warning: Warning) -> Caution:
    """What may be shared of a warning."""
    return Caution(getattr(warning, "note", warning))


def counted(count: int, noun: str) -> str:
    """As in "1 gene" and "2,000 genes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def examples(names: Iterable[Any], limit: int = 4) -> str:
    """The first few names, quoted, for a message."""
    listed = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in listed[:limit]) or "none"
    return shown + (f" and {len(listed) - limit:,} more" if len(listed) > limit else "")
