"""The graphical lasso, PC and the order search beside their peers, and as the study grows."""

from functools import partial

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from common import Tables, row, timed
from locusnet import _core

PC_WORKLOADS = {"A": (250, 1000, 2), "B": (1000, 200, 5), "C": (1000, 1000, 3)}


def glasso(repeats: int) -> Tables:
    """About 1% of the pairs get an edge. Our tolerance is a bound, so 3e-4 already matches the peer's accuracy."""
    rows = []
    for genes, penalty in ((1000, 0.166), (2000, 0.166)):
        table = ln.simulate.adjusted_network(250, genes, 0, degree=2, kappa=0).study.expression
        s, penalties = np.asfortranarray(np.corrcoef(table.T)), penalty * (1 - np.eye(genes))

        def error(precision: np.ndarray, s: np.ndarray = s, penalties: np.ndarray = penalties) -> float:
            excess = np.linalg.inv(precision) - s
            return np.where(precision, abs(excess - penalties * np.sign(precision)), abs(excess) - penalties).max()

        scale, run = table.std(ddof=0).to_numpy(), _core.Run(1, None)
        tasks = {
            "from S, tolerance 3e-4": partial(_core.graphical_lasso, s, penalty, None, 3e-4, None, run),
            "from S, default tolerance": partial(_core.graphical_lasso, s, penalty, None, 1e-6, None, run),
            "all of graphical_model": partial(ln.graphical_model, table, penalty=penalty, threads=1),
        }
        runs = [
            (peers.run("r-glasso", "glassofast", s, penalties), *map(timed, tasks.values())) for _ in range(repeats)
        ]
        (theirs, precision), *ours = (min(own, key=lambda one: one[0]) for own in zip(*runs, strict=True))
        for name, (seconds, fit) in zip(tasks, ours, strict=True):
            found = np.asarray(fit.precision) * (np.outer(scale, scale) if isinstance(fit, ln.GraphicalModel) else 1)
            agreement = f"KKT error {error(precision.reshape(s.shape)):.1g} and {error(found):.1g}"
            rows.append(row(f"p = {genes:,}, {name}", "glassoFast, from S", theirs, seconds, agreement))
    yield "Graphical lasso", pd.DataFrame(rows)


def _pc_data(name: str) -> np.ndarray:
    samples, genes, degree = PC_WORKLOADS[name]
    return np.ascontiguousarray(ln.simulate.adjusted_network(samples, genes, 0, degree=degree).study.expression)


def _pc(data: np.ndarray, threads: int) -> ln.Network:
    return ln.learn_network(ln.Study(expression=data), "pc", alpha=0.01, threads=threads)


def pc(repeats: int) -> Tables:
    rows = []
    for name, (samples, genes, degree) in PC_WORKLOADS.items():
        data, ours, theirs = _pc_data(name), np.inf, np.inf
        for _ in range(repeats):
            seconds, marks = peers.run("graphs", "andrey_pc", data)
            theirs = min(theirs, seconds)
            seconds, network = timed(_pc, data, 1, repeats=3)
            ours = min(ours, seconds)
        a, b = network.adjacency().to_numpy() != 0, marks.reshape(genes, genes) != 0
        differing = f"{((a | a.T) != (b | b.T)).sum() // 2} of {len(network.edges):,} edges differ"
        rows.append(
            row(f"{name}: n = {samples:,}, {genes:,} genes, degree {degree}", "andrey-core", theirs, ours, differing)
        )
    yield "PC", pd.DataFrame(rows)


def _flop(truth: ln.simulate.Simulation, with_eqtls: bool) -> tuple[float, int]:
    """Its seconds and its SHD on the genes. The true eQTLs may be handed to it as further nodes."""
    table = truth.study.expression
    extra = truth.study.dosages(truth.eqtls["variant"].unique() if with_eqtls else [])
    seconds, marks = peers.run("graphs", "flop", np.column_stack([table, extra]))
    marks = marks.reshape(2 * [table.shape[1] + extra.shape[1]])[: table.shape[1], : table.shape[1]]
    a, b = np.nonzero(marks)
    edges = pd.DataFrame({"source": table.columns[a], "target": table.columns[b], "directed": marks[a, b] == 1})
    return seconds, ln.metrics.score_graph(edges, truth.equivalence_class(), table.shape[1]).shd


def _joint(truth: ln.simulate.Simulation, threads: int = 1, **options: object) -> ln.Network:
    study = ln.Study(genotypes=truth.study.dosages(), expression=truth.study.expression)
    return ln.learn_network(study, threads=threads, **options)


def search(repeats: int) -> Tables:
    rows = []
    truth = ln.simulate.propagating_network(2000, 1000, 3000, degree=3)
    theirs, shd = _flop(truth, with_eqtls=False)
    for label, options in {
        "search alone": {"probabilities": False, "skip": "all"},
        "with the adjustments": {"probabilities": False},
        "default": {},
    }.items():
        ours, network = timed(partial(_joint, truth, **options), repeats=repeats)
        scores = f"SHD {shd} and {ln.metrics.score_graph(network, truth.equivalence_class()).shd}"
        rows.append(row(label, "flopsearch, genes only", theirs, ours, scores))
    yield "Order search, n = 2,000, 1,000 genes and 3,000 SNPs", pd.DataFrame(rows)

    rows = []
    for samples, degree in ((250, 2), (500, 4)):
        truths = [ln.simulate.propagating_network(samples, degree=degree, seed=seed) for seed in range(20)]
        ours = np.mean([ln.metrics.score_graph(_joint(truth), truth.equivalence_class()).shd for truth in truths])
        alone, helped = (np.mean([_flop(truth, given)[1] for truth in truths]) for given in (False, True))
        rows.append((f"n = {samples}, degree {degree}", ours, alone, helped, ours / min(alone, helped)))
    yield (
        "SHD, 100 genes, 20 replicates",
        pd.DataFrame(rows, columns=["design", "locusnet", "flopsearch", "flopsearch with the true eQTLs", "ratio"]),
    )


def growth(repeats: int) -> Tables:
    rows = []
    for samples, genes in ((500, 1000), (5000, 1000), (500, 10_000)):
        truth = ln.simulate.propagating_network(samples, genes, genes)
        seconds, network = timed(partial(ln.learn_network, truth.study, threads=1), repeats=repeats)
        by_tests = timed(_pc, truth.study.expression.to_numpy(), 1, repeats=repeats)[0]
        errors = ln.metrics.score_graph(network, truth.equivalence_class()).shd / len(truth.edges)
        rows.append((samples, genes, seconds, seconds / (rows[0][2] if rows else seconds), errors, by_tests))
    columns = ["samples", "genes", "default (s)", "times the first", "SHD for each true edge", "PC (s)"]
    yield "Networks, with as many SNPs as genes", pd.DataFrame(rows, columns=columns)
