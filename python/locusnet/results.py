"""What all results share: tables that are saved whole or not at all."""

import filecmp
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import PathLike
from locusnet.arguments import as_path, require_flag
from locusnet.errors import InputError, argument, examples

_POSITIONS = ("position", "start", "end", "gene_start", "eqtl_position")
_CELLS_AT_ONCE, _FEWEST_ROWS = 200_000, 50
_SPECIAL = re.compile(r'[\t\r\n"]|\x00[ =+@-]')
"""Finds any cell that `_field` may change, among cells that each follow a null."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The base class of every result. It has tables, which can be saved, and notes."""

    n: int
    """The number of samples used."""
    notes: tuple[str, ...] = ()
    """Sentences that say what the analysis left out, adjusted for or decided."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `save` writes, by file name."""
        raise NotImplementedError

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the result's files into `folder`, which is created if needed. If one cannot be written, none is.

        An existing file with the same name and different contents is replaced only with `force`, since it may be an
        input or another result.
        """
        replaces = require_flag(force, "force")
        with staged(folder) as stage:
            self._write(stage)
            there = {file: as_path(folder) / file.name for file in sorted(stage.iterdir()) if not replaces}
            if lost := [old.name for new, old in there.items() if old.is_file() and not filecmp.cmp(new, old, False)]:
                raise InputError(
                    f"{folder} already holds {examples(lost)}, with other contents. "
                    f"Name another folder, or pass {argument('force', True)} to replace them."
                )

    def _write(self, folder: Path) -> None:
        for name, table in self.tables().items():
            write_table(table, folder / name)


@contextmanager
def staged(folder: PathLike, scratch_in: Path | None = None) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if the block ends well."""
    target = as_path(folder)
    nearest = next(path for path in (target, *target.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {target}: {nearest} is a file. Name a folder to save in.")
    with tempfile.TemporaryDirectory(prefix=".locusnet-", dir=scratch_in or nearest) as scratch:
        yield Path(scratch)
        moves = {file: target / file.name for file in sorted(Path(scratch).iterdir(), key=_describes_others)}
        if blocked := [path for path in moves.values() if path.is_dir() and not path.is_symlink()]:
            raise InputError(f"{blocked[0]} is a folder, and a file of that name is to be saved. Move it away.")
        target.mkdir(parents=True, exist_ok=True)
        for file, path in moves.items():
            file.replace(path)


def _describes_others(file: Path) -> tuple[bool, bool]:
    """A model, and then the record of a run, arrive last: where they are, all is there."""
    return file.name == "run.json", file.suffix == ".json"


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Tab-separated text, with a named index as the first column. No text cell can run as a spreadsheet formula."""
    flat = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    header = list(map(str, flat.columns))
    places = {*_POSITIONS, *(("low", "high") if "position" in header else ())}
    writers = [_writer(column, name in places) for name, (_, column) in zip(header, flat.items(), strict=True)]
    step = max(_CELLS_AT_ONCE // max(len(header), 1), _FEWEST_ROWS)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\t".join(map(_field, header)) + "\n")
        for start in range(0, len(flat), step):
            columns = [write(cells[start : start + step].tolist()) for write, cells in writers]
            file.write("\n".join(map("\t".join, zip(*columns, strict=True))) + "\n")


def _writer(column: pd.Series, is_position: bool) -> tuple[Callable[[list[Any]], list[str]], np.ndarray]:
    """A column's cells, and what turns them into text. `to_csv` takes three times as long, cell by cell."""
    if column.dtype.kind == "f" or (is_position and column.dtype.kind in "iu"):
        return partial(_numbers, "%.12g\n" if is_position else "%.7g\n"), column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "iub":
        codes, levels = pd.factorize(column)
        return list, np.array([*map(str, levels), "NA"], dtype=object)[codes]
    return _fields, column.to_numpy(object, na_value="NA")


def _numbers(form: str, cells: list[float]) -> list[str]:
    return (form * len(cells) % tuple(cells)).replace("nan", "NA").split()


def _fields(cells: list[Any]) -> list[str]:
    is_plain = set(map(type, cells)) == {str} and not _SPECIAL.search("\0".join(["", *cells]))
    return cells if is_plain else list(map(_field, cells))


def _field(cell: Any) -> str:
    """The cell, with an apostrophe before it if it looks like a formula, and in quotes if it would break the row."""
    text = str(cell).replace("\r", "\n")
    # A lone sign is an allele or a strand, and harmless.
    if isinstance(cell, str) and len(text) > 1 and text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\n")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if "\t" in text or "\n" in text or '"' in text else text
