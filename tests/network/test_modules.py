"""A regulator's likely targets, and modules."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import locusnet as ln
from locusnet import _core
from locusnet.errors import DataWarning, InputError
from locusnet.statistics import normal_scores


@pytest.fixture(scope="module")
def study():
    """Genes 0 and 20 have 14 and 9 targets. A variant moves the first, which moves the trait."""
    rng = np.random.default_rng(0)
    calls, genes, age = rng.binomial(2, 0.4, (200, 30)), rng.normal(size=(200, 50)), rng.normal(size=200)
    genes[:, 0] += calls[:, 7]
    genes[:, 1:15] += 0.7 * genes[:, [0]]
    genes[:, 21:30] -= 0.9 * genes[:, [20]]
    traits = pd.DataFrame({"weight": genes[:, 0] + rng.normal(size=200) + age, "noise": rng.normal(size=200)})
    genes = pd.DataFrame(genes + age[:, None]).add_prefix("g")
    return ln.Study(genotypes=calls, expression=genes, traits=traits, covariates=pd.DataFrame({"age": age}))


@pytest.fixture(scope="module")
def network(study):
    return ln.learn_network(study, hidden_factors=0, skip="all")


def adjusted(study, table):
    x = np.column_stack([np.ones(len(table)), study.covariates])
    return table - x @ np.linalg.lstsq(x, table, rcond=None)[0]


def test_targets_are_ranked_by_the_context_likelihood_of_relatedness(study, network):
    r = adjusted(study, normal_scores(study.expression)).corr()
    others = r.abs().mask(np.eye(50, dtype=bool))
    z = ((others - others.mean()) / others.std(ddof=0)).clip(lower=0) ** 2
    found = network.targets("g20")
    assert_allclose(found["score"], (z + z.T)["g20"][found.index], atol=1e-3)
    assert_allclose(found["r"], r["g20"][found.index], atol=1e-9)
    assert set(found.index[:9]) == {f"g{k}" for k in range(21, 30)}
    assert found["probability"][:9].median() > 0.8 > 0.1 > found["probability"][9:].mean()
    with pytest.raises(InputError, match="no gene named 'z'"):
        network.targets("z")


def test_modules_have_their_profiles_loci_and_traits(study, network):
    members = network.modules.reset_index().groupby("module")["gene"].agg(set)
    for found, span in zip(members, (range(15), range(20, 30)), strict=True):
        assert found >= {f"g{k}" for k in span}
        assert len(found) <= len(span) + 2
    modules = network.describe_modules()
    assert modules.summary["hub"].tolist() == ["g0", "g20"]
    assert modules.loci[["module", "variant"]].to_numpy().tolist() == [[1, study.variants.index[7]]]
    assert modules.traits.query("q < 0.01")[["module", "trait"]].to_numpy().tolist() == [[1, "weight"]]

    genes = adjusted(study, normal_scores(study.expression))[sorted(members[1])]
    assert modules.summary["explained"][1] == pytest.approx(np.linalg.eigvalsh(genes.corr())[-1] / len(members[1]))
    profile = modules.profiles["module1"]
    assert_allclose(modules.genes["membership"][genes.columns], genes.corrwith(profile))
    for table, other, tests in (
        (modules.traits, study.traits["weight"], 1),
        (modules.loci, study.dosages().iloc[:, 7], 30),
    ):
        r = profile.corr(adjusted(study, other))
        p = 2 * stats.t.sf(abs(r) * np.sqrt(197 / (1 - r**2)), 197) * tests
        assert_allclose(table[["r", "p"]].iloc[0], [r, p], rtol=1e-6)


def test_modules_do_not_depend_on_order_and_skip_genes_that_were_left_out(study, network):
    genes = study.expression.iloc[::-1, ::-1].assign(flat=1.0)
    with pytest.warns(DataWarning):
        again = ln.learn_network(
            ln.Study(genotypes=study.dosages(), expression=genes, covariates=study.covariates),
            hidden_factors=0,
            skip="all",
        )
    assert again.modules.loc[network.modules.index].equals(network.modules)
    assert again.modules["module"].isna()["flat"]
    assert again.describe_modules().traits.empty


def test_a_network_without_modules(tmp_path):
    study = ln.Study(expression=np.random.default_rng(0).normal(size=(50, 8)))
    modules = ln.learn_network(study, "pc").describe_modules()
    assert modules.summary.empty
    modules.save(tmp_path)
    assert modules.plot() is not None


def test_modularity_is_that_of_another_louvain():
    graph = nx.random_partition_graph([30, 20, 20, 10], 0.3, 0.02, seed=0)
    source, target = np.array(graph.edges).T
    found = _core.find_modules(source, target, np.ones(len(source)), 80)
    groups = [np.flatnonzero(found == label).tolist() for label in np.unique(found)]
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert nx.community.modularity(graph, groups) > theirs - 0.02
