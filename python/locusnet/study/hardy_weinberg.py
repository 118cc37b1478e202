"""The test of Hardy-Weinberg proportions, and which variants depart from them more than the study's others do."""

import numpy as np
import pandas as pd

from locusnet._types import Floats, Mask

_FEWEST_VARIANTS = 20
_FENCE = 7
"""In units of the distance from the median to a quartile. For normal scores that is 4.7 standard deviations."""
_NEARLY_EVERYONE = 0.95


def hardy_weinberg_p(none: Floats, one: Floats, two: Floats) -> Floats:
    """The exact test of Wigginton, Cutler and Abecasis (2005), from the numbers of samples with 0, 1 and 2 copies."""
    from scipy.special import gammaln, softmax

    margins = pd.DataFrame({"n": none + one + two, "rare": one + 2 * np.minimum(none, two)}).astype(int)
    p, pairs = np.ones(len(margins)), margins.to_numpy()
    for rows in margins.groupby(["n", "rare"]).indices.values():  # Equal margins share one null distribution.
        n, rare = pairs[rows[0]]
        mixed = np.arange(rare % 2, rare + 1, 2)
        pure = (rare - mixed) // 2
        chance = softmax(mixed * np.log(2) - gammaln(mixed + 1) - gammaln(pure + 1) - gammaln(n - mixed - pure + 1))
        ascending = np.sort(chance)
        as_rare = np.searchsorted(ascending, chance[one[rows].astype(int) // 2] * (1 + 1e-9), side="right")
        p[rows] = np.cumsum(ascending)[as_rare - 1]
    return np.minimum(p, 1.0)


def stands_out(none: Floats, one: Floats, two: Floats) -> Mask:
    """Whether a variant's inbreeding coefficient lies beyond the spread of the others', as a fault of calling puts it.

    Inbreeding, selfing, structure and hybrids move or widen that spread for all variants alike.
    """
    n = np.maximum(none + one + two, 1)
    expected = np.maximum((2 * none + one) * (2 * two + one) / (2 * n), 1e-9)
    inbreeding, common = 1 - one / expected, expected > 0.095 * n  # A minor allele frequency of 0.05.
    if common.sum() < _FEWEST_VARIANTS:
        return np.ones(len(n), dtype=bool)
    f = max(float(np.median(inbreeding[common])), 0)
    # The sampling variance of Curie-Cohen (1982).
    variance = (1 - f) ** 2 * (1 - 2 * f) / n + f * (1 - f) * (2 - f) / expected
    scores = (inbreeding - f) / np.sqrt(np.maximum(variance, 1e-12))
    low, middle, high = np.quantile(scores[common], [0.25, 0.5, 0.75])
    if abs(middle) + f * np.sqrt(np.median(n)) < 0.5 and high - low < 1.7:  # Sampling alone gives 0 and 1.35.
        return np.ones(len(n), dtype=bool)
    beyond = (scores < middle - _FENCE * (middle - low)) | (scores > middle + _FENCE * (high - middle))
    return np.asarray(beyond | (one > _NEARLY_EVERYONE * n))
