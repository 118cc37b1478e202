"""What is done once for speed must give the answer of doing it each time."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import locusnet as ln
from locusnet import _core
from locusnet.eqtl.screen import earlier_screen, screen
from locusnet.eqtl.trans import _implying
from locusnet.io.genotypes import MISSING_CALL
from locusnet.model.null import plain_model
from locusnet.runtime import Job
from locusnet.study.linkage import SERIAL, mean_only


def small_study(missing=0.0, n=150, m=600, genes=30):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.3, (n, m)).astype(float)
    expression = 0.7 * calls[:, :genes] + rng.normal(size=(n, genes))
    expression[:, :3] **= 3  # These are ranked.
    calls[:, 300:][rng.random((n, m - 300)) < missing] = np.nan
    return ln.Study(genotypes=calls, expression=expression, covariates=rng.normal(size=(n, 3)))


@pytest.mark.parametrize(("missing", "scanned"), [(0, 0), (0.01, 1)])
def test_a_scan_after_the_fit_reuses_its_screen_where_no_call_is_missing(missing, scanned, monkeypatch):
    monkeypatch.setattr("locusnet.model.null.BLOCK_CELLS", 150 * 300)
    expected, study = ln.scan_eqtls(small_study(missing), 1e-3).pairs, small_study(missing)
    ln.fit_eqtls(study, screen_p=2e-3)
    scan, calls = _core.scan, []
    monkeypatch.setattr(_core, "scan", lambda x, *rest: calls.append(x.values.shape[1]) or scan(x, *rest))
    pd.testing.assert_frame_equal(ln.scan_eqtls(study, 1e-3).pairs, expected, check_exact=True)
    assert len(expected) > 30
    assert calls == [study.dosages().isna().any().sum()] * scanned


def test_a_screen_serves_no_scan_that_asks_for_more_or_adjusts_otherwise():
    study = small_study()
    ln.fit_eqtls(study, screen_p=1e-4)
    pd.testing.assert_frame_equal(ln.scan_eqtls(study, 1e-2).pairs, ln.scan_eqtls(small_study(), 1e-2).pairs)
    fewer, fresh = (own.subset(samples=own.samples[:100]) for own in (study, small_study()))
    pd.testing.assert_frame_equal(ln.scan_eqtls(fewer, 5e-5).pairs, ln.scan_eqtls(fresh, 5e-5).pairs)


def test_a_screen_of_other_values_of_the_same_genes_serves_no_scan():
    with Job(1) as job:
        null = plain_model(small_study(), job)
        genes, folds, constant = null.genes()[0], np.arange(null.n) % 5, np.zeros(600, dtype=bool)
        screen(null, replace(genes, values=np.asfortranarray(genes.values[::-1])), folds, 0.2, constant)
        assert earlier_screen(null, genes.indices, 0.3) is None
        screen(null, genes, folds, 0.2, constant)
        assert earlier_screen(null, genes.indices, 0.3)


@pytest.mark.parametrize("n", [7, 500])
def test_calls_as_bytes_give_the_bits_of_dosages(n):
    rng = np.random.default_rng(0)
    calls = np.asfortranarray(rng.choice(np.array([-1, 0, 1, 2, 4, MISSING_CALL], np.int8), (n, 40)))
    calls[:, 0], calls[:, 1] = MISSING_CALL, 2
    dosages = np.asfortranarray(np.where(calls == MISSING_CALL, np.nan, calls))
    assert_array_equal(_core.summarise_calls(calls, SERIAL), _core.summarise_calls(dosages, SERIAL))
    assert_array_equal(_core.digest_columns(calls, True, SERIAL), _core.digest_columns(dosages, True, SERIAL))
    null = _core.NullModel(rng.permutation(n), rng.normal(size=(n, 2)), None, 0, rng.uniform(1, 2, n), False)
    assert_array_equal(null.transform_calls(calls, [], SERIAL).values, null.transform(dosages, [], [], SERIAL).values)


def test_the_shared_null_of_one_variant_is_the_beta_distribution():
    rng, n = np.random.default_rng(0), 300
    calls = np.c_[rng.binomial(2, 0.4, n), np.arange(n) < 1, np.arange(n) < 4].astype(float)
    basis = _core.covariate_basis(rng.normal(size=(n, 20)))
    x, y = (_core.adjust(table, basis, [], [], SERIAL) for table in (calls, rng.normal(size=(n, 3))))
    null = _core.permute_best(x, y, basis, [[0], [1], [2]], 40_000, 1, SERIAL)[2]
    exact = stats.beta(0.5, (n - 22) / 2)
    assert_allclose(null.mean(axis=0), exact.mean(), rtol=4.5 * np.sqrt(2 / 40_000))
    assert_allclose((null > exact.isf(0.01)).mean(axis=0), 0.01, atol=4.5 * np.sqrt(0.01 / 40_000))


def test_the_shared_null_has_the_same_bits_at_every_simd_level():
    rng, best, nulls = np.random.default_rng(0), ln.simd_level(), []
    x, y = (_core.adjust(rng.normal(size=(601, count)), mean_only(601), [], [], SERIAL) for count in (700, 2))
    levels = ["baseline", "avx2", "avx512"]
    try:
        for level in levels[: levels.index(best) + 1]:
            _core.set_simd_level(level)
            nulls.append(_core.permute_best(x, y, mean_only(601), [range(5, 400), [0, 9, 699]], 100, 1, SERIAL)[2])
    finally:
        _core.set_simd_level(best)
    assert all(np.array_equal(own, nulls[0]) for own in nulls)


@pytest.mark.parametrize("kind", ["ties", "rare alleles", "both"])
def test_gene_level_p_values_hold_their_level(kind):
    rng, n, genes = np.random.default_rng(0), 120, 600
    calls = rng.binomial(2, 0.3 if kind == "ties" else 0.015, (n, 10 * genes)).astype(np.int8)
    values = rng.exponential(size=(n, genes)) ** 2 if kind == "rare alleles" else rng.poisson(0.3, (n, genes))
    variants = pd.DataFrame({"chr": "1", "bp": 1 + 1000 * np.arange(10 * genes)}).rename("v{}".format)
    places = pd.DataFrame({"chr": "1", "start": 4501 + 10_000 * np.arange(genes)}).rename("g{}".format)
    study = ln.Study(
        genotypes=pd.DataFrame(calls, columns=variants.index),
        expression=pd.DataFrame(values, columns=places.index),
        variants=variants,
        genes=places,
    )
    p = ln.scan_eqtls(study, cis_only=True, window=5000).genes["p"].dropna()
    for level in (0.2, 0.05, 0.01):
        assert (p < level).sum() <= stats.binom.isf(1e-4, len(p), level)
    assert (p < 0.5).mean() > 0.2


def test_a_genome_wide_fit_gives_each_gene_the_screen_that_it_needs(monkeypatch):
    monkeypatch.setattr("locusnet.eqtl.lasso.MOST_UNSCREENED", 100)
    rng, n, m, p = np.random.default_rng(0), 300, 3000, 60
    calls, homes = rng.binomial(2, 0.3, (n, m)), 50 * np.arange(p)
    expression = calls[:, homes] + rng.normal(size=(n, p))
    expression[:, :40] += np.repeat([1.2, 0.45], [10, 30]) * calls[:, homes[-40:] + 25]
    study = ln.Study(
        genotypes=pd.DataFrame(calls).add_prefix("v"),
        expression=pd.DataFrame(expression).add_prefix("g"),
        covariates=rng.normal(size=(n, 2)),
        variants=pd.DataFrame({"chr": "1", "bp": 100_000 * (1 + np.arange(m))}, [f"v{k}" for k in range(m)]),
        genes=pd.DataFrame({"chr": "1", "start": 100_000 * (1 + homes)}, [f"g{k}" for k in range(p)]),
    )
    default, screened, cis = (ln.fit_eqtls(study, candidates=kind) for kind in ("auto", "screened", "cis"))
    has_trans = default.genes.index.isin(default.effects.query("not cis")["gene"])
    assert has_trans[:10].all()
    assert has_trans[40:].sum() <= 3
    r2 = pd.DataFrame(
        {"default": default.genes["cv_r2"], "screened": screened.genes["cv_r2"], "cis": cis.genes["cv_r2"]}
    )
    assert_allclose(r2["default"][~has_trans], r2["cis"][~has_trans], atol=1e-9)
    assert np.isclose(r2["default"], r2["screened"], rtol=0, atol=1e-9)[10:40][has_trans[10:40]].sum() >= 3
    assert r2["default"][:10].mean() > r2["screened"][:10].mean()
    strong = [model.weights.query("not cis")["gene"].isin(r2.index[:10]).sum() for model in (default, screened)]
    assert strong[0] <= 13 < strong[1]


def test_what_passes_a_folds_strict_screen_passes_the_usual_one_on_all_samples():
    rng, n, usual = np.random.default_rng(0), 400, 0.15
    folds, y = np.arange(n) % 10, rng.normal(size=(n, 1))
    x, y = (
        _core.adjust(own, mean_only(n), [], [], SERIAL).values for own in (rng.normal(size=(n, 5000)) + 0.16 * y, y)
    )
    strict = _core.screen_columns(x, y, folds, _implying(usual, folds), SERIAL)[2]
    assert len(strict) > 100
    assert np.mean(np.abs(strict) < usual) < 0.01 < np.mean(_core.screen_columns(x, y, folds, usual, SERIAL)[2] < usual)
