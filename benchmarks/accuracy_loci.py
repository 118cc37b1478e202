"""Trait loci, their mediators and the regulators of hotspots, with signals planted in real crosses."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

import locusnet as ln
from common import DATA, Tables, real_genotypes, real_table
from reference import real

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
        # No interval reaches beyond the last marker of a chromosome.
        ends = markers.iloc[::every].groupby("chr")["cM"].agg(["min", "max"]).reindex(markers["chr"]).to_numpy()
        within, found = (
            autosomal.intersection(markers.index[(ends[:, 0] < markers["cM"]) & (markers["cM"] < ends[:, 1])]),
            [],
        )
        for replicate in range(10 * replicates):
            rng = np.random.default_rng([design, replicate])
            calls = genotypes[cause := rng.choice(within)]
            trait = _planted(rng, _standard(calls // 2 if kind == "recessive" else calls), share)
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


def outbred_intervals(replicates: int) -> Tables:
    people = ln.read_study(genotypes=real_genotypes("human_ld_eur"))
    people = people.subset(variants=people.variants.index[:3000])
    stock = real_table("mouse_hs", "genotypes").iloc[::3, :500]
    places = real_table("mouse_hs", "markers").iloc[:500, :2].set_axis(["chr", "cM"], axis=1)
    designs = {
        "heterogeneous stock mice, every second marker (cM)": (stock, places, 2),
        "people, all variants (bp)": (people.dosages(), people.variants[["chr", "position"]], 1),
        "people, every tenth variant (bp)": (people.dosages(), people.variants[["chr", "position"]], 10),
    }
    rows = []
    for design, (label, (calls, variants, every)) in enumerate(designs.items()):
        rng, typed = np.random.default_rng([7, design]), calls.iloc[:, ::every]
        common = calls.columns[calls.std() > 0.4]
        causes = calls[rng.choice(common if every == 1 else common.difference(typed.columns), 10 * replicates)]
        standard = ((causes - causes.mean()) / causes.std()).fillna(0)
        traits = pd.DataFrame({f"t{k}": _planted(rng, cause, SHARE) for k, (_, cause) in enumerate(standard.items())})
        study = ln.Study(genotypes=typed, variants=variants, traits=traits)
        peaks = ln.scan_traits(study, permutations=100, skip="kinship", threads=1).peaks
        truth = variants.loc[causes.columns].set_axis(["chr", "at"], axis=1).assign(trait=traits.columns)
        own = peaks.merge(truth.astype({"chr": str}))
        covered = own["at"].between(own["low"], own["high"]).groupby(own["trait"])
        rows.append(
            [label, covered.ngroups / traits.shape[1], covered.any().mean(), (own["high"] - own["low"]).median()]
        )
    yield "Support intervals outside a cross", pd.DataFrame(rows, columns=["study", "found", "covered", "median width"])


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


def sibships(replicates: int) -> Tables:
    """Real traits of 30 sibships of 12 mice, with whole sibships exchanged, so that no variant acts."""
    rows = []
    for label, markers in {"all": None, "the first 500": 500}.items():
        p = []
        for seed in range(2 * replicates):
            tables = real.sibs(DATA, seed, families=30, size=12, genes=20)[0]
            calls = tables["genotypes"].iloc[:, :markers]
            study = ln.Study(genotypes=calls, variants=tables["variants"], traits=tables["expression"])
            p += list(ln.scan_traits(study, permutations=100, seed=seed, threads=1).traits["p"])
        rows.append([label, len(p), np.mean(np.array(p) <= 0.05), np.mean(np.array(p) <= 0.01)])
    yield "Traits of exchanged sibships", pd.DataFrame(rows, columns=["markers", "traits", "p <= 0.05", "p <= 0.01"])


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


REGULATORS = {
    "AMN1": "YBR158W",
    "MKT1": "YNL085W",
    "IRA2": "YOL081W",
    "LEU2": "YCL018W",
    "HAP1": "YLR256W",
    "GPA1": "YHR005C",
}
HOTSPOTS = [("2", 548_401), ("14", 486_861), ("15", 170_945), ("3", 79_091), ("12", 659_357), ("8", 111_682)]


@cache
def yeast(folder: str) -> ln.Study:
    files = {"genotypes": "genotypes", "variants": "markers", "expression": "expression", "genes": "genes"}
    return ln.read_study(**{part: DATA / folder / f"{name}.csv.gz" for part, name in files.items()})


def known_regulators(_: int, folders: tuple[str, ...] = ("yeast_brem", "yeast_smith")) -> Tables:
    rows = []
    for folder in folders:
        found, ranks = ln.hotspot_regulators(study := yeast(folder), threads=1), []
        for (name, orf), (chromosome, position) in zip(REGULATORS.items(), HOTSPOTS, strict=True):
            near = found.hotspots.query(f"chr == '{chromosome}' and abs(position - {position}) < 60_000")["variant"]
            own = found[found["hotspot"].isin(near.head(1))]
            rank = own["rank"][own["gene"].isin([name, orf])]
            absent = "not measured" if {name, orf}.isdisjoint(study.genes.index) else "no hotspot"
            ranks.append(f"{rank.iloc[0]} of {len(own)}" if len(rank) else absent)
        rows.append([folder, len(found.hotspots), *ranks])
    yield "The rank of the known regulator", pd.DataFrame(rows, columns=["data", "hotspots", *REGULATORS])


def planted_regulators(replicates: int) -> Tables:
    """Sixty real genes on other chromosomes get a quarter of their variance from a gene, or from a variant in it."""
    whole, rows = yeast("yeast_brem"), []
    calls, variants = whole.dosages(), whole.variants
    best = ln.scan_eqtls(whole, permutations=0, preset="plain", cis_only=True).pairs.drop_duplicates("gene")
    taken = {chromosome for chromosome, _ in HOTSPOTS}
    pools = {
        "its expression": best["gene"][best["t"].abs() > 9],
        "a variant in it": whole.genes.dropna(subset="start").index,
    }
    for design, (label, pool) in enumerate(pools.items()):
        pool, ranks = [gene for gene in pool if whole.genes["chr"][gene] not in taken], []
        for replicate in range(2 * replicates):
            rng = np.random.default_rng([design, replicate])
            gene = whole.genes.loc[rng.choice(pool)]
            own = variants[variants["chr"] == gene["chr"]]
            cause = whole.expression[gene.name] if design == 0 else _between(rng, calls, own["position"], gene["start"])
            elsewhere = rng.permutation(whole.genes.index[whole.genes["chr"] != gene["chr"]])[:1000]
            near = whole.genes.index[
                (whole.genes["chr"] == gene["chr"]) & ((whole.genes["start"] - gene["start"]).abs() < 150_000)
            ]
            expression, moved = whole.expression[[*elsewhere, *near]].copy(), elsewhere[:60]
            slopes = expression[moved].std() * rng.choice([-0.6, 0.6], 60)
            expression[moved] += np.outer((cause - cause.mean()) / cause.std(), slopes)
            study = ln.Study(genotypes=calls, variants=variants, expression=expression, genes=whole.genes)
            found = ln.hotspot_regulators(study, threads=1)
            ranks.append(found["rank"][found["gene"] == gene.name].min())
        ranks = pd.Series(ranks, dtype=float)
        rows.append([label, ranks.notna().mean(), (ranks == 1).mean(), (ranks <= 3).mean(), (ranks <= 10).mean()])
    yield "Planted regulators", pd.DataFrame(rows, columns=["acting by", "hotspot found", "first", "top 3", "top 10"])


def _between(rng: np.random.Generator, calls: pd.DataFrame, positions: pd.Series, place: float) -> pd.Series:
    """The genotype at a place, from one flanking marker or the other."""
    right = np.clip(positions.searchsorted(place), 1, len(positions) - 1)
    share = (place - positions.iloc[right - 1]) / max(positions.iloc[right] - positions.iloc[right - 1], 1)
    return calls[positions.index[right]].where(rng.random(len(calls)) < share, calls[positions.index[right - 1]])


def hotspot_nulls(replicates: int) -> Tables:
    rows = []
    whole = yeast("yeast_brem")
    designs = {
        "yeast, every fourth gene": (whole.dosages(), whole.variants, whole.expression.iloc[:, ::4]),
        "mouse islets": (mice()["genotypes"].iloc[:, :-20:4], mice()["variants"], mice()["expression"]),
    }
    for label, (calls, variants, expression) in designs.items():
        found = []
        for replicate in range(5 * replicates):
            moved = expression.set_axis(np.random.default_rng(replicate).permutation(expression.index))
            study = ln.Study(genotypes=calls, variants=variants, expression=moved)
            found.append(len(ln.scan_eqtls(study, seed=replicate, threads=1).hotspots()) > 0)
        rows.append([label, np.mean(found)])
    yield "Hotspots after shuffling the samples", pd.DataFrame(rows, columns=["data", "runs with a hotspot"])


PARTS = {
    "loci": intervals,
    "outbred-loci": outbred_intervals,
    "locus-nulls": nulls,
    "locus-sibships": sibships,
    "mediation": mediation,
    "hotspot-nulls": hotspot_nulls,
    "regulators": known_regulators,
    "planted-regulators": planted_regulators,
}
