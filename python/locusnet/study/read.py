"""From files to a Study."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import pandas as pd

from locusnet._types import PathLike, TableLike
from locusnet.arguments import require_choice, require_flag, require_names
from locusnet.errors import InputError, argument, examples
from locusnet.io.annotations import read_anndata, read_positions
from locusnet.io.code_map import Codes
from locusnet.io.codes import decode_text
from locusnet.io.files import existing_file, format_suffix
from locusnet.io.genotype_files import genotype_paths, join_genotypes, open_genotypes
from locusnet.io.genotypes import GenotypeData
from locusnet.io.id_columns import r_spelling
from locusnet.io.log import Step, decided, warn
from locusnet.io.missing import without_missing_codes
from locusnet.io.sample_tables import SampleTable
from locusnet.io.tables import Table
from locusnet.runtime import thread_count
from locusnet.study.frames import text_labels, with_id_index
from locusnet.study.gene_names import Merging, without_repeats
from locusnet.study.orientation import Side, orient
from locusnet.study.positions import combine_tables, require_positions
from locusnet.study.record_tables import open_records
from locusnet.study.records import design_columns
from locusnet.study.samples import SampleMap, ids_by_position, r_spellings, read_sample_map, without_families
from locusnet.study.sex import lacks_sex, no_sex_advice
from locusnet.study.study import Study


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
    quantitative: Sequence[str] = (),
    environments: Sequence[str] | None = None,
    blocks: Sequence[str] | None = None,
    sex_chromosomes: Sequence[str] | None = None,
    sample_map: SampleMap | None = None,
    id_columns: Mapping[str, str] | None = None,
    repeated_genes: Merging | None = None,
    genotype_codes: Codes | None = None,
    position_unit: str | None = None,
    samples_in: Mapping[str, Side] | None = None,
    by_position: bool = False,
    threads: int | None = None,
) -> Study:
    """Read a `Study` from files. Any part may also be given in memory, and `study.log` tells what was done.

    genotypes: a file, or several files or a pattern with one chromosome each.
    expression, traits, covariates: tables with the samples along either side.
    variants, genes: tables of positions.
    covariate_columns, categorical, quantitative, environments, blocks, sex_chromosomes, position_unit: as in `Study`.
    sample_map: pairs the two IDs of samples that have two.
    id_columns: which column of a table holds the sample IDs, as in ``{"traits": "ear_tag"}``. By default it is the one
        that matches the others.
    repeated_genes: what to do with genes of one name: take their "sum" (of counts) or "mean" (of logs), or "keep" each
        under a numbered name.
    genotype_codes: the count that each code stands for, None if missing.
    samples_in: which side of a table holds the samples, as in ``{"expression": "columns"}``. By default the IDs that
        it shares with the others decide.
    by_position: match samples by their order, not by ID.
    threads: how many cores parse large tables of numbers; by default, all that are available.
    """
    threads = thread_count(threads)
    require_flag(by_position, "by_position")
    for name, option in {"genotype_codes": genotype_codes, "samples_in": samples_in, "id_columns": id_columns}.items():
        if not isinstance(option, Mapping | None):
            raise InputError(f"{name} is {option!r:.60}. Give a dict.")
    if repeated_genes is not None:
        require_choice(repeated_genes, "repeated_genes", "sum", "mean", "keep")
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
    design = None if environments is None and blocks is None else design_columns(environments, blocks)
    layouts: dict[str, pd.DataFrame] = {}
    for name, item in given.items():
        cross = opened.get("genotypes", [None])[0]
        if name == "traits" and isinstance(cross, GenotypeData) and sources.get(name, ()) == sources.get("genotypes"):
            traits = None  # A cross brings its own.
        elif item is not None:
            items = sources.get(name, [item])
            if found := open_records(name, items[0], design, (id_columns or {}).get(name), cross):
                opened[name], layouts[name] = [found[0]], found[1]
                continue
            opened[name] = [_open(name, one, genotype_codes, by_position, id_columns or {}) for one in items]
    tables = {name: items[0] for name, items in opened.items() if isinstance(items[0], SampleTable)}
    known = {name: ids for name, items in opened.items() if (ids := _sample_ids(items[0])) is not None}
    if idle := (id_columns or {}).keys() - tables - {name for name in known if isinstance(given[name], pd.DataFrame)}:
        raise InputError(
            f"{argument('id_columns')} is for plain tables, and {examples(idle)} is not one. Leave it out."
        )
    spellings = {**getattr(opened.get("genotypes", [None])[0], "spellings", {}), **mapping}
    sides: dict[str, Side] = {name: "rows" for name in (*(id_columns or ()), *layouts) if name in tables}
    frames = {name: items[0] for name, items in opened.items() if isinstance(items[0], pd.DataFrame)}
    in_rows, log = orient(tables, known, positions, spellings, sides | dict(samples_in or {}), frames)
    parts: dict[str, Any] = {}
    described = None
    for name, items in opened.items():
        first = parts[name] = items[0]
        if name == "genotypes" and isinstance(first, SampleTable | GenotypeData):
            read = [_genotypes(item, first, in_rows.get(name, False), genotype_codes, threads) for item in items]
            data = parts[name] = join_genotypes(read, sources.get(name, []))
            sources[name], log = data.files, [*log, *data.log]
            if data.traits is not None and traits is None:
                parts["traits"], sources["traits"] = data.traits, data.files
        elif name == "expression" and isinstance(first, SampleTable | _Annotated):
            parts[name], described = (
                first.expression(in_rows[name], threads) if isinstance(first, SampleTable) else first
            )
        elif isinstance(first, SampleTable):
            parts[name] = first.mixed(in_rows[name])
        log += first.log if isinstance(first, SampleTable) else []
        if name != "genotypes" and isinstance(first, SampleTable):
            parts[name], steps = without_missing_codes(parts[name], first.is_plink, name)
            log += steps
    if isinstance(parts.get("expression"), pd.DataFrame):
        where = sources["expression"][0] if "expression" in sources else "expression"
        parts["expression"], described, steps = without_repeats(parts["expression"], described, repeated_genes, where)
        log += steps
    log += _undo_r_spelling(parts, positions)
    positions["genes"] = combine_tables(described, positions["genes"], "genes")
    log += _match_by_position(parts) if by_position else _respell(parts, mapping, sources)
    for name, layout in layouts.items():
        parts[name] = pd.concat([parts[name], layout.set_axis(parts[name].index)], axis=1)

    study = Study(
        **parts,
        **positions,
        covariate_columns=covariate_columns,
        categorical=categorical,
        quantitative=quantitative,
        environments=environments,
        blocks=blocks,
        sex_chromosomes=sex_chromosomes,
        position_unit=position_unit,
        sources=sources,
    )
    require_positions(study.variants, study.genes, {name: sources[name][0] for name in positions if name in sources})
    log += study.log
    if lacks_sex(study) and (expression is not None or traits is not None):
        log.append(warn("variants", no_sex_advice()))
    return study.evolve([], log=tuple(dict.fromkeys(log)))


class _Annotated(NamedTuple):
    expression: pd.DataFrame
    genes: pd.DataFrame


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _open(part: str, item: Any, codes: Codes | None, by_position: bool, id_columns: Mapping[str, str]) -> Any:
    """A part's data, or its table if that can be read either way round."""
    if part == "expression" and (hasattr(item, "obs_names") or (_is_path(item) and format_suffix(item) == ".h5ad")):
        return _Annotated(*read_anndata(item))
    if isinstance(item, Path):
        item = open_genotypes(item, codes) if part == "genotypes" else Table(item)
        if isinstance(item, Table):
            return SampleTable(item, part, by_position=by_position, id_heading=id_columns.get(part))
    if isinstance(item, pd.DataFrame):
        if part in id_columns:
            at = require_names([id_columns[part]], item.columns.astype(str), f"column of the {part}")[0]
            item = item.set_index(item.columns[at])
        item = with_id_index(item)
        if part == "genotypes" and (codes or item.select_dtypes(["number", "bool"]).empty):
            return decode_text(item.astype(object), codes, part)
    return item


