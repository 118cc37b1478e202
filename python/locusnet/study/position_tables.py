"""A table of positions as people download it: what its columns hold, and which row is whose."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from locusnet.arguments import require_unique
from locusnet.errors import InputError, counted, examples
from locusnet.io.cells import numeric_column, text_column, typed_column
from locusnet.io.headings import find_column, heading_key, heading_words
from locusnet.io.id_columns import r_spelling
from locusnet.io.log import decided

_CHROMOSOMES = ("chr", "chrom", "chromosome", "chromosomename", "seqname", "seqnames", "seqid", "contig", "chrsnp")
_CHROMOSOME_WORDS = {"chr", "chrom", "chromosome", "scaffold", "contig", "lg", "linkage"}
_PLACE = re.compile(
    r"(?:gene|tx|transcript|chrom)?(?:(?P<end>end|stop|right|s2)|start|left|s1|tss|position|pos|location|)"
    r"(?:position)?(?P<unit>bp|kb|mbp?|cm|)"
)
_VERSION = re.compile(r"^(ENS[A-Z]*\d{11}|[NX][MR]_\d+)\.\d+(_\d+)?")
_MAIN_CHROMOSOME = re.compile(r"(?i)(chr)?(\d{1,2}[A-Z]{0,2}|[IVX]+|[XZ]|MT?)")
_ONE_GENE_BP = 3e6


def place_heading(heading: object) -> re.Match[str] | None:
    key = heading_key(heading)
    return None if key in ("", "gene", "tx", "transcript", "chrom") else _PLACE.fullmatch(key)


def chromosome_heading(headings: Iterable[Any]) -> Any:
    """A usual heading, or else the first with such a word that is not one of a position. None if there is none."""
    headings = list(headings)
    worded = (name for name in headings if heading_words(name) & _CHROMOSOME_WORDS)
    others = (name for name in worded if not heading_words(name) & {"pos", "position", "start", "end", "length"})
    return find_column(headings, _CHROMOSOMES) or next(others, None)


def without_version(name: str) -> str:
    """An Ensembl or RefSeq ID without its version. Other names keep their dots, which are part of many."""
    return _VERSION.sub(r"\1", name) if name.startswith(("ENS", "NM_", "NR_", "XM_", "XR_")) else name


def rows_for(table: pd.DataFrame, ids: pd.Index, kind: str, synonyms: pd.DataFrame | None = None) -> pd.DataFrame:
    """The table's row for each ID, found through whichever of its columns names most of them.

    Failing that, a column of `synonyms` stands for the IDs. The result's attrs["log"] has what was decided.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`{kind}` must be a DataFrame of positions. Files are read by read_study.")
    require_unique(table.columns, "column", f"The table of {kind}")
    if table.index.equals(ids):
        return _with_position_heading(table, kind)
    others = [] if synonyms is None else [text_column(column).fillna("") for column in _name_columns(synonyms)[1:]]
    for own in (ids, *others):
        wanted = pd.Index(own).map(without_version)
        if (names := _matching_names(table, wanted)).isin(wanted[wanted != ""]).any():
            break
    else:
        raise InputError(
            f"The table of {kind} names none of the study's {kind}: it has {examples(table.index)}; "
            f"the study has {examples(ids)}. Use the same names in both."
        )
    listed = names.isin(wanted) & (names != "")
    rows = _with_position_heading(table[listed].set_axis(names[listed]), kind, table.columns[:1])
    return (rows if rows.index.is_unique else _one_row_each(rows, kind)).reindex(wanted).set_axis(ids)


def _name_columns(table: pd.DataFrame) -> list[pd.Series]:
    chromosome = chromosome_heading(table)
    return [table.index.to_series(), *(table[n] for n in table if place_heading(n) is None and n != chromosome)]


def _matching_names(table: pd.DataFrame, wanted: pd.Index) -> pd.Index:
    """The best column of names, spelled as `wanted` where they differ only by version, letter case or R's rewriting."""
    columns = (pd.Index(text_column(column).fillna("").map(without_version)) for column in _name_columns(table))
    best, most = pd.Index([]), -1
    for names in columns:
        if len(absent := wanted.difference(names)):
            spare = names.difference(wanted)
            loose = [pd.Series(side, [r_spelling(str(name)).casefold() for name in side]) for side in (absent, spare)]
            ours, theirs = (side[~side.index.duplicated(keep=False)] for side in loose)
            if renames := dict(zip(theirs[shared := ours.index.intersection(theirs.index)], ours[shared], strict=True)):
                names = pd.Index([renames.get(name, name) for name in names])
        if (count := wanted.isin(names).sum()) > most:
            best, most = names, count
        if most == len(wanted):
            break
    return best


