"""Graphs and eQTLs among relatives, and mixed graphs, on the designs of Talluri and Shete (2014) and Gao (2015)."""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables, real_table
from locusnet.simulate.families import related_noise

SETTINGS = {
    "0": (0, 0),
    "0.3": (0.3, 0),
    "0.6": (0.6, 0),
    "0.9": (0.9, 0),
    "0.3, family 0.1": (0.3, 0.1),
    "0, 0, .3, .3, .8, .8": ([0, 0, 0.3, 0.3, 0.8, 0.8], 0),
}
# Genes and degree; then the published TPR, FPR and SHD of caPC's skeleton and of the graphical lasso.
PUBLISHED = [
    ((50, 2), (0.790, 0.0013, 12.5), (0.874, 0.0369, 49.9)),
    ((100, 2), (0.764, 0.0014, 31.9), (0.833, 0.0149, 90.2)),
    ((200, 2.5), (0.782, 0.0014, 75.1), (0.812, 0.0049, 137.5)),
]


def _means(measure: Callable[[int], dict[str, Iterable[float]]], replicates: int, columns: list[str]) -> pd.DataFrame:
    runs = [pd.DataFrame(measure(seed), index=columns, dtype=float).T for seed in range(replicates)]
    return pd.concat(runs).groupby(level=0, sort=False).mean().rename_axis("method")


def _pairs(edges: pd.DataFrame) -> set[frozenset[str]]:
    return set(map(frozenset, zip(edges["source"], edges["target"], strict=True)))


def absent_edges(replicates: int) -> Tables:
    """Six independent traits in 20 families of 47, with a new pedigree every 15 data sets."""

    def measure(seed: int) -> dict[str, list[float]]:
        rng, kinship = np.random.default_rng(seed), ln.kinship_from_pedigree(ln.simulate.pedigree(seed=seed))
        rates = np.zeros((4, len(SETTINGS)))
        for column, (shares, shared) in enumerate(SETTINGS.values()):
            for _ in range(15):
                table = pd.DataFrame(related_noise(kinship, np.broadcast_to(shares, 6), rng, shared), kinship.samples)
                fits = [ln.graphical_model(table, *given, threads=1) for given in ([], [kinship])]
                fits.insert(1, ln.graphical_model(table, kinship, relatedness="fixed", threads=1))
                rates[:, column] += [*((fit.pairs()["p"] < 0.05).mean() for fit in fits), len(fits[-1].edges) / 15]
        names = ["p < 0.05, relatedness ignored", "p < 0.05, fixed", "p < 0.05, default", "an edge, default"]
        return dict(zip(names, (rates / 15).tolist(), strict=True))

    yield (
        f"Share of absent edges, by heritability ({15 * replicates} data sets)",
        _means(measure, replicates, [*SETTINGS]),
    )


def thirty_nodes(replicates: int) -> Tables:
    def measure(seed: int) -> dict[str, list[float]]:
        truth = ln.simulate.family_traits(30, seed=seed)
        related, real = {"kinship": truth.kinship}, _pairs(truth.edges)
        rules = {
            "default": related,
            "relatedness ignored": {"skip": "kinship"},
            "fixed relatedness": related | {"relatedness": "fixed"},
            "StARS": related | {"penalty": "stars"},
            "neighbourhoods": related | {"method": "neighbourhood"},
            "tests": related | {"method": "tests"},
            "paper": related | {"preset": "paper"},
        }
        found = {
            name: _pairs(ln.graphical_model(truth.study, **given, threads=1).edges) for name, given in rules.items()
        }
        return {name: [len(real), len(own & real), len(own - real)] for name, own in found.items()}

    yield "30 traits in families", _means(measure, 2 * replicates, ["edges", "true", "false"])


def binary_traits(replicates: int) -> Tables:
    """Five traits in a graph, and a sixth that has nothing to do with them."""

    def measure(seed: int) -> dict[str, list[float]]:
        truth, rng = ln.simulate.family_traits(5, seed=seed), np.random.default_rng([1, seed])
        strangers = ln.simulate.family_traits(5, heritability=0, seed=seed).study.traits
        counts: dict[str, list[float]] = {}
        for name, table, kinship in (("unrelated", strangers, None), ("families", truth.study.traits, truth.kinship)):
            gains = np.zeros(3)
            for liability in related_noise(truth.kinship, [0.5 * bool(kinship)] * 25, rng).T:
                for at, sixth in enumerate((liability, liability > 0.52, liability > 1.64)):
                    model = ln.graphical_model(table.assign(sixth=sixth), kinship, threads=1)
                    gains[at] += model.nodes["degree"]["sixth"]
            counts[name] = list(gains / 25)
        return counts

    columns = ["continuous", "binary, 30%", "binary, 5%"]
    yield f"Edges of an unrelated sixth trait ({25 * replicates} data sets)", _means(measure, replicates, columns)


