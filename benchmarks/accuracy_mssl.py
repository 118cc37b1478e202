"""The spike-and-slab lasso on the three designs of Cao et al. (2020), beside the published table, and on noise."""

import time
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import locusnet as ln
from accuracy_posterior import DESIGNS, beside_published, judged, rates
from common import Tables


def published(replicates: int) -> Tables:
    methods = {"MSSL": {}, "MSSL, paper preset": {"preset": "paper"}}
    rows = [_measure(design, *method, replicates) for design in DESIGNS for method in methods.items()]
    yield "MSSL: precision / NPV / sensitivity / specificity; published precision / sensitivity", pd.DataFrame(rows)

    rows = []
    for samples, genes, variants in ((100, 100, 300), (30, 50, 300), (1000, 50, 300)):
        fits = [ln.fit_mssl(_noise(samples, genes, variants, seed), threads=1) for seed in range(replicates)]
        found = np.mean([(len(fit.eqtls), len(fit.edges)) for fit in fits], axis=0)
        rows.append((samples, genes, variants, *found))
    yield "MSSL on noise: selected in a run", pd.DataFrame(rows, columns=["samples", "genes", "SNPs", "eQTLs", "edges"])


def _noise(samples: int, genes: int, variants: int, seed: int) -> ln.Study:
    rng = np.random.default_rng(seed)
    return ln.Study(genotypes=rng.binomial(2, 0.3, (samples, variants)), expression=rng.normal(size=(samples, genes)))


def _measure(design: int, method: str, options: dict[str, Any], replicates: int) -> dict[str, Any]:
    runs, started = [], time.process_time()
    for seed in range(replicates):
        truth = DESIGNS[design](seed=seed)
        fit = ln.fit_mssl(truth.study, **options, threads=1)
        listed = SimpleNamespace(eqtls=fit.eqtls.assign(listed=1), edges=fit.edges.assign(listed=1))
        runs.append(judged(truth, listed, "listed", by_row=False))
    seconds = (time.process_time() - started) / replicates
    measured = {part: np.mean([rates(run[part][0], run[part][1] > 0) for run in runs], axis=0) for part in runs[0]}
    return beside_published(design, method, measured, seconds)
