"""Covariates are taken out on all samples, which must not let the training samples tell on the held-out ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import lasso_path

import locusnet as ln
from locusnet import _core
from locusnet.model.folds import ErrorContrasts
from reference.studies import linked_genotypes

RUN = _core.Run(1, None)
N, FOLDS = 90, np.arange(90) % 10


def data(genes, effect, seed=0):
    """Twelve covariates, three of which code a batch, and more variants than samples."""
    rng = np.random.default_rng(seed)
    x = linked_genotypes(rng, N, 300, 0.5)
    covariates = np.column_stack([rng.normal(size=(N, 9)), np.eye(4)[rng.integers(4, size=N), 1:]])
    y = effect * x[:, 10 * np.arange(genes)] + covariates @ rng.normal(size=(12, genes)) + rng.normal(size=(N, genes))
    return x, y, covariates


def adjusted(x, y, covariates):
    basis = _core.covariate_basis(np.asfortranarray(covariates))
    return *(_core.adjust(part, basis, [], [], RUN).values for part in (x, y)), basis


def fit(x, y, basis, folds=FOLDS, **options):
    return _core.cross_validate_lasso(x, y, folds, _core.LassoOptions(**options), [], RUN, basis)


@pytest.mark.parametrize("options", [{}, {"screen_p": 0.2}], ids=["all", "screened"])
def test_noise_is_not_predicted(options):
    x, y, covariates = map(pd.DataFrame, data(genes=20, effect=0))
    model = ln.fit_eqtls(ln.Study(genotypes=x, expression=y, covariates=covariates), **options)
    assert abs(model.genes["cv_r2"].mean()) < 0.05
    assert model.weights["gene"].value_counts().reindex(model.genes.index, fill_value=0).median() < 5


def test_the_errors_are_those_of_adjusting_within_each_fold():
    x, y, basis = adjusted(*data(genes=12, effect=1.5))
    ratios = []
    for gene, found in zip(y.T, fit(x, y, basis, stop_early=False, path_length=8, smallest_ratio=0.05), strict=True):
        squares = np.zeros(8)
        for fold in range(10):
            train, both = fold != FOLDS, np.column_stack([gene, x])
            both = both - basis @ np.linalg.lstsq(basis[train], both[train])[0]
            z = both[:, 1:] / both[train, 1:].std(axis=0)
            path = lasso_path(z[train], both[train, 0], alphas=found.penalties, tol=1e-3)[1]
            squares += ((both[~train, :1] - z[~train] @ path) ** 2).sum(axis=0)
        ratios.append(found.errors / found.errors[0] / (squares / squares[0]))
    assert_allclose(np.mean(ratios, axis=0), 1, atol=0.1)


def test_the_fit_on_all_samples_is_that_of_the_adjusted_data():
    x, y, basis = adjusted(*data(genes=3, effect=1.5))
    for gene, found in zip(y.T, fit(x, y, basis, keep_held_out=True), strict=True):
        exact = lasso_path(x, gene, alphas=found.penalties[: found.chosen + 1], tol=1e-12, max_iter=100_000)[1][:, -1]
        assert exact.any()
        assert_allclose(np.bincount(found.lasso.columns, found.lasso.coef, 300), exact, atol=1e-5)
        assert_allclose(np.mean(found.held_out**2), found.errors[found.chosen])
        assert np.corrcoef(found.held_out, gene - x @ exact)[0, 1] > 0.8


def test_the_coding_of_the_covariates_does_not_matter():
    x, y, covariates = data(genes=2, effect=1)
    recoded = covariates @ np.random.default_rng(1).normal(size=(12, 12)) + 5
    for one, other in zip(fit(*adjusted(x, y, covariates)), fit(*adjusted(x, y, recoded)), strict=True):
        assert_allclose(one.errors, other.errors, rtol=1e-6)


def test_folds_may_be_single_samples():
    found = fit(*adjusted(*data(genes=1, effect=2)), folds=np.arange(N), path_length=10)[0]
    assert found.strict.columns.tolist() == [0]
    assert found.errors[found.chosen] < 0.7


def test_an_allele_that_only_held_out_samples_carry_predicts_nothing():
    rng = np.random.default_rng(0)
    x, y, basis = adjusted(np.eye(N), rng.normal(size=(N, 10)), rng.normal(size=(N, 1)))
    for found in fit(x, y, basis, stop_early=False, path_length=5, smallest_ratio=0.3):
        assert max(found.errors) < 1.2


def test_free_rows_are_independent_and_keep_every_product():
    x, _, basis = adjusted(*data(genes=1, effect=0))
    contrasts = ErrorContrasts(np.arange(N)[::-1], np.asfortranarray(basis[::-1]))
    rotated, mixing = contrasts.rotate(x), contrasts.rotate(np.eye(N) - basis @ basis.T)
    assert rotated.shape == (N - 12, 300)
    assert_allclose(rotated.T @ rotated / (N - 12), x.T @ x / N, atol=1e-12)
    assert_allclose(mixing @ mixing.T * N / (N - 12), np.eye(N - 12) - 1 / (N - 12), atol=1e-12)
    assert np.array_equal(mixing.argmax(axis=1), contrasts.kept)


def test_a_fold_that_leaves_only_what_the_covariates_fit_is_refused():
    x, y, _ = map(pd.DataFrame, data(genes=1, effect=0))
    study = ln.Study(genotypes=x, expression=y, covariates=pd.DataFrame(np.eye(N)[:, :4]))
    with pytest.raises(ln.InputError, match="too few samples to train on, beyond the 4 covariate columns"):
        ln.fit_eqtls(study, folds=np.arange(N) < 5)


def test_stars_is_no_bolder_with_many_covariates():
    rng = np.random.default_rng(0)
    noise, covariates = pd.DataFrame(rng.normal(size=(N, 40))), pd.DataFrame(rng.normal(size=(N, 45)))
    adjusted, plain = (
        len(ln.graphical_model(table, penalty="stars", covariates=given).edges)
        for table, given in [(noise, covariates), (noise[:45], None)]
    )
    assert adjusted < 2 * plain + 5


def test_the_order_of_unnamed_samples_does_not_matter_within_a_batch():
    x, y, covariates = data(genes=8, effect=1)
    found = []
    for rows in (np.arange(N), np.random.default_rng(0).permutation(N)):
        batch = covariates[rows, 9:]
        study = ln.Study(genotypes=x[rows], expression=y[rows], covariates=batch, traits=y[rows, :4].sum(1)[:, None])
        genes = ln.select_genes(study, "trait0", preset="paper").genes
        graph = ln.graphical_model(pd.DataFrame(y[rows]), covariates=pd.DataFrame(batch), penalty="cv")
        assert len(graph.genes) == 8  # Both tables number their columns from 0.
        fits = [ln.fit_eqtls(study, **options).genes["cv_r2"] for options in ({}, {"screen_p": 0.1})]
        found.append(np.hstack([*fits, genes["effect"], graph.edges["source_on_target"]]))
    assert_allclose(*found, atol=1e-5)
