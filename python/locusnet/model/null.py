"""The null model, and a study as it gives it to the kernels: in a fixed order, residualised and standardised."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.errors import Caution, InputError, argument, caution, examples
from locusnet.io.genotypes import BLOCK_CELLS
from locusnet.model.adjustments import ADJUSTMENTS
from locusnet.model.kinship import Relationships
from locusnet.model.markers import map_ranks, survey
from locusnet.model.spectrum import Heritabilities, Spectrum
from locusnet.runtime import Job
from locusnet.runtime.memo import Memo
from locusnet.study import Study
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
        values = _core.take_columns(self.values, indices)
        return Columns(self.indices[indices], values, self.mean[indices], self.scale[indices], self.observed[indices])


def by_name(names: pd.Index) -> Indices:
    """The order in which the kernels see things. Being fixed by name, it makes the input's order irrelevant."""
    return np.argsort(names.to_numpy(dtype=str), kind="stable")


def ranks_by_name(names: pd.Index, indices: Indices) -> Indices:
    """A key that sorts `indices` by their names. Only the names in use are looked at."""
    used, local_indices = np.unique(indices, return_inverse=True)
    return np.argsort(by_name(names[used]))[local_indices]


@dataclass(frozen=True, eq=False)
class NullModel:
    """What an analysis allows for. It gives the kernels columns whose rows behave as independent samples.

    `null_model` builds one from a study. Every array has an entry for each sample of the study, not only for `rows`.
    """

    study: Study
    job: Job
    rows: Indices
    """The samples in use, in the order in which the kernels see them."""
    fixed: Floats | None = None
    """Fixed effects beyond the study's covariates: genotype PCs, hidden factors, loci."""
    kinship: Relationships | None = None
    h2: float = 0.0
    """The heritability at which columns are whitened."""
    weights: Floats | None = None
    families: Indices | None = None
    """Folds keep them whole."""
    ranked: frozenset[str] = frozenset()
    """The genes for which their normal scores stand."""
    rank_residuals: bool = False
    """Whether a gene that the fixed effects mostly explain is ranked after their removal."""
    normal_given_eqtl: Mapping[str, float] = field(default_factory=dict)
    """Genes whose heavy tails a rare variant explains, with the chance that a gene has them for another reason."""
    heterozygote_terms: Mapping[str, Floats] = field(default_factory=dict)
    """For a gene with non-additive eQTLs: their allele counts and then, as many, their heterozygote indicators."""
    left_out: Mask | None = None
    """The variants that follow sex. The model's study has no calls for them."""
    skipped: frozenset[str] = frozenset()
    """The adjustments that are turned off."""
    notes: tuple[str, ...] = ()
    """What was allowed for, and why."""
    _memo: Memo = field(default_factory=Memo)

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def basis(self) -> Floats:
        """Orthonormal, of the intercept and the fixed effects."""
        return self.kernel.basis

    @property
    def covariates(self) -> int:
        """The degrees of freedom that fixed effects take, besides the intercept."""
        return int(self.basis.shape[1]) - 1

    @property
    def is_plain(self) -> bool:
        return self.skipped == ADJUSTMENTS

    @property
    def whitens(self) -> bool:
        """Whether rows are mixed or rescaled, so that a missing value can no longer be left out of a test."""
        return self.h2 > 0 or self.weights is not None

    @property
    def kernel(self) -> _core.NullModel:
        """It has the kinship only if it whitens with it, since decomposing one takes long."""
        return self.kernel_with_kinship if self.h2 else self._kernel(None)

    @property
    def kernel_with_kinship(self) -> _core.NullModel:
        return self._kernel(self.spectrum)

    @property
    def spectrum(self) -> Spectrum:
        """Of the rows' kinship."""
        if (kinship := self.kinship) is None:
            return Spectrum.of_unrelated(self.n)
        # One decomposition serves every order of the same rows.
        ascending = self._memo.get("ascending", (self.rows,), lambda: np.sort(self.rows))
        parts = kinship, ascending.tobytes()
        whole = self._memo.get("spectrum", parts, lambda: kinship.spectrum(self._by_name(ascending), self.job), True)
        return self._memo.get("reordered", (whole, self.rows), lambda: self._in_row_order(whole))

    def _by_name(self, rows: Indices) -> Indices:
        return rows[by_name(self.study.samples[rows])]

    def _in_row_order(self, spectrum: Spectrum) -> Spectrum:
        return Spectrum(spectrum.kernel.reordered(np.argsort(by_name(self.study.samples[self.rows]))))

    def _kernel(self, spectrum: Spectrum | None) -> _core.NullModel:
        def build() -> _core.NullModel:
            fixed = self.study.covariates.to_numpy(dtype=float)[:, by_name(self.study.covariates.columns)]
            if self.fixed is not None:
                fixed = np.column_stack([fixed, self.fixed])
            weights = np.empty(0) if self.weights is None else self.weights[self.rows]
            kinship = spectrum.kernel if spectrum else None
            return _core.NullModel(self.rows, fixed[self.rows], kinship, self.h2, weights, self.rank_residuals)

        parts = self.study.covariates, self.rows, self.fixed, spectrum, self.h2, self.weights, self.rank_residuals
        return self._memo.get(("kernel", spectrum is None), parts, build)

    def changed(self, **parts: Any) -> "NullModel":
        """A copy with some parts replaced. What was computed from the others is kept."""
        return replace(self, **parts, _memo=self._memo.copy())

    def on(self, job: Job) -> "NullModel":
        """The same null model, for a task that has a job of its own."""
        return self.changed(job=job)

    def whitened(self, h2: float) -> "NullModel":
        """The null model in which columns of this heritability have independent rows."""
        return (self.with_spectrum() if h2 else self).changed(h2=float(h2))

    def with_spectrum(self) -> "NullModel":
        """Itself, with the kinship decomposed now, for all copies that follow."""
        _ = self.spectrum
        return self

    def with_fixed(self, columns: Floats, least: int = 10) -> "NullModel":
        """With these as further fixed effects, such as hidden factors or loci."""
        if not columns.shape[1]:
            return self
        return self.changed(fixed=columns if self.fixed is None else np.hstack([self.fixed, columns])).checked(least)

    def subset(self, rows: Indices, least: int = 10) -> "NullModel":
        """On these samples of the study."""
        return self.changed(rows=self._by_name(rows)).checked(least)

    def reordered(self, indices: Indices) -> "NullModel":
        return self.changed(rows=self.rows[indices])

    def with_note(self, *notes: str) -> "NullModel":
        return self.changed(notes=(*self.notes, *notes))

    def checked(self, least: int) -> "NullModel":
        """Itself, if it has so many samples beyond its fixed effects."""
        covariates = self._kernel_without_whitening().basis.shape[1] - 1 if self.n else 0
        if self.n - covariates < least:
            further = f" beyond the {covariates} covariate columns" if covariates else ""
            raise InputError(f"Too few samples: there are {self.n}, and this analysis needs at least {least}{further}.")
        return self

    def _kernel_without_whitening(self) -> _core.NullModel:
        return self.unweighted().kernel if self.whitens else self.kernel

    def unweighted(self) -> "NullModel":
        """With the fixed effects alone: no weights and no whitening."""
        return self.changed(h2=0.0, weights=None)

    def heritabilities(self, columns: Floats) -> Heritabilities:
        """Of adjusted columns, by REML."""
        return Heritabilities(**self.kernel_with_kinship.heritabilities(self.unwhitened(columns), self.job.run()))

    def whiten(self, columns: Floats) -> Floats:
        """Columns that are only free of the fixed effects, as `adjust` would give them but for their scale."""
        return self.kernel.whiten(columns, self.job.run()) if self.whitens else columns

    def weigh(self, columns: Floats) -> Floats:
        """Each row times the root of its weight."""
        return columns if self.weights is None else columns * np.sqrt(self.weights[self.rows, None])

    def unwhitened(self, columns: Floats) -> Floats:
        return self.kernel.unwhiten(columns, self.job.run()) if self.whitens and columns.size else columns

    def require(self, *parts: str) -> None:
        require_parts(self.study, *parts)

    def adjust(self, table: NDArray[Any], columns: Indices = NONE) -> _core.Adjusted:
        """Adjust columns (default: all) of a table that has a row for every sample of the study."""
        return self.kernel.transform(table, columns, NONE, self.job.run())

    def is_ranked(self, indices: Indices, table: pd.DataFrame | None = None) -> Mask:
        names = (self.study.expression if table is None else table).columns
        return np.asarray(names[indices].isin(self.ranked)) if self.ranked else np.zeros(len(indices), dtype=bool)

    def adjust_genes(self, indices: Indices, table: pd.DataFrame | None = None) -> _core.Adjusted:
        values = (self.study.expression if table is None else table).to_numpy()
        return self.kernel.transform(values, indices, np.flatnonzero(self.is_ranked(indices, table)), self.job.run())

    def expression(self, indices: Indices, table: pd.DataFrame | None = None) -> Columns:
        """The given genes, in that order."""
        table = self.study.expression if table is None else table
        genes = Columns.of(indices, self.adjust_genes(indices, table))
        if self.whitens:
            genes = replace(genes, observed=self.observed(indices, table))
        if self.heterozygote_terms:
            self._subtract_dominance(genes, table)
        return genes

    def observed(self, indices: Indices, table: pd.DataFrame | None = None) -> Indices:
        """How many values each of these genes has."""
        values = (self.study.expression if table is None else table).to_numpy()
        return np.asarray(self.n - np.isnan(values[:, indices])[self.rows].sum(axis=0))

    def _subtract_dominance(self, genes: Columns, table: pd.DataFrame) -> None:
        """In place. Only what the allele counts leave of the heterozygote terms goes, so additive effects stay."""
        names = table.columns[genes.indices]
        for gene in map(int, np.flatnonzero(names.isin(list(self.heterozygote_terms)) & (genes.scale > 0))):
            seen = ~np.isnan(table.iloc[:, genes.indices[gene]].to_numpy()[self.rows])
            terms, y = self.adjust(self.heterozygote_terms[names[gene]]).values[seen], genes.values[seen, gene]
            known = np.column_stack([np.ones(len(y)), terms[:, : terms.shape[1] // 2]])
            deviations = terms[:, terms.shape[1] // 2 :]
            deviations = deviations - known @ np.linalg.lstsq(known, deviations, rcond=1e-7)[0]
            y -= deviations @ np.linalg.solve(
                deviations.T @ deviations + 1e-9 * np.eye(len(deviations.T)), y @ deviations
            )
            genes.values[seen, gene] = y
            genes.values[:, gene] /= (spread := np.sqrt(np.mean(genes.values[:, gene] ** 2)))
            genes.scale[gene] *= spread

    def variants(self, indices: Indices) -> Columns:
        """The given variants, in that order."""
        return Columns.of(indices, self.adjust_variants(indices))

    def adjust_variants(self, indices: Indices) -> _core.Adjusted:
        return self.study.genotypes.adjusted(indices, self.kernel, self.job.run())

    def pieces(self, indices: Indices, genes: int = 1) -> Iterator[Indices]:
        """Variants in pieces that are small enough to adjust at once, and yet worth preparing so many genes for."""
        step = self.piece_size(genes)
        return (indices[start : start + step] for start in range(0, len(indices), step))

    def piece_size(self, genes: int = 1) -> int:
        return max(BLOCK_CELLS // self.n, min(genes, 4000))

    @property
    def distinct(self) -> Indices:
        """The variants that count towards the size of a search: the first of each set with the same calls."""
        if "duplicates" in self.skipped:
            return np.arange(len(self.study.variants))
        return survey(self.study, self.job).distinct

    def distinct_among(self, indices: Indices) -> Indices:
        """Likewise, of some variants."""
        if "duplicates" in self.skipped:
            return indices
        return survey(self.study, self.job).distinct_among(indices)

    def distinct_counts(self, lists: Iterable[Indices]) -> Indices:
        """How many of those each list has."""
        if "duplicates" in self.skipped:
            return np.array(list(map(len, lists)), dtype=np.intp)
        return survey(self.study, self.job).distinct_counts(lists)

    def constant_note(self, constant: NDArray[np.bool_]) -> list[str]:
        """A note on the flagged variants, if there are any. It is an error if all are."""
        if constant.all():
            raise InputError("No variant varies between the samples, given the covariates. Check the genotype codes.")
        names = sorted(self.study.variants.index[constant if self.left_out is None else constant & ~self.left_out])
        return [f"Left out {len(names):,} constant variants: {examples(names)}."] if names else []

    def in_map_order(self, indices: Indices) -> Indices:
        """Variants by chromosome, position and name."""
        return indices[np.argsort(map_ranks(self.study)[indices], kind="stable")]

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


def plain_model(study: Study, job: Job, rows: Indices | None = None, least: int = 10) -> NullModel:
    """Least squares on the study's covariates, for the chosen samples (default: all)."""
    require_study(study)
    everyone = np.arange(len(study.samples))
    return NullModel(study, job, everyone, skipped=ADJUSTMENTS).subset(everyone if rows is None else rows, least)


def require_parts(study: Study, *parts: str) -> None:
    require_study(study)
    for part in parts:
        if not len(study.variants if part == "genotypes" else study.genes):
            raise InputError(f"The study has no {part}. Give it {argument(part)}.")


def left_out(genes: pd.DataFrame, noun: str = "genes") -> list[str]:
    """A note on the genes whose status is not "ok", if there are any."""
    if (ok := genes["status"].to_numpy() == "ok").all():
        return []
    bad = genes["status"][~ok]
    shown = "; ".join(f"{name!r} ({status})" for name, status in bad.iloc[:5].items())
    if len(bad) > 5:
        shown += f"; and {len(bad) - 5:,} more"
    return [Caution(f"Left out {len(bad):,} of {len(genes):,} {noun}: {shown}.")]
