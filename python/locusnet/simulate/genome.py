"""A whole study of any size, written as files without ever being held in memory."""

from pathlib import Path

import numpy as np
import pandas as pd

from locusnet._types import Floats, Indices, PathLike
from locusnet.arguments import require_between, require_count
from locusnet.results import staged, write_table
from locusnet.runtime import random_stream
from locusnet.simulate.simulation import (
    Simulation,
    arrow_table,
    draw_haplotypes,
    numbered,
    propagate,
    random_dag,
    signed_uniform,
)
from locusnet.study import read_study

_BLOCK, _FOUNDERS, _SPACING, _CHROMOSOMES = 50, 40, 3000, 20
_BED_CODES = np.array([3, 2, 0], dtype=np.uint8)
_CAUSAL = 4


def genome_study(
    folder: PathLike, samples: int = 500, genes: int = 400, variants: int = 20_000, *, seed: int = 0
) -> Simulation:
    """Write genotypes.bed, expression.tsv, genes.tsv, traits.tsv and the truth (true_*.tsv) into `folder`.

    Variants lie 3 kb apart on 20 chromosomes, in blocks of 50 that descend from 40 haplotypes in LD. Of the genes, 70%
    have a cis eQTL and 10% a trans one, of 0.4 to 0.8 standard deviations of their own noise. A DAG of degree 2 with
    weights of 0.3 to 0.7 joins them, and a hidden factor moves a third of them and the trait. Four genes cause it.
    """
    require_count(samples, "samples", 20)
    require_between(require_count(genes, "genes", 20), "genes", 20, require_count(variants, "variants", 1000))
    rng, ids, names = random_stream(seed), numbered("sample", samples), numbered("gene", genes)
    length = -(-variants // _CHROMOSOMES)
    sites = pd.DataFrame({"chr": np.arange(variants) // length + 1, "id": numbered("snp", variants), "cM": 0})
    sites = sites.assign(bp=(np.arange(variants) % length + 1) * _SPACING, counted="A", other="G")
    homes = rng.choice(variants, genes, replace=False)
    cis, trans = np.flatnonzero(rng.random(genes) < 0.7), np.flatnonzero(rng.random(genes) < 0.1)
    moved, movers = np.append(cis, trans), np.append(homes[cis], rng.integers(variants, size=len(trans)))

    with staged(folder) as stage:
        calls = _write_bed(stage / "genotypes.bed", samples, variants, movers, seed)
        effects = signed_uniform(rng, 0.4, 0.8, len(moved)) / np.maximum(calls.std(axis=0), 0.2)
        factor, inputs = rng.standard_normal(samples), rng.standard_normal((genes, samples))
        np.add.at(inputs, moved, (calls * effects).T)
        inputs += np.outer(signed_uniform(rng, 0.3, 0.8, genes) * (rng.random(genes) < 1 / 3), factor)
        source, target = random_dag(rng, genes, 2)
        arrows = list(zip(source, target, signed_uniform(rng, 0.3, 0.7, len(source)), strict=True))
        expression = pd.DataFrame(propagate(inputs.T, arrows), ids, names)
        sizes = np.zeros(genes)
        sizes[rng.choice(cis, _CAUSAL, replace=False)] = signed_uniform(rng, 0.9, 1.1, _CAUSAL)
        on_trait = pd.Series(sizes, names.rename("gene"), name="effect")
        trait = expression @ on_trait.to_numpy() + factor + rng.standard_normal(samples)

        sites.to_csv(stage / "genotypes.bim", sep="\t", header=False, index=False)
        (stage / "genotypes.fam").write_text("".join(f"{name} {name} 0 0 0 -9\n" for name in ids), encoding="utf-8")
        eqtls = pd.DataFrame({"gene": names[moved], "variant": sites["id"].to_numpy()[movers], "effect": effects})
        edges = arrow_table(arrows, names)
        positions = sites.iloc[homes].set_axis(names.rename("gene"))[["chr", "bp"]].rename(columns={"bp": "start"})
        tables = {"expression": expression.T.rename_axis("gene"), "genes": positions}
        tables |= {"traits": trait.rename_axis("id").to_frame("trait")}
        tables |= {"true_eqtls": eqtls, "true_edges": edges, "true_effects": on_trait.to_frame()}
        for name, table in tables.items():
            write_table(table, stage / f"{name}.tsv")
    home = Path(folder).expanduser()
    study = read_study(
        genotypes=home / "genotypes.bed", expression=expression, genes=positions, traits=trait.to_frame("trait")
    )
    return Simulation(study=study, eqtls=eqtls, edges=edges, effects=on_trait)


def _write_bed(path: Path, samples: int, variants: int, wanted: Indices, seed: int) -> Floats:
    """Returns the allele counts of the `wanted` variants."""
    kept, step = np.empty((len(wanted), samples)), _BLOCK * max(1, 100_000 // samples)
    with path.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for first in range(0, variants, step):
            rng, blocks = random_stream(seed, 1, first), -(-min(step, variants - first) // _BLOCK)
            pool = draw_haplotypes(rng, _FOUNDERS // 2, blocks * _BLOCK, 0.1, 0.9, _BLOCK).reshape(blocks, _BLOCK, -1)
            pool[..., 0] |= ~pool.any(axis=2)
            strands = rng.integers(_FOUNDERS, size=(blocks, 2, samples))
            counts = np.vstack(
                [own[:, a].astype(np.uint8) + own[:, b] for own, (a, b) in zip(pool, strands, strict=True)]
            )
            counts = counts[: variants - first]
            here = (wanted >= first) & (wanted < first + len(counts))
            kept[here] = counts[wanted[here] - first]
            codes = np.pad(_BED_CODES[counts], ((0, 0), (0, -samples % 4)))
            file.write((codes[:, ::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6).tobytes())
    return kept.T
