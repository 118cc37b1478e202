"""The spike-and-slab lasso: its kernel against other solvers and its optimality conditions, then fit_mssl."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.covariance import graphical_lasso
from sklearn.linear_model import Lasso

import locusnet as ln
from locusnet import _core

RUN, N = _core.Run(1, None), 150


@pytest.fixture(scope="module")
def truth():
    return ln.simulate.scattered_eqtls(N, 12, 40, share=0.03, density=0.12, seed=1)


@pytest.fixture(scope="module")
def arrays(truth):
    x = truth.study.expression.to_numpy()
    return np.asfortranarray(stats.zscore(truth.study.dosages().to_numpy())), np.asfortranarray(x - x.mean(axis=0))


def effects_of(fit):
    b = np.zeros((40, 12))
    b[fit.effects["variant"], fit.effects["gene"]] = fit.effects["effect"]
    return b


def mixture(x, share, slab, spike):
    """The log density up to a constant, the slab's probability and the penalty's slope."""
    flat, sharp = np.log(share * slab) - slab * np.abs(x), np.log((1 - share) * spike) - spike * np.abs(x)
    in_slab = np.exp(flat - np.logaddexp(flat, sharp))
    return np.logaddexp(flat, sharp), in_slab, slab * in_slab + spike * (1 - in_slab)


@pytest.mark.parametrize("published", [False, True])
def test_one_rate_and_no_edges_is_a_lasso_for_each_gene(arrays, published):
    g, x = arrays
    fit = _core.fit_mssl(g, x, RUN, effects=(1, [1]), edges=(3000, [3000]), published=published, tolerance=1e-9)
    assert np.count_nonzero(fit.precision) == 12
    for gene, own in enumerate(np.diag(fit.precision)):
        expected = Lasso(1 / (N * own), fit_intercept=False, tol=1e-12).fit(g, x[:, gene]).coef_
        assert 0 < np.count_nonzero(expected) < 40
        assert_allclose(effects_of(fit)[:, gene], expected, atol=1e-6)


def test_one_rate_for_edges_is_a_graphical_lasso(arrays):
    g, x = arrays
    fit = _core.fit_mssl(g, x, RUN, edges=(30, [30]), tolerance=1e-8)
    residuals = x - g @ effects_of(fit)
    expected = graphical_lasso(residuals.T @ residuals / N + 0.2 * np.eye(12), 0.2, tol=1e-10, enet_tol=1e-12)[1]
    assert 12 < np.count_nonzero(expected) < 144
    assert_allclose(fit.precision, expected, atol=1e-6)


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize("published", [False, True])
def test_the_mode_is_stationary(arrays, joint, published):
    g, x = arrays
    fit = _core.fit_mssl(g, x, RUN, joint=joint, published=published, tolerance=1e-7)
    b, omega, upper = effects_of(fit), fit.precision, np.triu_indices(12, 1)
    assert fit.converged
    assert min(np.count_nonzero(b), np.count_nonzero(omega[upper])) > 5
    e, effects, edges = x - g @ b, mixture(b, fit.effect_share, 1, N), mixture(omega, fit.edge_share, N / 100, N)
    slopes = edges[2] / N
    np.fill_diagonal(slopes, 0.01)
    for value, gradient, slope in (
        (b, g.T @ e @ omega / N, effects[2] / N),
        (omega, np.linalg.inv(omega) - e.T @ e / N, slopes),
    ):
        assert_allclose(gradient[value != 0], (slope * np.sign(value))[value != 0], atol=1e-5)
        assert (np.abs(gradient) <= slope + 1e-5).all()
    assert_allclose(fit.effect_share, effects[1].sum() / (2 * b.size - 1), rtol=1e-5)
    assert_allclose(fit.edge_share, edges[1][upper].sum() / (66 + 11), rtol=1e-5)
    likelihood = N / 2 * np.linalg.slogdet(omega)[1] - np.sum(e @ omega * e) / 2 - N / 200 * np.trace(omega)
    shares = (b.size - 1) * np.log1p(-fit.effect_share) + 11 * np.log1p(-fit.edge_share)
    assert_allclose(fit.log_posterior, likelihood + effects[0].sum() + edges[0][upper].sum() + shares)
    if not published:  # No single effect has a better value anywhere.
        grid, pull = np.linspace(-3, 3, 601)[:, None, None], g.T @ e @ omega
        gains = (grid - b) * pull - N * np.diag(omega) * (grid - b) ** 2 / 2 + mixture(grid, fit.effect_share, 1, N)[0]
        assert (gains <= effects[0] + 1e-6).all()
        assert fit.log_posterior >= _core.fit_mssl(g, x, RUN, joint=joint, published=True).log_posterior - 1e-3


@pytest.mark.parametrize("search", ["dcpe", "dpe"])
def test_recovers_a_truth_in_its_units(search):
    truth = ln.simulate.scattered_eqtls(600, 12, 40, share=0.03, density=0.12, seed=2)
    fit = ln.fit_mssl(truth.study, search, threads=1)
    both = truth.eqtls.merge(fit.eqtls, on=["gene", "variant"], how="outer").fillna({"effect_x": 0, "effect_y": 0})
    assert_allclose(both["effect_y"], both["effect_x"], atol=0.45)
    assert (both["effect_x"] != 0).all()
    names, arrows = truth.study.genes.index, np.eye(12)
    arrows[names.get_indexer(truth.edges["source"]), names.get_indexer(truth.edges["target"])] = -truth.edges["weight"]
    assert_allclose(fit.precision, arrows @ arrows.T, rtol=0.25)
    assert list(fit.edges.columns[:4]) == ["source", "target", "directed", "weight"]
    source, target, _, weight = fit.edges.iloc[0, :4]
    assert_allclose(weight, -fit.precision[source][target] / fit.precision[target][target])


def test_order_units_alleles_covariates_and_threads_change_nothing(truth):
    rng, calls, x = np.random.default_rng(0), truth.study.dosages(), truth.study.expression
    batch = pd.DataFrame({"batch": rng.normal(size=N)}, x.index)
    fit = ln.fit_mssl(ln.Study(genotypes=calls, expression=x, covariates=batch), threads=1)
    units, names = rng.uniform(0.01, 100, 12), dict(zip(x.columns, rng.permutation(x.columns), strict=True))
    changed = ((x + batch.to_numpy() * rng.normal(size=12) + 5) * units).rename(columns=names).iloc[::-1, ::-1]
    other = ln.fit_mssl(ln.Study(genotypes=2 - calls.iloc[:, ::-1], expression=changed, covariates=batch), threads=3)
    renamed = list(names.values())
    assert_allclose(other.precision.loc[renamed, renamed] * np.outer(units, units), fit.precision, atol=1e-6)
    expected = fit.eqtls.assign(effect=-fit.eqtls["effect"] * units[x.columns.get_indexer(fit.eqtls["gene"])])
    both = expected.assign(gene=expected["gene"].map(names)).merge(other.eqtls, on=["gene", "variant"], how="outer")
    assert len(both) > 5
    assert_allclose(both["effect_x"], both["effect_y"], rtol=1e-6)


@pytest.mark.parametrize(("samples", "genes"), [(100, 50), (25, 30), (800, 10)])
def test_noise_selects_nothing(samples, genes):
    rng = np.random.default_rng(0)
    study = ln.Study(genotypes=rng.binomial(2, 0.3, (samples, 300)), expression=rng.normal(size=(samples, genes)))
    fit = ln.fit_mssl(study, threads=1)
    assert (len(fit.eqtls), len(fit.edges)) == (0, 0)
    assert fit.plot().axes


def test_a_hidden_factor_makes_no_edges():
    rng = np.random.default_rng(0)
    study = ln.Study(expression=rng.normal(size=(200, 40)) + rng.normal(size=(200, 1)))
    fit = ln.fit_mssl(study, threads=1)
    assert (fit.hidden_factors, len(fit.edges)) == (1, 0)
    assert len(ln.fit_mssl(study, hidden_factors=0, threads=1).edges) > 20


def test_copies_constants_and_saving(truth, tmp_path):
    gene, variant, effect = truth.eqtls.loc[truth.eqtls["effect"].abs().idxmax()]
    calls = truth.study.dosages().assign(mirror=lambda table: 2 - table[variant], flat=1)
    with pytest.warns(ln.DataWarning, match="still"):
        fit = ln.fit_mssl(ln.Study(genotypes=calls, expression=truth.study.expression.assign(still=1.0)), threads=1)
    row = fit.eqtls[(fit.eqtls["gene"] == gene) & (fit.eqtls["copies"] == 2)].iloc[0]
    assert (row["variant"], fit.genes["status"]["still"]) == ("mirror", "constant")
    assert_allclose(row["effect"], -effect, rtol=0.3)
    fit.save(tmp_path)
    assert len(pd.read_csv(tmp_path / "eqtls.tsv", sep="\t")) == len(fit.eqtls)
    assert len(pd.read_csv(tmp_path / "edges.tsv", sep="\t")) == len(fit.edges) > 0


def test_refusals():
    rng = np.random.default_rng(0)
    with pytest.raises(ln.InputError, match="more samples than genes"):
        ln.fit_mssl(ln.Study(expression=rng.normal(size=(20, 30))), "dpe")
    with pytest.raises(ln.InputError, match="Too few samples"):
        ln.fit_mssl(ln.Study(expression=rng.normal(size=(10, 3))))
    with pytest.raises(ln.InputError, match="dcpe"):
        ln.fit_mssl(ln.Study(expression=rng.normal(size=(20, 3))), "fast")
