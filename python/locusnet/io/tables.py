"""Delimited text and spreadsheets as people save them, turned into a header and rows of equal width."""

import copy
import csv
import re
import unicodedata
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from locusnet._types import Floats, PathLike
from locusnet.errors import InputError
from locusnet.io.cells import decimal_mark, first_text, plain_number, text_error, to_floats
from locusnet.io.files import existing_file, format_suffix, open_text
from locusnet.io.layout import extent, find_header, find_margin, find_separator
from locusnet.io.parquet import parquet_rows
from locusnet.io.plain_lines import plain_batches
from locusnet.io.workbooks import read_sheet
from locusnet.runtime.memory import require_memory

_CONVERSIONS = {
    **dict.fromkeys((".xls", ".ods", ".numbers", ".feather", ".h5"), "Save it as xlsx or CSV"),
    **dict.fromkeys((".zip", ".tar", ".7z"), "Unpack it, and name the table"),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "Save the table with write.csv"),
}
_HEAD_ROWS = 50
_TOTALS = (
    "total",
    "totals",
    "grand total",
    "sum",
    "mean",
    "average",
)
_MORE_TOTALS = re.compile(r"sd|se|sem|st\.? ?dev|std|median|min|max|n|count")  # Some are also names of genes.
_METADATA = ("##", "!Series_", "!Sample_", "!series_")


