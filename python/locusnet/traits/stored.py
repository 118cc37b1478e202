"""The file of a trait model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from locusnet.io.stored import ModelFile

FILE = ModelFile("trait_model.json", "locusnet trait model", 1, "a trait model")

MATRICES = ("total_effects", "covariance", "covariate_effects", "inputs")


def write_model(attributes: Mapping[str, Any], folder: Path) -> None:
    fields = dict(attributes)
    fields |= {name: fields[name].to_numpy().tolist() for name in MATRICES if name in fields}
    FILE.write(folder, fields | {name: fields[name].reset_index() for name in ("traits", "variants")})
