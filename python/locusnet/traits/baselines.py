"""GBLUP for several traits, and the elastic net."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from locusnet import _core
from locusnet._types import Floats, Indices, Mask
from locusnet.model.spectrum import Spectrum
from locusnet.traits.linear import Fit
from locusnet.traits.mixed import marker_effects
from locusnet.traits.training import Sample, Training

_EM_STEPS = 500
_SCREENED = 1500
"""Where the markers are too many to hold, about so many pass the elastic net's screen in each fold."""


def multi_trait_gblup(training: Training, single: Fit) -> Fit:
    """``cov(vec Y) = genetic (x) K + residual (x) I`` about the single-trait fits' fixed effects."""
    loadings, h2 = np.zeros_like(training.y), np.zeros(training.y.shape[1])
    if together := Together.of(training, single, _EM_STEPS):
        found = multi_trait_loadings(together.spectrum, together.y, together.seen, together.genetic, together.residual)
        loadings[np.ix_(training.rows, together.traits)] = found * together.units
        h2[together.traits] = np.diag(together.genetic) / np.diag(together.genetic + together.residual)
    weights = marker_effects(training.lines, loadings)
    return Fit(fixed=single.fixed, columns=single.columns, weights=weights, heritability=h2)


def trait_correlations(training: Training, single: Fit) -> Floats:
    """The genetic and the residual ones. EM stops early, which keeps those of weak heritabilities from the extremes."""
    found = np.array([np.eye(training.y.shape[1])] * 2)
    if len(found[0]) > 1 and (together := Together.of(training, single, _EM_STEPS // 5)):
        for own, covariance in zip(found, (together.genetic, together.residual), strict=True):
            own[np.ix_(together.traits, together.traits)] = _scaled(covariance, np.ones(len(covariance)))
            np.fill_diagonal(own, 1)
    return found


class Together(NamedTuple):
    """The traits that vary, on all training lines: weighted, standardised, and with their variance components."""

    traits: Indices
    spectrum: Spectrum
    y: Floats
    seen: Mask
    units: Floats
    genetic: Floats
    residual: Floats

    @classmethod
    def of(cls, training: Training, single: Fit, steps: int) -> "Together | None":
        assert single.heritability is not None
        lines, rows = training.lines, training.rows
        weights = lines.line_weights(rows)
        root = 1 if weights is None else weights[:, None] ** 0.5
        y = (training.y - lines.fixed @ single.fixed)[rows] * root
        seen = ~np.isnan(y)
        y[~seen] = 0
        sd = np.sqrt((y**2).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
        if not len(varying := np.flatnonzero(sd > 1e-10 * np.abs(single.fixed[0]))):
            return None
        spectrum = lines.spectrum if weights is None and len(rows) == len(lines.y) else lines.spectrum_of(rows, weights)
        y, seen = y[:, varying] / sd[varying], seen[:, varying]
        components = _components(training, spectrum, y, seen, single.heritability[varying], steps)
        return cls(varying, spectrum, y, seen, sd[varying] * root, *components)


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
    training: Training, spectrum: Spectrum, y: Floats, seen: np.ndarray, h2: Floats, steps: int
) -> tuple[Floats, Floats]:
    """By EM. Missing values count as 0, which keeps correlations but not variances: `h2` sets those."""
    run, rotated = training.job.run(), spectrum.rotate(y)
    # What the eigenvectors leave enters only through its cross-products, and as many rows as it has dimensions.
    rest = np.zeros((len(y) - len(rotated), y.shape[1]))
    root = np.linalg.svd(y - spectrum.axes @ rotated, full_matrices=False)
    rest[: len(root.S)] = (root.S[:, None] * root.Vh)[: len(rest)]
    values = np.append(spectrum.values, np.zeros(len(rest)))
    genetic, residual = _core.trait_covariances(np.vstack([rotated, rest]), values, steps, run)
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
    weights = np.zeros((len(lines.markers), training.y.shape[1]))
    options = _core.LassoOptions(l1_ratio=0.5, path_length=40, keep_held_out=True)
    for sample in training.samples:
        folds = np.unique(training.inner_folds[sample.rows], return_inverse=True)[1]
        if len(folds) - (sizes := np.bincount(folds)).max() < 2 + sample.basis.shape[1]:
            continue
        y = sample.adjust(training.y[:, sample.traits], run)
        fits = _net_fits(training, sample, y.values, folds, options)
        for trait, values, unit, (fit, columns, scales) in zip(sample.traits, y.values.T, y.scale, fits, strict=True):
            if not unit:
                continue
            weights[columns, trait] = fit.lasso.coef * unit / scales
            fixed[:, trait] -= sample.solver @ lines.markers.times(columns, weights[columns, trait])[sample.rows]
            means = -np.bincount(folds, values) / (len(folds) - sizes)
            predicted = ((values - fit.held_out - means[folds]) * unit)[:, None]
            held_out[sample.rows, trait] = sample.null.unwhiten(predicted, run)[:, 0]
    used = np.flatnonzero(weights.any(axis=1))
    return ElasticNet(fixed=fixed, columns=used, weights=weights[used], held_out=held_out)


def _net_fits(
    training: Training, sample: Sample, y: Floats, folds: Indices, options: _core.LassoOptions
) -> Iterator[tuple[_core.LassoFit, Indices, Floats]]:
    """For each of the sample's traits: the fit, its markers, and their scales."""
    markers, run = training.lines.markers, training.job.run()
    if markers.held is not None:
        x = sample.adjust(markers.held, run)
        for fit in _core.cross_validate_lasso(x.values, y, folds, options, [], run, sample.basis):
            yield fit, fit.lasso.columns.astype(np.intp), x.scale[fit.lasso.columns]
        return
    # Each fold screens on its own training lines, or the held-out error would be flattered.
    sizes = np.sort(np.abs(training.marginal[:, sample.traits]), axis=0)
    thresholds = sizes[-min(_SCREENED, len(sizes))].clip(1e-6, 0.99)
    passed: list[list[int]] = [[] for _ in thresholds]
    for piece in markers.pieces(training.lines.unlinked):
        block = sample.adjust(markers.take(piece), run).values
        for at, own in enumerate(passed):
            own += piece[
                _core.screen_columns(block, y[:, at : at + 1], folds, thresholds[at], run, sample.basis)[1]
            ].tolist()
    for at, own in enumerate(passed):
        columns = np.array(own or [0])
        x, allowed = sample.adjust(markers.take(columns), run), _core.Candidates([], None, screen=thresholds[at])
        [fit] = _core.cross_validate_lasso(x.values, y[:, at : at + 1], folds, options, [allowed], run, sample.basis)
        yield fit, columns[fit.lasso.columns], x.scale[fit.lasso.columns]
