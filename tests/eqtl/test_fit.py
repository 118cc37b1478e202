"""fit_eqtls: what it finds, and what it must not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import locusnet as ln
from locusnet.model.folds import deal_folds
from locusnet.model.null import plain_model
from locusnet.runtime import Job
from reference.regression import ordinary_fit
from reference.studies import pairs_of, parts, true_pairs, with_missing, without_positions


def fit(tables, **options):
    return ln.fit_eqtls(ln.Study(**tables), **options)


@pytest.mark.parametrize(
    "options",
    [{"candidates": kind} for kind in ("all", "cis", "screened")]
    + [{"penalty": kind} for kind in ("elastic_net", "mcp", "scad")],
    ids=str,
)
def test_the_true_eqtls_are_found(options):
    model = fit(parts(), **options)
    found = model.effects.set_index(["gene", "variant"]).loc[sorted(true_pairs())]
    assert found["cis"].all()
    assert (np.abs(found["effect"] - 1) < 4 * found["se"]).all()
    assert len(model.effects) <= 14
    assert pairs_of(model.effects) <= pairs_of(model.weights)
    assert model.genes["eqtls"].sum() == len(model.effects)
    assert model.genes["cv_r2"].between(0.15, model.genes["r2"] + 0.1).all()


@pytest.mark.parametrize("missing", [0, 0.2])
def test_effects_are_least_squares_with_the_covariates(missing):
    tables, rng = parts(), np.random.default_rng(1)
    covariates = pd.DataFrame({"age": rng.normal(50, 9, 150), "sex": np.arange(150) % 2}, tables["expression"].index)
    expression = with_missing(tables["expression"].add(covariates @ [0.1, 2], axis=0), missing)
    model = fit(tables | {"expression": expression, "covariates": covariates})
    assert true_pairs() <= pairs_of(model.effects)
    for gene, own in model.effects.groupby("gene"):
        x = tables["genotypes"][own["variant"]].to_numpy()
        effect, se, n, _ = ordinary_fit(expression[gene].to_numpy(), x, covariates)
        assert_allclose([own["effect"], own["se"]], [effect, se], rtol=1e-7)
        assert (own["n"] == n).all()


def test_a_covariate_takes_away_the_eqtls_that_it_explains():
    tables = parts(effect=0)
    group = (tables["genotypes"]["v0005"] > 0).rename("group").astype(float)
    tables["expression"] = tables["expression"].add(2 * group, axis=0)
    assert len(fit(tables).effects) >= 12
    assert len(fit(tables | {"covariates": group.to_frame()}).effects) <= 2


@pytest.mark.parametrize(("part", "share"), [("expression", 0.35), ("genotypes", 0.05)])
def test_missing_values_do_not_shrink_the_model(part, share):
    tables = parts(n=600, genes=24)
    whole, incomplete = fit(tables), fit(tables | {part: with_missing(tables[part], share)})
    for table, column in (("effects", "effect"), ("genes", "r2"), ("genes", "cv_r2")):
        ours, expected = (getattr(model, table)[column].median() for model in (incomplete, whole))
        assert ours == pytest.approx(expected, rel=0.1)
    spread = [model.predict(tables["genotypes"]).std().mean() for model in (incomplete, whole)]
    assert spread[0] == pytest.approx(spread[1], rel=0.1)


@pytest.mark.parametrize("candidates", ["all", "screened"])
def test_noise_gives_few_eqtls_and_no_held_out_r2(candidates):
    tables = without_positions(parts(n=100, m=1500, genes=300, effect=0))
    genes = fit(tables, candidates=candidates, **({"screen_p": 0.01} if candidates == "screened" else {})).genes
    assert (genes["eqtls"] > 0).mean() < 0.07
    assert genes["cv_r2"].mean() < 0
    assert genes["r2"].median() == 0


def test_noise_gives_few_eqtls_in_a_small_study_too():
    genes = fit(without_positions(parts(n=20, m=1000, genes=600, effect=0))).genes
    assert (genes["eqtls"] > 0).mean() < 0.07


def test_cis_candidates_stay_within_the_window():
    tables = parts()
    tables["expression"]["g0000"] += tables["genotypes"]["v0100"]
    tables["genes"].loc["g0001", "start"] = 9e8
    model = fit(tables, candidates="cis", window=800_000)
    distance = model.weights["position"] - tables["genes"].loc[model.weights["gene"], "start"].to_numpy()
    assert distance.abs().max() == 800_000
    assert model.genes.loc["g0001", "status"] == "no cis variant"
    prediction = model.predict(tables["genotypes"])
    assert prediction["g0001"].isna().all()
    assert prediction.attrs["reasons"] == {"g0001": "no cis variant"}
    trans = fit(tables, candidates="screened").effects.query("gene == 'g0000' and not cis")
    assert trans["variant"].tolist() == ["v0100"]


def test_flipping_alleles_flips_only_signs():
    tables = parts()
    model, flipped = fit(tables), fit(tables | {"genotypes": 2 - tables["genotypes"]})
    assert_allclose(flipped.weights["effect"], -model.weights["effect"], atol=1e-9)
    assert_allclose(flipped.effects["effect"], -model.effects["effect"])
    assert_frame_equal(flipped.genes, model.genes)


def test_identical_variants_are_named_by_their_middle_cis_member():
    tables = parts()
    calls = tables["genotypes"]
    calls["v0011"], calls["v0012"], calls["v0100"] = 2 - calls["v0010"], calls["v0010"], calls["v0010"]
    for candidates, ties in {"all": "v0010,v0012,v0100", "screened": "v0010,v0012,v0100", "cis": "v0010,v0012"}.items():
        lead = fit(tables, candidates=candidates).effects.query("gene == 'g0001'").iloc[0]
        assert (lead["variant"], lead["tied_with"]) == ("v0011", ties)
        assert lead["effect"] == pytest.approx(-1, abs=0.3)
    lead = fit(without_positions(tables)).effects.query("gene == 'g0001'").iloc[0]
    assert {lead["variant"], *lead["tied_with"].split(",")} == {"v0010", "v0011", "v0012", "v0100"}


def test_families_stay_in_one_fold_and_keep_r2_honest():
    tables, family = without_positions(parts(n=30, m=200, effect=0)), np.repeat(np.arange(30), 4)
    twins = {name: table.iloc[family].set_axis([f"t{i}" for i in range(120)]) for name, table in tables.items()}
    study = ln.Study(**twins, traits=pd.DataFrame({"family": family}, twins["expression"].index))
    null = plain_model(study, Job(1))
    folds = pd.Series(deal_folds(null, 10, "family", 0))
    assert folds.groupby(family[null.rows]).nunique().max() == 1
    assert folds.value_counts().tolist() == [12] * 10
    assert ln.fit_eqtls(study, preset="plain").genes["cv_r2"].mean() > 0.8
    assert ln.fit_eqtls(study).genes["cv_r2"].mean() < 0.1
    assert ln.fit_eqtls(study, families="family", preset="plain").genes["cv_r2"].mean() < 0.1


def test_given_folds_follow_the_samples_and_leave_the_seed_no_say():
    tables = parts()
    folds = pd.Series(np.array(list("abcde"))[np.arange(150) % 5], tables["expression"].index, name="fold")
    study = ln.Study(**tables, traits=folds.to_frame())
    model = ln.fit_eqtls(study, folds=folds.to_numpy())
    for given in (folds[::-1], "fold"):
        assert_frame_equal(ln.fit_eqtls(study, folds=given, seed=5).weights, model.weights)
    assert not ln.fit_eqtls(study, seed=1).genes.equals(ln.fit_eqtls(study, seed=2).genes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": "near"}, "choices"),
        ({"penalty": None}, "choices"),
        ({"l1_ratio": 0.5}, "applies only"),
        ({"penalty": "elastic_net", "l1_ratio": 0}, "l1_ratio"),
        ({"candidates": "cis", "screen_p": 0.1}, "does not apply"),
        ({"screen_p": float("nan")}, "screen_p"),
        ({"window": -1}, "window"),
        ({"window": "1Mb"}, "window"),
        ({"folds": 1}, "folds"),
        ({"folds": 2.5}, "folds"),
        ({"folds": [0, 1]}, "one label for each"),
        ({"folds": [0] * 150}, "2 to 100"),
        ({"folds": [0, 1] * 75, "families": [0, 1] * 75}, "not both"),
        ({"families": [0] * 150}, "one family"),
        ({"families": [None, *range(149)]}, "no value for 's0000'"),
        ({"families": "litter"}, "litter"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"threads": True}, "threads"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ln.InputError, match=message):
        fit(parts(), **options)


@pytest.mark.parametrize("options", [{"candidates": "all"}, {"screen_p": 1}])
def test_a_fit_past_the_memory_limit_is_refused(options, monkeypatch):
    study = ln.Study(**parts(m=600, genes=100))
    monkeypatch.setenv("LOCUSNET_MEMORY_GB", "0.0015")
    with pytest.raises(ln.InputError, match="GB of memory"):
        ln.fit_eqtls(study, **options)
