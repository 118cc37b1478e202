"""Undirected graphs and heritabilities, for related samples and for binary and continuous traits together."""

from locusnet.family.model import graphical_model
from locusnet.family.result import GraphicalModel
from locusnet.family.shares import HeritabilityTable, heritability

__all__ = ["GraphicalModel", "HeritabilityTable", "graphical_model", "heritability"]
