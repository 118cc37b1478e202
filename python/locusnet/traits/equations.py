"""Given the arcs, each trait's equation: by ridge, by least squares, or with a polygenic term."""

from dataclasses import dataclass

import numpy as np

from locusnet import _core
from locusnet.io.common import Floats, Indices
from locusnet.study.spectrum import Spectrum
from locusnet.traits.linear import Fit, spread_of
from locusnet.traits.mixed import MixedFit, marker_effects
from locusnet.traits.structure import Parents
from locusnet.traits.training import Sample, Training

_ENOUGH_COMPLETE = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Equations(Fit):
    """``y = y @ arcs + markers @ direct + markers @ polygenic + fixed effects + e``, with independent errors."""

    parents: Parents
    arcs: Floats
    loci: Indices
    """The markers that are parents."""
    direct: Floats
    """A row for each of the loci."""
    polygenic: Floats | None
    variances: Floats

    @property
    def covariance(self) -> Floats:
        """Of the traits, given the markers."""
        spread = spread_of(self.arcs)
        return np.asarray(spread.T * self.variances @ spread)


def estimate(training: Training, parents: Parents) -> Equations:
    """Each trait on the lines that have it."""
    equations = _Collector(training, parents)
    for sample in training.samples:
        for trait in sample.traits:
            x, complete = equations.predictors(sample, parents[trait])
            y = training.y[sample.rows, trait]
            coef = _core.ridge(x, y, sample.basis, training.recipe.ridge)[0] if x.shape[1] else np.empty(0)
            left = y - x @ coef
            errors = left - sample.basis @ (sample.basis.T @ left)
            equations.add(sample, trait, parents[trait], coef, left, errors[complete])
    return equations.solved()


def estimate_with_polygenic(training: Training, parents: Parents, spectra: list[Spectrum]) -> Equations:
    """As `estimate`, by generalised least squares. Arcs from markers stay only if they still pay their price."""
    lines, count = training.lines, len(parents)
    equations, loadings, shares = _Collector(training, parents), np.zeros_like(training.y), np.zeros(count)
    for sample, spectrum in zip(training.samples, spectra, strict=True):
        n, fixed = sample.basis.shape
        price = np.log(n) + 2 * training.recipe.gamma * np.log(lines.unlinked)
        for trait in sample.traits:
            own, y = list(parents[trait]), training.y[sample.rows, trait]
            x, complete = equations.predictors(sample, own)
            while True:
                fit = MixedFit.of(spectrum, np.column_stack([sample.basis, x]), y)
                gains = n * np.log1p(fit.t_squared[fixed:] / max(n - fixed - len(own), 1))
                gains[np.less(own, count)] = np.inf
                if gains.min(initial=np.inf) >= price:
                    break
                del own[weakest := int(gains.argmin())]
                x = np.delete(x, weakest, axis=1)
            loadings[sample.rows, trait], shares[trait] = fit.loadings, fit.share
            coef = fit.coef[fixed:]
            equations.add(sample, trait, own, coef, y - x @ coef - fit.residuals, fit.left_out_errors()[complete])
    return equations.solved(marker_effects(lines, loadings), shares)


class _Collector:
    def __init__(self, training: Training, parents: Parents) -> None:
        self.training, self.count = training, len(parents)
        self.variables = np.array(sorted({*range(self.count), *(p for own in parents for p in own)}), dtype=np.intp)
        self.values = np.column_stack(
            [training.y, training.lines.markers[:, self.variables[self.count :] - self.count]]
        )
        self.parents: Parents = [[] for _ in parents]
        self.coef = np.zeros((len(self.variables), self.count))
        self.fixed, self.variances = np.zeros((training.lines.fixed.shape[1], self.count)), np.zeros(self.count)

    def predictors(self, sample: Sample, parents: list[int]) -> tuple[Floats, np.ndarray]:
        """The parents' values, and the lines on which to judge the error.

        A missing parent counts as its expectation given the markers and the other parents. The trait itself has no say
        in that, so the slopes stay unbiased.
        """
        x = self.values[np.ix_(sample.rows, np.searchsorted(self.variables, parents))]
        complete = ~np.isnan(x).any(axis=1)
        if not complete.all():
            traits, markers = np.less(parents, self.count), self.values[sample.rows, self.count :]
            covariates = self.training.lines.covariates[sample.rows]
            x[:, traits] = _core.complete_traits(markers, x[:, traits], covariates, self.training.job.run())[0]
        return x, complete | (complete.sum() < _ENOUGH_COMPLETE)

    def add(self, sample: Sample, trait: int, parents: list[int], coef: Floats, left: Floats, errors: Floats) -> None:
        """`left` is what remains for the intercept and the covariates."""
        self.parents[trait] = parents
        self.coef[np.searchsorted(self.variables, parents), trait] = coef
        self.fixed[:, trait] = sample.solver @ left
        n, spent = sample.basis.shape
        self.variances[trait] = errors @ errors / len(errors) * n / max(n - spent - len(parents), 1)

    def solved(self, polygenic: Floats | None = None, shares: Floats | None = None) -> Equations:
        arcs, used = self.coef[: self.count], np.isin(self.variables, [p for own in self.parents for p in own])
        used[: self.count] = False
        loci, direct = self.variables[used] - self.count, self.coef[used]
        columns, own = loci, direct
        if polygenic is not None:
            columns, own = np.arange(len(polygenic)), polygenic.copy()
            own[loci] += direct
        spread = spread_of(arcs)
        return Equations(
            fixed=self.fixed @ spread,
            columns=columns,
            weights=own @ spread,
            heritability=shares,
            parents=self.parents,
            arcs=arcs,
            loci=loci,
            direct=direct,
            polygenic=polygenic,
            variances=self.variances,
        )
