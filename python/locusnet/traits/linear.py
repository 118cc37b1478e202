"""What every method comes down to: traits that are jointly normal about a linear function of the markers."""

from dataclasses import dataclass

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.traits.lines import Lines


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    fixed: Floats
    """The coefficients of `Lines.fixed`, with a column for each trait."""
    columns: Indices
    """Ascending."""
    weights: Floats
    """The total effects of those markers, standardised."""
    heritability: Floats | None = None

    def predict(self, lines: Lines) -> Floats:
        """For all the lines, whether they were held out or not."""
        return np.asarray(lines.fixed @ self.fixed + lines.markers.times(self.columns, self.weights))


def spread_of(arcs: Floats) -> Floats:
    """``(I - arcs)^-1`` for a DAG, as the sum over its paths: exactly 0 where there is none, in any units."""
    total, power = np.eye(len(arcs)), arcs
    for _ in range(len(arcs).bit_length()):
        total, power = total + total @ power, power @ power
    return total


def from_parents(arcs: Floats, deviations: Floats) -> Floats:
    """How far each trait's parents move it from its genetic value. `arcs` has a row for each parent.

    `deviations` are the observed traits less their genetic values. A missing parent counts as its own prediction.
    """
    seen, moves = ~np.isnan(deviations), np.zeros_like(deviations)
    for _ in range(len(arcs) if not seen.all() else 1):  # No path is longer.
        moves = np.where(seen, deviations, moves) @ arcs
    return moves


def from_others(covariance: Floats, deviations: Floats) -> Floats:
    """The expectation of each trait's deviation given all the other observed ones of its line."""
    sd = np.sqrt(np.diag(covariance))
    unit = np.where(sd > 0, sd, 1)
    correlation = covariance / np.outer(unit, unit) + 1e-10 * np.eye(len(sd))
    scores, expected = deviations / unit, np.zeros_like(deviations)
    sharing: dict[bytes, list[int]] = {}
    for line, seen in enumerate(~np.isnan(deviations)):
        sharing.setdefault(seen.tobytes(), []).append(line)
    for pattern, members in sharing.items():
        seen, rows = np.frombuffer(pattern, dtype=bool), np.array(members)
        precision, known = np.linalg.inv(correlation[np.ix_(seen, seen)]), scores[np.ix_(rows, seen)]
        pull = known @ precision
        expected[np.ix_(rows, ~seen)] = pull @ correlation[np.ix_(seen, ~seen)]
        expected[np.ix_(rows, seen)] = known - pull / np.diag(precision)
    return np.asarray(expected * unit)
