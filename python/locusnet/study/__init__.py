"""The Study, how it is read from files, and how it is prepared for analysis."""

from locusnet.io.log import Step
from locusnet.study.check import StudyCheck, check_study
from locusnet.study.components import principal_components
from locusnet.study.counts import normalise_counts
from locusnet.study.expression import choose_genes, inverse_normal
from locusnet.study.genomic_kinship import kinship_from_genotypes
from locusnet.study.given_kinship import read_kinship
from locusnet.study.graphs import GraphMatch, match_graph
from locusnet.study.kinship import Kinship
from locusnet.study.pca import Components
from locusnet.study.pedigree import kinship_from_pedigree
from locusnet.study.preparation import prepare
from locusnet.study.read import read_study
from locusnet.study.records import Records
from locusnet.study.redundancy import group_identical, prune_ld
from locusnet.study.study import Study
from locusnet.study.swaps import find_swaps
from locusnet.study.variants import add_genotype_pcs, filter_variants, variant_statistics

__all__ = [
    "Components",
    "GraphMatch",
    "Kinship",
    "Records",
    "Step",
    "Study",
    "StudyCheck",
    "add_genotype_pcs",
    "check_study",
    "choose_genes",
    "filter_variants",
    "find_swaps",
    "group_identical",
    "inverse_normal",
    "kinship_from_genotypes",
    "kinship_from_pedigree",
    "match_graph",
    "normalise_counts",
    "prepare",
    "principal_components",
    "prune_ld",
    "read_kinship",
    "read_study",
    "variant_statistics",
]
