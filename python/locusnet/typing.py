"""Names for the kinds of value that the calls take, for editors and type checkers."""

from locusnet._types import Client, Floats, Indices, Labels, Mask, PathLike, PedigreeLike, TableLike, Tiers
from locusnet.eqtl.model import EqtlsLike
from locusnet.finemap.panel import GwasLike, PanelLike
from locusnet.finemap.select import TissuesLike
from locusnet.io.graphs import GraphLike
from locusnet.study.kinship import KinshipLike
from locusnet.study.study import GenotypesLike

__all__ = [
    "Client",
    "EqtlsLike",
    "Floats",
    "GenotypesLike",
    "GraphLike",
    "GwasLike",
    "Indices",
    "KinshipLike",
    "Labels",
    "Mask",
    "PanelLike",
    "PathLike",
    "PedigreeLike",
    "TableLike",
    "Tiers",
    "TissuesLike",
]
