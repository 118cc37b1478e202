"""From a trial to a ranked list: line values beside lme4's, coverage, and replicates with no signal."""

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from common import Tables, real_table, timed
from reference.trials import planted_traits, trial_book

DESIGN = {"environments": ["site"], "blocks": ["rep", "block"]}


def line_values(replicates: int) -> Tables:
    """300 lines, each at about 3 of 5 sites, in 2 replicates of blocks of 8. Five replicates make one trial."""
    rows = []
    for seed in range(max(replicates // 5, 1)):
        rng = np.random.default_rng(seed)
        true = pd.DataFrame({"y": rng.normal(0, 0.7, 300)}, [f"L{k:03}" for k in range(300)])
        book = trial_book(rng, true, sites=5)
        ours, study = timed(lambda table: ln.Study(traits=table, **DESIGN), book, repeats=2)
        labels = book[["line", "site", "rep", "block"]].apply(lambda column: pd.factorize(column, sort=True)[0])
        theirs, found = peers.run("r-mixed", "lme4", labels, book["y"])
        own, values = study.records.traits.loc["y"], study.traits["y"]
        variances = own[["line_variance", "interaction_variance", "block_variance", "residual_variance"]]
        row = {"plots": len(book), "largest difference of a variance": np.abs(variances - found[:4]).max()}
        row |= {"1 - r of line values": 1 - np.corrcoef(values, found[4:])[0, 1]}
        row |= {"largest difference, in SE": ((values - found[4:]).abs() / study.records.errors["y"]).max()}
        row |= {
            "r with the truth": values.corr(true["y"]),
            "of raw means": book.groupby("line")["y"].mean().corr(true["y"]),
        }
        rows.append(row | {"lme4 (s)": theirs, "locusnet (s)": ours})
    yield "Unbalanced trials, beside lme4", pd.DataFrame(rows)


def coverage(replicates: int) -> Tables:
    """Traits planted on the wheat genotypes. A fifth of the lines are new."""
    calls, rows = real_table("wheat_magic", "genotypes"), []
    for h2, loci, plots in [(0.5, 5, 0), (0.5, 30, 0), (0.5, 300, 0), (0.2, 5, 0), (0.8, 300, 0), (0.5, 30, 1)]:
        rng = np.random.default_rng([1, loci, plots])
        (true, traits), is_new = planted_traits(rng, calls, loci, h2, replicates), rng.random(len(calls)) < 0.2
        parts = {"traits": trial_book(rng, true[~is_new]), **DESIGN} if plots else {"traits": traits[~is_new]}
        model = ln.fit_traits(ln.Study(genotypes=calls, **parts), tiers=[[name] for name in true], threads=1)
        values = model.breeding_values(calls, threads=1).set_index(["sample", "trait"])
        if plots:  # The sites have levels of their own.
            true = true - true[~is_new].mean() + values["prediction"].unstack().loc[true.index[~is_new]].mean()
        values = values.assign(true=true.stack()).reset_index()
        for (_, new), own in values.groupby(["trait", values["sample"].isin(calls.index[is_new])]):
            covered = own["true"].between(own["low"], own["high"]).mean()
            scores = covered, own["reliability"].mean(), own["prediction"].corr(own["true"]) ** 2
            rows.append(("a trial" if plots else f"h2 {h2}", loci, "new" if new else "trained", *scores))
    table = pd.DataFrame(rows, columns=["records", "loci", "lines", "coverage", "reliability", "squared accuracy"])
    groups = table.groupby(["records", "loci", "lines"], sort=False)
    yield f"Means of {replicates} traits", groups.mean().assign(**{"SD of coverage": groups["coverage"].std()})


def replicates_without_signal(replicates: int) -> Tables:
    """100 unrelated lines in 3 replicates. They differ, but not by their markers."""
    rng = np.random.default_rng(0)
    calls = pd.DataFrame(2 * rng.binomial(1, 0.3, (100, 500)), [f"L{k}" for k in range(100)])
    lines, rep = calls.index.repeat(3), np.tile([1, 2, 3], 100)
    values = pd.DataFrame(rng.normal(size=(100, replicates)).repeat(3, 0) + rng.normal(0, 0.7, (300, replicates)))
    ids, values = lines + "_" + rep.astype(str), values.add_prefix("t")
    apart = ln.Study(genotypes=calls.loc[lines].set_axis(ids), traits=values.set_axis(ids))
    cases = {
        "a row for each plot": (
            ln.Study(genotypes=calls, traits=values.assign(line=lines, rep=rep), blocks=["rep"]),
            {},
        ),
        "an ID for each plot": (apart, {}),
        "the same, skip=kinship": (apart, {"skip": "kinship"}),
        "the same, with a fold for each replicate": (apart, {"folds": rep}),
    }
    rows, tiers = {}, [[name] for name in values]
    for name, (study, options) in cases.items():
        run = ln.cross_validate_traits(study, tiers, methods=["gblup", "stack"], **{"folds": 5, "repeats": 1} | options)
        rows[name] = run.scores.groupby("method")["r"].agg(["mean", "sem"]).stack()
        rows[name].index = rows[name].index.map(" ".join)
    yield "Cross-validated r", pd.DataFrame(rows).T.rename_axis("entered as")


PARTS = {"line-values": line_values, "reliabilities": coverage, "replicates": replicates_without_signal}
