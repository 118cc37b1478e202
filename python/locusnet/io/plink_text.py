"""PLINK's ped and tped files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from locusnet.errors import InputError
from locusnet.io.code_map import Codes
from locusnet.io.codes import decode_text
from locusnet.io.files import companion, existing_file
from locusnet.io.genotypes import GenotypeData
from locusnet.io.plink import as_map, plink_ids, read_bim, read_fields


def read_ped(path: Path, codes: Codes | None) -> GenotypeData:
    """A ped file with its map."""
    files = [existing_file(companion(path, suffix)) for suffix in (".ped", ".map")]
    fields, positions = read_fields(files[0], 7), read_bim(files[1])
    calls = _calls(fields.to_numpy()[:, 6:], len(positions), f"{files[0]} does not hold", "variants of its map")
    return _decoded(calls, fields, positions, files, codes)


def read_tped(path: Path, codes: Codes | None) -> GenotypeData:
    """A tped file with its tfam."""
    files = [existing_file(companion(path, suffix)) for suffix in (".tped", ".tfam")]
    fields, people = read_fields(files[0], 5), read_fields(files[1], 2)
    calls = _calls(fields.to_numpy()[:, 4:], len(people), f"{files[0]} does not hold", "samples of its tfam")
    return _decoded(calls.T, people, as_map(fields.iloc[:, :4], files[0]), files, codes)


def _calls(cells: NDArray[Any], count: int, fault: str, what: str) -> NDArray[Any]:
    """A call is two fields or, in the compound layout, one of two letters."""
    if cells.shape[1] == 2 * count:
        return np.asarray(cells[:, ::2] + " " + cells[:, 1::2])
    codes, levels = pd.factorize(cells.ravel())
    if cells.shape[1] != count or any(len(level) != 2 for level in levels):
        raise InputError(f"{fault} two alleles for each of the {count:,} {what}.")
    return np.asarray(np.array([" ".join(level) for level in levels], dtype=object)[codes.reshape(cells.shape)])


def _decoded(
    calls: NDArray[Any], people: pd.DataFrame, positions: pd.DataFrame, files: list[Path], codes: Codes | None
) -> GenotypeData:
    samples, spellings = plink_ids(people[0], people[1])
    data = decode_text(pd.DataFrame(calls, index=samples, columns=positions.index), codes, files[0])
    variants = positions.assign(**{str(name): column.array for name, column in data.variants.items()})
    return replace(data, variants=variants, files=files, spellings=spellings)
