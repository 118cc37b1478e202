"""Finished blocks of work on disk, from which a run that was killed goes on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

T = TypeVar("T")


class BlockStore:
    """The folder belongs to one set of inputs and options. Within it, a block is known by when it comes up."""

    def __init__(self, folder: Path, check_inputs: Callable[[], None] = lambda: None) -> None:
        """`check_inputs` raises if a block may no longer be one of those inputs."""
        self._check_inputs = check_inputs
        self.folder, self.reused, self._scope, self._calls = folder, 0, "", 0

    def files(self, keys: Sequence[ArrayLike]) -> list[Path]:
        """For the blocks of the next piece of work. A block's key tells what it covers."""
        self._calls += 1
        digests = (hashlib.sha256(self._scope.encode() + np.asarray(key).tobytes()).hexdigest()[:16] for key in keys)
        return [self.folder / f"{self._calls}-{index}-{digest}.npz" for index, digest in enumerate(digests)]

    @contextmanager
    def within(self, key: ArrayLike) -> Iterator[Path]:
        """One piece of work and its file. The pieces inside are counted apart, and known by its key too."""
        (file,) = self.files([key])
        outside, self._scope, self._calls = (self._scope, self._calls), file.stem, 0
        try:
            yield file
        finally:
            self._scope, self._calls = outside

    def keep(self, compute: Callable[[], T]) -> T:
        """One block that may hold others."""
        with self.within(()) as file:
            if found := self.load(file):
                return cast(T, found[0])
            self.save(file, value := compute())
            return value

    def save(self, file: Path, value: Any) -> None:
        """Arrays, tables of numbers and plain values, in tuples, lists and dicts. The file is whole or absent."""
        self._check_inputs()
        arrays: dict[str, Any] = {}
        arrays["outline"] = np.array(json.dumps(_outline(value, arrays)))
        self.folder.mkdir(exist_ok=True)
        with file.with_suffix(".part").open("wb") as stream:
            np.savez(stream, **arrays)
            stream.flush()
            os.fsync(stream.fileno())
        file.with_suffix(".part").replace(file)

    def load(self, file: Path) -> list[Any]:
        """The block's value alone in a list, which is empty if the block is absent or damaged."""
        try:
            with file.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as arrays:
                value = _filled(json.loads(arrays["outline"].item()), arrays)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return []
        self.reused += 1
        return [value]


def _outline(value: Any, arrays: dict[str, Any]) -> list[Any]:
    """The value as JSON, with its arrays moved into `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if isinstance(value, pd.DataFrame):
        columns = {name: column.to_numpy() for name, column in value.items()}
        return ["table", _outline((columns, value.index.to_numpy()), arrays)]
    if isinstance(value, dict):
        return ["dict", {key: _outline(item, arrays) for key, item in value.items()}]
    if isinstance(value, tuple | list):
        return [type(value).__name__, [_outline(item, arrays) for item in value]]
    return ["plain", value]


def _filled(outline: list[Any], arrays: Any) -> Any:
    match outline:
        case ["array", name]:
            return arrays[name]
        case ["table", parts]:
            return pd.DataFrame(*_filled(parts, arrays))
        case ["dict", items]:
            return {key: _filled(item, arrays) for key, item in items.items()}
        case ["tuple" | "list" as kind, items]:
            return (tuple if kind == "tuple" else list)(_filled(item, arrays) for item in items)
    return outline[1]
