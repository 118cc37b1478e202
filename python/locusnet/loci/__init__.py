"""From a trait to its loci, and from a locus to the gene that carries its effect."""

from locusnet.loci.mediation import mediate
from locusnet.loci.result import Mediation, TraitScan
from locusnet.loci.scan import scan_traits, trait_loci

__all__ = ["Mediation", "TraitScan", "mediate", "scan_traits", "trait_loci"]
