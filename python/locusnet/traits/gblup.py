"""GBLUP, one trait at a time, with all else that needs the eigenvectors of a trait's kinship."""

from dataclasses import dataclass

import numpy as np

from locusnet._types import Floats
from locusnet.traits.linear import Fit
from locusnet.traits.mixed import MixedFit, Relationship, marker_effects
from locusnet.traits.posterior import TraitPosterior
from locusnet.traits.training import Sample, Training


@dataclass(frozen=True, eq=False, kw_only=True)
class Gblup(Fit):
    held_out: Floats
    """If asked for: each training line's deviation from the baseline, as predicted from other lines."""
    posteriors: dict[int, TraitPosterior]
    mixture: Fit
    """If asked for: the sparse mixed model."""


def gblup(training: Training, *, held_out: bool, in_folds: bool, mixtures: bool) -> Gblup:
    """One kinship's eigenvectors are held at a time, so what needs them is asked for now.

    held_out, in_folds: predict each line from all others, or from the other inner folds.
    mixtures: fit the sparse mixed model, whose posteriors then take the place of GBLUP's own.
    """
    fixed, loadings, predicted = np.zeros_like(training.baseline), *np.zeros((2, *training.y.shape))
    h2, posteriors = np.zeros(training.y.shape[1]), dict[int, TraitPosterior]()
    columns, job = np.arange(len(training.lines.markers)), training.job
    mixture = Fit(fixed=fixed.copy(), columns=columns, weights=np.zeros((len(columns), len(h2))))

    def fit_sample(sample: Sample, related: Relationship) -> None:
        for trait in sample.traits:
            fit = MixedFit.of(related, sample.basis, training.y[sample.rows, trait])
            fixed[:, trait] = sample.solver @ (sample.basis @ fit.coef)
            loadings[sample.rows, trait], h2[trait] = fit.loadings, fit.h2
            if held_out and in_folds:
                predicted[sample.rows, trait] = fit.held_out(training.inner_folds[sample.rows])
            elif held_out:
                predicted[sample.rows, trait] = fit.residuals - fit.left_out_errors()
            if mixtures:
                job.report("Sampling marker effects", len(posteriors), len(h2))
                posteriors[trait], coef = TraitPosterior.of_mixture(training, sample, trait, fit, job)
                mixture.fixed[:, trait] = sample.solver @ (sample.basis @ coef)
                mixture.weights[:, trait] = posteriors[trait].effects
            else:
                posteriors[trait] = TraitPosterior.of_gblup(sample, fit)

    for sample in training.samples:
        fit_sample(sample, Relationship.of(training.lines, sample))
    weights = marker_effects(training.lines, loadings)
    return Gblup(
        fixed=fixed,
        columns=columns,
        weights=weights,
        heritability=h2,
        held_out=predicted,
        posteriors=posteriors,
        mixture=mixture,
    )
