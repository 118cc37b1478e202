"""Tables with samples along one side, read as genotypes, expression, traits or covariates."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from locusnet._types import Floats
from locusnet.errors import InputError
from locusnet.io.annotations import from_bed_coordinates
from locusnet.io.cells import MISSING, is_number
from locusnet.io.code_map import Codes
from locusnet.io.codes import decode_text, looks_like_call
from locusnet.io.files import open_text
from locusnet.io.genotypes import GenotypeData, Genotypes
from locusnet.io.numeric_codes import decode_numbers
from locusnet.io.packed import pack
from locusnet.io.plink import plink_ids
from locusnet.io.sample_layout import SampleLayout
from locusnet.io.tables import Table


class SampleTable(SampleLayout):
    """Reads the values, once the orientation and the IDs are settled."""

    def mixed(self, samples_in_rows: bool) -> pd.DataFrame:
        """Traits or covariates as text, samples in rows."""
        if samples_in_rows:
            labels, values = self._text(*self._split_by_sample())
            return values.set_axis(self._samples(labels))
        first = int(self._column(0).is_row_names and not self._column(min(1, len(self._head[0]) - 1)).is_numeric)
        labels, values = self._text([first], list(range(first + 1, len(self.table.header))))
        values = values.set_axis(labels.iloc[:, 0].tolist())
        return values[~values.index.str.fullmatch("__[a-z_]*[a-zQ]+")].T  # HTSeq's counters.

    def expression(self, samples_in_rows: bool, threads: int = 1) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Samples by genes, and what the table says of each gene."""
        table, count = self._arranged(*self._split(samples_in_rows, is_number))
        names, rows = zip(*table.numbers(count, 16, threads), strict=True)
        labels = pd.DataFrame(list(names), columns=table.header[:count])
        values, headings = np.array(rows), pd.Index(table.header[count:])
        if samples_in_rows:
            return pd.DataFrame(values, self._samples(labels), headings, copy=False), None
        genes = self._features(labels)
        if self._suffix == ".bed":
            genes = from_bed_coordinates(genes)
        elif self._suffix == ".gct":
            _require_gct_rows(self.table, len(genes))
        elif list(genes.columns[:3]) == ["Chr", "Start", "End"]:  # featureCounts lists every exon.
            genes = genes.replace({"Chr": ";.*", "Start": ";.*", "End": ".*;"}, "", regex=True)
        return pd.DataFrame(values.T, headings, genes.index, copy=False), genes

    def genotypes(self, samples_in_rows: bool, codes: Codes | None, threads: int = 1) -> GenotypeData:
        path, (_, beside) = self.table.path, self._split_by_sample() if samples_in_rows else self._split_by_feature()
        cells = [row[at] for row in self._head[:20] for at in beside[:1000] if row[at] not in MISSING]
        if 2 * sum(map(is_number, cells)) < len(cells):
            known = set(map(str, codes or ()))
            labels, calls = self._text(*self._split(samples_in_rows, lambda c: c in known or looks_like_call(c)))
            if samples_in_rows:
                return decode_text(calls.set_axis(self._samples(labels)), codes, path)
            variants = self._features(labels)
            data = decode_text(calls.set_axis(variants.index).T, codes, path)
            return replace(data, variants=pd.concat([data.variants, variants], axis=1))
        table, count = self._arranged(*self._split(samples_in_rows, is_number))
        names: list[list[str]] = []

        def rows(cell_bytes: int) -> Iterator[Floats]:
            for name, values in table.numbers(count, cell_bytes, threads):
                names.append(name)
                yield values

        headings = pd.Index(table.header[count:])
        store = Genotypes.in_memory(np.array(list(rows(16)))) if samples_in_rows else pack(rows(0), len(headings), path)
        labels = pd.DataFrame(names, columns=table.header[:count])
        if not samples_in_rows:
            return decode_numbers(GenotypeData(store, headings, self._features(labels)), codes, path)
        variants = pd.DataFrame(index=headings)
        if self.is_plink and headings.str.contains("_").all():  # PLINK appends the counted allele to the ID.
            ids, alleles = zip(*(name.split("(/")[0].rsplit("_", 1) for name in headings), strict=True)
            variants = pd.DataFrame({"counted_allele": alleles}, index=list(ids))
            additive = np.flatnonzero(variants["counted_allele"] != "HET")  # As --recode AD adds a column to each.
            store, variants = store.take(columns=additive), variants.iloc[additive]
        return decode_numbers(GenotypeData(store, self._samples(labels), variants), codes, path)

    def _arranged(self, labels: list[int], values: list[int]) -> tuple[Table, int]:
        """The table with the labels first, and their number."""
        is_in_order = labels + values == list(range(len(self.table.header)))
        return self.table if is_in_order else self.table.select(labels + values), len(labels)

    def _text(self, labels: list[int], values: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
        table, count = self._arranged(labels, values)
        cells = table.text()
        return cells.iloc[:, :count], cells.iloc[:, count:]

    def _samples(self, labels: pd.DataFrame) -> pd.Index:
        if self.id_column is None:
            return pd.RangeIndex(len(labels)).astype(str)
        if labels.shape[1] == 2:
            return plink_ids(labels.iloc[:, 0], labels.iloc[:, 1])[0]
        return pd.Index(labels.iloc[:, 0].to_numpy(), dtype=object)


def _require_gct_rows(table: Table, count: int) -> None:
    with open_text(table.path, "GCT") as (text, _):
        declared = "".join(islice(text, 1, 2)).split()[:1]
    if declared and declared[0].isdigit() and int(declared[0]) != count:
        raise InputError(
            f"{table.path} declares {declared[0]} genes but has {count} rows. Is it truncated? "
            "Rows that describe the samples, as GCT 1.3 allows, belong in a table of covariates."
        )
