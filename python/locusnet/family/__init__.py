"""Undirected graphs and heritabilities, for related samples and for binary and continuous traits together."""

from locusnet.family.heritability import HeritabilityTable, heritability
from locusnet.family.model import graphical_model
from locusnet.family.result import GraphicalModel

__all__ = ["GraphicalModel", "HeritabilityTable", "graphical_model", "heritability"]
