"""How genes' effects depart from a constant: the trait's equation with a block of terms for each gene."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from locusnet._types import Floats, Indices
from locusnet.effects.equation import Terms
from locusnet.effects.varying.adjustment import Adjustment, Controlled
from locusnet.effects.varying.exposure import Basis
from locusnet.model.linear import products

_LEAST_STRENGTH = 10.0  # A gene with a smaller F, given the others, would only add noise to the residual.
_NEARLY_STRAIGHT = 0.9
_LEAST_DIRECTION, _MOST_DIRECTIONS = 10.0, 3  # The first is a chi-squared.


@dataclass(frozen=True, eq=False)
class Departures:
    """`y`, the genes `x` and their instruments `z` are not yet adjusted. Leads are the genes with a fitted block."""

    adjustment: Adjustment
    basis: Basis
    y: Floats
    x: Floats
    z: Floats
    constants: list[int]
    """The genes whose constant effects are fitted."""

    @property
    def shapes(self) -> Floats:
        return self.basis.at_samples[:, 1:]

    @cached_property
    def _equations(self) -> dict[tuple[int, ...], Controlled]:
        return {}

    @cached_property
    def instruments(self) -> Floats:
        return self.adjustment.times(self.z, self.shapes)

    @cached_property
    def constant_terms(self) -> Terms:
        clean = self.adjustment.clean
        return Terms(clean(self.y), clean(self.x), clean(self.z), self.adjustment.df)

    def equation(self, leads: list[int]) -> Controlled:
        if (key := tuple(leads)) not in self._equations:
            fixed = self.constant_terms.equation(self.constants)
            self._equations[key] = self.adjustment.equation(fixed, self.x[:, leads], self.z[:, leads], self.shapes)
        return self._equations[key]

    def fit(self, leads: list[int]) -> tuple[Controlled, Floats, Floats]:
        """The equation, a row of coefficients for each lead, and each row's covariance."""
        equation, size = self.equation(leads), self.shapes.shape[1]
        influence = (equation.z @ np.linalg.pinv(equation.x.T @ equation.z, 1e-12))[:, : len(leads) * size]
        coef = (equation.y @ influence).reshape(len(leads), size)
        return equation, coef, _block_products(influence, size) * equation.squares / equation.df_left

    def fitted(self, leads: list[int]) -> Floats:
        """The part of the trait that the leads' departures make, with only the covariates removed."""
        blocks = Adjustment(self.adjustment.design).times(self.x[:, leads], self.shapes)
        return np.asarray(blocks @ self.fit(leads)[1].ravel())

    def p_values(self, leads: list[int], z: Floats) -> tuple[Floats, Floats]:
        """For each column of instruments: the score test of a constant effect, and the direction of its departure.

        The variance is estimated sample by sample, since a trait's noise often changes with the exposure. Simes' rule
        joins the nested alternatives, so that a straight line is not lost among the spline's degrees of freedom.
        """
        null, size, terms = self.equation(leads), self.shapes.shape[1], self.constant_terms
        own = null.own_part(self.adjustment.times(z, self.shapes))
        # An instrument that also moves a lead, beyond the lead's own, inherits the error in the lead's curve.
        clean, fitted = self.adjustment.clean(z), terms.z[:, leads]
        beyond = clean - fitted @ np.linalg.lstsq(fitted, clean, rcond=1e-6)[0]
        genes = terms.x[:, leads].T
        shared = self.z[:, leads] @ np.linalg.lstsq(genes @ fitted, genes @ beyond, rcond=1e-9)[0]
        scores = (null.residual @ own).reshape(-1, size)
        weighted = (own - self.adjustment.times(shared, self.shapes)) * null.residual[:, None]
        squares = self._nested_squares(
            scores, _block_products(weighted, size) * len(own) / (null.df_left + len(leads) * size)
        )
        p = np.sort(special.chdtrc(self.basis.steps, squares), axis=1)
        p = (p * p.shape[1] / np.arange(1, p.shape[1] + 1)).min(axis=1)
        return np.where(scores.any(axis=1), p, np.nan), scores

    def stepwise(self, start: list[int], favour: Floats) -> list[int]:
        """The genes whose departures earn a price at which one would enter by chance, less `favour`."""
        size, steps = self.shapes.shape[1], self.basis.steps
        prices = special.chdtri(steps, min(1 / max(self.z.any(axis=0).sum(), 1), 0.05) / len(steps))
        most = (self.adjustment.df // 4 - len(self.constants)) // size
        leads: list[int] = []
        for gene in start:
            leads += [gene] * (len(leads) < most and bool(self._separable(leads, [gene])[0]))
        seen = set()
        while (state := frozenset(leads)) not in seen:
            seen.add(state)
            equation, coef, covariance = self.fit(leads)
            margins = (self._nested_squares(coef, covariance) - prices).max(axis=1) + favour[leads]
            if leads and margins.min() < 0:
                del leads[margins.argmin()]
                continue
            own, variance = equation.own_part(self.instruments), equation.squares / equation.df_left
            scores = (equation.residual @ own).reshape(-1, size)
            gains = (self._nested_squares(scores, _block_products(own, size) * variance) - prices).max(axis=1) + favour
            gains[~self._separable(leads, slice(None))] = -np.inf
            if gains.max() > 0 and len(leads) < most:
                leads.append(int(gains.round(6).argmax()))  # Rounding errors must not choose between twins.
        return sorted(leads)

    def directions(self, leads: list[int]) -> list[Floats]:
        """Coefficients of length 1: those of the line, and a few that hold most of the evidence for the leads.

        The line is always there, since a polygenic trend can be too spread out to make any gene a lead.
        """
        line = [np.eye(self.shapes.shape[1])[0]] * (self.basis.steps[0] == 1)
        if not leads:
            return line
        _, coef, covariance = self.fit(leads)
        errors = np.sqrt(np.trace(covariance, axis1=1, axis2=2) / coef.shape[1])
        _, sizes, axes = np.linalg.svd(coef / np.maximum(errors, 1e-12)[:, None], full_matrices=False)
        count = np.clip((sizes**2 > coef.shape[1] + _LEAST_DIRECTION).sum(), 1, _MOST_DIRECTIONS)
        return line + [axis for axis in axes[:count] if not line or axis[0] ** 2 < _NEARLY_STRAIGHT]

    def along(self, direction: Floats, leads: list[int]) -> tuple[Floats, Terms]:
        """One curve, and the problem in which every effect is a multiple of it. The leads' other parts are removed."""
        direction = direction / np.linalg.norm(direction)
        shape, (equation, coef, _) = self.shapes @ direction, self.fit(leads)
        x, z = (self.adjustment.times(part, shape[:, None]) for part in (self.x, self.z))
        z[:, products(z, z) < 1e-9 * len(z)] = 0
        # Each part goes back as it was taken out. More of a lead's noise would pass for corroboration.
        genetic, taken = self.adjustment.times(equation.genetic, shape[:, None]), equation.noise_coef @ direction
        y = equation.residual + genetic @ (coef @ direction) + (x[:, leads] - genetic) @ taken
        return shape, Terms(y, x, z, equation.df_left + len(leads))

    def _separable(self, leads: list[int], genes: list[int] | slice) -> Indices:
        terms = self.constant_terms
        equation = terms.equation(leads)
        return np.asarray(equation.strength(terms.x[:, genes], equation.own_part(terms.z[:, genes])) >= _LEAST_STRENGTH)

    def _nested_squares(self, values: Floats, covariance: Floats) -> Floats:
        """Each row's chi-squared on its first few entries, for each of the basis's steps."""
        floor = 1e-9 * np.trace(covariance, axis1=1, axis2=2) + 1e-200
        factor = np.linalg.cholesky(covariance + floor[:, None, None] * np.eye(values.shape[1]))
        squares = np.cumsum(np.linalg.solve(factor, values[:, :, None])[:, :, 0] ** 2, axis=1)
        return squares[:, np.subtract(self.basis.steps, 1)]


def _block_products(columns: Floats, size: int) -> Floats:
    """The Gram matrix of each run of `size` columns."""
    blocks = np.ascontiguousarray(columns.T).reshape(-1, size, len(columns))
    return np.asarray(blocks @ blocks.transpose(0, 2, 1))
