import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import locusnet as ln
from locusnet import _core
from locusnet.model.kinship import GivenKinship
from locusnet.model.spectrum import Spectrum
from locusnet.runtime import Job
from locusnet.simulate.families import related_noise
from reference.mixed import gls, reml

MOUSE_TRAITS = {"Obesity.BMI": 0.26, "Obesity.EndNormalBW": 0.70} | {
    f"Biochem.{name}": share
    for name, share in {
        "Albumin": 0.38,
        "ALP": 0.78,
        "Calcium": 0.58,
        "Glucose": 0.43,
        "HDL": 0.79,
        "LDL": 0.39,
        "Tot.Cholesterol": 0.55,
        "Urea": 0.36,
    }.items()
}


@pytest.fixture(scope="module")
def small():
    kinship, rng = ln.kinship_from_pedigree(ln.simulate.pedigree(8, 25)), np.random.default_rng(0)
    table = pd.DataFrame(related_noise(kinship, [0.5, 0.6, 0.7], rng), kinship.samples, ["a", "b", "c"])
    return kinship, table.assign(b=table["b"] + table["a"] / 2, age=rng.normal(50, 10, len(table)))


@pytest.mark.parametrize("missing", [0, 7, 60])
def test_heritability_equals_the_dense_formula_on_the_observed_rows(small, missing):
    kinship, table = small
    table = table.assign(c=table["c"].iloc[missing:])
    found = ln.heritability(table, kinship, covariates="age").estimates
    for name in "abc":
        rows = table.dropna(subset=name)
        y, x, k = rows[name].to_numpy(), np.c_[np.ones(len(rows)), rows["age"]], np.asarray(kinship.subset(rows.index))
        share = reml(y, x, k)
        below, at, above, null = (gls(y, x, k, h)[2] for h in (share - 1e-3, share, share + 1e-3, 0))
        assert found.loc[name, "n"] == len(rows)
        assert_allclose(found.loc[name, "heritability"], share, atol=1e-5)
        assert_allclose(found.loc[name, "se"], np.sqrt(2e-6 / (below + above - 2 * at)), rtol=1e-2)
        assert_allclose(found.loc[name, "p"], stats.chi2.sf(null - at, 1) / 2, rtol=1e-4)


def test_a_kinship_of_low_rank_equals_the_dense_formula():
    rng = np.random.default_rng(1)
    markers = rng.normal(size=(80, 12))
    y, x = markers @ rng.normal(0, 0.3, 12) + rng.normal(size=80) + 1e4, np.c_[np.ones(80), rng.normal(size=80)]
    found = Spectrum.of_markers(markers).reml(y, np.c_[x, x.sum(axis=1)]).h2
    assert_allclose(found, reml(y, x, markers @ markers.T / 12), atol=1e-5)


def test_pair_tests_are_each_nodes_own_mixed_model(small):
    kinship, table = small
    pairs = ln.graphical_model(table, kinship, covariates="age").pairs().set_index(["source", "target"])
    p, k = {}, np.asarray(kinship)
    for name in "abc":
        others = [other for other in "abc" if other != name]
        y, x = table[name].to_numpy(), np.c_[table[[*others, "age"]], np.ones(len(table))]
        for other, t in zip(others, gls(y, x, k, reml(y, x, k))[1], strict=False):
            p.setdefault(tuple(sorted((name, other))), []).append(2 * stats.t.sf(abs(t), len(y) - 4))
    assert_allclose(pairs.loc[list(p), "p"], [max(both) for both in p.values()], rtol=1e-4)


def test_whitening_keeps_columns_centred_and_can_be_undone(small):
    kinship, table = small
    basis = np.linalg.qr(np.c_[np.ones(len(table)), table["age"]])[0]
    spectrum, run = GivenKinship(kinship).spectrum(np.arange(len(table)), Job(1)), Job(1).run()
    null = _core.NullModel(np.arange(len(table)), table[["age"]].to_numpy(), spectrum.kernel, 0.7, [], False)
    values = table[["a", "b"]].to_numpy()
    white = null.whiten(values, run)
    assert_allclose(basis.T @ white, 0, atol=1e-12)
    slope = gls(values[:, 1], np.c_[values[:, 0], basis], np.asarray(kinship), 0.7)[0][0]
    assert_allclose(white[:, 0] @ white[:, 1] / (white[:, 0] @ white[:, 0]), slope)
    assert_allclose(null.unwhiten(white, run), values - basis @ (basis.T @ values), atol=1e-12)


def test_estimates_are_unbiased_and_the_test_holds_its_level():
    kinship, shares = ln.kinship_from_pedigree(ln.simulate.pedigree()), np.repeat([0, 0.3, 0.6, 0.9], 400)
    table = pd.DataFrame(related_noise(kinship, shares, np.random.default_rng(0)), kinship.samples)
    found = ln.heritability(table, kinship).estimates
    by_truth = found["heritability"].groupby(shares)
    assert_allclose(by_truth.mean().iloc[1:], [0.3, 0.6, 0.9], atol=0.01)
    assert_allclose(found["se"].groupby(shares).mean().iloc[1:], by_truth.std().iloc[1:], rtol=0.15)
    assert (found["p"][shares == 0] < 0.05).mean() < 0.075


def test_bounds_and_strangers_are_flagged(small):
    kinship, table = small
    family = pd.Series(table.index.str[:7].factorize()[0], table.index, float)
    found = ln.heritability(table.assign(family=family, flat=1.0, rare=table["a"].iloc[:5]), kinship).estimates
    assert list(found["status"].iloc[-3:]) == ["at the upper bound", "constant", "too few samples"]
    strangers = ln.heritability(table, np.eye(len(table))).estimates
    assert set(zip(strangers["heritability"], strangers["status"], strict=True)) == {(0, "no relatives")}


def test_heterogeneous_stock_mice(real_data):
    table = pd.read_csv(real_data / "mouse_hs" / "traits.csv.gz", index_col="id")[[*MOUSE_TRAITS, "GENDER"]].dropna()
    model = ln.graphical_model(table, real_data / "mouse_hs" / "relationship.csv.gz", covariates="GENDER")
    assert model.n == 1349
    assert_allclose(model.nodes["heritability"], list(MOUSE_TRAITS.values()), atol=0.0051)
    assert (model.pairs()["q"] < 0.05).sum() == 25
    assert (ln.graphical_model(table, covariates="GENDER").pairs()["q"] < 0.05).sum() == 27
