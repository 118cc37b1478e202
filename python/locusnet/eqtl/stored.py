"""The file of an eQTL model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import PathLike
from locusnet.io.stored import ModelFile, typed

_FILE = ModelFile("eqtl_model.json", "locusnet eQTL model", 1, "an eQTL model")

_VARIANT = ("cis", "chr", "position", "counted_allele", "other_allele", "mean_count", "sd_count")
_COLUMNS = {
    "effects": ("gene", "variant", "effect", "se", "n", *_VARIANT, "tied_with"),
    "weights": ("gene", "variant", "effect", *_VARIANT),
    "genes": (
        "gene",
        "status",
        "n",
        "eqtls",
        "r2",
        "cv_r2",
        "penalty",
        "mean",
        "heritability",
        "gene_chr",
        "gene_start",
    ),
}
TYPES: dict[str, Any] = {
    **dict.fromkeys(("gene", "variant", "status", "tied_with"), str),
    **dict.fromkeys(("chr", "gene_chr", "counted_allele", "other_allele"), object),
    **dict.fromkeys(("n", "eqtls"), np.int64),
    "cis": "boolean",
}


def write_model(fields: Mapping[str, Any], folder: Path) -> None:
    stored = {name: fields[name] for name in ("n", "notes", "position_unit", "codes")}
    _FILE.write(folder, stored | {name: fields[name].reset_index(drop=name != "genes") for name in _COLUMNS})


def read_model(path: PathLike) -> dict[str, Any]:
    """The fields of an EqtlModel, checked so that a damaged file cannot predict."""
    with _FILE.read(path) as stored:
        effects, weights, genes = (_table(stored[name], columns) for name, columns in _COLUMNS.items())
        genes = genes.set_index("gene")
        for terms in (effects, weights):
            _check(terms, genes)
        return {
            "effects": effects,
            "weights": weights,
            "genes": genes,
            "position_unit": str(stored["position_unit"]),
            "codes": tuple(sorted(map(int, stored["codes"]))),
            "n": int(stored["n"]),
            "notes": tuple(stored["notes"]),
        }


def _table(stored: Mapping[str, Any], columns: tuple[str, ...]) -> pd.DataFrame:
    """A gene has a heritability only if the fit had a kinship."""
    cells = {column: stored[column] for column in columns if column != "heritability" or column in stored}
    return typed(pd.DataFrame(cells, dtype=object), TYPES)


def _check(terms: pd.DataFrame, genes: pd.DataFrame) -> None:
    if not genes.index.is_unique or terms.duplicated(["gene", "variant"]).any():
        raise ValueError("a row is repeated")
    if not terms["gene"].isin(genes.index).all():
        raise ValueError("an effect belongs to no gene")
    numbers = terms[["effect", "mean_count", "sd_count"]].to_numpy(), genes["mean"][genes["status"] == "ok"]
    if not all(np.isfinite(part).all() for part in numbers):
        raise ValueError("a number is missing")
