"""Type aliases that name no class of ours. Each of the others stands beside its class, and `typing` gathers all."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypeAliasType

if TYPE_CHECKING:
    import distributed


Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
PathLike = str | os.PathLike[str]

TableLike = TypeAliasType("TableLike", "pd.DataFrame | pd.Series | dict[str, Any] | ArrayLike")
"""A row for each sample: a DataFrame or Series indexed by sample ID, a dict of columns, or an array."""
PedigreeLike = TypeAliasType("PedigreeLike", "pd.DataFrame | Mapping[str, Sequence[Any]] | PathLike")
"""A table or file with the columns id, father and mother."""
Labels = TypeAliasType("Labels", "str | pd.Series | Sequence[Any] | NDArray[Any]")
"""A label for each sample: the name of a trait or covariate, a Series by sample ID, or a list in the study's order."""
Tiers = TypeAliasType("Tiers", Sequence[Iterable[str]])
"""Lists of names, earliest first. No arrow points to an earlier tier."""
Client = TypeAliasType("Client", "distributed.Client")
"""The client of a Dask cluster."""
