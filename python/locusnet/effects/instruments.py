"""The first stage: the part of each gene that its eQTLs predict."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.eqtl.cis import describe_pairs
from locusnet.eqtl.lasso import choose_candidates, fit_first_stage, predicted_expression
from locusnet.eqtl.stepwise import Batch, Shortlist, fit_stepwise
from locusnet.model.folds import ErrorContrasts
from locusnet.model.linear import products
from locusnet.model.mixed import by_strongest_locus
from locusnet.model.null import Columns, NullModel
from locusnet.model.usable import missing_cells
from locusnet.model.windows import cis_windows


@dataclass(frozen=True, eq=False)
class Instruments:
    z: Floats
    """Samples by genes, in the units of the adjusted genes; 0 for a gene with no instrument."""
    variants: list[list[int]]
    """Each gene's, as the study's column indices."""
    barred: Mask
    """The genes whose eQTLs reach them by way of the trait."""
    notes: list[str] = field(default_factory=list)
    shortlists: list[Shortlist] = field(default_factory=list)
    """For choosing each gene's instruments again. Only kept for resampling."""

    @classmethod
    def listed(cls, z: Floats, terms: pd.DataFrame, notes: list[str]) -> "Instruments":
        """From a table with gene (a column of `z`) and variant."""
        own = terms.groupby("gene")["variant"].agg(list).to_dict()
        return cls(z, [own.get(gene, []) for gene in range(z.shape[1])], np.zeros(z.shape[1], dtype=bool), notes)

    @cached_property
    def counts(self) -> Indices:
        return np.array([len(own) for own in self.variants], dtype=np.intp)

    @property
    def used(self) -> Indices:
        """All genes' variants, one gene after another."""
        return np.array([variant for own in self.variants for variant in own], dtype=np.intp)


@dataclass(frozen=True, eq=False)
class InstrumentSearch:
    null: NullModel
    genes: Columns
    folds: Indices
    candidates: str
    window: float | None
    resampled: bool = field(default=False, kw_only=True)
    """Whether the instruments will be chosen again in subsamples."""

    measured: ClassVar[bool] = True
    """Whether `genes` hold measured expression, and not only predicted expression."""

    @cached_property
    def contrasts(self) -> ErrorContrasts:
        return ErrorContrasts.of(self.null)

    @property
    def samples(self) -> int:
        return self.null.n - self.null.covariates

    def fit_lasso(self) -> Instruments:
        stage = fit_first_stage(self.null, self.genes, self.folds, candidates=self.candidates, window=self.window)
        terms, count = stage.lasso, len(self.genes)
        z = predicted_expression(self.null, terms, count) if len(terms) else np.zeros_like(self.genes.values)
        # Missing values stand at 0, which shrinks a fit by their share.
        return Instruments.listed(z * (self.null.n / self.genes.observed), terms, stage.notes)

    def genotypes(self, load: Callable[[Indices], Floats] | None = None) -> _core.Genotypes:
        """What the core reads the variants through."""
        null = self.null

        def find_eqtls(targets: Floats) -> list[tuple[Indices, Floats]]:
            plan, _, constant = self._candidates
            fits, listed = fit_stepwise(null, plan, targets, constant, "Finding instruments", listed=self.resampled)
            self._shortlists.append(listed)
            return fits

        return _core.Genotypes(
            load or (lambda indices: null.variants(indices.astype(np.intp)).values),
            lambda indices: null.in_map_order(null.distinct_among(indices)),
            find_eqtls,
            self._in_map_order,
        )

    def instruments(self, found: dict[str, Any]) -> Instruments:
        """Of the core, whose first search was the plain one."""
        _, notes, constant = self._candidates
        first, last = self._shortlists[0], self._shortlists[-1]
        lists = [(first if plain else last)[gene] for gene, plain in enumerate(found["plain"]) if self.resampled]
        return Instruments(
            found["z"], found["variants"], found["barred"], notes + self.null.constant_note(constant), lists
        )

    def apart_from(self, residuals: Floats, structure: Floats, plain: Instruments) -> Instruments:
        """Chosen with each gene's column of `residuals`, and the orthonormal `structure`, held fixed."""
        genes = self.genes
        known = genes.values, genes.observed, self.samples, residuals, structure, plain.z, plain.variants, plain.barred
        return self.instruments(_core.instruments_apart_from(self.genotypes(), *known))

    def strength(self, instruments: Instruments) -> Floats:
        """Each gene's first-stage F statistic; NaN without an instrument."""
        x, z, counts, observed = self.genes.values, instruments.z, instruments.counts, self.genes.observed
        with np.errstate(invalid="ignore", divide="ignore"):
            r2 = np.minimum(products(x, z) ** 2 / (products(x, x) * products(z, z)) * len(x) / observed, 1)
            f: Floats = r2 / (1 - r2) * np.maximum(observed - self.null.covariates - 1 - counts, 0) / counts
        return f

    def first_stage_variance(self) -> Floats:
        """The relative variance of each instrument's scale that these samples cannot show."""
        return np.zeros(len(self.genes))

    @cached_property
    def missing(self) -> Mask | None:
        """Samples by genes, if any value is missing."""
        return None if (self.genes.observed == self.null.n).all() else missing_cells(self.null, self.genes)

    def describe(self, instruments: Instruments) -> pd.DataFrame:
        """A row for each gene and variant, by name."""
        study = self.null.study
        pairs = pd.DataFrame({"gene": self.genes.indices.repeat(instruments.counts), "variant": instruments.used})
        return describe_pairs(study, cis_windows(study, self.window), pairs.sort_values("gene", kind="stable"))

    @cached_property
    def _shortlists(self) -> list[list[Shortlist]]:
        """Those of each search that the core has asked for."""
        return []

    @cached_property
    def _in_map_order(self) -> Indices:
        return self.null.in_map_order(self.null.distinct)

    @cached_property
    def _candidates(self) -> tuple[list[Batch], list[str], Mask]:
        null, genes, constant = self.null, self.genes, np.zeros(len(self.null.study.variants), dtype=bool)
        allowed, _, notes = choose_candidates(
            null, genes, self.folds, self.candidates, self.window, None, constant, own_h2=True
        )
        groups = by_strongest_locus(null, genes, self.window, self.candidates == "cis")
        return (
            [batch for indices, white in groups for batch in Batch.plan(white, genes, indices, allowed, allowed.cis)],
            notes,
            constant,
        )
