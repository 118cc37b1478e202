"""The three designs of Cao et al. (2020): `X = G B + R`, with a graph on the residuals R."""

from dataclasses import replace

import numpy as np

from locusnet._types import Floats, Indices
from locusnet.arguments import require_between, require_count
from locusnet.runtime import random_stream
from locusnet.simulate.simulation import (
    Arrow,
    Simulation,
    eqtl_table,
    genotype_table,
    numbered,
    propagate,
    simulation_of,
)


def hotspot_eqtls(
    samples: int = 100,
    genes: int = 100,
    variants: int = 300,
    *,
    hotspots: int = 6,
    density: float = 0.03,
    seed: int = 0,
) -> Simulation:
    """Design 1: `hotspots` variants act on every gene, with effects from U(-2, 2).

    `density` of the gene pairs are edges of weight -1, each from the later column to the earlier. Noise is N(0, 1), and
    genotypes are independent, with allele frequencies from U(0.1, 0.4).
    """
    rng = random_stream(seed)
    calls, arrows = _binomial_calls(rng, samples, variants), _backward_arrows(rng, genes, density)
    acting = _some_variants(rng, variants, hotspots)
    return _with_residuals(
        calls, acting, rng.uniform(-2, 2, (hotspots, genes)), arrows, rng.standard_normal((samples, genes))
    )


def scattered_eqtls(
    samples: int = 100,
    genes: int = 100,
    variants: int = 300,
    *,
    share: float = 0.02,
    density: float = 0.03,
    seed: int = 0,
) -> Simulation:
    """Design 2: as `hotspot_eqtls`, but `share` of the gene-variant pairs, picked at random, have an effect."""
    require_between(share, "share", 0, 1)
    rng = random_stream(seed)
    calls, arrows = _binomial_calls(rng, samples, variants), _backward_arrows(rng, genes, density)
    variant, gene = np.divmod(rng.choice(variants * genes, round(share * variants * genes), replace=False), genes)
    acting, row = np.unique(variant, return_inverse=True)
    effects = np.zeros((len(acting), genes))
    effects[row, gene] = rng.uniform(-2, 2, len(gene))
    return _with_residuals(calls, acting, effects, arrows, rng.standard_normal((samples, genes)))


def banded_network(
    samples: int = 100, genes: int = 200, variants: int = 500, *, hotspots: int = 10, seed: int = 0
) -> Simulation:
    """Design 3: residuals with covariance `S[i, j] = 0.5^|i - j|`, so the graph is a chain from the last gene down.

    `hotspots` variants act on every gene, with effects from N(0, 0.09 S). The "genotypes" are the paper's N(10, 1).
    """
    rng = random_stream(seed)
    calls = rng.normal(10, 1, (require_count(samples, "samples", 1), require_count(variants, "variants")))
    arrows = [(gene + 1, gene, 0.5) for gene in range(require_count(genes, "genes", 1) - 1)]
    noise_sd = np.append(np.full(genes - 1, np.sqrt(0.75)), 1.0)
    acting = _some_variants(rng, variants, hotspots)
    effects = propagate(rng.normal(0, 0.3 * noise_sd, (hotspots, genes)), arrows)
    return _with_residuals(calls, acting, effects, arrows, rng.normal(0, noise_sd, (samples, genes)))


def _binomial_calls(rng: np.random.Generator, samples: int, variants: int) -> Floats:
    frequencies = rng.uniform(0.1, 0.4, require_count(variants, "variants"))
    return rng.binomial(2, frequencies, (require_count(samples, "samples", 1), variants)).astype(float)


def _backward_arrows(rng: np.random.Generator, genes: int, density: float) -> list[Arrow]:
    require_between(density, "density", 0, 1)
    later, earlier = np.tril_indices(require_count(genes, "genes", 1), -1)
    chosen = np.sort(rng.choice(len(later), int(density * len(later)), replace=False))
    return [(int(later[pair]), int(earlier[pair]), -1.0) for pair in chosen]


def _some_variants(rng: np.random.Generator, variants: int, hotspots: int) -> Indices:
    require_between(require_count(hotspots, "hotspots"), "hotspots", 0, variants)
    return rng.choice(variants, hotspots, replace=False)


def _with_residuals(calls: Floats, acting: Indices, effects: Floats, arrows: list[Arrow], noise: Floats) -> Simulation:
    """`effects` has rows only for the `acting` variants: a row for each would not fit in memory in a large design."""
    expression, genes = calls[:, acting] @ effects + propagate(noise, arrows), numbered("gene", effects.shape[1])
    table = genotype_table(calls)
    truth = simulation_of(table, expression, genes, effects[:0], arrows, "adjusted")
    return replace(truth, eqtls=eqtl_table(effects, table.columns[acting], genes))
