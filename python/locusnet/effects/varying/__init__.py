"""Effects that vary with an exposure, such as age: `select_genes(..., by=)`."""

from locusnet.effects.varying.exposure import Exposure
from locusnet.effects.varying.fit import fit_varying
from locusnet.effects.varying.result import VaryingEffects

__all__ = ["Exposure", "VaryingEffects", "fit_varying"]
