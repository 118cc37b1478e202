"""VCF and BCF through cyvcf2, with no need for an index."""

import gzip
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.errors import InputError
from locusnet.io.files import format_suffix, open_text, reading, require_complete
from locusnet.io.genotypes import GenotypeData
from locusnet.io.log import Step, dropped
from locusnet.io.packed import pack
from locusnet.io.vcf_calls import CallReader

QUALITY_KEYS = ("R2", "DR2", "RSQ", "INFO")
"""Under which imputation programs give their r2 in the INFO field."""

_SITE_COLUMNS = ["id", "chr", "bp", "counted_allele", "other_allele", "filter", "imputation_r2"]
_LEADING_PHASE = re.compile(r"\t[/|]")


def read_vcf(path: Path) -> GenotypeData:
    """Alleles other than REF are counted. The file is read again only if it belies what `CallReader` first assumes."""
    from cyvcf2.cyvcf2 import set_htslib_log_level

    set_htslib_log_level(0)  # Its faults reach us as exceptions.
    with reading(path, "VCF or BCF"):
        require_complete(path)
    with _readable(path) as source:
        data = _read(source, path, calls := CallReader())
        return _read(source, path, again) if (again := calls.corrected()) else data


def _read(source: Path, path: Path, calls: CallReader) -> GenotypeData:
    from cyvcf2.cyvcf2 import VCF

    sites: list[tuple[Any, ...]] = []
    skipped: list[str] = []

    def dosages(records: Any, qualities: list[str]) -> Iterator[NDArray[np.float32]]:
        for record in records:
            if (values := calls.counts(record)) is None:
                skipped.append(f"{record.CHROM}:{record.POS}")
                continue
            quality = next((value for key in qualities if isinstance(value := record.INFO.get(key), float)), np.nan)
            site = (record.ID or ".", record.CHROM, record.POS, ",".join(record.ALT) or ".", record.REF)
            sites.append((*site, record.FILTER, quality))
            yield values

    # cyvcf2 reports a malformed header or record as a bare Exception.
    with reading(path, "VCF or BCF with a full header and no duplicate sample IDs", Exception):
        file = VCF(str(source.resolve()))
    with closing(file):
        samples = pd.Index(file.samples)
        qualities = [key for key in QUALITY_KEYS if f"##INFO=<ID={key}," in file.raw_header]
        try:
            genotypes = pack(dosages(file, qualities), len(samples), path)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{path}: record {len(sites) + len(skipped) + 1:,} is malformed, blank or truncated. "
                f"Correct or remove it. ({error})"
            ) from error
    if not sites:
        raise InputError(f"{path} holds no genotypes: it needs samples, and records with GT, DS or GP.")
    variants = pd.DataFrame(sites, columns=_SITE_COLUMNS).set_index("id").dropna(axis=1, how="all")
    log = [*dropped("genotypes", skipped, "records with none of GT, DS and GP"), *calls.log()]
    if several := int(variants["counted_allele"].str.contains(",").sum()):
        log.append(Step("genotypes", f"{several:,} sites have several ALT alleles, which are counted together"))
    return GenotypeData(genotypes, samples, variants, [path], log=log, ploidy=calls.ploidy)


@contextmanager
def _readable(path: Path) -> Iterator[Path]:
    """From version 4.4 a call may begin with its phase, as in |0|1. The htslib in cyvcf2 needs a copy without that."""
    if not _has_leading_phases(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "calls.vcf.gz"
        with open_text(path, "VCF") as (text, _), gzip.open(copy, "wt", 1, "utf-8") as plain:
            plain.writelines(line if line.startswith("#") else _LEADING_PHASE.sub("\t", line) for line in text)
        yield copy


def _has_leading_phases(path: Path) -> bool:
    if format_suffix(path) != ".vcf":
        return False
    # As bytes, since htslib takes a header in any encoding.
    with reading(path, "VCF"), path.open("rb") as raw:
        lines = gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw  # noqa: SIM115
        is_recent = re.match(rb"##fileformat=VCFv4\.[4-9]", lines.readline(100)) is not None
        return is_recent and any(b"\t/" in line or b"\t|" in line for line in lines)
