"""Where variants and genes lie: their tables in one form and one unit, and cis windows."""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from locusnet._types import Indices
from locusnet.arguments import require_between, require_unique
from locusnet.errors import InputError, examples
from locusnet.io.cells import numeric_column, text_column
from locusnet.io.chromosomes import ROMAN
from locusnet.io.headings import find_column, heading_key
from locusnet.io.log import Step, warn

_CHROMOSOMES = ("chr", "chrom", "chromosome", "chromosomename", "seqname", "seqnames", "seqid", "contig", "chrsnp")
_COUNTED = ("countedallele", "counted", "effectallele", "alt", "a1")
_OTHER = ("otherallele", "ref", "a2", "alt")
_PLACE = re.compile(
    r"(?:gene|tx|chrom)?(?:(?P<end>end|stop|right|s2)|start|left|s1|tss|position|pos|location|)"
    r"(?:position)?(?P<unit>bp|kb|mbp?|cm|)"
)
_BASES = {"bp": 1, "kb": 1e3, "mb": 1e6, "mbp": 1e6}

Spans = dict[str, tuple[pd.Series, pd.Series]]
"""Starts and ends by unit: "bp", "cM", or "?" for small fractions under a heading that gives no unit."""


def annotate(
    variant_ids: pd.Index,
    variants: pd.DataFrame | None,
    gene_ids: pd.Index,
    genes: pd.DataFrame | None,
    unit: str | None,
) -> tuple[pd.DataFrame, pd.DataFrame, str, list[Step]]:
    """The tables of a study's variants and genes, the unit of their positions, and what was done."""
    if unit is not None and str(unit).lower() not in (*_BASES, "cm"):
        raise InputError(f"position_unit is {unit!r}. It must be 'bp', 'kb', 'Mb' or 'cM'.")
    placed_variants, variant_spans = _standard(variants, variant_ids, "variants", unit)
    placed_genes, gene_spans = _standard(genes, gene_ids, "genes", unit)
    if not variant_spans and not gene_spans:
        return placed_variants, placed_genes, "bp", []
    if variant_spans and gene_spans and "?" in (*variant_spans, *gene_spans):
        raise InputError(
            "The positions are fractions, so they may be Mb or cM. "
            "Put the unit in the headings (such as Mb, cM, start_Mb), or give position_unit."
        )
    common = [name for name in ("bp", "cM") if name in variant_spans and name in gene_spans]
    chosen = next(name for name in ("bp", "cM", "?") if name in (common or variant_spans or gene_spans))
    log = []
    if chosen in variant_spans:
        placed_variants["position"] = variant_spans[chosen][0]
    if chosen in gene_spans:
        placed_genes["start"], placed_genes["end"] = gene_spans[chosen]
    if common:
        placed_variants["chr"], placed_genes["chr"] = _same_chromosomes(placed_variants["chr"], placed_genes["chr"])
        for kind, table in (("variants", placed_variants), ("genes", placed_genes)):
            if len(names := table.index[table.iloc[:, :2].isna().any(axis=1)]):
                log.append(Step(kind, f"{len(names):,} have no position, and so are in no cis window", 0, tuple(names)))
    elif variant_spans and gene_spans:
        detail = f"variants are placed in {chosen} and genes in {next(iter(gene_spans))}, which cannot be compared"
        log.append(warn("positions", f"{detail}; give both in one unit to tell cis from trans"))
    return placed_variants, placed_genes, "bp" if chosen == "bp" else "cM", log


def combine_tables(own: pd.DataFrame | None, given: pd.DataFrame | None, kind: str) -> pd.DataFrame | None:
    """What a data file says of its variants or genes, with a separate table's positions taking precedence.

    The data file's alleles stand, since they say what its numbers count.
    """
    if own is None or given is None:
        return given if own is None else own
    given = _rows_for(given, own.index, kind)
    if any(map(_place_heading, given)):
        own = own.loc[:, [_place_heading(name) is None for name in own]]
    if find_column(given, _CHROMOSOMES):
        own = own.loc[:, [heading_key(name) not in _CHROMOSOMES for name in own]]
    return pd.concat([own, given.drop(columns=own.columns, errors="ignore")], axis=1)


