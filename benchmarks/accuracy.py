"""Accuracy on simulated and real data, beside the published figures where there are any."""

import warnings

import accuracy_breeding
import accuracy_calibration
import accuracy_dag
import accuracy_defaults
import accuracy_family
import accuracy_genes
import accuracy_gwas
import accuracy_joint
import accuracy_loci
import accuracy_mssl
import accuracy_pc
import accuracy_posterior
import accuracy_regulation
import accuracy_traits
import accuracy_varying
from common import arguments, show
from locusnet import DataWarning

PARTS = {
    "defaults": accuracy_defaults.run,
    "capc": accuracy_pc.published,
    "sweeps": accuracy_pc.sweeps,
    "joint": accuracy_joint.designs,
    "factors": accuracy_joint.factors,
    "hotspots": accuracy_joint.hotspots,
    "nulls": accuracy_joint.nulls,
    **accuracy_regulation.PARTS,
    "family": accuracy_family.run,
    "posterior": accuracy_posterior.published,
    "posterior-oracles": accuracy_calibration.oracles,
    "posterior-linkage": accuracy_calibration.linkage,
    "posterior-noise": accuracy_calibration.noise,
    "posterior-real": accuracy_calibration.real,
    "mssl": accuracy_mssl.published,
    "genes": accuracy_genes.run,
    "gene-errors": accuracy_genes.error_rates,
    "gene-causes": accuracy_genes.planted,
    **accuracy_gwas.PARTS,
    **accuracy_loci.PARTS,
    **accuracy_dag.PARTS,
    "traits": accuracy_traits.published,
    "trait-methods": accuracy_traits.methods,
    "trait-nulls": accuracy_traits.nulls,
    "trait-stability": accuracy_traits.stability,
    "trait-arcs": accuracy_traits.arcs,
    "trait-sparse": accuracy_traits.sparse,
    "trait-directions": accuracy_traits.directions,
    "trait-tails": accuracy_traits.tails,
    **accuracy_breeding.PARTS,
    "varying": accuracy_varying.published,
    "varying-nulls": accuracy_varying.nulls,
}

if __name__ == "__main__":
    chosen = arguments(__doc__, PARTS, repeats=20)
    warnings.simplefilter("ignore", DataWarning)
    for part in chosen.parts:
        show(PARTS[part](chosen.repeats))
