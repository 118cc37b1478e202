"""Choosing the reader for a genotype file, and joining the files of several chromosomes."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from locusnet._types import Indices, PathLike
from locusnet.arguments import require_unique
from locusnet.errors import InputError, argument, examples
from locusnet.io.code_map import Codes
from locusnet.io.crosses import is_rqtl, read_qtl2, read_rqtl
from locusnet.io.files import companion, existing_file, format_suffix
from locusnet.io.genotypes import Calls, GenotypeData, Genotypes, as_dosages
from locusnet.io.illumina import is_final_report, read_final_report
from locusnet.io.log import Step, dropped
from locusnet.io.oxford import read_bgen, read_gen
from locusnet.io.plink import read_bed, read_pgen
from locusnet.io.plink_text import read_ped, read_tped
from locusnet.io.tables import Table
from locusnet.io.vcf import read_vcf

_MAIN_SUFFIXES = {
    **dict.fromkeys((".bim", ".fam"), (".bed", ".pgen")),
    **dict.fromkeys((".pvar", ".psam"), (".pgen",)),
    ".map": (".ped",),
    ".tfam": (".tped",),
    ".sample": (".bgen", ".gen"),
}
_BYSTANDERS = (".tbi", ".csi", ".bgi", ".log", ".nosex", ".hh", ".pvar.zst")


def genotype_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """Files from paths, PLINK prefixes or patterns such as chr*.vcf.gz, with chr2 before chr10.

    The files of one PLINK set count once, and indexes and logs that came along with others do not count.
    """
    paths: list[Path] = []
    for item in given if isinstance(given, list | tuple) else [given]:
        path = Path(str(item)).expanduser()
        exact = [
            file for file in (Path(f"{path}{end}") for end in ("", ".bed", ".pgen", ".ped", ".tped")) if file.is_file()
        ]
        paths += exact[:1] or [existing_file(file) for file in glob.glob(str(path)) or [str(path)]]  # noqa: PTH207
    paths = [path for path in paths if not path.name.endswith(_BYSTANDERS)] or paths
    sets = set(map(_main_file, paths))
    return sorted(sets, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))


def _main_file(path: Path) -> Path:
    files = [companion(path, suffix) for suffix in _MAIN_SUFFIXES.get(path.suffix, ())] or [path]
    return next(filter(Path.is_file, files), files[0])


def open_genotypes(path: Path, codes: Codes | None) -> GenotypeData | Table:
    """The genotypes in a file, or the table, if it is a plain one whose orientation is yet to be settled."""
    match format_suffix(path):
        case ".bed" if path.suffix.lower() != ".bed":
            raise InputError(
                f"{path} is compressed, and a PLINK bed must be unpacked first, as with gunzip. If it is a BED file of "
                f"expression, give it as {argument('expression')}."
            )
        case ".bed":
            data = read_bed(path)
        case ".pgen":
            data = read_pgen(path)
        case ".vcf" | ".bcf":
            data = read_vcf(path)
        case ".bgen":
            data = read_bgen(path)
        case ".gen":
            data = read_gen(path)
        case ".ped":
            return read_ped(path, codes)
        case ".tped":
            return read_tped(path, codes)
        case ".zip" | ".yaml" | ".yml" | ".json":
            return read_qtl2(path, codes)
        case _ if is_final_report(path):
            return read_final_report(path, codes)
        case _:
            table = Table(path)
            return read_rqtl(table, codes) if is_rqtl(table) else table
    if codes is not None:
        raise InputError(f"{path} holds allele counts, so {argument('genotype_codes')} does not apply. Leave it out.")
    return data


def join_genotypes(parts: Sequence[GenotypeData], paths: Sequence[Path]) -> GenotypeData:
    """The variants of all files, under unique IDs, for the samples that are in all of them."""
    for part, path in zip(parts, paths, strict=False):
        require_unique(part.samples, "sample ID", path)
    data = parts[0]
    if len(parts) > 1:
        _require_different_variants(parts, paths)
        if len(ploidies := {part.ploidy: path for part, path in zip(parts, paths, strict=True) if part.ploidy}) > 1:
            listed = ", and ".join(f"{path} has a ploidy of {ploidy}" for ploidy, path in ploidies.items())
            raise InputError(f"{listed}. Join them into one VCF, in which all calls are put on one scale.")
        samples = everyone = data.samples
        for part, path in zip(parts, paths, strict=True):
            samples, everyone = samples[samples.isin(part.samples)], everyone.union(part.samples)
            if samples.empty:
                raise InputError(
                    f"No sample IDs are shared: {paths[0]} has {examples(data.samples)}; "
                    f"{path} has {examples(part.samples)}. The files must hold the same samples."
                )
        sources = [part.genotypes.take(rows=part.samples.get_indexer(samples)) for part in parts]
        variants = pd.concat([part.variants for part in parts])
        log = [step for part in parts for step in part.log]
        log += dropped("samples", everyone.difference(samples), "that some genotype files lack")
        genotypes = Genotypes.of(_SideBySide(sources), len(samples), len(variants))
        data = replace(data, genotypes=genotypes, samples=samples, variants=variants, log=log)
    files = [file for part, path in zip(parts, paths, strict=False) for file in part.files or [path]]
    return _with_unique_ids(replace(data, files=files))


def _require_different_variants(parts: Sequence[GenotypeData], paths: Sequence[Path]) -> None:
    """One set of calls in two formats would be read twice. A variant is known by its place, or else its ID."""
    keys = []
    for part in parts:
        positions = part.variants.reindex(columns=["chr", "bp"]).reset_index(drop=True)
        positions["chr"] = positions["chr"].astype(str).str.removeprefix("chr")
        positions["bp"] = pd.to_numeric(positions["bp"], errors="coerce").astype(float)
        positions["id"] = np.where(positions["bp"].isna(), part.variants.index, "")
        keys.append(pd.util.hash_pandas_object(positions, index=False).to_numpy())
    file = np.repeat(np.arange(len(parts)), list(map(len, keys)))
    _, first, same = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    for index, path in enumerate(paths):
        if np.mean((seen_in := file[first[same[file == index]]]) < index) > 0.5:
            raise InputError(f"{paths[seen_in.min()]} and {path} hold the same variants. Give only one of them.")


def _with_unique_ids(data: GenotypeData) -> GenotypeData:
    """Variants whose ID is "." or repeated are named by place and alleles, where a file gives those."""
    ids = data.variants.index.to_series()
    unnamed = ((ids == ".") | ids.duplicated(keep=False)).to_numpy()
    fields = ["chr", "bp", "other_allele", "counted_allele"]
    if not unnamed.any() or not set(fields) <= set(data.variants):
        return data
    sites = data.variants.loc[unnamed, fields].astype({"bp": float}).fillna({"bp": 0}).astype({"bp": int}).fillna(".")
    names = pd.Series([":".join(map(str, site)) for site in sites.itertuples()]).str.removeprefix(".:")
    copy = names.groupby(names).cumcount()
    ids.iloc[np.flatnonzero(unnamed)] = names.where(copy == 0, names + "#" + (copy + 1).astype(str)).to_numpy()
    step = Step("variants", f"named {len(names):,} with a missing or repeated ID by place", 0, tuple(ids[unnamed]))
    return replace(data, variants=data.variants.set_axis(ids.tolist()), log=[*data.log, step])


@dataclass(frozen=True)
class _SideBySide:
    sources: list[Genotypes]

    def __call__(self, columns: Indices) -> Calls:
        starts = np.cumsum([0, *(source.n_variants for source in self.sources)])
        owner = np.searchsorted(starts, columns, side="right") - 1
        parts = {file: self.sources[file].calls(columns[owner == file] - starts[file]) for file in np.unique(owner)}
        are_whole = all(part.dtype == np.int8 for part in parts.values())
        values = np.empty((self.sources[0].n_samples, len(columns)), np.int8 if are_whole else np.float64, order="F")
        for file, part in parts.items():
            values[:, owner == file] = part if are_whole else as_dosages(part)
        return values
