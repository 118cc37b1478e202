"""The Oxford formats: BGEN through the bgen package, and gen files. The second allele is counted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.errors import InputError
from locusnet.io.files import companion, existing_file, open_text, reading
from locusnet.io.genotypes import GenotypeData, Genotypes
from locusnet.io.packed import pack
from locusnet.io.plink import plink_ids, read_fields

_Site = tuple[str, str, int, str, str]


def read_bgen(path: Path) -> GenotypeData:
    """The IDs are those of the sample file beside it or, if there is none, its own."""
    try:
        from bgen import BgenReader
    except ImportError:
        raise InputError(
            f"{path} is BGEN. To read it: pip install 'locusnet[bgen]'. "
            "Or convert it with plink2 --bgen FILE ref-first --make-pgen."
        ) from None
    sites: list[_Site] = []

    def dosages(variants: Any) -> Iterator[NDArray[np.float32]]:
        for variant in variants:
            name, (other, *counted) = variant.rsid if variant.rsid not in ("", ".") else variant.varid, variant.alleles
            sites.append((name or ".", variant.chrom, variant.pos, ",".join(counted), other))
            yield _bgen_dosages(variant, path)

    sample_file = companion(path, ".sample")
    form = "BGEN (to rewrite it: plink2 --bgen FILE ref-first --make-pgen)"
    with reading(path, form, RuntimeError, IndexError), BgenReader(str(path), delay_parsing=True) as file:
        if not (sample_file.is_file() or file.header.has_sample_ids):
            raise InputError(f"{path} has no sample IDs. Put its sample file beside it, as {sample_file.name}.")
        samples, spellings = _read_samples(sample_file) if sample_file.is_file() else (pd.Index(file.samples), {})
        if len(samples) != file.header.nsamples:
            raise InputError(f"{path} has {file.header.nsamples:,} samples, but {sample_file} lists {len(samples):,}.")
        genotypes = pack(dosages(file), len(samples), path)
        if len(sites) != file.header.nvariants:
            raise InputError(f"{path} is truncated: it has {len(sites):,} of its {file.header.nvariants:,} variants.")
    return _data(genotypes, samples, sites, [path, sample_file] if sample_file.is_file() else [path], spellings)


def read_gen(path: Path) -> GenotypeData:
    """Each line has five or six labels, then three probabilities for each sample of the sample file."""
    files = [existing_file(companion(path, suffix)) for suffix in (".gen", ".sample")]
    samples, spellings = _read_samples(files[1])
    sites: list[_Site] = []

    def dosages(lines: Any) -> Iterator[NDArray[np.float32]]:
        for number, fields in enumerate(filter(None, map(str.split, lines)), start=1):
            if (labels := len(fields) - 3 * len(samples)) not in (5, 6):
                raise InputError(f"{files[0]}: line {number} does not fit the {len(samples):,} samples of {files[1]}.")
            name, position, other, counted = fields[labels - 4 : labels]
            # With five labels, the first is the chromosome in PLINK's files and a second ID in IMPUTE's.
            chromosome = fields[0] if labels == 6 or len(fields[0].removeprefix("chr")) <= 2 else ""
            sites.append((name, chromosome, int(position), counted, other))
            probabilities = np.array(fields[labels:], dtype=np.float32).reshape(-1, 3)
            total = probabilities.sum(axis=1)
            yield (probabilities[:, 1] + 2 * probabilities[:, 2]) / np.where(total > 0, total, np.float32("nan"))

    with open_text(files[0], "an Oxford gen file") as (text, _):
        return _data(pack(dosages(text), len(samples), files[0]), samples, sites, files, spellings)


def _bgen_dosages(variant: Any, path: Path) -> NDArray[np.float32]:
    """From 0 to 2, also for a haploid sample."""
    probabilities, ploidy, alleles = variant.probabilities, np.asarray(variant.ploidy), len(variant.alleles)
    if ploidy.max() > 2:
        raise InputError(f"{path}: {variant.rsid!r} has a ploidy above 2. Give polyploid calls as VCF.")
    first = probabilities[:, 0]
    if probabilities.shape[1] == alleles:
        reference = 2 * first
    elif variant.is_phased:
        reference = np.where(ploidy == 1, 2 * first, first + probabilities[:, alleles])
    else:
        heterozygotes = [k * (k + 1) // 2 for k in range(1, alleles)]
        reference = 2 * first + np.where(ploidy == 1, 0, probabilities[:, heterozygotes].sum(axis=1))
    return np.asarray((2 - reference).round(6).clip(0, 2), dtype=np.float32)


def _read_samples(path: Path) -> tuple[pd.Index, dict[str, str]]:
    """Below the headings, a row gives the columns' types. The first one or two columns are IDs."""
    fields = read_fields(path, 1)
    people = fields.iloc[2:]
    if fields.shape[1] > 1 and str(fields.iloc[0, 1]).upper() in ("ID_2", "ID2", "IID"):
        return plink_ids(people[0], people[1])
    return pd.Index(people[0].tolist()), {}


def _data(
    genotypes: Genotypes, samples: pd.Index, sites: list[_Site], files: list[Path], spellings: dict[str, str]
) -> GenotypeData:
    if not sites:
        raise InputError(f"{files[0]} holds no variants.")
    variants = pd.DataFrame(sites, columns=["id", "chr", "bp", "counted_allele", "other_allele"]).set_index("id")
    variants["chr"] = variants["chr"].mask(variants["chr"].isin(["", "0", "--"]))
    return GenotypeData(genotypes, samples, variants, files, spellings, ploidy=2)
