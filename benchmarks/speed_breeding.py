"""GBLUP beside rrBLUP, and the whole job at the density of a large breeding programme."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import create_bed

import locusnet as ln
import peers
from common import Tables, cost, real_table, timed


def gblup(repeats: int) -> Tables:
    """From genotypes and traits to every line's prediction and reliability, including the lines that lack a trait."""
    wheat, mice = real_table("wheat_magic", "traits").drop(columns="FUNNEL"), real_table("mouse_hs", "traits")
    mice = mice.filter(regex=r"^(Obesity|Biochem)\.(?!Date|Age|End|Pot)").iloc[:, ::2]
    rows = []
    for name, traits in (("wheat_magic", wheat), ("wheat_magic", wheat[["HT"]]), ("mouse_hs", mice)):
        calls = real_table(name, "genotypes")

        def ranked(calls: pd.DataFrame, traits: pd.DataFrame) -> pd.DataFrame:
            study = ln.Study(genotypes=calls, traits=traits)
            return ln.fit_traits(study, "gblup", min_maf=0, threads=1).breeding_values(study, threads=1)

        runs = [
            (*peers.run("r-mixed", "rrblup", calls, traits), *timed(ranked, calls, traits, repeats=3))
            for _ in range(repeats)
        ]
        theirs, ours = (min(run[at] for run in runs) for at in (0, 2))
        row = {
            "data": name,
            "traits": traits.shape[1],
            "rrBLUP (s)": theirs,
            "locusnet (s)": ours,
            "ratio": theirs / ours,
        }
        found = runs[0][3].pivot(index="sample", columns="trait")
        for column, expected in zip(
            ("prediction", "reliability"), runs[0][1].reshape(-1, 2, len(calls)).T.swapaxes(0, 1), strict=True
        ):
            unit = traits.std() if column == "prediction" else 1
            row[f"largest difference, {column}"] = (
                ((found[column].loc[calls.index, traits.columns] - expected) / unit).abs().max(axis=None)
            )
        rows.append(row)
    yield "GBLUP with reliabilities; predictions in SDs of the trait", pd.DataFrame(rows)


def write_programme(folder: Path, lines: int = 5000, new: int = 500, markers: int = 100_000) -> None:
    """Inbred mosaics of 40 founders, with no map. One trait has 10 loci; the other has 1,000, and some gaps."""
    rng, everyone, step = np.random.default_rng(0), lines + new, 5000
    ids, names = [f"L{k}" for k in range(everyone)], [f"m{k}" for k in rng.permutation(markers)]
    effects, genetic = np.zeros((markers, 2)), np.zeros((everyone, 2))
    for trait, loci in enumerate((10, 1000)):
        effects[rng.choice(markers, loci, replace=False), trait] = rng.normal(size=loci)
    parts = {"lines": slice(lines), "new": slice(lines, None)}
    files = [
        create_bed(folder / f"{name}.bed", len(ids[rows]), markers, {"iid": ids[rows], "sid": names})
        for name, rows in parts.items()
    ]
    for start in range(0, markers, step):
        founders = 2 * ((rng.random((40, step)) < 0.03).cumsum(axis=1) % 2).astype(np.int8)
        source = rng.integers(40, size=everyone)
        for marker in range(step):
            source = np.where(rng.random(everyone) < 4e-4, rng.integers(40, size=everyone), source)
            calls = founders[source, marker]
            if effects[start + marker].any():
                genetic += np.outer(calls, effects[start + marker])
            for file, rows in zip(files, parts.values(), strict=True):
                file.write(calls[rows])
    for file in files:
        file.close()
    true = pd.DataFrame((genetic - genetic.mean(axis=0)) / genetic.std(axis=0), ids, ["few", "many"]).rename_axis("id")
    traits = true + rng.normal(size=true.shape)
    traits.assign(many=traits["many"].mask(rng.random(everyone) < 0.05))[:lines].to_csv(folder / "traits.csv")
    true.to_csv(folder / "true.csv")


def programme(_: int) -> Tables:
    with tempfile.TemporaryDirectory() as scratch:
        write_programme(folder := Path(scratch))
        commands = {
            "traits": ["--genotypes", folder / "lines.bed", "--traits", folder / "traits.csv"],
            "predict-traits": ["--genotypes", folder / "new.bed", "--model", folder / "traits"],
        }
        true, rows = pd.read_csv(folder / "true.csv", index_col=0).stack(), {}
        for name, words in commands.items():
            rows[name] = cost("-m", "locusnet", name, *words, "--threads=1", "--out", folder / name)
            rows[name] |= json.loads((folder / name / "run.json").read_text(encoding="utf-8"))["seconds"]
            values = pd.read_csv(folder / name / "breeding_values.tsv", sep="\t", index_col=[0, 1])
            for trait, own in values.assign(true=true.rename_axis(values.index.names)).groupby("trait"):
                rows[name][f"{trait}: coverage"] = own["true"].between(own["low"], own["high"]).mean()
                rows[name][f"{trait}: reliability"] = own["reliability"].mean()
                rows[name][f"{trait}: squared accuracy"] = own["prediction"].corr(own["true"]) ** 2
    yield "5,000 lines, 100,000 markers, 2 traits; 500 new lines", pd.DataFrame(rows).rename_axis("figure")
