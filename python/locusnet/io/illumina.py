"""The final report of Illumina's GenomeStudio: a row for each call, or a matrix."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.code_map import Codes
from locusnet.io.codes import decode_text
from locusnet.io.files import format_suffix, open_text
from locusnet.io.genotypes import GenotypeData
from locusnet.io.headings import find_column, heading_key
from locusnet.io.layout import find_separator
from locusnet.io.log import decided
from locusnet.runtime.memory import require_memory

_STRANDS = ("plus", "forward", "top", "ab", "design")
"""In order of preference: the first is the strand of the reference genome."""


def is_final_report(path: Path) -> bool:
    if format_suffix(path) not in (".txt", ".csv", ".tsv", ""):
        return False
    with open_text(path, "a table") as (text, _):
        first = heading_key(text.readline(1000))
    return first == "header" or ("snpname" in first and "allele1" in first)


def read_final_report(path: Path, codes: Codes | None) -> GenotypeData:
    with open_text(path, "an Illumina final report") as (text, _):
        header = text.readline()
        if heading_key(header) == "header":
            if not any(heading_key(line) == "data" for line in islice(text, 100)):
                raise InputError(f"{path} begins as an Illumina final report, but has no [Data].")
            header = text.readline()
        separator = find_separator([header])
        headings = [name.strip(' "\n') for name in header.split(separator)]
        if find_column(headings, ["snpname"]):
            return _from_rows(text, separator, headings, codes, path)
        require_memory(20 * path.stat().st_size, f"Reading {path}", "Export it for PLINK")
        matrix = pd.read_csv(text, sep=separator, header=None, index_col=0, dtype=object, na_filter=False)
        calls = matrix.set_axis(headings[-matrix.shape[1] :], axis=1).replace(r"\|.*", "", regex=True)  # The GC score.
    # A and B are the array's names for each variant's alleles, and no parents.
    data = decode_text(calls.T, codes, path)
    return replace(data, log=[decided("genotypes", "read an Illumina final report"), *data.log], is_cross=False)


def _from_rows(text: IO[str], separator: str, headings: list[str], codes: Codes | None, path: Path) -> GenotypeData:
    first = find_column(headings, [f"allele1{strand}" for strand in (*_STRANDS, "")])
    wanted = {
        "variant": find_column(headings, ["snpname"]),
        "sample": find_column(headings, ["sampleid", "samplename"]),
        "first": first,
        "second": first and find_column(headings, [heading_key(first).replace("1", "2")]),
    }
    if None in wanted.values():
        raise InputError(f"{path} needs the columns Sample ID, Allele1 and Allele2, but has {examples(headings, 8)}.")
    wanted |= {"chr": find_column(headings, ["chr"]), "bp": find_column(headings, ["position"])}
    names = {heading: name for name, heading in wanted.items() if heading}
    require_memory(path.stat().st_size, f"Reading {path}", "Export it for PLINK")
    rows = pd.read_csv(text, sep=separator, names=headings, usecols=list(names), dtype="category", na_filter=False)
    rows = rows.rename(columns=names)
    (row, samples), (column, ids) = (pd.factorize(rows[name]) for name in ("sample", "variant"))
    filled = np.bincount(row * len(ids) + column, minlength=len(samples) * len(ids)).reshape(len(samples), -1)
    if (filled > 1).any():
        twice = samples[np.flatnonzero((filled > 1).any(axis=1))]
        raise InputError(f"{path}: duplicate sample ID {examples(twice)}. Rename or remove the repeated runs.")
    if (rows["second"] == "").iloc[-1:].all() or (not filled[-1].all() and filled[:-1].all() and len(filled) > 1):
        raise InputError(f"{path} is truncated: its last sample lacks calls that the others have. Copy it again.")
    one, two = rows["first"].cat, rows["second"].cat
    pairs = np.array([["" if "-" in a + b else a + b for b in two.categories] for a in one.categories], dtype=object)
    calls = np.full(filled.shape, "", dtype=object)
    calls[row, column] = pairs[one.codes, two.codes]
    data = decode_text(pd.DataFrame(calls, samples.astype(str), ids.astype(str)), codes, path)
    places = rows.filter(["chr", "bp"]).iloc[np.unique(column, return_index=True)[1]].astype(object)
    variants = data.variants.join(places.mask(places == "0").set_axis(data.variants.index))
    log = [decided("genotypes", f"read an Illumina final report, from {first!r} and its partner"), *data.log]
    return replace(data, variants=variants, log=log, is_cross=False)
