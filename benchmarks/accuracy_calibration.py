"""Whether the posterior can be believed: long oracles, calibration under real LD, pure noise, and real data."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables, real_table
from locusnet.simulate import Simulation
from locusnet.simulate.simulation import (
    filled,
    numbered,
    propagate,
    random_dag,
    signed_uniform,
    simulation_of,
)
from reference import geweke, posterior

MODELS: dict[str, dict[str, Any]] = {
    "JDAG, entry": {},
    "JDAG, row": {"sparsity": "row"},
    "SSUR": {"model": "ssur"},
    "OBFBF": {"model": "obfbf"},
}


def oracles(repeats: int) -> Tables:
    rows = [
        (case, posterior.largest_error(model, p, m, 50_000 * repeats, nodes=11, **options))
        for case, (model, p, m, options) in posterior.CASES.items()
    ]
    yield f"Against enumeration, {50_000 * repeats:,} sweeps", pd.DataFrame(rows, columns=["case", "largest error"])
    scores = {
        model: geweke.geweke_scores(model, 5000 * repeats, seed=1) for model in ("jdag_rows", "jdag_entries", "ssur")
    }
    table = pd.DataFrame(scores, index=["edges", "eQTLs", "genes of one variant", "log effect scale"]).T
    yield f"Geweke's test, {5000 * repeats:,} steps: z-scores", table.rename_axis("model")
    ranks = {model: geweke.rank_tests(model, 100 * repeats) for model in scores}
    table = pd.DataFrame(ranks, index=["eQTLs, p", "edges, p", "effect scale, p", "largest gap in a PIP bin"]).T
    yield f"Simulation-based calibration, {100 * repeats:,} data sets", table.rename_axis("model")


def _on_real_genotypes(calls: pd.DataFrame, seed: int, genes: int = 50) -> Simulation:
    """One or two eQTLs a gene and a hotspot on a fifth of the genes. Effects and edges run from weak to strong."""
    rng = np.random.default_rng(seed)
    effects = np.zeros((calls.shape[1], genes))
    for gene in range(genes):
        count = rng.integers(1, 3)
        effects[rng.choice(len(effects), count, replace=False), gene] = signed_uniform(rng, 0.15, 0.8, count)
    effects[rng.integers(len(effects)), rng.permutation(genes)[: genes // 5]] = signed_uniform(
        rng, 0.15, 0.8, genes // 5
    )
    source, target = random_dag(rng, genes, 2)
    arrows = list(zip(source, target, signed_uniform(rng, 0.1, 0.8, len(source)), strict=True))
    expression = filled(calls).to_numpy() @ effects + propagate(rng.standard_normal((len(calls), genes)), arrows)
    return simulation_of(calls, expression, numbered("gene", genes), effects, arrows, "adjusted")


def _checks(result: ln.Posterior) -> dict[str, Any]:
    ranges = pd.concat([result.edges["pip_range"], result.eqtls["pip_range"]])
    found = {"draws": result.draws, "converged": result.converged, "R-hat": result.diagnostics["r_hat"].max()}
    return found | {"ESS": result.diagnostics["ess"].min(), "PIP range": ranges.max()}


def linkage(replicates: int) -> Tables:
    if not DATA.is_dir():
        return
    calls, items, checks = real_table("mouse_b6btbr", "genotypes"), [], []
    for seed in range(replicates):
        truth = _on_real_genotypes(calls, seed)
        result = ln.sample_posterior(truth.study, seed=seed, threads=1)
        checks.append({"seed": seed} | _checks(result))
        joined = {frozenset(pair) for pair in zip(truth.edges["source"], truth.edges["target"], strict=True)}
        acting = set(zip(truth.eqtls["gene"], truth.eqtls["variant"], strict=True))
        items += [("edges", e.pip, frozenset((e.source, e.target)) in joined) for e in result.edges.itertuples()]
        items += [("variants", e.pip, (e.gene, e.variant) in acting) for e in result.eqtls.itertuples()]
        for group in result.groups.itertuples():
            items.append(
                ("LD groups", group.pip, any((group.gene, name) in acting for name in group.members.split(",")))
            )
    yield "Default runs on the genotypes of mouse_b6btbr", pd.DataFrame(checks)
    table = pd.DataFrame(items, columns=["kind", "pip", "true"])
    table["bin"] = pd.cut(table["pip"], [0.1, 0.5, 0.9, 1])
    columns = {"count": ("true", "size"), "mean PIP": ("pip", "mean"), "share true": ("true", "mean")}
    yield "Calibration", table.groupby(["kind", "bin"], observed=True).agg(**columns)


def noise(replicates: int) -> Tables:
    warnings.simplefilter("ignore", ln.ConvergenceWarning)
    designs = {"design 1's sizes": ln.simulate.hotspot_eqtls().study.dosages()}
    if DATA.is_dir():
        designs["mouse genotypes"] = real_table("mouse_b6btbr", "genotypes")
    rows = []
    for label, calls in designs.items():
        for name, options in MODELS.items():
            for seed in range(replicates):
                genes = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(calls), 100)), index=calls.index)
                study = ln.Study(genotypes=calls, expression=genes)
                result = ln.sample_posterior(study, **options, chains=1, burn_in=200, draws=300, seed=seed)
                tables = result.edges, result.eqtls, result.variants, result.groups
                top = max(t["pip"].to_numpy().max(initial=0) for t in tables)
                rows.append((label, name, any(t["selected"].any() for t in tables), top))
    table = pd.DataFrame(rows, columns=["design", "model", "selects", "pip"]).groupby(["design", "model"], sort=False)
    yield (
        "100 genes of pure noise",
        table.agg(runs=("selects", "size"), selecting=("selects", "sum"), top=("pip", "max")),
    )


def _run(study: ln.Study) -> tuple[ln.Posterior, dict[str, Any]]:
    started = time.process_time()
    result = ln.sample_posterior(study, threads=1)
    found = {"edges": result.edges["selected"].sum(), "groups": result.groups["selected"].sum()}
    return result, _checks(result) | found | {"factors": result.hidden_factors, "CPU s": time.process_time() - started}


def real(_: int) -> Tables:
    if not DATA.is_dir():
        return
    expression = real_table("yeast_brem", "expression")
    mapk = pd.read_csv(DATA / "yeast_brem" / "mapk_genes.csv").iloc[:, 0]
    parts = {"genotypes": real_table("yeast_brem", "genotypes"), "variants": real_table("yeast_brem", "markers")}
    studies = {
        "factors from all 6,216 genes": ln.Study(expression=expression, **parts).subset(genes=mapk),
        "the 44 genes alone": ln.Study(expression=expression[mapk], **parts),
    }
    rows = []
    for label, study in studies.items():
        result, row = _run(study)
        rows.append({"study": label} | row)
    yield "The MAPK genes of yeast_brem", pd.DataFrame(rows)
    yield "Its leading LD groups", result.groups[["gene", "variant", "chr", "position", "size", "pip"]].head(8)

    expression, calls = real_table("human_geuvadis_eur", "expression"), real_table("human_geuvadis_eur", "genotypes")
    known = pd.read_csv(DATA / "human_geuvadis_eur" / "cis_pairs.csv.gz", index_col=0).iloc[:, 0]
    rows = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        genes = expression.columns[rng.permutation(expression.shape[1])[:31]]
        idle = pd.DataFrame(rng.normal(size=(len(expression), 100)), index=expression.index).add_prefix("noise")
        result, row = _run(ln.Study(genotypes=calls, expression=expression[genes].join(idle)))
        groups, edges = result.groups.query("selected"), result.selected_edges
        found = {g.gene for g in groups.itertuples() if known.get(g.gene) in g.members.split(",")}
        strong = {gene for gene in genes if abs(expression[gene].corr(calls[known[gene]])) > 0.3}
        stray = groups["gene"].isin(idle.columns).sum() + edges[["source", "target"]].isin(set(idle)).any(axis=1).sum()
        rows.append(
            row
            | {"cis eQTLs": len(found), "with r > 0.3": f"{len(found & strong)} of {len(strong)}", "at noise": stray}
        )
    yield "31 random genes of human_geuvadis_eur with 100 noise genes, on 994 SNPs", pd.DataFrame(rows)
