"""Size and power of the tests of edges and pathways, and recovery on the designs of Li, Shen and Pan (2020).

A cell of size takes 50 data sets for each repeat, and one of power 10 or 20: by default 1,000, and 200 or 400.
"""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd

import locusnet as ln
from common import Tables
from locusnet.plotting import BLUE, GREY, INK, ORANGE, SKY, VERMILION, new_figure, styled
from locusnet.simulate import Simulation, planted_dag

LEVEL, SIZE_SETS = 0.05, 50
SNPS = {"instrument_effect": 0.5, "noise_sd": (0.7, 1.4)}
EQUAL, ADJACENT = {"variances": "equal"}, {"directed": False}
COLUMNS = {"no edge": 0.0, "reversed 0.3": -0.3, "edge 0.2": 0.2, "edge 0.3": 0.3, "edge 0.5": 0.5}
Tests = dict[str, dict[str, Any]]


def _test(truth: Simulation, links: int, reverse: bool, options: dict[str, Any]) -> ln.DagTest:
    """Of the planted chain, as a pathway or as a set of edges."""
    options, chain = {"threads": 1} | options, list(truth.study.genes.index[: links + 1])[:: -1 if reverse else 1]
    if options.get("instruments") == "given":
        options["instruments"] = dict(zip(truth.eqtls["gene"], truth.eqtls["variant"], strict=True))
    if options.pop("pathway", False):
        return ln.path_test(truth.study, chain, **options)
    return ln.edge_test(truth.study, list(pairwise(chain)), **options)


def _rates(tests: Tests, links: list[float], repeats: int, power_sets: int = 10, **design: Any) -> dict[str, float]:
    """The share of data sets affirmed. A negative weight stands for a link that runs against the tested direction."""
    null, backwards = min(links) <= 0, min(links) < 0
    affirmed: dict[str, list[bool]] = {}
    for seed in range(repeats * (SIZE_SETS if null else power_sets)):
        truth = planted_dag(links=np.abs(links), seed=seed, **design)
        for name, options in tests.items():
            if backwards and not options.get("directed", True):
                continue
            # With no edge at all, the tested source comes first in the causal order in half of the data sets.
            test = _test(truth, len(links), backwards or (not any(links) and seed % 2 == 1), options)
            if len(truth.eqtls):
                affirmed.setdefault(f"{name}, model alone", []).append(test.p_model <= LEVEL)
            affirmed.setdefault(name, []).append(test.p <= LEVEL)
    return {name: float(np.mean(outcomes)) for name, outcomes in affirmed.items()}


def _table(tests: Tests, columns: dict[str, Any], repeats: int, **design: Any) -> pd.DataFrame:
    cells = {name: _rates(tests, np.ravel(links).tolist(), repeats, **design) for name, links in columns.items()}
    return pd.DataFrame(cells).rename_axis("test")


def edges(repeats: int) -> Tables:
    plain = {"paper": {"preset": "paper"}, "directed, equal": EQUAL, "directed, free": {}}
    plain |= {"adjacency, equal": ADJACENT | EQUAL, "adjacency, free": ADJACENT}
    given = {"instruments": "given"}
    with_snps = {"directed, given SNPs": given, "adjacency, given SNPs": given | ADJACENT}
    with_snps |= {"directed, cis": {}, "directed, peeled": {"instruments": "peeling"}}
    with_snps |= {"adjacency, peeled": {"instruments": "peeling"} | ADJACENT}
    table = pd.concat(
        [
            _table(plain, COLUMNS, repeats, power_sets=20),
            _table(with_snps, COLUMNS, repeats, power_sets=20, **SNPS, placed=True),
        ]
    )
    with mpl.rc_context({"svg.fonttype": "none"}):
        plot_rates(table).savefig("dag-tests.svg", metadata={"Date": None, "Creator": None})
    yield "One edge: 10 genes, 200 samples (drawn in dag-tests.svg)", table


def confounded(repeats: int) -> Tables:
    tests, design = {"given SNPs": {"instruments": "given"}, "peeled": {}}, {"samples": 300, **SNPS}
    hidden = _table(tests, {"no edge": 0.0, "edge 0.6": 0.6}, repeats, confounder=0.8, **design)
    plain = _table(tests, {"edge 0.3": 0.3, "edge 0.6": 0.6}, repeats, power_sets=20, **design)
    yield "With and without a hidden cause: 10 genes, 300 samples", hidden.add_prefix("confounded, ").join(plain)
    yield "With a hidden cause: 4 genes", _table(tests, {"no edge": 0.0}, repeats, confounder=0.8, genes=4, **design)


