"""The file of a trait model."""

from collections.abc import Mapping
from typing import Any

from locusnet.io.stored import ModelFile, plain

FILE = ModelFile("trait_model.json", "locusnet trait model", 1, "a trait model")

MATRICES = ("total_effects", "covariance", "covariate_effects", "inputs")


def stored_model(attributes: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: own for name, own in attributes.items() if name != "reference"}
    fields |= {name: fields[name].to_numpy().tolist() for name in MATRICES if name in fields}
    return plain(fields | {name: fields[name].reset_index() for name in ("traits", "variants")})