def _genotypes(item: Any, first: Any, in_rows: bool, codes: Codes | None, threads: int) -> GenotypeData:
    """Of one file. The tables of several chromosomes are laid out like the `first`."""
    if not isinstance(item, SampleTable):
        return cast(GenotypeData, item)
    if item is not first and (column := getattr(first, "id_column", None)):
        item.id_column = next((one for one in item.id_candidates if one.heading == column.heading), item.id_column)
    return item.genotypes(in_rows, codes, threads)


def _undo_r_spelling(parts: dict[str, Any], positions: Mapping[str, Any]) -> list[Step]:
    """Genes and variants get back the names that their table of positions has, where R wrote H2.K1 for H2-K1."""
    log = []
    for part, kind in (("expression", "genes"), ("genotypes", "variants")):
        data, table = parts.get(part), positions[kind]
        if not isinstance(table, pd.DataFrame) or not isinstance(data, pd.DataFrame | GenotypeData):
            continue
        names = data.variants.index if isinstance(data, GenotypeData) else data.columns
        unknown = [name for name in names[~names.isin(table.index)] if name == r_spelling(str(name))]
        if not (doubtful := {name for name in unknown if "." in name or name.startswith("X")}):
            continue
        texts = [table.index.to_series(), *(column for _, column in table.items() if column.dtype.kind == "O")]
        listed = {name for column in texts for name in column.unique() if isinstance(name, str)}
        spellings = r_spellings(listed.difference(names))
        if found := {name: spellings[name] for name in doubtful.difference(listed) if name in spellings}:
            if isinstance(data, GenotypeData):
                parts[part] = replace(data, variants=data.variants.rename(found))
            else:
                parts[part] = data.rename(columns=found)
            log.append(
                decided(kind, f"{len(found):,} names that R had rewritten were restored", sorted(found.values()))
            )
    return log


def _sample_ids(data: Any) -> pd.Index | None:
    data = data.expression if isinstance(data, _Annotated) else data
    ids = data.samples if isinstance(data, GenotypeData) else getattr(data, "index", None)
    return ids if isinstance(ids, pd.Index) else None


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
    if others := {name for part, labels in ids.items() if part != "genotypes" for name in labels}:
        spellings |= without_families(ids.get("genotypes", ()), others.union(mapping, mapping.values()))
    log = []
    for name, labels in ids.items():
        new = [spelled if (spelled := spellings.get(old, old)) not in labels else old for old in labels]
        # The map applies to parts that use its first IDs. If it only permutes IDs, it relabels the expression.
        if len(mapping.keys() & new) + (name == "expression") > len(set(mapping.values()).intersection(new)):
            new = [mapping.get(old, old) for old in new]
        if changes := tuple(f"{old} = {now}" for old, now in zip(labels, new, strict=True) if old != now):
            parts[name] = _relabel(parts[name], new)
            log.append(decided("samples", f"renamed {len(changes):,} of {name} to match the other files", changes))
    return log
