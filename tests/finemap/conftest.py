import pytest

import locusnet as ln
from reference import real
from reference.gwas import linked_people


@pytest.fixture(scope="package")
def people():
    return linked_people()


@pytest.fixture(scope="package")
def made(people):
    return ln.simulate.gwas_loci(people, 400, loci=60, variants=100, genes=3, panel=400, tissues=2)


@pytest.fixture(scope="package")
def trait(made):
    """A GWAS with many strong signals, and its causal genes."""
    return made.gwas(causal=0.25, size=12, direct=0.05)


@pytest.fixture(scope="package")
def found(made, trait):
    return ln.select_genes(made.study, trait[0], ld=made.ld)


@pytest.fixture(scope="package")
def europeans(real_data, tmp_path_factory):
    return ln.read_study(genotypes=real.plink(real_data / "human_ld_eur", tmp_path_factory.mktemp("ld")))
