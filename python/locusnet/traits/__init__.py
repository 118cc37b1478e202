"""Networks of traits and markers, and genomic prediction by them, by GBLUP and by the elastic net."""

from locusnet.traits.breeding import BreedingValues
from locusnet.traits.fit import fit_traits, trait_network
from locusnet.traits.loading import load_trait_model
from locusnet.traits.model import TraitModel
from locusnet.traits.network import TraitNetwork
from locusnet.traits.queries import Answer
from locusnet.traits.scores import TraitValidation
from locusnet.traits.stack import TraitStack
from locusnet.traits.validate import cross_validate_traits

__all__ = [
    "Answer",
    "BreedingValues",
    "TraitModel",
    "TraitNetwork",
    "TraitStack",
    "TraitValidation",
    "cross_validate_traits",
    "fit_traits",
    "load_trait_model",
    "trait_network",
]
