"""Results that are worked out once, and kept as long as what they were worked out from stays the same."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """One value for each name. It reaches another process without the values, unless they are `portable`."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[tuple[object, ...], object, bool]] = {}

    def get(self, name: Hashable, parts: tuple[object, ...], compute: Callable[[], T], portable: bool = False) -> T:
        """`compute()`, unless it was last called for the same `parts`: the same objects, or equal numbers or bytes."""
        entry = self._entries.get(name)
        if entry is None or not all(map(_same, entry[0], parts)):
            entry = self._entries[name] = parts, compute(), portable
        return cast(T, entry[1])

    def copy(self) -> "Memo":
        memo = Memo()
        memo._entries = self._entries.copy()
        return memo

    def __getstate__(self) -> dict[str, Any]:
        return {"_entries": {name: entry for name, entry in self._entries.copy().items() if entry[2]}}


def _same(first: object, second: object) -> bool:
    return first is second or (
        isinstance(first, int | float | bytes) and type(first) is type(second) and first == second
    )
