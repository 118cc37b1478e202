"""Covariates and traits as numbers: categories encoded, redundant columns dropped."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from locusnet.errors import InputError, argument, counted, examples
from locusnet.io.cells import is_number, numeric_column, text_column
from locusnet.io.log import Step, decided, dropped
from locusnet.study.frames import mixed_frame
from locusnet.study.units import refuse_mixed_units, without_units

_RANK_TOLERANCE = 1e-7
_BASELINES = frozenset(
    {"control", "controls", "ctrl", "healthy", "unaffected", "normal", "low", "wt", "wildtype", "absent", "placebo"}
    | {"no", "n", "none", "never", "false", "negative", "neg", "-"}
)
_NEGATION = re.compile(r"(?:non[-_. ]?|(?:not?|never|without)[-_. ])\w.*|.+[-_. ](?:free|neg|negative)|.+\w-")
_NEGATING = ("un", "not", "no", "in", "a")


def levels_of(column: pd.Series) -> list[str]:
    """The distinct values, baseline first: a word such as "control", a negation, or the first in the alphabet."""
    levels = {level: level.lower() for level in column.dropna().unique()}
    negations = {prefix + word for word in levels.values() if len(word) > 3 for prefix in _NEGATING}
    negations |= {prefix + word for word in levels.values() for prefix in ("no", "not")}  # As in noT2D.

    def rank(level: str) -> tuple[bool, bool, str]:
        word = levels[level]
        return word not in _BASELINES, not (word in negations or _NEGATION.fullmatch(word)), level

    return sorted(levels, key=rank)


def case_of(column: pd.Series) -> str | None:
    """The level of a binary trait that counts as 1. None for any other trait."""
    if column.nunique() != 2:
        return None
    if column.dtype.kind == "f" or any(map(is_number, column.dropna().unique())):
        return f"{numeric_column(column, 'traits').max():g}"
    return levels_of(column)[1]


def refuse_stray_text(column: pd.Series, where: str) -> None:
    """A column of measurements with a few entries such as "<LOD" must not pass for categories."""
    refuse_mixed_units(column, where)
    values = column.dropna()
    numbers = values[values.map(is_number).astype(bool)]
    if numbers.nunique() > 10 or (2 * len(numbers) > len(values) and numbers.nunique() > len(numbers) / 2):
        numeric_column(column, where)


def trait_values(column: pd.Series, where: str) -> pd.Series:
    """A trait as numbers. Two text levels become 0 and 1."""
    if column.dtype.kind == "f":
        return column
    refuse_mixed_units(column, where)
    levels = levels_of(column)
    if any(map(is_number, levels)):
        return numeric_column(column, where)
    if len(levels) != 2:
        raise InputError(
            f"{where}: {column.name!r} holds {len(levels)} text levels ({examples(levels)}). "
            "A trait must be numeric or have two levels."
        )
    return column.map({levels[0]: 0.0, levels[1]: 1.0}).astype(float)


def covariate_table(
    frame: pd.DataFrame, categorical: Collection[str], quantitative: Collection[str], where: str
) -> tuple[pd.DataFrame, list[Step]]:
    """Quantities as float64 and categories as text."""
    given = [n for n, dtype in frame.dtypes.items() if n in categorical or isinstance(dtype, pd.CategoricalDtype)]
    categories = [str(name) for name in given if name not in quantitative]
    table, log = without_units(mixed_frame(frame, where), categories, "covariates")
    for name, column in table.items():
        if column.isna().all():
            raise InputError(f"{where}: covariate {name!r} has no values. Remove it.")
        if name in quantitative:
            numeric_column(column, where)
        elif column.dtype.kind != "f" and name not in categories:
            refuse_stray_text(column, f"{where} (name the column in {argument('categorical')} if it holds categories)")
    return table.assign(**{name: text_column(table[name]) for name in categories}), log


def without_remarks(table: pd.DataFrame, categorical: Collection[str]) -> tuple[pd.DataFrame, list[Step]]:
    """Less the columns of text that is mostly blank, or is phrases that seldom repeat. Neither is a category."""
    remarks = [
        str(name)
        for name, column in table.items()
        if column.dtype.kind != "f" and name not in categorical and len(column) >= 10
        if column.count() < len(column) / 2
        or (column.nunique() > len(column) / 2 and column.str.contains(" ").mean() > 0.5)
    ]
    if not remarks or len(remarks) == table.shape[1]:
        return table, []
    detail = f"ignored {examples(remarks)} as remarks; {argument('covariate_columns')} chooses the covariates"
    return table.drop(columns=remarks), [decided("covariates", detail)]


def encode_covariates(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Step]]:
    """A design matrix with no intercept that has full rank together with one."""
    if not table.shape[1]:
        return table, []
    columns: dict[str, pd.Series] = {}
    steps = []
    for name, column in table.items():
        if column.dtype.kind == "f":
            columns[str(name)] = column
            continue
        others = levels_of(column)[1:]
        if len(others) + 1 == len(table) > 3:
            raise InputError(f"Covariate {name!r} is text that differs in every sample. Leave it out.")
        indicators = {f"{name}={level}": (column == level).astype(float) for level in others}
        columns |= indicators
        detail = f"{name!r} is a category with {counted(len(others) + 1, 'level')}; all but the first get a term"
        steps.append(Step("covariates", detail, 0, tuple(indicators)))
    design = pd.DataFrame(columns, index=table.index, dtype=float)
    redundant = _redundant_columns(design)
    # One or two samples are there to be predicted, not analysed.
    if design.shape[1] - len(redundant) >= len(design) - 1 > 1:
        raise InputError(
            f"The covariates ({examples(table.columns)}) make {design.shape[1]:,} columns for {len(design):,} samples, "
            f"which leaves nothing to analyse. Choose fewer with {argument('covariate_columns')}."
        )
    steps += dropped("covariates", redundant, "columns that are constant or collinear with the others")
    return design.drop(columns=redundant), steps


def _redundant_columns(design: pd.DataFrame) -> list[str]:
    """Gram-Schmidt in order of name, so that the order of the columns does not decide which one goes."""
    basis = np.full((len(design), 1), len(design) ** -0.5)
    redundant = []
    for name in sorted(design.columns):
        values = design[name].to_numpy()
        centred = values - values.mean()
        rest = centred - basis @ (basis.T @ centred)
        rest -= basis @ (basis.T @ rest)
        size = np.linalg.norm(rest)
        if size <= max(_RANK_TOLERANCE * np.linalg.norm(centred), 1e-13 * np.linalg.norm(values)):
            redundant.append(name)
        else:
            basis = np.column_stack([basis, rest / size])
    return redundant
