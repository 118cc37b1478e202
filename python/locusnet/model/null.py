"""The null model, and a study as it gives it to the kernels: in a fixed order, residualised and standardised."""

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

    indices: Indices
    """The study's column indices."""
    values: Floats
    mean: Floats
    scale: Floats
    """Input units per unit of `values`."""
    observed: Indices

    @classmethod
    def of(cls, indices: Indices, adjusted: _core.Adjusted) -> "Columns":
        values = adjusted.values
        return cls(indices, values, adjusted.mean, adjusted.scale, len(values) - adjusted.missing)

    def __len__(self) -> int:
        return len(self.indices)

    def take(self, indices: Indices) -> "Columns":
        if np.array_equal(indices, np.arange(len(self))):
            return self
        values = self.values.T[indices].T  # Stays column-major.
        return Columns(self.indices[indices], values, self.mean[indices], self.scale[indices], self.observed[indices])


def by_name(names: pd.Index) -> Indices:
    """The order in which the kernels see things. Being fixed by name, it makes the input's order irrelevant."""
    return np.argsort(names.to_numpy(dtype=str), kind="stable")


def ranks_by_name(names: pd.Index, indices: Indices) -> Indices:
    """A key that sorts `indices` by their names. Only the names in use are looked at."""
    used, local_indices = np.unique(indices, return_inverse=True)
    return np.argsort(by_name(names[used]))[local_indices]


class NullModel:
    """The chosen samples of a study (default: all), with its covariates and any other `fixed` effects projected out.

    `rows` are sample indices. `fixed` and `kinship` have every sample of the study. A null model that is `whitened`
    also takes relatedness out of all that it adjusts.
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
            further = f" beyond the {self.covariates} covariate columns" if self.covariates else ""
            raise InputError(f"Too few samples: there are {self.n}, and this analysis needs at least {least}{further}.")

    @cached_property
    def spectrum(self) -> Spectrum:
        """Of the rows' kinship."""
        if self.kinship is None:
            return Spectrum.of_unrelated(self.n)
        return Spectrum.of_kinship(self.kinship.take(self.rows))

    def heritabilities(self, columns: Floats) -> Heritabilities:
        """Of adjusted columns, by REML."""
        return self.spectrum.reml(self.unwhitened(columns), self.basis, job=self.job)

    def whitened(self, h2: float) -> "NullModel":
        """The null model in which columns of this heritability have independent rows."""
        whitening = Whitening.of(self.spectrum, h2, self.basis) if h2 else None
        null = copy.copy(self)
        null.whitening = whitening
        return null

    def unwhitened(self, columns: Floats) -> Floats:
        return self.whitening.undo(columns) if self.whitening else columns

    def with_fixed(self, columns: Floats, least: int = 10) -> "NullModel":
        """With these as further fixed effects, such as hidden factors or loci. They have every sample of the study."""
        if not columns.shape[1]:
            return self
        fixed = columns if self.fixed is None else np.hstack([self.fixed, columns])
        return self._whitened_alike(
            NullModel(self.study, self.job, self.rows, fixed, least, self.kinship), same_rows=True
        )

    def derive(
        self, study: Study | None = None, job: Job | None = None, rows: Indices | None = None, least: int = 10
    ) -> "NullModel":
        """With the same fixed effects, kinship and whitening. `study` has the same samples."""
        chosen = self.rows if rows is None else rows
        null = NullModel(study or self.study, job or self.job, chosen, self.fixed, least, self.kinship)
        return self._whitened_alike(null, same_rows=rows is None)

    def _whitened_alike(self, other: "NullModel", *, same_rows: bool) -> "NullModel":
        if not self.whitening:
            return other
        if same_rows:
            other.spectrum = self.spectrum
        return other.whitened(self.whitening.h2)

    def on(self, job: Job) -> "NullModel":
        """The same null model, for a task that has a job of its own."""
        null = copy.copy(self)
        null.job = job
        return null

    def require(self, *parts: str) -> None:
        require_parts(self.study, *parts)

    def adjust(self, table: NDArray[Any], columns: Indices = NONE) -> _core.Adjusted:
        """Adjust columns (default: all) of a table that has a row for every sample of the study."""
        adjusted = _core.adjust(table, self.basis, self.rows, columns, self.job.run())
        if not self.whitening:
            return adjusted
        # Whitening mixes the rows, so a missing value stays filled. The second pass restores the mean and finds the new
        # scale.
        white = self.whitening.apply(adjusted.values) * adjusted.scale + np.nan_to_num(adjusted.mean)
        return _core.adjust(white, self.basis, NONE, NONE, self.job.run())

    def expression(self, indices: Indices, table: pd.DataFrame | None = None) -> Columns:
        """The given genes, in that order."""
        values = (self.study.expression if table is None else table).to_numpy()
        genes = Columns.of(indices, self.adjust(values, indices))
        if self.whitening:
            return replace(genes, observed=self.n - np.isnan(values)[np.ix_(self.rows, indices)].sum(axis=0))
        return genes

    def variants(self, indices: Indices) -> Columns:
        """The given variants, in that order."""
        return Columns.of(indices, self.adjust_variants(indices))

    def adjust_variants(self, indices: Indices) -> _core.Adjusted:
        return self.adjust(*self.study.genotypes.view(indices))

    def pieces(self, indices: Indices, genes: int = 1) -> Iterator[Indices]:
        """Variants in pieces that are small enough to adjust at once, and yet worth preparing so many genes for."""
        step = max(BLOCK_CELLS // self.n, min(genes, 4000))
        return (indices[start : start + step] for start in range(0, len(indices), step))

    def constant_note(self, constant: NDArray[np.bool_]) -> list[str]:
        """A note on the flagged variants, if there are any. It is an error if all are."""
        if constant.all():
            raise InputError("No variant varies between the samples, given the covariates. Check the genotype codes.")
        names = sorted(self.study.variants.index[constant])
        return [f"Passed over {len(names):,} constant variants: {examples(names)}."] if names else []

    def in_map_order(self, indices: Indices) -> Indices:
        """Variants by chromosome, position and name."""
        table = self.study.variants.iloc[indices]
        keys = table.index.to_numpy(dtype=str), table["position"].to_numpy(), table["chr"].to_numpy(dtype=str)
        return indices[np.lexsort(keys)]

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
            for index in np.flatnonzero(first != np.arange(len(first))):
                status[index] = f"duplicate of {table.columns[order[first[index]]]}"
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

    def reordered(self, indices: Indices) -> "NullModel":
        null = copy.copy(self)
        null.rows, null.basis = self.rows[indices], np.asfortranarray(self.basis[indices])
        null.whitening = self.whitening and self.whitening.reordered(indices)
        vars(null).pop("spectrum", None)
        return null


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
    if len(bad) > 5:
        shown += "; ..."
    return [Caution(f"Left out {len(bad):,} of {len(genes):,} {noun}: {shown}.")]
