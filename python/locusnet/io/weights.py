"""Stored weights that predict expression: PredictDB's database and covariances, and FUSION's files."""

import gzip
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet.errors import InputError, examples
from locusnet.io.cells import MISSING
from locusnet.io.chromosomes import chromosome_name
from locusnet.io.files import existing_file, format_suffix, open_text, reading
from locusnet.io.gwas import positions_in
from locusnet.io.tables import Table

WEIGHT_SUFFIXES = (".db", ".sqlite", ".pos")

_R_FAULTS = (LookupError, AttributeError, NotImplementedError)
_WEIGHTS = {"rsid": "variant", "varID": "site", "eff_allele": "counted_allele", "ref_allele": "other_allele"}


def read_weights(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The weights: gene, variant, site (another ID), chr, position, both alleles, and the weight, which is per copy
    unless it is `standardised`. And a table of the genes."""
    weights, genes = _read_fusion(path) if format_suffix(path) == ".pos" else _read_predictdb(path)
    weights = weights[np.isfinite(weights["weight"]) & (weights["weight"] != 0)].reset_index(drop=True)
    if weights.empty:
        raise InputError(f"{path} holds no weights.")
    return weights, genes[~genes.index.duplicated()].reindex(genes.index.union(weights["gene"].unique()).unique())


def _read_predictdb(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    with reading(path, "a PredictDB database", sqlite3.Error, KeyError, pd.errors.DatabaseError):
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
            weights, extra = (pd.read_sql(f"SELECT * FROM {name}", database) for name in ("weights", "extra"))
        weights = weights.rename(columns=_WEIGHTS).astype({"weight": float})
        # Not every variant has an rsID, nor every database a varID.
        ids = weights.filter(["variant", "site"]).astype(object)
        ids = ids.mask(ids.isin(MISSING))
        first, last = ids.iloc[:, 0], ids.iloc[:, -1]
        weights = weights.assign(variant=first.where(first.notna(), last), site=last.where(last.notna(), first))
        weights = weights[["gene", *_WEIGHTS.values(), "weight"]].join(positions_in(weights["site"]))
        return weights.assign(standardised=False), extra.set_index("gene").filter(["genename"]).rename(
            columns={"genename": "name"}
        )


def _read_fusion(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gene's model is the one with the least cross-validated p."""
    try:
        import rdata
    except ImportError:
        raise InputError(f"{path} lists FUSION weights. To read them: pip install 'locusnet[fusion]'.") from None
    listed, parts = Table(path).text(), []
    if not {"WGT", "ID"} <= set(listed):
        raise InputError(f"{path} needs FUSION's columns WGT and ID, but has {examples(listed.columns, 8)}.")
    if len(twice := listed["ID"][listed["ID"].duplicated()].unique()):
        raise InputError(f"{path} has several models of {examples(twice)}. Give a dict with a file for each tissue.")
    if listed.empty:
        raise InputError(f"{path} holds no weights.")
    for gene, name in zip(listed["ID"], listed["WGT"], strict=True):
        file = existing_file(path.parent / name)
        with reading(file, "FUSION weights", *_R_FAULTS), warnings.catch_warnings(action="ignore"):
            stored: Any = rdata.read_rda(file)
            matrix, bim = np.asarray(stored["wgt.matrix"], dtype=float), stored["snps"].to_numpy(dtype=object)
            usable, p = np.isfinite(matrix).all(axis=0) & matrix.any(axis=0), np.asarray(stored["cv.performance"])[1]
            model = int(np.argmin(np.where(usable & np.isfinite(p), p, np.inf)))
            weight, method = matrix[:, model], stored["wgt.matrix"][:, model].coords["dim_1"].item()
            bim = bim[:, range(6)].reshape(len(weight), 6)
        if method == "top1":  # It holds every variant's marginal z.
            weight = np.where(np.arange(len(weight)) == np.abs(weight).argmax(), weight, 0)
        own = {
            "gene": gene,
            "variant": bim[:, 1],
            "site": bim[:, 1],
            "counted_allele": bim[:, 4],
            "other_allele": bim[:, 5],
        }
        own |= {
            "weight": weight,
            "chr": [chromosome_name(str(name)) for name in bim[:, 0]],
            "position": bim[:, 3].astype(float),
        }
        parts.append(pd.DataFrame(own)[weight != 0])
    return pd.concat(parts).assign(standardised=True), pd.DataFrame(index=pd.Index(listed["ID"]))


def is_covariance_file(path: Path) -> bool:
    if format_suffix(path) not in (".txt", ".cov", ".tsv") or not path.is_file():
        return False
    with open_text(path, "a table") as (text, _):
        return text.readline(100).split() == ["GENE", "RSID1", "RSID2", "VALUE"]


def read_covariances(path: Path) -> pd.DataFrame:
    """PredictDB's covariances of each gene's variants, one triangle: gene, first, second, value."""
    names = ["gene", "first", "second", "value"]
    with open_text(path, "PredictDB covariances") as (text, _):
        return pd.read_csv(
            text, sep=r"\s+", header=0, names=names, dtype=dict.fromkeys(names[:3], object) | {"value": float}
        )


def write_predictdb(weights: pd.DataFrame, genes: pd.DataFrame, path: Path) -> None:
    """`weights` as `read_weights` gives them, and `genes` with PredictDB's columns."""
    table = weights.rename(columns={ours: theirs for theirs, ours in _WEIGHTS.items()})
    with closing(sqlite3.connect(path)) as database:
        table[["gene", "rsid", "varID", "ref_allele", "eff_allele", "weight"]].to_sql("weights", database, index=False)
        genes.to_sql("extra", database, index_label="gene")
        database.execute("CREATE INDEX weights_gene ON weights (gene)")
        database.commit()
