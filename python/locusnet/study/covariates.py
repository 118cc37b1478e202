"""Covariates and traits as numbers: categories encoded, redundant columns dropped."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from locusnet.errors import InputError, counted, examples
from locusnet.io.cells import is_number, numeric_column, text_column
from locusnet.io.log import Step, dropped
from locusnet.study.frames import mixed_frame

_RANK_TOLERANCE = 1e-7
_BATCH = re.compile(r"(?i).*(batch|plate|site|centre|center|cohort|lane|flowcell|cage)[\W_]?(id|no|number)?")
_BASELINES = frozenset({"control", "controls", "ctrl", "healthy", "unaffected", "normal", "low", "no", "wt", "absent"})


def levels_of(column: pd.Series) -> list[str]:
    """The distinct values, baseline first: a word such as "control" or "low", else the first in the alphabet."""
    return sorted(column.dropna().unique(), key=lambda level: (level.lower() not in _BASELINES, level))


def refuse_stray_text(column: pd.Series, where: str) -> None:
    """A column of measurements with a few entries such as "<LOD" must not pass for categories."""
    values = column.dropna()
    numbers = values[values.map(is_number).astype(bool)]
    if numbers.nunique() > 10 or (2 * len(numbers) > len(values) and numbers.nunique() > len(numbers) / 2):
        numeric_column(column, where)


def trait_values(column: pd.Series, where: str) -> pd.Series:
    """A trait as numbers. Two text levels become 0 and 1."""
    if column.dtype.kind == "f":
        return column
    levels = levels_of(column)
    if any(map(is_number, levels)):
        return numeric_column(column, where)
    if len(levels) != 2:
        raise InputError(
            f"{where}: {column.name!r} holds {len(levels)} text levels ({examples(levels)}). "
            "A trait must be numeric or have two levels."
        )
    return column.map({levels[0]: 0.0, levels[1]: 1.0}).astype(float)


def covariate_table(frame: pd.DataFrame, categorical: Collection[str], where: str) -> pd.DataFrame:
    """Quantities as float64 and categories as text."""
    categories = [n for n, dtype in frame.dtypes.items() if n in categorical or isinstance(dtype, pd.CategoricalDtype)]
    table = mixed_frame(frame, where)
    for name, column in table.items():
        if column.isna().all():
            raise InputError(f"{where}: covariate {name!r} has no values. Remove it.")
        if column.dtype.kind != "f" and name not in categories:
            refuse_stray_text(column, f"{where} (name the column in `categorical` if it holds categories)")
        elif _BATCH.fullmatch(str(name)) and name not in categories and _is_numbering(column):
            categories.append(name)
    return table.assign(**{str(name): text_column(table[name]) for name in categories})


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
        detail = f"{name!r} is a category with {counted(len(others) + 1, 'level')}"
        steps.append(Step("covariates", detail, 0, tuple(indicators)))
    design = pd.DataFrame(columns, index=table.index, dtype=float)
    redundant = _redundant_columns(design)
    # One or two samples are there to be predicted, not analysed.
    if design.shape[1] - len(redundant) >= len(design) - 1 > 1:
        raise InputError(
            f"The covariates ({examples(table.columns)}) make {design.shape[1]:,} columns for {len(design):,} samples, "
            "which leaves nothing to analyse. Choose fewer with `covariate_columns`."
        )
    steps += dropped("covariates", redundant, "columns that are constant or follow from the others")
    return design.drop(columns=redundant), steps


def _is_numbering(column: pd.Series) -> bool:
    return 2 < column.nunique() <= len(column) / 3 and bool((column.dropna() % 1 == 0).all())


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
