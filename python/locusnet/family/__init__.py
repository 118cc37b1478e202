"""Undirected graphs and heritabilities, for related samples and for binary and continuous traits together."""

from locusnet.family.fit import graphical_model
from locusnet.family.heritabilities import heritability
from locusnet.family.result import GraphicalModel, HeritabilityTable

__all__ = ["GraphicalModel", "HeritabilityTable", "graphical_model", "heritability"]
