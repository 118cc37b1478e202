"""Trait loci, their mediators and the regulators of hotspots, with signals planted in real crosses."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

import locusnet as ln
from common import Tables, real_table

SHARE = 0.08
"""Of a trait's variance, that a planted locus explains."""


@cache
def mice() -> dict[str, pd.DataFrame]:
    parts = {"genotypes": "genotypes", "expression": "expression_islet", "variants": "markers", "traits": "traits"}
    tables = {part: real_table("mouse_b6btbr", name) for part, name in parts.items()}
    return tables | {"variants": tables["variants"][["chr", "cM"]], "covariates": tables.pop("traits")[["male"]]}


def _standard(values: pd.Series) -> pd.Series:
    """Within the sexes, with missing values at the mean."""
    centred = values - values.groupby(mice()["covariates"]["male"]).transform("mean")
    return (centred / centred.std()).fillna(0)


def _mouse_study(trait: pd.Series, **parts: pd.DataFrame | None) -> ln.Study:
    tables = {name: table for name, table in mice().items() if name != "traits"}
    return ln.Study(**tables | parts, traits=trait.to_frame("trait"))


def _planted(rng: np.random.Generator, cause: pd.Series, share: float) -> pd.Series:
    return np.sqrt(share) * cause + np.sqrt(1 - share) * rng.standard_normal(len(cause))


def intervals(replicates: int) -> Tables:
    genotypes, markers = mice()["genotypes"], mice()["variants"]
    autosomal, rows = markers.index[markers["chr"].astype(str) != "X"], []
    designs = {
        "4% of the variance": (0.04, 1, ""),
        "8%": (0.08, 1, ""),
        "30%": (0.3, 1, ""),
        "8%, recessive": (0.08, 1, "recessive"),
        "8%, every tenth marker": (0.08, 10, ""),
        "15% of the liability to a disease": (0.15, 1, "binary"),
    }
    for design, (label, (share, every, kind)) in enumerate(designs.items()):
        found = []
        for replicate in range(10 * replicates):
            rng = np.random.default_rng([design, replicate])
            calls = genotypes[cause := rng.choice(autosomal)]
            trait = _planted(
                rng, _standard((calls == 2).mask(calls.isna()) * 1.0 if kind == "recessive" else calls), share
            )
            # The cause itself is not among the markers.
            typed = genotypes.iloc[:, ::every].drop(columns=cause, errors="ignore")
            study = _mouse_study((trait > 0.5) * 1.0 if kind == "binary" else trait, genotypes=typed, expression=None)
            peaks = ln.scan_traits(study, permutations=100, skip="kinship", threads=1).peaks
            own, place = peaks[peaks["chr"] == str(markers["chr"][cause])], markers["cM"][cause]
            covered = ((own["low"] <= place) & (place <= own["high"])).any() if len(own) else np.nan
            found.append([len(own) > 0, covered, (own["high"] - own["low"]).mean(), len(own) > 1])
        table = pd.DataFrame(found, dtype=float)
        rows.append([label, *table.iloc[:, :2].mean(), table[2].median(), table[3].mean()])
    yield "Support intervals", pd.DataFrame(rows, columns=["locus", "found", "covered", "median cM", "split in two"])


def nulls(replicates: int) -> Tables:
    traits, rows = real_table("mouse_b6btbr", "traits"), []
    designs = {
        "insulin": traits["log10_insulin_10wk"],
        "insulin, not logged, and squared": 100 ** traits["log10_insulin_10wk"],
        "tufted (78 cases)": traits["tufted"],
        "6 cases": pd.Series(np.arange(len(traits)) < 6, traits.index) * 1.0,
    }
    sparse = mice()["genotypes"].iloc[:, ::4]
    for design, (label, values) in enumerate(designs.items()):
        rng = np.random.default_rng(design)
        shuffled = pd.DataFrame({f"t{k}": rng.permutation(values) for k in range(20 * replicates)}, traits.index)
        study = ln.Study(genotypes=sparse, variants=mice()["variants"], covariates=traits[["male"]], traits=shuffled)
        p = pd.concat(
            ln.scan_traits(study, name, permutations=100, seed=k, threads=1).traits["p"]
            for k, name in enumerate(shuffled)
        )
        rows.append([label, (p <= 0.05).mean(), (p <= 0.01).mean()])
    yield "Shuffled traits", pd.DataFrame(rows, columns=["trait", "p <= 0.05", "p <= 0.01"])


