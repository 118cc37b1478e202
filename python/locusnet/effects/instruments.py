"""The first stage: the part of each gene that its eQTLs predict."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.equation import chunks
from locusnet.effects.first_stage import Batch, Shortlist, fit_stepwise
from locusnet.eqtl.cis import describe_pairs
from locusnet.eqtl.lasso import choose_candidates, fit_first_stage, predicted_expression
from locusnet.model.folds import ErrorContrasts
from locusnet.model.linear import products, residualise
from locusnet.model.mixed import by_strongest_locus
from locusnet.model.null import Columns, NullModel
from locusnet.model.usable import missing_cells
from locusnet.model.windows import cis_windows

_BEYOND_CHANCE = 50.0  # The chi-squared of instruments that no search finds by luck.
_VISIBLE, _CLEAR = 2.5, 3.0  # In standard errors.


@dataclass(frozen=True, eq=False)
class Instruments:
    z: Floats
    """Samples by genes, in the units of the adjusted genes; 0 for a gene with no instrument."""
    terms: pd.DataFrame
    """gene (a column of `z`) and variant (the study's column index)."""
    notes: list[str]
    barred: Mask
    """The genes whose eQTLs were found unfit."""
    shortlists: list[Shortlist]
    """For choosing each gene's instruments again. Empty if they were not chosen by forward selection."""

    @property
    def counts(self) -> Indices:
        return np.bincount(self.terms["gene"], minlength=self.z.shape[1])

    def variants_of(self, genes: Indices) -> Indices:
        return np.unique(self.terms["variant"][self.terms["gene"].isin(genes)].to_numpy(dtype=np.intp))

    def without(self, genes: Mask) -> "Instruments":
        z = self.z * ~genes if genes.any() else self.z
        return replace(self, z=z, terms=self.terms[~genes[self.terms["gene"]]], barred=genes)

    def or_else(self, other: "Instruments", allowed: Mask) -> "Instruments":
        """With `other`'s instruments for the allowed genes that have none."""
        lent = allowed & (self.counts == 0)
        terms = pd.concat([self.terms, other.terms[lent[other.terms["gene"]]]])
        lists = [other.shortlists[gene] if lent[gene] else own for gene, own in enumerate(self.shortlists)]
        return replace(self, z=np.where(lent, other.z, self.z) if lent.any() else self.z, terms=terms, shortlists=lists)


@dataclass(frozen=True, eq=False)
class InstrumentSearch:
    null: NullModel
    genes: Columns
    folds: Indices
    candidates: str
    window: float | None

    measured: ClassVar[bool] = True
    """Whether `genes` hold measured expression, and not only predicted expression."""

    @cached_property
    def contrasts(self) -> ErrorContrasts:
        return ErrorContrasts.of(self.null)

    def fit_lasso(self) -> Instruments:
        stage = fit_first_stage(self.null, self.genes, self.folds, candidates=self.candidates, window=self.window)
        return self._instruments(stage.lasso, [], stage.notes)

    def fit_by_ebic(self, y: Floats) -> Instruments:
        """The EBIC-selected refit, less the variants that reach a gene by way of the trait, as no cis variant does."""
        x, samples = self.genes.values, len(self.contrasts.kept)
        terms, shortlists, notes = self._fit_stepwise(x)
        whole = self._instruments(terms, shortlists, notes)
        if self.candidates == "cis" or terms.empty:
            return whole
        calls = self.null.variants(terms["variant"].to_numpy()).values
        given_others = (x - whole.z)[:, terms["gene"]] + calls * terms["coef"].to_numpy()
        unfit = _through_the_trait(calls, given_others, y, samples)
        rest = self._instruments(terms[~unfit], shortlists, notes) if unfit.any() else whole
        return rest.without(_through_the_trait(whole.z, x, y, samples) | (rest.counts == 0) & (whole.counts > 0))

    def fit_apart_from(self, residuals: Floats, structure: Floats, plain: Instruments) -> Instruments:
        """Instruments chosen and weighted with each gene's column of `residuals` held fixed, as in Moreira (2003).

        A variant that barely passes has caught some of the confounder. Holding the trait's residual fixed makes the
        choice independent of the score. It can also hide the eQTLs of a gene that explains much of the trait, so
        `plain` instruments that are beyond chance stand in where nothing is found. The orthonormal columns of
        `structure` are held fixed too, lest markers of ancestry pass for eQTLs. `residuals` is overwritten.
        """
        x, rest, samples = residualise(structure, self.genes.values), residuals, len(self.contrasts.kept)
        rest *= -products(x, residuals) / np.maximum(products(residuals, residuals), 1e-300)
        rest += x
        rest[:, products(rest, rest) < 1e-9 * len(x)] = 0
        terms, shortlists, notes = self._fit_stepwise(rest)
        if len(terms):
            # The residual brings the trait's own loci with it. Those show no sign of moving the gene itself.
            gene, variant = terms["gene"].to_numpy(), terms["variant"].to_numpy()
            pieces = chunks(np.arange(len(terms)))
            moved = np.hstack([products(self.null.variants(variant[at]).values, x[:, gene[at]]) for at in pieces])
            terms = terms[moved * np.sign(terms["coef"]) / len(x) > _VISIBLE / np.sqrt(samples)]
        zx, zz = products(plain.z, x), products(plain.z, plain.z)
        sure = zx**2 > _BEYOND_CHANCE * zz * (products(x, x) - 2 * zx + zz) / samples
        return self._instruments(terms, shortlists, notes).without(plain.barred).or_else(plain, sure)

    def strength(self, instruments: Instruments) -> Floats:
        """Each gene's first-stage F statistic; NaN without an instrument."""
        x, z, counts, observed = self.genes.values, instruments.z, instruments.counts, self.genes.observed
        with np.errstate(invalid="ignore", divide="ignore"):
            r2 = np.minimum(products(x, z) ** 2 / (products(x, x) * products(z, z)) * len(x) / observed, 1)
            f: Floats = r2 / (1 - r2) * np.maximum(observed - self.null.covariates - 1 - counts, 0) / counts
        return f

    def strength_ranks(self, instruments: Instruments) -> Floats:
        """The share of the genes whose instruments are at least as strong as each gene's."""
        strength = pd.Series(self.strength(instruments) * instruments.counts).round(6)
        return np.asarray(strength.rank(method="max", ascending=False, pct=True), dtype=float)

    def first_stage_variance(self, instruments: Instruments) -> Floats:
        """The relative variance of each instrument's scale that these samples cannot show."""
        return np.zeros(len(self.genes))

    def completed(self, instruments: Instruments) -> Floats:
        """The genes, with each missing value at its genetic prediction: left at 0, it would inflate the effect."""
        if (self.genes.observed == self.null.n).all():
            return self.genes.values
        return np.where(missing_cells(self.null, self.genes), instruments.z, self.genes.values)

    def describe(self, instruments: Instruments) -> pd.DataFrame:
        """A row for each gene and variant, by name."""
        terms, study = instruments.terms, self.null.study
        pairs = terms.assign(gene=self.genes.indices[terms["gene"]]).sort_values("gene", kind="stable")
        return describe_pairs(study, cis_windows(study, self.window), pairs)

    @cached_property
    def _candidates(self) -> tuple[list[Batch], list[str], Mask]:
        null, genes, constant = self.null, self.genes, np.zeros(len(self.null.study.variants), dtype=bool)
        allowed, _, notes = choose_candidates(
            null, genes, self.folds, self.candidates, self.window, None, constant, own_h2=True
        )
        groups = by_strongest_locus(null, genes, self.window, self.candidates == "cis")
        return (
            [batch for indices, white in groups for batch in Batch.plan(white, genes, indices, allowed)],
            notes,
            constant,
        )

    def _fit_stepwise(self, targets: Floats) -> tuple[pd.DataFrame, list[Shortlist], list[str]]:
        plan, notes, constant = self._candidates
        terms, shortlists = fit_stepwise(self.null, plan, targets, constant)
        return terms, shortlists, notes + self.null.constant_note(constant)

    def _instruments(self, terms: pd.DataFrame, shortlists: list[Shortlist], notes: list[str]) -> Instruments:
        z = predicted_expression(self.null, terms, len(self.genes)) if len(terms) else np.zeros_like(self.genes.values)
        # Missing values stand at 0, which shrinks a fit by their share.
        z *= self.null.n / self.genes.observed
        return Instruments(z, terms[["gene", "variant"]], notes, np.zeros(len(self.genes), dtype=bool), shortlists)


def _through_the_trait(z: Floats, x: Floats, y: Floats, samples: int) -> Mask:
    """Whether each z explains the trait with its x held fixed, but not that x with the trait held fixed."""
    clear = _CLEAR / np.sqrt(samples)
    with np.errstate(invalid="ignore", divide="ignore"):
        x, z, y = (part / np.linalg.norm(part, axis=0) for part in (x, z, y))
        zx, zy, xy = products(z, x), y @ z, y @ x
        on_trait = (zy - zx * xy) * np.sign(zy) / np.sqrt((1 - zx**2) * (1 - xy**2))
        on_gene = (zx - zy * xy) / np.sqrt((1 - zy**2) * (1 - xy**2))
    through: Mask = (np.abs(on_gene) < clear) & (on_trait > clear) & (xy**2 < 1 - 1e-9)
    return through
