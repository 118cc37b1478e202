"""The single effects that fine-mapping finds, as two tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from locusnet._types import Floats, Indices

STRONG = 0.8
"""From this probability on, an effect counts as a signal."""
_LEAST_PIP = 0.01

_OF_SIGNAL = {"gene": np.intp, "probability": float, "set_size": np.intp, "purity": float, "size": np.intp}
_OF_ENTRY = {"variant": np.int32, "alpha": np.float32, "mean": np.float32, "sd": np.float32}


@dataclass(frozen=True, eq=False)
class Signals:
    """Genes and variants are indices. A gene's signals stand together, strongest first."""

    table: pd.DataFrame
    """A row for each signal: gene, probability, set_size, purity, and size, which is its number of entries."""
    entries: pd.DataFrame
    """For one signal after another, the likeliest first: variant, alpha, and the effect's mean and sd."""

    @classmethod
    def of(cls, parts: Sequence[Mapping[str, ArrayLike]]) -> "Signals":
        """From the arrays of the kernels."""

        def joined(kinds: Mapping[str, Any]) -> pd.DataFrame:
            columns = {name: [np.empty(0, kind), *(part[name] for part in parts)] for name, kind in kinds.items()}
            whole = {name: np.concatenate(own, dtype=kinds[name], casting="unsafe") for name, own in columns.items()}
            return pd.DataFrame(whole, copy=False)

        return cls(joined(_OF_SIGNAL), joined(_OF_ENTRY))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {str(name): column.to_numpy() for frame in (self.table, self.entries) for name, column in frame.items()}

    @property
    def owners(self) -> Indices:
        """The signal of each entry."""
        return np.repeat(np.arange(len(self.table)), self.table["size"])

    @property
    def leads(self) -> Indices:
        """The likeliest variant of each signal."""
        return np.asarray(self.entries["variant"].to_numpy()[self._starts])

    @property
    def _starts(self) -> Indices:
        return np.asarray(np.cumsum(self.table["size"].to_numpy()) - self.table["size"].to_numpy())

    def where(self, flags: ArrayLike) -> "Signals":
        kept = np.asarray(flags)
        return Signals(self.table[kept].reset_index(drop=True), self.entries[kept[self.owners]].reset_index(drop=True))

    def renumbered(self, genes: Indices, variants: Indices, signs: Floats) -> "Signals":
        """With the new index of each gene and variant, and the sign of each variant's effects."""
        old = self.entries["variant"].to_numpy()
        entries = {name: column.to_numpy() for name, column in self.entries.items()}
        entries |= {"variant": variants.astype(np.int32)[old], "mean": entries["mean"] * signs.astype(np.float32)[old]}
        return Signals(self.table.assign(gene=genes[self.table["gene"]]), pd.DataFrame(entries, copy=False))

    def counts(self, genes: int) -> Indices:
        """How many signals each gene has."""
        return np.bincount(self.table["gene"][self.table["probability"] >= STRONG], minlength=genes)

    def sets(self) -> pd.DataFrame:
        """Indexed by signal: gene, set (from 1 within the gene), probability, size, purity and lead."""
        own = self.table.assign(size=self.table["set_size"], lead=self.leads)[self.table["set_size"] > 0]
        return own.assign(set=own.groupby("gene").cumcount() + 1)[
            ["gene", "set", "probability", "size", "purity", "lead"]
        ]

    def variants(self) -> pd.DataFrame:
        """Those in a set or with a pip above 0.01: gene, variant, pip, set, and the effect given the variant."""
        owners, table = self.owners, self.table
        is_member = np.arange(len(owners)) - self._starts[owners] < table["set_size"].to_numpy()[owners]
        # The others cannot, with their few fellows in other signals, change a pip by much.
        kept = np.flatnonzero(is_member | (self.entries["alpha"].to_numpy() > _LEAST_PIP / 8))
        numbers = self.sets()["set"].reindex(table.index).to_numpy(dtype=float)[owners[kept]]
        own = self.entries.iloc[kept].assign(
            gene=table["gene"].to_numpy()[owners[kept]], set=np.where(is_member[kept], numbers, np.nan)
        )
        own = own.sort_values("alpha", ascending=False, kind="stable")
        own["absent"] = 1 - own["alpha"].astype(float)
        found = own.groupby(["gene", "variant"], as_index=False, sort=False).agg(
            pip=("absent", "prod"), set=("set", "first"), effect=("mean", "first")
        )
        found = found.assign(pip=1 - found["pip"]).astype({"set": "Int64", "effect": float})
        return found[(found["pip"] > _LEAST_PIP) | found["set"].notna()]
