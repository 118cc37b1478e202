"""The file beside a trait model that holds what its reliabilities need."""

import base64
import hashlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from locusnet.errors import caution
from locusnet.io.genotypes import Genotypes
from locusnet.io.packed import Blocks
from locusnet.io.stored import ModelFile, plain, typed
from locusnet.traits.markers import Markers
from locusnet.traits.posterior import TraitPosterior
from locusnet.traits.reference import Reference

FILE = ModelFile("training_genotypes.json", "locusnet training genotypes", 1, "the training genotypes of a trait model")

_HOLDS = (
    "The genotypes, covariates and weights of each training line, without IDs. With the model beside it, their traits "
    "can be worked out too. That model predicts without this file, but then gives no standard errors or reliabilities."
)
_TYPES: dict[str, Any] = {"variant": str} | dict.fromkeys(("chr", "counted_allele", "other_allele"), object)
_CELLS = {"int8": "i1", "float32": "<f4"}
_CORRELATIONS = ("genetic_correlation", "residual_correlation")


def digest(effects: pd.DataFrame) -> str:
    """Ties the file to its model."""
    return hashlib.sha256(np.ascontiguousarray(effects.to_numpy(), "<f8").tobytes()).hexdigest()


def stored_reference(reference: Reference, effects: pd.DataFrame) -> dict[str, Any]:
    markers = reference.markers
    store = Blocks(markers.lines)
    for start in range(0, len(markers), step := 100 * store.step):
        calls = markers.genotypes.read(np.arange(start, min(start + step, len(markers)))).T.astype("<f4", order="C")
        for first in range(0, len(calls), store.step):
            store.append(calls[first : first + store.step])
    stored = {"holds": _HOLDS, "model": digest(effects), "lines": markers.lines}
    stored |= {"position_unit": reference.position_unit, "codes": list(reference.codes)}
    stored |= {name: getattr(reference, name).tolist() for name in _CORRELATIONS}
    stored["traits"] = [{name: np.asarray(own).tolist() for name, own in vars(one).items()} for one in reference.traits]
    stored["variants"] = reference.variants.assign(mean_count=markers.mean, sd_count=markers.sd).reset_index()
    stored["block_size"] = store.step
    stored["blocks"] = [[dtype.name, base64.b64encode(data).decode()] for dtype, data in store.blocks]
    return plain(stored)


def read_reference(folder: Path, effects: pd.DataFrame) -> Reference | None:
    """None if the folder has no such file for the model with these effects."""
    if not (folder / FILE.name).is_file():
        return None
    with FILE.read(folder) as stored:
        if stored["model"] != digest(effects):
            caution(f"{FILE.name} belongs to another model, so this one has no reliabilities.", stacklevel=3)
            return None
        variants = typed(pd.DataFrame(stored["variants"], dtype=object), _TYPES).set_index("variant")
        store = Blocks(lines := int(stored["lines"]))
        store.step = int(stored["block_size"])
        store.blocks = [(np.dtype(_CELLS[kind]), base64.b64decode(text)) for kind, text in stored["blocks"]]
        genotypes = Genotypes.of(store, lines, len(variants))
        markers = Markers(genotypes, variants.pop("mean_count").to_numpy(), variants.pop("sd_count").to_numpy())
        for _ in genotypes.blocks():  # Damage must show now, and by the file's name.
            pass
        count = effects.shape[1]
        traits = [_posterior(stored["traits"][index], lines, len(markers)) for index in range(count)]
        genetic, residual = (np.array(stored[name], dtype=float).reshape(count, count) for name in _CORRELATIONS)
        return Reference(
            markers=markers,
            variants=variants,
            position_unit=str(stored["position_unit"]),
            codes=tuple(map(int, stored["codes"])),
            traits=traits,
            genetic_correlation=genetic,
            residual_correlation=residual,
        )


def _posterior(stored: dict[str, Any], lines: int, markers: int) -> TraitPosterior:
    parts: dict[str, Any] = {own.name: np.array(stored[own.name], dtype=float) for own in fields(TraitPosterior)}
    if not all(np.isfinite(part).all() for part in parts.values()):
        raise ValueError("a number is missing")
    rows, loci = np.arange(lines)[parts["rows"].astype(np.intp)], np.arange(markers)[parts["loci"].astype(np.intp)]
    shapes = [parts[name].shape for name in ("noise", "fixed", "variances")]
    if shapes != [rows.shape, (len(rows), len(parts["average"])), loci.shape] or len(parts["effects"]) % markers:
        raise ValueError("the sizes disagree")
    if any((parts[name] < 0).any() for name in ("noise", "polygenic", "variances")):
        raise ValueError("a variance is negative")
    parts.update(rows=rows, loci=loci, polygenic=float(parts["polygenic"]), parameters=float(parts["parameters"]))
    return TraitPosterior(**parts)
