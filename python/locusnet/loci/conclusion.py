"""The probabilities of a mediation analysis, in words."""

import math

import numpy as np
import pandas as pd

from locusnet import _core
from locusnet.errors import counted
from locusnet.loci.result import LIKELY, POSSIBLE

_CLEAR_Z = 4.0
"""A correlation of so many standard errors would set a mediator apart."""


def verdicts(genes: pd.DataFrame) -> pd.Series:
    """A gene that is no possible mediator gets the likeliest of the other explanations."""
    other = genes[["separate", "reaction", "unrelated"]].idxmax(axis=1)
    return other.mask(genes["probability"] >= POSSIBLE, "possible").mask(genes["probability"] >= LIKELY, "mediator")


def conclusion(genes: pd.DataFrame, found: _core.Mediation, target: str, samples: int) -> str:
    """Of genes in order of probability."""
    top, name, total = genes.iloc[0], genes.index[0], genes["probability"].sum()
    possible, own = genes[genes["probability"] >= POSSIBLE], int((genes["verdict"] == "separate").sum())
    if found.no_effect > 0.5:
        return f"The locus has no clear effect on {target}, so there is nothing to mediate."
    if top["probability"] >= LIKELY:
        return f"{name} probably carries the effect (probability {top['probability']:.2f})."
    if possible.empty and total < 0.5:
        why = f"{counted(own, 'gene')} with an eQTL here {'does' if own == 1 else 'do'} not fit as a mediator"
        why = why if own else "none has an eQTL of its own here"
        return (
            f"No measured gene is likely to carry the effect: {why}. The cause may change a protein, or act through "
            "a gene, a tissue or an age that was not measured."
        )
    lead = f"The data cannot tell. The likeliest gene is {name} (probability {top['probability']:.2f}), but"
    if total >= LIKELY or (total >= 0.5 and top["probability"] < total / 2):
        rivals = f"others fit about as well; the probability that one of them all mediates is {total:.2f}"
        return f"{lead} {rivals}. More recombinations, or an experiment, would separate them."
    return f"{lead} {_obstacle(top, found.background, target, samples)}"


def _obstacle(gene: pd.Series, background: float, target: str, samples: int) -> str:
    """What keeps the best gene from being told from a bystander."""
    expected = abs(gene["expected_r"])
    if gene["reaction"] > max(gene["separate"], gene["unrelated"]):
        return f"it may as well react to {target}. Further loci would tell, since a gene that reacts follows them all."
    if gene["unrelated"] > gene["separate"]:
        return "its own eQTL here is in doubt."
    if expected < _CLEAR_Z * background and background > 1 / math.sqrt(samples):
        return (
            f"many genes go with {target} apart from the locus (typically r = {background:.2f}), so its own "
            f"correlation (r = {gene['r']:.2f}, against {gene['expected_r']:.2f} for a mediator) says little. More "
            f"samples would not cure that; expression from before {target} develops might."
        )
    if expected * math.sqrt(samples) < _CLEAR_Z:
        needed = float(f"{(_CLEAR_Z / np.maximum(expected, 1e-3)) ** 2:.1g}")
        return (
            "its expression is nearly a copy of the genotype, so it would fit as well if it were a bystander. Telling "
            f"the two apart would take about {needed:,.0f} samples."
        )
    return (
        f"its correlation with {target} given the locus (r = {gene['r']:.2f}, against {gene['expected_r']:.2f} for a "
        "mediator measured without error) could also come from a shared cause."
    )
