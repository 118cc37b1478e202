"""The one interface through which analyses get genotypes, whether these lie in memory or in a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from locusnet._types import Floats, Indices
from locusnet.errors import counted
from locusnet.io.log import Step
from locusnet.runtime.memory import require_memory

BLOCK_CELLS = 8_000_000
"""How many genotypes are read or adjusted at a time."""


@dataclass(frozen=True, eq=False)
class Genotypes:
    """A choice of samples (`rows`) and variants (`columns`) from a store of allele counts."""

    fetch: Callable[[Indices], NDArray[Any]]
    """Gives every sample of the store at the given variants, with NaN for a missing call."""
    rows: Indices
    columns: Indices

    @classmethod
    def of(cls, fetch: Callable[[Indices], NDArray[Any]], n_samples: int, n_variants: int) -> Self:
        return cls(fetch, np.arange(n_samples), np.arange(n_variants))

    @classmethod
    def in_memory(cls, values: NDArray[Any]) -> Self:
        return cls.of(_Matrix(values), *values.shape)

    def __repr__(self) -> str:
        size = f"{counted(self.n_samples, 'sample')}, {counted(self.n_variants, 'variant')}"
        return f"Genotypes({size}; study.dosages() gives them as a table)"

    @property
    def n_samples(self) -> int:
        return len(self.rows)

    @property
    def n_variants(self) -> int:
        return len(self.columns)

    def read(self, columns: ArrayLike | None = None) -> Floats:
        """A new float64 array of samples by the given variants (default: all), with NaN for a missing call."""
        wanted = self.columns if columns is None else self.columns[np.asarray(columns, dtype=np.intp)]
        what = f"Holding {self.n_samples:,} samples by {len(wanted):,} variants"
        require_memory(8 * self.n_samples * len(wanted), what, "Take fewer variants (a cis window, LD pruning)")
        values = self.fetch(wanted) if len(wanted) else np.empty((self.n_samples, 0))
        if len(wanted) and not np.array_equal(self.rows, np.arange(len(values))):
            values = values.T.take(self.rows, axis=1).T if values.flags.f_contiguous else values[self.rows]
        return np.asarray(values, dtype=np.float64)

    def view(self, columns: Indices) -> tuple[Floats, Indices]:
        """A table with a row for each sample, not to be written to, and the given variants' indices in it."""
        values = self.fetch.values if isinstance(self.fetch, _Matrix) else None
        if values is not None and values.dtype == np.float64 and np.array_equal(self.rows, np.arange(len(values))):
            return (values, self.columns[columns]) if len(columns) else (values[:, :0], columns)
        in_file_order, indices = np.unique(columns, return_inverse=True)
        return self.read(in_file_order), indices

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[Indices, Floats]]:
        """The given variants (default: all) in pieces of modest size, as (column indices, values)."""
        wanted = np.arange(self.n_variants) if columns is None else columns
        step = max(1, BLOCK_CELLS // max(1, self.n_samples))
        for start in range(0, len(wanted), step):
            yield wanted[start : start + step], self.read(wanted[start : start + step])

    def take(self, rows: Indices | None = None, columns: Indices | None = None) -> Self:
        """A narrower choice from the same store. Nothing is read."""
        return replace(
            self,
            rows=self.rows if rows is None else self.rows[rows],
            columns=self.columns if columns is None else self.columns[columns],
        )


@dataclass(frozen=True, eq=False)
class GenotypeData:
    """Genotypes with their labels, as a reader found them."""

    genotypes: Genotypes
    samples: pd.Index
    variants: pd.DataFrame
    """Indexed by variant, with whichever of chr, bp, cM, counted_allele and other_allele are known."""
    files: Sequence[Path] = ()
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Other names under which files may list a sample, such as FID_IID."""
    traits: pd.DataFrame | None = None
    """Phenotypes that came in the same file."""
    log: Sequence[Step] = ()
    is_cross: bool = False
    ploidy: int | None = None
    """The count of a homozygote, if the format tells it."""


@dataclass(frozen=True, eq=False)
class _Matrix:
    values: NDArray[Any]

    def __call__(self, columns: Indices) -> NDArray[Any]:
        if (np.diff(columns) == 1).all():  # A run is copied several times faster than it is gathered.
            return np.array(self.values[:, columns[0] : columns[-1] + 1], dtype=np.float64)
        return self.values[:, columns]
