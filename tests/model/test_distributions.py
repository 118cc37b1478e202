"""Genes that are far from normal, and samples that are noisier than the rest."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import locusnet as ln
from locusnet import _core
from locusnet.model.decide import null_model
from locusnet.runtime import Job
from reference import real
from reference.mixed import gls
from reference.studies import pairs_of, parts, with_missing, without_positions

SHAPES = {
    "unlogged": lambda rng, size: rng.lognormal(size=size),
    "mildly skewed": lambda rng, size: rng.lognormal(0, 0.3, size),
    "outliers": lambda rng, size: rng.standard_t(3, size),
    "mostly zero": lambda rng, size: rng.poisson(0.1, size),
    "half zero": lambda rng, size: rng.lognormal(size=size) * (rng.random(size) < 0.5),
}


def test_normal_scores_are_the_quantiles_of_mean_ranks():
    values = with_missing(pd.DataFrame(np.random.default_rng(0).poisson(3, (40, 5)) * 1.0), 0.1)
    expected = stats.norm.ppf((values.rank() - 0.5) / values.count())
    assert_allclose(_core.normal_scores(values.to_numpy(), 0.5, Job(1).run()), expected, atol=1e-12)


def test_the_saddlepoint_follows_the_tail_of_redrawn_genotypes():
    rng = np.random.default_rng(0)
    calls, gene = rng.binomial(2, 0.04, 80) * 1.0, stats.zscore(rng.lognormal(size=80))
    scores = np.concatenate([rng.choice(calls, (100_000, 80)) @ gene for _ in range(4)]) / np.sqrt(80 * calls.var())
    z = np.quantile(np.abs(scores), 1 - (p := np.array([1e-2, 1e-3, 2e-4])))
    found = _core.saddlepoint_log_p(calls[:, None], gene[:, None], [0] * 3, [0] * 3, z, Job(1).run())
    assert_allclose(found, np.log(p), atol=np.log(1.6))
    assert 2 * stats.norm.sf(z[1]) < p[1] / 3


@pytest.mark.parametrize("frequency", [0.002, 0.02, 0.4])
@pytest.mark.parametrize("z", [3, 7])
def test_pooling_close_residuals_leaves_the_saddlepoint_as_it_is(frequency, z):
    rng, n = np.random.default_rng(0), 3000
    calls, gene = rng.binomial(2, frequency, n) * 1.0, stats.zscore(rng.gamma(4, size=n))
    values, counts = np.unique(stats.zscore(calls), return_counts=True)

    def upper_tail(unit):
        def cumulant(t):
            return special.logsumexp(t * np.outer(unit, values), b=counts / n, axis=1).sum()

        best = optimize.minimize_scalar(lambda t: cumulant(t) - t * z, bounds=(0, 100), options={"xatol": 1e-8})
        t, w = best.x, np.sqrt(-2 * best.fun)
        curvature = (cumulant(t + 0.01) - 2 * cumulant(t) + cumulant(t - 0.01)) / 1e-4
        return stats.norm.sf(w + np.log(t * np.sqrt(curvature) / w) / w)

    found = _core.saddlepoint_log_p(calls[:, None], gene[:, None], [0], [0], [z], Job(1).run())
    assert_allclose(np.exp(found), upper_tail(gene / np.sqrt(n)) + upper_tail(-gene / np.sqrt(n)), rtol=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_null_genes_of_any_shape_have_valid_p_values(shape):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, rng.uniform(0.02, 0.5, 2000), (100, 2000))
    study = ln.Study(genotypes=calls, expression=1.0 * SHAPES[shape](rng, (100, 200)))
    scan = ln.scan_eqtls(study, 1e-4)
    assert len(scan.pairs) < 1.6 * scan.tests * 1e-4
    assert len(ln.scan_eqtls(study, 1e-4, skip="ranks").pairs) > 1.3 * len(scan.pairs)
    assert ln.fit_eqtls(study).effects["gene"].nunique() <= 3


def test_unlogged_expression_adds_no_eqtls_to_real_genotypes(real_data):
    rng, genotypes = np.random.default_rng(0), ln.read_study(genotypes=real_data / "human_geuvadis_ceu/genotypes.bed")
    values = real.table(real_data / "human_geuvadis_eur", "expression").iloc[:89, :320].set_axis(genotypes.samples)
    tables = {"genotypes": genotypes.dosages(), "variants": genotypes.variants}
    study = ln.prepare(ln.Study(**tables, expression=real.shuffled(values, rng)))
    scan = ln.scan_eqtls(study)
    assert len(scan.pairs) <= 2 * scan.tests * 1e-5 < len(ln.scan_eqtls(study, preset="plain").pairs)
    assert ln.fit_eqtls(study).effects["gene"].nunique() <= 3


def test_unlogged_expression_loses_no_known_eqtls(real_data):
    folder = real_data / "human_geuvadis_eur"
    study = ln.Study(**{part: real.table(folder, part) for part in ("genotypes", "expression")})
    known = set(pd.read_csv(folder / "cis_pairs.csv.gz").iloc[:, :2].itertuples(index=False, name=None))
    assert len(known & pairs_of(ln.scan_eqtls(study).pairs)) >= 890


def test_a_ranked_gene_is_tested_on_its_scores_and_keeps_its_units():
    tables = without_positions(parts(n=300))
    tables["expression"] = np.exp(tables["expression"])
    study = ln.Study(**tables)
    scan, model = ln.scan_eqtls(study), ln.fit_eqtls(study)
    assert scan.genes["ranked"].all()
    assert len(model.effects) >= 12
    for row in itertools.chain(scan.pairs.itertuples(), model.effects.drop_duplicates("gene", keep=False).itertuples()):
        x, y = tables["genotypes"][row.variant], tables["expression"][row.gene]
        on_values, on_scores = (stats.linregress(x, own) for own in (y, stats.norm.ppf((y.rank() - 0.5) / 300)))
        assert_allclose([row.effect, row.se], [on_values.slope, on_values.stderr], rtol=1e-6)
        assert getattr(row, "t", None) in (None, pytest.approx(on_scores.slope / on_scores.stderr))


def noisy(seed, spread):
    """A sparse network, and the same with each sample's deviations scaled by a log-normal factor."""
    truth = ln.simulate.propagating_network(200, degree=0.3, seed=seed)
    scale = np.exp(spread * np.random.default_rng(seed).normal(size=200))
    values = (truth.study.expression - truth.study.expression.mean()).mul(scale, axis=0)
    return truth, ln.Study(genotypes=truth.study.dosages(), expression=values), scale


