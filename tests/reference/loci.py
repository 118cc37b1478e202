"""Intercrosses with planted loci, and marker regression done slowly."""

import numpy as np
import pandas as pd
from scipy import optimize

import locusnet as ln

SPACING = 2.0


def intercross(rng, n=300, chromosomes=4, markers=40):
    """The calls, and a map with markers 2 cM apart. The marker c2m10 lies at 20 cM on chromosome 2."""
    crossed = rng.random((2, n, chromosomes, markers)) < (1 - np.exp(-SPACING / 50)) / 2
    crossed[..., 0] = rng.random((2, n, chromosomes)) < 0.5
    calls = (crossed.cumsum(axis=-1) % 2).sum(axis=0).reshape(n, -1).astype(float)
    places = [(str(c + 1), j) for c in range(chromosomes) for j in range(markers)]
    variants = pd.DataFrame([(c, SPACING * j) for c, j in places], [f"c{c}m{j:02}" for c, j in places], ["chr", "cM"])
    return pd.DataFrame(calls, [f"s{i:04}" for i in range(n)], variants.index), variants


def study_of(calls, variants, trait=None, genes=None, **parts):
    traits = None if trait is None else pd.DataFrame({"y": trait}, calls.index)
    expression = None if genes is None else pd.DataFrame(genes, calls.index)
    return ln.Study(genotypes=calls, variants=variants, traits=traits, expression=expression, **parts)


def noise_genes(rng, calls, count=30):
    return {f"g{j:03}": rng.normal(size=len(calls)) for j in range(count)}


def marker_lod(calls, trait, covariates=None, *, dominance=True, binary=False):
    """Of one marker, on the samples that have everything."""
    seen = (calls.notna() & trait.notna()).to_numpy()
    x, y = calls.to_numpy()[seen], trait.to_numpy()[seen]
    without = np.column_stack([np.ones(len(seen)), *([] if covariates is None else [covariates])])[seen]
    full = np.column_stack([without, x, *([x == 1] if dominance else [])])
    fit = _logistic if binary else _normal
    return (fit(full, y) - fit(without, y)) / np.log(10)


def _normal(x, y):
    return -len(y) / 2 * np.log(np.sum((y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) ** 2))


def _logistic(x, y):
    def loss(coef):
        eta = x @ coef
        return np.sum(np.logaddexp(0, eta) - y * eta), x.T @ (np.exp(-np.logaddexp(0, -eta)) - y)

    return -optimize.minimize(loss, np.zeros(x.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-8}).fun
