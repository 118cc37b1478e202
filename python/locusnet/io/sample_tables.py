"""Tables with samples along one side: which side that is, which columns are labels, and their values."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError
from locusnet.io.annotations import from_bed_coordinates
from locusnet.io.cells import MISSING, is_number
from locusnet.io.codes import Codes, decode_numbers, decode_text
from locusnet.io.files import format_suffix, open_text
from locusnet.io.genotypes import GenotypeData, Genotypes
from locusnet.io.headings import SAMPLE_IDS, find_column, heading_key
from locusnet.io.packed import pack
from locusnet.io.plink import plink_ids
from locusnet.io.tables import Table

_FEATURE_IDS = (
    *("phenotypeid", "pid", "probeid", "probesetid", "probe", "idref", "geneid", "ensemblgeneid", "variantid"),
    *("snpid", "rsid", "snp", "marker", "markerid", "locus", "variant", "rs", "gene", "genes", "featureid", "feature"),
)
_ANNOTATIONS = {
    *_FEATURE_IDS,
    *("id", "name", "genename", "symbol", "genesymbol", "description", "gid", "groupid", "length", "strand", "biotype"),
    *("chr", "chrom", "chromosome", "start", "end", "tss", "pos", "position", "bp", "mb", "cm"),
    *("ref", "alt", "counted", "a1", "a2", "alleles"),
    *("assembly", "center", "protlsid", "assaylsid", "panellsid", "qccode"),  # HapMap
}
_FAM_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
_PLINK_LABELS = ("fid", "iid", "sid", "pat", "mat", "sex", "phenotype")
_PLINK_SUFFIXES = (".eigenvec", ".phen", ".pheno", ".cov", ".covar", ".qcovar", ".fam")
_FEATURE_NAME = re.compile(r"ENS[A-Z]*[GTP]\d{6}|rs\d{4}|ILMN_|AT\dG\d{5}|.*_at$")
_PEEK_CELLS = 500_000


class SampleTable:
    """A table whose first rows have been seen, so that its orientation can be settled before it is read."""

    def __init__(self, table: Table, *, by_position: bool = False) -> None:
        self._suffix = format_suffix(Path(table.path.name))
        if self._suffix in _PLINK_SUFFIXES and len(table.header) > 2 and is_number(table.header[-1]):
            table = table.without_header(*(_FAM_COLUMNS if self._suffix == ".fam" else _FAM_COLUMNS[:2]))
        table = _without_idle_columns(table)
        head = list(islice(table.rows(cell_bytes=0), 100 + _PEEK_CELLS // len(table.header)))
        if not head:
            raise InputError(f"{table.path} has a header but no rows.")
        header, keys = table.header, [heading_key(heading) for heading in table.header[:20]]
        self.is_plink = keys[:2] == ["fid", "iid"] or header[0] == "#IID"
        at = 1 if keys[:2] == ["fid", "iid"] else _id_column(table, [cells[0] for cells in head], by_position)
        self._has_ids = at is not None
        if at is None and all(map(is_number, header)):
            table = table.without_header()
        elif at and not self.is_plink:  # Under a blank heading are row numbers, as R and pandas write them.
            table = table.select([at, *(other for other in range(not header[0], len(header)) if other != at)])
        self.table = table

        self._n_annotations = next((k for k, key in enumerate(keys[1:], start=1) if key not in _ANNOTATIONS), 1)
        self.row_ids = [cells[at or 0] for cells in head]
        self.column_ids = header[self._n_annotations :]
        self.names_samples = keys[0] in SAMPLE_IDS or at != 0
        self.names_features = (
            keys[0] in _FEATURE_IDS
            or (self._n_annotations > 1 and (keys[0] in _ANNOTATIONS - {"id"} or self._n_annotations > 2))
            or all(map(_FEATURE_NAME.match, self.row_ids))
        )

    @property
    def measurements(self) -> list[str]:
        """The headings beside the IDs, if samples are in rows."""
        has_family = self.is_plink and heading_key(self.table.header[0]) == "fid"
        return self.table.header[self._has_ids + has_family :]

    def mixed(self, samples_in_rows: bool) -> pd.DataFrame:
        """Traits or covariates as text, samples in rows."""
        labels, values = self._text(len(self.table.header) - len(self.measurements))
        return values.set_axis(self._samples(labels)) if samples_in_rows else values.set_axis(_features(labels).index).T

    def expression(self, samples_in_rows: bool) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Samples by genes, and what the table says of each gene."""
        count = self._label_count(samples_in_rows)
        names, rows = zip(*self.table.numbers(count, cell_bytes=16), strict=True)
        labels = pd.DataFrame(list(names), columns=self.table.header[:count])
        values = pd.DataFrame(np.array(rows), columns=self.table.header[count:], copy=False)
        if samples_in_rows:
            return values.set_axis(self._samples(labels)), None
        genes = _features(labels)
        if self._suffix == ".bed":
            genes = from_bed_coordinates(genes)
        elif self._suffix == ".gct":
            _require_gct_rows(self.table, len(genes))
        elif list(genes.columns[:3]) == ["Chr", "Start", "End"]:  # featureCounts lists every exon.
            genes = genes.replace({"Chr": ";.*", "Start": ";.*", "End": ".*;"}, "", regex=True)
        return values.set_axis(genes.index).T, genes

    def genotypes(self, samples_in_rows: bool, codes: Codes | None) -> GenotypeData:
        count, path = self._label_count(samples_in_rows), self.table.path
        cells = [cell for row in islice(self.table.rows(), 20) for cell in row[count:][:1000] if cell not in MISSING]
        if 2 * sum(map(is_number, cells)) < len(cells):
            labels, calls = self._text(count)
            if samples_in_rows:
                return decode_text(calls.set_axis(self._samples(labels)), codes, path)
            variants = _features(labels)
            data = decode_text(calls.set_axis(variants.index).T, codes, path)
            return replace(data, variants=pd.concat([data.variants, variants], axis=1))
        names: list[list[str]] = []

        def rows(cell_bytes: int) -> Iterator[Floats]:
            for name, values in self.table.numbers(count, cell_bytes):
                names.append(name)
                yield values

        headings = pd.Index(self.table.header[count:])
        store = Genotypes.in_memory(np.array(list(rows(16)))) if samples_in_rows else pack(rows(0), len(headings), path)
        labels = pd.DataFrame(names, columns=self.table.header[:count])
        if not samples_in_rows:
            return decode_numbers(GenotypeData(store, headings, _features(labels)), codes, path)
        variants = pd.DataFrame(index=headings)
        if self.is_plink and headings.str.contains("_").all():  # PLINK appends the counted allele to the ID.
            ids, alleles = zip(*(name.split("(/")[0].rsplit("_", 1) for name in headings), strict=True)
            variants = pd.DataFrame({"counted_allele": alleles}, index=list(ids))
        return decode_numbers(GenotypeData(store, self._samples(labels), variants), codes, path)

    def _text(self, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        cells = self.table.text()
        return cells.iloc[:, :count], cells.iloc[:, count:]

    def _label_count(self, samples_in_rows: bool) -> int:
        header, count = self.table.header, int(self._has_ids) if samples_in_rows else self._n_annotations
        if samples_in_rows and self.is_plink:
            count = len(list(takewhile(lambda heading: heading_key(heading) in _PLINK_LABELS, header)))
        if count == len(header):
            raise InputError(f"{self.table.path} has no column of values. Separate columns by commas or tabs.")
        return count

    def _samples(self, labels: pd.DataFrame) -> pd.Index:
        if not self._has_ids:
            return pd.RangeIndex(len(labels)).astype(str)
        if self.is_plink and heading_key(labels.columns[0]) == "fid":
            return plink_ids(labels.iloc[:, 0], labels.iloc[:, 1])[0]
        return pd.Index(labels.iloc[:, 0].to_numpy(), dtype=object)


def _without_idle_columns(table: Table) -> Table:
    """Less a spreadsheet's empty columns, and the row numbers that R and pandas write before the names of genes."""
    idle = {at for at, heading in enumerate(table.header) if not heading}
    before_names = len(table.header) > 2 and heading_key(table.header[1]) in (*_FEATURE_IDS, "name", "chr", "chrom")
    for count, cells in enumerate(table.rows(cell_bytes=0) if idle else ()):
        numbering = (str(count), str(count + 1)) if before_names else ()
        if not (idle := {at for at in idle if not cells[at] or (at == 0 and cells[0] in numbering)}):
            break
    return table.select([at for at in range(len(table.header)) if at not in idle]) if idle else table


def _id_column(table: Table, first: list[str], by_position: bool) -> int | None:
    """The first column, unless it holds data and another is headed as the ID. None if there are no IDs."""
    header, heading = table.header, heading_key(table.header[0])
    numeric = all(is_number(cell) or cell in MISSING for cell in first)
    if not by_position and _holds_values(header):
        raise InputError(f"{table.path} has no header: its first line holds numbers. Add a line of names.")
    if heading in (*SAMPLE_IDS, *_FEATURE_IDS, "chr", "chrom") or not (numeric or len(set(first)) < len(first)):
        return 0
    if (named := find_column(header, SAMPLE_IDS)) is not None:
        return header.index(named)
    if by_position and heading:
        return None
    if heading and numeric and any(float(cell) % 1 for cell in first if cell not in MISSING):
        raise InputError(
            f"{table.path} has no IDs: its first column, {header[0]!r}, holds measurements. "
            "Add a column 'id', or pass by_position=True to match rows by their order."
        )
    return 0


def _holds_values(header: list[str]) -> bool:
    """Whether a first line is data. Whole numbers may be IDs, if they are many and all differ."""
    cells = header[2:] or header[1:]
    if not cells or not all(is_number(cell) or cell == "NA" for cell in cells):
        return False
    is_heading = heading_key(header[0]) in ("", *SAMPLE_IDS, *_ANNOTATIONS)
    return not is_heading and (len(cells) < 2 or len(set(cells)) < len(cells) or any("." in cell for cell in cells))


def _require_gct_rows(table: Table, count: int) -> None:
    with open_text(table.path, "GCT") as (text, _):
        declared = "".join(islice(text, 1, 2)).split()[:1]
    if declared and declared[0].isdigit() and int(declared[0]) != count:
        raise InputError(
            f"{table.path} declares {declared[0]} genes but has {count} rows. Is it truncated? "
            "Rows that describe the samples, as GCT 1.3 allows, belong in a table of covariates."
        )


def _features(labels: pd.DataFrame) -> pd.DataFrame:
    """The label columns of a table with genes or variants in rows, indexed by the one that identifies them."""
    name = find_column(labels.columns, (*_FEATURE_IDS, "id", "name"))
    if name is None or heading_key(labels.columns[0]) not in ("chr", "chrom", "chromosome"):
        name = labels.columns[0]
    return labels.drop(columns=name).set_axis(labels[name].tolist())
