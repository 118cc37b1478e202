"""Cis mapping beside QTLtools and tensorQTL, and the mixed model beside GEMMA. The two programs must be on the PATH."""

import os
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from common import DATA, Tables, real_genotypes, row, timed

PEER_GENES = 100


def cpu_seconds(folder: Path, *words: str | Path | int) -> float:
    if not shutil.which(str(words[0])):
        raise SystemExit(f"{words[0]} is not installed. Debian has it in the packages qtltools, tabix and gemma.")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        list(map(str, words)), cwd=folder, check=True, capture_output=True, env=os.environ | peers.ONE_THREAD
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def simulated(folder: Path) -> ln.Study:
    ln.simulate.genome_study(folder, 500, 2000, 100_000)
    return read(folder)


def read(folder: Path) -> ln.Study:
    return ln.read_study(
        genotypes=folder / "genotypes.bed", expression=folder / "expression.tsv", genes=folder / "genes.tsv"
    )


def on_real_ld(folder: Path) -> ln.Study:
    """A gene for every 50 variants of the 1000 Genomes Europeans. Half have an eQTL of 2 to 20% of their variance."""
    for file in real_genotypes("human_ld_eur").parent.iterdir():
        shutil.copy(file, folder)
    rng, panel = np.random.default_rng(0), ln.read_study(genotypes=folder / "genotypes.bed")
    homes = np.arange(25, len(panel.variants), 50)
    calls, shares = panel.genotypes.read(homes), rng.uniform(0.02, 0.2, len(homes)) * rng.integers(2, size=len(homes))
    values = np.sqrt(shares / (1 - shares)) * calls / np.maximum(calls.std(axis=0), 1e-9) + rng.normal(size=calls.shape)
    names = pd.Index([f"gene{k}" for k in range(len(homes))], name="gene")
    pd.DataFrame(values, panel.samples.rename("id"), names).round(4).to_csv(folder / "expression.tsv", sep="\t")
    places = panel.variants.iloc[homes].set_axis(names)
    places[["chr"]].assign(start=places["position"].astype(int)).to_csv(folder / "genes.tsv", sep="\t")
    return read(folder)


def _designs() -> dict[str, Callable[[Path], ln.Study]]:
    return {"genome_study": simulated} | ({"real LD": on_real_ld} if DATA.exists() else {})


def for_peers(study: ln.Study) -> tuple[pd.DataFrame, np.ndarray]:
    """A run of neighbouring genes, and the variants in their windows."""
    genes = study.genes.sort_values(["chr", "start"]).iloc[:PEER_GENES]
    windows = study.cis_variants()
    return genes, np.unique(np.concatenate([windows[k] for k in study.genes.index.get_indexer(genes.index)]))


def tensorqtl(study: ln.Study, _: Path) -> tuple[float, pd.Series]:
    """On the CPU, and from arrays in memory."""
    genes, wanted = for_peers(study)
    places = study.variants.iloc[wanted][["chr", "position"]], genes[["chr", "start"]]
    tables = study.genotypes.read(wanted), places[0], study.expression[genes.index], places[1]
    seconds, p = peers.run("torch", "tensorqtl_cis", *tables)
    return seconds, pd.Series(p, genes.index)


def qtltools(study: ln.Study, folder: Path) -> tuple[float, pd.Series]:
    """Its seconds and p-values, with only the variants of its genes to read."""
    genes, wanted = for_peers(study)
    variants, calls = study.variants.iloc[wanted], study.genotypes.read(wanted).T.astype(int)
    fixed = {"#CHROM": variants["chr"], "POS": variants["position"].astype(int), "ID": variants.index, "REF": "A"}
    fixed |= {"ALT": "C", "QUAL": ".", "FILTER": "PASS", "INFO": ".", "FORMAT": "GT"}
    vcf = pd.DataFrame(fixed).join(pd.DataFrame(np.array(["0/0", "0/1", "1/1"])[calls], variants.index, study.samples))
    header = '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    (folder / "peer.vcf").write_text(header + vcf.to_csv(sep="\t", index=False))
    start = genes["start"].astype(int)
    bed = pd.DataFrame(
        {"#chr": genes["chr"], "start": start - 1, "end": start, "pid": genes.index, "gid": ".", "strand": "+"}
    )
    bed.join(study.expression.T).to_csv(folder / "peer.bed", sep="\t", index=False)
    for kind in ("vcf", "bed"):
        cpu_seconds(folder, "bgzip", f"peer.{kind}")
        cpu_seconds(folder, "tabix", "-p", kind, f"peer.{kind}.gz")
    files = "--vcf", "peer.vcf.gz", "--bed", "peer.bed.gz", "--out", "peer.txt"
    seconds = cpu_seconds(folder, "QTLtools", "cis", "--permute", 1000, *files)
    return seconds, pd.read_csv(folder / "peer.txt", sep=" ", header=None, index_col=0).iloc[:, -1]


