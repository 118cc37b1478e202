"""Finds a model's variants in other genotypes, whichever allele and strand those count."""

from itertools import chain

import numpy as np
import pandas as pd

from locusnet._types import Indices
from locusnet.errors import InputError, examples
from locusnet.study import Study, read_study
from locusnet.study.alleles import match_alleles, moved_variant
from locusnet.study.study import GenotypesLike


def new_samples(genotypes: GenotypesLike) -> Study:
    """What a model is asked to predict from: a Study, a table, a file, or one sample's calls as a Series by variant."""
    if isinstance(genotypes, pd.Series):
        genotypes = genotypes.to_frame("sample" if genotypes.name is None else genotypes.name).T.infer_objects()
    return genotypes if isinstance(genotypes, Study) else read_study(genotypes=genotypes)


def match_variants(wanted: pd.DataFrame, position_unit: str, study: Study) -> pd.DataFrame:
    """A model's variants in the study, as `match_alleles` gives them. It is an error if the builds differ."""
    have, has_bp = study.variants, position_unit == study.position_unit == "bp"
    if has_bp and (name := moved_variant(wanted, have)):
        raise InputError(
            f"The genotypes seem to be on another genome build: {name} lies at {have['position'][name]:.0f}, but at "
            f"{wanted['position'][name]:.0f} in the model, and most others differ too. Lift them over, or pass "
            "study.dosages() to match by ID alone if the same alleles are counted."
        )
    table = match_alleles(wanted, have, by_position=has_bp).drop(columns="other_strand")
    if len(table) and not (table["column"] >= 0).any():
        raise InputError(
            f"None of the model's variants is in these genotypes with the same alleles: {examples(wanted.index)} "
            f"against {examples(have.index)}. Check the IDs, the alleles and the genome build."
        )
    return table


def codes_in(study: Study, columns: Indices) -> tuple[int, ...]:
    """The genotype codes in use at these variants, such as (0, 1, 2). Dosages count as the nearest code."""
    if study.ploidy and study.ploidy > 2:
        return 0, study.ploidy
    codes: set[float] = set()
    some, others = study.genotypes.blocks(columns[:100]), study.genotypes.blocks(columns[100:])
    for _, block in chain(some, others):  # With a known ploidy, the first few mostly settle it.
        ends = np.rint([extreme.reduce(block, axis=None) for extreme in (np.fmin, np.fmax)])
        for part in (block[:, :20], block):  # A few variants mostly show every code between the extremes.
            codes.update(pd.unique(np.rint(part).clip(max=study.ploidy or np.inf).ravel("K")).tolist())
            if codes.issuperset(ends) and sum(ends[0] <= code <= ends[1] for code in codes) > ends[1] - ends[0]:
                break
        if study.ploidy and codes.issuperset(range(study.ploidy + 1)):
            break
    whole = sorted(int(code) for code in codes if not np.isnan(code))
    return tuple(whole if len(whole) <= 3 else (whole[0], whole[-1]))


def mirror_sum(ours: tuple[int, ...], study: Study, columns: Indices) -> int:
    """What the codes for the two alleles add up to: 2 for diploids, 1 for haploids. Refuses two different codings."""
    theirs, samples = codes_in(study, columns), len(study.samples)
    if not ours or not theirs:
        return 0
    low, high = min(ours + theirs), max(ours + theirs)
    _require_same_ploidy(ours, study, columns)
    shifted = max(ours[-1] - ours[0], theirs[-1] - theirs[0]) <= 2 < high - low
    # Among few calls, a code may be absent by chance.
    if shifted or ({ours, theirs} == {(0, 1), (0, 2)} and (samples >= 10 or samples * len(columns) >= 200)):
        raise InputError(
            f"The model was fitted on genotypes coded {'/'.join(map(str, ours))}, and these are coded "
            f"{'/'.join(map(str, theirs))}. Recode them as the model's were."
        )
    return low + high


def _require_same_ploidy(ours: tuple[int, ...], study: Study, columns: Indices) -> None:
    """A polyploid's heterozygote would pass for a diploid's homozygote. Only its highest codes give it away."""
    highest = np.hstack([np.fmax.reduce(block, axis=0) for _, block in study.genotypes.blocks(columns)])
    is_polyploid = study.ploidy > 2 if study.ploidy else (highest > 2.5).mean() > 0.02
    is_diploid = study.ploidy == 2 or (not is_polyploid and len(study.samples) * len(columns) >= 200)
    differs = is_diploid or ours[-1] > (study.ploidy or np.inf) if ours[-1] > 2 else is_polyploid
    if differs and ours[0] == 0 and (study.ploidy or not np.nanmin(study.genotypes.read(columns[:200])) > 0):
        raise InputError(
            f"The model was fitted on genotypes that count up to {ours[-1]} copies, and these count up to "
            f"{study.ploidy or np.nanmax(highest):g}: the ploidy differs. Call or scale them as the model's were."
        )
