"""Edge probabilities, measurement error, and which edges earn an arrow."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import locusnet as ln
from locusnet import _core
from locusnet.errors import InputError
from locusnet.metrics import score_graph
from locusnet.runtime import random_stream
from locusnet.simulate import nonlinear_cross, propagating_network
from reference import graphs, real


def is_true(rows, truth):
    arrows = graphs.arrows(truth)
    return np.array([pair in arrows for pair in zip(rows["source"], rows["target"], strict=True)], dtype=bool)


def families(error, *, seed=0, placed=False, sibling_edge=0.0, own_eqtls=False):
    """25 regulators with an eQTL and two targets at r = 0.8. Each gene has its own chromosome and variant."""
    rng, n = np.random.default_rng(seed), 360
    names = [f"{kind}{k}" for kind in "rab" for k in range(25)]
    calls = rng.binomial(2, 0.5, (n, 75))
    genetic = 0.28 * (own_eqtls | (np.arange(75) < 25))
    inputs = np.sqrt(1 - genetic) * rng.normal(size=(n, 75)) + np.sqrt(2 * genetic) * (calls - 1)
    true = inputs[:, :25]
    first = 0.8 * true + 0.6 * inputs[:, 25:50]
    second = 0.8 * true + 0.6 * inputs[:, 50:] + sibling_edge * first
    measured = np.sqrt(1 - error) * true + np.sqrt(error) * rng.normal(size=true.shape)
    variants = pd.DataFrame({"chr": np.arange(101, 176).astype(str), "position": 5000}, [f"v{name}" for name in names])
    places = {"variants": variants, "genes": variants.set_axis(names).rename(columns={"position": "start"})}
    study = ln.Study(
        genotypes=pd.DataFrame(calls, columns=variants.index),
        expression=pd.DataFrame(np.hstack([measured, first, second]), columns=names),
        **(places if placed else {}),
    )
    return study, graphs.edge_frame([(f"r{k}", f"{kind}{k}") for kind in "ab" for k in range(25)]).assign(directed=True)


def test_a_noisy_regulator_does_not_join_its_targets():
    scores = pd.DataFrame(
        vars(score_graph(ln.learn_network(study), edges)) for study, edges in (families(0.2, seed=s) for s in range(3))
    ).mean()
    assert scores["false_share"] < 0.1
    assert scores["tpr"] > 0.92
    study, edges = families(0.2)
    assert score_graph(ln.learn_network(study, probabilities=False), edges).false_share > 0.25  # It is not trivial.


def test_a_true_edge_between_targets_stays_where_error_cannot_explain_it():
    study, edges = families(0, sibling_edge=0.4, own_eqtls=True)
    network = ln.learn_network(study)
    assert score_graph(network, edges).tpr > 0.95
    assert len(graphs.arrows(network) & {(f"a{k}", f"b{k}") for k in range(25)}) >= 20
    assert network.noisy_share < 0.2


def test_in_noisy_data_only_an_own_locus_directs_an_edge():
    study, edges = families(0.4)
    network = ln.learn_network(study)
    assert not network.edges["directed"].any()
    assert network.noisy_share > 0.6
    assert any("positions of genes and variants" in note for note in network.notes)

    network = ln.learn_network(families(0.4, placed=True)[0])
    arrows = network.edges[network.edges["directed"]]
    assert set(arrows["reason"]) == {"own locus"}
    assert len(arrows) >= 25
    assert is_true(arrows, edges).mean() > 0.9


def test_noise_draws_no_arrows_into_the_noisy_genes():
    counts = {True: np.zeros(2), False: np.zeros(2)}
    for seed in range(3):
        study = propagating_network(500, seed=seed).study
        genes, noisy = study.expression, study.genes.index[::2]
        noise = np.random.default_rng(seed).normal(size=genes.shape) * genes.std().to_numpy()
        study = ln.Study(genotypes=study.dosages(), expression=genes + 0.7 * noise * genes.columns.isin(noisy))
        for probabilities, own in counts.items():
            edges = ln.learn_network(study, probabilities=probabilities).edges.query("directed")
            wrong = edges[~is_true(edges, propagating_network(500, seed=seed))]
            own += len(edges), (wrong["target"].isin(noisy) & ~wrong["source"].isin(noisy)).sum()
    assert counts[True][1] <= max(counts[False][1] / 2, 2)


@pytest.fixture(scope="module")
def cross():
    truth = nonlinear_cross(genes=150)
    return truth, ln.learn_network(truth.study)


def test_probabilities_rank_the_arrows_of_a_nonlinear_cross(cross):
    truth, network = cross
    arrows = network.probabilities
    true, sure = is_true(arrows, truth), arrows["probability"] > 0.9
    assert average_precision_score(true, arrows["probability"]) * true.sum() / len(truth.edges) > 0.45
    assert sure.sum() > 60
    assert true[sure].mean() > 0.85
    assert true[arrows["probability"] < 0.1].mean() < 0.15
    assert score_graph(network, truth.edges).arrow_precision > 0.85


def test_a_variant_in_a_genes_product_is_credited_to_that_gene(cross):
    truth, network = cross
    coding = truth.edges[~truth.edges["source"].isin(truth.eqtls["gene"])]
    unplaced = ln.learn_network(ln.Study(genotypes=truth.study.dosages(), expression=truth.study.expression))
    found = [own.probabilities.merge(coding)["probability"].sum() for own in (network, unplaced)]
    assert found[0] > 1.25 * found[1]


def test_the_tables_agree(cross):
    network = cross[1]
    arrows, edges = network.probabilities, network.edges
    assert list(arrows.columns) == ["source", "target", "probability"]
    assert arrows["probability"].is_monotonic_decreasing
    assert arrows["probability"].between(0.01, 1).all()
    assert not arrows.duplicated(["source", "target"]).any()
    by_ends = arrows.set_index(["source", "target"])["probability"]
    forward, backward = (
        by_ends.reindex(pd.MultiIndex.from_frame(edges[ends]), fill_value=0).to_numpy()
        for ends in (["source", "target"], ["target", "source"])
    )
    np.testing.assert_allclose(edges["probability"], np.minimum(forward + backward, 1), atol=0.02)
    assert (edges["arrow_probability"] <= edges["probability"]).all()
    assert np.median(np.abs(edges["arrow_probability"] - forward)) < 0.001
    assert pickle.loads(pickle.dumps(network)).targets("gene001").equals(network.targets("gene001"))


def test_probabilities_are_calibrated_on_a_linear_design():
    tables = []
    for seed in range(4):
        truth = propagating_network(120, degree=3, seed=seed)
        arrows = ln.learn_network(truth.study).probabilities
        tables.append(arrows.assign(true=is_true(arrows, truth)))
    arrows = pd.concat(tables)
    means = arrows.groupby(pd.cut(arrows["probability"], [0, 0.1, 0.4, 0.8, 1]), observed=True)[
        ["probability", "true"]
    ].mean()
    assert (means["true"] - means["probability"]).between(-0.06, 0.25).all()  # Subsamples make them cautious.


def test_a_direction_that_does_not_survive_resampling_is_not_drawn():
    tables = []
    for seed in range(4):
        truth = propagating_network(100, degree=3, seed=seed)
        kept, searched = (ln.learn_network(truth.study, probabilities=flag).edges for flag in (True, False))
        searched = searched[searched["directed"]]
        unstable = graphs.skeleton(kept[kept["reason"] == "unstable"])
        dropped = [frozenset(pair) in unstable for pair in zip(searched["source"], searched["target"], strict=True)]
        tables.append(searched.assign(true=is_true(searched, truth), dropped=dropped))
    right = pd.concat(tables).groupby("dropped")["true"].mean()
    assert right[True] < right[False] - 0.03


def test_probable_edges_return_in_the_other_half_of_the_mice(real_data):
    study, tables = ln.Study(**real.cross(real_data)), []
    first = np.random.default_rng(0).permutation(len(study.samples)) % 2 == 0
    halves = [ln.learn_network(study.subset(samples=study.samples[own])).edges for own in (first, ~first)]
    for edges, other in (halves, halves[::-1]):
        pairs = map(frozenset, zip(edges["source"], edges["target"], strict=True))
        tables.append(edges.assign(returns=[pair in graphs.skeleton(other) for pair in pairs]))
    edges = pd.concat(tables)
    shares = edges.groupby(edges["probability"] > 0.9)["returns"].mean()
    assert shares[True] > max(shares[False] + 0.2, 0.55)


@pytest.mark.parametrize("options", [{"probabilities": False}, {"method": "pc"}], ids=str)
def test_other_networks_have_no_probabilities(options):
    network = ln.learn_network(propagating_network(100, 10, 10).study, **options)
    assert "probability" not in network.edges
    assert network.noisy_share is None
    with pytest.raises(InputError, match="has no probabilities"):
        _ = network.probabilities


def test_the_library_gives_the_same_network():
    study = propagating_network(200, 60, 80, hidden_factors=2, hotspot_share=1).study
    network = ln.learn_network(study, skip="all")
    genes, variants = (
        np.asfortranarray((table - table.mean()) / table.std(ddof=0), dtype=float)
        for table in (study.expression, study.dosages())
    )
    options = {"model": _core.JointModel.best, "factors": -1, "covariates": 0, "max_stored": -1, "hotspots": True}
    options |= {"cis": [], "cis_only": False, "cis_pairs": 0, "trans_pairs": 0, "nearest": [], "probabilities": True}
    options |= {"constraints": _core.Constraints([], [], []), "seed": int(random_stream(0).integers(2**63))}
    found = _core.joint_network(variants, genes, run=_core.Run(1, None), **options)
    ends = {end: study.genes.index[found.edges[end]] for end in ("source", "target")}
    assert graphs.marks(pd.DataFrame(ends | {"directed": found.edges["directed"]})) == graphs.marks(network)
    assert tuple(study.variants.index[found.hotspots]) == network.hotspots != ()
    np.testing.assert_allclose(np.sort(found.edge_probabilities[0]), np.sort(network.edges["probability"]), atol=1e-4)
