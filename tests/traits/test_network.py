"""What trait_network finds, and what it must not depend on."""

import inspect

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.traits.options import METHODS, TraitOptions


def pairs(table, first="source", second="target"):
    return set(zip(table[first], table[second], strict=True))


def arcs(network, kind):
    return pairs(network.edges[network.edges["kind"] == kind])


def chain(n=600, seed=0, markers=50):
    """m0 -> a -> b <- m1."""
    rng = np.random.default_rng(seed)
    calls = pd.DataFrame(rng.binomial(2, 0.4, (n, markers)), index=[f"s{i}" for i in range(n)]).add_prefix("m")
    a = calls["m0"] + rng.normal(size=n)
    return calls, pd.DataFrame({"a": a, "b": 0.8 * a - 0.7 * calls["m1"] + rng.normal(size=n)})


def fit(calls, traits, /, *arguments, covariates=None, **options):
    study = ln.Study(genotypes=calls, traits=traits, covariates=covariates)
    return ln.trait_network(study, *arguments, threads=1, **options)


@pytest.mark.parametrize(("traits", "missing"), [(6, 0), (6, 0.3), (30, 0)])
def test_the_true_network_is_found(traits, missing):
    truth = ln.simulate.connected_traits(1000, traits, 300, missing=missing, seed=1)
    network = ln.trait_network(truth.study)
    for kind, true in (("trait", pairs(truth.edges)), ("variant", pairs(truth.eqtls, "variant", "gene"))):
        assert len(arcs(network, kind) & true) >= 0.85 * len(true)
        assert len(arcs(network, kind) - true) <= 1 + 0.15 * len(true)
    both = network.edges.merge(truth.edges, on=["source", "target"])
    assert_allclose(both["weight_x"], both["weight_y"], atol=0.12)
    assert_allclose(network.traits["residual_variance"], 1, atol=0.3)


def test_tiers_overrule_the_data():
    calls, traits = chain()
    assert arcs(fit(calls, traits), "trait") == {("a", "b")}
    network = fit(calls, traits, [["b"], ["a"]])
    assert arcs(network, "trait") == {("b", "a")}
    assert network.traits["tier"].to_dict() == {"a": 2, "b": 1}


def directed(network):
    return pairs(network.edges.query("kind == 'trait' and directed"))


def test_an_arc_is_directed_by_strong_markers_or_by_tiers():
    calls, traits = chain()
    assert directed(fit(calls, traits)) == {("a", "b")}
    assert directed(fit(calls, traits, [["b"], ["a"]])) == {("b", "a")}


@pytest.mark.parametrize(("own", "common"), [(1, 0), (0, 0.5)])
def test_a_shared_cause_gives_no_direction(own, common):
    """The loci act on each trait separately, or on the cause that the two share."""
    joined = false = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        calls, noise = rng.binomial(2, 0.4, (600, 30)), rng.normal(size=(3, 600))
        cause = common * calls[:, 4:10].sum(axis=1) + noise[0]
        a, b = own * calls[:, 0] + cause + noise[1], own * calls[:, 1:4].sum(axis=1) + cause + noise[2]
        network = fit(calls, pd.DataFrame({"a": a, "b": b}))
        joined, false = joined + len(arcs(network, "trait")), false + len(directed(network))
    assert joined == 20
    assert false <= 4


def test_no_arc_in_wheat_is_directed_both_ways(real_data):
    folder = real_data / "wheat_magic"
    study = ln.read_study(genotypes=folder / "genotypes.csv.gz", traits=folder / "traits.csv.gz")
    chosen = (None, ["YLD", "YR.FIELD", "FUS"])
    seven, three = (ln.trait_network(study, traits=own, families="FUNNEL", threads=1) for own in chosen)
    assert {"YLD", "FUS"} in map(set, arcs(three, "trait"))
    assert not directed(seven) & {arc[::-1] for arc in directed(three)}


def test_total_effects_follow_the_paths():
    network = fit(*chain(), ridge=False)
    direct, total = network.direct_effects, network.total_effects
    slope = network.edges.set_index(["source", "target"])["weight"]["a", "b"]
    assert direct.loc["m0", "b"] == total.loc["m1", "a"] == 0
    assert total.loc["m0", "b"] == pytest.approx(direct.loc["m0", "a"] * slope)
    assert set(network.to_networkx().edges) == pairs(network.edges)