@cache
def _eqtls() -> pd.DataFrame:
    """Each probe's best autosomal marker, if that explains a fifth of it."""
    study = _mouse_study(mice()["covariates"]["male"] * 1.0)
    pairs = ln.scan_eqtls(study, preset="plain", threads=1).pairs.drop_duplicates("gene").query("chr != 'X'")
    pairs = pairs.assign(r2=pairs["t"] ** 2 / (pairs["t"] ** 2 + pairs["n"] - 3))
    return pairs[pairs["r2"] > 0.2].set_index("gene")


def _mediation_runs(design: str, count: int, seed: int) -> Iterator[tuple[str, ln.Mediation]]:
    """The locus is given as the trait's own peak on the chromosome, as a user would find it."""
    genotypes, expression, markers = mice()["genotypes"], mice()["expression"], mice()["variants"]
    for replicate in range(count):
        rng = np.random.default_rng([seed, replicate])
        gene = rng.choice(_eqtls().index)
        (variant, r2), measured = _eqtls().loc[gene, ["variant", "r2"]], expression.copy()
        if design.startswith("mediator"):
            trait = _planted(rng, _standard(expression[gene]), SHARE / r2)
            if "error" in design:
                spread = (expression[gene] - expression[gene].groupby(genotypes[variant]).transform("mean")).std()
                measured[gene] += spread * np.sqrt(3 / 7) * rng.standard_normal(len(trait))
        else:
            variant = rng.choice(markers.index[markers["chr"].astype(str) != "X"]) if "any" in design else variant
            trait = _planted(rng, _standard(genotypes[variant]), SHARE)
        if "shared" in design:
            leading = np.linalg.svd(expression.apply(_standard), full_matrices=False)[0][:, 0]
            trait += 0.7 * leading * np.sqrt(len(trait))
        if "reacting" in design:
            moved = rng.choice(expression.columns.drop(gene), 40, replace=False)
            measured[moved] += 0.4 * np.outer(trait, expression[moved].std() * rng.choice([-1, 1], 40))
        study = _mouse_study(trait, expression=measured)
        curve = ln.scan_traits(study, permutations=100, mediation=False, skip="kinship", threads=1).curves
        curve = curve[curve["chr"] == str(markers["chr"][variant])]
        yield gene, ln.mediate(study, "trait", curve["variant"][curve["lod"].idxmax()], skip="kinship", threads=1)


def mediation(replicates: int) -> Tables:
    designs = [
        "mediator",
        "mediator, with 30% of its residual variance error",
        "mediator, and 40 reacting genes",
        "mediator, and a shared cause",
        "direct, at a gene's eQTL",
        "direct, at any marker",
        "direct, and 40 reacting genes",
        "direct, and a shared cause",
    ]
    rows = []
    for seed, design in enumerate(designs):
        found = []
        for gene, result in _mediation_runs(design, 10 * replicates, seed):
            probability, true = result.genes["probability"], gene if design.startswith("mediator") else None
            by_drop = result.genes["lod_drop"].idxmax()
            first = [probability.index[0] == true, by_drop == true, probability[true] > 0.8] if true else [np.nan] * 3
            found.append([*first, (probability.drop(index=[true] if true else []) > 0.8).any()])
        rows.append([design, *pd.DataFrame(found, dtype=float).mean()])
    columns = ["design", "it comes first", "first by LOD drop", "it passes 0.8", "a wrong gene passes 0.8"]
    yield "Mediation", pd.DataFrame(rows, columns=columns)


PARTS = {"loci": intervals, "locus-nulls": nulls, "mediation": mediation}
