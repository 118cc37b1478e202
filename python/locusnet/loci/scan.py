"""scan_traits: each trait's LOD curve, and its peaks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.arguments import require_count, require_flag, require_names, require_seed, require_share, require_unique
from locusnet.errors import InputError, argument, caution, examples
from locusnet.io.chromosomes import chromosome_order
from locusnet.loci.mediation import candidate_table, mediation_at
from locusnet.loci.peaks import peaks_of
from locusnet.loci.result import LEVEL, PEAK_COLUMNS, Mediation, TraitScan
from locusnet.loci.target import Target
from locusnet.model.adjustments import Adjustment, is_plain, skipped_by
from locusnet.model.decide import null_model
from locusnet.model.null import NullModel, require_parts
from locusnet.runtime import Job
from locusnet.study import Study
from locusnet.study.kinship import KinshipLike
from locusnet.study.nodes import case_notes, covariate_names, listed_names, measured_traits
from locusnet.study.positions import require_window
from locusnet.study.study import memo_of

PERMUTATIONS = 1000


def scan_traits(
    study: Study,
    traits: str | Iterable[str] | None = None,
    *,
    max_p: float = LEVEL,
    permutations: int = PERMUTATIONS,
    mediation: bool = True,
    window: float | None = None,
    kinship: KinshipLike | None = None,
    skip: str | Iterable[str] = (),
    preset: str = "default",
    seed: int = 0,
    threads: int | None = None,
) -> TraitScan:
    """Map QTLs for continuous and binary traits, with LOD curves, genome-wide p-values and support intervals.

    traits: the names of the traits to map. The default is all that are numeric or have two levels, except covariates.
    max_p: the largest genome-wide p-value at which a peak is reported.
    permutations: the number of permutations for each trait's LOD threshold.
    mediation: whether to rank the study's genes as mediators of each peak, as `mediate` does.
    window: the largest distance from the locus at which a gene counts as local, in the study's `position_unit`. The
        default is `study.cis_window`.
    kinship: a pedigree, a relationship matrix or "genotypes". By default relatedness and ancestry are estimated from
        the genotypes.
    skip: the adjustments to turn off: "kinship", "sex", "ranks", "dominance", or "all".
    preset: "plain" is marker regression with only the study's covariates, as in R/qtl.
    seed, threads: the random seed, and the number of cores to use (by default, all that are available).
    """
    max_p, seed = require_share(max_p, "max_p"), require_seed(seed)
    permutations, mediation = require_count(permutations, "permutations", 100), require_flag(mediation, "mediation")
    plain = is_plain(preset, skip, kinship=kinship)
    # How noisy a sample's expression is says nothing of its traits.
    skipped = (skipped_by("all") - {"dominance"} if plain else {"weights"}) | skipped_by(skip)
    require_parts(study, "genotypes")
    window = None if window is None else require_window(window)
    names, notes = _chosen(study, traits)
    with Job(threads) as job:
        null = null_model(study, job, kinship=kinship, skip=frozenset(skipped))
        targets = _targets(null, names, notes, named=traits is not None)
        maps = [_map(target, max_p, permutations, seed, mediation, window) for target in targets]
    summary = pd.DataFrame([own.summary for own in maps]).set_index("trait")
    peaks = pd.DataFrame([peak for own in maps for peak in own.peaks], columns=list(PEAK_COLUMNS))
    notes += [*null.notes, *case_notes(study, summary.index), *_ranks_note(summary)]
    notes += null.constant_note(np.logical_and.reduce([np.isnan(own.lod) for own in maps]))
    scan = TraitScan(
        peaks=peaks.astype(PEAK_COLUMNS),
        curves=_curves(null, maps),
        traits=summary,
        candidates=candidate_table([found for own in maps for found in own.mediations]),
        permutations=permutations,
        position_unit=study.position_unit,
        is_cross=study.is_cross,
        n=int(summary["n"].max()),
        notes=tuple(notes),
    )
    if len(names) == 1 and (max_p, permutations, mediation, plain) == (LEVEL, PERMUTATIONS, True, False):
        _kept(study, names[0], window, kinship, skip, seed, lambda: _copy(scan))
    return scan


def trait_loci(
    study: Study,
    trait: str,
    *,
    window: float | None = None,
    kinship: KinshipLike | None = None,
    skip: str | Iterable[str] = (),
    seed: int = 0,
    threads: int | None = None,
) -> TraitScan:
    """`scan_traits` of one trait. It costs nothing after that call."""

    def scan() -> TraitScan:
        return scan_traits(study, trait, window=window, kinship=kinship, skip=skip, seed=seed, threads=threads)

    return _copy(_kept(study, trait, window, kinship, skip, seed, scan))


def _copy(scan: TraitScan) -> TraitScan:
    """What is kept must not change with a table that was handed out."""
    return replace(scan, **{name: getattr(scan, name).copy() for name in ("peaks", "curves", "traits", "candidates")})


def _kept(
    study: Study,
    trait: str,
    window: float | None,
    kinship: KinshipLike | None,
    skip: str | Iterable[str],
    seed: int,
    compute: Callable[[], TraitScan],
) -> TraitScan:
    options = repr((trait, window, sorted(skipped_by(skip) | {"weights"}), seed)).encode()
    parts = study.genotypes, study.variants, study.expression, study.genes, study.traits, study.covariates
    return memo_of(study).get("trait loci", (*parts, kinship, options), compute)


@dataclass(frozen=True, eq=False)
class _Map:
    summary: dict[str, Any]
    lod: Floats
    samples: Indices
    peaks: list[dict[str, Any]]
    mediations: list[tuple[dict[str, Any], Mediation]]
    """Each with its peak."""


def _chosen(study: Study, traits: str | Iterable[str] | None) -> tuple[pd.Index, list[str]]:
    if traits is None:
        names, notes = measured_traits(study, two_levels=True, advice="Name the traits to map.")
        if names.empty:
            raise InputError(f"The study has no trait to map. Give it {argument('traits')}.")
        return names, notes
    if study.traits.columns.empty:
        raise InputError(f"The study has no traits. Give it {argument('traits')}.")
    names = study.traits.columns[require_names(listed_names(traits), study.traits.columns, "trait")]
    require_unique(names, "trait", "traits")
    if len(both := names.intersection(covariate_names(study))):
        raise InputError(f"{examples(both)} cannot be both a trait and a covariate. Leave it out of one.")
    return names, []


def _targets(null: NullModel, names: pd.Index, notes: list[str], *, named: bool) -> Iterator[Target]:
    """A trait that cannot be mapped is an error if it was `named` or is the last hope, and otherwise adds a note."""
    failures = 0
    for name in names:
        try:
            target = Target.of(null, null.study.trait(name))
        except InputError as error:
            if named or (failures := failures + 1) == len(names):
                raise
            notes.append(caution(f"Left out a trait. {error}", stacklevel=4))
        else:
            yield target


def _map(target: Target, max_p: float, permutations: int, seed: int, mediation: bool, window: float | None) -> _Map:
    study = target.null.study
    lod, samples, null_lod, scale = target.scan(permutations, seed)
    if np.isnan(lod).all():
        raise InputError(f"No variant varies among the samples that have {target.name!r}, given the covariates.")
    peaks, mediations = [], []
    for variant, fit, low, high in peaks_of(target, lod, _core.lod_threshold(null_lod, max(max_p, LEVEL))):
        if (p := _core.genome_wide_p(target.null.kernel, null_lod, fit.lod)) > max_p:
            continue
        peak = {"trait": target.name, **_place(study, variant), "lod": lod[variant], "p": p}
        peak |= {"low": low, "high": high, "effect": fit.effect, "dominance": fit.dominance}
        peak |= {"explained": fit.explained, "counted_allele": study.variants["counted_allele"].iloc[variant]}
        peak |= {"n": samples[variant]}
        if mediation and len(study.genes):
            try:
                mediations.append((peak, found := mediation_at(target, variant, lod, window)))
            except InputError as error:  # The locus stands, even if its samples lack the expression.
                peak |= {"conclusion": str(error)}
            else:
                peak |= {"gene": found.genes.index[0], "probability": found.genes["probability"].iloc[0]}
                peak |= {"conclusion": found.conclusion}
        peaks.append(peak)
    order = target.null.in_map_order(np.arange(len(lod)))
    best = order[np.nanargmax(lod[order].round(7))]
    summary = {"trait": target.name, "n": target.null.n, "scale": scale}
    summary |= {"threshold": _core.lod_threshold(null_lod, LEVEL), "peaks": len(peaks), **_place(study, best)}
    summary |= {"lod": lod[best], "p": _core.genome_wide_p(target.null.kernel, null_lod, lod[best])}
    peaks.sort(key=lambda peak: -round(peak["lod"], 7))
    return _Map(summary, lod, samples, peaks, sorted(mediations, key=lambda pair: -round(pair[0]["lod"], 7)))


def _place(study: Study, variant: int) -> dict[str, Any]:
    row = study.variants.iloc[variant]
    return {"variant": row.name, "chr": row["chr"], "position": row["position"]}


def _curves(null: NullModel, maps: list[_Map]) -> pd.DataFrame:
    """In the order of the genome."""
    places = null.study.variants[["chr", "position"]].rename_axis("variant").reset_index()
    codes, names = pd.factorize(places["chr"])
    rank = np.append(pd.Index(chromosome_order(names)).get_indexer(names), len(names))[codes]
    order = null.in_map_order(np.arange(len(places)))
    order, parts = order[np.argsort(rank[order], kind="stable")], []
    for found in maps:
        tested = order[~np.isnan(found.lod[order])]
        parts.append(places.iloc[tested].assign(lod=found.lod[tested], n=found.samples[tested]))
        parts[-1].insert(0, "trait", found.summary["trait"])
    return pd.concat(parts, ignore_index=True)


def _ranks_note(summary: pd.DataFrame) -> list[str]:
    ranked = summary.index[summary["scale"] == "ranks"]
    sentence = f"Ranks were used to map {examples(ranked)}, since a few outlying samples could dominate a test."
    return [Adjustment(sentence, "a trait's heavy tails")] if len(ranked) else []
