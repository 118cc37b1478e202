"""What the records say of a trait's genetic values, from which the errors of any prediction of them follow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from locusnet import _core
from locusnet._types import Floats, Indices
from locusnet.runtime import Job
from locusnet.traits.markers import largest
from locusnet.traits.mixed import MixedFit
from locusnet.traits.training import Sample, Training

_MOST_LOCI = 4000
"""So many markers, those with the largest effects in GBLUP, may have effects beyond the polygenic term."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TraitPosterior:
    """A normal model of one trait: ``cov(g) = polygenic K + Z diag(variances) Z'``, with Z the markers `loci`."""

    rows: Indices
    """The training lines that have the trait."""
    noise: Floats
    """Their residual variances."""
    fixed: Floats
    """A basis of their intercept and covariates."""
    average: Floats
    """Its row for average covariates."""
    polygenic: float
    loci: Indices
    variances: Floats
    effects: Floats
    """The posterior mean of every standardised marker's effect. Empty if that is what predicts."""
    parameters: float = 0.0
    """The effective number that the sampler found. Not knowing which markers act, it finds more than this model has."""

    @classmethod
    def of_gblup(cls, sample: Sample, fit: MixedFit) -> Self:
        polygenic, nothing = fit.variance * fit.h2 / (1 - fit.h2), np.empty(0)
        return cls._of(sample, fit, fit.variance, polygenic, nothing.astype(np.intp), nothing, nothing)

    @classmethod
    def of_mixture(cls, training: Training, sample: Sample, trait: int, fit: MixedFit, job: Job) -> tuple[Self, Floats]:
        """Under a model that holds anything from a few loci to very many. `fit` is the trait's GBLUP.

        Each marker's prior variance is then set to the posterior mean of its squared effect. Also gives the
        coefficients of the sample's basis.
        """
        markers, related, y = training.lines.markers, fit.related, training.y[sample.rows, trait]
        pull = np.zeros(markers.lines)
        pull[sample.rows] = fit.noise * related.root**2
        count = len(markers) if markers.held is not None else training.lines.unlinked
        loci = largest(markers.products(pull, count), _MOST_LOCI)
        x, turned = markers.take(loci)[sample.rows], related.turned(np.column_stack([sample.basis, y]))
        found, squares, polygenic, residual, parameters = _core.sparse_mixed_model(
            related.spectrum.kernel.eigenvalues,
            related.with_indicators(turned[:, :-1]),
            related.samples,
            related.turned(x, job.run()),
            turned[:, -1],
            count,
            training.options.seed,
            job.run(),
        )
        rest = MixedFit.of(related, sample.basis, y - x @ found, polygenic / (polygenic + residual or 1))
        pull[sample.rows] = rest.loadings
        effects = markers.shares * markers.products(pull)
        effects[loci] += found
        posterior = cls._of(sample, fit, residual, polygenic, loci, squares, effects)
        return replace(posterior, parameters=parameters), rest.coef

    @classmethod
    def _of(
        cls, sample: Sample, fit: MixedFit, residual: float, polygenic: float, loci: Indices, *parts: Floats
    ) -> Self:
        return cls(
            rows=sample.rows,
            noise=residual / fit.related.root**2,
            fixed=sample.basis,
            average=sample.solver[0] @ sample.basis,
            polygenic=polygenic,
            loci=loci,
            variances=parts[0],
            effects=parts[1],
        )
