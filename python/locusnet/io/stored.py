"""Saved models: plain JSON that names its format and version, and never holds code."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import PathLike
from locusnet.arguments import as_path
from locusnet.errors import InputError
from locusnet.io.files import existing_file, reading


@dataclass(frozen=True)
class ModelFile:
    name: str
    format: str
    version: int
    what: str
    """As in "is not ...", for messages."""

    def write(self, folder: Path, fields: Mapping[str, Any]) -> None:
        stored = {"format": self.format, "version": self.version} | plain(fields)
        (folder / self.name).write_text(json.dumps(stored, allow_nan=False), encoding="utf-8")

    @contextmanager
    def read(self, path: PathLike) -> Iterator[dict[str, Any]]:
        """What the file, or the folder that holds it, stores. Faults in the block are reported as damage to it."""
        file = existing_file(Path(path) / self.name if as_path(path).is_dir() else path)
        with reading(file, self.what, KeyError, IndexError, TypeError, OverflowError, RecursionError):
            text = file.read_bytes()
            stored = json.loads(text) if text.lstrip().startswith(b"{") else {}
            if stored.get("format") != self.format:
                raise InputError(f"{file} is not {self.what}. Name the folder that the model's save wrote.")
            if (version := stored["version"]) > self.version:
                raise InputError(f"{file} has version {version}. This locusnet reads {self.version}; upgrade it.")
            if version != self.version:
                raise ValueError(f"there is no version {version}")
            yield stored


def plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A table becomes a list for each column, with None where a cell is missing."""
    return {name: _by_column(own) if isinstance(own, pd.DataFrame) else own for name, own in fields.items()}


def _by_column(table: pd.DataFrame) -> dict[Any, list[Any]]:
    return {
        name: np.where(column.isna(), np.array(None), column.to_numpy(object)).tolist()
        for name, column in table.items()
    }


def typed(table: pd.DataFrame, types: Mapping[str, Any]) -> pd.DataFrame:
    """A model's table in the same types whether it was fitted or loaded.

    A column that `types` does not list holds floats. The type `object` is for text that may be unknown, and then None.
    """
    columns = {name: cells.astype(types.get(str(name), float)) for name, cells in table.items()}
    unknown = {
        name: cells.where(cells.notna(), None) for name, cells in columns.items() if types.get(str(name)) is object
    }
    return pd.DataFrame(columns | unknown)
