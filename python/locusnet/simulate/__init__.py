"""Studies with a known truth, for learning the package and for checking a method before trusting it."""

from locusnet.simulate.crosses import nonlinear_cross
from locusnet.simulate.dags import planted_dag
from locusnet.simulate.demo import demo_study
from locusnet.simulate.effects import confounded_trait, pathway_trait, polygenic_trait, structured_trait, varying_trait
from locusnet.simulate.families import (
    FamilySimulation,
    blood_pressure,
    family_network,
    family_traits,
    inherited_genotypes,
    pedigree,
)
from locusnet.simulate.genome import genome_study
from locusnet.simulate.gwas import GwasSimulation, gwas_loci
from locusnet.simulate.networks import adjusted_network, gaussian_network, linked_eqtls, propagating_network
from locusnet.simulate.posterior import banded_network, hotspot_eqtls, scattered_eqtls
from locusnet.simulate.simulation import Simulation
from locusnet.simulate.traits import connected_traits

__all__ = [
    "FamilySimulation",
    "GwasSimulation",
    "Simulation",
    "adjusted_network",
    "banded_network",
    "blood_pressure",
    "confounded_trait",
    "connected_traits",
    "demo_study",
    "family_network",
    "family_traits",
    "gaussian_network",
    "genome_study",
    "gwas_loci",
    "hotspot_eqtls",
    "inherited_genotypes",
    "linked_eqtls",
    "nonlinear_cross",
    "pathway_trait",
    "pedigree",
    "planted_dag",
    "polygenic_trait",
    "propagating_network",
    "scattered_eqtls",
    "structured_trait",
    "varying_trait",
]
