"""The main job on a simulated genome, from a bed file: its time, its memory and its accuracy."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd

import locusnet as ln
from common import cost_of, show
from peers import ONE_THREAD


def accuracy(study: Path, out: Path) -> dict[str, float]:
    """An eQTL counts as found if a variant of its block of 50 is."""

    def read(folder: Path, name: str) -> pd.DataFrame:
        return pd.read_csv(folder / f"{name}.tsv", sep="\t")

    def loci(table: pd.DataFrame) -> set[tuple[str, int]]:
        return set(zip(table["gene"], (table["variant"].str[3:].astype(int) - 1) // 50, strict=True))

    eqtls, effects, genes = read(study, "true_eqtls"), read(study, "true_effects"), read(out, "genes")
    true, found = loci(eqtls), loci(read(out, "eqtls"))
    anywhere = {block for _, block in true}  # An eQTL also moves the genes downstream of its own.
    truth = ln.graph.equivalence_class(read(study, "true_edges"), eqtls)
    graph = ln.metrics.score_graph(read(out, "edges"), truth, len(effects))
    causal, named = set(effects.query("effect != 0")["gene"]), set(genes.query("q < 0.05")["gene"])
    return {
        "eQTLs found": len(true & found) / len(true),
        "at no true locus": sum(block not in anywhere for _, block in found) / len(found),
        "edges found": graph.tpr,
        "false edges": graph.false_share,
        "arrows right": graph.arrow_precision,
        "causal genes, of 4": len(named & causal),
        "other genes": len(named - causal),
    }


def run(words: list[str], out: Path) -> dict[str, Any]:
    """A command's cost, with the BLAS left to choose its own kernel."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    cost = cost_of([*words, f"--out={out}"], env=environment | ONE_THREAD, stdout=subprocess.DEVNULL)
    record = json.loads((out / "run.json").read_text(encoding="utf-8"))
    return cost | {"estimate (GB)": record["memory_gb"]["estimate"]} | record["seconds"]


def tables_of(out: Path) -> dict[str, str]:
    outputs = json.loads((out / "run.json").read_text(encoding="utf-8"))["outputs"]
    return {name: checksum for name, checksum in outputs.items() if name.endswith(".tsv")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the study is simulated, unless it is there already")
    parser.add_argument("--size", type=int, nargs=3, default=[500, 1_000_000, 20_000], metavar=("N", "SNPS", "GENES"))
    parser.add_argument("--threads", nargs="+", default=["2"], help="each number is one run")
    parser.add_argument("--beside", metavar="PROGRAM", help="another version's locusnet, which runs on one thread")
    parser.add_argument("--cis", action="store_true", help="only the cis scan and fine-mapping")
    given = parser.parse_args()
    folder, ours = given.folder, [sys.executable, "-m", "locusnet"]
    if not (folder / "genotypes.bed").exists():
        samples, variants, genes = given.size
        ln.simulate.genome_study(folder, samples, genes, variants)
    words = [f"--{part}={folder / part}.tsv" for part in ("expression", "genes")]
    words += [f"--genotypes={folder / 'genotypes.bed'}", "--memory=4.29", "--force"]
    jobs = {"run": ["run", *words, f"--traits={folder / 'traits.tsv'}", "--trait=trait"]}
    if given.cis:
        jobs = {"scan": ["scan", *words, "--candidates=cis"], "fine-map": ["fine-map", *words]}
    for job, own in jobs.items():
        commands = {"other": [given.beside, *own, "--threads=1"]} if given.beside else {}
        commands |= {f"threads-{count}": [*ours, *own, f"--threads={count}"] for count in given.threads}
        outs = {name: folder / f"{job}-{name}" for name in commands}
        costs = pd.DataFrame({name: run(command, outs[name]) for name, command in commands.items()})
        show([(f"The cost of locusnet {job}, and the seconds of its steps", costs.reset_index(names=""))])
        if len(tables := [tables_of(out) for name, out in outs.items() if name != "other"]) > 1:
            print("The tables are", "identical" if all(own == tables[0] for own in tables) else "NOT identical")
        if job == "run":
            show([("Accuracy", pd.DataFrame([{"run": name} | accuracy(folder, out) for name, out in outs.items()]))])