def cis(repeats: int) -> Tables:
    """From files to gene-level p-values. Each peer maps 100 genes, and its time is scaled up by the pairs."""
    rows = []
    for name, design in _designs().items():
        with tempfile.TemporaryDirectory() as scratch:
            study = design(folder := Path(scratch))
            rivals = {"QTLtools": qtltools(study, folder), "tensorQTL": tensorqtl(study, folder)}
            sizes = pd.Series(map(len, study.cis_variants()), study.genes.index)
            for preset in ("plain", "default"):

                def scan(folder: Path = folder, preset: str = preset) -> ln.EqtlScan:
                    return ln.scan_eqtls(read(folder), cis_only=True, preset=preset, threads=1)

                ours, found = timed(scan, repeats=repeats)
                workload = f"{name}, {len(sizes):,} genes, {sizes.mean():,.0f} variants a window, {preset}"
                for peer, (theirs, p) in rivals.items():
                    own = found.genes["p"][p.index]
                    gaps = np.abs(np.log10(own / p))[p > 1e-6]
                    agreement = f"{(p < 0.01).sum()} and {(own < 0.01).sum()} genes at p < 0.01; "
                    agreement += f"median gap {gaps.median():.3f} in log10 p"
                    rows.append(row(workload, peer, theirs * sizes.sum() / sizes[p.index].sum(), ours, agreement))
    yield "Cis mapping with 1,000 permutations", pd.DataFrame(rows)


def linkage(_: int) -> Tables:
    """What a product could spare if it skipped zeros, or updated that of a neighbouring variant."""
    rows = {}
    for name, design in _designs().items():
        with tempfile.TemporaryDirectory() as scratch:
            calls = design(Path(scratch)).genotypes.calls(np.arange(20_000)).T
        minor = np.where(calls.mean(axis=1, keepdims=True) > 1, 2 - calls, calls)
        shares = [
            (minor[32:] != 0).mean(axis=1),
            *((minor[32:] != minor[32 - k : -k]).mean(axis=1) for k in range(1, 33)),
        ]
        rows[name] = {"from 0": shares[0].mean(), "from the closest of the 32 before": np.min(shares, axis=0).mean()}
    yield "The share of a variant's calls that differ", pd.DataFrame(rows).T.rename_axis("genotypes")


def mixed_scan(repeats: int) -> Tables:
    """GEMMA scans three genes, and its time is scaled up. Both are given one dense kinship."""
    with tempfile.TemporaryDirectory() as scratch:
        study, rng = simulated(folder := Path(scratch)), np.random.default_rng(0)
        related = 0.9 * (np.kron(np.eye(100), np.ones((5, 5))) + np.eye(500)) / 2 + 0.1 * np.corrcoef(
            rng.normal(size=(500, 1000))
        )
        expression = study.expression + np.linalg.cholesky(related) @ rng.normal(size=study.expression.shape)
        expression.rename_axis("id").to_csv(folder / "expression.tsv", sep="\t")
        np.savetxt(folder / "kinship.txt", related, delimiter="\t")
        np.savetxt(folder / "genes.txt", expression.iloc[:, :3], delimiter="\t")
        kinship, skip = pd.DataFrame(related, study.samples, study.samples), ["weights", "ranks"]
        ours, found = timed(
            lambda: ln.scan_eqtls(
                read(folder), 1e-5, permutations=0, hidden_factors=0, kinship=kinship, skip=skip, threads=1
            ),
            repeats=repeats,
        )
        seconds, gaps = 0.0, []
        for k, gene in enumerate(expression.columns[:3], 1):
            files = "-bfile", "genotypes", "-k", "kinship.txt", "-p", "genes.txt"
            seconds += cpu_seconds(folder, "gemma", *files, "-n", k, "-lmm", 3, "-o", "peer")
            cpu_seconds(folder, "gemma", *files, "-n", k, "-lmm", 1, "-o", "wald")
            theirs = pd.read_csv(folder / "output" / "wald.assoc.txt", sep="\t", index_col="rs")
            own = found.pairs[found.pairs["gene"] == gene].set_index("variant")
            gaps += list(own["t"].abs() / (theirs["beta"] / theirs["se"]).abs()[own.index])
    agreement = f"t is {min(gaps):.3f} to {max(gaps):.3f} times its Wald test's, in {len(gaps)} pairs"
    rows = [row("2,000 genes, 100,000 SNPs", "GEMMA -lmm 3", seconds / 3 * 2000, ours, agreement)]
    yield "Scan under a kinship, n = 500", pd.DataFrame(rows)