def _with_position_heading(table: pd.DataFrame, kind: str, names: Iterable[Any] = ()) -> pd.DataFrame:
    """If no heading is one of positions, they are the column of large whole numbers, or the two that end alike."""
    places = {name: bool(match["end"]) for name in table if (match := place_heading(name))}
    if not (chromosome := chromosome_heading(table)) or list(places.values()) not in ([], [True]):
        return table
    columns = {name: typed_column(column) for name, column in table.items() if name not in (chromosome, *names)}
    numbers = {name: column.dropna() for name, column in columns.items() if column.dtype.kind == "f" and column.any()}
    large = [name for name, cells in numbers.items() if cells.median() >= 1000 and not (cells % 1).any()]
    large = [
        name for name in large if not heading_words(name) & {"id", "entrez", "entrezid", "length", "index", "size"}
    ]
    if places:  # Only the end is headed as usual. The start lies a little before it.
        end = next(iter(places))
        lengths = {name: (columns[end] - columns[name]).dropna() for name in large if name != end and end in large}
        if len(starts := [name for name, length in lengths.items() if length.between(0, _ONE_GENE_BP).all()]) != 1:
            return table
        renames = {starts[0]: "start", end: "end"}
    elif (
        len(large) == 2
        and ((columns[large[1]] - columns[large[0]]).dropna().abs() < _ONE_GENE_BP).all()
        and kind == "genes"
    ):
        renames = dict(zip(large, ("start", "end"), strict=True))
    elif len(large) == 1:
        renames = {large[0]: "pos"}
    elif worded := [name for name in numbers if name in large or heading_words(name) & {"pos", "position", "distance"}]:
        raise InputError(
            f"The table of {kind} does not say which of {examples(worded)} holds the positions, or in what unit. "
            "Head that column bp, Mb or cM."
        )
    else:
        return table
    table = table.rename(columns=renames)
    table.attrs = {"log": (decided(kind, f"positions, in base pairs, are from {examples(renames)}"),)}
    return table


def _one_row_each(rows: pd.DataFrame, kind: str) -> pd.DataFrame:
    """A name's copies on patches and on Y yield to the main one, and its transcripts join into one span."""
    log, chromosome = list(rows.attrs.get("log", ())), chromosome_heading(rows)
    rows = rows.assign(**{str(n): numeric_column(rows[n], f"The table of {kind}") for n in rows if place_heading(n)})
    places = [name for name in rows if place_heading(name) or name == chromosome]
    rows = rows[~rows[places].assign(name=rows.index).duplicated().to_numpy()]
    if len(repeated := rows.index[rows.index.duplicated()].unique()):
        is_main = (
            text_column(rows[chromosome]).str.fullmatch(_MAIN_CHROMOSOME).eq(True)
            if chromosome
            else pd.Series(True, rows.index)
        )
        rows = rows[(is_main == is_main.groupby(level=0).transform("max")).to_numpy()]
        groups, first = rows.groupby(level=0, sort=False), rows[~rows.index.duplicated()].copy()
        apart = groups[chromosome].nunique() > 1 if chromosome else pd.Series(False, first.index)
        for name in map(str, filter(place_heading, rows)):
            low, high = groups[name].min(), groups[name].max()
            is_span = kind == "genes" and high.max() > 5000
            apart |= high - low > (_ONE_GENE_BP if is_span else 0)
            first[name] = high if (found := place_heading(name)) and found["end"] else low
        if apart.sum() > 0.05 * len(first):
            raise InputError(
                f"The table of {kind}: duplicate name {examples(first.index[apart])}, at different places. "
                "Keep one row for each, or use unique IDs."
            )
        first.loc[apart, places] = np.nan
        detail = (
            f"{counted(len(repeated), 'name')} had several rows of positions; those on main chromosomes were joined"
        )
        log.append(
            decided(kind, detail + (f", and {apart.sum():,} that lie apart have none" if apart.any() else ""), repeated)
        )
        rows = first
    rows.attrs = {"log": tuple(log)}
    return rows
