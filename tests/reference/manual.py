"""The files that the manual's examples name, from small simulated studies."""

import gzip

import numpy as np
import pandas as pd
from bed_reader import to_bed

from locusnet import simulate
from reference.gwas import linked_people
from reference.trials import trial_book

PATHWAY = ["Pparg", "Adipoq", "Lep", "Irs1", "Fasn", "Cd36"]


def write_example_files(folder):
    _mice(folder)
    _lines(folder)
    _people(folder)
    molecules = ["Raf", "Mek", "Erk", "Akt", "PIP3", "PIP2"]
    cells = simulate.planted_dag(100, 6, links=[0.8] * 5).study.expression
    cells.set_axis(molecules, axis=1).rename_axis("id").to_csv(folder / "cells.csv")


def _mice(folder):
    study, rng = simulate.demo_study(320).study, np.random.default_rng(0)
    genes, variants = study.genes.iloc[:20], study.variants.iloc[:300:3]
    names = dict(zip(genes.index[[6, 5, 0, 1, 2, 3]], PATHWAY, strict=True))
    calls = study.dosages(variants.index)
    expression = study.expression[genes.index].rename(columns=names).rename_axis("id")
    genes = genes.rename(index=names).rename_axis("gene")
    clinic = study.traits.join(study.covariate_table).rename_axis("id")
    clinic = clinic.assign(
        weight=(clinic["insulin"] + rng.normal(10, 2, len(clinic))).round(1),
        age=rng.integers(8, 60, len(clinic)),
        batch=rng.choice(["a", "b"], len(clinic)),
        diagnosis=rng.choice(["case", "control"], len(clinic)),
    )
    ours, others = study.samples[:200], study.samples[200:]
    calls, other_calls = calls.loc[ours], calls.loc[others]
    clinic.loc[others].to_csv(folder / "other_clinic.csv")
    clinic, expression = clinic.loc[ours].rename_axis("id"), expression.loc[ours].rename_axis("id")

    _write_bed(folder / "mice.bed", calls, variants)
    for chromosome, sites in variants.groupby("chr"):
        _write_vcf(folder / f"chr{chromosome}.vcf.gz", calls, sites)
    _write_vcf(folder / "other_mice.vcf.gz", other_calls, variants)
    expression.to_csv(folder / "liver.csv")
    bed = genes.astype({"start": int, "end": int}).reset_index()[["chr", "start", "end", "gene"]]
    bed = bed.join(expression.T, on="gene").rename(columns={"chr": "#chr", "gene": "gene_id"})
    bed.to_csv(folder / "liver.bed.gz", sep="\t", index=False)
    genes.to_csv(folder / "genes.csv")
    clinic.to_csv(folder / "clinic.csv")
    clinic.to_excel(folder / "clinic.xlsx")
    clinic[["sex", "batch"]].to_csv(folder / "batch.csv")
    litters = np.arange(len(ours)) // 10
    parents = {"father": [f"sire{k}" for k in litters], "mother": [f"dam{k}" for k in litters]}
    pd.DataFrame(parents, clinic.index).to_csv(folder / "pedigree.csv")
    for name, text in {
        "pathway.txt": "\n".join(PATHWAY),
        "sets.gmt": "\t".join(["Insulin signalling", "", *PATHWAY]),
        "not.csv": "source,target\nLep,Pparg",
        "tiers.csv": "gene,tier\nPparg,1\nAdipoq,2",
    }.items():
        (folder / name).write_text(text + "\n")


def _lines(folder):
    study = simulate.connected_traits(140, 4, 60).study
    calls = study.dosages().set_axis([f"L{k}" for k in range(140)])
    variants = pd.DataFrame({"chr": "1", "position": 1e6 * np.arange(1, 61)}, calls.columns)
    traits = study.traits / study.traits.std() * [5, 8, 1, 1] + [60, 80, 3, 8]
    traits = traits.set_axis(["flowering", "height", "rust", "yield"], axis=1).set_axis(calls.index)
    traits.assign(cross=[f"c{k % 12}" for k in range(140)]).rename_axis("id")[20:].to_csv(folder / "trial.csv")
    trial_book(np.random.default_rng(0), traits[20:], sites=3).round(2).to_csv(folder / "plots.csv", index=False)
    _write_bed(folder / "lines.bed", calls[20:], variants)
    _write_vcf(folder / "new_lines.vcf.gz", calls[:20], variants)


def _people(folder):
    made = simulate.gwas_loci(linked_people(300, 200), 200, loci=8, variants=40, genes=2, panel=300)
    for name, study in {"people": made.study, "reference": made.ld}.items():
        _write_bed(folder / f"{name}.bed", study.dosages(), study.variants)
    made.study.expression.rename_axis("id").to_csv(folder / "blood.csv")
    made.study.genes[["chr", "start"]].rename_axis("gene").to_csv(folder / "human_genes.csv")
    made.gwas(causal=0.3)[0].to_csv(folder / "height.tsv.gz", sep="\t", index=False)


def _write_bed(path, calls, variants):
    sites = {"sid": variants.index, "chromosome": variants["chr"], "bp_position": variants["position"].astype(int)}
    alleles = {"allele_1": ["A"] * len(variants), "allele_2": ["G"] * len(variants)}
    to_bed(path, calls.to_numpy(copy=True), properties={"iid": calls.index, **sites, **alleles})


def _write_vcf(path, calls, variants):
    fixed = {"#CHROM": variants["chr"], "POS": variants["position"].astype(int), "ID": variants.index}
    fixed |= {"REF": "G", "ALT": "A", "QUAL": ".", "FILTER": ".", "INFO": ".", "FORMAT": "GT"}
    records = pd.DataFrame(fixed).join(calls.T.map({0: "0/0", 1: "0/1", 2: "1/1"}.get))
    header = '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    path.write_bytes(gzip.compress((header + records.to_csv(sep="\t", index=False)).encode()))
