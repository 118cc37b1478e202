"""Bayesian joint selection of eQTLs and a gene graph."""

from locusnet.posterior.result import Posterior
from locusnet.posterior.sample import sample_posterior

__all__ = ["Posterior", "sample_posterior"]
