"""Predictions for new lines, and the saved model."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.traits.options import METHODS

VERSION_1 = Path(__file__).with_name("model_version_1.json")
TRUTH = ln.simulate.connected_traits(300, 3, 40, polygenic=0.4, seed=4)
CALLS, TRAITS = TRUTH.study.dosages(), TRUTH.study.traits
ALLELES = pd.DataFrame({"counted_allele": "A", "other_allele": "G"}, index=CALLS.columns)


@pytest.fixture(scope="module")
def network():
    return ln.trait_network(ln.Study(genotypes=CALLS, traits=TRAITS, variants=ALLELES))


@pytest.mark.parametrize("lines", [30, 300])
def test_gblup_is_ridge_on_all_markers(lines):
    model = ln.fit_traits(ln.Study(genotypes=CALLS[:lines], traits=TRAITS[:lines]), "gblup", min_maf=0)
    trait = model.traits["heritability"].idxmax()
    share, z = model.traits["heritability"][trait], CALLS[:lines] - CALLS[:lines].mean()
    penalty = (1 - share) / share * z.var(ddof=0).sum()
    expected = np.linalg.solve(z.T @ z + penalty * np.eye(40), z.T @ TRAITS[trait][:lines])
    assert_allclose(model.total_effects[trait], expected, atol=1e-9)


def test_the_elastic_net_meets_its_optimality_conditions():
    model = ln.fit_traits(TRUTH.study, "elastic_net", traits=["trait1"])
    x, y = (CALLS - CALLS.mean()) / CALLS.std(ddof=0), TRAITS["trait1"]
    b = model.total_effects["trait1"] * model.variants["sd_count"] / y.std(ddof=0)
    gradient = x.T @ (y - model.predict(CALLS)["trait1"]) / y.std(ddof=0) / 300
    penalties = gradient[b.index] / (0.5 * np.sign(b) + 0.5 * b)
    assert_allclose(penalties, penalties.mean(), rtol=1e-4)
    assert gradient.drop(b.index).abs().max() <= 0.5 * penalties.mean()


def test_a_causal_prediction_is_each_equation(network):
    causal, genetic = network.predict(TRUTH.study, "causal"), network.predict(CALLS)
    values = TRAITS.join(CALLS)
    for trait, own in network.edges.groupby("target"):
        expected = TRAITS[trait].mean() + (values - values.mean())[own["source"]] @ own["weight"].to_numpy()
        assert_allclose(causal[trait], expected)
        assert np.allclose(causal[trait], genetic[trait]) == (own["kind"] == "variant").all()
    assert_frame_equal(network.predict(CALLS, "causal", traits=TRAITS * np.nan), genetic)


def test_a_conditional_prediction_never_sees_its_own_trait(network):
    incomplete = TRAITS.assign(trait2=np.nan)
    whole, without = (network.predict(CALLS, "conditional", traits=table) for table in (TRAITS, incomplete))
    assert_allclose(whole["trait2"], without["trait2"], atol=1e-8)
    assert (whole - TRAITS).var()["trait2"] < 0.9 * (network.predict(CALLS) - TRAITS).var()["trait2"]
    assert network.predict(CALLS, "conditional", traits=TRAITS[:5]).shape == TRAITS.shape


def test_markers_are_found_by_name_and_allele(network):
    swapped = ALLELES.set_axis(["other_allele", "counted_allele"], axis=1)
    study = ln.Study(genotypes=(2 - CALLS).iloc[:, ::-1].assign(extra=1), variants=swapped)
    assert_frame_equal(network.predict(study), network.predict(CALLS))
    assert network.coverage(study).eval("swapped == variants").all()


def test_a_single_line_in_every_form(network, tmp_path):
    line, expected = CALLS[:1].astype(int), network.predict(CALLS)[:1]
    letters = line.map(["GG", "AG", "AA"].__getitem__)
    for name, table in {"counts": line, "letters": letters}.items():
        table.rename_axis("id").to_csv(tmp_path / f"{name}.csv")
        table.T.rename_axis("marker").to_csv(tmp_path / f"{name}_down.csv")
    for given in (line, line.iloc[0], letters, letters.iloc[0], ln.Study(genotypes=line), *tmp_path.iterdir()):
        assert_frame_equal(network.predict(given), expected)


def test_absent_markers_count_as_their_mean_until_too_much_is_gone(network):
    sizes = (network.total_effects["trait1"] * network.variants["sd_count"]).abs()
    gone = sizes.idxmax()
    with pytest.warns(ln.DataWarning, match=gone):
        assert network.predict(CALLS.drop(columns=gone))["trait1"].isna().all()
    with pytest.warns(ln.DataWarning, match=gone):
        lenient = network.predict(CALLS.drop(columns=gone), min_share=0.1)
    assert_frame_equal(lenient, network.predict(CALLS.assign(**{gone: CALLS[gone].mean()})))
    with pytest.warns(ln.DataWarning, match="count as average"):
        few = network.predict(CALLS.assign(**dict.fromkeys(sizes.nlargest(3).index, np.nan)))
    assert few.notna().all(axis=None)
    with pytest.warns(ln.DataWarning, match="no call at its markers"):
        assert network.predict(CALLS[:3].mul([1, np.nan, 1], axis=0)).isna().all(axis=1).tolist() == [0, 1, 0]


def test_covariates_and_text_traits_carry_over_to_one_new_line():
    site = pd.Series(np.tile(["a", "b", "c"], 100), CALLS.index, name="site")
    traits = TRAITS.add(5 * (site == "b"), axis=0).assign(rust=np.where(TRAITS["trait1"] > 0, "high", "low"))
    study = ln.Study(genotypes=CALLS, traits=traits, covariates=site)
    model = ln.trait_network(study, traits=traits.columns)
    whole = model.predict(study, "conditional")
    assert (whole - traits.iloc[:, :3]).std().max() < 1.2
    one = model.predict(CALLS.iloc[1], "conditional", traits=traits.iloc[1], covariates={"site": "b"})
    assert_frame_equal(one, whole[1:2])
    assert_frame_equal(model.predict(study.subset(samples=CALLS.index[1:2]), "conditional"), one)
    for covariates, message in ((None, "adjusted for 'site'"), ({"site": "d"}, "has not seen")):
        with pytest.raises(ln.InputError, match=message):
            model.predict(CALLS.iloc[1], "conditional", traits={"trait1": 0}, covariates=covariates)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "causal"}, "needs some of the traits"),
        ({"traits": TRAITS}, "kind='conditional'"),
        ({"kind": "causal", "traits": TRAITS.add_prefix("x", axis=0)}, "No sample IDs are shared"),
        ({"genotypes": CALLS.add_prefix("x")}, "None of the model's variants"),
        ({"genotypes": CALLS - 1}, "coded -1/0/1"),
    ],
)
def test_bad_predictions(network, arguments, message):
    with pytest.raises(ln.InputError, match=message):
        network.predict(**{"genotypes": CALLS} | arguments)


@pytest.mark.parametrize("method", [*METHODS, "averaged", "empty"])
def test_a_model_comes_back_as_it_was_saved(method, tmp_path):
    traits = TRAITS.set_axis(["007", "=a$b$", "mean"], axis=1)
    study = ln.Study(genotypes=CALLS, traits=traits, covariates=CALLS.iloc[::-1, 0].to_numpy())
    options = {"averaged": {"resamples": 4}, "empty": {"gamma": 1e3, "traits": ["007"]}}.get(method, {})
    model = ln.fit_traits(study, "network" if options else method, tiers=[["007"]], **options)
    model.save(tmp_path)
    loaded = ln.load_trait_model(tmp_path)
    assert type(loaded) is type(model)
    for name, value in vars(model).items():
        if isinstance(value, pd.DataFrame):
            assert_frame_equal(getattr(loaded, name), value, check_exact=True)
        else:
            assert getattr(loaded, name) == value
    assert_frame_equal(loaded.predict(study, "conditional"), model.predict(study, "conditional"))
    if method in ("polygenic", "gblup", "empty"):
        loaded.plot().savefig(io.BytesIO(), format="svg")


def test_version_1_still_predicts():
    model = ln.load_trait_model(VERSION_1)
    line = pd.Series({"m1": 2, "m2": 0}, name="new")
    assert_allclose(model.predict(line), [[12, 8.5]])
    assert_allclose(model.predict(line, "causal", traits={"height": 14}), [[12, 9.5]])
    values = model.breeding_values(line)
    assert_allclose(values[["prediction", "reliability"]], [[12, np.nan], [8.5, np.nan]])
    assert model.query(do={"height": 12}).mean["yield"] == pytest.approx(7.5)
    assert model.query("yield").sd["yield"] ** 2 == pytest.approx(1.25 + 2 * 0.49 - 2 * 0.1)


@pytest.mark.parametrize("content", [b"", b"[1]", VERSION_1.read_bytes()[:600], pickle.dumps({"version": 1})])
def test_any_other_file_is_refused_by_name(content, tmp_path):
    (tmp_path / "trait_model.json").write_bytes(content)
    with pytest.raises(ln.InputError, match=r"trait_model\.json.* (not a trait model|damaged)"):
        ln.load_trait_model(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade"),
        ({"format": "locusnet eQTL model"}, "not a trait model"),
        ({"method": "other"}, "damaged"),
        ({"total_effects": [[1, None], [0, 1]]}, "damaged"),
        ({"covariance": [[1]]}, "damaged"),
        ({"traits": {"trait": ["height", "yield"]}}, "damaged"),
        (
            {"edges": {"source": ["x"], "target": ["y"], "directed": [True], "weight": [1], "kind": ["trait"]}},
            "damaged",
        ),
    ],
)
def test_a_damaged_file_cannot_predict(change, message, tmp_path):
    (tmp_path / "trait_model.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(ln.InputError, match=message):
        ln.load_trait_model(tmp_path)
