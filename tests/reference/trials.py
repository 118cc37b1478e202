"""Field trials and traits with a known truth, and their mixed models written out in full."""

import numpy as np
import pandas as pd


def planted_traits(rng, calls, loci, h2, count):
    """Genetic values from so many markers with normal effects, and traits of that heritability."""
    z = (calls - calls.mean()).fillna(0).to_numpy()
    genetic = np.column_stack([z[:, rng.choice(z.shape[1], loci, False)] @ rng.normal(size=loci) for _ in range(count)])
    genetic = pd.DataFrame(genetic * np.sqrt(h2) / genetic.std(axis=0), calls.index).add_prefix("t")
    return genetic, genetic + np.sqrt(1 - h2) * rng.normal(size=genetic.shape)


def trial_book(rng, genetic, sites=4, reps=2, block_size=8, sown=0.6, lost=0.1, noise=1.0):
    """A row for each plot. Each site has a share of the lines, in replicates of incomplete blocks."""
    tables = []
    for site in range(sites):
        lines = genetic[rng.random(len(genetic)) < sown]
        here = lines + rng.normal(10, 3, lines.shape[1]) + 0.5 * noise * rng.normal(size=lines.shape)
        for rep in range(reps):
            blocks = rng.permutation(len(lines)) // block_size
            effects = 0.7 * rng.normal(size=lines.shape[1]) + 0.6 * rng.normal(size=lines.shape)[blocks]
            plots = (here + effects + noise * rng.normal(size=lines.shape)).rename_axis("line").reset_index()
            tables.append(pd.DataFrame({"site": f"site{site}", "rep": rep + 1, "block": blocks + 1}).join(plots))
    book = pd.concat(tables, ignore_index=True)
    return book[rng.random(len(book)) >= lost].reset_index(drop=True)


def indicators(book, *columns):
    return pd.get_dummies(book[list(columns)].astype(str).agg("/".join, axis=1), dtype=float)


def restricted_deviance(y, fixed, covariance):
    inverse = np.linalg.inv(covariance)
    information = fixed.T @ inverse @ fixed
    left = y - fixed @ np.linalg.solve(information, fixed.T @ inverse @ y)
    return np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1] + left @ inverse @ left


def blup(kinship, seen, y, fixed, genetic, noise):
    """For every line: the intercept plus its BLUP, the error variance of that sum, and that of the BLUP alone."""
    covariance, cross = genetic * kinship[np.ix_(seen, seen)] + np.diag(noise), genetic * kinship[:, seen]
    inverse = np.linalg.inv(covariance)
    solver = np.linalg.solve(fixed.T @ inverse @ fixed, fixed.T @ inverse)
    alone = cross @ (inverse - inverse @ fixed @ solver)
    errors = (((own @ covariance - 2 * cross) * own).sum(axis=1) for own in (alone + solver[0], alone))
    return (alone + solver[0]) @ y, *(genetic * kinship.diagonal() + own for own in errors)
