"""The trait's equation, y = X b + e with instruments Z: its score test, and the terms that it needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from locusnet._types import Floats, Indices
from locusnet.model.linear import products, subtract_fit

_NOTHING_LEFT = 1e-9  # Of a column's sum of squares.
_LEAST_STRENGTH = 4.0  # A term with a smaller F, given the others, would only add noise to the residual.
_AT_ONCE = 1000


def chunks(indices: Indices) -> list[Indices]:
    """Few enough columns at a time that copies of them take little memory."""
    return np.array_split(indices, len(indices) // _AT_ONCE + 1)


@dataclass(frozen=True, eq=False)
class Equation:
    """The just-identified instrumental-variable fit of `y` on the columns of `x`. All columns are centred."""

    y: Floats
    x: Floats
    z: Floats
    df: int
    """Before the terms are fitted."""

    @cached_property
    def _inverse(self) -> Floats:
        return np.asarray(np.linalg.pinv(self.z.T @ self.x, 1e-12), dtype=float)

    @cached_property
    def residual(self) -> Floats:
        return self.unexplained(self.y)

    @property
    def coef(self) -> Floats:
        return self._inverse @ (self.z.T @ self.y)

    @property
    def squares(self) -> float:
        return float(self.residual @ self.residual)

    @property
    def df_left(self) -> int:
        return self.df - len(self._inverse)

    def unexplained(self, columns: Floats) -> Floats:
        return subtract_fit(columns, self.x, self._inverse @ (self.z.T @ columns))

    def partialled(self, instruments: Floats) -> Floats:
        """What is left of instruments once they predict none of the terms; exactly 0 if nothing is."""
        own = subtract_fit(instruments, self.z, self._inverse.T @ (self.x.T @ instruments))
        own[:, products(own, own) <= _NOTHING_LEFT * products(instruments, instruments)] = 0
        return own

    def scores(self, own: Floats) -> Floats:
        """The score statistic t of each column of `partialled`; NaN for an empty one."""
        variance = max(self.squares, _NOTHING_LEFT * float(self.y @ self.y)) / self.df_left
        with np.errstate(invalid="ignore"):
            t: Floats = self.residual @ own / np.sqrt(products(own, own) * variance)
        return t

    def term_scores(self) -> Floats:
        """The score statistic of each term, given the others."""
        coef, own = self.coef, self.z @ self._inverse.T
        with np.errstate(invalid="ignore", divide="ignore"):
            without = self.residual[:, None] + self.x @ self._inverse * (coef / np.diag(self._inverse))
            t: Floats = coef / np.sqrt(products(own, own) * products(without, without) / (self.df_left + 1))
        return np.nan_to_num(t)

    def estimates(
        self, x: Floats, own: Floats, first_stage_variance: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """Each further gene's effect, and the ends of the 95% interval that inverting its score test gives.

        The interval is unbounded if the instrument, given the terms, is too weak to rule out any large effect.
        `first_stage_variance` is the relative variance of the instrument's scale, if that was measured on other
        samples.
        """
        x, e = self.unexplained(x), self.residual
        critical = special.stdtrit(self.df_left, 0.975) ** 2
        bound = critical * products(own, own) / self.df_left
        zx, ze = products(own, x), e @ own
        a = zx**2 * (1 - critical * first_stage_variance) - bound * products(x, x)
        b, c = zx * ze - bound * (e @ x), ze**2 - bound * (e @ e)
        with np.errstate(invalid="ignore", divide="ignore"):
            effect, half = ze / zx, np.sqrt(np.maximum(b**2 - a * c, 0)) / a
            low, high = np.where(a > 0, b / a - half, -np.inf), np.where(a > 0, b / a + half, np.inf)
        return effect, low, high

    def strength(self, x: Floats, own: Floats) -> Floats:
        """The chi-squared with which each instrument predicts its gene beyond what the terms' instruments do."""
        x = self.unexplained(x)
        with np.errstate(invalid="ignore", divide="ignore"):
            explained = np.nan_to_num(products(own, x) ** 2 / products(own, own))
            return np.where(explained > 0, explained * self.df_left / np.maximum(products(x, x) - explained, 0), 0)


@dataclass(frozen=True, eq=False)
class Terms:
    """The columns that may enter the equation. A variant with a direct effect is its own instrument."""

    y: Floats
    x: Floats
    z: Floats
    df: int

    def equation(self, kept: Indices | list[int]) -> Equation:
        return Equation(self.y, self.x[:, kept], self.z[:, kept], self.df)

    def penalties(self, by_chance: float) -> Floats:
        """One penalty for all terms, at which so many would enter by chance; at least that of p = 0.05."""
        p = min(by_chance / max(int(self.z.any(axis=0).sum()), 1), 0.05)
        return np.full(self.z.shape[1], score_at(p, self.df) ** 2)

    def stepwise(self, penalties: Floats, start: list[int]) -> list[int]:
        """Add and drop terms until those kept are the ones whose evidence exceeds their penalty."""
        kept, seen, variances = list(start), set(), products(self.x, self.x) / self.df
        while (state := frozenset(kept)) not in seen:
            seen.add(state)
            equation = self.equation(kept)
            if kept and (margins := _evidence(equation.term_scores(), self.df) - penalties[kept]).min() < 0:
                del kept[margins.argmin()]
                continue
            scores, strength = np.empty((2, len(penalties)))
            for first in range(0, len(penalties), _AT_ONCE):
                own = equation.partialled(self.z[:, (at := slice(first, first + _AT_ONCE))])
                scores[at] = equation.scores(own)
                with np.errstate(invalid="ignore"):
                    strength[at] = products(own, self.x[:, at]) ** 2 / (products(own, own) * variances[at])
            # Genes on one variant have one score. The better instrumented goes first, so rounding does not choose.
            gains = _evidence(scores, self.df) - penalties + 1e-4 * strength / self.df
            gains[~(strength >= _LEAST_STRENGTH)] = -np.inf
            if gains.max() > 0 and 4 * len(kept) < self.df:
                kept.append(int(gains.argmax()))
        return sorted(kept)


def _evidence(t: Floats, df: int) -> Floats:
    """The likelihood-ratio statistic that goes with a score. Unlike t^2, it does not level off for large effects."""
    return -df * np.log1p(-np.minimum(t**2 / df, 1 - _NOTHING_LEFT))


def score_at(p: float, df: int) -> float:
    """The size of t whose two-sided p-value is `p`."""
    return -float(special.stdtrit(df, p / 2))
