"""Covariates described so that a saved model can encode those of new lines."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError, examples
from locusnet.io.cells import numeric_column, text_column
from locusnet.io.pedigrees import names_a_parent

WITHHELD = "(withheld)"

_SMALL_NUMBER = re.compile(r"\d{1,2}")
_DATE = re.compile(
    r"(?i)\d{1,4}([-/.])\d\d?\1\d{1,4}|(19|20)\d\d[01]\d[0-3]\d"
    r"|\d\W?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W{0,2}\d\d|^[a-z]{3,9}\.? \d\d?,? \d{4}"
)


def describe_covariates(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each number and for each level of a category: covariate, level, and its mean and sd."""
    rows = [
        (name, level)
        for name in sorted(table.columns)
        for level in ([None] if table[name].dtype.kind == "f" else sorted(table[name].unique()))
    ]
    terms = pd.DataFrame(rows, columns=["covariate", "level"], dtype=object).assign(mean=0.0, sd=1.0)
    values = encode_covariates(table, terms)
    return terms.assign(mean=values.mean(axis=0), sd=np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1))


def withheld(terms: pd.DataFrame, table: pd.DataFrame, samples: Iterable[str]) -> tuple[pd.DataFrame, list[str]]:
    """The terms without the levels that a shared model must not hold: IDs, dates, and those of a single line."""
    ids, levels = set(samples), terms["level"].to_numpy(copy=True)
    for name, rows in terms[terms["level"].notna()].groupby("covariate").indices.items():
        rows = np.flatnonzero(terms["level"].notna())[rows]
        own, counts = levels[rows], table[name].value_counts()
        # Batches 1 to 8 are not the lines 1 to 8. Parents are known by the IDs that they share, or by their heading.
        has_ids = any(level in ids and not _SMALL_NUMBER.fullmatch(level) for level in own) or names_a_parent(name)
        levels[rows[[has_ids or counts[level] == 1 or _DATE.search(level) is not None for level in own]]] = WITHHELD
    names = terms["covariate"][levels == WITHHELD].unique()
    note = (
        f"The model does not keep the levels of {examples(names)} that are IDs, dates or a single line's. "
        "A new line with a level that it does not know counts as average."
    )
    return terms.assign(level=levels), [note] if len(names) else []


def encode_covariates(table: pd.DataFrame, terms: pd.DataFrame) -> Floats:
    """Lines by terms, standardised. No level is a baseline: the fits pass over redundant columns."""
    values = np.zeros((len(table), len(terms)), order="F")
    for name, indices in terms.groupby("covariate").indices.items():
        levels = pd.Index(terms["level"].iloc[indices])
        values[:, indices] = terms["mean"].iloc[indices]
        if (levels == WITHHELD).all():
            continue
        if name not in table:
            raise InputError(f"The model was adjusted for {name!r}. Give that covariate for the new lines too.")
        column = table[name]
        if column.isna().any():
            raise InputError(f"Covariate {name!r} has no value for {examples(column.index[column.isna()])}. Give one.")
        if levels.hasnans:
            values[:, indices[0]] = numeric_column(column, "covariates")
            continue
        found = (
            (labels := text_column(column)).map({level: k for k, level in enumerate(levels)}).fillna(-1).to_numpy(int)
        )
        if (found < 0).any() and WITHHELD not in levels:
            raise InputError(
                f"Covariate {name!r} has the level {examples(labels[found < 0].unique())}, which the model has not "
                f"seen. It knows {examples(levels, 8)}. Refit it with such lines, or predict from genotypes alone."
            )
        values[np.flatnonzero(found >= 0)[:, None], indices] = np.equal.outer(found[found >= 0], np.arange(len(levels)))
    return np.asfortranarray((values - terms["mean"].to_numpy()) / terms["sd"].to_numpy())
