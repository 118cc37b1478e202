"""The lasso kernel against its optimality conditions, scikit-learn and plain twins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import enet_path, lars_path

from locusnet import _core
from reference.regression import backward_ebic, ordinary_fit, passing_screen
from reference.studies import linked_genotypes

RUN = _core.Run(1, None)


def problem(n, m, rho=0.7, seed=0):
    rng = np.random.default_rng([n, m, seed])
    x = linked_genotypes(rng, n, m, rho)
    y = x[:, rng.choice(m, min(m, 4), replace=False)] @ [1, -1, 0.7, 0.4][: min(m, 4)] + rng.normal(0, 0.6, n)
    return x, y / y.std(), np.arange(n) % 5


def fit(x, y, folds, candidates=None, **options):
    x, y = np.asfortranarray(x), np.asfortranarray(y[:, None])
    allowed = [candidates] if candidates else []
    return _core.cross_validate_lasso(x, y, folds, _core.LassoOptions(**options), allowed, RUN)[0]


def dense(sparse, m):
    return np.bincount(sparse.columns, sparse.coef, minlength=m)


def standardise(x, rows=slice(None)):
    spread = x[rows].std(axis=0)
    return (x - x[rows].mean(axis=0)) / np.where(spread > 0, spread, np.inf)


def gradient_and_coef(x, y, found):
    z, coef = standardise(x), dense(found.lasso, x.shape[1]) * x.std(axis=0)
    return z.T @ (y - y.mean() - z @ coef) / len(y), coef


def exact_path(z, y, penalties):
    """By homotopy, which is another algorithm than ours."""
    knots, _, path = lars_path(z, y - y.mean(), method="lasso", alpha_min=0.9 * min(penalties))
    return np.array([np.interp(penalties, knots[::-1], row[::-1]) for row in path])


@pytest.mark.parametrize(
    ("n", "m", "rho"),
    [(67, 1, 0), (67, 5, 0.5), (131, 77, 0.9), (101, 333, 0.999), (43, 1999, 0.5), (257, 513, 0.8), (1103, 260, 0.9)],
)
def test_optimality_conditions_hold(n, m, rho):
    for seed in range(3):
        x, y, folds = problem(n, m, rho, seed)
        found = fit(x, y, folds)
        gradient, coef = gradient_and_coef(x, y, found)
        penalty = found.penalties[found.chosen]
        assert found.converged
        assert coef.any() or m > 40 * n
        assert np.abs(gradient).max() < penalty + 1e-6
        assert_allclose(gradient[coef != 0], penalty * np.sign(coef[coef != 0]), atol=1e-6)


@pytest.mark.parametrize(("n", "m"), [(83, 21), (61, 150), (70, 900), (1100, 40)])
def test_coefficients_and_held_out_errors_match_scikit_learn(n, m):
    x, y, folds = problem(n, m)
    found = fit(x, y, folds, stop_early=False, smallest_ratio=0.05, path_length=40)
    assert_allclose(found.penalties, np.abs(standardise(x).T @ y).max() / n * np.geomspace(1, 0.05, 40))
    squares = np.zeros(40)
    for fold in range(5):
        train = folds != fold
        z = standardise(x, train)
        predicted = y[train].mean() + z[~train] @ exact_path(z[train], y[train], found.penalties)
        squares += ((y[~train, None] - predicted) ** 2).sum(axis=0)
    assert_allclose(found.errors, squares / n, rtol=1e-5)
    assert found.chosen == squares.argmin() > 0
    expected = exact_path(standardise(x), y, found.penalties)[:, found.chosen]
    assert_allclose(gradient_and_coef(x, y, found)[1], expected, atol=1e-5)


def test_elastic_net_matches_scikit_learn():
    x, y, folds = problem(90, 130)
    found = fit(x, y, folds, l1_ratio=0.4)
    path = enet_path(standardise(x), y - y.mean(), l1_ratio=0.4, alphas=found.penalties, tol=1e-12, max_iter=10**5)[1]
    assert not path[:, 0].round(10).any()
    assert np.count_nonzero(path[:, found.chosen]) > 4
    assert_allclose(gradient_and_coef(x, y, found)[1], path[:, found.chosen], atol=1e-5)


@pytest.mark.parametrize("shape", ["mcp", "scad"])
@pytest.mark.parametrize(("n", "m"), [(150, 40), (90, 400)])
def test_concave_penalties_reach_a_stationary_point(shape, n, m):
    x, y, folds = problem(n, m)
    found = fit(x, y, folds, shape=getattr(_core.Shape, shape))
    gradient, coef = gradient_and_coef(x, y, found)
    level, size = found.penalties[found.chosen], np.abs(coef)
    slope = np.clip(level - size / 3.7 if shape == "mcp" else (3.7 * level - size) / 2.7, 0, level)
    assert found.converged
    assert (slope == 0).any()
    assert np.abs(gradient).max() < level + 1e-6
    assert_allclose(gradient[size > 0], (slope * np.sign(coef))[size > 0], atol=1e-6)


def test_exact_copies_share_their_coefficient():
    x, y, folds = problem(120, 30)
    alone = fit(x, y, folds)
    lead = np.abs(dense(alone.lasso, 30)).argmax()
    found = fit(np.column_stack([x, 2 - x[:, lead], np.ones(120)]), y, folds)
    coef = dense(found.lasso, 32)
    assert_allclose(coef[[lead, 30, 31]], dense(alone.lasso, 30)[lead] * np.array([0.5, -0.5, 0]), rtol=1e-4)
    assert len(found.strict.columns) == len(alone.strict.columns)


def test_the_early_stop_rarely_changes_the_choice():
    same, lengths = [], []
    for seed in range(30):
        x, y, folds = problem(150, 200, seed=seed)
        early, whole = fit(x, y, folds), fit(x, y, folds, stop_early=False)
        assert_allclose(early.errors, whole.errors[: len(early.errors)])
        same.append(early.chosen == whole.chosen)
        lengths.append(len(early.errors))
    assert np.mean(same) >= 0.9
    assert np.mean(lengths) < 75


@pytest.mark.parametrize("cis", [[], list(range(60))])
def test_the_strict_fit_is_backward_elimination_then_least_squares(cis):
    for seed in range(5):
        x, y, folds = problem(120, 200, seed=seed)
        found = fit(x, y, folds, _core.Candidates(np.array(cis, dtype=int), None))
        kept = backward_ebic(x, y, found.lasso.columns, cis)
        assert 0 < len(kept) < len(found.lasso.columns)
        assert found.strict.columns.tolist() == kept
        effect, se, _, _ = ordinary_fit(y, x[:, kept])
        assert_allclose([found.strict.coef, found.strict_se], [effect, se], rtol=1e-8)
        assert found.strict_r2 == pytest.approx(1 - (y - x[:, kept] @ effect).var())


def test_the_screen_lists_what_passes_in_any_fold():
    rng = np.random.default_rng(1)
    x, y, folds = linked_genotypes(rng, 53, 2300), rng.normal(size=(53, 70)), np.arange(53) % 3
    x[:, 7], x[:, 8] = 1, folds == 0
    found = _core.screen_columns(np.asfortranarray(x), np.asfortranarray(y), folds, 0.4, _core.Run(3, None))
    passes = np.zeros((2300, 70), dtype=bool)
    for train in (folds != fold for fold in range(4)):
        passes |= np.abs(standardise(x[train]).T @ standardise(y[train])) / train.sum() >= 0.4 / np.sqrt(train.mean())
    assert passes.any(axis=0).all()
    assert np.array_equal(found[:2], np.nonzero(passes.T))


def test_each_fold_fits_only_what_passes_its_own_screen():
    x, y, folds = problem(80, 300)
    cis = np.arange(6)
    found = fit(x, y, folds, _core.Candidates(cis, np.arange(300), trans_count=294, screen=0.3))
    squares, chosen = 0, set()
    for train in (folds != fold for fold in range(5)):
        columns = np.union1d(cis, passing_screen(x[train], y[train], 0.3 / np.sqrt(train.mean())))
        z = standardise(x[:, columns], train)
        predicted = y[train].mean() + z[~train] @ exact_path(z[train], y[train], found.penalties)
        squares += ((y[~train, None] - predicted) ** 2).sum(axis=0)
        chosen.add(tuple(columns))
    assert len(chosen) > 1
    assert_allclose(found.errors, squares / 80, rtol=1e-5)


@pytest.mark.parametrize(
    "options", [{"l1_ratio": 0}, {"path_length": 0}, {"smallest_ratio": 1}, {"concavity": 1}, {"links": [(0, 9, 1, 1)]}]
)
def test_the_kernel_refuses_options_out_of_range(options):
    with pytest.raises(ValueError, match=r"must|needs|too small"):
        fit(*problem(30, 3), **options)


@pytest.mark.parametrize(("tolerance", "noise"), [(1e-10, 1e-7), (1e-6, 3e-4)])
def test_copies_are_found_up_to_sign_and_tolerance(tolerance, noise):
    rng = np.random.default_rng(0)
    source = rng.integers(0, 700, 2000)
    x = rng.normal(size=(31, 700))[:, source] * rng.choice([-2, 1], 2000) + rng.normal(0, noise, (31, 2000))
    first = _core.first_copies(np.asfortranarray(standardise(x)), tolerance, RUN)
    assert first.tolist() == [np.argmax(source == own) for own in source]
