"""select_genes beside the published tables of Gao (2015, chapter 3), and its error rates, coverage and power."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

import locusnet as ln
from common import DATA, Tables, real_table
from locusnet.simulate import Simulation, confounded_trait, pathway_trait, polygenic_trait, structured_trait
from reference import causes

Design = Callable[..., Simulation]

# Genes (and variants), samples, shared eQTLs and effect: the published loss with the graph and without it.
PUBLISHED = {
    (100, 600, 3, 0.5): (0.67, 1.62),
    (100, 600, 4, 0.5): (0.62, 1.82),
    (100, 600, 5, 0.5): (1.33, 4.20),
    (600, 300, 3, 0.5): (1.65, 2.95),
    (600, 300, 4, 0.5): (1.68, 3.28),
    (600, 300, 5, 0.5): (2.93, 4.86),
    (100, 600, 3, (0.5, 1)): (1.51, 2.05),
    (100, 600, 4, (0.5, 1)): (1.28, 2.30),
    (100, 600, 5, (0.5, 1)): (2.13, 5.70),
    (100, 200, 4, 0.5): (1.29, 3.20),
    (100, 400, 4, 0.5): (0.86, 2.34),
    (100, 800, 4, 0.5): (0.55, 1.70),
    (100, 1400, 4, 0.5): (0.43, 1.25),
}


def intercross(**options: Any) -> Simulation:
    return polygenic_trait(real_table("mouse_b6btbr", "genotypes").iloc[:, ::2], **options)


@cache
def sibships() -> pd.Series:
    related = real_table("mouse_hs", "relationship").pivot(columns="id2", values="a").fillna(0)
    return pd.Series(connected_components(related[related.index].to_numpy())[1], related.index)


def stock(mice: int, seed: int, **options: Any) -> Simulation:
    """Whole sibships, drawn until they hold about so many mice."""
    sizes = sibships().value_counts().sort_index().sample(frac=1, random_state=seed)
    chosen = sibships()[sibships().isin(sizes.index[sizes.cumsum() <= mice])]
    calls = real_table("mouse_hs", "genotypes").loc[chosen.index].iloc[:, ::2]
    return polygenic_trait(calls, families=chosen, seed=seed, **options)


SIMULATED: dict[str, Design] = {
    "Hidden confounder, n = 200": confounded_trait,
    "Hidden confounder, n = 200, eQTLs of 0.3 to 0.5": partial(confounded_trait, eqtl_size=(0.3, 0.5)),
    "Hidden confounder, n = 400, 3 causal": partial(confounded_trait, 400, causal=3),
    "Binary, 20% cases, n = 400": partial(confounded_trait, 400, prevalence=0.2),
    "Binary, 50% cases, n = 400, 3 causal": partial(confounded_trait, 400, causal=3, prevalence=0.5),
    "Binary, 6 cases in 300": partial(confounded_trait, 300, prevalence=0.02),
    "The same, rare eQTLs": lambda seed: causes.rare_instruments(seed),
    "Skewed trait, rare eQTLs": lambda seed: causes.rare_instruments(seed, cases=0),
    "Two populations": structured_trait,
}
ON_REAL_GENOTYPES: dict[str, Design] = {
    "Intercross, 3 direct loci": partial(intercross, loci=3),
    "Intercross, 3 direct loci and a confounder": partial(intercross, loci=3, confounded=True),
    "Intercross, 200 direct loci": intercross,
    "Intercross, 200 direct loci, 2 causal": partial(intercross, causal=2),
    "Sibships, 500 mice": partial(stock, 500),
}
SPLIT: dict[str, Design] = {
    "hidden confounder, n = 400 + 400, 3 causal": partial(confounded_trait, 800, causal=3),
    "intercross in halves, 3 direct loci": partial(intercross, loci=3),
}

PLANTED: dict[str, dict[str, Any]] = {
    "Noise": {},
    "1 direct locus of 7%": {"loci": 1, "direct": 0.07},
    "3 direct loci": {"loci": 3},
    "3 direct loci; 40 genes react": {"loci": 3, "reacting": 40},
    "3 direct loci; 20 genes react weakly": {"loci": 3, "reacting": 20, "reaction": 0.25},
    "150 direct loci": {"loci": 150, "direct": 0.4},
    "One cause of 5%": {"cause": 0.05},
    "One cause of 10%": {"cause": 0.1},
    "The same; 40 genes react": {"cause": 0.1, "reacting": 40},
    "The same; 70% error": {"cause": 0.1, "error": 0.7},
}
FIRST_SEED = 5000  # Lower ones were seen while the method was chosen, as were only the islets and the lines.


def planted(replicates: int) -> Tables:
    """Traits planted in real expression. A cell is the share of runs that name a false gene / that find the cause."""

    def cell(name: str, **design: Any) -> str:
        found = runs(lambda seed: causes.planted_trait(causes.panel(DATA, name), FIRST_SEED + seed, **design), count)
        return f"{(found['fdr'] > 0).mean():.2f}" + (f" / {found['true'].mean():.2f}" if "cause" in design else "")

    count, panels = 5 * replicates, ("islet", "gastroc", "yeast", "lines")
    table = pd.DataFrame({name: {row: cell(name, **design) for row, design in PLANTED.items()} for name in panels})
    table.loc["3 direct loci; insulin confounds", "islet"] = cell(
        "islet", loci=3, confounder=causes.insulin_residuals(DATA)
    )
    yield "Planted traits", table.fillna("").rename_axis("trait")


def error_rates(replicates: int) -> Tables:
    """Ten times the replicates of the other parts, since these are rates of rare events."""
    designs = SIMULATED | (ON_REAL_GENOTYPES if DATA.exists() else {})
    rows = {name: rates(runs(design, 10 * replicates)) for name, design in designs.items()}
    for name in SPLIT if DATA.exists() else ():
        rows[f"Saved model: {name}"] = rates(runs(SPLIT[name], 10 * replicates, split=True))
    yield "Error rates and power", pd.DataFrame(rows).T.rename_axis("design").round(3)


def rates(found: pd.DataFrame) -> dict[str, float]:
    total, mean = found.sum(), found.mean()
    return {
        "FDR at q < 0.05": mean["fdr"],
        "FDR by gene": mean["gene_fdr"],
        "true at q < 0.05": mean["true"],
        "reported as one locus": mean["loci"],
        "null p < 0.05": total["small"] / total["nulls"],
        "null coverage": total["nulls_covered"] / total["nulls"],
        "causal coverage": total["causes_covered"] / total["causes"] if total["causes"] else np.nan,
    }


def run(replicates: int) -> Tables:
    yield "Pathway design: loss is the summed absolute error of the effects", pathways(replicates)
    yield "Pathway design with 4 shared eQTLs: graphs and penalties", graphs(replicates)
    yield "CPU seconds for a fit, and for 100 resamples on top", resampling_cost()


def pathways(replicates: int) -> pd.DataFrame:
    rows = []
    for (genes, samples, shared, effect), (with_graph, without) in PUBLISHED.items():
        design = partial(pathway_trait, samples, genes, genes, shared=shared, effect=effect)
        paper = runs(design, replicates, preset="paper", graph="true").mean()
        plain = runs(design, replicates, preset="paper").mean()
        default = runs(design, replicates, graph="true").mean()
        rows.append(
            {
                "genes": genes,
                "samples": samples,
                "shared": shared,
                "effect": "0.5" if effect == 0.5 else "0.5 to 1",
                "published loss": with_graph,
                "paper loss": paper["loss"],
                "default loss": default["loss"],
                "published loss, no graph": without,
                "paper loss, no graph": plain["loss"],
                "paper MCC": paper["mcc"],
                "default MCC": default["mcc"],
            }
        )
    return pd.DataFrame(rows).round(2)


def graphs(replicates: int) -> pd.DataFrame:
    settings: dict[str, dict[str, Any]] = {
        "True graph": {"graph": "true"},
        "True graph, normalised": {"graph": "true", "normalise_graph": True},
        "Rewired graph": {"graph": "rewired"},
        "No graph": {},
        "No graph, MCP": {"penalty": "mcp"},
        "No graph, SCAD": {"penalty": "scad"},
    }
    rows = {name: runs(pathway_trait, 5 * replicates, **options).mean() for name, options in settings.items()}
    return pd.DataFrame(rows).T[["mcc", "loss", "penalised_loss"]].rename_axis("setting").round(2)


def resampling_cost() -> pd.DataFrame:
    rows = []
    for truth in (confounded_trait(400, causal=3), pathway_trait(), pathway_trait(300, 600, 600)):
        seconds = []
        for resamples in (0, 0, 100):  # The first warms up.
            started = time.process_time()
            ln.select_genes(truth.study, "trait", graph=truth.edges, resamples=resamples, threads=1)
            seconds.append(time.process_time() - started)
        size = dict(zip(("samples", "genes"), truth.study.expression.shape, strict=True))
        rows.append(size | {"fit": seconds[1], "with resamples": seconds[2], "ratio": seconds[2] / seconds[1]})
    return pd.DataFrame(rows)


def runs(
    design: Design, replicates: int, graph: str | None = None, split: bool = False, **options: Any
) -> pd.DataFrame:
    """With `split`, half of the samples give an eQTL model, and the others only genotypes and the trait."""
    rows = []
    for seed in range(replicates):
        truth = design(seed=seed)
        assert truth.effects is not None
        edges = truth.edges if graph else None
        if graph == "rewired":  # The same shape, on other genes.
            names = truth.effects.index
            others = dict(zip(names, np.random.default_rng(seed).permutation(names), strict=True))
            edges = truth.edges.replace(others)
        study = truth.study
        if split:
            options["model"] = ln.fit_eqtls(study.subset(samples=study.samples[::2]), folds=3, threads=1)
            study = ln.Study(genotypes=study.dosages().iloc[1::2], traits=study.traits)
        rows.append(score(ln.select_genes(study, "trait", graph=edges, threads=1, **options).genes, truth.effects))
    return pd.DataFrame(rows)


def score(genes: pd.DataFrame, effects: pd.Series) -> dict[str, float]:
    """A group is one finding, which is true if it holds a causal gene."""
    causal, finding = effects != 0, genes["group"].fillna(genes.index.to_series())
    null, tested = ~finding.isin(finding[causal]), genes["p"].notna()
    covered = effects.between(genes["iv_low"], genes["iv_high"])

    def false_share(found: pd.Series) -> float:
        return finding[found & null].nunique() / max(finding[found].nunique(), 1)

    return {
        "loss": np.abs(genes["effect"].fillna(0) - effects).sum(),
        "penalised_loss": np.abs(genes["penalised_effect"].fillna(0) - effects).sum(),
        "mcc": ln.metrics.score_selection(genes.index[genes["selected"]], genes.index[causal], len(genes)).mcc,
        "fdr": false_share(genes["q"] < 0.05),
        "loci": finding[genes["status"] == "one locus"].nunique(),
        "gene_fdr": (genes["q"][~causal] < 0.05).sum() / max((genes["q"] < 0.05).sum(), 1),
        "true": (genes["q"][causal] < 0.05).sum(),
        "nulls": (tested & null).sum(),
        "small": (genes["p"][null] < 0.05).sum(),
        "nulls_covered": covered[tested & null].sum(),
        "causes": (tested & causal).sum(),
        "causes_covered": covered[tested & causal].sum(),
    }
