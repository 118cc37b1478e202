"""Relationship matrices as other programs write them: square, as pairs, or in GCTA's and PLINK's formats."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.arguments import require_unique
from locusnet.errors import InputError, examples
from locusnet.io.cells import MISSING, is_number, numeric_column, text_column
from locusnet.io.files import existing_file, open_text, reading
from locusnet.io.headings import find_column
from locusnet.io.plink import plink_ids, read_fields
from locusnet.io.tables import Table
from locusnet.runtime.memory import require_memory

_WITH_ID_FILE = re.compile(r"(?i)(.*\.(?:grm|rel))(\.bin|\.gz|\.sp|\.id|\.N\.bin)?")
_PAIR_HEADINGS = (("id1", "iid1"), ("id2", "iid2"), ("relationship", "kinship", "value", "grm", "a", "k"))


@dataclass(frozen=True, eq=False)
class Listed:
    """Either a square matrix, or pairs: two rows of places, and their values."""

    ids: pd.Index | None
    values: Floats
    pairs: Indices | None = None
    spellings: dict[str, str] = field(default_factory=dict)


def has_id_file(path: Path) -> bool:
    return _WITH_ID_FILE.fullmatch(path.name) is not None


def read_ids(path: Path) -> tuple[pd.Index, dict[str, str]]:
    """One ID a line, or PLINK's family and ID."""
    fields = read_fields(existing_file(path), 1)
    fields = fields.iloc[int(fields.iloc[0, 0] in ("#FID", "#IID", "FID", "IID", "id")) :]
    return (pd.Index(fields[0].tolist()), {}) if fields.shape[1] == 1 else plink_ids(fields[0], fields[1])


def kinship_paths(path: Path) -> list[Path]:
    """The files that are read for this name: the matrix, and then its .id file if it has one."""
    if path.is_dir():
        return [path / "kinship.tsv"]
    if not has_id_file(path):
        return [path]
    stem = _WITH_ID_FILE.sub(r"\1", path.name)
    options = [path.with_name(stem + end) for end in (".bin", ".gz", ".sp", "")]
    if not path.name.endswith((".id", ".N.bin")):
        options.insert(0, path)
    return [next((option for option in options if option.is_file()), options[0]), path.with_name(f"{stem}.id")]


def read_with_id_file(path: Path) -> Listed:
    """GCTA's .grm.bin, .grm.gz and .grm.sp, and PLINK's .rel, each beside its .id file."""
    file, id_file = kinship_paths(path)
    ids, spellings = read_ids(id_file)
    file, stem, n = existing_file(file), id_file.stem, len(ids)
    if stem.lower().endswith(".grm") and file.suffix != ".bin":
        with open_text(file, "a GCTA matrix") as (text, _):
            rows = np.loadtxt(text, ndmin=2)
        if rows.shape[1] < 3 or not np.isin(rows[:, :2], np.arange(n) + (file.suffix != ".sp")).all():
            raise InputError(f"{file} numbers samples that {stem}.id lacks. The two do not belong together.")
        return Listed(ids, rows[:, -1], rows[:, :2].T.astype(np.intp) - (file.suffix != ".sp"), spellings)
    require_memory(24 * n * n, f"Reading {file}", "Give a sparse matrix (gcta --make-bK-sparse)")
    if file.suffix == ".bin":
        with reading(file, "a binary matrix"):
            values = np.fromfile(file, "<f8" if file.stat().st_size in (8 * n * n, 4 * n * (n + 1)) else "<f4")
    else:
        with open_text(file, "a PLINK matrix") as (text, _):
            values = np.hstack([np.array(line.split(), dtype=float) for line in text])
    if len(values) not in (n * n, n * (n + 1) // 2):
        raise InputError(f"{file} holds {len(values):,} numbers, which does not fit the {n:,} samples of {stem}.id.")
    matrix = np.zeros((n, n))
    matrix[np.ones((n, n), dtype=bool) if len(values) == n * n else np.tri(n, dtype=bool)] = values
    is_triangle = not np.triu(matrix, 1).any()
    return Listed(ids, matrix + is_triangle * np.tril(matrix, -1).T, None, spellings)


def pair_columns(headings: Sequence[Any]) -> list[Any]:
    """The columns of the two IDs and their value, if the headings name them."""
    found = [find_column(headings, keys) for keys in _PAIR_HEADINGS]
    return [] if None in found else found


def read_table(table: Table) -> Listed:
    """A square table with IDs on both sides, one side or neither; or a row for each pair."""
    if named := pair_columns(table.header):
        return listed_pairs(table.select([table.header.index(name) for name in named]).text(), str(table.path))
    header, rows = table.header, sum(1 for _ in table.rows(cell_bytes=0))
    first = next(table.rows(cell_bytes=0), header)
    numeric = all(is_number(cell) or cell in MISSING for cell in header)
    if numeric and rows + 1 == len(header) and header[0]:
        return Listed(None, _numbers(table.without_header(), 0)[1])
    if len(header) == 3 and (rows > 3 or (rows == 3 and not is_number(first[1])) or first[0] == first[1]):
        return listed_pairs((table.without_header() if is_number(header[2]) else table).text(), str(table.path))
    if rows + 2 == len(header) and all(map(is_number, header[1:])):
        ids, values = _numbers(table.without_header(), 1)
        return Listed(ids, values)
    if rows not in (len(header), len(header) - 1):
        raise InputError(
            f"{table.path} has {rows:,} rows and {len(header):,} columns, so it is no relationship matrix. "
            "Give a square table, a table of pairs (id1, id2, relationship) or a pedigree (id, father, mother)."
        )
    ids, values = _numbers(table, len(header) - rows)
    columns = pd.Index(header[-rows:])
    return listed_square(pd.DataFrame(values, columns if rows == len(header) else ids, columns), str(table.path))


def listed_square(frame: pd.DataFrame, where: str) -> Listed:
    """Both sides hold text IDs, in any order."""
    require_unique(frame.index, "sample", where)
    if len(odd := frame.index.symmetric_difference(frame.columns)):
        raise InputError(f"{where}: rows and columns must name the same samples, but {examples(odd)} are on one side.")
    values = frame[frame.index].to_numpy()
    if values.dtype.kind not in "fiub":
        values = np.column_stack([numeric_column(frame[name], where) for name in frame.index])
    return Listed(frame.index, values.astype(float))


def listed_pairs(frame: pd.DataFrame, where: str) -> Listed:
    ends = np.array([text_column(frame.iloc[:, side]) for side in (0, 1)])
    if pd.isna(ends).any():
        raise InputError(f"{where}: row {pd.isna(ends).any(axis=0).argmax() + 1} lacks an ID. Fill it in.")
    indices, ids = pd.factorize(ends.T.ravel())
    values = numeric_column(frame.iloc[:, 2].set_axis(pd.Index(ends[0] + " " + ends[1])), where).to_numpy()
    return Listed(pd.Index(ids.tolist()), values, indices.reshape(-1, 2).T)


def _numbers(table: Table, labels: int) -> tuple[pd.Index, Floats]:
    names, rows = zip(*table.numbers(labels, cell_bytes=24), strict=True)
    return pd.Index(["".join(name) for name in names]), np.array(rows)
