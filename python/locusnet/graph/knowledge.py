"""Required edges, forbidden edges and tiers: checked by name, then put in the kernels' numbering."""

import graphlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from pandas.api.types import is_list_like

from locusnet import _core
from locusnet._types import Tiers
from locusnet.arguments import require_names, require_unique
from locusnet.errors import InputError, examples
from locusnet.io.graphs import GraphLike, edges_of

Arrow = tuple[str, str]


@dataclass(frozen=True)
class Knowledge:
    required: frozenset[Arrow] = frozenset()
    forbidden: frozenset[Arrow] = frozenset()
    tiers: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, genes: pd.Index, required: GraphLike | None, forbidden: GraphLike | None, tiers: Tiers | None
    ) -> "Knowledge":
        known = cls(
            _arrows(required, "required", genes),
            _arrows(forbidden, "forbidden", genes),
            tier_levels(tiers, genes, "gene"),
        )
        for source, target in sorted(known.required):
            if (source, target) in known.forbidden:
                raise InputError(f"The edge {source} -> {target} is both required and forbidden. Drop one.")
            if not known.allows(source, target):
                raise InputError(f"The required edge {source} -> {target} points to an earlier tier. Drop one.")
        require_acyclic(sorted(known.required), "The required edges")
        return known

    def allows(self, source: str, target: str) -> bool:
        backwards = self.tiers.get(source, -math.inf) > self.tiers.get(target, math.inf)
        return not backwards and (source, target) not in self.forbidden

    def require_usable(self, genes: pd.DataFrame) -> None:
        named = sorted({gene for arrow in self.required for gene in arrow})
        if unusable := [f"{gene} ({genes['status'][gene]})" for gene in named if genes["status"][gene] != "ok"]:
            raise InputError(f"Required edges name genes that cannot be analysed: {examples(unusable)}.")

    def numbered(self, genes: pd.Index) -> _core.Constraints:
        """For the kernel that sees these genes, in this order."""
        index_of = {gene: i for i, gene in enumerate(genes)} if self.required or self.forbidden else {}
        required, forbidden = (
            [(index_of[a], index_of[b]) for a, b in arrows if a in index_of and b in index_of]
            for arrows in (self.required, self.forbidden)
        )
        return _core.Constraints(
            required, forbidden, [self.tiers.get(gene, -1) for gene in genes] if self.tiers else []
        )


def require_acyclic(arrows: Iterable[Arrow], what: str) -> None:
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source, target in arrows:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except graphlib.CycleError as cycle:
        raise InputError(f"{what} form a cycle: {' -> '.join(map(str, cycle.args[1]))}. Drop one.") from None


def tier_levels(tiers: Tiers | None, names: pd.Index, noun: str) -> dict[str, int]:
    """The number of each listed name's tier. `noun` says what the names are."""
    listed = []
    for level, tier in enumerate(() if tiers is None else tiers if is_list_like(tiers) else [tiers]):
        if not is_list_like(tier):
            raise InputError(f"tiers holds {tier!r} alone. Give a list of lists of {noun}s, earliest first.")
        listed += [(str(name), level) for name in tier]
    if listed:
        require_names([name for name, _ in listed], names, noun)
        require_unique(pd.Index([name for name, _ in listed]), noun, "tiers")
    return dict(listed)


def _arrows(graph: GraphLike | None, name: str, genes: pd.Index) -> frozenset[Arrow]:
    if graph is None:
        return frozenset()
    edges = edges_of(graph, name)
    require_names(pd.concat([edges["source"], edges["target"]]).unique(), genes, "gene")
    both = edges[~edges["directed"].astype(bool)]
    if name == "required" and len(both):
        shown = examples(both["source"] + " - " + both["target"])
        raise InputError(f"Required edges need a direction, but {shown} have none. Head the columns source and target.")
    arrows = zip(edges["source"], edges["target"], strict=True)
    return frozenset([*arrows, *zip(both["target"], both["source"], strict=True)])
