"""Fine-mapping beside its peers, and a GWAS of a whole genome from files to report."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import locusnet as ln
import peers
from common import Tables, cost, real_genotypes, row, timed

PEER_GENES = 12


def fine_mapping(repeats: int) -> Tables:
    panel, rng = ln.read_study(genotypes=real_genotypes("human_ld_eur")), np.random.default_rng(0)
    calls = panel.dosages(panel.variants.index[panel.variants["chr"] == "21"]).to_numpy()
    common, expression = np.flatnonzero(calls.std(axis=0) > 0.3), rng.standard_normal((len(calls), 2000))
    for gene in range(expression.shape[1]):
        own = calls[:, rng.choice(common, gene % 4, replace=False)]
        expression[:, gene] += (own / own.std(axis=0)) @ rng.choice([-0.35, 0.35], gene % 4)

    def ours() -> ln.FineMap:
        return ln.fine_map(ln.Study(genotypes=calls, expression=expression), threads=1)

    seconds, found = timed(ours, repeats=repeats)
    names = ln.Study(genotypes=calls, expression=expression)
    pips = found.variants.pivot(index="gene", columns="variant", values="pip")
    pips = pips.reindex(index=names.genes.index[:PEER_GENES], columns=names.variants.index).fillna(0).to_numpy().ravel()
    rows = []
    for peer, environment, task in (("tensorQTL", "torch", "tensorqtl_susie"), ("susieR", "r-susie", "susie")):
        theirs, their_pips = peers.run(environment, task, calls, expression[:, :PEER_GENES])
        either = np.maximum(pips, their_pips) > 0.01
        gaps = np.abs(pips - their_pips)[either]
        agreement = f"pips differ by {gaps.mean():.3f} on average, and at most {gaps.max():.2f}"
        rows.append(row("a gene", peer, theirs / PEER_GENES, seconds / expression.shape[1], agreement))
    yield f"Fine-mapping, n = {len(calls)}, {calls.shape[1]:,} variants", pd.DataFrame(rows)


def write_genome(folder: Path) -> None:
    """A thousand of the cis eQTLs have signals in the GWAS, and so have a thousand other variants."""
    made, rng = ln.simulate.genome_study(folder, 500, 20_000, 1_000_000), np.random.default_rng(0)
    variants = made.study.variants
    sizes, z = pd.Series(0.0, variants.index), []
    sizes[[*made.eqtls["variant"].sample(1000, random_state=0), *rng.choice(variants.index, 1000)]] = rng.normal(
        0, 8, 2000
    )
    for columns, block in made.study.genotypes.blocks():
        x = block - block.mean(axis=0)
        x = (x / np.maximum(np.linalg.norm(x, axis=0), 1e-9)).T.reshape(-1, 50, 500)
        image = np.einsum("bji,bj->bi", x, sizes.to_numpy()[columns].reshape(-1, 50)) + rng.standard_normal(
            (len(x), 500)
        )
        z.append(np.einsum("bji,bi->bj", x, image).ravel())
    table = variants.rename(columns={"counted_allele": "effect_allele"}).astype({"position": int})
    table.assign(z=np.concatenate(z).round(4), n=400_000).to_csv(folder / "gwas.tsv", sep="\t", index_label="variant")


def write_long_file(file: Path, rows: int = 20_000_000) -> None:
    from pyarrow import csv, table

    rng, step = np.random.default_rng(0), rows // 20
    with file.open("wb") as stream:
        for part in range(20):
            columns = {"chromosome": np.full(step, part + 1), "base_pair_location": 100 * np.arange(1, step + 1)}
            columns |= {"effect_allele": rng.choice(["A", "C"], step), "other_allele": rng.choice(["G", "T"], step)}
            columns |= {
                name: rng.uniform(0.01, 1, step).round(5) for name in ("beta", "standard_error", "eaf", "p_value")
            }
            columns |= {
                "rsid": np.char.add("rs", (10**8 + part * step + np.arange(step)).astype(str)),
                "n": np.full(step, 400_000),
            }
            csv.write_csv(table(columns), stream, csv.WriteOptions(include_header=part == 0, delimiter="\t"))


def whole_gwas(_: int) -> Tables:
    """Each step is a process of its own, whose peak memory is then its own too."""
    here = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); from speed_gwas import *; "
    with tempfile.TemporaryDirectory() as scratch:
        folder, long = Path(scratch), Path(scratch, "long.tsv")
        cost("-c", f"{here}write_genome(Path({scratch!r})); write_long_file(Path({str(long)!r}))")
        files = [f"--{part}={folder / part}.tsv" for part in ("expression", "genes", "gwas")]
        files += [f"--{part}={folder / 'genotypes.bed'}" for part in ("genotypes", "ld")]
        costs = {"genes --gwas": cost("-m", "locusnet", "genes", *files, "--threads=2", "--out", folder / "out")}
        steps = json.loads((folder / "out" / "run.json").read_text(encoding="utf-8"))["seconds"]
        costs["read_gwas, 20 million rows"] = cost("-c", f"import locusnet; locusnet.read_gwas({str(long)!r})")
    yield "500 samples, 20,000 genes, 1,000,000 variants", pd.DataFrame(costs).T.rename_axis("job")
    yield "Seconds by step", pd.DataFrame([steps])