@pytest.mark.filterwarnings("ignore:Missing calls")
@pytest.mark.parametrize("method", METHODS)
def test_order_units_alleles_and_threads_change_nothing(method):
    study = ln.simulate.connected_traits(120, 3, 60, linkage=0.9, missing=0.1, polygenic=0.4, seed=2).study
    calls, traits, rng = study.dosages(), study.traits, np.random.default_rng(0)
    calls = calls.mask(rng.random(calls.shape) < 0.02)
    first = ln.fit_traits(ln.Study(genotypes=calls, traits=traits), method, threads=1)
    flipped = calls.mask(np.broadcast_to(rng.random(60) < 0.5, calls.shape), 2 - calls).iloc[::-1, ::-1]
    units = pd.Series([1e8, -1e-8, 3], traits.columns)
    second = ln.fit_traits(ln.Study(genotypes=flipped, traits=(traits * units).iloc[::-1, ::-1]), method, threads=2)
    assert_frame_equal(second.predict(flipped)[traits.columns][::-1] / units, first.predict(calls), atol=1e-5)
    assert first.predict(calls).std().min() > 0.05


def test_culled_lines_still_count_and_bias_nothing():
    calls, traits = chain(3000)
    culled = traits.assign(b=traits["b"].where(traits["a"] > 0.8))
    network = fit(calls, culled, [["a"], ["b"]])
    assert network.traits["n"].to_dict() == culled.count().to_dict()
    assert_allclose(network.total_effects.loc[["m0", "m1"]], [[1, 0.8], [0, -0.7]], atol=0.08)
    assert_allclose(network.traits["mean"], [0.8, 0.8 * 0.8 - 0.7 * 0.8], atol=0.08)
    assert fit(calls, culled, complete_lines=True).n == culled["b"].count()


def test_a_sparse_parent_fakes_no_direct_arc():
    for seed in range(3):
        calls, traits = chain(1500, seed)
        network = fit(calls, traits.assign(a=traits["a"].where(np.arange(1500) % 3 == 0)))
        assert {("a", "b"), ("m0", "a"), ("m1", "b")} <= pairs(network.edges) - {("m0", "b")} == pairs(network.edges)
        assert network.edges.set_index("source")["weight"]["a"] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_awkward_traits_are_fitted(method):
    calls, traits = chain(150)
    odd = np.arange(150) % 2 == 1
    traits = traits.assign(a=traits["a"][odd], c=traits["a"][~odd], copy=traits["b"], sum=traits["a"] + traits["b"])
    study = ln.Study(genotypes=calls.assign(flat=1, twin=calls["m0"]), traits=traits)
    model = ln.fit_traits(study, method, ridge=method in ("gblup", "multi_gblup", "elastic_net"))
    assert model.predict(study).notna().all(axis=None)
    assert model.predict(study, "conditional")["copy"].corr(traits["b"]) > 0.99
    if method == "network":
        assert not {("a", "c"), ("c", "a")} & pairs(model.edges)


def test_covariates_leave_both_traits_and_markers():
    calls, traits = chain()
    rng = np.random.default_rng(1)
    site = pd.Series(np.where(calls["m0"] + calls["m5"] + rng.normal(size=600) > 1.6, "north", "south"), calls.index)
    shifted = traits.assign(a=traits["a"] + 3 * (site == "north"))
    assert ("m5", "a") in pairs(fit(calls, shifted).edges)
    network = fit(calls, shifted, covariates=site.to_frame("site"))
    assert pairs(network.edges) == {("m0", "a"), ("a", "b"), ("m1", "b")}
    assert network.direct_effects.loc["m0", "a"] == pytest.approx(1, abs=0.15)
    assert -network.covariate_effects["a"].diff().iloc[1] == pytest.approx(3, abs=0.3)


def test_pruning_ignores_the_sign_and_names_the_proxies():
    calls, traits = chain()
    network = fit(calls.assign(mirror=2 - calls["m0"]), traits)
    assert network.variants["proxy_for"]["m0"] == "mirror"


def test_ld_arcs_change_no_prediction():
    calls, traits = chain()
    calls["m1"] = calls["m1"].where(np.arange(600) % 2 == 0, calls["m0"])
    traits["b"] = calls["m1"] + np.random.default_rng(5).normal(size=600)
    plain, linked = fit(calls, traits), fit(calls, traits, ld_arcs=True)
    assert [set(pair) for pair in arcs(linked, "ld")] == [{"m0", "m1"}]
    assert_frame_equal(linked.predict(calls), plain.predict(calls))
    assert_frame_equal(linked.query(do={"m0": 2}).table, plain.query(do={"m0": 2}).table)


def families(seed):
    """Families differ in both their markers and their environment, and only m0 acts."""
    rng, family = np.random.default_rng(seed), np.arange(400) // 40
    calls = pd.DataFrame(rng.binomial(2, rng.uniform(0.1, 0.9, (10, 300))[family])).add_prefix("m")
    y = calls["m0"] + 1.5 * rng.normal(size=10)[family] + rng.normal(size=400)
    return calls, pd.DataFrame({"y": y, "family": family})


