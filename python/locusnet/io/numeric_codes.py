"""Genotypes as numbers: where their coding starts, and which codes stand for a missing call."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.errors import InputError, argument, examples
from locusnet.io.code_map import Codes, code_map, given_meaning
from locusnet.io.genotypes import GenotypeData, Genotypes, as_dosages
from locusnet.io.log import warn

NOT_DOSAGES = "they hold fractions outside 0 to 2; are these really genotypes?"

_CODINGS = ({0, 1, 2}, {-1, 0, 1}, {1, 2, 3})
_USUAL_NO_CALLS = {-999, -99, -9, 9, 99}
_ROUNDING = 0.05
"""How far a dosage may pass the end of its range."""
_FEWEST_SAMPLES = 20
_RARE = 0.2
"""An end code that has more of the calls is a genotype. A homozygote of an intercross has a quarter."""


def decode_numbers(data: GenotypeData, codes: Codes | None, where: object) -> GenotypeData:
    """Codings such as -1/0/1 and 1/2/3 moved to start at 0, and codes that no coding explains read as missing."""
    counts, span = _tally(data, where)
    log, shift = list(data.log), 0.0
    if codes is not None:
        if span:
            raise InputError(
                f"{where} holds fractions, which {argument('genotype_codes')} cannot explain. Write NA if missing."
            )
        meaning = given_meaning([f"{level:g}" for level in counts], codes, where)
        moves = {level: meaning[f"{level:g}"] for level in counts}
    elif span and not any(span <= coding for coding in _CODINGS):
        moves = dict.fromkeys((counts.keys() & {-999, -99, -9, -1}) - span, np.nan)
        log.append(warn("genotypes", NOT_DOSAGES))
    else:
        absent = _no_calls(data.genotypes, counts, span, where)
        calls = (counts.keys() - absent) | span
        if calls == {1, 2} and len(data.samples) < 3 and data.genotypes.n_variants < 25:
            raise InputError(
                f"{where}: so few calls, all 1 or 2, could be allele counts or the codes of two homozygotes. "
                f"Say what each means, as in {argument('genotype_codes', {0: 0, 1: 1, 2: 2})}."
            )
        shift = min(calls) if len(calls) > 1 else 0
        moves = {level: np.nan if level in absent else level - shift for level in counts}
    listed = {f"{level:g}": (moves[level], counts[level]) for level in sorted(moves)}
    is_changed = bool(shift) or any(level != value for level, value in moves.items())
    genotypes = data.genotypes
    if is_changed:
        genotypes = replace(genotypes, fetch=_Recoded(genotypes.fetch, moves, shift))
    step = replace(code_map(listed, shift if span else None), decision=is_changed and codes is None)
    return replace(data, genotypes=genotypes, log=[*log, step])


def end_code_meaning(genotypes: Genotypes, end: float, middle: float) -> Literal["genotype", "missing", "either"]:
    """Whether a code at the end of three in a row is a homozygote, or marks gaps between the two other codes.

    A homozygote grows more common with its heterozygote from one variant to the next, and is on average no rarer than
    Hardy-Weinberg proportions make it. Gaps have no reason to do either. It is "either" where neither test can tell.
    """
    codes = end, middle, 2 * middle - end
    rounded = (np.rint(block) for _, block in genotypes.blocks())
    counts = np.hstack([[(calls == code).sum(axis=0) for code in (*codes, calls)] for calls in rounded])  # And not NaN.
    ends, middles, others, called = counts[:, counts[1:3].sum(axis=0) > 0].astype(float)
    is_rare = ends.sum() < _RARE * called.sum() - np.sqrt(called.sum())
    # Shallow sequencing leaves more gaps. An intercross differs in having twice as many heterozygotes as homozygotes.
    is_lopsided = end == -1 and min(len(ends), genotypes.n_samples) >= _FEWEST_SAMPLES
    is_lopsided &= ends.sum() < 0.8 * others.sum() and middles.sum() < 1.25 * others.sum()
    if not (is_rare or is_lopsided) or ends.sum() > min(middles.sum(), others.sum()):
        return "genotype"
    rate, mixed = ends / called, middles / (middles + others)
    noise = (errors := mixed * (1 - mixed) / np.maximum(middles + others - 1, 1)).mean()
    spread, slope, error = mixed.var() - noise, 0.0, np.inf
    if len(rate) >= 10:
        # The slope of the logs: about 1 under inbreeding, 2 or more without, and 0 for gaps.
        scale = mixed.mean() / max(rate.mean(), 1e-12) / max(spread, noise, 1e-12)
        products = (rate - rate.mean()) * (mixed - mixed.mean())
        slope, error = scale * products.mean(), scale * products.std() / np.sqrt(len(rate))
    if slope > max(0.3, (3 if spread > noise else 4.5) * error):
        return "genotype"
    # Among hybrids of two groups the slope may be negative.
    if genotypes.n_samples < _FEWEST_SAMPLES or slope < -max(0.3, 3 * error) or not _is_scattered(ends, called):
        return "either"
    if spread > noise and slope + 4 * error < 0.7:
        return "missing"
    # Of the q with which Hardy-Weinberg gives this share of heterozygotes, 2q / (1 + q); less the bias of a square.
    expected = max((called * ((mixed / (2 - mixed)) ** 2 - 4 * errors * (1 + mixed) / (2 - mixed) ** 4)).sum(), 0)
    is_scarce = ends.sum() < min(0.75 * expected, expected - 5 * np.sqrt(expected))
    return "missing" if is_scarce and not _is_mendelian(ends, called) else "either"


def _is_mendelian(counts: Floats, called: Floats) -> bool:
    """Whether the variants that have the code have it in a quarter of the samples, as in a family of full sibs."""
    return bool(abs((counts * (counts - 1) / np.maximum(called - 1, 1)).sum() / max(counts.sum(), 1) - 0.25) < 0.07)


def _is_scattered(counts: Floats, called: Floats) -> bool:
    """Over the variants, unlike the second homozygote of a backcross, which only the males' X has."""
    by_chance = -np.expm1(-called * counts.sum() / called.sum())
    return bool(np.count_nonzero(counts) >= by_chance.sum() / 3)


