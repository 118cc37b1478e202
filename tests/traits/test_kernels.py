"""Each kernel against a plain twin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import locusnet as ln
from locusnet import _core
from locusnet.model.spectrum import Spectrum
from locusnet.traits.baselines import completed_covariance, multi_trait_loadings
from locusnet.traits.mixed import MixedFit
from reference import traits as plain

RUN = _core.Run(1, None)


def arrays(*sizes, **options):
    study = ln.simulate.connected_traits(*sizes, **options).study
    return np.array(study.dosages(), order="F"), np.array(study.traits, order="F")


@pytest.mark.parametrize(("n", "alpha", "max_cond", "df_used"), [(150, 0.05, 3, 0), (61, 0.2, -1, 2), (100, 0.1, 1, 1)])
def test_selection_matches_the_plain_twin(n, alpha, max_cond, df_used):
    x, y = arrays(n, 3, 40, linkage=0.8, seed=n)
    x[:, 7], x[:, 8], x[:, 9] = 2 - x[:, np.abs(np.corrcoef(y[:, 0], x.T)[0, 1:]).argmax()], 1, x[:, 3] + x[:, 20]
    covariates = np.random.default_rng(0).normal(size=(n, df_used)) + 0.3 * x[:, :df_used]
    used = np.arange(n) % 10 > 0
    found = _core.select_neighbours(x, np.where(used[:, None], y, np.nan), covariates, alpha, max_cond, RUN)
    data = np.column_stack([y, x])[used]
    assert found == [plain.hiton(data, t, covariates[used], alpha, max_cond % 100) for t in range(3)]
    assert sum(map(len, found)) >= 6


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_dag_under_tiers(seed):
    x, y = arrays(200, 4, 3, loci=1, degree=2.5, seed=seed)
    tiers, data = [0, 0, seed % 2, 0], np.column_stack([y, x])
    parents = _core.search_parents(x, y, x[:, :0], [4, 5, 6], 0.5, tiers, 0, RUN)
    score = sum(plain.family_score(data, 4, child, own, np.log(3)) for child, own in enumerate(parents))
    assert score == pytest.approx(plain.best_score(data, tiers, np.log(3)))


def test_directions_match_the_plain_twin():
    verdicts = []
    for seed in range(6):
        x, y = arrays(350, 5, 12, loci=2, degree=2.5, seed=seed)
        rng = np.random.default_rng(seed)
        covariates, weights = rng.normal(size=(350, seed % 3)), rng.uniform(0.3, 1, y.shape) ** (seed % 2)
        y += 3 * covariates.sum(axis=1, keepdims=True)
        y[rng.random(y.shape) < 0.03] = np.nan
        parents = _core.search_parents(x, y, covariates, list(range(5, 17)), 0.5, [], 0, RUN)
        found = _core.unoriented_parents(x, y, covariates, parents, 0.5, [], 0, weights if seed % 2 else None, RUN)
        for target, own in enumerate(parents):
            for source in (parent for parent in own if parent < 5):
                data = np.column_stack([y, x])
                verdicts.append(plain.is_oriented(data, covariates, weights[:, target], parents, source, target))
                assert verdicts[-1] == (source not in found[target])
    assert 0.1 < np.mean(verdicts) < 0.9


def test_ridge_matches_leaving_each_row_out():
    rng = np.random.default_rng(1)
    x, covariates = rng.normal(size=(37, 5)) * [1, 1e4, 1, 1e-4, 1] + 3, rng.normal(size=(37, 2))
    y, basis = 0.5 * x[:, 0] + covariates[:, 0] + rng.normal(size=37), _core.covariate_basis(covariates)
    (coef, penalty), (slopes, best) = _core.ridge(x, y, basis, True), plain.ridge_by_refitting(x, y, covariates)
    assert 1e-3 < penalty == pytest.approx(best)
    assert_allclose(coef, slopes, rtol=1e-5)
    exact = np.linalg.lstsq(np.column_stack([x, basis]), y, rcond=None)[0][:5]
    assert_allclose(_core.ridge(x, y, basis, False)[0], exact, rtol=1e-6)


def test_missing_values_that_depend_on_another_trait_leave_the_covariance_unbiased():
    """With one trait complete, maximum likelihood is the regression on it (Anderson 1957)."""
    y = np.random.default_rng(0).multivariate_normal([0, 5], [[1, 1.4], [1.4, 4]], 2000)
    seen = y[:, 0] > -0.3
    slope, intercept = np.polyfit(*y[seen].T, 1)
    first, noise = y[:, 0].var(), np.var(y[seen, 1] - intercept - slope * y[seen, 0])
    y[~seen, 1] = np.nan
    expected = [[first, slope * first], [slope * first, slope**2 * first + noise]]
    assert_allclose(completed_covariance(y, RUN), expected, rtol=0.005)


@pytest.fixture(scope="module")
def related():
    rng = np.random.default_rng(3)
    z = rng.normal(size=(60, 25)) / 5
    return z @ z.T, z @ rng.normal(size=(25, 2)) @ [[1, 0.7], [0, 0.7]] + rng.normal(size=(60, 2)) * 0.7


def test_variance_components_maximise_the_likelihood(related):
    kinship, y = related
    values, axes = np.linalg.eigh(kinship)

    def matrices(roots):
        return [(root := np.array([[a, 0], [b, c]])) @ root.T for a, b, c in roots.reshape(2, 3)]

    def deviance(roots):
        covariance = sum(np.kron(part, k) for part, k in zip(matrices(roots), (kinship, np.eye(60)), strict=True))
        return np.linalg.slogdet(covariance)[1] + y.T.ravel() @ np.linalg.solve(covariance, y.T.ravel())

    best = optimize.minimize(deviance, [0.7, 0, 0.7] * 2).x
    assert_allclose(_core.trait_covariances(axes.T @ y, values, 500, RUN), matrices(best), atol=1e-3)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_multi_trait_blup_solves_the_kronecker_system(related, missing):
    (kinship, y), genetic, residual = related, np.array([[1, 0.7], [0.7, 1]]), np.array([[0.5, -0.2], [-0.2, 0.6]])
    seen = np.random.default_rng(0).random(y.shape) >= missing
    flat, between = seen.T.ravel(), np.kron(genetic, kinship)
    covariance = (between + np.kron(residual, np.eye(60)))[np.ix_(flat, flat)]
    expected = (between[:, flat] @ np.linalg.solve(covariance, y.T.ravel()[flat])).reshape(2, -1).T
    found = kinship @ multi_trait_loadings(Spectrum.of_matrix(kinship), y * seen, seen, genetic, residual)
    assert_allclose(found, expected, atol=1e-7)


def test_without_correlations_multi_trait_blup_is_single_trait_blup(related):
    (kinship, y), ones = related, np.ones((60, 1))
    fits = [MixedFit.of(spectrum := Spectrum.of_matrix(kinship), ones, column) for column in y.T]
    h2, centred = np.array([fit.h2 for fit in fits]), np.column_stack([fit.residuals for fit in fits])
    found = multi_trait_loadings(spectrum, centred, y == y, np.diag(h2), np.diag(1 - h2))
    assert h2.min() > 0.2
    assert_allclose(found, np.column_stack([fit.loadings for fit in fits]), atol=1e-9)


def test_closed_form_held_out_blups_equal_refits(related):
    kinship, y = related
    fit = MixedFit.of(Spectrum.of_matrix(kinship), np.ones((60, 1)), y[:, 0])
    covariance = kinship + (1 - fit.h2) / fit.h2 * np.eye(60)
    for folds, found in (
        (np.arange(60) % 4, fit.held_out(np.arange(60) % 4)),
        (np.arange(60), fit.residuals - fit.left_out_errors()),
    ):
        rest = folds != 1
        expected = kinship[np.ix_(~rest, rest)] @ np.linalg.solve(covariance[np.ix_(rest, rest)], fit.residuals[rest])
        assert_allclose(found[~rest], expected)


def test_the_lasso_keeps_the_residuals_behind_its_error():
    x, y = arrays(90, 1, 30)
    folds, options = np.arange(90) % 3, _core.LassoOptions(keep_held_out=True)
    [fit] = _core.cross_validate_lasso(x, y, folds, options, [], RUN)
    assert np.mean(fit.held_out**2) == pytest.approx(fit.errors[fit.chosen])
    assert np.corrcoef(fit.held_out, y[:, 0])[0, 1] > 0.7
