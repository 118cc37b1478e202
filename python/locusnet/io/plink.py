"""PLINK's binary files, read by block."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.errors import InputError
from locusnet.io.files import Stamp, companion, existing_file, format_suffix, open_text, reading
from locusnet.io.genotypes import Calls, GenotypeData, Genotypes
from locusnet.io.vcf import QUALITY_KEYS
from locusnet.runtime.memory import require_memory

_BED_MAGIC = b"\x6c\x1b"
_OLDER_SUFFIXES = {".pvar": ".bim", ".psam": ".fam"}
_BIM_COLUMNS = ["chr", "id", "cM", "bp", "counted_allele", "other_allele"]


def read_bed(path: Path) -> GenotypeData:
    """A bed file with its bim and fam. The allele in the bim's fifth column is counted."""
    bed, bim, fam = files = [existing_file(path.with_suffix(suffix)) for suffix in (".bed", ".bim", ".fam")]
    with reading(bed, "PLINK bed"), bed.open("rb") as file:
        start = file.read(3)
    if start == _BED_MAGIC + b"\x00":
        raise InputError(f"{bed} has the old sample-major layout. Rewrite it with plink --make-bed.")
    if start != _BED_MAGIC + b"\x01":
        raise InputError(f"{bed} is not a PLINK bed file, or is truncated: it lacks the first three bytes of one.")
    people, variants = read_fields(fam, 6), read_bim(bim)
    n, m = len(people), len(variants)
    if (size := bed.stat().st_size) != (expected := 3 + m * ((n + 3) // 4)):
        raise InputError(
            f"{bed} has {size:,} bytes, but {n:,} samples and {m:,} variants take {expected:,}. "
            "It is truncated, or does not belong with its bim and fam files. Copy or export the three again."
        )
    with bed.open("rb") as file:
        last_bytes = np.frombuffer(file.read(min(size, 10_000_000)), np.uint8)[2 + (n + 3) // 4 :: (n + 3) // 4]
    if n % 4 and len(np.unique(last_bytes >> 2 * (n % 4))) > 1:  # What should be padding holds calls.
        raise InputError(f"{bed} holds more samples than the {n:,} of {fam}. Restore it, and use plink --remove.")
    reader = _Bed(Stamp.of(bed.resolve()), n)
    samples, spellings = plink_ids(people[0], people[1])
    return GenotypeData(Genotypes.of(reader, n, m), samples, variants, files, spellings, ploidy=2)


def read_pgen(path: Path) -> GenotypeData:
    """A pgen file with its pvar and psam, or bim and fam. Alleles other than REF are counted, as dosages if any."""
    import pgenlib

    pgen = existing_file(path.with_suffix(".pgen"))
    pvar, psam = (
        existing_file(older if not own.is_file() and older.is_file() else own)
        for own, older in ((companion(path, new), companion(path, old)) for new, old in _OLDER_SUFFIXES.items())
    )
    with reading(pvar, "PLINK pvar", RuntimeError), pgenlib.PvarReader(os.fsencode(pvar)) as sites:
        _require_capacity(sites.get_variant_ct(), pvar)
        records = [_site(sites, at) for at in range(sites.get_variant_ct())]
        offsets = sites.get_allele_idx_offsets() if sites.get_max_allele_ct() > 2 else None
    variants = pd.DataFrame(records, columns=["id", "chr", "bp", "counted_allele", "other_allele"]).set_index("id")
    variants = _without_placeholders(variants).assign(**_qualities(pvar))
    samples, spellings = _read_psam(psam)
    reader = _Pgen(Stamp.of(pgen.resolve()), len(samples), len(variants), offsets)
    reader(np.array([len(variants) - 1]))  # Meets a truncated file now, not in the middle of an analysis.
    genotypes = Genotypes.of(reader, len(samples), len(variants))
    return GenotypeData(genotypes, samples, variants, [pgen, pvar, psam], spellings, ploidy=2)


def read_bim(path: Path) -> pd.DataFrame:
    """A bim file, or a map file, which lacks the alleles."""
    pieces = _in_pieces(path, 4 if format_suffix(path) == ".map" else 6)
    return _without_placeholders(pd.concat(_typed(fields.iloc[:, :6], path) for fields in pieces))


def as_map(fields: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The first four or six columns of a bim file."""
    return _without_placeholders(_typed(fields, path))


def _typed(fields: pd.DataFrame, path: Path) -> pd.DataFrame:
    variants = fields.set_axis(_BIM_COLUMNS[: fields.shape[1]], axis=1).set_index("id")
    with reading(path, "a PLINK map"):
        return variants.astype({"cM": float, "bp": float})


def read_fields(path: Path, width: int) -> pd.DataFrame:
    """A file with no header and at least `width` fields a line, as text."""
    return pd.concat(_in_pieces(path, width))


def _in_pieces(path: Path, width: int) -> Iterator[pd.DataFrame]:
    _require_capacity(path.stat().st_size // 30, path)
    with open_text(path, f"PLINK {path.suffix[1:]}") as (text, _):
        for fields in pd.read_csv(text, sep=r"\s+", header=None, dtype=object, na_filter=False, chunksize=200_000):
            if fields.shape[1] < width or (fields.iloc[:, -1] == "").any():
                row = 1 + fields.index[int(np.argmax(fields.iloc[:, -1] == ""))]
                raise InputError(f"{path}: row {row} has too few fields. Is the file truncated? Export it again.")
            yield fields


def plink_ids(families: pd.Series, individuals: pd.Series) -> tuple[pd.Index, dict[str, str]]:
    """Sample IDs (IID, or FID_IID if IIDs repeat), and the other ways in which files spell them."""
    ids = individuals if individuals.is_unique else families + "_" + individuals
    spellings = {joined: id for mark in "_:" for joined, id in zip(families + mark + individuals, ids, strict=True)}
    return pd.Index(ids.tolist()), spellings


def _require_capacity(n_variants: int, path: Path) -> None:
    require_memory(180 * n_variants, f"Reading {path}", "Keep fewer variants, as with plink2 --maf")


def _without_placeholders(variants: pd.DataFrame) -> pd.DataFrame:
    """PLINK writes 0 for an unknown chromosome, position or map."""
    if "cM" in variants and not variants["cM"].any():
        variants = variants.drop(columns="cM")
    return variants.assign(
        chr=variants["chr"].where(variants["chr"] != "0"), bp=variants["bp"].where(variants["bp"] > 0)
    )


def _site(sites: Any, at: int) -> tuple[str, str, int, str, str]:
    reference, *others = (sites.get_allele_code(at, k).decode() for k in range(sites.get_allele_ct(at)))
    name, chromosome = sites.get_variant_id(at).decode(), sites.get_variant_chrom(at).decode()
    return name, chromosome, sites.get_variant_pos(at), ",".join(others), reference


def _qualities(pvar: Path) -> dict[str, Any]:
    """The FILTER and the imputation r2 that a pvar keeps from its VCF. pgenlib gives neither."""
    with open_text(pvar, "PLINK pvar") as (text, _):
        header = next((line for line in text if not line.startswith("##")), "").split()
        if not (wanted := [name for name in ("FILTER", "INFO") if name in header]):
            return {}
        pieces = pd.read_csv(
            text, sep="\t", names=header, usecols=wanted, dtype=object, quoting=csv.QUOTE_NONE, chunksize=200_000
        )
        found = pd.concat(_qualities_in(piece) for piece in pieces).dropna(axis=1, how="all")
    return {str(name): column.to_numpy() for name, column in found.items()}


def _qualities_in(sites: pd.DataFrame) -> pd.DataFrame:
    found = pd.DataFrame({"filter": None, "imputation_r2": np.nan}, index=sites.index)
    if "FILTER" in sites:
        found["filter"] = sites["FILTER"].mask(sites["FILTER"].isin(["PASS", "."]))
    for key in QUALITY_KEYS if "INFO" in sites else ():
        if found["imputation_r2"].hasnans and f"{key}=" in "".join(sites["INFO"].dropna()):
            given = sites["INFO"].str.extract(rf"(?:^|;){key}=([^;]*)", expand=False)
            found["imputation_r2"] = found["imputation_r2"].fillna(pd.to_numeric(given, errors="coerce"))
    return found


def _read_psam(path: Path) -> tuple[pd.Index, dict[str, str]]:
    with open_text(path, "PLINK psam") as (text, _):
        lines = dropwhile(lambda line: line.startswith("#") and line[1:4] not in ("FID", "IID"), text)
        rows = [line.split()[:2] for line in lines if line.strip()]
    heading = rows[0][0] if rows else "#IID"
    if heading == "#IID":
        return pd.Index([row[0] for row in rows[1:]]), {}
    people = pd.DataFrame(rows[heading == "#FID" :]).reindex(columns=[0, 1])
    return plink_ids(people[0], people[1])


@contextmanager
def _reading_unchanged(stamp: Stamp, form: str) -> Iterator[None]:
    try:
        with reading(stamp.path, form, RuntimeError):
            yield
    finally:
        stamp.require_unchanged()


@dataclass(frozen=True)
class _Bed:
    stamp: Stamp
    n_samples: int

    def __call__(self, columns: Indices) -> Calls:
        with _reading_unchanged(self.stamp, "PLINK bed"), self.stamp.path.open("rb", buffering=0) as file:
            return _core.read_bed(file.fileno(), columns, self.n_samples)


@dataclass(frozen=True)
class _Pgen:
    """Opens the file for each block, because a pgenlib reader can be neither pickled nor shared by threads."""

    stamp: Stamp
    n_samples: int
    n_variants: int
    allele_offsets: Any

    def __call__(self, columns: Indices) -> Floats:
        import pgenlib

        values = np.empty((len(columns), self.n_samples))
        shape = {"raw_sample_ct": self.n_samples, "variant_ct": self.n_variants}
        with (
            _reading_unchanged(self.stamp, "the pgen of its pvar and psam"),
            pgenlib.PgenReader(os.fsencode(self.stamp.path), allele_idx_offsets=self.allele_offsets, **shape) as file,
        ):
            file.read_dosages_list(columns.astype(np.uint32), values, allele_idx=0)
        return np.where(values < 0, np.nan, 2 - values).T
