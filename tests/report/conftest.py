from types import SimpleNamespace

import pandas as pd
import pytest

import locusnet as ln
from locusnet.simulate.demo import demo_study

NAMES = [
    "<script>",
    "</script><!--",
    '"><img src=//x>',
    "</svg></noscript><b>",
    "__proto__",
    "constructor",
    "a\u2028b",
    "#a .b[c='d']",
    r"$\oops$",
    "{{ 1 }}",
    "基因",
    "17",
    "a|b",
]
TRAIT = "<b>$y$"


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """The main job's report: awkward names, a sample that lacks expression, and samples as a covariate's levels."""
    source = demo_study(200, seed=1).study
    linked = ln.learn_network(source).edges[["source", "target"]].stack().unique()[: len(NAMES)]
    study = ln.Study(
        genotypes=source.dosages(),
        expression=source.expression.rename(columns=dict(zip(linked, NAMES, strict=True))).iloc[1:],
        traits=source.traits.set_axis([TRAIT], axis=1),
        covariates=pd.DataFrame({"sire": ["sample001", "sample002"] * 100}, source.samples),
        variants=source.variants,
        genes=source.genes.rename(dict(zip(linked, NAMES, strict=True))),
    )
    results = ln.scan_eqtls(study, permutations=0), ln.learn_network(study), ln.select_genes(study, TRAIT)
    path = tmp_path_factory.mktemp("awkward") / "report.html"
    ln.write_report(path, study, *results)
    network, effects = results[1:]
    return SimpleNamespace(
        study=study, results=results, network=network, effects=effects, path=path, names=NAMES, trait=TRAIT
    )


@pytest.fixture(scope="session")
def everything(tmp_path_factory):
    """One report of every other kind of result, on five genes."""
    truth = demo_study(120, seed=1)
    source, hub = truth.study, truth.edges["source"].mode()[0]
    genes = [hub, *truth.edges["target"][truth.edges["source"] == hub][:4]]
    sires = pd.Series(["sample001", "sample002"] * 60, source.samples, name="sire")
    study = ln.Study(
        genotypes=source.dosages(truth.eqtls["variant"].unique()),
        expression=source.expression[genes],
        traits=source.traits.assign(weight=source.expression[hub] + source.traits["insulin"]),
    )
    kinship = ln.kinship_from_genotypes(study)
    with pytest.warns(ln.ConvergenceWarning):
        posterior = ln.sample_posterior(study, chains=2, draws=4, burn_in=0)
    results = [
        ln.fit_eqtls(study),
        mapped := ln.scan_traits(study, max_p=1, permutations=100),
        ln.mediate(study, "weight", mapped.traits["variant"]["weight"]),
        ln.compare_networks(study, sires),
        ln.learn_network(study).describe_modules(),
        posterior,
        ln.fit_mssl(study),
        ln.fit_dag(study),
        ln.edge_test(study, [(genes[0], genes[1])]),
        kinship,
        ln.heritability(study, kinship),
        ln.graphical_model(study),
        ln.trait_network(study),
        ln.cross_validate_traits(study, methods=["gblup"], folds=3, repeats=1),
    ]
    path = tmp_path_factory.mktemp("everything") / "report.html"
    ln.write_report(path, study, *results)
    return SimpleNamespace(study=study, results=results, path=path)
