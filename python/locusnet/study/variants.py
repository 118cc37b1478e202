"""Quality control of variants. Each step gives a new Study and reads the genotypes by block."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Mask
from locusnet.arguments import require_between, require_names
from locusnet.errors import InputError
from locusnet.io.log import Step, warn
from locusnet.study.components import principal_components
from locusnet.study.covariates import encode_covariates
from locusnet.study.linkage import SERIAL
from locusnet.study.positions import map_order, on_sex_chromosome
from locusnet.study.study import Study, require_study

NO_SEX = (
    "some lie on a sex chromosome, but no covariate is named sex, so differences between the sexes would pass for "
    "their effects; add sex as a covariate, or leave them out with prepare"
)

MIN_CALL_RATE, MIN_MAF, MIN_HWE_P = 0.9, 0.01, 1e-6
"""The default thresholds."""


def has_sex_covariate(study: Study) -> bool:
    return any(re.search(r"(?i)sex|gender|male", name) for name in study.covariate_table.columns)


def lacks_sex(study: Study) -> bool:
    """Whether there are variants on a sex chromosome but no covariate for sex."""
    return not has_sex_covariate(study) and bool(sex_chromosome_variants(study).any())


def sex_chromosome_variants(study: Study) -> Mask:
    """Those of `on_sex_chromosome`, unless the calls show that chromosomes 23 and 24 are autosomes, as in sheep."""
    chromosomes = study.variants["chr"]
    named = on_sex_chromosome(chromosomes).to_numpy(dtype=bool, copy=True)
    if not {"23", "24"} <= set(chromosomes[named]):
        return named

    def heterozygosity(on: Mask) -> float:
        """Over that of Hardy-Weinberg proportions. A missing call counts as homozygous, as a female's Y should."""
        columns = np.flatnonzero(on)[map_order(study.variants[on])]
        calls = study.genotypes.read(columns[:: -(-len(columns) // 300)])
        none, one, two = _core.summarise_calls(np.asfortranarray(calls), SERIAL)[:, 4:].T
        frequency = (one / 2 + two) / np.maximum(none + one + two, 1)
        return float(one.sum() / max((2 * len(calls) * frequency * (1 - frequency)).sum(), 1e-9))

    numbered = [chromosomes.isin([name]).to_numpy() for name in ("23", "24")]
    if min(map(heterozygosity, numbered)) >= 0.75 * heterozygosity(~named):
        named &= ~(numbered[0] | numbered[1])
    return named


def variant_statistics(study: Study, controls: Iterable[str] | None = None) -> pd.DataFrame:
    """For each variant: call_rate, frequency (of the counted allele), maf, constant, and hwe_p.

    `hwe_p` is the exact test of Hardy-Weinberg proportions, in the samples `controls` if given. It is NaN where those
    proportions are not expected: in crosses, inbred and haploid lines, and on sex chromosomes.
    """
    require_study(study)
    tested = None if controls is None else require_names(controls, study.samples, "sample")
    summary = np.zeros((len(study.variants), 7))
    for columns, block in study.genotypes.blocks():
        summary[columns] = _core.summarise_calls(np.asfortranarray(block), SERIAL)
        if tested is not None:
            summary[columns, 4:] = _core.summarise_calls(np.asfortranarray(block[tested]), SERIAL)[:, 4:]
    called, total, lowest, highest, *classes = summary.T
    # Without named alleles, the codes may be 0/1 for haploids, or anything else in an array.
    low, high = float(np.nanmin(lowest, initial=np.inf)), float(np.nanmax(highest, initial=-np.inf))
    if not high > low or (low >= 0 and high <= 2 and (high > 1 or study.variants["counted_allele"].notna().any())):
        low, high = 0, 2
    frequency = (total / np.where(called > 0, called, np.nan) - low) / (high - low)
    hwe_p = np.full(len(frequency), np.nan)
    expected = np.nansum(2 * frequency * (1 - frequency) * sum(classes))
    if (low, high) == (0, 2) and not study.is_cross and classes[1].sum() > 0.5 * expected:
        hwe_p = np.where(on_sex_chromosome(study.variants["chr"]), np.nan, hardy_weinberg_p(*classes))
    statistics = {"call_rate": called / len(study.samples), "frequency": frequency}
    statistics |= {"maf": np.minimum(frequency, 1 - frequency), "constant": ~(highest > lowest), "hwe_p": hwe_p}
    return pd.DataFrame(statistics, index=study.variants.index)


def hardy_weinberg_p(none: Floats, one: Floats, two: Floats) -> Floats:
    """The exact test of Wigginton, Cutler and Abecasis (2005), from the numbers of samples with 0, 1 and 2 copies."""
    from scipy.special import gammaln, softmax

    margins = pd.DataFrame({"n": none + one + two, "rare": one + 2 * np.minimum(none, two)}).astype(int)
    p, pairs = np.ones(len(margins)), margins.to_numpy()
    for rows in margins.groupby(["n", "rare"]).indices.values():  # Equal margins share one null distribution.
        n, rare = pairs[rows[0]]
        mixed = np.arange(rare % 2, rare + 1, 2)
        pure = (rare - mixed) // 2
        chance = softmax(mixed * np.log(2) - gammaln(mixed + 1) - gammaln(pure + 1) - gammaln(n - mixed - pure + 1))
        ascending = np.sort(chance)
        as_rare = np.searchsorted(ascending, chance[one[rows].astype(int) // 2] * (1 + 1e-9), side="right")
        p[rows] = np.cumsum(ascending)[as_rare - 1]
    return np.minimum(p, 1.0)


def filter_variants(
    study: Study,
    *,
    min_call_rate: float = MIN_CALL_RATE,
    min_maf: float = MIN_MAF,
    min_hwe_p: float = MIN_HWE_P,
    controls: Iterable[str] | None = None,
    min_imputation_r2: float = 0.3,
) -> Study:
    """Drop variants that are poorly called, rare or out of Hardy-Weinberg proportions. A threshold of 0 is off.

    min_call_rate: the share of samples that must have a call.
    min_maf: the least minor allele frequency.
    min_hwe_p, controls: the least p of the exact test, in these samples if given. See `variant_statistics`.
    min_imputation_r2: the least imputation quality, where a VCF gives one. Records that failed its FILTER go too.
    """
    thresholds = {"call_rate": min_call_rate, "maf": min_maf, "hwe_p": min_hwe_p, "imputation_r2": min_imputation_r2}
    for name, value in thresholds.items():
        require_between(value, f"min_{name}", 0, 1)
    table = variant_statistics(study, controls)
    tests: list[tuple[str, str, pd.Series]] = []
    if "filter" in study.variants:
        passed = study.variants["filter"].fillna("PASS").isin(["PASS", "."])
        tests.append(("VCF filter", "that failed a filter of the VCF", ~passed))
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
        tests.append(("Hardy-Weinberg", reason, table["hwe_p"] < min_hwe_p))
    left = np.ones(len(table), dtype=bool)
    for step, reason, failed in tests:
        study = drop_variants(study, failed.to_numpy()[left], step, reason)
        left &= ~failed.to_numpy()
        if step in ("call rate", "Hardy-Weinberg") and 4 * study.log[-1].dropped > len(study.variants):
            cure = "min_call_rate" if step == "call rate" else "min_hwe_p"
            study = study.evolve([warn(step, f"over a fifth of the variants failed; to keep them, lower {cure}")])
    if table["hwe_p"].isna().all() and min_hwe_p > 0:
        study = study.evolve([Step("Hardy-Weinberg", "not tested: the samples are a cross, inbred or haploid")])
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
