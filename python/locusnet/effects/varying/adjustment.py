"""Products of columns with functions of the exposure, free of the covariates and of the genetic background."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.effects.background import Background, adjusted_relationships
from locusnet.effects.instruments import InstrumentSearch
from locusnet.effects.varying.equation import Equation, Terms
from locusnet.model.linear import products, residualise
from locusnet.model.null import NullModel

_CONFOUNDING = np.r_[0, np.geomspace(0.5, 1e4, 30)]  # Its variance, in units of the least sampling error's.


@dataclass(frozen=True, eq=False)
class Controlled(Equation):
    """An equation whose trait has lost the effects of the genes' noise."""

    genetic: Floats
    """The genes' predicted expression, not adjusted."""
    noise_coef: Floats
    """What was taken out: a row for each gene, and a column for each shape."""


@dataclass(frozen=True, eq=False)
class Adjustment:
    null: NullModel
    relationships: Floats | None = None
    backgrounds: tuple[Background, ...] = ()
    """The one that is constant, and then those that vary, each along one curve."""

    @property
    def df(self) -> int:
        return int(self.null.n - self.null.covariates - 1 - sum(len(part.basis.T) for part in self.backgrounds))

    def clean(self, columns: Floats) -> Floats:
        columns = residualise(self.null.basis, columns)
        for background in self.backgrounds:
            columns = background.remove(columns)
        return columns

    def times(self, columns: Floats, shapes: Floats) -> Floats:
        """Each column times each of `shapes`, in a run for each column."""
        return self.clean((columns[:, :, None] * shapes[:, None]).reshape(len(columns), -1))

    def predicted_expression(self, x: Floats, z: Floats) -> Floats:
        """What the instruments `z` predict of the genes `x`. It is fitted on clean columns, but is not itself clean."""
        return np.asarray(z @ np.linalg.lstsq(self.clean(z), self.clean(x), rcond=1e-6)[0])

    def equation(self, given: Equation, x: Floats, z: Floats, shapes: Floats) -> Controlled:
        """`given`, with a block of terms before its own for each gene of `x`, whose instruments are `z`.

        With so many terms the usual estimator is nearly singular, since chance products of instruments with the genes'
        noise add up. So the predicted expressions stand for the genes, and the noise's effect is taken from the trait,
        at coefficients from a first fit that has the noise as further covariates (a control function).
        """
        fitted = self.predicted_expression(x, z)
        genetic, noise = self.times(fitted, shapes), self.times(x - fitted, shapes)
        first = _first_fit(given, genetic, noise, size := shapes.shape[1])
        terms = np.hstack([genetic, given.x]), np.hstack([genetic, given.z])
        return Controlled(given.y - noise @ first, *terms, given.df - len(first), fitted, first.reshape(-1, size))

    def noise(self, residual: Floats) -> Floats:
        """From a clean residual, each sample's predicted non-genetic part, up to a factor."""
        for background in reversed(self.backgrounds):
            residual = background.whiten(residual)
        return residual

    def with_background_along(
        self, shape: Floats, terms: Terms, search: InstrumentSearch, instruments: Indices
    ) -> "Adjustment":
        """Also free of the polygenic effects, ancestry and direct variants whose strength follows `shape`."""
        related = self.relationships
        if related is not None:
            related = self.clean(self.clean(related * np.outer(shape, shape)).T)
        related = adjusted_relationships(self.null, related)
        genotypes = search.genotypes(partial(self._variants_times, shape))
        found = _core.fit_background(genotypes, terms.kernel, instruments, related, self.null.job.run())
        return replace(self, backgrounds=(*self.backgrounds, Background.of(found)))

    def _variants_times(self, shape: Floats, indices: Indices) -> Floats:
        """The given variants, each multiplied by a function of the exposure, cleaned and standardised."""
        values = self.times(self.null.variants(indices.astype(np.intp)).values, shape[:, None])
        scale = np.sqrt(products(values, values) / self.null.n)
        return values / np.where(scale < 1e-6, np.inf, scale)


def _first_fit(given: Equation, genetic: Floats, noise: Floats, size: int) -> Floats:
    """The predicted expressions' coefficients, drawn towards the noise's as far as the two agree, by empirical Bayes.

    The latter are more precise, and differ only by confounding, which mostly leaves the shape of a curve alone.
    """
    both, count = np.hstack([genetic, noise, given.z, given.x]), genetic.shape[1]
    inverse = np.linalg.inv(both.T @ both + 1e-9 * len(both) * np.eye(both.shape[1]))
    coef = inverse @ (both.T @ given.y)
    variance = ((given.y - both @ coef) ** 2).sum() / max(given.df - both.shape[1], 1)
    first = coef[:count].copy()
    for shape in range(size if count else 0):
        contrast = np.eye(count, len(coef))[shape::size] - np.eye(count, len(coef), count)[shape::size]
        errors, axes = np.linalg.eigh(contrast @ inverse @ contrast.T * variance)
        errors, gaps = np.maximum(errors, 1e-30), coef @ contrast.T @ axes
        totals = errors + errors[0] * _CONFOUNDING[:, None]
        likeliest = totals[(np.log(totals) + gaps**2 / totals).sum(axis=1).argmin()]
        first[shape::size] -= axes @ (gaps * errors / likeliest)
    return np.asarray(first)
