"""A first stage from a saved eQTL model, for a cohort with genotypes and traits but no expression."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices, PathLike
from locusnet.arguments import require_choice
from locusnet.effects.instruments import Instruments, InstrumentSearch
from locusnet.eqtl import EqtlModel, load_eqtl_model
from locusnet.eqtl.matching import match_variants
from locusnet.errors import InputError, argument, either
from locusnet.model.null import NullModel
from locusnet.study import Study


@dataclass(frozen=True, eq=False)
class Imputed:
    """A cohort whose expression is what a model's eQTLs predict."""

    study: Study
    terms: pd.DataFrame
    """The model's rows for the variants that the cohort has, with each one's genotype `column`."""
    notes: list[str]

    @classmethod
    def of(cls, study: Study, model: EqtlModel | PathLike, preset: str, candidates: str) -> "Imputed":
        if isinstance(model, str | os.PathLike):
            model = load_eqtl_model(model)
        if not isinstance(model, EqtlModel):
            raise InputError(f"model is a {type(model).__name__}. Give what fit_eqtls returned, or where it was saved.")
        require_choice(candidates, "candidates", "auto", "all", "cis")
        fit, terms = ("lasso", model.weights) if preset == "paper" else ("strict", model.effects)
        if candidates == "cis" or (candidates == "auto" and preset == "default" and terms["cis"].notna().any()):
            terms = terms[terms["cis"].fillna(False).to_numpy(dtype=bool)]
        if terms.empty:
            raise InputError(
                f"The model has no eQTL that can serve as an instrument. Allow trans eQTLs with "
                f"{argument('candidates', 'all')}."
            )
        predicted = replace(model, effects=terms, weights=terms).predict(study, fit=fit)
        unpredicted = list(predicted.attrs.pop("reasons"))
        if not len(usable := terms[~terms["gene"].isin(unpredicted)]):
            raise InputError(
                "These genotypes have too few of the model's variants to predict any gene. "
                f"The details are in {either(python='coverage()', command='the coverage.tsv of locusnet predict')}."
            )
        matched = match_variants(usable.drop_duplicates("variant").set_index("variant"), model.position_unit, study)
        usable = usable.join(matched["column"], on="variant").query("column >= 0")
        start = model.genes["gene_start"]
        genes = pd.DataFrame({"chr": model.genes["gene_chr"], "start": start, "end": start})
        notes = [
            f"Expression was predicted by an eQTL model of {model.n:,} samples, which must not overlap with these."
        ]
        if len(study.genes):
            notes.append("The study's own expression was not used.")
        return cls(study.evolve([], expression=predicted, all_expression=predicted, genes=genes), usable, notes)

    def search(self, null: NullModel, folds: Indices) -> tuple["SavedSearch", pd.DataFrame]:
        """Also a table of every gene's status."""
        genes, summary = null.genes(self.study.expression)
        summary["status"] = summary["status"].where(summary["status"] == "ok", "not testable")
        indices = self.study.genes.index[genes.indices].get_indexer(pd.Index(self.terms["gene"]))
        return SavedSearch(null, genes, folds, "all", None, self.terms.assign(place=indices)[indices >= 0]), summary


@dataclass(frozen=True, eq=False)
class SavedSearch(InstrumentSearch):
    """Instruments that other samples chose, so that none can have caught this cohort's confounders."""

    terms: pd.DataFrame
    measured: ClassVar[bool] = False

    def fit_lasso(self) -> Instruments:
        return self._saved

    @cached_property
    def _saved(self) -> Instruments:
        terms = pd.DataFrame({"gene": self.terms["place"], "variant": self.terms["column"]})
        return Instruments.listed(self.genes.values, terms, [])

    def instruments(self, found: dict[str, Any]) -> Instruments:
        return self._saved

    def apart_from(self, residuals: Floats, structure: Floats, plain: Instruments) -> Instruments:
        return plain

    def strength(self, instruments: Instruments) -> Floats:
        """In the model's own samples."""
        squares = (self.terms["effect"] / self.terms.get("se", np.nan)) ** 2
        return squares.groupby(self.terms["place"]).mean().reindex(range(len(self.genes))).to_numpy(dtype=float)

    def first_stage_variance(self) -> Floats:
        return np.nan_to_num(1 / (self.strength(self._saved) * self._saved.counts))

    def describe(self, instruments: Instruments) -> pd.DataFrame:
        columns = ["gene", "variant", "cis", "chr", "position", "counted_allele", "other_allele"]
        return self.terms[columns].reset_index(drop=True)