def pathways(repeats: int) -> Tables:
    path, given = {"pathway": True}, {"instruments": "given"}
    columns = {"middle link missing": [1, 0, 1], "weights 0.5": [0.5] * 3}
    tables = [
        _table({"equal": path | EQUAL, "free": path}, columns, repeats),
        _table({"given SNPs, confounded": path | given}, columns, repeats, confounder=0.8, **SNPS),
    ]
    yield "A pathway of three links: 10 genes, 200 samples", pd.concat(tables)
    columns = {"no edges": [0] * 3, "weights 0.3": [0.3] * 3}
    tests = {"directed, free": {"instruments": None}, "adjacency, free": {"instruments": None} | ADJACENT}
    table = _table(tests | {"directed, given SNPs": given}, columns, repeats, **SNPS)
    yield "A set of three edges: 10 genes, 200 samples", table


def sizes(repeats: int) -> Tables:
    columns = {name: COLUMNS[name] for name in ("no edge", "edge 0.5")}
    tests = {"directed": {}, "adjacency": ADJACENT}
    yield "Few samples: 10 genes, 40 samples", _table(tests, columns, repeats, samples=40)
    yield "Order search: 25 genes, 200 samples", _table(tests, columns, repeats, genes=25)


def peeling(repeats: int) -> Tables:
    columns = {name: COLUMNS[name] for name in ("no edge", "reversed 0.3", "edge 0.3")}
    design = {"density": 0.1, "weights": (1, 1), "noise_sd": (0.7, 1), "instrument_effect": 1, "pleiotropic": 5}
    table = _table({"peeling": {"method": "peeling", "draws": 128}}, columns, repeats, samples=300, idle=5, **design)
    yield "The peeling test: 10 genes, 20 variants of which 5 act on two genes, 300 samples", table


def universal(repeats: int) -> Tables:
    tests = {"split": EQUAL | {"method": "split"}, "cross-fit": EQUAL | {"method": "universal"}}
    nulls = []
    for name, weight in {"no edge": 0, "reversed 0.3": 0.3}.items():
        truths = (planted_dag(200, 3, links=[weight], seed=seed) for seed in range(repeats * SIZE_SETS))
        u = np.exp([_test(truth, 1, weight > 0, tests["cross-fit"]).statistic for truth in truths])
        nulls.append({"null": name, "size": np.mean(u >= 1 / LEVEL), "mean of U": u.mean()})
    yield "The cross-fit test under the null: 3 genes, 200 samples", pd.DataFrame(nulls)
    power = {f"{genes} genes": _rates(tests, [1.0], repeats, genes=genes) for genes in (3, 5, 10)}
    yield "Universal tests' power: weight 1, 200 samples", pd.DataFrame(power).rename_axis("test")


def recovery(repeats: int) -> Tables:
    def arrows(result: Any) -> set[tuple[str, str]]:
        return set(zip(result.edges["source"], result.edges["target"], strict=True))

    def fits(genes: int, samples: int, hub: bool) -> Iterator[tuple[bool, float]]:
        for seed in range(repeats if genes > 50 else 5 * repeats):
            density = (1 if genes > 50 else 2) / genes
            truth = planted_dag(samples, genes, hub=hub, density=density, weights=(1, 1), seed=seed)
            fit = partial(ln.fit_dag, truth.study, variances="equal", starts=1, threads=1)
            seconds = min(timeit.repeat(fit, timer=time.process_time, repeat=3, number=1)) if seed < repeats else np.nan
            yield arrows(fit()) == arrows(truth), 1000 * seconds

    rows = []
    for genes, samples in ((10, 200), (30, 600), (50, 1000), (250, 200)):
        row: dict[str, Any] = {"genes, samples": f"{genes}, {samples}"}
        for name in ("random", "hub"):
            recovered, milliseconds = np.array(list(fits(genes, samples, name == "hub"))).T
            row |= {f"{name}: recovered": recovered.mean(), f"{name}: CPU ms": np.nanmedian(milliseconds)}
        rows.append(row)
    yield "The published designs: equal variances, one start", pd.DataFrame(rows)


@styled()
def plot_rates(table: pd.DataFrame) -> Any:
    lines = {
        "paper": ("published refit test", VERMILION),
        "directed, given SNPs, model alone": ("instruments, before their check", SKY),
        "directed, given SNPs": ("instruments, with their check", BLUE),
        "directed, equal": ("no instruments, equal variances", ORANGE),
        "directed, free": ("no instruments", INK),
    }
    figure = new_figure(8.5, 3.6)
    axes, weights = figure.subplots(), pd.Series(COLUMNS).sort_values()
    for name, (legend, colour) in lines.items():
        axes.plot(weights, table.loc[name, weights.index], "o-", color=colour, label=legend, markersize=4)
    axes.axhline(LEVEL, color=GREY, linestyle="dashed", linewidth=1, label=f"level {LEVEL}")
    axes.set_xticks(weights, ["B → A, 0.3", "no edge", "0.2", "0.3", "A → B, 0.5"])
    axes.set(xlabel="The truth", ylabel="Share of data sets that affirm A → B", ylim=(-0.02, 1.02))
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    return figure


PARTS: dict[str, Callable[[int], Tables]] = {
    f"dag-{part.__name__}": part for part in (edges, confounded, pathways, sizes, peeling, universal, recovery)
}
