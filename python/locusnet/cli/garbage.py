"""Keeping Python's garbage collector out of the steps that make a great many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_COLLECTION = 200_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """By default it walks all that the libraries have loaded, again and again. Analyses need it for their memory."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        gc.freeze()  # What these steps made lasts until the command ends.
        gc.set_threshold(*before)