@pytest.mark.parametrize("options", [{"polygenic": True}, {"adjust_families": True}, {"resamples": 40}])
def test_family_structure_is_not_taken_for_loci(options):
    plain, guarded = (
        [set(fit(*families(seed), families="family", **own).edges["source"]) for seed in range(2)]
        for own in ({}, options)
    )
    assert all("m0" in sources for sources in guarded)
    assert sum(len(sources - {"m0"}) for sources in guarded) < sum(len(sources - {"m0"}) for sources in plain) / 4


def test_averaging_keeps_true_arcs_and_no_noise():
    calls, traits = chain(400, markers=1000)
    averaged = fit(calls, traits, resamples=30)
    assert pairs(averaged.edges) == {("m0", "a"), ("a", "b"), ("m1", "b")}
    assert averaged.edges["strength"].min() > 0.9
    threaded = ln.trait_network(ln.Study(genotypes=calls, traits=traits), resamples=30, threads=2)
    assert_frame_equal(threaded.edges, averaged.edges)

    permuted = calls.set_axis(np.random.default_rng(0).permutation(calls.index))
    null = fit(permuted, traits, resamples=60)
    assert not arcs(null, "variant")
    assert not null.edges["directed"].any()
    assert null.edges["direction"].iloc[0] == pytest.approx(0.5, abs=0.25)
    assert arcs(fit(permuted, traits, resamples=20, preset="paper"), "variant")


def weakly_tied_to(calls):
    """With a chi-square of about 16, which the best of 900 idle pairs reaches in one study of twenty."""
    x, y = (calls - calls.mean()) / calls.std(), pd.Series(np.random.default_rng(3).normal(size=400), calls.index)
    return y + x * (0.205 * y.std() - y.cov(x))


def test_averaging_drops_a_stable_chance_association():
    calls, traits = chain(400, markers=300)
    traits["c"] = weakly_tied_to(calls["m9"])
    stable, kept = (arcs(fit(calls, traits, resamples=20, gamma=gamma), "variant") for gamma in (0, 0.5))
    assert stable - kept == {("m9", "c")}
    assert kept == {("m0", "a"), ("m1", "b")}


def test_a_marker_that_stands_out_keeps_its_weaker_arcs():
    calls, traits = chain(400, markers=300)
    traits["c"] = weakly_tied_to(calls["m0"])
    assert ("m0", "c") in arcs(fit(calls, traits, [["c"], ["a", "b"]], resamples=20), "variant")


@pytest.mark.parametrize(("lines", "measured"), [(25, 25), (50, 50), (300, 50)])
def test_few_lines_let_few_chance_arcs_through(lines, measured):
    """A trait gets about 0.12 of them, so the bound is three standard errors away."""
    chance = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        calls, traits = rng.binomial(2, 0.4, (lines, 1000)), rng.normal(size=(lines, 20))
        traits[measured:, 1:] = np.nan
        traits[:, 1] += 4 * calls[:, 0]
        weights = fit(calls, traits).edges.query("kind == 'variant'").set_index(["source", "target"])["weight"]
        assert weights["variant0", "trait1"] == pytest.approx(4, abs=4.5 / np.sqrt(0.48 * measured))
        chance += len(weights) - 1
    assert chance <= 8 * 20 * 0.2


def test_traits_of_few_lines_keep_the_loci_that_those_lines_show():
    found = np.zeros((2, 2))
    for seed in range(5):
        truth = ln.simulate.connected_traits(400, 12, 500, seed=seed)
        calls, traits, true = truth.study.dosages(), truth.study.traits.copy(), pairs(truth.eqtls, "variant", "gene")
        traits.iloc[100:, 4:] = np.nan
        for row, table in enumerate((traits, traits.dropna())):
            own = {arc for arc in arcs(fit(calls, table, skip="kinship"), "variant") if arc[1] in traits.columns[4:]}
            found[row] += len(own & true), len(own - true)
    (true, false), (true_alone, _) = found
    assert true > 0.65 * true_alone > 10
    assert false < 5 * 8 * 0.4


@pytest.mark.parametrize("kind", ["lognormal", "mostly zero", "rare"])
def test_rare_alleles_make_no_more_chance_arcs_in_skewed_traits_and_real_ones_stay(kind):
    rng = np.random.default_rng(0)
    calls = 2 * rng.binomial(1, np.r_[0.04, np.geomspace(0.01, 0.5, 999)], (300, 1000))
    normal, tiers = rng.normal(size=(300, 60)), [[f"trait{k}"] for k in range(60)]
    normal[:, 0] += 1.5 * calls[:, 0]
    traits = {"lognormal": np.exp(normal), "mostly zero": np.maximum(normal - 1, 0), "rare": 1.0 * (normal > 1.6)}[kind]
    default, paper = (
        arcs(fit(calls, traits, tiers, max_r2=1, gamma=0.5, preset=preset), "variant")
        for preset in ("default", "paper")
    )
    assert ("variant0", "trait0") in default
    assert (len(default) - 1) / 60 < 0.3 < 1 < len(paper) / 60  # A normal trait gets 0.2.


