"""Finding one table's variants in another, whichever allele and strand each counts."""

import numpy as np
import pandas as pd

from locusnet._types import Indices, Mask

ABSENT, OTHER_ALLELES = "is absent", "has other alleles"

_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
_UNKNOWN, _NO_COMPLEMENT = -1, -2
_ALLELES = ["counted_allele", "other_allele"]


def match_alleles(wanted: pd.DataFrame, have: pd.DataFrame, *, by_position: bool, by_id: bool = True) -> pd.DataFrame:
    """For each wanted variant: its `column` (its row in `have`; -1 with a `fault` if none), `swapped`, `other_strand`
    and `strand_ambiguous`.

    Both tables are indexed by ID, and have chr, position and the two alleles. A variant is sought by ID, then by
    position. Where both sides name alleles, they must agree. An A/T or C/G variant is taken to be on the same strand.
    """
    ours, theirs, complement = _allele_codes(wanted, have)
    flipped = complement[ours]
    readings = [ours, ours[:, ::-1], flipped, flipped[:, ::-1]]
    column, reading, is_seen = np.full(len(wanted), -1), np.zeros(len(wanted), int), np.zeros(len(wanted), bool)

    def take(rows: Indices, columns: Indices) -> None:
        is_seen[rows] = True
        for at, alleles in enumerate(readings):
            fits = np.flatnonzero(_agree(alleles[rows], theirs[columns]) & (column[rows] < 0))[::-1]
            column[rows[fits]], reading[rows[fits]] = columns[fits], at

    if by_id:
        take(*_of_one_name(wanted.index, have.index))
    if by_position and (column < 0).any():
        # A site can hold several variants, and one that is known by its own ID stands in for no other.
        free = (theirs != _UNKNOWN).any(axis=1) & ~np.isin(np.arange(len(have)), column)
        take(*_at_one_site(wanted, (column < 0) & (ours != _UNKNOWN).all(axis=1), have, free))
    found = column >= 0
    table = {"column": column, "swapped": reading % 2 == 1, "other_strand": reading >= 2}
    table["strand_ambiguous"] = found & (flipped[:, 0] == ours[:, 1])
    faults = np.array(["", ABSENT, OTHER_ALLELES], dtype=object)[np.where(found, 0, 1 + is_seen)]
    return pd.DataFrame(table | {"fault": faults}, index=wanted.index)


def moved_variant(ours: pd.DataFrame, theirs: pd.DataFrame) -> str | None:
    """If most variants that both tables name lie at other positions, as on another genome build, one of them."""
    rows, columns = _of_one_name(ours.index, theirs.index)
    shift = ours["position"].to_numpy(float)[rows] - theirs["position"].to_numpy(float)[columns]
    moved = np.abs(shift) > 0
    return str(ours.index[rows[moved][0]]) if 2 * moved.sum() > np.isfinite(shift).sum() else None


def _allele_codes(wanted: pd.DataFrame, have: pd.DataFrame) -> tuple[Indices, Indices, Indices]:
    """A number for each allele of each table, and for each number that of its complement."""
    codes, texts = pd.factorize(np.concatenate([table[_ALLELES].to_numpy(object) for table in (wanted, have)]).ravel())
    numbers = {base: number for number, base in enumerate(_COMPLEMENT)}
    # PLINK writes 0 for an allele that it has not seen.
    known = [
        _UNKNOWN if text in ("0", ".", "") else numbers.setdefault(str(text).upper(), len(numbers)) for text in texts
    ]
    alleles = np.array([*known, _UNKNOWN], dtype=np.intp)[codes].reshape(-1, 2)
    complement = np.full(len(numbers) + 1, _NO_COMPLEMENT)
    complement[: len(_COMPLEMENT)] = [numbers[base] for base in _COMPLEMENT.values()]
    return alleles[: len(wanted)], alleles[len(wanted) :], complement


def _agree(ours: Indices, theirs: Indices) -> Mask:
    return np.asarray(((ours == theirs) | (ours == _UNKNOWN) | (theirs == _UNKNOWN)).all(axis=1))


def _of_one_name(wanted: pd.Index, have: pd.Index) -> tuple[Indices, Indices]:
    """The rows and columns of the pairs. The names are unique on at least one side."""
    if have.is_unique:
        rows = np.flatnonzero((columns := have.get_indexer(wanted)) >= 0)
        return rows, columns[rows]
    columns = np.flatnonzero((rows := wanted.get_indexer(have)) >= 0)
    return rows[columns], columns


def _at_one_site(wanted: pd.DataFrame, rows: Mask, have: pd.DataFrame, columns: Mask) -> tuple[Indices, Indices]:
    def sites(table: pd.DataFrame, chosen: Mask, name: str) -> pd.DataFrame:
        own = {"chr": table["chr"].to_numpy(object)[chosen], "position": table["position"].to_numpy(float)[chosen]}
        return pd.DataFrame(own | {name: np.flatnonzero(chosen)}).astype({"chr": object}).dropna()

    pairs = sites(wanted, rows, "row").merge(sites(have, columns, "column")).sort_values("column")
    return pairs["row"].to_numpy(), pairs["column"].to_numpy()
