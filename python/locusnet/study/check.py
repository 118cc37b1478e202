"""What a study holds, what was done to it, and what an analysis would set aside."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from locusnet.arguments import require_flag
from locusnet.errors import InputError, argument, either
from locusnet.io.cells import is_number
from locusnet.io.log import Step
from locusnet.study.counts import raw_counts_advice
from locusnet.study.covariates import levels_of
from locusnet.study.depths import looks_like_counts
from locusnet.study.redundancy import column_digests, fingerprints
from locusnet.study.sex import lacks_sex, no_sex_advice
from locusnet.study.study import Study
from locusnet.study.swaps import swap_report
from locusnet.study.variants import (
    MIN_CALL_RATE,
    MIN_HWE_P,
    MIN_IMPUTATION_R2,
    MIN_MAF,
    by_label,
    failed_filters,
    variant_statistics,
)

_DATE = re.compile(r"(?i)\d{1,2}-(mar|sep|oct|dec|feb|apr|nov)|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d.*")


@dataclass(frozen=True, eq=False)
class StudyCheck:
    """A summary of a study's input. Printing it gives the whole report."""

    samples: int
    """The number of samples that are in every part of the study, and so are analysed."""
    parts: pd.DataFrame
    """A row for each part: its `files`, its numbers of `samples` and `columns`, and the proportion `missing`."""
    log: tuple[Step, ...]
    """What reading and preparation did."""
    findings: tuple[Step, ...]
    """What the analyses would leave out, and what looks wrong."""

    @property
    def warnings(self) -> tuple[Step, ...]:
        """The entries of `log` and `findings` that need the user's attention."""
        return tuple(step for step in (*self.log, *self.findings) if step.warning)

    def __repr__(self) -> str:
        lines = [self.parts.to_string(formatters={"missing": "{:.1%}".format}), f"{self.samples:,} samples in common"]
        for title, steps in (("Done", self.log), ("Found", self.findings)):
            lines += ["", title, *(f"{'!' if step.warning else '-'} {step}" for step in steps)] if steps else []
        return "\n".join(lines)


def check_study(study: Study, *, swaps: bool = True) -> StudyCheck:
    """Summarise a study. It reads all genotypes and, with `swaps`, scans for strong eQTLs to find swapped samples."""
    statistics = variant_statistics(study)
    tables = {"expression": study.expression, "traits": study.traits, "covariates": study.covariate_table}
    missing = {"genotypes": 1 - statistics["call_rate"]} | {part: t.isna().mean() for part, t in tables.items()}
    rows = {
        part: (", ".join(map(str, study.sources.get(part, []))), count, len(missing[part]), missing[part].mean())
        for part, count in study.samples_given.items()
    }
    findings = [*_variant_findings(study, statistics), *_gene_findings(study), *_trait_findings(study)]
    if require_flag(swaps, "swaps") and len(study.variants) and len(study.genes):
        findings.append(swap_report(study))
    parts = pd.DataFrame.from_dict(rows, orient="index", columns=["files", "samples", "columns", "missing"])
    return StudyCheck(len(study.samples), parts, study.log, tuple(step for step in findings if step not in study.log))


def study_warnings(study: Study) -> list[Step]:
    """The findings of `check_study` that need attention, but for swaps. This needs no pass over the genotypes."""
    findings = [Step("variants", no_sex_advice(), warning=True)] if lacks_sex(study) else []
    findings += _gene_findings(study)
    return [step for step in findings if step.warning and step not in study.log]


def unplaced_parts(study: Study) -> list[str]:
    """Which of "variants" and "genes" have no positions."""
    tables = {"variants": study.variants[["chr", "position"]], "genes": study.genes[["chr", "start"]]}
    return [part for part, table in tables.items() if table.isna().any(axis=1).all()]


def usable_traits(study: Study) -> list[str]:
    """The columns of the traits that are not covariates, and hold numbers or two levels."""
    names = []
    for name in study.traits.columns.difference(study.covariate_table.columns, sort=False):
        with suppress(InputError):
            study.trait(name)
            names.append(name)
    return names


def _flagged(part: str, names: pd.Index, flags: dict[str, Iterable[bool]], *, warning: bool = False) -> Iterator[Step]:
    for what, flag in flags.items():
        if len(found := names[np.fromiter(flag, dtype=bool)]):
            yield Step(part, f"{len(found):,} of {len(names):,} {what}", 0, tuple(found), warning)


