"""What only large problems use: short lists in place of stored covariances, moves in batches, a given first stage."""

import graphlib

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.eqtl import pool
from locusnet.errors import InputError
from locusnet.metrics import score_graph
from locusnet.model import search
from locusnet.network import network_memory
from locusnet.simulate import adjusted_network, propagating_network


@pytest.fixture
def short_lists(monkeypatch):
    return lambda: monkeypatch.setattr(search, "most_stored", lambda samples: 0)


def eqtl_pairs(network):
    return set(zip(network.eqtls["gene"], network.eqtls["variant"], strict=True))


@pytest.mark.parametrize(
    "truth",
    [
        lambda: propagating_network(250, 200, 300, hidden_factors=2),
        lambda: propagating_network(400, 150, 150, degree=4, hubs=2, hotspot_share=0.5),
        lambda: adjusted_network(250, 200, 300, degree=2),
    ],
    ids=["factors", "hubs and a hotspot", "adjusted"],
)
def test_short_lists_find_what_stored_covariances_do(truth, short_lists):
    truth = truth()
    stored = ln.learn_network(truth.study)
    short_lists()
    listed = ln.learn_network(truth.study)
    assert (listed.model, listed.hidden_factors) == (stored.model, stored.hidden_factors)
    errors = [score_graph(network, truth.equivalence_class()).shd for network in (listed, stored)]
    assert errors[0] <= errors[1] + 0.04 * len(truth.edges)
    assert len(eqtl_pairs(listed) & eqtl_pairs(stored)) > 0.93 * len(stored.eqtls)


@pytest.mark.parametrize("stored", [True, False])
def test_batches_do_not_depend_on_threads_units_or_order(stored, short_lists):
    truth, rng = propagating_network(200, 520, 200, hidden_factors=1), np.random.default_rng(0)
    if not stored:
        short_lists()
    expected = ln.learn_network(truth.study, threads=1)
    assert_frame_equal(ln.learn_network(truth.study, threads=3).edges, expected.edges, check_exact=True)
    calls, expression = (
        table.iloc[:, rng.permutation(table.shape[1])] for table in (truth.study.dosages(), truth.study.expression)
    )
    changed = ln.Study(genotypes=2 - calls, expression=expression * rng.choice([1e8, -1e-8, -1], 520))
    ends = ["source", "target", "directed"]
    assert_frame_equal(ln.learn_network(changed).edges[ends], expected.edges[ends])
    assert score_graph(expected, truth.equivalence_class()).shd < 0.3 * len(truth.edges)


def test_constraints_hold_in_batches_and_short_lists(short_lists):
    truth = propagating_network(150, 520, 100, degree=3)
    arrows = list(zip(truth.edges["source"], truth.edges["target"], strict=True))
    required, forbidden = [arrow[::-1] for arrow in arrows[::3]], arrows[1::3]
    short_lists()
    edges = ln.learn_network(truth.study, "propagating", required=required, forbidden=forbidden).edges.query("directed")
    found = set(zip(edges["source"], edges["target"], strict=True))
    assert found >= set(required)
    assert not found & set(forbidden)
    graphlib.TopologicalSorter(edges.groupby("target")["source"].agg(list).to_dict()).prepare()


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr(pool, "variant_capacity", lambda genes: 60)
    return propagating_network(200, 20, 300)


def test_a_given_first_stage_is_not_fitted_again(crowded, monkeypatch):
    expected, model = ln.learn_network(crowded.study), ln.fit_eqtls(crowded.study)
    monkeypatch.delattr(pool, "fit_first_stage")
    found = ln.learn_network(crowded.study, eqtls=model)
    assert_frame_equal(found.edges, expected.edges)
    assert_frame_equal(found.eqtls, expected.eqtls)
    assert any("The search used the 60 of 300 variants that have the largest" in note for note in found.notes)

    chosen = crowded.study.subset(genes=crowded.study.genes.index[:12])
    from_table = ln.learn_network(chosen, eqtls=crowded.eqtls, hidden_factors=0, resamples=2)
    own = crowded.eqtls[crowded.eqtls["gene"].isin(chosen.genes.index)]
    assert len(eqtl_pairs(from_table) & set(zip(own["gene"], own["variant"], strict=True))) > len(own) / 2
    assert from_table.eqtls["variant"].isin(crowded.eqtls["variant"]).all()
    assert ln.learn_network(crowded.study, eqtls=crowded.eqtls[:0]).model is None


@pytest.mark.parametrize(
    ("eqtls", "method", "message"),
    [
        (pd.DataFrame({"gene": ["gene01"], "snp": ["a"]}), "auto", "the columns gene and variant"),
        (pd.DataFrame({"gene": ["gene01"], "variant": ["rs7"]}), "auto", "variants that the study lacks: 'rs7'"),
        (pd.DataFrame({"gene": ["ACTB"], "variant": ["rs7"]}), "auto", "none of the study's genes"),
        (pd.DataFrame({"gene": [], "variant": []}), "pc", "applies to the joint search"),
    ],
)
def test_a_first_stage_that_does_not_fit_is_refused(crowded, eqtls, method, message):
    with pytest.raises(InputError, match=message):
        ln.learn_network(crowded.study, method, eqtls=eqtls)


def test_memory_grows_linearly_with_the_genes():
    assert network_memory(500, 20_000, 1_000_000) < 2e9
    assert network_memory(500, 200_000, 1_000_000) <= 10 * network_memory(500, 20_000, 1_000_000)


def test_many_hotspots_do_not_crowd_weak_eqtls_out_of_the_short_lists(short_lists):
    rng, hotspots, genes = np.random.default_rng(0), 130, 240
    calls = rng.binomial(2, 0.4, (600, hotspots + genes))
    effects = np.vstack([0.29 * rng.normal(size=(hotspots, genes)), 0.35 * np.eye(genes)])
    study = ln.Study(genotypes=calls, expression=calls @ effects + rng.normal(size=(600, genes)))
    true = set(zip(study.genes.index, study.variants.index[hotspots:], strict=True))
    options = {"hidden_factors": 0, "probabilities": False, "skip": "all"}
    stored = ln.learn_network(study, "propagating", **options)
    short_lists()
    listed = ln.learn_network(study, "propagating", **options)
    assert len(listed.hotspots) > 100
    assert len(eqtl_pairs(listed) & true) > 0.95 * len(eqtl_pairs(stored) & true) > 100


def test_the_shorter_chains_of_many_genes_are_calibrated_on_any_threads():
    truth = propagating_network(150, 2001, 300)
    one, two = (ln.learn_network(truth.study, threads=threads).probabilities for threads in (1, 2))
    assert_frame_equal(one, two, check_exact=True)
    true = set(zip(truth.edges["source"], truth.edges["target"], strict=True))
    likely = one[one["probability"] > 0.9]
    assert len(likely) > 0.15 * len(true)
    assert np.mean([arrow in true for arrow in zip(likely["source"], likely["target"], strict=True)]) > 0.9
