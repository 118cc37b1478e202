"""The parts that a Study is given, as frames on the samples that they share."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from locusnet._types import TableLike
from locusnet.arguments import require_names
from locusnet.errors import InputError, argument, examples
from locusnet.io.log import Step, decided, dropped, warn
from locusnet.study.covariates import covariate_table, without_remarks
from locusnet.study.frames import as_frame, default_names, has_labels, with_id_index
from locusnet.study.orientation import indexed_by_ids
from locusnet.study.samples import ids_by_position, in_one_case, near_misses, require_samples, shared_samples

_NOUNS = {"genotypes": "variant", "expression": "gene", "traits": "trait", "covariates": "covariate"}


def join_parts(
    given: Mapping[str, TableLike | None], positions: Mapping[str, pd.DataFrame | None], where: Callable[[str], str]
) -> tuple[dict[str, pd.DataFrame], pd.Index, list[Step]]:
    """Each part as a frame, the samples they share, and the record of the others."""
    parts = {part: data for part, data in given.items() if data is not None}
    if not parts:
        raise InputError("A study needs genotypes, expression or traits.")
    indexed, log = indexed_by_ids({part: with_id_index(d) for part, d in parts.items() if isinstance(d, pd.DataFrame)})
    parts |= indexed
    names = {part: table.index for part, table in positions.items() if isinstance(table, pd.DataFrame)}
    frames = {part: as_frame(data, _NOUNS[part], where(part), names.get(part)) for part, data in parts.items()}
    arrays = {part: frames[part].index for part, data in parts.items() if not has_labels(data)}
    with_ids = {part: frame.index for part, frame in frames.items() if part not in arrays}
    for part, ids in in_one_case(with_ids).items() if with_ids else ():
        changes = [f"{old} = {new}" for old, new in zip(frames[part].index, ids, strict=True) if old != new]
        log.append(decided("samples", f"{len(changes):,} of {part} were matched in another letter case", changes))
        frames[part].index = ids
    labelled = {where(part): frames[part].index for part in with_ids}
    for part in frames.keys() - arrays if len(labelled) > 1 else ():
        _require_samples_in_rows(frames[part], labelled.values(), where(part))
    samples = ids_by_position(labelled, arrays) if arrays else shared_samples(labelled)
    require_samples(len(samples), f" in {' and '.join(map(where, frames))}", has_expression="expression" in frames)
    if alike := near_misses(labelled, samples):
        cure = f"correct them, or give a {argument('sample_map')}"
        log.append(warn("samples", f"{len(alike):,} are left out because their IDs differ slightly; {cure}", alike))
    for part, frame in frames.items():
        if part in arrays:
            frame.index = samples
        elif len(frame) > len(samples):
            log += dropped(
                "samples", frame.index.difference(samples), f"that are in the {part} but not in all the other tables"
            )
    return frames, samples, log


def pick_covariates(
    frames: dict[str, pd.DataFrame],
    samples: pd.Index,
    names: Sequence[str] | None,
    categorical: Sequence[str],
    quantitative: Sequence[str],
    where: Callable[[str], str],
) -> tuple[pd.DataFrame, list[Step]]:
    """The named columns (default: all) of the covariates or, if there is no such part, of the traits."""
    names, categorical, quantitative = listed(names), listed(categorical), listed(quantitative)
    part = "traits" if names and "covariates" not in frames else "covariates"
    if part not in frames and not names and not categorical and not quantitative:
        return no_columns(samples), []
    frame = frames[part].loc[samples] if part in frames else no_columns(samples)
    if names:
        frame = frame.iloc[:, np.unique(require_names(names, frame.columns, f"column of the {part}"))]
    labels, numbers = (frame.columns[require_names(n, frame.columns, "covariate")] for n in (categorical, quantitative))
    if len(both := labels.intersection(numbers)):
        raise InputError(f"{examples(both)} cannot be both {argument('categorical')} and {argument('quantitative')}.")
    table, log = covariate_table(frame, labels, numbers, where(part))
    table, passed = (table, []) if names else without_remarks(table, labels)
    return table, log + passed


def listed(names: Sequence[str] | None) -> list[str]:
    """From any kind of list, or a single name."""
    return [] if names is None else list(names) if pd.api.types.is_list_like(names) else [str(names)]


def _require_samples_in_rows(frame: pd.DataFrame, ids: Collection[pd.Index], where: str) -> None:
    others = [index for index in ids if index is not frame.index]
    if not any(frame.index.isin(index).any() for index in others) and any(frame.columns.isin(i).any() for i in others):
        raise InputError(f"{where} has its samples in columns. Transpose it, so that each row is a sample.")


def no_columns(samples: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(np.empty((len(samples), 0)), index=samples, columns=default_names("", 0))
