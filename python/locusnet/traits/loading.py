"""A trait model from plain tables, as fitted or as saved."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from locusnet._types import PathLike
from locusnet.arguments import as_path
from locusnet.graph.knowledge import require_acyclic
from locusnet.io.stored import typed
from locusnet.traits.model import TraitModel
from locusnet.traits.network import TraitNetwork
from locusnet.traits.options import METHODS, NETWORKS
from locusnet.traits.reference_file import read_reference
from locusnet.traits.stack import TraitStack
from locusnet.traits.stored import FILE, MATRICES

_NAMES = ("trait", "variant", "source", "target", "kind", "neighbour", "covariate", "proxy_for")
_MAY_BE_UNKNOWN = ("chr", "counted_allele", "other_allele", "level", "level_0", "level_1")
_TYPES: dict[str, Any] = dict.fromkeys(_NAMES, str) | dict.fromkeys(_MAY_BE_UNKNOWN, object)
_TYPES |= {"n": np.int64, "records": "Int64", "directed": bool, "tier": "Int64"}
_TABLES = {
    "traits": ["trait", "n", "mean"],
    "variants": ["variant", "chr", "position", "counted_allele", "other_allele", "mean_count", "sd_count"],
    "covariates": ["covariate", "level", "mean", "sd"],
    "edges": ["source", "target", "directed", "weight", "kind"],
    "neighbours": ["trait", "neighbour"],
    "strengths": ["source", "target", "strength"],
}
"""The columns that each must have."""


def assemble(fields: dict[str, Any]) -> TraitModel:
    """A model from plain tables and arrays. It is the same whether these were just fitted or were read."""
    is_network = fields["method"] in NETWORKS
    made: dict[str, Any] = {name: _typed(fields[name], name) for name in list(_TABLES)[: 6 if is_network else 3]}
    made["traits"], made["variants"] = made["traits"].set_index("trait"), made["variants"].set_index("variant")
    traits, variants = made["traits"].index, made["variants"].index
    axes = [(variants, traits), (traits, traits), (made["covariates"].index, traits)]
    if is_network:
        nodes = traits.append(variants[variants.isin(made["edges"]["source"][made["edges"]["kind"] == "variant"])])
        axes.append((nodes.rename("node"), nodes.rename("node")))
    for name, (rows, columns) in zip(MATRICES, axes, strict=False):
        values = np.array(fields[name], dtype=float).reshape(len(rows), len(columns))
        made[name] = pd.DataFrame(values, index=rows, columns=columns)
    kind: type[TraitModel] = TraitNetwork if is_network else TraitModel
    if fields["method"] == "stack" and "network" in fields:
        kind, made["network"] = TraitStack, assemble(dict(fields["network"], method="network"))
    return kind(
        method=fields["method"],
        position_unit=str(fields["position_unit"]),
        codes=tuple(sorted(map(int, fields["codes"]))),
        n=int(fields["n"]),
        notes=tuple(fields["notes"]),
        **made,
    )


def load_trait_model(path: PathLike) -> TraitModel:
    """Open what a trait model's or network's `save` wrote. `path` is the folder, or the trait_model.json in it.

    The model gives reliabilities if training_genotypes.json lies beside it.
    """
    with FILE.read(path) as stored:
        if stored["method"] not in METHODS:
            raise ValueError("the method is unknown")
        _check(model := assemble(stored))
    folder = as_path(path) if as_path(path).is_dir() else as_path(path).parent
    return replace(model, reference=read_reference(folder, model.total_effects))


def _typed(given: Any, name: str) -> pd.DataFrame:
    table = given.reset_index(drop=True) if isinstance(given, pd.DataFrame) else pd.DataFrame(dict(given), dtype=object)
    if lacking := [column for column in _TABLES[name] if column not in table]:
        raise KeyError(f"{name}: {lacking[0]}")
    return typed(table, _TYPES)


def _check(model: TraitModel) -> None:
    """A damaged file must not predict."""
    if not model.traits.index.append(model.variants.index).is_unique:
        raise ValueError("a name is repeated")
    numbers = [getattr(model, name) for name in MATRICES if hasattr(model, name)]
    numbers += [model.traits["mean"], model.variants[["mean_count", "sd_count"]], model.covariates[["mean", "sd"]]]
    if isinstance(model, TraitStack):
        _check(model.network)
    if isinstance(model, TraitNetwork):
        edges = model.edges
        if not edges[["source", "target"]].isin(list(model.inputs.index)).all(axis=None):
            raise ValueError("an arc has an unknown end")
        try:
            require_acyclic(zip(edges["source"], edges["target"], strict=True), "")
        except ValueError:
            raise ValueError("the arcs form a cycle") from None
        numbers.append(edges["weight"])
    if not all(np.isfinite(part.to_numpy()).all() for part in numbers) or (np.diag(model.covariance) < 0).any():
        raise ValueError("a number is missing or impossible")
