"""The variants of a GWAS, a study or stored weights, found in a reference with their alleles and strands reconciled."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices, Mask
from locusnet.errors import InputError, examples
from locusnet.io.chromosomes import chromosome_order
from locusnet.study.alleles import OTHER_ALLELES, match_alleles, moved_variant

_LEAST_MATCHED = 0.05
_OTHER_STRAND = 0.01
"""The share of SNPs on the other strand from which A/T and C/G SNPs cannot be taken as written."""
_TELLING_FREQUENCY = 0.4

Frequencies = Callable[[Indices, Indices], tuple[Floats, Floats]]
"""Of the counted alleles: for rows of the source, and for as many of the reference. NaN where unknown."""


@dataclass(eq=False)
class Reconciled:
    rows: Indices
    """In the source."""
    columns: Indices
    """Of the same variants in the reference."""
    signs: Floats
    """-1 where the two count different alleles."""
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, flags: Mask, why: str) -> None:
        self.counts[f"dropped: {why}"] = int(flags.sum())
        self.rows, self.columns, self.signs = self.rows[~flags], self.columns[~flags], self.signs[~flags]

    def by_row(self, count: int) -> tuple[Indices, Floats]:
        """For each of the source's `count` variants: its column in the reference (-1 if none), and its sign."""
        columns, signs = np.full(count, -1), np.ones(count)
        columns[self.rows], signs[self.rows] = self.columns, self.signs
        return columns, signs

    def sentence(self, name: str) -> str:
        said = "; ".join(f"{count:,} {what}" for what, count in self.counts.items() if count)
        return f"Variants of {name}: {said}; {len(self.rows):,} used."


def reconcile(
    source: pd.DataFrame, reference: pd.DataFrame, names: tuple[str, str], frequencies: Frequencies | None = None
) -> Reconciled:
    """`source` has variant (its ID), chr, position, counted_allele and other_allele. `reference` is a study's variants.

    They are matched by position and alleles, or by ID where that matches more.
    """
    source = source.copy(deep=False)
    source["chr"] = _as_in(reference["chr"], source["chr"])
    found, how = _matched(source, reference, _at_known_positions(source, reference), by_id=False), "position"
    if _count(found) < min(len(source), len(reference)) and (
        named := _of_known_names(source, reference)
    ).sum() > _count(found):
        by_id = _matched(source, reference, named, by_id=True)
        found, how = (by_id, "ID") if _count(by_id) > _count(found) else (found, how)
    _require_overlap(source, reference, found, names, how)
    own, clashes = found[found["column"] >= 0], int((found["fault"] == OTHER_ALLELES).sum())
    result = Reconciled(own["column"].to_numpy(), own["at"].to_numpy(), np.where(own["swapped"], -1.0, 1.0))
    result.counts = {"given": len(source), f"matched {names[1]} by {how} and alleles": len(own)}
    result.counts |= {
        "with swapped alleles": int(own["swapped"].sum()),
        "on the other strand": int(own["other_strand"].sum()),
    }
    result.counts |= {"dropped: other alleles": clashes, "dropped: absent": max(len(source) - len(own) - clashes, 0)}
    if how == "ID" and (moved := moved_variant(reference, source.iloc[result.rows].set_index("variant"))):
        result.notes.append(
            f"{moved} and most others lie elsewhere in {names[0]} than in {names[1]}, as on another genome "
            "build, so IDs were matched."
        )
    ambiguous = own["strand_ambiguous"].to_numpy()
    if own["other_strand"].sum() >= _OTHER_STRAND * max((~ambiguous).sum(), 1):
        _orient(result, ambiguous, frequencies)
    # Two variants of the reference can match one row, as an insertion and a deletion do.
    result.drop(pd.Series(result.rows).duplicated(keep=False).to_numpy(), "two matches")
    return result


def _as_in(theirs: pd.Series, chromosomes: pd.Series) -> pd.Series:
    """PLINK numbers the X after the last autosome, where others name it."""
    ours, known = set(chromosomes.dropna().unique()), set(theirs.dropna().unique())
    numbered, named = (ours, known) if "X" in known else (known, ours)
    last = max((int(name) for name in named if name.isdecimal()), default=0)
    number = "23" if last <= 22 and "23" in numbered else str(last + 1)
    # Only Y, XY and MT follow it. If some autosomes are left out, the next number is just another autosome.
    is_next = str(last + 5) not in numbered and all(str(own) in named for own in range(1, last + 1))
    if "X" not in named or "X" in numbered or number not in numbered or not (number == "23" or is_next):
        return chromosomes
    old, new = (number, "X") if numbered is ours else ("X", number)
    return chromosomes.astype("category").cat.rename_categories({old: new})


def _at_known_positions(source: pd.DataFrame, reference: pd.DataFrame) -> Mask:
    """A quick sieve, since a GWAS may have many times the reference's variants."""
    return source["position"].isin(reference["position"].dropna().unique()).to_numpy()


