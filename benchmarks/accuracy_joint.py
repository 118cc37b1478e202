"""The default network: against caPC, under hidden factors and hotspots, and on nulls."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables
from locusnet.simulate import (
    Simulation,
    adjusted_network,
    banded_network,
    gaussian_network,
    hotspot_eqtls,
    propagating_network,
    scattered_eqtls,
)

CAPC = {"method": "capc", "alpha": 0.01}


def mouse_study() -> ln.Study:
    folder = DATA / "mouse_b6btbr"
    files = {"genotypes": "genotypes", "expression": "expression_islet", "traits": "traits", "variants": "markers"}
    return ln.read_study(
        **{part: folder / f"{name}.csv.gz" for part, name in files.items()}, covariate_columns=["male"]
    )


def _with_real_genotypes(label: str, **options: int) -> dict[str, Callable[..., Simulation]]:
    return {label: partial(propagating_network, genotypes=mouse_study().dosages(), **options)} if DATA.is_dir() else {}


def _known_network(name: str) -> Callable[..., Simulation]:
    nodes, arcs = (pd.read_csv(DATA / "gaussian_networks" / f"{name}.{part}.csv") for part in ("nodes", "arcs"))
    edges = arcs.rename(columns={"from": "source", "to": "target", "coefficient": "weight"})
    return partial(gaussian_network, edges, nodes.set_index("node")["variance"])


def _means(design: Callable[..., Simulation], replicates: int, **options: object) -> pd.Series:
    rows = []
    for seed in range(replicates):
        truth = design(seed=seed)
        network = ln.learn_network(truth.study, **options)
        found = {"factors": network.hidden_factors, "model": network.model == truth.model, "edges": len(network.edges)}
        listed, true = (set(zip(each.eqtls["gene"], each.eqtls["variant"], strict=True)) for each in (network, truth))
        found |= {"hotspots": len(network.hotspots), "eQTLs found": len(listed & true) / max(len(true), 1)}
        found |= {"false eQTLs": len(listed - true) / max(len(listed), 1)}
        rows.append(vars(ln.metrics.score_graph(network, truth.equivalence_class())) | found)
    return pd.DataFrame(rows).mean()


def designs(replicates: int) -> Tables:
    rows = []
    for label, design in {
        "propagating, n = 250, degree 2": propagating_network,
        "propagating, n = 500, degree 4": partial(propagating_network, 500, degree=4),
        **_with_real_genotypes("propagating, mouse genotypes"),
        "adjusted, n = 250, degree 2": adjusted_network,
    }.items():
        ours, capc, controlled = (_means(design, replicates, **options) for options in ({}, CAPC, {"method": "capc"}))
        row = {"design": label, "SHD": ours["shd"], "caPC SHD": capc["shd"], "caPC (FDR) SHD": controlled["shd"]}
        row |= {"ratio": ours["shd"] / min(capc["shd"], controlled["shd"]), "arrows right": ours["arrow_precision"]}
        rows.append(row | {"arrows found": ours["arrow_recall"], "true model chosen": ours["model"]})
    yield "The default beside caPC, 100 genes", pd.DataFrame(rows)


def factors(replicates: int) -> Tables:
    rows = []
    for label, design in {
        "2 factors, n = 250": partial(propagating_network, hidden_factors=2),
        "3 factors, n = 250": partial(propagating_network, hidden_factors=3),
        "3 factors, n = 500, degree 4": partial(propagating_network, 500, degree=4, hidden_factors=3),
        "2 factors, 2 hubs, a hotspot": partial(propagating_network, hidden_factors=2, hubs=2, hotspot_share=0.4),
        **_with_real_genotypes("2 factors, mouse genotypes", hidden_factors=2),
        **_with_real_genotypes("3 factors, mouse genotypes", hidden_factors=3),
    }.items():
        on, off = _means(design, replicates), _means(design, replicates, hidden_factors=0)
        row = {"design": label, "factors found": on["factors"], "false edges": on["false_share"], "TPR": on["tpr"]}
        rows.append(row | {"SHD": on["shd"], "false edges, removal off": off["false_share"]})
    yield "With hidden factors", pd.DataFrame(rows)

    rows = []
    for label, design in {
        "degree 2": propagating_network,
        "degree 4, n = 500": partial(propagating_network, 500, degree=4),
        "3 hubs of 30 children": partial(propagating_network, hubs=3),
        "a hotspot on half the genes": partial(propagating_network, hotspot_share=0.5),
        **{f"{name}, n = 500": _known_network(name) for name in ("ecoli70", "arth150") if DATA.is_dir()},
    }.items():
        on, off = _means(design, replicates), _means(design, replicates, hidden_factors=0)
        rows.append({"design": label, "factors found": on["factors"], "SHD": on["shd"], "SHD, removal off": off["shd"]})
    yield "With none", pd.DataFrame(rows)


def hotspots(replicates: int) -> Tables:
    rows = []
    for label, design in {
        "10 weak hotspots": banded_network,
        "6 strong hotspots": hotspot_eqtls,
        "scattered eQTLs": scattered_eqtls,
    }.items():
        means = _means(design, replicates).rename({"false_share": "false edges", "tpr": "TPR"})
        rows.append(
            {"design": label, **means[["hotspots", "factors", "false edges", "TPR", "eQTLs found", "false eQTLs"]]}
        )
    yield "The designs of Cao et al. (2020)", pd.DataFrame(rows)


def nulls(replicates: int) -> Tables:
    rows = [
        (
            f"{label}, n = {n}",
            _means(partial(propagating_network, n, degree=0, hotspot_share=share), replicates)["edges"],
        )
        for label, share in (("no hotspot", 0), ("a hotspot on every gene", 1))
        for n in (100, 500)
    ]
    yield "100 independent genes", pd.DataFrame(rows, columns=["design", "edges"])

    rows = []
    for label, design in (("propagating", propagating_network), ("adjusted", adjusted_network)):
        runs = [ln.compare_networks(design(400, seed=seed).study, np.arange(400) % 2) for seed in range(5 * replicates)]
        rows.append((label, len(runs), np.mean([(run.edges["q"] < 0.05).any() for run in runs])))
    if DATA.is_dir():
        study = mouse_study()
        halves = (np.random.default_rng(seed).permutation(len(study.samples)) % 2 for seed in range(replicates))
        differ = [(ln.compare_networks(study, half).edges["q"] < 0.05).any() for half in halves]
        rows.append(("mouse islets, random halves", replicates, np.mean(differ)))
    yield "Two groups from one network", pd.DataFrame(rows, columns=["design", "runs", "share with a q < 0.05"])
