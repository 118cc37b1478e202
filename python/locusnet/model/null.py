"""A study as the kernels take it: in a fixed order, free of covariates and standardised."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import Caution, InputError, caution, examples
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.spectrum import Heritabilities, Spectrum
from locusnet.model.whitening import Whitening
from locusnet.runtime import Job
from locusnet.study import Kinship, Study
from locusnet.study.study import require_study

NONE = np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Columns:
    """Adjusted genes or variants. Missing values are 0, and a column in which nothing varies has scale 0."""

    numbers: Indices
    """The study's column numbers."""
    values: Floats
    mean: Floats
    scale: Floats
    """Input units per unit of `values`."""
    observed: Indices

    @classmethod
    def of(cls, numbers: Indices, adjusted: _core.Adjusted) -> "Columns":
        values = adjusted.values
        return cls(numbers, values, adjusted.mean, adjusted.scale, len(values) - adjusted.missing)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, places: Indices) -> "Columns":
        if np.array_equal(places, np.arange(len(self))):
            return self
        values = self.values.T[places].T  # Stays column-major.
        return Columns(self.numbers[places], values, self.mean[places], self.scale[places], self.observed[places])


def by_name(names: pd.Index) -> Indices:
    """The order in which the kernels see things. Being fixed by name, it makes the input's order irrelevant."""
    return np.argsort(names.to_numpy(dtype=str), kind="stable")


def ranks_by_name(names: pd.Index, numbers: Indices) -> Indices:
    """A key that sorts `numbers` by their names. Only the names in use are looked at."""
    used, places = np.unique(numbers, return_inverse=True)
    return np.argsort(by_name(names[used]))[places]


