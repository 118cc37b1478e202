"""GTF and GFF3 files, as one span for each gene."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from locusnet.errors import InputError
from locusnet.io.files import open_text

_GTF_NAMES = re.compile(r'\b(gene_id|gene_name|gene|locus_tag) +"?([^";]*)')
_GFF_NAMES = re.compile(r"(?:^|;) *(ID|Name|gene_id|gene_name|gene|locus_tag|Parent|chromosome|genome)=([^;]*)")
_PREFIX = re.compile(r"^gene[:-]")
_TRANSCRIPTS = ("mRNA", "transcript")


def read_gene_models(path: Path) -> pd.DataFrame:
    """A row for each gene: its IDs and names, chr, start and end. Without lines for genes, their parts span them."""
    chromosomes, genes = {}, []
    for fields in _features(path, ("gene\t", "\tregion\t")):
        names = _names(fields[8])
        if fields[2].endswith("gene"):
            genes.append(names | {"chr": fields[0], "start": fields[3], "end": fields[4]})
        elif fields[2] == "region" and names.get("genome") == "chromosome":  # RefSeq goes by accessions.
            chromosomes[fields[0]] = names.get("chromosome", fields[0])
    table = pd.DataFrame(genes) if genes else _spans_of_parts(path)
    table = table.drop(columns=["Parent", "chromosome", "genome"], errors="ignore")
    return table.assign(chr=table["chr"].map(lambda name: chromosomes.get(name, name)))


def _features(path: Path, marks: tuple[str, ...] = ("\t",)) -> Iterator[list[str]]:
    """The nine fields of the lines that hold any of the `marks`."""
    with open_text(path, "GTF or GFF3") as (text, _):
        for number, line in enumerate(takewhile(lambda line: not line.startswith("##FASTA"), text), start=1):
            if (marks[0] in line or marks[-1] in line) and not line.startswith("#"):
                if len(fields := line.rstrip("\n").split("\t")) < 9:
                    raise InputError(f"{path}: line {number} has {len(fields)} fields, not 9. Is the file truncated?")
                yield fields


def _names(attributes: str) -> dict[str, str]:
    if found := _GFF_NAMES.findall(attributes):
        return {key: _PREFIX.sub("", unquote(value.strip())) for key, value in found}
    return dict(_GTF_NAMES.findall(attributes))


def _spans_of_parts(path: Path) -> pd.DataFrame:
    genes: dict[tuple[str, str], dict[str, object]] = {}
    spans: dict[tuple[str, str], tuple[int, int]] = {}
    for fields in _features(path):
        names = _names(fields[8])
        own = names.get("Parent", names.get("ID")) if fields[2] in _TRANSCRIPTS else None
        if (name := names.get("gene_id", own)) and fields[3].isdecimal() and fields[4].isdecimal():
            genes.setdefault(key := (name, fields[0]), names | {"gene_id": name, "chr": fields[0]})
            start, end = spans.get(key, (int(fields[3]), int(fields[4])))
            spans[key] = min(start, int(fields[3])), max(end, int(fields[4]))
    if not genes:
        raise InputError(f"{path} names no genes. Give a table with the columns gene, chr, start and end.")
    return pd.DataFrame(gene | {"start": spans[key][0], "end": spans[key][1]} for key, gene in genes.items())
