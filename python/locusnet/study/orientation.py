"""Where each table has its samples: along which side, and in which column. The IDs of the other files decide."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, product
from typing import Any, Literal

import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.id_columns import MATCHING_SHARE, IdColumn, could_identify, id_key, matching_column, shared_share
from locusnet.io.log import Step, decided, warn
from locusnet.io.sample_tables import SampleTable

Side = Literal["rows", "columns"]

_Keys = list[set[str]]
"""The IDs of one side of a table: those of its usual column, and then of any others that could hold them."""


def orient(
    tables: Mapping[str, SampleTable],
    known: Mapping[str, pd.Index],
    positions: Mapping[str, Any],
    spellings: Mapping[str, str],
    told: Mapping[str, Side],
) -> tuple[dict[str, bool], list[Step]]:
    """Whether each table has its samples in rows; those that do are told their column of IDs.

    `known` are the IDs of the other parts. Shared IDs decide, then headings; a table's shape never does.
    """
    if told.keys() - tables or set(told.values()) - {"rows", "columns"}:
        raise InputError(f"`samples_in` takes 'rows' or 'columns' for the plain tables, here {examples(tables)}.")

    def keys(ids: Iterable[object]) -> set[str]:
        return {id_key(spellings.get(str(name), str(name))) for name in ids}

    options = {
        name: [told[name] == "rows"] if name in told else _likely(name, t, positions) for name, t in tables.items()
    }
    sides = {name: [_keys_of(tables[name], rows, keys) for rows in either] for name, either in options.items()}
    sides |= {name: [[keys(ids), *_without_families(name, ids, keys)]] for name, ids in known.items()}
    chosen = dict(zip(sides, _best_sides(list(sides.values())), strict=True))
    in_rows = {name: options[name][chosen[name]] for name in tables}
    for name, table in tables.items():
        others = [ids for other in sides if other != name for ids in sides[other][chosen[other]]]
        if in_rows[name] and others and len(columns := table.id_candidates) > 1:
            shares = [max(shared_share(keys(column.cells), ids) for ids in others) for column in columns]
            table.use_ids(matching_column(columns, shares, name, table.table.path))
    log = [Step(name, f"samples are in {'rows' if rows else 'columns'}") for name, rows in in_rows.items()]
    if len(sides) == 1 and not told:
        for name, table in tables.items():
            if in_rows[name] and not table.names_samples and name in ("genotypes", "expression"):
                detail = "no other file shows where the samples are, so these rows were taken for them; "
                log = [warn(name, f"{detail}head that column 'id' or 'gene' to say which it is", table.row_ids[:4])]
    return in_rows, log


def indexed_by_ids(frames: Mapping[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], list[Step]]:
    """The frames that have only pandas' row numbers, each indexed by its column that matches the others' IDs."""
    numbered = {name: frame for name, frame in frames.items() if _has_row_numbers(frame)}
    if not numbered or len(frames) == 1:
        return {}, []
    columns = {name: _id_candidates(frame) for name, frame in numbered.items()}
    indexed, log = {}, []
    for name, own in columns.items():
        others = [set(map(id_key, frame.index.astype(str))) for n, frame in frames.items() if n not in numbered]
        shares = []
        for column in own if len(own) > 1 else ():
            alike = [one for n in columns if n != name for one in columns[n][1:] if one.heading == column.heading]
            references = others + [set(map(id_key, one.cells)) for one in alike]
            shares.append(max((shared_share(set(map(id_key, column.cells)), ids) for ids in references), default=0))
        if shares and (column := matching_column(own, shares, name, name)).at:
            indexed[name] = frames[name].set_index(frames[name].columns[column.at - 1])
            log.append(decided(name, f"the sample IDs are in the column {column.heading!r}, which matches the others"))
    return indexed, log


def _has_row_numbers(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.RangeIndex) and frame.index.name is None and frame.index.start == 0


def _id_candidates(frame: pd.DataFrame) -> list[IdColumn]:
    """The row numbers, and the columns that could hold IDs. In a wide frame, only the outer ones are tried."""
    found = [IdColumn(0, "", list(map(str, frame.index)))]
    width = frame.shape[1]
    for at in sorted({*range(min(50, width)), *range(max(0, width - 50), width)}) if width > 1 else ():
        column = frame.iloc[:, at]
        if column.dtype.kind != "f" and column.is_unique and could_identify(cells := list(map(str, column))):
            found.append(IdColumn(at + 1, str(column.name), cells))
    return found


def _likely(part: str, table: SampleTable, positions: Mapping[str, Any]) -> list[bool]:
    """Whether the samples are in rows: the likelier answer first."""
    if table.has_features_in_rows:
        return [False]
    placed = positions.get({"genotypes": "variants", "expression": "genes"}.get(part, ""))
    features = table.names_features or (
        placed is not None and placed.index.isin(table.row_ids).sum() > placed.index.isin(table.column_ids).sum()
    )
    return [not features, bool(features)]


def _keys_of(table: SampleTable, in_rows: bool, keys: Callable[[Iterable[object]], set[str]]) -> _Keys:
    if not in_rows:
        return [keys(table.column_ids), *_without_families(table.part, table.column_ids, keys)]
    return [keys(column.cells) for column in table.id_candidates] or [set()]


def _without_families(part: str, ids: Iterable[object], keys: Callable[[Iterable[object]], set[str]]) -> _Keys:
    names = list(map(str, ids)) if part == "genotypes" else []
    return [keys(name.partition("_")[2] for name in names)] if names and all("_" in name for name in names) else []


def _best_sides(sides: Sequence[Sequence[_Keys]]) -> tuple[int, ...]:
    """For each table, the side under which the tables share most IDs; if it is all one, the first.

    An overlap counts only up to one half, so that two tables which both number their genes or variants are not turned
    round for it. That of an unusual column counts only if it reaches one half, and then a little less.
    """

    def overlap(ours: _Keys, theirs: _Keys) -> float:
        unusual = any(shared_share(a, b) >= MATCHING_SHARE for a, b in product(ours, theirs))
        return max(min(shared_share(ours[0], theirs[0]), MATCHING_SHARE), 0.49 if unusual else 0)

    def merit(choice: tuple[int, ...]) -> tuple[float, int]:
        chosen = [table[side] for table, side in zip(sides, choice, strict=True)]
        return sum(overlap(a, b) for a, b in combinations(chosen, 2)), -sum(choice)

    return max(product(*(range(len(table)) for table in sides)), key=merit)
