"""Fine-mapping of eQTLs, colocalisation, and causal genes from GWAS summary statistics."""

from locusnet.finemap.causal import CausalGenes
from locusnet.finemap.colocalisation import Colocalisation, colocalise
from locusnet.finemap.fit import FineMap, fine_map
from locusnet.io.gwas import read_gwas

__all__ = ["CausalGenes", "Colocalisation", "FineMap", "colocalise", "fine_map", "read_gwas"]
