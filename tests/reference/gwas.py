"""Small studies and GWAS that need no real data."""

import numpy as np
import pandas as pd

import locusnet as ln


def linked_people(n=400, m=1200, seed=0, spacing=2000):
    """One chromosome in blocks of 20 variants, within which LD decays."""
    rng = np.random.default_rng(seed)
    latent = rng.standard_normal((2 * n, m))
    for j in range(1, m):
        if j % 20:
            latent[:, j] = 0.97 * latent[:, j - 1] + np.sqrt(1 - 0.97**2) * latent[:, j]
    calls = (latent > rng.uniform(-0.9, 0.9, m)).reshape(n, 2, m).sum(axis=1)
    names = [f"rs{j}" for j in range(m)]
    sites = {"chr": "1", "position": spacing * np.arange(1, m + 1), "counted_allele": "A", "other_allele": "G"}
    return ln.Study(genotypes=pd.DataFrame(calls, columns=names), variants=pd.DataFrame(sites, names))


def rebuilt(study, genotypes=None, variants=None, **parts):
    """The study with some tables replaced."""
    given = {"expression": study.expression, "genes": study.genes} if len(study.genes) else {}
    genotypes = study.dosages() if genotypes is None else genotypes
    variants = study.variants if variants is None else variants
    return ln.Study(genotypes=genotypes, variants=variants, sex_chromosomes=[], **given | parts)


def counting_others(study, flags):
    """The same people, with the other allele counted at the flagged variants."""
    calls, variants, alleles = study.dosages(), study.variants.copy(), ["counted_allele", "other_allele"]
    variants.loc[flags, alleles] = variants.loc[flags, alleles[::-1]].to_numpy()
    return rebuilt(study, pd.DataFrame(np.where(flags, 2 - calls, calls), calls.index, calls.columns), variants)
