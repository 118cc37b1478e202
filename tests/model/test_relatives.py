"""Relatives, repeated genotypes and ancestry are noticed with no option given, and every analysis allows for them."""

import itertools

import numpy as np
import pandas as pd
import pytest

import locusnet as ln
from locusnet.model.decide import null_model
from locusnet.runtime import Job
from reference import real
from reference.studies import linked_genotypes, pairs_of

pytestmark = pytest.mark.filterwarnings("ignore:.*sex chromosome")
with_and_without_map = pytest.mark.parametrize("left_out", [(), ("variants", "genes")], ids=["map", "no map"])


def false_pairs(study, max_p=1e-5, **options):
    """Over the number that chance gives."""
    scan = ln.scan_eqtls(study, max_p, permutations=0, **options)
    return len(scan.pairs) / (scan.tests * max_p)


@with_and_without_map
def test_sibs_have_no_false_eqtls(real_data, left_out):
    study = ln.Study(**real.without(real.sibs(real_data)[0], *left_out))
    scan = ln.scan_eqtls(study, permutations=200)
    assert len(scan.pairs) <= 3 * scan.tests * 1e-5
    assert (scan.genes["q"] < 0.05).sum() <= 1
    assert ln.fit_eqtls(study).effects["gene"].nunique() < 0.03 * len(study.genes)
    assert false_pairs(study, preset="plain") > 20
    assert any("groups of close relatives" in note for note in scan.notes)


@with_and_without_map
def test_planted_eqtls_among_sibs_are_found_more_often_than_within_families(real_data, left_out):
    tables, family = real.sibs(real_data, genes=100)
    autosomal = tables["variants"].query("chr != 'X'")
    causes = np.random.default_rng(0).choice(autosomal.index, 100)
    calls = tables["genotypes"][causes].set_axis(tables["expression"].columns, axis=1)
    tables["expression"] += 0.25 * ((calls - calls.mean()) / calls.std()).fillna(0)
    tables = real.without(tables | {"genes": real.placed_at(autosomal, causes, calls.columns)}, *left_out)
    truth = set(zip(calls.columns, causes, strict=True))
    pairs = ln.scan_eqtls(ln.Study(**tables), permutations=0).pairs
    within = ln.scan_eqtls(ln.Study(**tables, covariates=family.map("f{}".format)), permutations=0, preset="plain")
    assert len(truth & pairs_of(pairs)) >= max(45, 1.5 * len(truth & pairs_of(within.pairs)))


def test_sibs_have_no_false_eqtls_or_hotspots_in_a_network(real_data):
    study = ln.Study(**real.sibs(real_data, 0, 32, 12, 100)[0])
    network = ln.learn_network(study)
    assert (len(network.eqtls) <= 1, network.hotspots, len(network.edges) <= 2) == (True, (), True)
    assert len(ln.learn_network(study, skip="kinship").eqtls) > 10


def test_sibs_have_no_false_eqtls_in_the_posterior_or_mssl(real_data):
    study = ln.Study(**real.sibs(real_data, 1, 32, 12, 32)[0])
    posteriors = [ln.sample_posterior(study, chains=2, draws=300, skip=skip) for skip in ((), "kinship")]
    assert posteriors[0].groups["selected"].sum() <= 1 < posteriors[1].groups["selected"].sum()
    assert len(ln.fit_mssl(study).eqtls) <= 1


def test_edge_tests_hold_their_level_among_sibs(real_data):
    """With what families share made larger, so that a hundred tests tell the sizes apart."""
    tables, family = real.sibs(real_data, 0, 24, 8, 15)
    tables["expression"] += np.random.default_rng(0).normal(size=(24, 15))[family]
    study = ln.Study(**tables).subset(variants=tables["variants"].index[::3])

    def size(**options):
        pairs = itertools.combinations(study.genes.index, 2)
        tests = (ln.edge_test(study, pair, nodes=pair, directed=False, instruments=None, **options) for pair in pairs)
        return np.mean([test.p < 0.05 for test in tests])

    assert size() < 0.12 < size(skip="kinship")


def test_sibs_give_genes_no_false_instruments(real_data):
    tables, _ = real.sibs(real_data, 0, 32, 12, 60)
    values = tables["expression"]
    study = ln.Study(**tables | {"expression": values.iloc[:, 1:], "traits": values.iloc[:, 0].rename("trait")})
    default, unrelated = (ln.select_genes(study, "trait", skip=skip).genes["p"].count() for skip in ((), "kinship"))
    assert default <= 4 < unrelated


def test_a_comparison_between_sibships_takes_a_kinship(real_data):
    tables, family = real.sibs(real_data, 0, 32, 12, 30)
    rng = np.random.default_rng(0)
    values = tables["expression"] + 2 * rng.normal(size=(32, 30))[family]
    study = ln.Study(expression=values, traits=(family % 2).rename("group"))
    kinship = pd.DataFrame(np.equal.outer(*[family.to_numpy()] * 2) + np.eye(384), family.index, family.index) / 2
    related, unrelated = (ln.compare_networks(study, "group", kinship=given).edges for given in (kinship, None))
    assert (related["q"] < 0.05).sum() <= 1 < (unrelated["q"] < 0.05).sum()