def _of_known_names(source: pd.DataFrame, reference: pd.DataFrame) -> Mask:
    """pandas would turn each name into a Python object and back."""
    from pyarrow import array, compute, large_string

    ours, theirs = (
        array(names, from_pandas=True).cast(large_string()) for names in (source["variant"], reference.index)
    )
    return np.asarray(compute.is_in(ours, theirs))


def _matched(source: pd.DataFrame, reference: pd.DataFrame, tried: Mask, *, by_id: bool) -> pd.DataFrame:
    rows = np.flatnonzero(tried)
    if by_id:
        rows = rows[~_is_repeated(source.iloc[rows])]
    have = source.iloc[rows]
    have = have.set_axis(pd.Index(have["variant"].to_numpy(object), dtype=object)) if by_id else have
    found = match_alleles(reference, have, by_position=not by_id, by_id=by_id)
    return found.assign(column=np.append(rows, -1)[found["column"]], at=np.arange(len(found)))


def _is_repeated(table: pd.DataFrame) -> Mask:
    """Whether another row has the same ID and alleles, so that only their order could choose between them."""
    flags = table["variant"].duplicated(keep=False).to_numpy(copy=True)
    own = table[flags]
    alleles = map(frozenset, zip(own["counted_allele"], own["other_allele"], strict=True))
    flags[flags] = pd.Series(list(zip(own["variant"], alleles, strict=True)), dtype=object).duplicated(keep=False)
    return flags


def _count(found: pd.DataFrame) -> int:
    return int((found["column"] >= 0).sum())


def _require_overlap(
    source: pd.DataFrame, reference: pd.DataFrame, found: pd.DataFrame, names: tuple[str, str], how: str
) -> None:
    """On different builds a few variants still match by chance, so their share is what tells."""
    count, span = _count(found), _in_shared_span(source, reference)
    if count and (
        count >= _LEAST_MATCHED * span or (how == "ID" and count >= _LEAST_MATCHED * min(len(source), len(reference)))
    ):
        return
    if (clashes := int((found["fault"] == OTHER_ALLELES).sum())) > max(count, _LEAST_MATCHED * span, 10):
        raise InputError(
            f"{clashes:,} variants are in both {names[0]} and {names[1]}, but with other alleles. "
            "Check the columns of alleles."
        )
    ours, theirs = (set(table["chr"].dropna().unique()) for table in (source, reference))
    if ours and theirs and ours.isdisjoint(theirs):
        raise InputError(
            f"No chromosome is in both {names[0]} ({examples(chromosome_order(ours))}) and {names[1]} "
            f"({examples(chromosome_order(theirs))}), so they share no variant. "
            "Check the files, and how they name chromosomes."
        )
    share = (
        f"Only {count:,} of the {span:,} variants in the span that they share match"
        if span
        else "They share no variant"
    )
    raise InputError(
        f"The variants of {names[0]} and of {names[1]} do not fit. {share}: the first has {_sample(source)}, "
        f"and the second {_sample(reference.assign(variant=reference.index))}. They may be on different genome builds, "
        "such as GRCh37 and GRCh38. Lift one over, or give both the same IDs."
    )


def _in_shared_span(*tables: pd.DataFrame) -> int:
    """How many variants the sparser table has where both have some, by windows of 100 kb."""
    counts = []
    for table in tables:
        codes, names = pd.factorize(table["chr"])
        cells = pd.Series(codes * 1e6 + table["position"].to_numpy() // 1e5, copy=False).value_counts()
        cells = cells[cells.index >= 0]
        chromosomes = np.asarray(names, dtype=object)[(cells.index // 1e6).astype(int)]
        counts.append(cells.set_axis(pd.MultiIndex.from_arrays([chromosomes, cells.index % 1e6])))
    return int(pd.concat(counts, axis=1, join="inner").min(axis=1).sum())


def _sample(table: pd.DataFrame) -> str:
    def name(variant: object, chromosome: str, position: float) -> str:
        place = "" if pd.isna(chromosome) or pd.isna(position) else f"{chromosome}:{position:.0f}"
        return " at ".join(part for part in (variant, place) if isinstance(part, str) and part)

    return examples(name(*row) for row in table[["variant", "chr", "position"]].iloc[:2].itertuples(index=False))


def _orient(result: Reconciled, ambiguous: Mask, frequencies: Frequencies | None) -> None:
    """A/T and C/G SNPs read alike on both strands. Only a frequency far from one half tells which is meant."""
    at, unclear = np.flatnonzero(ambiguous), ambiguous.copy()
    if frequencies is not None and len(at):
        ours, theirs = frequencies(result.rows[at], result.columns[at])
        told = np.minimum(np.abs(ours - 0.5), np.abs(theirs - 0.5)) > 0.5 - _TELLING_FREQUENCY
        result.signs[at[told]], unclear[at[told]] = np.sign((ours - 0.5) * (theirs - 0.5))[told], False
        result.counts["A/T or C/G, oriented by frequency"] = int(told.sum())
    result.drop(unclear, "A/T or C/G of unknown strand")
