"""The Study: genotypes, expression, traits and covariates of the same samples."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Self

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from locusnet._types import Indices, Mask, PathLike, TableLike
from locusnet.arguments import require_names, require_unique
from locusnet.errors import InputError, argument, counted
from locusnet.io.genotypes import GenotypeData, Genotypes
from locusnet.io.log import Step, dropped, warn
from locusnet.runtime.memo import Memo
from locusnet.study.covariates import encode_covariates, trait_values
from locusnet.study.frames import (
    dosage_frame,
    mixed_frame,
    numeric_frame,
    text_labels,
)
from locusnet.study.gene_names import without_counters
from locusnet.study.joining import join_parts, listed, no_columns, pick_covariates
from locusnet.study.labels import with_labels
from locusnet.study.linkage import CIS_CM, Linkage
from locusnet.study.positions import annotate, combine_tables, require_window, unplaced, variants_near
from locusnet.study.records import Merger, Records
from locusnet.study.samples import require_samples
from locusnet.study.sex_chromosomes import settle_sex_chromosomes
from locusnet.study.units import without_units

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study:
    """Genotypes, expression, traits and covariates, joined by sample ID. Every part is optional.

    genotypes, expression, traits, covariates: each a DataFrame indexed by sample ID, or an array whose rows are matched
        by position. Arrays are borrowed, not copied. Genotypes are allele counts, with NaN for a missing call.
    variants, genes: tables of positions, indexed by name.
    covariate_columns: the covariates to use, from the covariates table or else from the traits.
    categorical, quantitative: the covariates whose numbers are labels, and those whose numbers are not. By default,
        small whole numbers are labels if the expression follows them as such, or if they are headed as batches.
    environments, blocks: for traits or expression with a row for each plot or replicate, the columns that name its
        environment (such as site and year; an empty list for none) and its replicate or block. Each line then gets
        one value, adjusted for them, and a weight. See `records`.
    sex_chromosomes: their names; an empty list for none. By default those that are named so, and those whose calls
        split the samples as sex does.
    position_unit: "bp", "kb", "Mb" or "cM", for positions whose heading gives no unit.
    sources: the files of each part, which messages then name. `read_study` sets this.

    >>> Study(expression=np.arange(8.0).reshape(4, 2), traits=[1.0, 0.0, 2.0, 5.0])
    Study(4 samples, 0 variants, 2 genes, 1 trait, 0 covariates)
    """

    samples: pd.Index
    """The IDs that every part has, as text."""
    genotypes: Genotypes
    """The allele counts, which are read in blocks from a file or from memory. `dosages` gives them as a table."""
    expression: pd.DataFrame
    """Samples by genes, float64, NaN where missing."""
    all_expression: pd.DataFrame
    """The expression of every gene, before any were chosen. Hidden factors are estimated from it."""
    traits: pd.DataFrame
    """Samples by traits: numbers as float64, and the rest as text."""
    covariates: pd.DataFrame
    """The design matrix: float64, complete, and of full rank together with an intercept."""
    covariate_table: pd.DataFrame
    """The covariates as given, with categories as text."""
    records: Records | None
    """The heritabilities and errors of repeated records, if `environments` or `blocks` were named."""
    variants: pd.DataFrame
    """One row for each genotype column: chr, position, counted_allele, other_allele."""
    genes: pd.DataFrame
    """One row for each expression column: chr, start, end."""
    position_unit: str
    """The unit of the positions: "bp" or "cM"."""
    sex_chromosomes: tuple[str, ...]
    """The names of the variants' chromosomes that are sex chromosomes."""
    ploidy: int | None
    """The ploidy, which is the allele count of a homozygote, if the genotype format states it."""
    sources: Mapping[str, list[Path]]
    """The files that each part was read from."""
    samples_given: Mapping[str, int]
    """How many samples each part held before they were joined."""
    log: tuple[Step, ...]
    """What reading and preparation did."""
    _linkage: Linkage
    _merged: Indices
    """Two rows of columns of the genotype store: the variants that grouping or pruning dropped, and their proxies."""
    _memo: Memo
    """What analyses have decided about this study and those derived from it."""

    def __init__(
        self,
        *,
        genotypes: TableLike | GenotypeData | None = None,
        expression: TableLike | None = None,
        traits: TableLike | None = None,
        covariates: TableLike | None = None,
        variants: pd.DataFrame | None = None,
        genes: pd.DataFrame | None = None,
        covariate_columns: Sequence[str] | None = None,
        categorical: Sequence[str] = (),
        quantitative: Sequence[str] = (),
        environments: Sequence[str] | None = None,
        blocks: Sequence[str] | None = None,
        sex_chromosomes: Sequence[str] | None = None,
        position_unit: str | None = None,
        sources: Mapping[str, Sequence[Path]] | None = None,
    ) -> None:
        vars(self)["sources"] = {part: list(paths) for part, paths in (sources or {}).items()}
        stored = genotypes if isinstance(genotypes, GenotypeData) else None
        calls = pd.DataFrame(index=genotypes.samples) if isinstance(genotypes, GenotypeData) else genotypes
        given = {"genotypes": calls, "expression": expression, "traits": traits, "covariates": covariates}
        if isinstance(covariates, list | tuple) and set(map(str, covariates)) & set(getattr(traits, "columns", ())):
            raise InputError(
                f"covariates takes a table. To name columns of the traits, use {argument('covariate_columns')}."
            )
        records, merging = None, list[Step]()
        if environments is not None or blocks is not None:
            columns = [] if covariates is not None else covariate_columns
            merger = Merger(*map(listed, (environments, blocks, columns, categorical, quantitative)))
            (given, records), merging = merger.merged(given, self._where), merger.log
            covariate_columns = merger.covariates if covariates is None else covariate_columns
            categorical, quantitative = merger.categorical, merger.quantitative
        frames, samples, log = join_parts(given, {"genotypes": variants, "expression": genes}, self._where)
        table, picking = pick_covariates(frames, samples, covariate_columns, categorical, quantitative, self._where)
        if table.size and (absent := table.isna()).any(axis=None):
            lacking, complete = ", ".join(table.columns[absent.any()]), ~absent.any(axis=1).to_numpy()
            log += dropped("samples", samples[~complete], f"that lack a covariate ({lacking})")
            samples, table = samples[complete], table[complete]
            require_samples(len(samples), f" have every covariate ({lacking})", has_expression="expression" in frames)
        if len(samples) < 0.8 * (fewest := min(map(len, frames.values()))):
            cause = "the others lack a covariate or a matching ID"
            log.append(warn("samples", f"only {len(samples):,} of at least {fewest:,} are used; {cause}"))

        def rows_of(part: str) -> pd.DataFrame:
            frame = frames[part] if part in frames else no_columns(samples)
            return frame if frame.index.equals(samples) else frame.loc[samples]

        if stored:
            source = stored.genotypes.take(rows=frames["genotypes"].index.get_indexer(samples))
            variant_ids = text_labels(stored.variants.index, "variant name", self._where("genotypes"))
            variants = combine_tables(stored.variants.set_axis(variant_ids), variants, "variants")
        else:
            dosages = dosage_frame(rows_of("genotypes"), self._where("genotypes"))
            source, variant_ids = Genotypes.in_memory(dosages.to_numpy()), dosages.columns
        values = numeric_frame(rows_of("expression"), self._where("expression"))
        values, counters = without_counters(values, totals="expression" in self.sources)
        variants, genes, unit, placing = annotate(variant_ids, variants, values.columns, genes, position_unit)
        linkage = Linkage(source, variants, declared_cross=bool(stored and stored.is_cross))
        told = None if sex_chromosomes is None else listed(sex_chromosomes)
        sex, sexing = settle_sex_chromosomes(linkage, genes, told)
        placing = sexing + placing + unplaced(variants, genes)
        table, labelling = with_labels(table, values, listed(quantitative))
        design, encoding = encode_covariates(table)
        measured = mixed_frame(rows_of("traits"), self._where("traits"))
        measured, units = without_units(measured, listed(categorical), "traits")
        units = [step for step in units if replace(step, step="covariates") not in picking]
        vars(self).update(
            samples=samples,
            samples_given={part: len(frame) for part, frame in frames.items()},
            genotypes=source,
            expression=values,
            all_expression=values,
            traits=measured,
            covariates=design,
            covariate_table=table,
            records=records,
            variants=variants,
            genes=genes,
            position_unit=unit,
            sex_chromosomes=sex,
            ploidy=stored and stored.ploidy,
            log=(*merging, *log, *counters, *units, *picking, *labelling, *encoding, *placing),
            _memo=Memo(),
            _linkage=linkage,
            _merged=np.empty((2, 0), np.intp),
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Study cannot be changed. Use subset or prepare, or build a new one.")

    def __repr__(self) -> str:
        counts = {"sample": len(self.samples), "variant": len(self.variants), "gene": len(self.genes)}
        counts |= {"trait": self.traits.shape[1], "covariate": self.covariates.shape[1]}
        return f"Study({', '.join(counted(count, noun) for noun, count in counts.items())})"

    def column(self, name: str) -> pd.Series:
        """The trait or covariate `name` as it was given: numbers, or text."""
        require_names([name], self.traits.columns.union(self.covariate_table.columns, sort=False), "trait or covariate")
        return (self.traits if str(name) in self.traits else self.covariate_table)[str(name)].copy()

    def trait(self, name: str) -> pd.Series:
        """The trait or covariate `name` as float64, NaN where missing. Two text levels become 0 and 1."""
        return trait_values(self.column(name), self._where("traits" if str(name) in self.traits else "covariates"))

    def dosages(self, variants: Iterable[str] | None = None) -> pd.DataFrame:
        """Counts of the counted allele: samples by the named `variants` (default: all), NaN where missing."""
        ids = self.variants.index
        columns = np.arange(len(ids)) if variants is None else require_names(variants, ids, "variant")
        return pd.DataFrame(self.genotypes.read(columns), index=self.samples, columns=ids[columns], copy=False)

    @property
    def has_positions(self) -> bool:
        """Whether both variants and genes have positions, so that cis and trans can be told apart."""
        places = (self.variants, "position"), (self.genes, "start")
        return all(any(map(pd.notna, table["chr"].to_numpy()[table[name].notna()])) for table, name in places)

    @property
    def on_sex_chromosome(self) -> Mask:
        """Whether each variant is on a sex chromosome."""
        return self.variants["chr"].isin(self.sex_chromosomes).to_numpy(dtype=bool, copy=True)

    @property
    def is_cross(self) -> bool:
        """Whether the samples descend from two parents, as their file or their allele frequencies show."""
        return self._linkage.is_cross

    @property
    def cis_window(self) -> float:
        """The default cis window in `position_unit`: 1 Mb, or 15 cM, or in a cross the base pairs that 15 cM span."""
        return CIS_CM if self.position_unit == "cM" else self._linkage.cis_window_bp

    def cis_variants(self, window: float | None = None) -> list[Indices]:
        """For each gene, the sorted genotype column numbers within `window` (default `cis_window`) of its span."""
        return variants_near(self.genes, self.variants, self.cis_window if window is None else require_window(window))

    def subset(
        self,
        samples: Iterable[str] | Mask | None = None,
        genes: Iterable[str] | Mask | None = None,
        variants: Iterable[str] | Mask | None = None,
    ) -> Self:
        """The study on the `samples`, `genes` and `variants` that are named (in that order) or flagged by a mask."""
        study = self
        if samples is not None:
            rows = _choose(samples, self.samples, "sample")
            require_samples(len(rows), has_expression=len(self.genes) > 0)
            tables = ("expression", "all_expression", "traits", "covariate_table")
            parts = {name: getattr(self, name).iloc[rows] for name in tables}
            design, steps = encode_covariates(parts["covariate_table"])
            steps = [step for step in steps if step not in self.log]
            parts |= {"samples": self.samples[rows], "genotypes": self.genotypes.take(rows=rows), "covariates": design}
            study = study.evolve([*dropped("subset", self.samples.delete(rows), "samples"), *steps], **parts)
        if genes is not None:
            columns = _choose(genes, self.genes.index, "gene")
            steps = dropped("subset", self.genes.index.delete(columns), "genes")
            study = study.evolve(steps, expression=study.expression.iloc[:, columns], genes=self.genes.iloc[columns])
        if variants is not None:
            columns = _choose(variants, self.variants.index, "variant")
            steps = dropped("subset", self.variants.index.delete(columns), "variants")
            source = study.genotypes.take(columns=columns)
            study = study.evolve(steps, genotypes=source, variants=self.variants.iloc[columns])
        return study

    def evolve(self, steps: Iterable[Step], **parts: object) -> Self:
        """A copy with some attributes replaced and `steps` added to the log. The caller keeps the parts aligned."""
        study = copy.copy(self)
        vars(study).update({"log": (*self.log, *steps)} | parts)
        return study

    def plot_pca(self, of: str | None = None, *, by: str | None = None) -> "Figure":
        """The samples on two principal components `of` the "genotypes" (if there are any) or the "expression".

        `by` names a trait or covariate to mark them with. `locusnet.study.principal_components` gives the numbers.
        """
        from locusnet.study.plots import plot_pca

        return plot_pca(self, of, by)

    def plot_expression(self, gene: str, variant: str) -> "Figure":
        """Each sample's expression of `gene` by its genotype at `variant`, not adjusted for covariates."""
        from locusnet.study.plots import plot_expression

        return plot_expression(self, gene, variant)

    def _where(self, part: str) -> str:
        """How a message names a part: by its file, if it came from one."""
        return f"{part} ({self.sources[part][0]})" if self.sources.get(part) else part


def memo_of(study: Study) -> Memo:
    return study._memo


def require_study(study: object) -> None:
    if not isinstance(study, Study):
        raise InputError(f"Expected a Study, not {type(study).__name__}. Build one with Study or read_study.")


def _choose(names: Iterable[str] | Mask, known: pd.Index, kind: str) -> Indices:
    if getattr(names, "dtype", None) == np.bool_:
        mask = names.reindex(known, fill_value=False) if isinstance(names, pd.Series) else np.asarray(names)
        if len(mask) != len(known):
            raise InputError(f"The mask has {len(mask):,} entries for {len(known):,} {kind}s.")
        return np.flatnonzero(mask)
    chosen = require_names(names, known, kind)
    require_unique(known[chosen], kind, "subset")
    return chosen


GenotypesLike = TypeAliasType("GenotypesLike", "Study | TableLike | PathLike | Sequence[PathLike]")
"""What a model predicts from: a Study, a table, genotype files, or one sample's calls as a Series by variant."""