@pytest.mark.parametrize("design", ["pooled", "admixed", "inbred lines", "replicates"])
def test_structured_samples_have_no_false_eqtls(design):
    study = real.structured(np.random.default_rng(0), design, 100)
    assert false_pairs(study, 1e-4) < 3 < 20 < false_pairs(study, 1e-4, preset="plain")
    model = ln.fit_eqtls(study)
    assert model.effects["gene"].nunique() <= 3
    assert model.genes["cv_r2"].mean() < 0.02


@pytest.mark.parametrize(("families", "size", "markers"), [(40, 5, 1500), (10, 20, 500)])
def test_lines_from_few_founders_are_not_taken_for_one_region(families, size, markers):
    for seed in range(4):
        calls, _ = real.inbred_families(np.random.default_rng(seed), families, size, markers)
        assert null_model(ln.Study(genotypes=calls), Job(1)).kinship is not None


def test_replicates_do_not_flatter_a_trait_model():
    rng = np.random.default_rng(0)
    calls, line = real.replicates(rng)
    traits = real.named(rng.normal(size=(70, 2))[line] + rng.normal(0, 0.5, (210, 2)), calls.index, "t")
    study = ln.Study(genotypes=calls, traits=traits)
    results = (ln.cross_validate_traits(study, methods="gblup", repeats=1, skip=skip) for skip in ((), "kinship"))
    assert max(result.scores["r"].mean() for result in results) < 0.3


@pytest.mark.parametrize("kinship", [None, "genotypes"])
@with_and_without_map
def test_the_strong_pairs_of_a_cross_remain(real_data, left_out, kinship):
    study = ln.Study(**real.without(real.cross(real_data), *left_out))
    plain = pairs_of(ln.scan_eqtls(study, 1e-10, preset="plain").pairs)
    assert len(plain & pairs_of(ln.scan_eqtls(study, 1e-10, kinship=kinship).pairs)) >= 0.95 * len(plain) > 5000


@pytest.mark.parametrize(("markers", "rho"), [(3, 0), (12, 0), (45, 0.5), (200, 0.9), (3000, 0.99)])
def test_unrelated_samples_get_no_kinship_however_few_or_linked_the_markers(markers, rho):
    for seed in range(5):
        null = null_model(ln.Study(genotypes=linked_genotypes(np.random.default_rng(seed), 150, markers, rho)), Job(1))
        assert (null.kinship, null.fixed, null.notes) == (None, None, ())


@with_and_without_map
def test_one_cross_needs_no_kinship(real_data, left_out):
    null = null_model(ln.Study(**real.without(real.cross(real_data), *left_out)), Job(1))
    assert (null.kinship, null.fixed) == (None, None)


def test_one_repeated_sample_is_noticed():
    calls = np.random.default_rng(0).binomial(2, 0.3, (100, 1000))
    calls[7] = calls[3]
    null = null_model(ln.Study(genotypes=calls), Job(1))
    assert np.flatnonzero(np.bincount(null.families)[null.families] > 1).tolist() == [3, 7]
    assert "repeated in 1 sample" in null.notes[0]


def test_a_covariate_that_holds_the_ancestry_leaves_none_to_find():
    calls, share = real.populations(np.random.default_rng(0))
    study = ln.Study(genotypes=calls, covariates=pd.Series(share, calls.index, name="population"))
    assert null_model(study, Job(1)).notes == ()


@with_and_without_map
def test_order_units_alleles_and_threads_change_nothing(real_data, left_out):
    tables, rng = real.without(real.sibs(real_data, 0, 25, 6, 30)[0], *left_out), np.random.default_rng(0)
    tables["expression"] += 0.7 * tables["genotypes"].iloc[:, :900:30].fillna(1).to_numpy()
    other = tables | {
        "genotypes": (2 - tables["genotypes"])
        .sample(frac=1, random_state=rng)
        .sample(frac=1, axis=1, random_state=rng),
        "expression": (3 - 1000 * tables["expression"]).sample(frac=1, axis=1, random_state=rng),
    }
    for analysis, table, column in [
        (ln.scan_eqtls, "pairs", "effect"),
        (ln.fit_eqtls, "effects", "effect"),
        (ln.learn_network, "eqtls", "effect"),
    ]:
        ours, theirs = (
            getattr(analysis(ln.Study(**given), threads=threads), table).set_index(["gene", "variant"])[column]
            for given, threads in ((tables, 1), (other, 2))
        )
        assert len(ours) > 5
        pd.testing.assert_series_equal(ours.sort_index(), theirs.sort_index() / 1000, rtol=1e-5)
