"""What a structure search is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from locusnet._types import Floats, Indices
from locusnet.graph.knowledge import Knowledge
from locusnet.model.null import NONE, Columns, NullModel

FEWEST_SAMPLES = 6
"""Beyond covariates and factors: what the kernels need."""


@dataclass(frozen=True)
class SearchOptions:
    method: str
    """"joint", "capc" or "pc"."""
    model: str
    """For the joint search, a name in `_core.JointModel`."""
    knowledge: Knowledge = field(default_factory=Knowledge)
    alpha: float = 0.01
    fdr: float = 0.05
    max_depth: int = -1
    correlation: str = "auto"
    factors: int | None = None
    """How many hidden factors to remove; None to find their number."""
    candidates: str = "auto"
    window: float | None = None
    skip: frozenset[str] = frozenset()
    seed: int = 0
    eqtls: pd.DataFrame | None = None
    """A first stage that is already fitted; see `given_terms`."""
    hotspots: bool = True
    """Whether the joint search may put a variant in every equation."""
    probabilities: bool = False


VariantPool = Callable[[NullModel, Columns, list[Indices], SearchOptions], tuple[Columns, Indices, int, list[str]]]
"""Chooses the variants that the joint search holds, which may take a first stage. See `eqtl.pool.variant_pool`."""


@dataclass(frozen=True, eq=False)
class Structure:
    """Genes are known by their index among those searched, and variants by the study's columns."""

    edges: dict[str, Any]
    """Arrays: source, target, directed, reason, and p and q (PC) or arrow_support and the probabilities."""
    model: str | None
    eqtls: tuple[Indices, Indices] = (NONE, NONE)
    """Genes and their variants."""
    factors: Floats | None = None
    hotspots: Indices = field(default_factory=lambda: NONE)
    """The variants that are in every equation."""
    probabilities: tuple[Any, Any, Floats] | None = None
    """Each likely arrow's source, target and probability."""
    noisy_share: float | None = None
    notes: list[str] = field(default_factory=list)
    ranked: int = 0
    """How many genes entered by their ranks."""
