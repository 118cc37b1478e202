"""A cross-validation of the wheat network, beside bnlearn doing the same fits."""

import time

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from accuracy_traits import PAPER, WHEAT_TIERS, complete_wheat
from common import Tables


def traits(repeats: int) -> Tables:
    """bnlearn does three of the 100 fits in each repeat, and its time is scaled up."""
    genotypes, table = complete_wheat()
    genotypes = genotypes.fillna(genotypes.mean()).sort_index(axis=1)
    names, seconds, same, r = table.columns.append(genotypes.columns), [], [], []
    tier = [1 + (name in WHEAT_TIERS[1]) for name in table.columns]
    for repeat in range(repeats):
        ours = []
        for options in ({}, PAPER | {"max_depth": None, "ridge": False, "min_maf": 0}):
            start = time.process_time()
            study = ln.Study(genotypes=genotypes, traits=table)
            run = ln.cross_validate_traits(study, WHEAT_TIERS, methods="network", skip="kinship", threads=1, **options)
            ours.append(time.process_time() - start)
        theirs = []
        for fold in range(3):
            held_out = (run.folds[repeat % 10] == fold)[table.index]
            spent, found = peers.run("r", "bnlearn", table, genotypes, held_out, tier)
            theirs.append(100 * spent)
            members, predicted = np.split(found, [len(names) * table.shape[1]])
            sets = ln.trait_network(study.subset(samples=~held_out), WHEAT_TIERS, **options).neighbours
            for trait, flags in zip(table.columns, members.reshape(table.shape[1], -1), strict=True):
                same.append(set(names[flags > 0]) == set(sets["neighbour"][sets["trait"] == trait]))
            own = run.predictions(repeat=repeat % 10).loc[table.index[held_out]].to_numpy().T
            r += [np.corrcoef(a, b)[0, 1] for a, b in zip(own, predicted.reshape(own.shape), strict=True)]
        seconds.append([np.mean(theirs), ours[1], ours[0]])
    bnlearn, alike, default = np.min(seconds, axis=0)
    row = {"bnlearn (s)": bnlearn, "locusnet (s)": alike, "ratio": bnlearn / alike, "with the defaults (s)": default}
    row |= {"equal sets": f"{sum(same)} of {len(same)}", "median r of predictions": np.median(r)}
    yield "Wheat, 10 x 10 folds", pd.DataFrame([row])
