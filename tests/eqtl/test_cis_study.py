"""Significant pairs, interactions, and weights for a TWAS."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import locusnet as ln
from reference.gwas import linked_people, rebuilt


@pytest.fixture(scope="module")
def people():
    return linked_people(300, 400)


def with_genes(people, values, **parts):
    expression = pd.DataFrame(values, people.samples).add_prefix("g")
    starts = 2000 * (np.arange(expression.shape[1]) % 400 + 1)
    return rebuilt(
        people, expression=expression, genes=pd.DataFrame({"chr": "1", "start": starts}, expression.columns), **parts
    )


def test_an_egene_keeps_every_pair_that_passes_its_own_threshold(people):
    calls, rng = people.dosages().to_numpy(), np.random.default_rng(0)
    study = with_genes(people, rng.standard_normal((300, 60)) + calls[:, :60] * np.repeat([0.5, 0], 30))
    scan, everything = (ln.scan_eqtls(study, max_p, window=60_000, cis_only=True) for max_p in (None, 1))
    threshold = scan.genes["p_threshold"]
    assert threshold.notna().equals(scan.genes["q"] < 0.05)
    assert threshold.dropna().between(1e-4, 0.05).all()
    passing = everything.pairs[10 ** everything.pairs["log10_p"] <= everything.pairs["gene"].map(threshold)]
    significant = scan.pairs[scan.pairs["significant"]]
    assert set(zip(significant["gene"], significant["variant"], strict=True)) == set(
        zip(passing["gene"], passing["variant"], strict=True)
    )
    assert set(significant["gene"]) == set(threshold.dropna().index)
    assert len(significant) > len(scan.pairs_at_max_p)


def test_an_interaction_is_the_slope_of_the_product(people):
    rng, calls = np.random.default_rng(1), people.dosages().to_numpy()
    age = rng.normal(50, 10, 300)
    values = rng.standard_normal((300, 3)) + 0.1 * (calls[:, 1] * (age - 50))[:, None] * [0, 1, 0] + calls[:, [1]]
    scan = ln.scan_eqtls(
        with_genes(people, values, traits=pd.DataFrame({"age": age}, people.samples)),
        1,
        by="age",
        skip="all",
        hidden_factors=0,
    )
    design = np.column_stack([calls[:, 1] * age, calls[:, 1], age, np.ones(300)])
    inverse = np.linalg.pinv(design)
    left, leverage = values[:, 1] - design @ inverse @ values[:, 1], (design * inverse.T).sum(axis=1)
    pair = scan.pairs.set_index(["gene", "variant"]).loc["g1", "rs1"]
    assert pair["effect"] == pytest.approx(inverse[0] @ values[:, 1], rel=1e-6)
    assert pair["se"] == pytest.approx(np.sqrt(np.sum(inverse[0] ** 2 * left**2 / (1 - leverage))), rel=1e-6)
    assert list(scan.genes["q"] < 0.05) == [False, True, False]


@pytest.mark.parametrize("share", [0.15, 0.5])
def test_unequal_variances_give_no_interactions(people, share):
    rng, calls = np.random.default_rng(2), people.dosages().to_numpy()
    treated = rng.random(300) < share
    values = rng.standard_normal((300, 400)) * np.where(treated, 3, 1)[:, None] + 0.7 * calls + treated[:, None]
    study = with_genes(people, values, traits=pd.DataFrame({"drug": np.where(treated, "yes", "no")}, people.samples))
    scan = ln.scan_eqtls(study, 1, by="drug", cis_only=True, window=40_000)
    p = 10 ** scan.pairs["log10_p"]
    assert np.mean(p < 0.05) == pytest.approx(0.05, abs=0.02)
    assert np.mean(p < 0.001) < 0.004
    assert np.mean(scan.genes["p"] < 0.05) < 0.08
    assert stats.kstest(p[::50], "uniform").pvalue > 1e-4


def test_a_modifier_that_hardly_varies_is_refused(people):
    study = with_genes(people, np.eye(300)[:, :2], traits=pd.DataFrame({"rare": np.arange(300) < 4}, people.samples))
    with pytest.raises(ln.InputError, match="same in all but 4"):
        ln.scan_eqtls(study, by="rare")


def test_weights_are_cis_unless_a_trans_eqtl_is_clear(real_data):
    folder = real_data / "human_geuvadis_ceu"
    study = ln.read_study(
        genotypes=folder / "genotypes.bed",
        expression=folder / "expression.bed.gz",
        covariates=folder / "covariates.txt",
    )
    model, cis = (ln.fit_eqtls(study, candidates=candidates) for candidates in ("auto", "cis"))
    distant = model.weights[~model.weights["cis"].astype(bool)]
    assert set(distant["gene"]) <= set(model.effects["gene"][~model.effects["cis"].astype(bool)]) | set(
        cis.genes.index[cis.genes["status"] != "ok"]
    )
    assert model.genes["cv_r2"].mean() >= cis.genes["cv_r2"].mean() - 0.005


def test_cis_weights_of_a_ranked_gene_are_in_its_own_units(people):
    calls, rng = people.dosages().to_numpy(), np.random.default_rng(0)
    study = with_genes(people, np.exp(1.5 * (rng.standard_normal((300, 4)) + calls[:, :4])))
    default, cis = (ln.fit_eqtls(study, candidates=candidates, window=40_000) for candidates in ("auto", "cis"))
    assert any("Ranks were used for 4 genes" in note for note in default.notes)
    np.testing.assert_allclose(default.weights["effect"], cis.weights["effect"], rtol=1e-6)
