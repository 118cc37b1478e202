"""Credible sets, and causal genes from GWAS summary statistics, on real human LD."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import locusnet as ln
from common import Tables, real_genotypes
from locusnet.simulate import GwasSimulation, gwas_loci

FIRST_SEED = 2000
GWAS_A_STUDY = 4


@cache
def reference(folder: str = "human_ld_eur") -> ln.Study:
    return ln.read_study(genotypes=real_genotypes(folder))


def credible_sets(repeats: int) -> Tables:
    rows = []
    for samples in (100, 300, 500):
        covered, sizes, idle = [], [], 0
        for seed in range(FIRST_SEED, FIRST_SEED + max(repeats // 4, 1)):
            made = gwas_loci(reference(), samples, panel=20, seed=seed)
            members = ln.fine_map(made.study).variants.dropna(subset="set")
            members = members.merge(made.eqtls[["gene", "variant"]].assign(causal=True), how="left")
            sets = members.groupby(["gene", "set"])["causal"].agg(["count", "size"])
            covered += list(sets["count"] > 0)
            sizes += list(sets["size"])
            idle += (~sets.index.get_level_values("gene").isin(made.eqtls["gene"])).sum()
        rows.append((samples, len(covered), np.mean(covered), np.median(sizes), idle))
    yield "Credible sets", pd.DataFrame(rows, columns=["n", "sets", "coverage", "median size", "in genes with no eQTL"])


Analysis = Callable[[GwasSimulation, pd.DataFrame, pd.Series, int], pd.Series]


def selected(**options: Any) -> Analysis:
    return lambda made, gwas, *_: ln.select_genes(made.study, gwas, ld=made.ld, **options).genes["pip"]


def with_graph(clustering: float) -> Analysis:
    def analyse(made: GwasSimulation, gwas: pd.DataFrame, causal: pd.Series, seed: int) -> pd.Series:
        return selected(graph=made.graph(causal, clustering=clustering, seed=seed))(made, gwas, causal, seed)

    return analyse


def colocalised(made: GwasSimulation, gwas: pd.DataFrame, *_: object) -> pd.Series:
    return ln.colocalise(made.study, gwas, ld=made.ld).genes["shared"]


def wrong_signs(made: GwasSimulation, gwas: pd.DataFrame, causal: pd.Series, seed: int) -> pd.Series:
    signs = np.where(np.random.default_rng(seed).random(len(gwas)) < 0.01, -1, 1)
    return selected()(made, gwas.assign(z=gwas["z"] * signs), causal, seed)


def typed(made: GwasSimulation, gwas: pd.DataFrame, causal: pd.Series, seed: int) -> pd.Series:
    return selected()(made, gwas.sample(frac=0.3, random_state=seed), causal, seed)


def own_ld(made: GwasSimulation, gwas: pd.DataFrame, *_: object) -> pd.Series:
    return ln.select_genes(made.study, gwas).genes["pip"]


def all_tissues(made: GwasSimulation, gwas: pd.DataFrame, *_: object) -> pd.Series:
    return ln.select_genes(made.tissues, gwas, ld=made.ld).genes["pip"]


_fitted: dict[int, tuple[GwasSimulation, ln.EqtlModel]] = {}


def stored_weights(made: GwasSimulation, gwas: pd.DataFrame, *_: object) -> pd.Series:
    if _fitted.get(0, (None,))[0] is not made:
        _fitted[0] = made, ln.fit_eqtls(made.study, candidates="cis")
    return ln.select_genes(_fitted[0][1], gwas, ld=made.ld).genes["pip"]


def scores(
    repeats: int, design: dict[str, Any], cases: dict[str, tuple[dict[str, Any], Analysis]]
) -> list[dict[str, Any]]:
    """`repeats` GWAS for each case, four on each eQTL study."""
    counts = {name: np.zeros(3, dtype=int) for name in cases}
    design = {"reference": reference()} | design
    for seed in range(FIRST_SEED, FIRST_SEED + repeats):
        if seed % GWAS_A_STUDY == 0:
            made = gwas_loci(**design, seed=seed)
        for name, (traits, analyse) in cases.items():
            gwas, causal = made.gwas(**traits, seed=seed)
            with warnings.catch_warnings(action="ignore", category=ln.ConvergenceWarning):
                found = analyse(made, gwas, causal, seed).pipe(lambda pip: pip.index[pip > 0.8])
            counts[name] += len(found), found.isin(causal.index).sum(), len(causal)
    rows = []
    for name, (named, right, causal) in counts.items():
        fdr = 1 - right / named if named else np.nan
        own = {"case": name, "n": design["samples"], "GWAS": repeats, "named": named, "FDR": fdr}
        rows.append(
            own | {"its SE": np.sqrt(fdr * (1 - fdr) / max(named, 1)), "power": right / causal if causal else np.nan}
        )
    return rows


def causal_genes(repeats: int) -> Tables:
    graphs = {"helpful graph": ({}, with_graph(0.4)), "random graph": ({}, with_graph(0))}
    harder = {
        "effects x 3": ({"size": 24}, selected()),
        "a third of direct variants on eQTLs": ({"on_eqtls": 1 / 3}, selected()),
    }
    for samples, cases in {100: {}, 300: graphs | harder, 500: {}}.items():
        rows = scores(
            repeats * (2 if samples == 100 else 1), {"samples": samples}, {"default": ({}, selected())} | cases
        )
        yield f"Causal genes at pip > 0.8, n = {samples}", pd.DataFrame(rows)


def alternatives(repeats: int) -> Tables:
    cases = {
        "direct_eqtls=False": ({}, selected(direct_eqtls=False)),
        "direct_eqtls=False, a third on eQTLs": ({"on_eqtls": 1 / 3}, selected(direct_eqtls=False)),
        "stored weights": ({}, stored_weights),
        "colocalise": ({}, colocalised),
    }
    yield "Other ways to name genes", pd.DataFrame(scores(repeats, {"samples": 300}, cases))


def stress(repeats: int) -> Tables:
    cases = {
        "no causal gene, direct variants on eQTLs": ({"causal": 0, "on_eqtls": 1}, selected()),
        "background adds 2": ({"background": 2}, selected()),
        "1% of signs wrong": ({}, wrong_signs),
        "30% of variants typed": ({}, typed),
    }
    rows = scores(repeats, {"samples": 300}, cases)
    rows += scores(repeats, {"samples": 100}, {"own LD, effects x 3": ({"size": 24}, own_ld)})
    rows += scores(repeats, {"samples": 300, "tissues": 3}, {"three tissues, one causal": ({}, all_tissues)})
    chromosomes = {
        "reference": reference("human_chr22_height"),
        "samples": 300,
        "loci": 20,
        "variants": 15_000,
        "genes": 150,
    }
    rows += scores(repeats, chromosomes, {"whole chromosomes, cut into regions": ({}, selected())})
    yield "Causal genes under stress", pd.DataFrame(rows)


PARTS = {"credible-sets": credible_sets, "gwas": causal_genes, "gwas-alternatives": alternatives, "gwas-stress": stress}