class Table:
    """One table in a file. Each method reads the rows afresh, so that large files need not be held as text."""

    def __init__(self, path: PathLike | zipfile.Path) -> None:
        self.path = path if isinstance(path, zipfile.Path) else existing_file(path)
        suffix = format_suffix(Path(self.path.name))
        if suffix in _CONVERSIONS:
            raise InputError(f"{self.path}: {suffix} files are not read. {_CONVERSIONS[suffix]}.")
        self._sheet = read_sheet(Path(str(self.path))) if suffix in (".xlsx", ".xlsm") else None
        self._is_parquet = suffix == ".parquet"
        self._separator, self._margin = "\t", 0
        self._share_read: Callable[[], float] = lambda: 1.0
        if self._sheet is None and not self._is_parquet:
            with open_text(self.path, "a table") as (text, _):
                self._separator = find_separator(list(islice(filter(_has_content, text), _HEAD_ROWS)))
        head = list(islice(self._filled_rows(), _HEAD_ROWS))
        if not head:
            raise InputError(f"{self.path} is empty.")
        if margin := find_margin([cells for _, cells in head]):
            self._margin = margin
            head = list(islice(self._filled_rows(), _HEAD_ROWS))
        at, self.header = (0, head[0][1]) if self._is_parquet else find_header([row for _, row in head], self.path)
        self._header_line, self._written_header = head[at][0], self.header
        self._columns: list[int] | None = None

    def headed_by(self, cells: list[str]) -> Self:
        """The same table with one of its rows for the header, and its first line as a row."""
        table = copy.copy(self)
        table.header = table._written_header = cells
        table._header_line -= 1
        return table

    def without_header(self, *names: str) -> Self:
        """The same table with its first line read as a row, and its columns headed `names`, then column1..."""
        table = copy.copy(self)
        table.header = [*names, *(f"column{k + 1}" for k in range(len(self.header) - len(names)))]
        table._written_header = [""] * len(self._written_header)
        table._header_line -= 1
        return table

    def select(self, columns: list[int]) -> Self:
        """The same table with only these columns, in this order."""
        table = copy.copy(self)
        table.header = [self.header[at] for at in columns]
        table._columns = columns if self._columns is None else [self._columns[at] for at in columns]
        return table

    def rows(self, cell_bytes: int = 110) -> Iterator[list[str]]:
        """The rows below the header, with numbers spelled plainly. `cell_bytes` is what the caller keeps of a cell."""
        width, mark = len(self._written_header), ""
        for count, (line, cells) in enumerate(self._body(), start=1):
            if len(cells) < width or any(cells[width:]):
                raise InputError(
                    f"{self.path}: line {line} ({cells[0][:40]!r}) has {min(len(cells), max(width, extent(cells)))} "
                    f"fields, but the header has {width}. Correct or remove the line; write NA for a missing value."
                )
            if count % (1 + 250_000 // width) == 0:
                self._require_memory(cell_bytes * width * count / self._share_read())
            cells = cells[:width] if self._columns is None else [cells[at] for at in self._columns]
            joined = "\t".join(cells[1:])
            if not mark and ("." in joined or "," in joined):
                mark = self._decimal_mark()
            if mark == "," or any(sign in joined for sign in ", '") or not joined.isascii() or "," in cells[0]:
                try:
                    cells = [plain_number(cell, mark or "?") for cell in cells]
                except ValueError as error:
                    cure = "Save the table with decimal points and without grouping"
                    raise InputError(f"{self.path}: line {line}: {error}. {cure}.") from None
            yield cells

    def text(self) -> pd.DataFrame:
        """Every cell as text."""
        cells = np.array(list(self.rows()), dtype=object).reshape(-1, len(self.header))
        return pd.DataFrame(cells, columns=self.header, dtype=object)

    def numbers(self, labels: int, cell_bytes: int, threads: int = 1) -> Iterator[tuple[list[str], Floats]]:
        """Each row's first `labels` cells as text, and its others as numbers."""
        done = yield from self._plain_numbers(labels, cell_bytes, threads)
        if done is None:
            return
        for cells in islice(self.rows(cell_bytes), done, None):
            try:
                values = to_floats(cells[labels:])
            except ValueError:
                at = labels + first_text(cells[labels:])
                raise text_error(self.path, " ".join(cells[:labels]), self.header[at], cells[at]) from None
            yield cells[:labels], values

    def _plain_numbers(
        self, labels: int, cell_bytes: int, threads: int
    ) -> Generator[tuple[list[str], Floats], None, int | None]:
        """The rows that need none of the care of `rows`. Returns their number, or None if they are the whole table."""
        is_text = self._sheet is None and not self._is_parquet and self._separator in "\t,"
        done, width = 0, len(self._written_header)
        if not is_text or self._margin or self._columns is not None or not 0 < labels < width:
            return done
        special = {*_TOTALS, self._written_header[0].lower()}
        with open_text(self.path, "a table") as (text, share_read):
            for _ in range(self._header_line):
                text.readline()
            for batch, share in plain_batches(text, share_read, self._separator, labels, width, threads):
                if batch is None or not special.isdisjoint(names[0].lower() for names in batch[0]):
                    return done
                done += len(batch[0])
                self._require_memory(cell_bytes * width * done / share)
                yield from zip(*batch, strict=True)
        return None

    def _require_memory(self, size: float) -> None:
        require_memory(size, f"Reading {self.path}", "Split the table, or give genotypes as PLINK files")

    def _filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        source = (
            self._sheet if self._sheet is not None else self._parquet() if self._is_parquet else self._split_lines()
        )
        for line, cells in enumerate(source, start=1):
            cells = list(map(str.strip, cells[self._margin :]))
            if not (joined := "".join(cells)).isascii():
                cells = [unicodedata.normalize("NFC", cell) for cell in cells]
            if "'" in joined:  # As `write_table` guards a name that looks like a formula.
                cells = [cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell for cell in cells]
            if any(cells) and not cells[0].startswith(_METADATA):
                yield line, cells

    def _parquet(self) -> Iterator[list[str]]:
        for cells, share in parquet_rows(Path(str(self.path))):
            self._share_read = partial(float, share)
            yield cells

    def _split_lines(self) -> Iterator[list[str]]:
        with open_text(self.path, "a table") as (text, share_read):
            for cells in _split(text, self._separator):
                self._share_read = share_read
                if "\n" in "".join(cells) and any(
                    "\n" in c and c.count(self._separator) >= len(cells) - 1 for c in cells
                ):
                    raise InputError(f"{self.path}: the row {cells[0][:40]!r} opens a quote and does not close it.")
                yield cells

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, less comments, repeats of the header and the totals and notes that close it."""
        header, names_have_spaces = self._written_header, False
        closing: list[tuple[int, list[str]]] = []
        for line, cells in self._filled_rows():
            name, alone = cells[0].lower(), extent(cells) == 1
            comment = name.startswith("#") and (len(cells) < len(header) or alone)
            if line <= self._header_line or comment or cells == header:
                continue
            note = alone and " " in name and len(header) > 1 and not names_have_spaces
            if note or name in _TOTALS or (closing and _MORE_TOTALS.fullmatch(name)):
                closing.append((line, cells))
            else:
                yield from [*closing, (line, cells)]
                closing, names_have_spaces = [], names_have_spaces or " " in name

    def _decimal_mark(self) -> str:
        mark = decimal_mark(chain.from_iterable(cells[1:] for _, cells in self._body()))
        return "," if mark == "?" and self._separator == ";" else mark


def _has_content(line: str) -> bool:
    return not line.startswith(_METADATA) and bool(line.strip(" \t\n,;"))


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
