"""Saved models are plain JSON, with a version. This is that file, and the eQTL model's part in it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet.errors import InputError
from locusnet.io.common import PathLike, existing_file, reading


@dataclass(frozen=True)
class ModelFile:
    name: str
    format: str
    version: int
    what: str
    """As in "is not ...", for messages."""

    def write(self, folder: Path, fields: Mapping[str, Any]) -> None:
        """A table is stored as a list for each column, with null where a cell is missing."""
        stored = {"format": self.format, "version": self.version}
        for name, field in fields.items():
            is_table = isinstance(field, pd.DataFrame)
            stored[name] = field.astype(object).mask(field.isna(), None).to_dict("list") if is_table else field
        (folder / self.name).write_text(json.dumps(stored, allow_nan=False), encoding="utf-8")

    @contextmanager
    def read(self, path: PathLike) -> Iterator[dict[str, Any]]:
        """What the file, or the folder that holds it, stores. Faults in the block are reported as damage to it."""
        file = existing_file(Path(path) / self.name if Path(path).expanduser().is_dir() else path)
        with reading(file, self.what, KeyError, IndexError, TypeError, OverflowError, RecursionError):
            stored = json.loads(file.read_text(encoding="utf-8"))
            if not isinstance(stored, dict) or stored.get("format") != self.format:
                raise InputError(f"{file} is not {self.what}. Name the folder that the model's save wrote.")
            if (version := stored["version"]) != self.version:
                raise InputError(f"{file} has version {version}. This locusnet reads {self.version}; upgrade it.")
            yield stored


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
_NAMES = ("gene", "variant", "status", "tied_with")
_MAY_BE_UNKNOWN = ("chr", "gene_chr", "counted_allele", "other_allele")
_TYPES: dict[str, Any] = dict.fromkeys(_NAMES, str) | {"n": np.int64, "eqtls": np.int64, "cis": "boolean"}


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """A model's table in the types that it has whether it was fitted or loaded."""
    columns = {
        name: cells.astype(object).where(cells.notna(), None)
        if name in _MAY_BE_UNKNOWN
        else cells.astype(_TYPES.get(str(name), float))
        for name, cells in table.items()
    }
    return pd.DataFrame(columns)


def write_model(fields: Mapping[str, Any], folder: Path) -> None:
    stored = {name: fields[name] for name in ("n", "notes", "position_unit", "codes")}
    _FILE.write(folder, stored | {name: fields[name].reset_index(drop=name != "genes") for name in _COLUMNS})


def read_model(path: PathLike) -> dict[str, Any]:
    """The fields of an EqtlModel, checked so that a damaged file cannot predict."""
    with _FILE.read(path) as stored:
        effects, weights, genes = (
            typed(
                pd.DataFrame({column: stored[name][column] for column in _stored(columns, stored[name])}, dtype=object)
            )
            for name, columns in _COLUMNS.items()
        )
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


def _stored(columns: tuple[str, ...], table: Mapping[str, Any]) -> list[str]:
    """A gene has a heritability only if the fit had a kinship."""
    return [column for column in columns if column != "heritability" or column in table]


def _check(terms: pd.DataFrame, genes: pd.DataFrame) -> None:
    if not genes.index.is_unique or terms.duplicated(["gene", "variant"]).any():
        raise ValueError("a row is repeated")
    if not terms["gene"].isin(genes.index).all():
        raise ValueError("an effect belongs to no gene")
    numbers = terms[["effect", "mean_count", "sd_count"]].to_numpy(), genes["mean"][genes["status"] == "ok"]
    if not all(np.isfinite(part).all() for part in numbers):
        raise ValueError("a number is missing")