def require_window(window: float) -> float:
    """A distance in the positions' unit. An infinite one is the whole chromosome."""
    if isinstance(window, str):
        raise InputError(f"window is {window!r:.60}. Give a number of base pairs, as in 50_000, or of cM.")
    return math.inf if isinstance(window, float) and window == math.inf else require_between(window, "window", 0)


def variants_near(genes: pd.DataFrame, variants: pd.DataFrame, window: float) -> list[Indices]:
    """For each gene, the sorted row numbers of the variants within `window` of its span."""
    near = [np.empty(0, dtype=np.intp)] * len(genes)
    position, start, end = variants["position"].to_numpy(), genes["start"].to_numpy(), genes["end"].to_numpy()
    variants_on = variants.groupby("chr").indices
    for chromosome, rows in genes.groupby("chr").indices.items():
        columns = np.asarray(variants_on.get(chromosome, []), dtype=np.intp)
        columns = columns[np.isfinite(position[columns])]
        columns = columns[np.argsort(position[columns], kind="stable")]
        columns.flags.writeable = False
        in_order = (np.diff(columns) > 0).all()  # As in most files. The windows then share their memory.
        first = np.searchsorted(position[columns], start[rows] - window, side="left")
        last = np.searchsorted(position[columns], end[rows] + window, side="right")
        for row, low, high in zip(np.asarray(rows), first, last, strict=True):
            near[row] = columns[low:high] if in_order else np.sort(columns[low:high])
    return near


def map_order(variants: pd.DataFrame) -> Indices:
    """Row numbers by chromosome, position and name: an order that no file's order affects."""
    keys = variants[["chr", "position"]].reset_index(drop=True).assign(name=variants.index)
    return keys.sort_values(["chr", "position", "name"]).index.to_numpy()


def on_sex_chromosome(chromosomes: pd.Series) -> pd.Series:
    """X and Y (23 and 24 in PLINK's human files), Z and W; but not yeast's X, which is ten."""
    names = set(chromosomes.dropna().unique())
    numbered = {"23", "24"} if "22" in names and not names & {"X", "27"} else set()
    return chromosomes.isin([] if "IX" in names else [*"XYZW", *numbered])


def without_version(name: str) -> str:
    """An Ensembl ID without its version. Other names keep their dots, which are part of many."""
    return re.sub(r"^(ENS[A-Z]*\d{11})\.\d+", r"\1", name) if name.startswith("ENS") else name


def _standard(table: pd.DataFrame | None, ids: pd.Index, kind: str, unit: str | None) -> tuple[pd.DataFrame, Spans]:
    """The standard columns (positions still blank) and then the table's others; and the positions it gives."""
    text, number = np.full(len(ids), None), np.full(len(ids), np.nan)
    blank = {"position": number, "counted_allele": text, "other_allele": text}
    standard = pd.DataFrame({"chr": text} | (blank if kind == "variants" else {"start": number, "end": number}), ids)
    if table is None or ids.empty:
        return standard, {}
    table = _rows_for(table, ids, kind)
    spans = _spans(table, kind, unit)
    for column, headings in (("chr", _CHROMOSOMES), ("counted_allele", _COUNTED), ("other_allele", _OTHER)):
        if column in standard and (heading := find_column(table, headings)):
            values = text_column(table[heading])
            standard[column] = _rename(values, _chromosome_name) if column == "chr" else values
            table = table.drop(columns=heading)
        elif column == "chr" and spans:
            raise InputError(f"The table of {kind} has positions but no column 'chr': it has {examples(table, 8)}.")
    others = table.loc[:, [_place_heading(name) is None and name not in standard for name in table]]
    others = others.drop(columns=[name for name, cells in others.items() if (cells.isna() | (cells == ids)).all()])
    if kind == "variants" and "cM" in spans:
        others = others.assign(cM=spans["cM"][0])
    return pd.concat([standard, others], axis=1), spans


