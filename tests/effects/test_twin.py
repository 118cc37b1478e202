"""select_genes, the library's fit_ivgc and the plain twin give one answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from locusnet import _core
from locusnet.simulate import confounded_trait, pathway_trait, polygenic_trait, structured_trait
from reference import instrumental

TESTS = ["p", "q", "iv_effect", "iv_low", "iv_high"]


def linked_trait(seed):
    switches = np.random.default_rng(seed).random((2, 300, 150)) < np.r_[0.5, np.full(149, 0.08)]
    calls = pd.DataFrame((switches.cumsum(axis=2) % 2).sum(axis=0)).rename(columns="snp{:03}".format)
    return polygenic_trait(calls.rename(index="mouse{:03}".format), loci=4, causal=2, confounded=True, seed=seed)


DESIGNS = {
    "confounded": lambda seed: confounded_trait(300, 30, 150, causal=3, seed=seed),
    "pathways": lambda seed: pathway_trait(250, 30, 50, seed=seed),
    "populations": lambda seed: structured_trait(200, 30, 300, causal=2, seed=seed),
    "linked": linked_trait,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", DESIGNS)
def test_python_the_library_and_the_twin_agree(design, seed):
    truth = DESIGNS[design](seed)
    calls, expression, trait = truth.study.dosages(), truth.study.expression, truth.study.trait("trait")
    covariates = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(calls), seed)), calls.index)
    study = ln.Study(genotypes=calls, expression=expression, traits=trait, covariates=covariates if seed else None)
    graph = truth.edges.assign(sign=1) if design == "pathways" else None
    pairs = [] if graph is None else graph[["source", "target"]].map(expression.columns.get_loc).to_numpy()
    folds = np.arange(len(calls)) % 5

    genes = ln.select_genes(study, "trait", graph=graph, folds=pd.Series(folds, calls.index), skip="all").genes
    links = [(first, second, 1, 1) for first, second in pairs]
    library = pd.DataFrame(_core.fit_ivgc(calls, expression, trait, covariates, links, folds))
    twin = instrumental.select_genes(calls, expression, trait, covariates, pairs)

    for columns in ([*TESTS, "effect", "penalised_effect"], ["selected"]):
        assert_allclose(library[columns].astype(float), genes[columns].astype(float), rtol=1e-8, atol=1e-300)
    assert_allclose(twin[TESTS], genes[TESTS], rtol=1e-8)
    assert twin["group"].tolist() == library["label"].tolist()
    assert genes["selected"].tolist() == (genes["q"] < 0.05).tolist()


def test_the_library_counts_identical_variants_once_as_python_does():
    study = confounded_trait(300, 30, 100, causal=3, eqtl_size=(0.3, 0.6)).study
    calls = pd.concat([study.dosages().add_prefix(prefix) for prefix in "abcde"], axis=1)
    genes = ln.select_genes(ln.Study(genotypes=calls, expression=study.expression, traits=study.traits), "trait").genes
    library = _core.fit_ivgc(calls, study.expression, study.trait("trait"), np.empty((300, 0)), [], np.arange(300) % 5)
    assert_allclose(pd.DataFrame(library)[TESTS], genes[TESTS], rtol=1e-8)
