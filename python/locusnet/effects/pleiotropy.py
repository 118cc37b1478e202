"""Checks that an instrument reaches the trait through its gene, and not by a route of its own."""

import numpy as np
from scipy import special

from locusnet._types import Floats, Indices, Mask
from locusnet.effects.equation import Equation, Terms
from locusnet.model.linear import products, residualise
from locusnet.model.spectrum import Spectrum
from locusnet.statistics import p_of_t

_NOTHING = 1e-9
_AT_ODDS = 0.01
_MANY_GENES = 8


def corroboration_p(own_p: Floats, loci_p: Floats, chance_p: Floats, disagreement: Floats) -> Floats:
    """For "the gene has no effect, and one variant of its locus has": the best of three signs, by Bonferroni.

    `chance_p` is that of a direct locus falling on so strong an eQTL. It serves the gene that its eQTL all but
    determines, which has no variation of its own to show. Where a gene's variants disagree, one of them does act
    directly, and only the others can speak.
    """
    best = np.fmin(np.fmin(own_p, loci_p), chance_p)
    return np.where((disagreement < _AT_ODDS) & np.isfinite(loci_p), loci_p, np.minimum(3 * best, 1))


def corroboration_by_loci(loci_p: Floats, disagreement: Floats, labels: Indices, level: float) -> tuple[Floats, Mask]:
    """Without measured expression: the `corroboration_p` of genes whose variants disagree, and who rests on one locus.

    Only further loci could speak for a gene, and most have none. So the rest are flagged, and not held back.
    """
    return np.where(disagreement < _AT_ODDS, loci_p, np.nan), ~np.isin(labels, labels[loci_p < level])


def own_variation_p(terms: Terms, causes: list[int], collinear_labels: Indices) -> Floats:
    """Whether the trait follows the part of each gene that its eQTLs leave. It is independent of the gene's score.

    A cause moves the trait whatever moved the cause; the neighbour of a direct locus does not. Against confounders,
    the parts' broad factors are removed and the other genes' parts are a random effect. NaN without an instrument.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = terms.z * -(products(terms.z, terms.x) / products(terms.z, terms.z))
    parts += terms.x
    usable = np.flatnonzero(products(parts, parts) > _NOTHING * len(parts))
    p = np.full(parts.shape[1], np.nan)
    genetic = Equation(terms.y, terms.z[:, causes], terms.z[:, causes], terms.df)
    if not len(usable) or genetic.squares <= _NOTHING * len(parts):
        return p
    parts = parts[:, usable]
    y, parts = genetic.residual, genetic.unexplained(parts)
    parts *= np.sqrt(len(y) / np.maximum(products(parts, parts), _NOTHING))
    # One gene stands for the genes collinear with it, or two probes of a transcript would explain each other away.
    shared = np.isin(np.arange(len(usable)), np.unique(collinear_labels[usable], return_index=True)[1])
    spectrum = Spectrum.of_markers(parts[:, shared])
    factors = _broad_factors(spectrum, parts[:, shared], genetic.df_left)
    h2 = float(spectrum.reml(y, factors, samples=genetic.df_left).h2[0].round(2))
    y, parts = (spectrum.whiten(residualise(factors, part), h2) for part in (y, parts))
    df = genetic.df_left - factors.shape[1] - 1
    squares, with_y = np.maximum(products(parts, parts), _NOTHING), y @ parts
    # Sherman-Morrison takes each gene out of its own random effect.
    kept = 1 - shared * squares * h2 / (1 - h2) / shared.sum()
    variance = np.maximum(y @ y - with_y**2 / squares, _NOTHING) / df
    p[usable] = p_of_t(with_y / np.sqrt(squares * kept * variance), df)
    return p


def _broad_factors(spectrum: Spectrum, parts: Floats, df: int) -> Floats:
    """The eigenvectors that stand clear of noise, by the Marchenko-Pastur edge, and move many genes."""
    n, p = parts.shape
    axes: Floats = spectrum.axes[:, spectrum.values > 1.2 * n / df * (np.sqrt(df / p) + 1) ** 2]
    loadings = (axes.T @ parts) ** 2
    return axes[:, loadings.sum(axis=1) ** 2 >= _MANY_GENES * (loadings**2).sum(axis=1)]


def other_loci_p(reduced: Equation, instrument: Floats, variants: Floats) -> float:
    """Whether the gene keeps its score, and its sign, when any one of `variants` is granted a direct effect."""
    own = reduced.partialled(np.column_stack([instrument, variants]))
    t, squares = reduced.scores(own), products(own, own)
    with np.errstate(invalid="ignore", divide="ignore"):
        r = own[:, 0] @ own / np.sqrt(squares[0] * squares)
        left = np.where(r**2 < 1 - 1e-6, np.sign(t[0]) * (t[0] - r * t) / np.sqrt(1 - r**2), 0)
    return float(special.stdtr(reduced.df_left - 1, -left[1:][squares[1:] > 0].min(initial=abs(np.nan_to_num(t[0])))))


def disagreement_p(reduced: Equation, gene: Floats, variants: Floats, first_stage_variance: float) -> float:
    """Whether one effect fits all the gene's variants: the least Anderson-Rubin statistic over all effects.

    `first_stage_variance` is the relative variance of the instrument's scale, if that was measured on other samples.
    """
    own, both = reduced.partialled(variants), np.column_stack([reduced.residual, reduced.unexplained(gene)])
    axes, sizes, _ = np.linalg.svd(own, full_matrices=False)
    axes = axes[:, sizes > 1e-4 * sizes[0]]
    whole, triangle = np.linalg.qr(both)
    if (k := axes.shape[1]) < 2 or abs(triangle[1, 1]) < 1e-6 * abs(triangle[0, 1]):
        return np.nan
    least = np.linalg.svd(axes.T @ whole, compute_uv=False)[-1] ** 2
    df = reduced.df_left - k
    signal = df * (triangle[0, 1] / triangle[1, 1]) ** 2
    return float(
        special.fdtrc(k - 1, df, least / max(1 - least, _NOTHING) * df / (k - 1) / (1 + signal * first_stage_variance))
    )
