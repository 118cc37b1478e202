"""Trait networks and genomic prediction, beside the figures of Scutari et al. (2014)."""

from itertools import product
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables, real_table

WHEAT_TIERS = [["FT", "HT", "YR.FIELD", "YR.GLASS", "MIL", "FUS"], ["YLD"]]
PUBLISHED = {
    ("published network", "genetic"): [0.20, 0.29, 0.46, 0.37, 0.60, 0.12, 0.22, 0.32],
    ("published network", "causal"): [0.38, 0.29, 0.45, 0.44, 0.62, 0.13, 0.33, 0.37],
    ("published GBLUP", "genetic"): [0.10, 0.15, 0.19, 0.22, 0.32, 0.21, 0.12, 0.19],
    ("published elastic net", "genetic"): [0.15, 0.30, 0.48, 0.39, 0.59, 0.21, 0.27, 0.34],
}
AT_RANDOM: dict[str, Any] = {"skip": "kinship"}
"""Relatives fall into different folds, as in the published figures."""
PAPER: dict[str, Any] = {"preset": "paper", "max_r2": 1}


def tables_of(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return real_table(name, "genotypes"), real_table(name, "traits")


def complete_wheat() -> tuple[pd.DataFrame, pd.DataFrame]:
    genotypes, traits = tables_of("wheat_magic")
    traits = traits.drop(columns="FUNNEL").dropna()
    return genotypes.loc[traits.index], traits


def published(_: int) -> Tables:
    genotypes, traits = complete_wheat()
    study = ln.Study(genotypes=genotypes, traits=traits)
    runs = {
        f"network, {name}": ln.cross_validate_traits(study, WHEAT_TIERS, methods="network", **options, **AT_RANDOM)
        for name, options in {"paper": PAPER, "alpha 0.05": PAPER | {"alpha": 0.05}, "default": {}}.items()
    }
    table = pd.concat({name: run.summary.loc["network"] for name, run in runs.items()}, names=["method"])
    theirs = pd.DataFrame(PUBLISHED.values(), pd.MultiIndex.from_tuples(PUBLISHED), table.columns)
    yield "Wheat, 599 complete lines, 10 x 10 folds", pd.concat([theirs, table]).rename_axis(table.index.names)

    genotypes, traits = tables_of("arabidopsis_magic")
    traits = traits.drop(columns="height").dropna()
    study, folds = ln.Study(genotypes=genotypes, traits=traits), pd.Series(np.arange(len(traits)) % 10, traits.index)
    tiers = [list(traits.columns.drop("ttl_seedspfruit")), ["ttl_seedspfruit"]]
    run = ln.cross_validate_traits(study, tiers, methods=["network", "gblup", "mean"], folds=folds, **PAPER)
    yield "Arabidopsis, 667 complete lines, fold = row mod 10", run.summary


def methods(replicates: int) -> Tables:
    """Every line that has any trait, with the defaults. Ten replicates make one repeat."""
    repeats, runs = max(replicates // 10, 1), {}
    genotypes, traits = tables_of("wheat_magic")
    study = ln.Study(genotypes=genotypes, traits=traits.drop(columns="FUNNEL"))
    runs["wheat"] = ln.cross_validate_traits(study, WHEAT_TIERS, methods="all", repeats=repeats, **AT_RANDOM)
    runs["wheat, funnels whole"] = ln.cross_validate_traits(
        study, WHEAT_TIERS, methods="all", repeats=1, families=traits["FUNNEL"]
    )
    genotypes, traits = tables_of("arabidopsis_magic")
    study = ln.Study(genotypes=genotypes, traits=traits)
    runs["arabidopsis"] = ln.cross_validate_traits(study, methods="all", repeats=repeats, **AT_RANDOM)
    genotypes, traits = tables_of("mouse_hs")
    measured = traits.filter(regex=r"^(Obesity|Biochem)\.(?!Date|Age)").columns.drop("Biochem.EndNormalBW")
    study = ln.Study(genotypes=genotypes, traits=traits, covariate_columns=["GENDER"])
    runs["mice"] = ln.cross_validate_traits(study, traits=measured, methods="all", folds=5, repeats=1, **AT_RANDOM)
    yield "Mean predictive correlation", pd.DataFrame({name: run.summary["mean"] for name, run in runs.items()})


def nulls(replicates: int) -> Tables:
    """Four replicates make one permutation."""
    (genotypes, traits), rows = complete_wheat(), []
    for seed in range(max(replicates // 4, 1)):
        permuted = genotypes.set_axis(np.random.default_rng(seed).permutation(genotypes.index))
        study, row = ln.Study(genotypes=permuted, traits=traits), {}
        for name, options in {"default": {}, "paper": PAPER}.items():
            run = ln.cross_validate_traits(
                study, WHEAT_TIERS, methods="network", repeats=2, seed=seed, **options, **AT_RANDOM
            )
            averaged = ln.trait_network(study, WHEAT_TIERS, resamples=100, seed=seed, **options, **AT_RANDOM)
            row[f"network r, {name}"] = run.summary["mean"]["network", "genetic"]
            row[f"marker arcs, {name}"] = (averaged.edges["kind"] == "variant").sum()
        run = ln.cross_validate_traits(
            study, WHEAT_TIERS, methods=["gblup", "stack"], folds=5, repeats=1, seed=seed, **AT_RANDOM
        )
        rows.append(row | {f"{method} r": r for (method, _), r in run.summary["mean"].items()})
    yield "Wheat with permuted genotypes", pd.DataFrame(rows)


def stability(replicates: int) -> Tables:
    (genotypes, traits), kept = complete_wheat(), []
    for seed in range(replicates):
        permuted = genotypes.set_axis(np.random.default_rng(seed).permutation(genotypes.index))
        study = ln.Study(genotypes=permuted, traits=traits)
        edges = ln.trait_network(study, WHEAT_TIERS, resamples=100, max_r2=1, seed=seed, **AT_RANDOM).edges
        kept.append((edges["kind"] == "variant").sum())
    counts = pd.Series(kept, name="marker arcs").value_counts().sort_index().to_frame("permutations")
    yield "Averaging on wheat with permuted genotypes", counts

    study = ln.Study(genotypes=genotypes, traits=traits)
    fits = {
        gamma: ln.trait_network(study, WHEAT_TIERS, resamples=100, gamma=gamma, **AT_RANDOM).edges for gamma in (0, 0.5)
    }
    strengths = {f"gamma {gamma}": edges.set_index(["source", "target"])["strength"] for gamma, edges in fits.items()}
    yield "Averaging on wheat: the strengths of the arcs kept", pd.DataFrame(strengths)


def arcs(replicates: int) -> Tables:
    """600 draws from the published wheat network, with 1,000 markers that do nothing."""
    nodes, true = (pd.read_csv(DATA / "gaussian_networks" / f"magic-niab.{part}.csv") for part in ("nodes", "arcs"))
    true = true.set_axis(["source", "target", "weight"], axis=1)
    traits = [name for name in nodes["node"] if not name.startswith("G")]
    wanted = {(a, b) for a, b in zip(true["source"], true["target"], strict=True) if a not in traits and b in traits}
    fits = {"gamma 0": {"gamma": 0}, "default": {}, "gamma 1": {"gamma": 1}, "100 half samples": {"resamples": 100}}
    fits["100 half samples, gamma 0"] = {"resamples": 100, "gamma": 0}
    rows = []
    for seed in range(replicates):
        rng = np.random.default_rng(seed)
        drawn = ln.simulate.gaussian_network(true, nodes.set_index("node")["variance"], 600, seed=seed)
        values = drawn.study.expression
        noise = pd.DataFrame(rng.normal(size=(600, 1000)), values.index).add_prefix("noise")
        incomplete = values[traits].mask(rng.random((600, len(traits))) < 0.3)
        cases = [(name, values[traits], options) for name, options in fits.items()]
        cases += [
            ("30% missing", incomplete, {}),
            ("30% missing, complete lines", incomplete, {"complete_lines": True}),
        ]
        for name, table, options in cases:
            study = ln.Study(genotypes=values.drop(columns=traits).join(noise), traits=table)
            edges = ln.trait_network(study, [[t for t in traits if t != "YLD"], ["YLD"]], **options).edges
            found = set(edges.loc[edges["kind"] == "variant", ["source", "target"]].itertuples(index=False, name=None))
            rows.append((name, len(found & wanted), len(found - wanted)))
    table = pd.DataFrame(rows, columns=["fit", "true", "false"]).groupby("fit", sort=False).mean()
    yield f"Arcs from markers to traits, of {len(wanted)} true ones", table


def sparse(replicates: int) -> Tables:
    """Twenty traits with three loci each among 1,000 markers. Ten are measured in only 100 of the 600 lines."""
    rows = []
    for seed in range(100, 100 + replicates):
        truth = ln.simulate.connected_traits(600, 20, seed=seed)
        traits, true = truth.study.traits.copy(), set(zip(truth.eqtls["variant"], truth.eqtls["gene"], strict=True))
        traits.iloc[100:, 10:] = np.nan
        for name, table in {"all lines": traits, "the 100 lines": traits.dropna()}.items():
            study = ln.Study(genotypes=truth.study.dosages(), traits=table)
            edges = ln.trait_network(study, **AT_RANDOM).edges.query("kind == 'variant'")
            is_true = np.array([arc in true for arc in zip(edges["source"], edges["target"], strict=True)], dtype=bool)
            to_sparse = edges["target"].isin(traits.columns[10:]).to_numpy()
            rows.append(
                (name, *(np.sum(own & kind) for own in (to_sparse, ~to_sparse) for kind in (is_true, ~is_true)))
            )
    columns = ["fit", "true, sparse traits", "false, sparse traits", "true, other traits", "false, other traits"]
    yield "Arcs from markers, of 30 of each kind", pd.DataFrame(rows, columns=columns).groupby("fit", sort=False).mean()


def directions(replicates: int) -> Tables:
    """Six traits with three loci each among 200 markers. An arc is right if a true path leads its way."""
    designs: dict[str, dict[str, Any]] = {
        "600 lines": {},
        "150 lines": {"samples": 150},
        "two further traits are hidden": {"traits": 8, "degree": 3},
        "polygenic, with linkage": {"polygenic": 0.4, "linkage": 0.9},
        "20% missing": {"missing": 0.2},
    }
    rows = []
    for (name, design), seed in product(designs.items(), range(200, 200 + replicates)):
        truth = ln.simulate.connected_traits(**{"variants": 200} | design, seed=seed)
        paths = nx.transitive_closure(nx.from_pandas_edgelist(truth.edges, create_using=nx.DiGraph))
        hidden = truth.edges["source"].value_counts().index[: truth.study.traits.shape[1] - 6]
        network = ln.trait_network(truth.study, traits=truth.study.traits.columns.drop(hidden), **AT_RANDOM)
        for arc in network.edges.query("kind == 'trait'").itertuples():
            right = paths.has_edge(arc.source, arc.target)
            rows.append((name, 1, not right, arc.directed, arc.directed and not right))
    table = pd.DataFrame(rows, columns=["design", "arcs", "wrong", "directed", "directed and wrong"])
    yield "Arcs between traits", table.groupby("design", sort=False).sum()


def tails(replicates: int) -> Tables:
    """300 inbred lines and 1,000 idle markers, with frequencies from 0.01 to 0.5. Two replicates make 30 traits."""
    kinds = {"normal": lambda z: z, "lognormal": np.exp, "mostly zero": lambda z: np.maximum(z - 1, 0)}
    kinds["binary, 5% cases"] = lambda z: 1.0 * (z > 1.64)
    rows = []
    for seed in range(100, 100 + max(replicates // 2, 1)):
        rng = np.random.default_rng(seed)
        calls, normal = 2 * rng.binomial(1, np.geomspace(0.01, 0.5, 1000), (300, 1000)), rng.normal(size=(300, 30))
        for kind, shape in kinds.items():
            study = ln.Study(genotypes=calls, traits=shape(normal))
            options = {"tiers": [[trait] for trait in study.traits], "gamma": 0.5, "max_r2": 1}
            fits = (ln.trait_network(study, **options, preset=preset) for preset in ("paper", "default"))
            rows.append((kind, *((fit.edges["kind"] == "variant").sum() / 30 for fit in fits)))
    table = pd.DataFrame(rows, columns=["traits", "tails taken for normal", "default"])
    yield "Chance arcs from markers, for each trait", table.groupby("traits", sort=False).mean()