def _tally(data: GenotypeData, where: object) -> tuple[Counter[float], set[float]]:
    """How often each whole number occurs, and the whole numbers between which any fractions lie."""
    counts: Counter[float] = Counter()
    low, high = np.inf, -np.inf
    for columns, block in data.genotypes.blocks():
        if np.isinf(block).any():
            variant = data.variants.index[columns[np.isinf(block).any(axis=0)][0]]
            raise InputError(f"{where}: variant {variant!r} has an infinite value. Replace it with NA.")
        values = block.ravel("K")
        if (fractional := np.floor(values) < values).any():
            low, high = min(low, values[fractional].min()), max(high, values[fractional].max())
            values = values[~fractional]
        found = pd.Series(values).value_counts()
        counts.update(dict(zip(found.index, found, strict=True)))
    if low > high:
        return counts, set()
    first, last = np.floor(low + _ROUNDING), np.ceil(high - _ROUNDING)
    return counts, {first, min(first + 1, last), last} | {level for level in counts if first < level < last}


def _no_calls(genotypes: Genotypes, counts: Counter[float], span: set[float], where: object) -> set[float]:
    """The codes that mean missing. Those among the fractions, the `span`, cannot."""
    levels = counts.keys() | span
    far = {level for level in levels if abs(level) >= 5}
    absent = far if len(far) <= 2 and len(levels - far) > 1 else far & _USUAL_NO_CALLS
    if max(levels - absent, default=0) >= 2:
        absent |= ({-1.0} & levels) - span
    calls = levels - absent
    ends = sorted({min(calls, default=0), max(calls, default=0)} - span, key=counts.__getitem__)
    middles = {end: end + 1 if end == min(calls) else end - 1 for end in ends}
    if calls == {0, 1, 2, 3}:
        gaps = [end for end in ends if len(ends) == 1 or end_code_meaning(genotypes, end, middles[end]) == "missing"]
        if len(gaps) == 1:
            return absent | set(gaps)
    elif calls in _CODINGS and ends and not absent:
        meaning = end_code_meaning(genotypes, end := ends[0], middles[end])
        # Only -1 is as usual for a gap as for a genotype.
        if meaning == "either" and end == -1:
            raise InputError(
                f"{where}: -1 is the rarest code. It may be a homozygote (-1/0/1), or a missing call beside 0/1. Say "
                f"which, with {argument('genotype_codes', {-1: 0, 0: 1, 1: 2})} or "
                f"{argument('genotype_codes', {-1: None, 0: 0, 1: 1})}."
            )
        return {end} if meaning == "missing" else set()
    elif any(calls <= coding for coding in _CODINGS):
        return absent
    raise InputError(
        f"{where}: the genotype codes {examples((f'{level:g}' for level in sorted(levels)), 8)} are ambiguous: "
        "one may mean missing, or all may count the copies of a polyploid. "
        f"Say what each means, as in {argument('genotype_codes', {0: 0, 1: 1, 2: 2, 3: None})}."
    )


@dataclass(frozen=True)
class _Recoded:
    fetch: Any
    moves: dict[float, float]
    shift: float

    def __call__(self, columns: Indices) -> Floats:
        values = as_dosages(self.fetch(columns))
        moved = [level for level, value in self.moves.items() if value != level - self.shift]
        shifted: Floats = values - self.shift
        return (
            np.select([values == level for level in moved], [self.moves[k] for k in moved], shifted)
            if moved
            else shifted
        )
