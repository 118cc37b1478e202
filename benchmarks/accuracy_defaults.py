"""What the null model's adjustments cure, and what they cost, on real data with shuffled or planted signals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables
from reference import real
from reference.studies import linked_genotypes, pairs_of

PRESETS = "default", "plain"
SKIPS = {"default": [], "without": ["kinship", "sex", "weights", "dominance"]}
Row = dict[str, float]


def _means(designs: dict[str, Callable[[int], Row]], replicates: int) -> pd.DataFrame:
    rows = {name: pd.DataFrame(map(measure, range(replicates))).mean() for name, measure in designs.items()}
    return pd.DataFrame(rows).T.rename_axis("design")


def _null_study(design: str, seed: int) -> ln.Study:
    rng = np.random.default_rng(seed)
    if design.startswith("sibs"):
        tables = real.sibs(DATA, seed)[0]
        return ln.Study(**tables if design == "sibs" else real.without(tables, "variants", "genes"))
    if design == "unlogged":
        calls = ln.read_study(genotypes=DATA / "human_geuvadis_ceu" / "genotypes.bed")
        values = real.table(DATA / "human_geuvadis_eur", "expression").sample(89, random_state=seed).iloc[:, :320]
        values = real.shuffled(values, rng).set_axis(calls.samples)
        return ln.prepare(ln.Study(genotypes=calls.dosages(), variants=calls.variants, expression=values))
    if design == "X without sex or map":
        tables = real.cross(DATA)
        values = real.shuffled(tables["expression"], rng, tables["covariates"]["male"])
        return ln.Study(genotypes=tables["genotypes"], expression=values)
    if design == "mostly zero":
        calls = rng.binomial(2, rng.uniform(0.02, 0.5, 2000), (100, 2000))
        return ln.Study(genotypes=calls, expression=1.0 * rng.poisson(0.1, (100, 200)))
    return real.structured(rng, design, 200)


def false_eqtls(replicates: int) -> Tables:
    def measure(design: str, seed: int) -> Row:
        study = _null_study(design, seed)
        scans = {preset: ln.scan_eqtls(study, permutations=0, preset=preset) for preset in PRESETS}
        row = {"pairs expected": scans["default"].tests * 1e-5}
        row |= {f"pairs, {preset}": len(scan.pairs) for preset, scan in scans.items()}
        fits = {preset: ln.fit_eqtls(study, preset=preset).effects["gene"].nunique() for preset in PRESETS}
        return row | {f"% of genes fitted, {preset}": 100 * count / len(study.genes) for preset, count in fits.items()}

    names = "sibs", "sibs, no map", "pooled", "admixed", "inbred lines", "replicates", "unlogged", "mostly zero"
    designs = {name: lambda seed, name=name: measure(name, seed) for name in (*names, "X without sex or map")}
    yield "Studies with no eQTL", _means(designs, replicates)


def power(replicates: int) -> Tables:
    def measure(seed: int, genes: int, share: float, r2: float) -> Row:
        rng, row = np.random.default_rng(seed), {}
        calls = real.named(linked_genotypes(rng, 200, 1000, 0.9), range(200), "v")
        study = ln.Study(genotypes=calls, expression=real.planted(rng, calls, genes, share, r2)[0])
        true = set(study.genes.index[: round(share * genes)])
        for preset in PRESETS:
            scanned = set(ln.scan_eqtls(study, preset=preset).pairs["gene"])
            fitted = set(ln.fit_eqtls(study, preset=preset).effects["gene"])
            row[f"scan, {preset}"], row[f"fit, {preset}"] = (len(own & true) / len(true) for own in (scanned, fitted))
            row[f"false share, {preset}"] = len(fitted - true) / len(fitted)
        return row

    designs = {
        "half of 400 genes, r2 0.1": lambda seed: measure(seed, 400, 0.5, 0.1),
        "3% of 2,000 genes, r2 0.2": lambda seed: measure(seed, 2000, 0.03, 0.2),
        "3% of 2,000 genes, r2 0.1": lambda seed: measure(seed, 2000, 0.03, 0.1),
    }
    yield "Power in 200 unrelated samples with normal noise", _means(designs, replicates)


def real_signals(_: int) -> Tables:
    folder = DATA / "human_geuvadis_eur"
    lines = ln.Study(**{part: real.table(folder, part) for part in ("genotypes", "expression")})
    known = set(pd.read_csv(folder / "cis_pairs.csv.gz").iloc[:, :2].itertuples(index=False, name=None))
    yeast, mice = real.yeast(DATA, every=4), ln.Study(**real.without(real.cross(DATA), "variants"))
    strong = pairs_of(ln.scan_eqtls(mice, 1e-10, preset="plain").pairs)
    columns = {
        preset: {
            "known pairs of the lines": len(known & pairs_of(ln.scan_eqtls(lines, preset=preset).pairs)),
            "yeast genes at q < 0.05": (ln.scan_eqtls(yeast, preset=preset).genes["q"] < 0.05).sum(),
            "strong pairs of the mice": len(strong & pairs_of(ln.scan_eqtls(mice, 1e-10, preset=preset).pairs)),
        }
        for preset in PRESETS
    }
    yield "Real signals", pd.DataFrame(columns).rename_axis("found")


def joint_models(replicates: int) -> Tables:
    def sibs(seed: int, genes: int) -> ln.Study:
        return ln.Study(**real.sibs(DATA, seed, 32, 12, genes)[0])

    def noisy_samples(seed: int, skip: list[str]) -> float:
        truth = ln.simulate.propagating_network(200, degree=0.3, seed=seed)
        scale, values = np.random.default_rng(seed).lognormal(0, 0.4, 200), truth.study.expression
        study = ln.Study(genotypes=truth.study.dosages(), expression=(values - values.mean()).mul(scale, axis=0))
        return ln.metrics.score_graph(ln.learn_network(study, skip=skip), truth.edges).false_positives

    def dominance(seed: int, skip: list[str]) -> float:
        study = ln.Study(**real.dominance_null(DATA, np.random.default_rng(seed)))
        return len(ln.learn_network(study, skip=skip).edges)

    def size(seed: int, skip: list[str]) -> float:
        study, options = sibs(seed, 400), dict[str, Any](directed=False, instruments=None, skip=skip)
        pairs = study.genes.index.to_numpy().reshape(-1, 2).tolist()
        return float(np.mean([ln.edge_test(study, pair, nodes=pair, **options).p < 0.05 for pair in pairs]))

    def groups(seed: int, skip: list[str]) -> float:
        return ln.sample_posterior(sibs(seed, 32), skip=skip).groups["selected"].sum()

    counts: dict[str, Callable[[int, list[str]], float]] = {
        "sibs: a network's eQTLs": lambda seed, skip: len(ln.learn_network(sibs(seed, 100), skip=skip).eqtls),
        "sibs: the posterior's groups": groups,
        "sibs: MSSL's eQTLs": lambda seed, skip: len(ln.fit_mssl(sibs(seed, 32), skip=skip).eqtls),
        "sibs: size of edge_test": size,
        "dominant eQTLs: edges": dominance,
        "noisy samples: edges": noisy_samples,
    }
    designs = {
        name: lambda seed, count=count: {column: count(seed, skip) for column, skip in SKIPS.items()}
        for name, count in counts.items()
    }
    yield "False findings of the joint models", _means(designs, replicates)


def run(replicates: int) -> Tables:
    for part in (false_eqtls, power, real_signals, joint_models):
        yield from part(max(replicates // 4, 1))
