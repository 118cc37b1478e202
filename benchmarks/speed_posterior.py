"""The samplers' speed, in CPU seconds on one thread, and a run at full size."""

import multiprocessing
import resource
import time
from typing import Any

import pandas as pd

import locusnet as ln
from common import Tables


def posterior(_: int) -> Tables:
    runs: dict[str, tuple[Any, dict[str, Any]]] = {
        "design 1, JDAG, row": (ln.simulate.hotspot_eqtls, {"sparsity": "row"}),
        "design 1, paper preset": (ln.simulate.hotspot_eqtls, {"preset": "paper"}),
        "design 2, JDAG, entry": (ln.simulate.scattered_eqtls, {"draws": 500}),
    }
    rows = []
    for name, (design, options) in runs.items():
        study, started = design().study, time.process_time()
        result = ln.sample_posterior(study, **options, threads=1)
        seconds, sizes = time.process_time() - started, result.diagnostics["ess"]
        row = {"run": name, "draws": result.draws, "converged": result.converged, "CPU s": seconds}
        rows.append(row | {"least ESS / s": sizes.min() / seconds, "edge count's ESS / s": sizes["edges"] / seconds})
    yield "Four chains, from the study to the tables", pd.DataFrame(rows)


def _large_run(sparsity: str) -> dict[str, Any]:
    sizes = {"samples": 300, "genes": 2000, "variants": 100_000, "density": 0.0015}
    if sparsity == "row":
        truth = ln.simulate.hotspot_eqtls(**sizes, hotspots=10)
    else:
        truth = ln.simulate.scattered_eqtls(**sizes, share=1e-5)
    started = time.process_time()
    result = ln.sample_posterior(truth.study, sparsity=sparsity, chains=2, burn_in=100, draws=100, threads=1)
    row = {"sparsity": sparsity, "CPU s": time.process_time() - started}
    row["peak GiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    pairs = (
        zip(table["gene"], table["variant"], strict=True) for table in (result.eqtls.query("selected"), truth.eqtls)
    )
    scores = {
        "eQTLs": ln.metrics.score_selection(*pairs, 2000 * 100_000),
        "edges": ln.metrics.score_graph(result, truth.edges),
    }
    row |= {name: f"{1 - score.false_share:.3f} / {score.tpr:.3f}" for name, score in scores.items()}
    return row | {"converged": result.converged, "R-hat": result.diagnostics["r_hat"].max()}


def large_posterior(_: int) -> Tables:
    """Each run has a new process, whose peak memory includes the simulation's."""
    for sparsity in ("row", "entry"):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row = pool.apply(_large_run, [sparsity])
        yield "2,000 genes, 100,000 SNPs, 300 samples, 2 short chains: precision / sensitivity", pd.DataFrame([row])