def test_linked_markers_pool_their_votes():
    calls, traits = chain(400)
    rng, cause = np.random.default_rng(0), calls.pop("m0")
    for i in range(12):
        calls[f"tag{i}"] = cause.where(rng.random(400) > 0.1, rng.permutation(cause))
    traits = (0.45 * cause + rng.normal(size=400)).to_frame("y")
    network = fit(calls, traits, resamples=60, by_locus=True, threshold=0.8)
    [arc] = network.edges.itertuples()
    assert arc.source.startswith("tag")
    assert arc.strength < 0.8 < arc.locus_strength
    assert fit(calls, traits, resamples=60, threshold=0.8).edges.empty


CALLS, TRAITS = chain(100)


@pytest.mark.parametrize(
    ("traits", "options", "message"),
    [
        (None, {}, "no traits"),
        (TRAITS[:15], {}, "too few samples: 15"),
        (TRAITS * 0, {}, r"'a' \(constant\)"),
        (TRAITS.assign(b=[*TRAITS["b"][1:], "<LOD"]), {}, "holds the text '<LOD'"),
        (TRAITS.assign(m3=TRAITS["a"]), {}, "both a trait and a marker"),
        (TRAITS, {"tiers": ["a", "b"]}, "list of lists"),
        (TRAITS, {"tiers": [["a"], ["B"]]}, "Did you mean 'b'"),
        (TRAITS, {"tiers": [["a"], ["a"]]}, "duplicate trait"),
        (TRAITS, {"tiers": [["a"], ["b"]], "traits": ["a"]}, "tiers names 'b'"),
        (TRAITS, {"families": "a", "traits": ["a", "b"]}, "one role"),
        (TRAITS, {"families": [1] * 100}, "one family"),
        (TRAITS, {"adjust_families": True}, "Give `families`"),
        (TRAITS, {"alpha": 0}, "alpha is 0"),
        (TRAITS, {"gamma": np.nan}, "gamma is nan"),
        (TRAITS, {"by_locus": True}, "Give `resamples`"),
        (TRAITS, {"tiers": 2}, "list of lists"),
        (TRAITS, {"min_maf": "1%"}, "min_maf is '1%'"),
        (TRAITS, {"traits": 0}, "no trait named '0'"),
        (TRAITS, {"ridge": "no"}, "True or False"),
        (TRAITS, {"max_depth": 10**10}, "max_depth is"),
    ],
)
def test_bad_input_names_its_cause(traits, options, message):
    with pytest.raises(ln.InputError, match=message):
        fit(CALLS, traits, **options)


def test_an_endless_selection_is_refused():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.5, (3000, 40))
    with pytest.raises(ln.InputError, match="Lower `max_depth`"):
        fit(calls, calls.sum(axis=1) + rng.normal(size=3000), max_depth=None)


def test_unusable_columns_are_set_aside_by_name():
    with pytest.warns(ln.DataWarning) as caught:
        network = fit(CALLS, TRAITS.assign(flat=1.0, breeder=["x", "y", "z", "w"] * 25))
    assert list(network.traits.index) == ["a", "b"]
    assert [str(warning.message) for warning in caught] == list(network.notes)
    assert "'breeder'. If one holds each line's family" in network.notes[0]
    assert "'flat' (constant)" in network.notes[1]


def test_the_three_calls_share_their_options_and_defaults():
    shared = list(inspect.signature(TraitOptions.of).parameters)[1:]
    network, *others = (
        [inspect.signature(call).parameters[name] for name in shared]
        for call in (ln.trait_network, ln.fit_traits, ln.cross_validate_traits)
    )
    assert others == [network, network]


def test_it_is_exported_like_any_graph(tmp_path):
    network = fit(*chain())
    network.to_graphml(tmp_path / "network.graphml")
    network.to_sif(tmp_path / "network.sif")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert set(graph.edges) == pairs(network.edges)
    assert dict(graph.nodes(data="kind")) == {"a": "trait", "b": "trait", "m0": "variant", "m1": "variant"}
    assert "m1\tinhibits\tb" in (tmp_path / "network.sif").read_text().splitlines()
    assert_allclose(network.adjacency(weighted=True).loc[["m0", "m1"], ["a", "b"]], network.direct_effects)
