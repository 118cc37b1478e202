"""From files to a Study."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from locusnet._types import PathLike, TableLike
from locusnet.arguments import require_flag
from locusnet.errors import InputError, examples
from locusnet.io.annotations import read_anndata, read_positions
from locusnet.io.codes import Codes, decode_text
from locusnet.io.files import existing_file, format_suffix
from locusnet.io.genotype_files import genotype_paths, join_genotypes, open_genotypes
from locusnet.io.genotypes import GenotypeData
from locusnet.io.log import Step, warn
from locusnet.io.missing import without_missing_codes
from locusnet.io.sample_tables import SampleTable
from locusnet.io.tables import Table
from locusnet.study.expression import RAW_COUNTS, looks_like_counts
from locusnet.study.frames import text_labels, with_id_index
from locusnet.study.positions import combine_tables
from locusnet.study.samples import SampleMap, best_sides, ids_by_position, r_spelling, r_spellings, read_sample_map
from locusnet.study.study import Study
from locusnet.study.variants import NO_SEX, lacks_sex

Side = Literal["rows", "columns"]


def read_study(
    *,
    genotypes: PathLike | Sequence[PathLike] | TableLike | None = None,
    expression: PathLike | TableLike | None = None,
    traits: PathLike | TableLike | None = None,
    covariates: PathLike | TableLike | None = None,
    variants: PathLike | pd.DataFrame | None = None,
    genes: PathLike | pd.DataFrame | None = None,
    covariate_columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    sample_map: SampleMap | None = None,
    genotype_codes: Codes | None = None,
    position_unit: str | None = None,
    samples_in: Mapping[str, Side] | None = None,
    by_position: bool = False,
) -> Study:
    """Read a `Study` from files. Any part may also be given in memory, and `study.log` tells what was done.

    genotypes: a file, or several files or a pattern with one chromosome each.
    expression, traits, covariates: tables with the samples along either side.
    variants, genes: tables of positions.
    covariate_columns, categorical, position_unit: as in `Study`.
    sample_map: pairs the two IDs of samples that have two.
    genotype_codes: the count that each code stands for, None if missing.
    samples_in: which side of a table holds the samples, as in ``{"expression": "columns"}``. By default the IDs that
        it shares with the others decide.
    by_position: match samples by their order, not by ID.
    """
    require_flag(by_position, "by_position")
    for name, option in {"genotype_codes": genotype_codes, "samples_in": samples_in}.items():
        if not isinstance(option, Mapping | None):
            raise InputError(f"{name} is {option!r:.60}. Give a dict.")
    given = {"genotypes": genotypes, "expression": expression, "traits": traits, "covariates": covariates}
    sources: dict[str, Sequence[Path]] = {}
    for name, item in (given | {"variants": variants, "genes": genes, "sample_map": sample_map}).items():
        if name == "genotypes" and (_is_path(item) or (isinstance(item, list | tuple) and item and _is_path(item[0]))):
            sources[name] = genotype_paths(item)  # type: ignore[arg-type]
        elif isinstance(item, str | os.PathLike):
            sources[name] = [existing_file(item)]
    positions: dict[str, Any] = {"variants": variants, "genes": genes}
    positions |= {name: read_positions(sources[name][0]) for name in positions if name in sources}
    mapping = {} if sample_map is None else read_sample_map(sample_map)

    opened: dict[str, list[Any]] = {}
    for name, item in given.items():
        cross = opened.get("genotypes", [None])[0]
        if name == "traits" and isinstance(cross, GenotypeData) and sources.get(name, ()) == sources.get("genotypes"):
            traits = None  # A cross brings its own.
        elif item is not None:
            opened[name] = [_open(name, one, genotype_codes, by_position) for one in sources.get(name, [item])]
    in_rows, log = _orient(opened, positions, mapping, samples_in or {})
    parts: dict[str, Any] = {}
    for name, items in opened.items():
        first = parts[name] = items[0]
        if name == "genotypes" and isinstance(first, SampleTable | GenotypeData):
            read = [i.genotypes(in_rows[name], genotype_codes) if isinstance(i, SampleTable) else i for i in items]
            data = parts[name] = join_genotypes(read, sources.get(name, []))
            sources[name], log = data.files, [*log, *data.log]
            if data.traits is not None and traits is None:
                parts["traits"], sources["traits"] = data.traits, data.files
        elif name == "expression" and isinstance(first, SampleTable | _Annotated):
            parts[name], described = first.expression(in_rows[name]) if isinstance(first, SampleTable) else first
            positions["genes"] = combine_tables(described, positions["genes"], "genes")
        elif isinstance(first, SampleTable):
            parts[name] = first.mixed(in_rows[name])
        if name != "genotypes" and isinstance(first, SampleTable):
            parts[name], steps = without_missing_codes(parts[name], first.is_plink, name)
            log += steps
    log += _match_by_position(parts) if by_position else _respell(parts, mapping, sources)

    study = Study(
        **parts,
        **positions,
        covariate_columns=covariate_columns,
        categorical=categorical,
        position_unit=position_unit,
        sources=sources,
    )
    log += study.log
    if looks_like_counts(study.expression):
        log.append(warn("expression", RAW_COUNTS))
    if lacks_sex(study) and (expression is not None or traits is not None):
        log.append(warn("variants", NO_SEX))
    return study.evolve([], log=tuple(log))


class _Annotated(NamedTuple):
    expression: pd.DataFrame
    genes: pd.DataFrame


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _open(part: str, item: Any, codes: Codes | None, by_position: bool) -> Any:
    """A part's data, or its table if that can be read either way round."""
    if part == "expression" and (hasattr(item, "obs_names") or (_is_path(item) and format_suffix(item) == ".h5ad")):
        return _Annotated(*read_anndata(item))
    if isinstance(item, Path):
        item = open_genotypes(item, codes) if part == "genotypes" else Table(item)
        return SampleTable(item, by_position=by_position) if isinstance(item, Table) else item
    if isinstance(item, pd.DataFrame):
        item = with_id_index(item)
        if part == "genotypes" and (codes or item.select_dtypes(["number", "bool"]).empty):
            return decode_text(item.astype(object), codes, part)
    return item