class Design:
    """The chosen samples of a study (default: all), with its covariates and any other `fixed` effects projected out.

    `rows` are sample numbers. `fixed` and `kinship` have every sample of the study. A design that is `whitened` also
    takes relatedness out of all that it adjusts.
    """

    def __init__(
        self,
        study: Study,
        job: Job,
        rows: Indices | None = None,
        fixed: Floats | None = None,
        least: int = 10,
        kinship: Kinship | None = None,
    ) -> None:
        require_study(study)
        self.study, self.job, self.fixed, self.kinship = study, job, fixed, kinship
        self.whitening: Whitening | None = None
        self.rows = by_name(study.samples) if rows is None else rows[by_name(study.samples[rows])]
        self.n = len(self.rows)
        covariates = study.covariates.to_numpy(dtype=float)[:, by_name(study.covariates.columns)]
        if fixed is not None:
            covariates = np.column_stack([covariates, fixed])
        self.basis = _core.covariate_basis(np.asfortranarray(covariates[self.rows])) if self.n else np.empty((0, 1))
        self.covariates = self.basis.shape[1] - 1
        if self.n - self.covariates < least:
            spent = f" beyond the {self.covariates} covariate columns" if self.covariates else ""
            raise InputError(f"Too few samples: there are {self.n}, and this analysis needs at least {least}{spent}.")

    @cached_property
    def spectrum(self) -> Spectrum:
        """Of the rows' kinship."""
        if self.kinship is None:
            return Spectrum.of_unrelated(self.n)
        return Spectrum.of_kinship(self.kinship.take(self.rows))

    def heritabilities(self, columns: Floats) -> Heritabilities:
        """Of adjusted columns, by REML."""
        return self.spectrum.reml(self.unwhitened(columns), self.basis, job=self.job)

    def whitened(self, share: float) -> "Design":
        """The design in which columns of this heritability have independent rows."""
        whitening = Whitening.of(self.spectrum, share, self.basis) if share else None
        design = copy.copy(self)
        design.whitening = whitening
        return design

    def unwhitened(self, columns: Floats) -> Floats:
        return self.whitening.undo(columns) if self.whitening else columns

    def with_fixed(self, columns: Floats, least: int = 10) -> "Design":
        """With these as further fixed effects, such as hidden factors or loci. They have every sample of the study."""
        if not columns.shape[1]:
            return self
        fixed = columns if self.fixed is None else np.hstack([self.fixed, columns])
        return self._whitened_alike(Design(self.study, self.job, self.rows, fixed, least, self.kinship), same_rows=True)

    def derive(
        self, study: Study | None = None, job: Job | None = None, rows: Indices | None = None, least: int = 10
    ) -> "Design":
        """With the same fixed effects, kinship and whitening. `study` has the same samples."""
        chosen = self.rows if rows is None else rows
        design = Design(study or self.study, job or self.job, chosen, self.fixed, least, self.kinship)
        return self._whitened_alike(design, same_rows=rows is None)

    def _whitened_alike(self, other: "Design", *, same_rows: bool) -> "Design":
        if not self.whitening:
            return other
        if same_rows:
            other.spectrum = self.spectrum
        return other.whitened(self.whitening.share)

    def on(self, job: Job) -> "Design":
        """The same design, for a task that has a job of its own."""
        design = copy.copy(self)
        design.job = job
        return design

    def require(self, *parts: str) -> None:
        require_parts(self.study, *parts)

    def adjust(self, table: NDArray[Any], columns: Indices = NONE) -> _core.Adjusted:
        """Adjust columns (default: all) of a table that has a row for every sample of the study."""
        adjusted = _core.adjust(table, self.basis, self.rows, columns, self.job.run())
        if not self.whitening:
            return adjusted
        # Whitening mixes the rows, so a gap stays filled. The second pass restores the mean and finds the new scale.
        white = self.whitening.apply(adjusted.values) * adjusted.scale + np.nan_to_num(adjusted.mean)
        return _core.adjust(white, self.basis, NONE, NONE, self.job.run())

    def expression(self, numbers: Indices, table: pd.DataFrame | None = None) -> Columns:
        """The given genes, in that order."""
        values = (self.study.expression if table is None else table).to_numpy()
        genes = Columns.of(numbers, self.adjust(values, numbers))
        if self.whitening:
            return replace(genes, observed=self.n - np.isnan(values)[np.ix_(self.rows, numbers)].sum(axis=0))
        return genes

    def variants(self, numbers: Indices) -> Columns:
        """The given variants, in that order."""
        return Columns.of(numbers, self.adjust_variants(numbers))

    def adjust_variants(self, numbers: Indices) -> _core.Adjusted:
        return self.adjust(*self.study.genotypes.lend(numbers))

    def pieces(self, numbers: Indices, genes: int = 1) -> Iterator[Indices]:
        """Variants in pieces that are small enough to adjust at once, and yet worth preparing so many genes for."""
        step = max(BLOCK_CELLS // self.n, min(genes, 4000))
        return (numbers[start : start + step] for start in range(0, len(numbers), step))

    def constant_note(self, constant: NDArray[np.bool_]) -> list[str]:
        """A note on the flagged variants, if there are any. It is an error if all are."""
        if constant.all():
            raise InputError("No variant varies between the samples, given the covariates. Check the genotype codes.")
        names = sorted(self.study.variants.index[constant])
        return [f"Passed over {len(names):,} constant variants: {examples(names)}."] if names else []

    def in_map_order(self, numbers: Indices) -> Indices:
        """Variants by chromosome, position and name."""
        table = self.study.variants.iloc[numbers]
        keys = table.index.to_numpy(dtype=str), table["position"].to_numpy(), table["chr"].to_numpy(dtype=str)
        return numbers[np.lexsort(keys)]

    def genes(
        self, expression: pd.DataFrame | None = None, *, distinct: bool = False, noun: str = "gene"
    ) -> tuple[Columns, pd.DataFrame]:
        """The usable genes by name, and a table of every gene's `status` and `n`. Warns of those left out.

        With `distinct`, a gene that repeats another is left out too. Given a table, the caller does the warning.
        """
        table = self.study.expression if expression is None else expression
        order = by_name(table.columns)
        genes = self.expression(order, table)
        status = np.full(len(order), "ok", dtype=object)
        if distinct:
            first = _core.first_copies(genes.values, 1e-6, self.job.run())
            for place in np.flatnonzero(first != np.arange(len(first))):
                status[place] = f"duplicate of {table.columns[order[first[place]]]}"
        status[genes.scale == 0] = "constant given the covariates" if self.covariates else "constant"
        status[2 * genes.observed < self.n] = "mostly missing"
        back = np.argsort(order)
        summary = pd.DataFrame({"status": status[back], "n": genes.observed[back]}, index=table.columns.rename("gene"))
        usable = np.flatnonzero(status == "ok")
        if not len(usable):
            raise InputError(f"No {noun} can be analysed. {left_out(summary, f'{noun}s')[0]}")
        if len(usable) < len(order) and expression is None:
            caution(left_out(summary)[0], stacklevel=3)
        return genes.take(usable), summary

    def reordered(self, places: Indices) -> "Design":
        design = copy.copy(self)
        design.rows, design.basis = self.rows[places], np.asfortranarray(self.basis[places])
        design.whitening = self.whitening and self.whitening.reordered(places)
        vars(design).pop("spectrum", None)
        return design


def require_parts(study: Study, *parts: str) -> None:
    require_study(study)
    for part in parts:
        if not len(study.variants if part == "genotypes" else study.genes):
            raise InputError(f"The study has no {part}. Pass {part}= to Study or read_study.")


def left_out(genes: pd.DataFrame, noun: str = "genes") -> list[str]:
    """A note on the genes whose status is not "ok", if there are any."""
    if (ok := genes["status"].to_numpy() == "ok").all():
        return []
    bad = genes["status"][~ok]
    shown = "; ".join(f"{name!r} ({status})" for name, status in bad.iloc[:5].items())
    return [Caution(f"Left out {len(bad):,} of {len(genes):,} {noun}: {shown}{'; ...' * (len(bad) > 5)}.")]
