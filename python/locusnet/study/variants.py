"""Quality control of variants. Each step gives a new Study and reads the genotypes by block."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats
from locusnet.arguments import require_between, require_flag, require_names
from locusnet.errors import InputError, argument
from locusnet.io.genotypes import Calls
from locusnet.io.log import Step, decided, warn
from locusnet.runtime import Job
from locusnet.study.components import principal_components
from locusnet.study.covariates import encode_covariates
from locusnet.study.hardy_weinberg import hardy_weinberg_p, stands_out
from locusnet.study.study import Study, require_study

MIN_CALL_RATE, MIN_MAF, MIN_HWE_P, MIN_IMPUTATION_R2 = 0.9, 0.01, 1e-6, 0.3
"""The default thresholds."""

_ORIGIN = re.compile(r"(?i)PASS|\.|(GENO)?TYPED(_ONLY)?|IMPUTED")
_ROUNDING = 0.1


def variant_statistics(
    study: Study, controls: Iterable[str] | None = None, *, threads: int | None = None
) -> pd.DataFrame:
    """For each variant: call_rate, frequency (of the counted allele), maf, constant, hwe_p and hwe_outlier.

    `hwe_p` is the exact test of Hardy-Weinberg proportions, in the samples `controls` if given. It is NaN where those
    proportions are not expected: in crosses, inbred, haploid and polyploid lines, and on sex chromosomes. A variant is
    an `hwe_outlier` if its heterozygosity also stands out from that of the study's other variants. `threads` is
    how many cores to use; by default, all that are available.
    """
    require_study(study)
    tested = None if controls is None else require_names(controls, study.samples, "sample")

    def summarise(calls: Calls, run: _core.Run) -> Floats:
        summary = _core.summarise_calls(calls, run)
        if tested is not None:
            summary[:, 4:] = _core.summarise_calls(np.asfortranarray(calls[tested]), run)[:, 4:]
        return summary

    with Job(threads) as job:
        summary = study.genotypes.fill(np.empty((len(study.variants), 7)), job, "Filtering variants", summarise)
    called, total, lowest, highest = summary[:, :4].T
    low, high = _coding(study, lowest, highest)
    frequency = ((total / np.where(called > 0, called, np.nan) - low) / (high - low)).clip(0, 1)
    hwe_p, outlier = np.full(len(frequency), np.nan), np.zeros(len(frequency), dtype=bool)
    usable = ~study.on_sex_chromosome & ~(lowest < -_ROUNDING) & ~(highest > 2 + _ROUNDING)
    classes = summary[usable, 4:].T
    expected = np.nansum((2 * frequency * (1 - frequency))[usable] * classes.sum(axis=0))
    if (low, high) == (0, 2) and classes[1].sum() > 0.5 * expected and not study.is_cross:
        hwe_p[usable], outlier[usable] = hardy_weinberg_p(*classes), stands_out(*classes)
    statistics = {"call_rate": called / len(study.samples), "frequency": frequency}
    statistics |= {"maf": np.minimum(frequency, 1 - frequency), "constant": ~(highest > lowest)}
    return pd.DataFrame(statistics | {"hwe_p": hwe_p, "hwe_outlier": outlier}, index=study.variants.index, copy=False)


def _coding(study: Study, lowest: Floats, highest: Floats) -> tuple[float, float]:
    """The codes of the two homozygotes. An array may have any; a few odd variants among diploid ones do not count."""
    if study.ploidy:
        return 0, study.ploidy
    low, high = float(np.nanmin(lowest, initial=np.inf)), float(np.nanmax(highest, initial=-np.inf))
    odd = (lowest < -_ROUNDING) | (highest > 2 + _ROUNDING)
    if not high > low or odd.sum() <= max(0.02 * len(odd), len(odd) > 2):
        is_haploid = (highest > 1 + _ROUNDING).sum() <= 0.02 * len(odd) and study.variants[
            "counted_allele"
        ].isna().all()
        return 0, 1 if is_haploid and high > low else 2
    return low, high


def failed_filters(study: Study) -> tuple[pd.Series, list[Step]]:
    """The labels in FILTER that each variant failed. One that stands beside PASS or names an origin is no failure."""
    given = study.variants["filter"].dropna().astype(str)
    sets = {text: set(text.split(";")) for text in given.unique()}
    harmless = {label for labels in sets.values() for label in labels if "PASS" in labels or _ORIGIN.fullmatch(label)}
    failed = given.map({text: ";".join(sorted(labels - harmless)) or None for text, labels in sets.items()})
    said = ", ".join(sorted(harmless - {"PASS", "."}))
    return failed.reindex(study.variants.index), [decided("VCF filter", f"no failure: {said}")] if said else []


def by_label(failed: pd.Series) -> str:
    counts = failed.dropna().str.split(";").explode().value_counts().sort_index()
    return f" ({', '.join(f'{label}: {count:,}' for label, count in counts.head(10).items())})" if len(counts) else ""


def filter_variants(
    study: Study,
    *,
    min_call_rate: float = MIN_CALL_RATE,
    min_maf: float = MIN_MAF,
    min_hwe_p: float = MIN_HWE_P,
    controls: Iterable[str] | None = None,
    min_imputation_r2: float = MIN_IMPUTATION_R2,
    keep_filtered: bool = False,
    threads: int | None = None,
) -> Study:
    """Drop variants that are poorly called, rare or out of Hardy-Weinberg proportions. A threshold of 0 is off.

    min_call_rate: the share of samples that must have a call.
    min_maf: the least minor allele frequency.
    min_hwe_p, controls: the least p of the exact test, in these samples if given. A variant goes only if it is also an
        outlier among the study's own: see `variant_statistics`.
    min_imputation_r2: the least imputation quality, where a VCF or pvar file gives one.
    keep_filtered: keep the records that failed its FILTER.
    threads: how many cores to use (by default, all that are available).
    """
    thresholds = {"call_rate": min_call_rate, "maf": min_maf, "hwe_p": min_hwe_p, "imputation_r2": min_imputation_r2}
    for name, value in thresholds.items():
        require_between(value, f"min_{name}", 0, 1)
    table = variant_statistics(study, controls, threads=threads)
    tests: list[tuple[str, str, pd.Series]] = []
    if not require_flag(keep_filtered, "keep_filtered") and "filter" in study.variants:
        labels, steps = failed_filters(study)
        if labels.notna().all():
            raise InputError(
                f"Every variant failed a filter of the VCF{by_label(labels)}. See {argument('keep_filtered')}."
            )
        study = study.evolve(step for step in steps if step not in study.log)
        tests.append(("VCF filter", f"that failed a filter of the VCF{by_label(labels)}", labels.notna()))
    if "imputation_r2" in study.variants:
        poor = study.variants["imputation_r2"].astype(float) < min_imputation_r2
        tests.append(("imputation", f"with an imputation r2 below {min_imputation_r2:g}", poor))
    seldom = f"called in under {100 * min_call_rate:.4g}% of samples"
    tests.append(("call rate", seldom, table["call_rate"] < min_call_rate))
    tests.append(("MAF", f"with minor allele frequency below {min_maf:g}", table["maf"] < min_maf - 1e-12))
    if table["hwe_p"].notna().any():
        reason = f"with a Hardy-Weinberg p below {min_hwe_p:g}"
        if controls is not None:
            reason += " in controls"
        tests.append(
            (
                "Hardy-Weinberg",
                f"{reason} that stand out from the rest",
                (table["hwe_p"] < min_hwe_p) & table["hwe_outlier"],
            )
        )
        if usual := int(((table["hwe_p"] < min_hwe_p) & ~table["hwe_outlier"]).sum()):
            why = "since the study's variants deviate similarly, as under inbreeding or population structure"
            study = study.evolve([decided("heterozygosity", f"{usual:,} with a small Hardy-Weinberg p stay, {why}")])
    left = np.ones(len(table), dtype=bool)
    for step, reason, failed in tests:
        study = drop_variants(study, failed.to_numpy()[left], step, reason)
        left &= ~failed.to_numpy()
        if step in ("call rate", "Hardy-Weinberg") and 4 * study.log[-1].dropped > len(study.variants):
            cure = "min_call_rate" if step == "call rate" else "min_hwe_p"
            study = study.evolve([warn(step, f"over a fifth of the variants failed; to keep them, lower {cure}")])
    if table["hwe_p"].isna().all() and min_hwe_p > 0:
        study = study.evolve(
            [Step("Hardy-Weinberg", "not tested: the samples are a cross, inbred, haploid or polyploid")]
        )
    return study


def add_genotype_pcs(study: Study, count: int) -> Study:
    """Add the leading principal components of the standardised autosomal genotypes to the covariates."""
    scores, shares = principal_components(study, "genotypes", count)
    components = {f"genotype_{name}": values for name, values in scores.items()}
    table = study.covariate_table.assign(**components)
    design, steps = encode_covariates(table)
    detail = f"added {len(components)}, with {shares.sum():.1%} of the variance"
    steps = [Step("genotype PCs", detail, 0, tuple(components)), *(step for step in steps if step not in study.log)]
    return study.evolve(steps, covariates=design, covariate_table=table)


def drop_variants(study: Study, failed: np.ndarray, step: str, reason: str) -> Study:
    """The study without the flagged variants. The step is logged even if there are none."""
    if len(failed) and failed.all():
        raise InputError(f"{step}: no variant is left after dropping those {reason}. Loosen the threshold.")
    kept, names = np.flatnonzero(~failed), tuple(study.variants.index[failed])
    record = Step(step, f"dropped {len(names):,} of {len(failed):,} variants {reason}", len(names), names)
    if not names:
        return study.evolve([record])
    return study.evolve([record], genotypes=study.genotypes.take(columns=kept), variants=study.variants.iloc[kept])
