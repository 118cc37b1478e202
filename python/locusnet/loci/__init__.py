"""From a trait to its loci, and from a locus to the gene that carries its effect."""

from locusnet.loci.mediation import mediate
from locusnet.loci.regulators import hotspot_regulators
from locusnet.loci.result import HotspotRegulators, Mediation, RegulatorSearch, TraitScan
from locusnet.loci.scan import scan_traits, trait_loci

__all__ = [
    "HotspotRegulators",
    "Mediation",
    "RegulatorSearch",
    "TraitScan",
    "hotspot_regulators",
    "mediate",
    "scan_traits",
    "trait_loci",
]
