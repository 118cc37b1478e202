"""GBLUP for one trait and for several, and the elastic net."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from locusnet import _core
from locusnet._types import Floats
from locusnet.model.spectrum import Spectrum
from locusnet.runtime.memory import memory_limit
from locusnet.traits.linear import Fit
from locusnet.traits.mixed import MixedFit, marker_effects
from locusnet.traits.training import Training

_EM_STEPS = 500


def single_trait_fits(training: Training, spectra: list[Spectrum]) -> dict[int, MixedFit]:
    return {
        trait: MixedFit.of(spectrum, sample.basis, training.y[sample.rows, trait])
        for sample, spectrum in zip(training.samples, spectra, strict=True)
        for trait in sample.traits
    }


def gblup(training: Training, fits: dict[int, MixedFit]) -> Fit:
    fixed, loadings = np.zeros_like(training.baseline), np.zeros_like(training.y)
    h2 = np.zeros(training.y.shape[1])
    for sample in training.samples:
        for trait in sample.traits:
            fixed[:, trait] = sample.solver @ (sample.basis @ fits[trait].coef)
            loadings[sample.rows, trait], h2[trait] = fits[trait].loadings, fits[trait].h2
    weights = marker_effects(training.lines, loadings)
    return Fit(fixed=fixed, columns=np.arange(len(weights)), weights=weights, heritability=h2)


def gblup_held_out(training: Training, fits: dict[int, MixedFit]) -> Floats:
    predicted = np.zeros_like(training.y)
    for trait, fit in fits.items():
        predicted[training.seen[:, trait], trait] = fit.held_out(training.inner_folds[training.seen[:, trait]])
    return predicted


def multi_trait_gblup(training: Training, single: Fit, spectrum: Spectrum) -> Fit:
    """``cov(vec Y) = genetic (x) K + residual (x) I`` about the single-trait fits' fixed effects.

    `spectrum` is that of all training lines.
    """
    assert single.heritability is not None
    lines, rows = training.lines, training.rows
    y = (training.y - lines.fixed @ single.fixed)[rows]
    seen = ~np.isnan(y)
    y[~seen] = 0
    sd = np.sqrt((y**2).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    varying = np.flatnonzero(sd > 1e-10 * np.abs(single.fixed[0]))
    loadings, h2 = np.zeros_like(training.y), np.zeros(len(sd))
    if len(varying):
        y, seen = y[:, varying] / sd[varying], seen[:, varying]
        genetic, residual = _components(training, spectrum, y, seen, single.heritability[varying])
        loadings[np.ix_(rows, varying)] = multi_trait_loadings(spectrum, y, seen, genetic, residual) * sd[varying]
        h2[varying] = np.diag(genetic) / np.diag(genetic + residual)
    weights = marker_effects(lines, loadings)
    return Fit(fixed=single.fixed, columns=single.columns, weights=weights, heritability=h2)


def multi_trait_loadings(spectrum: Spectrum, y: Floats, seen: np.ndarray, genetic: Floats, residual: Floats) -> Floats:
    """The exact BLUP is the kinship times these, whichever values are `seen`. `y` is centred, and 0 elsewhere."""
    from scipy.linalg import eigh

    ratios, canonical = eigh(genetic, residual)
    change = 1 / (1 + np.outer(spectrum.values, np.maximum(ratios, 0))) - 1

    def solve(values: Floats) -> Floats:
        """Times the inverse covariance of complete data."""
        turned = values @ canonical
        return np.asarray((turned + spectrum.axes @ (change * spectrum.rotate(turned))) @ canonical.T)

    def placed(missing: Floats) -> Floats:
        values = np.zeros(y.shape)
        values[~seen] = missing
        return values

    if count := int((~seen).sum()):
        # The missing values' expectations are the values that pull on nothing.
        among_missing = LinearOperator((count, count), lambda missing: solve(placed(missing))[~seen], dtype=float)
        own = np.broadcast_to((canonical**2).sum(axis=1), y.shape)[~seen]
        scaling = LinearOperator((count, count), lambda missing: missing / own, dtype=float)
        y = y + placed(cg(among_missing, -solve(y)[~seen], rtol=1e-9, maxiter=2000, M=scaling)[0])
    return np.asarray(solve(y) * seen @ genetic)


def _components(
    training: Training, spectrum: Spectrum, y: Floats, seen: np.ndarray, h2: Floats
) -> tuple[Floats, Floats]:
    """By EM. Missing values count as 0, which keeps correlations but not variances: `h2` sets those."""
    run, rotated = training.job.run(), spectrum.rotate(y)
    # What the eigenvectors leave enters only through its cross-products, and as many rows as it has dimensions.
    rest = np.zeros((len(y) - len(rotated), y.shape[1]))
    root = np.linalg.svd(y - spectrum.axes @ rotated, full_matrices=False)
    rest[: len(root.S)] = (root.S[:, None] * root.Vh)[: len(rest)]
    values = np.append(spectrum.values, np.zeros(len(rest)))
    genetic, residual = _core.trait_covariances(np.vstack([rotated, rest]), values, _EM_STEPS, run)
    if not seen.all():
        total = completed_covariance(np.where(seen, y, np.nan), run)
        sd = np.sqrt(np.diag(total))
        genetic, residual = _scaled(genetic, sd * np.sqrt(h2)), _scaled(residual, sd * np.sqrt(1 - h2))
        # Missing values weaken the residual correlations most, so those are taken from the total instead.
        sizes, axes = np.linalg.eigh(total - genetic)
        residual = _scaled(axes * np.maximum(sizes, 1e-2) @ axes.T, np.sqrt(np.diag(residual)))
    return genetic, residual + 1e-6 * np.eye(len(residual))


def _scaled(covariance: Floats, sd: Floats) -> Floats:
    factor = sd / np.sqrt(np.maximum(np.diag(covariance), 1e-300))
    return np.asarray(covariance * np.outer(factor, factor))


def completed_covariance(values: Floats, run: _core.Run) -> Floats:
    """The maximum-likelihood covariance of columns with missing values."""
    nothing = np.empty((len(values), 0))
    filled, uncertainty = _core.complete_traits(nothing, values, nothing, run)
    filled = filled - filled.mean(axis=0)
    return np.asarray((filled.T @ filled + uncertainty) / len(values))


@dataclass(frozen=True, eq=False, kw_only=True)
class ElasticNet(Fit):
    held_out: Floats
    """Each training line's deviation from the baseline, as predicted from the other inner folds."""


