"""select_genes(by=): its bases, its answers on known truths, and what it refuses."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import locusnet as ln
from locusnet.effects.varying import Exposure
from locusnet.effects.varying.adjustment import Adjustment
from locusnet.effects.varying.departures import Departures
from locusnet.model.null import plain_model
from locusnet.runtime import Job


def cohort(seed=0, n=400, genes=12, levels=None, direct=0.0):
    """gene0's effect runs from -1 to 1, gene1's is 0.6, and a confounder that grows with age moves half of the rest."""
    rng = np.random.default_rng(seed)
    samples = [f"s{i}" for i in range(n)]
    calls = pd.DataFrame(rng.binomial(2, 0.4, (n, 4 * genes)), samples).add_prefix("snp")
    t = rng.random(n) if levels is None else rng.integers(levels, size=n) / (levels - 1)
    hidden = rng.normal(size=n)
    x = calls.to_numpy()[:, :genes] + 0.8 * calls.to_numpy()[:, genes : 2 * genes] + rng.normal(size=(n, genes))
    x[:, 1::2] += hidden[:, None]
    y = (2 * t - 1) * (x[:, 0] + direct * calls["snp2"]) + 0.6 * x[:, 1] + 1.5 * t * hidden + np.sin(5 * t)
    traits = pd.DataFrame({"y": y + rng.normal(size=n), "age": 20 + 60 * t}, samples)
    return {"genotypes": calls, "expression": pd.DataFrame(x, samples).add_prefix("gene"), "traits": traits}


def select(parts, by="age", **options):
    return ln.select_genes(ln.Study(**parts), "y", by=by, **{"threads": 1} | options)


@pytest.fixture(scope="module")
def result():
    return select(cohort())


def test_bases_are_orthonormal_and_hold_the_cubics():
    parts = cohort()
    parts["traits"]["age"] = np.exp(parts["traits"]["age"] / 20)
    exposure, age = Exposure.of(ln.Study(**parts), "age", "y"), parts["traits"]["age"].to_numpy()
    assert [basis.size for basis in exposure.bases] == [2, 4, 5, 6, 7, 9, 11, 13, 16]
    for basis in exposure.bases[1:]:
        assert_allclose(basis.at_samples.T @ basis.at_samples / 400, np.eye(basis.size), atol=1e-9)
        coef = basis.at_samples[:, :4].T @ (age**3 - age) / 400
        assert_allclose(basis.at_grid[:, :4] @ coef, exposure.grid**3 - exposure.grid, rtol=1e-7)


def test_finds_the_varying_and_the_constant_gene(result):
    genes = result.genes
    assert list(genes.columns[:8]) == ["effect", "selected", "p", "q", "status", "group", "p_varying", "q_varying"]
    assert list(genes.index[genes["selected"]]) == list(genes.index[genes["q"] < 0.05]) == ["gene0", "gene1"]
    assert list(genes.index[genes["q_varying"] < 0.05]) == ["gene0"]
    assert_allclose(genes["effect"][:3], [0, 0.6, 0], atol=0.2)
    assert_allclose(result.effects_at([30, 50, 70]), [[-2 / 3, 0.6], [0, 0.6], [2 / 3, 0.6]], atol=0.35)
    assert result.curves.eval("low <= effect <= high").all()
    assert "y by age: 2 of 12" in repr(result)


def test_curves_stop_where_the_data_do(result):
    age = cohort()["traits"]["age"]
    assert (result.curves["at"].min(), result.curves["at"].max()) == (age.min(), age.max())
    with pytest.raises(ln.InputError, match="not extrapolated"):
        result.effects_at([50, 81])


def test_order_units_and_threads_change_nothing(result):
    parts = {name: table.iloc[::-1, ::-1] for name, table in cohort().items()}
    parts["expression"] = parts["expression"] * 10 + 3
    parts["traits"] = parts["traits"] * [-12, 1e3] + 7
    other = select(parts, threads=3)
    assert_allclose(other.genes[["p", "q", "p_varying"]][::-1], result.genes[["p", "q", "p_varying"]], rtol=1e-4)
    assert_allclose(other.effects_at(7 - 12 * np.array([30, 70])), 100 * result.effects_at([30, 70]), rtol=1e-4)


def test_tests_hold_their_level_and_bands_their_coverage():
    null, constant, covered, false = [], [], [], 0
    for seed in range(1, 11):
        found = select(cohort(seed, n=300, direct=1.5))
        null += list(found.genes["p_varying"][3:])
        constant.append(found.genes["p_varying"]["gene1"])
        false += found.genes["selected"][2:].sum()
        curves = found.curves[found.curves["gene"].isin(["gene0", "gene1"])]
        truth = np.where(curves["gene"] == "gene0", (curves["at"] - 50) / 30, 0.6)
        covered += list((curves["low"] <= truth) & (truth <= curves["high"]))
    assert np.mean(np.less(null, 0.05)) < 0.09
    assert 0.35 < np.mean(null) < 0.7
    assert np.sum(np.less(constant, 0.05)) <= 3
    assert false <= 3  # Without protection, the varying direct effect at gene2's eQTL is taken for it every time.
    assert len(covered) > 16 * 101
    assert np.mean(covered) > 0.9


def test_along_its_only_curve_the_trait_is_what_it_was():
    parts = cohort(direct=1.5)
    study = ln.Study(**parts)
    exposure = Exposure.of(study, "age", "y")
    null = plain_model(study, Job(1)).with_fixed(exposure.fixed)
    x, z, y = (
        null.adjust(table.to_numpy(dtype=float)).values
        for table in (parts["expression"], parts["genotypes"].iloc[:, :12], parts["traits"][["y"]])
    )
    model = Departures(Adjustment(null), exposure.bases[0].on(null.rows), y[:, 0], x, z, [])
    assert_allclose(model.along(np.ones(1), [0, 2])[1].y, y[:, 0], atol=1e-9)


@pytest.mark.parametrize("names", [["F", "M"], [4, 8, 12], ["liver", "fat", "brain"]])
def test_few_values_get_an_effect_each(names):
    parts = cohort(levels=len(names))
    codes = np.unique(parts["traits"].pop("age"), return_inverse=True)[1]
    parts["covariates"] = pd.DataFrame(
        {"kind": np.take(names, codes), "batch": np.arange(400) % 7}, parts["traits"].index
    )
    found = select(parts, "kind")
    assert found.basis_size == len(names)
    assert found.genes["q_varying"]["gene0"] < 1e-3
    assert_allclose(found.effects_at(names)["gene0"], np.linspace(-1, 1, len(names)), atol=0.35)
    assert len(found.plot().axes) == 2


def test_binary_trait_missing_values_and_collinear_genes():
    parts = cohort(n=600)
    parts["traits"]["y"] = np.where(parts["traits"]["y"] > 1, "yes", "no")
    parts["traits"].iloc[:30, 1] = parts["expression"].iloc[50:70, 0] = np.nan
    parts["expression"]["twin"] = -2 * parts["expression"]["gene0"]
    found = select(parts, folds=np.arange(600) % 5)
    assert (found.n, found.scale) == (570, "risk difference")
    assert "Left out 30 samples that lack y or age." in found.notes
    assert list(found.genes["status"][["gene0", "twin"]]) == ["inseparable"] * 2
    effects = found.effects_at([25, 75])
    assert effects["gene0"][25] < 0 < effects["gene0"][75]
    assert_allclose(effects["twin"], -effects["gene0"] / 2, atol=1e-4)


def test_published_design():
    truth = ln.simulate.varying_trait(600, 30, 60, delta=0.25)
    centred, errors = truth.study.expression - truth.study.expression.mean(), {}
    for name, options in {
        "default": {"graph": truth.edges},
        "IVGC": {"graph": truth.edges, "preset": "paper"},
        "IV": {"preset": "paper"},
    }.items():
        found = ln.select_genes(truth.study, "trait", by="z", threads=1, **options)
        fitted = found.effects_at(truth.study.trait("z")).reindex(columns=centred.columns, fill_value=0).to_numpy()
        errors[name] = ((fitted - truth.curves) * centred).sum(axis=1).std()
        if name == "default":
            assert list(found.genes["selected"]) == list(truth.curves.any())
    assert errors["default"] < errors["IVGC"] < errors["IV"]


def test_saves_and_plots(result, tmp_path):
    result.save(tmp_path)
    assert list(pd.read_csv(tmp_path / "curves.tsv", sep="\t")) == ["gene", "at", "effect", "low", "high"]
    assert sorted(axes.get_title("left")[:5] for axes in result.plot().axes) == ["gene0", "gene1"]
    assert result.plot_averages().axes


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_nothing_to_find(preset):
    parts = cohort(n=60)
    parts["expression"][:] = np.random.default_rng(0).normal(size=(60, 12))
    with pytest.warns(ln.DataWarning) if preset == "default" else np.errstate():
        found = select(parts, preset=preset)
    assert found.curves["gene"].nunique() == found.genes["selected"].sum() <= 3 * (preset == "paper")
    assert found.effects_at(50).shape[0] == 1
    assert found.plot().axes


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(400), "same for all"),
        (np.arange(400) < 4, "Fewer than 10"),
        (["a"] * 200 + ["b"] * 197 + ["c"] * 3, "'c', too few"),
        ([*map(str, range(399)), "unknown age"], "unknown age"),
        (np.where(np.arange(400) < 9, np.arange(400), np.nan), "Too few samples"),
    ],
)
def test_unfit_exposures_are_refused(values, message):
    parts = cohort()
    parts["traits"]["age"] = values
    with pytest.raises(ln.InputError, match=message):
        select(parts)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "y"}, "itself"), ({"by": "agee"}, "agee"), ({"by": [1]}, "name"), ({"resamples": 5}, "constant effects")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ln.InputError, match=message):
        select(cohort(), **options)


def test_other_options_combine_with_by():
    parts = cohort()
    related = pd.DataFrame(np.kron(np.eye(100), np.full((4, 4), 0.5)) + np.eye(400) / 2, *[parts["traits"].index] * 2)
    graph = pd.DataFrame({"source": ["gene0", "gene0"], "target": ["gene4", "gene5"]})
    model = ln.fit_eqtls(ln.Study(**cohort(seed=1)), threads=1)
    for found in (
        select(parts, kinship=related, penalty="mcp", graph=graph, normalise_graph=True),
        select({name: parts[name] for name in ("genotypes", "traits")}, model=model),
    ):
        assert list(found.genes.index[found.genes["q_varying"] < 0.05]) == ["gene0"]
        assert_allclose(found.effects_at([30, 70])["gene0"], [-2 / 3, 2 / 3], atol=0.45)


def test_the_thin_tail_of_a_skewed_exposure_does_not_move_the_averages():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.4, (300, 12))
    x, dose = calls[:, :6] + calls[:, 6:] + rng.normal(size=(300, 6)), pd.Series(rng.lognormal(size=300))
    y = x[:, 0] - x[:, 1] + x[:, 2] * (3 * dose.rank(pct=True) - 0.5) + rng.normal(size=300)
    effects = select({"genotypes": calls, "expression": x, "traits": pd.DataFrame({"y": y, "dose": dose})}, "dose")
    assert_allclose(effects.genes["effect"][:3], [1, -1, 1], atol=0.4)
