"""The multivariate spike-and-slab lasso: one posterior mode of the eQTLs and the graph of what they leave."""

from locusnet.mssl.fit import fit_mssl
from locusnet.mssl.result import MsslFit

__all__ = ["MsslFit", "fit_mssl"]