def _variant_findings(study: Study, table: pd.DataFrame) -> Iterator[Step]:
    varies, goes = (
        ~table["constant"],
        f"{either(python='prepare', command='the default quality control')} would drop them",
    )
    flags: dict[str, Iterable[bool]] = {
        "are constant, and cannot be tested": ~varies,
        "repeat the calls of another, and cannot be distinguished from it": varies
        & pd.Index(fingerprints(study)).duplicated(),
        f"are called in under {MIN_CALL_RATE:.0%} of samples; {goes}": table["call_rate"] < MIN_CALL_RATE,
        f"have a minor allele frequency below {MIN_MAF:g}; {goes}": varies & (table["maf"] < MIN_MAF - 1e-12),
        f"have a Hardy-Weinberg p below {MIN_HWE_P:g}; {goes}": (table["hwe_p"] < MIN_HWE_P) & table["hwe_outlier"],
    }
    if "filter" in study.variants:
        labels, steps = failed_filters(study)
        flags[f"failed a filter of the VCF{by_label(labels)}; {goes}"] = labels.notna()
        yield from steps
    if "imputation_r2" in study.variants:
        poor = study.variants["imputation_r2"].astype(float) < MIN_IMPUTATION_R2
        flags[f"have an imputation r2 below {MIN_IMPUTATION_R2:g}; {goes}"] = poor
    yield from _flagged("variants", table.index, flags)
    if lacks_sex(study):
        yield Step("variants", no_sex_advice(), warning=True)
    if study.is_cross:
        yield Step("variants", "the samples are treated as an experimental cross")


def _gene_findings(study: Study) -> Iterator[Step]:
    values, genes = study.expression, study.genes.index
    varies = values.max() > values.min()
    copies = pd.Index(column_digests(values.to_numpy())).duplicated()
    flags: dict[str, Iterable[bool]] = {
        "are constant, and are left out of the analyses": ~varies,
        "repeat the values of another, and cannot be distinguished from it": varies & copies,
        "lack over half their values, and are left out of multivariate fits": values.isna().mean() > 0.5,
    }
    yield from _flagged("genes", genes, flags)
    dates = (_DATE.fullmatch(name) is not None for name in genes)
    yield from _flagged("genes", genes, {"have names that a spreadsheet turned into dates": dates}, warning=True)
    if varies.sum() >= 10:
        twins = pd.Index(column_digests(values.to_numpy().T)).duplicated(keep=False)
        yield from _flagged("samples", study.samples, {"have the same expression as another": twins}, warning=True)
    if looks_like_counts(study.all_expression):
        yield Step("expression", raw_counts_advice(), warning=True)
    if study.has_positions:
        alone = [len(near) == 0 for near in study.cis_variants()]
        yield Step("positions", f"the cis window is {study.cis_window:,.0f} {study.position_unit}")
        what = "have no variant in their cis window"
        if all(alone):
            what += "; are both on one genome build?"
        yield from _flagged("genes", genes, {what: alone}, warning=all(alone))
    elif len(genes) and len(study.variants):
        unplaced = unplaced_parts(study)
        lack, cure = " and ".join(unplaced), " and ".join(map(argument, unplaced))
        yield Step("positions", f"the {lack} have none, so cis and trans cannot be told apart; give them with {cure}")


def _trait_findings(study: Study) -> Iterator[Step]:
    usable = usable_traits(study)
    for name in study.traits.columns.difference(study.covariate_table.columns, sort=False):
        column = study.traits[name]
        if name not in usable:
            words = tuple(level for level in levels_of(column) if not is_number(level))
            uses = "it can be a covariate or a grouping, but not a trait"
            yield Step("traits", f"{name!r} holds text that does not have exactly two levels: {uses}", 0, words)
        elif study.trait(name).nunique() < 2:
            yield Step("traits", f"{name!r} cannot be analysed: it does not vary")
        elif column.dtype.kind != "f":
            yield Step("traits", "{!r} is read as {} = 0, {} = 1".format(name, *levels_of(column)))
    lacking = {"have missing values; each is analysed in the samples that have it": study.traits[usable].isna().any()}
    yield from _flagged("traits", pd.Index(usable), dict(lacking))