def mixed_graph(replicates: int) -> Tables:
    for linkage, title in ((0.9, "in LD"), (0.0, "free of LD")):

        def measure(seed: int, linkage: float = linkage) -> dict[str, list[float]]:
            truth = ln.simulate.blood_pressure(linkage=linkage, seed=seed)
            study, real = truth.study, _pairs(truth.edges)
            married = {
                frozenset(two) for _, own in truth.edges.groupby("target")["source"] for two in combinations(own, 2)
            }
            idle, traits = set(study.variants.index[20:]), set(study.traits.columns)
            counts = {}
            for preset in ("default", "paper"):
                nodes = [*study.traits.columns, *study.variants.index]
                found = _pairs(ln.graphical_model(study, nodes=nodes, preset=preset, threads=1).edges)
                counts[preset] = [
                    sum(pair <= traits for pair in found & real),
                    sum(not pair <= traits for pair in found & real),
                    sum(pair <= idle for pair in found),
                    sum(bool(pair & idle) and bool(pair & traits) for pair in found),
                    sum("smoking" in pair for pair in found),
                    sum(not pair <= idle for pair in found - real - married),
                ]
            return counts

        columns = [
            "trait edges, of 6",
            "causal SNPs, of 20",
            "among the others",
            "others to a trait",
            "smoking",
            "false",
        ]
        yield f"6 phenotypes, 20 causal SNPs and 21 others {title}", _means(measure, replicates, columns)


def against_capc(replicates: int) -> Tables:
    rows = []
    for (genes, degree), *published in PUBLISHED:

        def measure(seed: int, genes: int = genes, degree: float = degree) -> dict[str, list[float]]:
            truth = ln.simulate.adjusted_network(250, genes, 2 * genes, degree=degree, kappa=3.5, seed=seed)
            fits = {
                "caPC": ln.learn_network(truth.study, "capc", alpha=0.01, threads=1),
                "glasso": ln.graphical_model(truth.study, threads=1),
                "glasso, StARS": ln.graphical_model(truth.study, penalty="stars", threads=1),
                "glasso, eQTLs left in": ln.graphical_model(truth.study, adjust_eqtls=False, threads=1),
            }
            scores = {name: ln.metrics.score_graph(fit, truth.edges) for name, fit in fits.items()}
            return {name: [s.tpr, s.fpr, s.false_positives + s.false_negatives] for name, s in scores.items()}

        cells = dict(zip(("published caPC", "published glasso"), published, strict=True))
        cells |= dict(_means(measure, replicates, ["tpr", "fpr", "shd"]).iterrows())
        rows.append({"genes": genes} | {name: "{:.3f} / {:.4f} / {:.1f}".format(*cell) for name, cell in cells.items()})
    yield "Skeletons against caPC: TPR / FPR / SHD", pd.DataFrame(rows)


def eqtls_and_networks(replicates: int) -> Tables:
    def measure(seed: int) -> dict[str, list[float]]:
        shares = np.resize([0, 0.3, 0.6, 0.9], 50)
        null = ln.simulate.family_network(degree=0, eqtl_share=0, heritability=shares, seed=seed)
        truth, counts = ln.simulate.family_network(heritability=shares, seed=seed), {}
        for name, given in (
            ("ignored", {"skip": "kinship"}),
            ("default", {}),
            ("pedigree", {"kinship": truth.kinship}),
        ):
            p = 10 ** ln.scan_eqtls(null.study, 0.01, **given).pairs["log10_p"]
            score = ln.metrics.score_graph(ln.learn_network(truth.study, **given), truth.equivalence_class())
            false_eqtls = len(ln.fit_eqtls(null.study, fdr=1, **given).effects)
            counts[name] = [len(p) / 25_000, (p < 0.001).sum() / 25_000, false_eqtls, score.tpr, score.false_positives]
        return counts

    columns = ["null pairs at p < 0.01", "at p < 0.001", "false eQTLs", "share of edges found", "false edges"]
    yield "50 genes and 500 variants in 10 families of 47", _means(measure, max(replicates // 2, 1), columns)


def mice(_: int) -> Tables:
    if not DATA.is_dir():
        return
    names = ["Obesity.BMI", "Obesity.EndNormalBW"]
    names += [f"Biochem.{name}" for name in "Albumin ALP Calcium Glucose HDL LDL Tot.Cholesterol Urea".split()]  # noqa: SIM905
    table = real_table("mouse_hs", "traits")[[*names, "GENDER"]].dropna()
    rows = {}
    for name, kinship in (("relatedness ignored", None), ("pedigree", DATA / "mouse_hs" / "relationship.csv.gz")):
        model = ln.graphical_model(table, kinship, covariates="GENDER")
        rows[name] = {"edges": len(model.edges), "pairs at q < 0.05": (model.pairs()["q"] < 0.05).sum()}
    yield "Ten traits of 1,349 heterogeneous stock mice", pd.DataFrame(rows).T.rename_axis("method")
    yield "Their heritabilities", model.nodes[["heritability"]]


def run(replicates: int) -> Tables:
    for part in (absent_edges, thirty_nodes, binary_traits, mixed_graph, against_capc, eqtls_and_networks, mice):
        yield from part(replicates)