def elastic_net(training: Training) -> ElasticNet:
    """Mixing 0.5, with each trait's penalty chosen on the inner folds."""
    lines, run = training.lines, training.job.run()
    fixed, held_out = training.baseline.copy(), np.zeros_like(training.y)
    weights = np.zeros((lines.markers.shape[1], training.y.shape[1]))
    gram_limit = min(20_000, int(np.sqrt(memory_limit() / 64)))  # An eighth of it, since folds run side by side.
    options = _core.LassoOptions(l1_ratio=0.5, path_length=40, gram_limit=gram_limit, keep_held_out=True)
    for sample in training.samples:
        folds = np.unique(training.inner_folds[sample.rows], return_inverse=True)[1]
        if len(folds) - (sizes := np.bincount(folds)).max() < 2 + sample.basis.shape[1]:
            continue
        x = _core.adjust(lines.markers, sample.basis, sample.rows, [], run)
        y = _core.adjust(training.y, sample.basis, sample.rows, sample.traits, run)
        fits = _core.cross_validate_lasso(x.values, y.values, folds, options, [], run, sample.basis)
        for trait, values, unit, fit in zip(sample.traits, y.values.T, y.scale, fits, strict=True):
            if not unit:
                continue
            columns = fit.lasso.columns
            weights[columns, trait] = fit.lasso.coef * unit / x.scale[columns]
            fixed[:, trait] -= sample.solver @ lines.markers[np.ix_(sample.rows, columns)] @ weights[columns, trait]
            means = -np.bincount(folds, values) / (len(folds) - sizes)
            held_out[sample.rows, trait] = (values - fit.held_out - means[folds]) * unit
    used = np.flatnonzero(weights.any(axis=1))
    return ElasticNet(fixed=fixed, columns=used, weights=weights[used], held_out=held_out)
