"""Which genes change a trait."""

from locusnet.effects.result import GeneEffects
from locusnet.effects.select import select_genes
from locusnet.effects.varying import VaryingEffects

__all__ = ["GeneEffects", "VaryingEffects", "select_genes"]
