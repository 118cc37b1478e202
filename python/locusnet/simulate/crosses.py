"""A cross whose network breaks the linear model."""

import numpy as np
import pandas as pd
from scipy import sparse

from locusnet._types import Floats, Indices
from locusnet.arguments import require_between, require_count
from locusnet.runtime import random_stream
from locusnet.simulate.simulation import Simulation, arrow_table, eqtl_table, genotype_table, numbered
from locusnet.study import Study

_PER_CHROMOSOME, _SPACING_CM, _WEAK_ALLELE = 50, 2.0, 0.75


def nonlinear_cross(
    samples: int = 300,
    genes: int = 300,
    *,
    arrows: float = 2.5,
    cis_share: float = 0.25,
    noise: float = 0.1,
    error: float = 0.1,
    seed: int = 0,
) -> Simulation:
    """Recombinant inbred lines at the steady state of saturating regulation, after SysGenSIM (Pinna et al. 2011).

    A gene has `arrows` children on average, a few are hubs, and cycles occur. Each gene holds one marker, with a weak
    allele. In `cis_share` of the genes that lowers transcription, and in the rest the potency of the product. The rates
    of synthesis and decay vary by the share `noise`, and the measurement by `error`. An edge's weight is its sign.
    """
    require_count(samples, "samples", 1)
    require_count(genes, "genes", 2)
    require_between(arrows, "arrows", 0)
    for name, value, most in (("cis_share", cis_share, 1), ("noise", noise, 0.3), ("error", error, 0.3)):
        require_between(value, name, 0, most)
    rng = random_stream(seed)
    chromosome, place = np.divmod(np.arange(genes), _PER_CHROMOSOME)
    recombination = (1 - np.exp(-2 * _SPACING_CM / 100)) / 2
    switches = rng.random((samples, genes)) < np.where(place, 2 * recombination / (1 + 2 * recombination), 0.5)
    calls = (np.cumsum(switches, axis=1) % 2).astype(float)
    source, target = _hub_graph(rng, genes, arrows)
    signs, hill = rng.choice([-1.0, 1.0], len(source)), 1 + rng.exponential(1.67, len(source))

    def varying(share: float) -> Floats:
        return np.log(np.maximum(rng.normal(1, share, (samples, genes)), 0.05))

    effects, is_cis = rng.choice([-1, 1], genes) * np.log(_WEAK_ALLELE), rng.random(genes) < cis_share
    strength = effects * calls - np.maximum(effects, 0)
    basal, potency = strength * is_cis + varying(noise) - varying(noise), strength * ~is_cis
    into = sparse.csr_array((np.ones(len(source)), (np.arange(len(source)), target)), (len(source), genes))
    levels = basal.copy()
    for _ in range(150):
        bound = 1 / (1 + np.exp(np.minimum(-hill * (levels + potency)[:, source], 50)))
        levels += 0.3 * (basal + np.log(np.maximum(1 + signs * bound, 1e-6)) @ into - levels)

    table, names = genotype_table(calls), numbered("gene", genes)
    places = {"chr": (chromosome + 1).astype(str)}
    study = Study(
        genotypes=table,
        expression=pd.DataFrame(levels + varying(error), table.index, names),
        variants=pd.DataFrame(places | {"cM": _SPACING_CM * place}, table.columns),
        genes=pd.DataFrame(places | {"start_cM": _SPACING_CM * place}, names),
    )
    edges = arrow_table(list(zip(source.tolist(), target.tolist(), signs.tolist(), strict=True)), names)
    return Simulation(study=study, eqtls=eqtl_table(np.diag(effects * is_cis), table.columns, names), edges=edges)


def _hub_graph(rng: np.random.Generator, genes: int, arrows: float) -> tuple[Indices, Indices]:
    """The chance of an arrow is a heavy-tailed weight of its source times a light-tailed one of its target."""
    outward, inward = np.minimum(rng.pareto(1, genes) + 0.05, genes / 12), rng.exponential(1, genes) + 0.5
    chance = np.minimum(np.outer(outward / outward.sum(), inward / inward.sum()) * arrows * genes, 0.8)
    drawn, first = rng.random((genes, genes)) < chance, np.triu(rng.random((genes, genes)) < 0.5, 1)
    stays = first | np.tril(~first.T, -1)  # Of two opposite arrows.
    source, target = np.nonzero(drawn & (stays | ~drawn.T))
    return source, target