def test_noisy_samples_add_no_edges():
    false = {"clean": 0, "default": 0, "unweighted": 0}
    for seed in range(3):
        truth, study, _ = noisy(seed, 0.4)
        networks = ln.learn_network(truth.study), ln.learn_network(study), ln.learn_network(study, skip="all")
        for name, network in zip(false, networks, strict=True):
            false[name] += ln.metrics.score_graph(network, truth.edges).false_positives
    assert false["default"] <= false["clean"] + 3 < false["unweighted"]


def test_weights_are_the_inverse_of_the_samples_variances_and_the_scan_uses_them():
    _, study, scale = noisy(0, 0.4)
    weights = null_model(study, Job(1)).weights
    fit = stats.linregress(-2 * np.log(scale), np.log(weights))
    assert (fit.rvalue > 0.95, fit.slope) == (True, pytest.approx(1, abs=0.15))
    pairs = ln.scan_eqtls(study, skip="ranks").pairs.head(5)
    weights = null_model(study, Job(1), skip="ranks").weights
    for row in pairs.itertuples():
        x = np.c_[study.dosages()[row.variant], np.ones(200)]
        coef, t, _ = gls(study.expression[row.gene].to_numpy(), x, np.diag(1 / weights), 1)
        assert_allclose([row.effect, row.t], [coef[0], t[0]])


@pytest.mark.parametrize("design", [{}, {"hidden_factors": 3}, {"hubs": 3}], ids=str)
def test_equally_noisy_samples_get_no_weights(design):
    for seed in range(5):
        assert null_model(ln.simulate.propagating_network(150, 100, seed=seed, **design).study, Job(1)).weights is None
