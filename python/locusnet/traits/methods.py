"""Every method on one training set. What several of them need is computed once."""

from collections.abc import Collection

import numpy as np

from locusnet._types import Floats
from locusnet.traits import baselines
from locusnet.traits.equations import Equations, estimate, estimate_with_polygenic
from locusnet.traits.gblup import Gblup, gblup
from locusnet.traits.linear import Fit
from locusnet.traits.options import GBLUPS, NETWORKS
from locusnet.traits.structure import Structure, learn_structure
from locusnet.traits.training import INNER_FOLDS, Training, once

STACKED = ("network", "gblup", "elastic_net")


class Methods:
    """Each of `METHODS` is an attribute."""

    def __init__(
        self, training: Training, wanted: Collection[str] = (), *, final: bool = False, errors: bool = False
    ) -> None:
        """`wanted` are the methods that will be asked for. A `final` fit is described, and may need its `errors`."""
        self.training, self._wanted, self._final, self._errors = training, set(wanted), final, errors

    @once
    def structure(self) -> Structure:
        return learn_structure(self.training)

    @once
    def network(self) -> Equations:
        return estimate(self.training, self.structure.parents)

    @once
    def polygenic(self) -> Equations:
        return estimate_with_polygenic(self.training, self.structure.parents)

    @once
    def gblup(self) -> Gblup:
        is_gblup, families = self._wanted <= set(GBLUPS), self.training.lines.families
        has_families = families is not None and families.max() < 0.9 * len(families)
        return gblup(
            self.training,
            held_out=self._final or "stack" in self._wanted,
            in_folds=not is_gblup or has_families,
            mixtures="stack" in self._wanted or (self._errors and not is_gblup),
        )

    @once
    def multi_gblup(self) -> Fit:
        return baselines.multi_trait_gblup(self.training, self.gblup)

    @once
    def elastic_net(self) -> baselines.ElasticNet:
        return baselines.elastic_net(self.training)

    @once
    def mean(self) -> Fit:
        return self._blend(dict.fromkeys(("network", "gblup"), np.full(self.training.y.shape[1], 0.5)))

    @once
    def stack(self) -> Fit:
        return self._blend(self.stack_shares)

    @once
    def sparse_mixed(self) -> Fit:
        return self.gblup.mixture

    @once
    def stack_shares(self) -> dict[str, Floats]:
        """The sparse mixed model takes half. It tunes itself, and is too slow to repeat in the inner folds."""
        halves = {method: weights / 2 for method, weights in self.stack_weights.items()}
        return halves | {"sparse_mixed": np.full(self.training.y.shape[1], 0.5)}

    @once
    def stack_weights(self) -> dict[str, Floats]:
        """For each trait, the non-negative weights under which the methods' inner predictions err least.

        Their prior has the mean and variance of a uniform draw from the simplex, so noise alone leaves them near equal.
        """
        from scipy.optimize import nnls

        training, count = self.training, len(STACKED)
        predicted = np.stack([self.held_out(method) for method in STACKED], axis=2)
        weights, prior = np.zeros((training.y.shape[1], count)), np.sqrt(count * (count + 1))
        for trait, seen in enumerate(training.seen.T):
            x, y = predicted[seen, trait], training.deviations[seen, trait]
            if training.lines.weights is not None:
                root = training.lines.weights[seen, trait] ** 0.5
                x, y = x * root[:, None], y * root
            if len(y) and (noise := np.std(y - x.mean(axis=1))) > 0:
                design = np.vstack([x / noise, prior * np.eye(count)])
                weights[trait] = nnls(design, np.append(y / noise, np.full(count, prior / count)))[0]
        return dict(zip(STACKED, weights.T, strict=True))

    def held_out(self, method: str) -> Floats:
        """The training lines' deviations from the baseline, each predicted from the other inner folds."""
        if method == "stack":
            return np.asarray(sum(self.held_out(part) * weight for part, weight in self.stack_weights.items()))
        if method == "mean":
            return (self._network_held_out + self.gblup.held_out) / 2
        if method == "elastic_net":
            return self.elastic_net.held_out
        return self._network_held_out if method == "network" else self.gblup.held_out

    def covariance(self, method: str) -> Floats:
        """Of the traits of a new line about their genetic prediction."""
        if method in NETWORKS:
            return np.asarray(getattr(self, method).covariance)
        errors = self.training.deviations - self.held_out(method)
        for sample in self.training.samples:  # The covariates were fitted to these lines, and took some of the noise.
            n, df_used = sample.basis.shape
            errors[:, sample.traits] *= np.sqrt(n / max(n - df_used + 1, 1))
        return baselines.completed_covariance(errors[self.training.rows], self.training.job.run())

    @once
    def _network_held_out(self) -> Floats:
        training, predicted = self.training, np.zeros_like(self.training.y)
        for fold in range(INNER_FOLDS):
            if (held_out := training.inner_folds == fold).any():
                inner = training.without(held_out, 2, fold)
                predicted[held_out] = (Methods(inner).network.predict(training.lines) - inner.expected)[held_out]
                for sample in training.samples:  # A deviation lacks what its own fold gave the covariates' fit.
                    own = held_out[sample.rows]
                    cells, basis = np.ix_(sample.rows[own], sample.traits), sample.basis[own, 1:]
                    predicted[cells] -= basis @ (basis.T @ predicted[cells])
        return predicted

    def _blend(self, shares: dict[str, Floats]) -> Fit:
        baseline = self.training.baseline
        fixed, weights = baseline.copy(), np.zeros((len(self.training.lines.markers), baseline.shape[1]))
        for method, share in shares.items():
            fit: Fit = getattr(self, method)
            fixed += (fit.fixed - baseline) * share
            weights[fit.columns] += fit.weights * share
        return Fit(fixed=fixed, columns=np.arange(len(weights)), weights=weights)