def _sample_ids(data: Any) -> pd.Index | None:
    data = data.expression if isinstance(data, _Annotated) else data
    ids = data.samples if isinstance(data, GenotypeData) else getattr(data, "index", None)
    return ids if isinstance(ids, pd.Index) else None


def _orient(
    opened: Mapping[str, list[Any]], positions: Mapping[str, Any], mapping: Mapping[str, str], told: Mapping[str, Side]
) -> tuple[dict[str, bool], list[Step]]:
    """Whether each table has its samples in rows. Shared IDs decide, then headings; its shape never does."""
    tables = {name: items[0] for name, items in opened.items() if isinstance(items[0], SampleTable)}
    if told.keys() - tables or set(told.values()) - {"rows", "columns"}:
        raise InputError(f"`samples_in` takes 'rows' or 'columns' for the plain tables, here {examples(tables)}.")
    stored = opened.get("genotypes", [None])[0]
    spellings = {**getattr(stored, "spellings", {}), **mapping}

    def keys(ids: Iterable[object]) -> set[str]:
        return {r_spelling(spellings.get(str(name), str(name))) for name in ids}

    options: dict[str, list[bool]] = {}
    for name, table in tables.items():
        placed = positions.get({"genotypes": "variants", "expression": "genes"}.get(name, ""))
        features = table.names_features or (
            placed is not None and placed.index.isin(table.row_ids).sum() > placed.index.isin(table.column_ids).sum()
        )
        options[name] = [told[name] == "rows"] if name in told else [not features, bool(features)]
    sides = [[keys(t.row_ids if rows else t.column_ids) for rows in options[name]] for name, t in tables.items()]
    sides += [[keys(ids)] for items in opened.values() if (ids := _sample_ids(items[0])) is not None]
    in_rows = {name: options[name][side] for name, side in zip(tables, best_sides(sides), strict=False)}
    log = [Step(name, f"samples are in {'rows' if rows else 'columns'}") for name, rows in in_rows.items()]
    if len(sides) == 1 and not told:
        for name, table in tables.items():
            if in_rows[name] and not table.names_samples and name in ("genotypes", "expression"):
                detail = "no other file shows where the samples are, so these rows were taken for them; "
                log = [warn(name, f"{detail}head that column 'id' or 'gene' to say which it is", table.row_ids[:4])]
    return in_rows, log


def _relabel(data: Any, ids: Iterable[str]) -> Any:
    return replace(data, samples=pd.Index(ids)) if isinstance(data, GenotypeData) else data.set_axis(list(ids))


def _match_by_position(parts: dict[str, Any]) -> list[Step]:
    labelled = {name: ids for name, data in parts.items() if (ids := _sample_ids(data)) is not None}
    if labelled:
        samples = ids_by_position({}, labelled)
        parts |= {name: _relabel(parts[name], samples) for name in labelled}
    return [Step("samples", "matched by position")]


def _respell(parts: dict[str, Any], mapping: Mapping[str, str], sources: Mapping[str, Sequence[Path]]) -> list[Step]:
    """Give each sample one ID in all parts: through the map, PLINK's FID_IID, and R's rewriting of headers."""
    ids = {
        name: text_labels(found, "sample ID", str(sources[name][0] if sources.get(name) else name), unique=False)
        for name, data in parts.items()
        if (found := _sample_ids(data)) is not None
    }
    spellings = r_spellings([*mapping, *mapping.values(), *(name for labels in ids.values() for name in labels)])
    spellings |= getattr(parts.get("genotypes"), "spellings", {})
    log = []
    for name, labels in ids.items():
        new = [spelled if (spelled := spellings.get(old, old)) not in labels else old for old in labels]
        # The map applies to parts that use its first IDs. If it only permutes IDs, it relabels the expression.
        if len(mapping.keys() & new) + (name == "expression") > len(set(mapping.values()).intersection(new)):
            new = [mapping.get(old, old) for old in new]
        if changes := tuple(f"{old} = {now}" for old, now in zip(labels, new, strict=True) if old != now):
            parts[name] = _relabel(parts[name], new)
            log.append(Step("samples", f"renamed {len(changes):,} of {name}", 0, changes))
    return log
