"""Covariates described so that a saved model can encode those of new lines."""

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError, examples
from locusnet.io.cells import numeric_column, text_column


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


def encode_covariates(table: pd.DataFrame, terms: pd.DataFrame) -> Floats:
    """Lines by terms, standardised. No level is a baseline: the fits pass over redundant columns."""
    values = np.zeros((len(table), len(terms)), order="F")
    for name, indices in terms.groupby("covariate").indices.items():
        if name not in table:
            raise InputError(f"The model was adjusted for {name!r}. Give that covariate for the new lines too.")
        column, levels = table[name], pd.Index(terms["level"].iloc[indices])
        if column.isna().any():
            raise InputError(f"Covariate {name!r} has no value for {examples(column.index[column.isna()])}. Give one.")
        if levels.hasnans:
            values[:, indices[0]] = numeric_column(column, "covariates")
            continue
        found = levels.get_indexer(pd.Index(labels := text_column(column)))
        if (found < 0).any():
            raise InputError(
                f"Covariate {name!r} has the level {examples(labels[found < 0].unique())}, which the model has not "
                f"seen. It knows {examples(levels, 8)}. Refit it with such lines, or predict from genotypes alone."
            )
        values[np.arange(len(table)), indices[found]] = 1
    return np.asfortranarray((values - terms["mean"].to_numpy()) / terms["sd"].to_numpy())
