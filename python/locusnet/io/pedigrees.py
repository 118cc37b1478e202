"""Pedigree tables: which columns hold whom."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from locusnet.arguments import require_names
from locusnet.errors import InputError, examples
from locusnet.io.cells import text_column
from locusnet.io.files import existing_file, format_suffix
from locusnet.io.headings import SAMPLE_IDS, find_column, heading_key, heading_words
from locusnet.io.plink import read_fields
from locusnet.io.tables import Table

PLINK_SUFFIXES = (".fam", ".ped", ".tfam")

_PARENTS = {
    "father": ("father", "sire", "dad", "pat", "paternal", "pid", "fa", "maleparent", "parent1", "par1", "p1"),
    "mother": ("mother", "dam", "mom", "mum", "mat", "maternal", "mid", "mo", "femaleparent", "parent2", "par2", "p2"),
}
_HEADINGS = {
    "id": (*SAMPLE_IDS, "indiv", "indid", "ind", "person", "personid", "subject", "progeny", "offspring", "child"),
    **{role: tuple(key + end for key in keys for end in ("", "id")) for role, keys in _PARENTS.items()},
    "family": ("fid", "famid", "familyid", "family", "fam", "pedigree", "pedigreeid", "pedid", "ped"),
    "twins": ("mztwin", "mztwinid", "mz", "mzid", "identicaltwin", "identicaltwins"),
}


def names_parents(headings: Any) -> bool:
    return find_column(headings, _HEADINGS["mother"]) is not None


def names_a_parent(heading: object) -> bool:
    return bool(heading_words(heading) & {"father", "mother", "sire", "dam", "parent"})


def pedigree_columns(given: Any, named: dict[str, str | None]) -> tuple[pd.DataFrame, str]:
    """The columns id, father, mother, family and twins as text (None where blank), and how to name their source."""
    where = "the pedigree"
    if isinstance(given, str | os.PathLike):
        given, where = _read(existing_file(given)), str(given)
    elif isinstance(given, dict):
        given = pd.DataFrame(given)
    elif not isinstance(given, pd.DataFrame):
        raise InputError(f"A pedigree is a DataFrame or a file with id, father and mother, not {given!r:.60}.")
    frame = given.reset_index(drop=given.index.name is None and given.index.dtype.kind == "i" and given.shape[1] > 2)
    frame.columns = pd.Index(map(str, frame.columns))
    found = {role: find_column(frame.columns, keys) for role, keys in _HEADINGS.items()}
    if found["father"] is None and heading_key(found["mother"]) in ("mid", "mo"):  # FID for the father, beside MID.
        found["father"], found["family"] = find_column(frame.columns, ["fid"]), None
    for role, name in named.items():
        if name is not None:
            found[role] = frame.columns[require_names([name], frame.columns, f"column of {where}")[0]]
    if found["id"] is None and len(spare := frame.columns.difference(pd.Index(found.values()), sort=False)):
        before_parents = frame.columns.get_indexer(pd.Index([spare[0], found["father"]]))
        found["id"] = spare[0] if before_parents[0] < before_parents[1] else None
    if lacking := [role for role in ("id", "father", "mother") if found[role] is None]:
        raise InputError(
            f"{where} has no column for {' or '.join(lacking)}; it has {examples(frame.columns, 8)}. "
            "Head the columns id, father and mother."
        )
    if not len(frame):
        raise InputError(f"{where} has no rows.")
    blank = pd.Series(None, index=frame.index, dtype=object)
    frame = frame.loc[:, ~frame.columns.duplicated()]
    return pd.DataFrame({role: blank if at is None else text_column(frame[at]) for role, at in found.items()}), where


def _read(path: Path) -> pd.DataFrame:
    if format_suffix(path) not in PLINK_SUFFIXES:
        return Table(path).text()
    fields = read_fields(path, 3)
    if names_parents(fields.iloc[0]):
        return fields.iloc[1:].set_axis(fields.iloc[0].tolist(), axis=1)
    if fields.shape[1] < 5:
        raise InputError(f"{path} has too few columns for PLINK's format. Add a line that names id, father and mother.")
    return fields.iloc[:, :4].set_axis(["family", "id", "father", "mother"], axis=1)
