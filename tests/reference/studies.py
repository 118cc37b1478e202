"""Small studies with known eQTLs, as the tables that a Study takes."""

import numpy as np
import pandas as pd


def linked_genotypes(rng, n, m, rho=0.8):
    """Counts of an allele on two haplotypes, along which neighbours are correlated."""
    liability = rng.normal(size=(2, n, m))
    for j in range(1, m):
        liability[..., j] = rho * liability[..., j - 1] + np.sqrt(1 - rho**2) * liability[..., j]
    return (liability > rng.uniform(0, 0.9, m)).sum(axis=0).astype(float)


def parts(seed=0, n=150, m=120, genes=12, effect=1.0):
    """Variants lie 400 kb apart on two chromosomes. Gene j lies at variant 10 j, and that variant moves it."""
    rng = np.random.default_rng(seed)
    samples, causes = pd.Index([f"s{i:04}" for i in range(n)]), 10 * np.arange(genes) % m
    variants = pd.DataFrame(
        {"chr": np.where(np.arange(m) < m / 2, "1", "2"), "position": 1e6 + 4e5 * np.arange(m)},
        index=[f"v{j:04}" for j in range(m)],
    ).assign(counted_allele="A", other_allele="G")
    positions = (
        variants.iloc[causes, :2].rename(columns={"position": "start"}).set_axis([f"g{j:04}" for j in range(genes)])
    )
    genotypes = linked_genotypes(rng, n, m, 0.6)
    expression = 5 + effect * genotypes[:, causes] + rng.normal(0, 0.7, (n, genes))
    return {
        "genotypes": pd.DataFrame(genotypes, samples, variants.index),
        "expression": pd.DataFrame(expression, samples, positions.index),
        "variants": variants,
        "genes": positions,
    }


def without_positions(tables):
    return {name: table for name, table in tables.items() if name not in ("variants", "genes")}


def with_missing(table, share, seed=0):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def true_pairs(genes=12):
    return {(f"g{j:04}", f"v{10 * j:04}") for j in range(genes)}


def pairs_of(table):
    return set(zip(table["gene"], table["variant"], strict=True))
