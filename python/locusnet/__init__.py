"""eQTLs, directed gene networks and causal genes from genotypes, expression and traits."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from locusnet._version import __version__

if TYPE_CHECKING:
    from locusnet import metrics, simulate
    from locusnet.dag import DagFit, DagTest, edge_test, fit_dag, path_test
    from locusnet.effects import GeneEffects, VaryingEffects, select_genes
    from locusnet.eqtl import EqtlModel, EqtlScan, fit_eqtls, load_eqtl_model, scan_eqtls
    from locusnet.errors import ConvergenceWarning, DataWarning, InputError
    from locusnet.family import GraphicalModel, HeritabilityTable, graphical_model, heritability
    from locusnet.finemap import CausalGenes, Colocalisation, FineMap, colocalise, fine_map, read_gwas
    from locusnet.loci import HotspotRegulators, Mediation, TraitScan, hotspot_regulators, mediate, scan_traits
    from locusnet.mssl import MsslFit, fit_mssl
    from locusnet.network import Modules, Network, NetworkComparison, compare_networks, learn_network
    from locusnet.posterior import Posterior, sample_posterior
    from locusnet.report import write_report
    from locusnet.runtime import on_progress, simd_level
    from locusnet.study import (
        Kinship,
        Study,
        check_study,
        kinship_from_genotypes,
        kinship_from_pedigree,
        prepare,
        read_kinship,
        read_study,
    )
    from locusnet.traits import (
        BreedingValues,
        TraitModel,
        TraitNetwork,
        TraitValidation,
        cross_validate_traits,
        fit_traits,
        load_trait_model,
        trait_network,
    )
else:
    # Names are imported when first used: pandas and SciPy take a second, which `locusnet --help` must not wait for.
    _HOMES = (
        "errors",
        "runtime",
        "study",
        "eqtl",
        "finemap",
        "loci",
        "network",
        "effects",
        "dag",
        "family",
        "posterior",
        "mssl",
        "traits",
        "report",
    )

    def __getattr__(name):
        if name.isidentifier() and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        for home in _HOMES if name in __all__ else ():
            if name in vars(module := import_module(f"{__name__}.{home}")):
                return globals().setdefault(name, vars(module)[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "BreedingValues",
    "CausalGenes",
    "Colocalisation",
    "ConvergenceWarning",
    "DagFit",
    "DagTest",
    "DataWarning",
    "EqtlModel",
    "EqtlScan",
    "FineMap",
    "GeneEffects",
    "GraphicalModel",
    "HeritabilityTable",
    "HotspotRegulators",
    "InputError",
    "Kinship",
    "Mediation",
    "Modules",
    "MsslFit",
    "Network",
    "NetworkComparison",
    "Posterior",
    "Study",
    "TraitModel",
    "TraitNetwork",
    "TraitScan",
    "TraitValidation",
    "VaryingEffects",
    "__version__",
    "check_study",
    "colocalise",
    "compare_networks",
    "cross_validate_traits",
    "edge_test",
    "fine_map",
    "fit_dag",
    "fit_eqtls",
    "fit_mssl",
    "fit_traits",
    "graphical_model",
    "heritability",
    "hotspot_regulators",
    "kinship_from_genotypes",
    "kinship_from_pedigree",
    "learn_network",
    "load_eqtl_model",
    "load_trait_model",
    "mediate",
    "metrics",
    "on_progress",
    "path_test",
    "prepare",
    "read_gwas",
    "read_kinship",
    "read_study",
    "sample_posterior",
    "scan_eqtls",
    "scan_traits",
    "select_genes",
    "simd_level",
    "simulate",
    "trait_network",
    "write_report",
]