def _rows_for(table: pd.DataFrame, ids: pd.Index, kind: str) -> pd.DataFrame:
    """The table's row for each ID, found through its index or else the column that names most of them."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"`{kind}` must be a DataFrame of positions. Files are read by read_study.")
    require_unique(table.columns, "column", f"The table of {kind}")
    if table.index.equals(ids):
        return table
    wanted = ids.map(without_version)
    labels = [table.index.to_series(), *(table[name] for name in table if _place_heading(name) is None)]
    names = max(
        (pd.Index(text_column(column).fillna("").map(without_version)) for column in labels),
        key=lambda names: wanted.isin(names).sum(),
    )
    if not wanted.isin(names).any():
        raise InputError(
            f"The table of {kind} names none of the study's {kind}: it has {examples(table.index)}; "
            f"the study has {examples(ids)}. Use the same names in both."
        )
    rows: pd.DataFrame = table.set_axis(names)[names.isin(wanted)]
    rows = rows[~(rows.duplicated().to_numpy() & rows.index.duplicated())] if rows.shape[1] else rows
    require_unique(rows.index, "name", f"The table of {kind}")
    return rows.reindex(wanted).set_axis(ids)


def _place_heading(heading: object) -> re.Match[str] | None:
    key = heading_key(heading)
    return None if key in ("", "gene", "tx", "chrom") else _PLACE.fullmatch(key)


def _spans(table: pd.DataFrame, kind: str, default_unit: str | None) -> Spans:
    found: dict[str, dict[bool, pd.Series]] = {}
    for heading, column in table.items():
        if not (match := _place_heading(heading)):
            continue
        values = numeric_column(column, f"The table of {kind}").replace([np.inf, -np.inf], np.nan)
        if values.notna().any():
            fractions = values.max() < 5000 and (values % 1 > 0).any()
            unit = match["unit"] or (default_unit or ("?" if fractions else "bp")).lower()
            values = (values * _BASES[unit]).round() if unit in _BASES else values
            unit = "bp" if unit in _BASES else unit.replace("m", "M")
            found.setdefault(unit, {}).setdefault(bool(match["end"]), values)
    ends = {unit: pd.concat(columns, axis=1) for unit, columns in found.items()}
    return {unit: (both.min(axis=1), both.max(axis=1)) for unit, both in ends.items()}


def _chromosome_name(name: str) -> str:
    name = re.sub(r"(?i)^(chromosome|chrom|chr)[_. ]?", "", name)
    name = re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name)
    return {"x": "X", "y": "Y", "M": "MT", "Mt": "MT", "mt": "MT", "Mito": "MT"}.get(name, name)


def _rename(names: pd.Series, rule: Callable[[str], str]) -> pd.Series:
    return names.map({name: rule(name) for name in names.dropna().unique()}).astype(object)


def _same_chromosomes(variants: pd.Series, genes: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Both columns in one spelling, where one has Roman numerals or gives X a number."""
    ours, theirs = set(variants.dropna().unique()), set(genes.dropna().unique())
    renames: dict[str, str] = {}
    if bool(ours & {"I", "II", "III", "IV"}) != bool(theirs & {"I", "II", "III", "IV"}):
        renames = ROMAN if {"VI", "VII", "IX"} & (ours | theirs) else {k: v for k, v in ROMAN.items() if k != "X"}
    elif ("X" in ours) != ("X" in theirs):
        lettered, numbered = (ours, theirs) if "X" in ours else (theirs, ours)
        last = max((int(name) for name in lettered if name.isdigit()), default=0)
        if last in (19, 22) and str(last + 1) in numbered and str(last + 4) not in numbered - {"26"}:  # Mouse, human.
            renames = {str(last + 1): "X", str(last + 2): "Y"}
    variants, genes = (_rename(column, lambda name: renames.get(name, name)) for column in (variants, genes))
    if ours and theirs and not variants.dropna().isin(genes).any():
        raise InputError(
            f"Variants and genes share no chromosome: variants are on {examples(sorted(ours))}; "
            f"genes are on {examples(sorted(theirs))}. Use the same names in both."
        )
    return variants, genes
