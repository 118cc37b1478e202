"""Genotype codes, in letters or numbers, turned into allele counts. What is ambiguous is refused."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet._types import Floats, Indices
from locusnet.arguments import require_between
from locusnet.errors import InputError, examples
from locusnet.io.cells import MISSING, is_number, to_floats
from locusnet.io.genotypes import GenotypeData, Genotypes
from locusnet.io.log import Step, warn

Codes = Mapping[Any, float | None]

_NO_CALLS = MISSING | {"U", "N", "NN", "??", "00", "0 0", "./.", ".|.", "N/N", "-/-", "NC", "-9"}
_NO_CALL_NUMBERS = frozenset({-999.0, -99.0, -9.0, 9.0, 99.0})
_HETEROZYGOTES = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
_ASK = "Say what each means, as in genotype_codes={'AA': 0, 'AB': 1, 'BB': 2, 'X': None}."


def decode_numbers(data: GenotypeData, codes: Codes | None, where: object) -> GenotypeData:
    """Codings such as -1/0/1 and 1/2/3 moved to start at 0, and numbers such as -9 read as missing."""
    counts: Counter[float] = Counter()
    for columns, block in data.genotypes.blocks():
        if np.isinf(block).any():
            variant = data.variants.index[columns[np.isinf(block).any(axis=0)][0]]
            raise InputError(f"{where}: variant {variant!r} has an infinite value. Replace it with NA.")
        # Fractions are tallied by their interval: 0.5 stands for all between 0 and 1.
        found = pd.Series(((np.floor(block) + np.ceil(block)) / 2).ravel("K")).value_counts()
        counts.update(dict(zip(found.index, found, strict=True)))
    log = list(data.log)
    if codes is not None:
        meaning = _given_meaning([f"{level:g}" for level in counts], codes, where)
        moves = {level: meaning[f"{level:g}"] for level in counts}
    elif any(level % 1 for level in counts):
        moves = dict.fromkeys(counts.keys() & _NO_CALL_NUMBERS, np.nan)
        if not all(-1 <= level <= 2 for level in counts.keys() - moves):
            moves = {}
            log.append(warn("genotypes", "they hold fractions outside 0 to 2; are these really genotypes?"))
    elif counts.keys() - _NO_CALL_NUMBERS == {1, 2} and len(data.samples) < 3 and counts.total() < 50:
        raise InputError(
            f"{where}: so few calls, all 1 or 2, could be allele counts or the codes of two homozygotes. "
            "Say what each means, as in genotype_codes={0: 0, 1: 1, 2: 2}."
        )
    else:
        moves = _usual_numbers(set(counts), where)
    step = _code_map({f"{level:g}": (moves[level], counts[level]) for level in sorted(moves)})
    genotypes = data.genotypes
    if any(level != value for level, value in moves.items()):
        genotypes = replace(genotypes, fetch=_Recoded(genotypes.fetch, moves))
    return replace(data, genotypes=genotypes, log=[*log, step])


def decode_text(calls: pd.DataFrame, codes: Codes | None, where: object) -> GenotypeData:
    """Samples by variants as text: the letters of a cross, pairs of alleles, or numbers."""
    indices, found = pd.factorize(calls.fillna("").to_numpy(dtype=object).ravel())
    indices, levels = indices.reshape(calls.shape), [str(level).strip() for level in found]
    used = {level.upper() for level in levels if level not in MISSING and level.upper() not in _NO_CALLS}
    variants, is_cross = pd.DataFrame(index=calls.columns), False
    if all(map(is_number, used)) and codes is None:
        values = to_floats([level if is_number(level) else "" for level in levels])[indices]
        return decode_numbers(GenotypeData(Genotypes.in_memory(values), calls.index, variants), None, where)
    if codes is not None:
        meaning = _given_meaning(levels, codes, where)
    elif cross := _cross_letters(used):
        meaning, is_cross = {level: cross[0].get(level.upper(), np.nan) for level in levels}, True
        variants = variants.assign(counted_allele=cross[1], other_allele=cross[2])
    else:
        pairs = [_alleles(level.upper()) if level.upper() in used else () for level in levels]
        if None in pairs:
            odd = pairs.index(None)
            row, column = np.argwhere(indices == odd)[0]
            raise InputError(
                f"{where}: sample {calls.index[row]!r}, variant {calls.columns[column]!r} holds the text "
                f"{levels[odd][:60]!r}, and the codes {examples(sorted(used), 8)} are no known coding. {_ASK}"
            )
        return _count_minor_alleles(indices, [pair or () for pair in pairs], calls, where)
    counts = np.bincount(indices.ravel())
    step = _code_map({level: (meaning[level], count) for level, count in sorted(zip(levels, counts, strict=True))})
    values = np.array([meaning[level] for level in levels])[indices]
    return GenotypeData(Genotypes.in_memory(values), calls.index, variants, log=[step], is_cross=is_cross)


def _usual_numbers(levels: set[float], where: object) -> dict[float, float]:
    absent = levels & _NO_CALL_NUMBERS | ({-1.0} & levels if 2 in levels else set())
    calls = levels - absent
    if not calls <= {0, 1, 2} and not calls <= {-1, 0, 1} and not calls <= {1, 2, 3}:
        raise InputError(
            f"{where}: the genotype codes {examples((f'{level:g}' for level in sorted(levels)), 8)} are ambiguous. "
            "Say what each means, as in genotype_codes={0: 0, 1: 1, 2: 2, 3: None}."
        )
    lowest = min(calls, default=0) if len(calls) > 1 else 0
    return {level: level - lowest for level in calls} | dict.fromkeys(absent, np.nan)


def _given_meaning(levels: list[str], codes: Codes, where: object) -> dict[str, float]:
    meaning = {
        str(code): np.nan if pd.isna(value) else require_between(value, f"In `genotype_codes`, {code!r}", -np.inf)
        for code, value in codes.items()
    }
    if unknown := sorted(set(levels) - meaning.keys() - _NO_CALLS):
        raise InputError(f"{where}: `genotype_codes` does not say what {examples(unknown)} mean. Add them.")
    return {level: meaning.get(level, np.nan) for level in levels}


def _cross_letters(used: set[str]) -> tuple[dict[str, float], str, str] | None:
    """The counts that the codes of a two-parent cross stand for, the counted parent and the other."""
    if "A" in used and used <= set("AHBCD") and ("H" in used or used == {"A", "B"}):
        return {"A": 0, "H": 1, "B": 2}, "B", "A"  # C is "not A" and D "not B": neither gives a count.
    if used == {"H", "B"}:
        return {"H": 1, "B": 2}, "B", "A"
    if used in ({"B", "D"}, {"B", "H", "D"}):
        return {"B": 0, "H": 1, "D": 2}, "D", "B"
    parents = sorted(set("".join(used)))
    if len(parents) == 2 and all(len(code) == 2 and code.isalpha() for code in used) and set(parents) - set("ACGT"):
        return {code: code.count(parents[1]) for code in used}, parents[1], parents[0]
    return None


def _alleles(code: str) -> tuple[str, ...] | None:
    """The two alleles of a call such as AG, A/G, 0|1, or a single IUPAC letter."""
    code = _HETEROZYGOTES.get(code, 2 * code if code in tuple("ACGT") else code)
    match = re.fullmatch(r"(\w+)[/|: ](\w+)", code) or re.fullmatch(r"([ACGTID])([ACGTID])", code)
    return match.groups() if match else None


def _count_minor_alleles(
    indices: Indices, pairs: list[tuple[str, ...]], calls: pd.DataFrame, where: object
) -> GenotypeData:
    """Each variant has its own two alleles. Of 0 and 1, as in VCF, 1 is counted; of others, the rarer."""
    alleles = np.array(sorted({allele for pair in pairs for allele in pair}, reverse=True), dtype=object)
    copies = np.array([[pair.count(allele) for allele in alleles] for pair in pairs], dtype=np.int8)
    totals: Indices = np.array([copies[indices, k].sum(axis=0) for k in range(len(alleles))])
    if len(many := calls.columns[np.flatnonzero((totals > 0).sum(axis=0) > 2)]):
        raise InputError(f"{where}: {examples(many)} have over two alleles. Remove them, or use VCF.")
    ranked = np.argsort(totals, axis=0, kind="stable")
    other, counted = ranked[-1], ranked[-2:][0]
    if as_vcf := set(alleles) == {"0", "1"}:
        counted, other = np.zeros_like(counted), np.ones_like(other)
    seen = as_vcf | ((totals > 0).sum(axis=0) > 1)
    values = np.where(np.array([bool(pair) for pair in pairs])[indices], copies[indices, counted] * seen, np.nan)
    names = {"counted_allele": pd.Series(alleles[counted]).where(seen).array, "other_allele": alleles[other]}
    step = Step("genotypes", f"pairs of alleles; {'allele 1' if as_vcf else 'the rarer of each variant'} is counted")
    return GenotypeData(Genotypes.in_memory(values), calls.index, pd.DataFrame(names, index=calls.columns), log=[step])


def _code_map(codes: Mapping[str, tuple[float, int]]) -> Step:
    meanings = [
        f"{code or 'blank'} = {'missing' if np.isnan(value) else f'{value:g}'} ({count:,} calls)"
        for code, (value, count) in codes.items()
    ]
    return Step("genotype codes", ", ".join(meanings) or "dosages, used as they are")


@dataclass(frozen=True)
class _Recoded:
    fetch: Any
    moves: dict[float, float]

    def __call__(self, columns: Indices) -> Floats:
        values: NDArray[Any] = self.fetch(columns)
        return np.select([values == level for level in self.moves], list(self.moves.values()), values)
