"""Speed beside the fastest peers: from arrays in memory to the result, best of the repeats, interleaved.

Times are CPU seconds on one thread, except those for threads, which are wall time.
"""

import os
import platform
import sys
import time
from functools import partial

# A forced OpenBLAS kernel can halve everyone's speed. It has to go before NumPy loads.
if os.environ.pop("OPENBLAS_CORETYPE", None) or os.environ.pop("OPENBLAS_L2_SIZE", None):
    os.execv(sys.executable, [sys.executable, *sys.argv])

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_info

import locusnet as ln
import peers
import speed_eqtls
from common import Tables, arguments, row, show, timed
from locusnet import _core
from locusnet.simulate.simulation import draw_genotypes
from speed_eqtls import lasso, peak, scan
from speed_posterior import large_posterior, posterior
from speed_traits import traits

PC_WORKLOADS = {"A": (250, 1000, 2), "B": (1000, 200, 5), "C": (1000, 1000, 3)}


def arrays(truth: ln.simulate.Simulation) -> tuple[np.ndarray, np.ndarray]:
    return truth.study.dosages().to_numpy(), truth.study.expression.to_numpy()


def _group_accuracy(x: np.ndarray, y: np.ndarray, penalties: np.ndarray, coef: np.ndarray) -> tuple[float, np.ndarray]:
    """The worst violation of an optimality condition, as a share of the penalty, and the objective along the path."""
    residuals = y[:, None] - x @ coef
    b, gradient = (part.reshape(-1, 8, len(penalties)) for part in (coef, x.T @ residuals / len(y) / penalties))
    lengths = np.linalg.norm(b, axis=1)
    violations = np.linalg.norm(gradient - b / np.maximum(lengths, 1e-300)[:, None], axis=1) - (lengths == 0)
    return violations.max(), (residuals**2).mean(axis=0) / 2 + penalties * lengths.sum(axis=0)


def groups(repeats: int) -> Tables:
    rng = np.random.default_rng(0)
    x = np.asfortranarray(stats.zscore(draw_genotypes(rng, 800, 800, 0.05, linkage=0.9)))
    signal = x.reshape(800, 100, 8)[:, ::20].reshape(800, 40) @ rng.standard_normal(40)
    y = stats.zscore(signal / signal.std() + rng.standard_normal(800))

    def fit(tolerance: float) -> _core.GroupLassoPath:
        options = _core.GroupLassoOptions(_core.LassoOptions(), tolerance=tolerance)
        return _core.group_lasso_path(x, y, np.full(100, 8), options, _core.Run(1, None))

    exact, rows = fit(1e-8), []
    least = _group_accuracy(x, y, exact.penalties, exact.coef)[1]
    for tolerance in (3e-2, 1e-2, 1e-3):
        ours = theirs = np.inf
        for _ in range(repeats):
            seconds, path = timed(fit, tolerance, repeats=2)
            ours = min(ours, seconds)
            seconds, coef = peers.run("lasso", "adelie_group_path", x, y, [8], path.penalties)
            theirs = min(theirs, seconds)
        (their_kkt, their_objective), (kkt, objective) = (
            _group_accuracy(x, y, path.penalties, b) for b in (coef.reshape(100, -1).T, path.coef)
        )
        excess = " and ".join(f"{(values / least - 1).max():.1g}" for values in (their_objective, objective))
        agreement = f"worst KKT error {their_kkt:.2g} and {kkt:.2g}; worst excess objective {excess}"
        rows.append(row(f"n = 800, 100 groups of 8 SNPs, tolerance {tolerance:g}", "adelie", theirs, ours, agreement))
    yield "Group lasso path", pd.DataFrame(rows)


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


def _joint(truth: ln.simulate.Simulation, threads: int = 1) -> ln.Network:
    return ln.learn_network(
        ln.Study(genotypes=truth.study.dosages(), expression=truth.study.expression), threads=threads
    )


def search(repeats: int) -> Tables:
    rows = []
    for variants in (300, 3000):
        truth = ln.simulate.propagating_network(2000, 1000, variants, degree=3)
        theirs, shd = _flop(truth, with_eqtls=False)
        ours, network = timed(_joint, truth, repeats=repeats)
        scores = f"SHD {shd} and {ln.metrics.score_graph(network, truth.equivalence_class()).shd}"
        rows.append(row(f"n = 2,000, 1,000 genes, {variants:,} SNPs", "flopsearch, genes only", theirs, ours, scores))
    yield "Order search", pd.DataFrame(rows)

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
    yield from speed_eqtls.growth(repeats)
    rows = []
    for samples, genes in ((500, 1000), (5000, 1000), (500, 10_000)):
        truth = ln.simulate.propagating_network(samples, genes, genes)
        seconds, network = timed(partial(ln.learn_network, truth.study, threads=1), repeats=repeats)
        by_tests = timed(_pc, truth.study.expression.to_numpy(), 1, repeats=repeats)[0]
        errors = ln.metrics.score_graph(network, truth.equivalence_class()).shd / len(truth.edges)
        rows.append((samples, genes, seconds, seconds / (rows[0][2] if rows else seconds), errors, by_tests))
    columns = ["samples", "genes", "default (s)", "times the first", "SHD for each true edge", "PC (s)"]
    yield "Networks, with as many SNPs as genes", pd.DataFrame(rows, columns=columns)


def threads(repeats: int) -> Tables:
    linked, network = ln.simulate.linked_eqtls(genes=500), ln.simulate.propagating_network(2000, 1000, 3000, degree=3)
    calls, expression = arrays(linked)
    wide = ln.simulate.propagating_network(500, 5000, 5000, hidden_factors=1).study
    genes_only = ln.simulate.adjusted_network(1000, 5000, 0, degree=3).study
    tasks = {
        "lasso": (lambda k: ln.fit_eqtls(ln.Study(genotypes=calls, expression=expression), threads=k).weights, 1),
        **{name: (task, 1) for name, task in speed_eqtls.long_kernels().items()},
        "PC, 5,000 genes": (lambda k: ln.learn_network(genes_only, "pc", alpha=0.01, threads=k).edges, 3),
        "order search, 1,000 genes": (lambda k: ln.learn_network(network.study, threads=k).edges, 1),
        "order search, 5,000 genes": (lambda k: ln.learn_network(wide, threads=k).edges, 1),
    }
    rows = []
    for name, (task, inner) in tasks.items():
        runs = [
            [timed(task, count, repeats=inner, clock=time.perf_counter) for count in (1, 2)] for _ in range(repeats)
        ]
        one, two = (min(run[k][0] for run in runs) for k in range(2))
        rows.append((name, one, two, one / two, runs[0][0][1].equals(runs[0][1][1])))
    yield "Threads", pd.DataFrame(rows, columns=["workload", "1 thread (s)", "2 threads (s)", "speed-up", "identical"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lasso, groups, glasso, scan, pc, search, growth, peak, threads, traits)}
    parts |= {"posterior": posterior, "large-posterior": large_posterior}
    chosen = arguments(__doc__, parts, repeats=3)
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(f"{platform.machine()}, {os.cpu_count()} cores, SIMD {ln.simd_level()}, BLAS kernel {', '.join(kernels)}")
    for name in chosen.parts:
        show(parts[name](chosen.repeats))
