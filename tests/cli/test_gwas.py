import json
import re

import pandas as pd
import pytest

import locusnet as ln
from reference.gwas import linked_people


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    from bed_reader import to_bed

    folder = tmp_path_factory.mktemp("gwas")
    made = ln.simulate.gwas_loci(linked_people(), 300, loci=12, variants=60, genes=2, panel=300)
    for name, study in {"study": made.study, "panel": made.ld}.items():
        sites = study.variants
        known = {
            "iid": study.samples,
            "sid": sites.index,
            "chromosome": sites["chr"],
            "bp_position": sites["position"].astype(int),
        }
        known |= {"allele_1": sites["counted_allele"], "allele_2": sites["other_allele"]}
        to_bed(folder / f"{name}.bed", study.dosages().to_numpy(), {key: list(values) for key, values in known.items()})
    made.study.expression.rename_axis("id").to_csv(folder / "expression.csv")
    made.study.genes[["chr", "start"]].rename_axis("gene").to_csv(folder / "genes.csv")
    pd.DataFrame({"age": range(300)}, made.study.samples.rename("id")).to_csv(folder / "traits.csv")
    made.gwas(causal=0.5, size=20, seed=1)[0].rename(columns={"z": "score"}).to_csv(
        folder / "gwas.tsv", sep="\t", index=False
    )
    return folder


@pytest.fixture(scope="module")
def words(folder):
    study = [
        "--genotypes",
        folder / "study.bed",
        "--expression",
        folder / "expression.csv",
        "--genes",
        folder / "genes.csv",
    ]
    return study, ["--gwas", folder / "gwas.tsv", "--gwas-columns", "z=score", "--ld", folder / "panel.bed"]


def table(folder, name):
    return pd.read_csv(folder / name, sep="\t", index_col=0)


def test_run_does_it_all_and_draws_each_finding(cli, words, tmp_path):
    done = cli("run", *words[0], *words[1], "--out", tmp_path)
    assert done.status == 0, done.err
    assert "720 matched the LD panel" in " ".join(done.out.split())
    causal, shared = table(tmp_path, "causal_genes.tsv"), table(tmp_path, "colocalisation.tsv")
    findings = {*causal.index[causal["selected"]], *shared.index[shared["shared"] > 0.8]}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(findings) >= 1
    assert f"with the GWAS: {shared.index[shared['status'] == 'ok'][0]}" in done.out
    assert all(f"The locus of {gene}." in page for gene in findings)
    assert "sample001" not in page
    assert len(table(tmp_path, "credible_sets.tsv")) > 10
    read = {entry["path"].rpartition("/")[2] for entry in json.loads((tmp_path / "run.json").read_text())["inputs"]}
    assert {"gwas.tsv", "panel.bed", "panel.bim"} <= read


@pytest.mark.usefixtures("blank_reports")
def test_the_steps_alone_and_stored_weights(cli, words, folder, tmp_path):
    study, gwas = words
    steps = {
        "credible_sets.tsv": ["fine-map", *study, "--coverage", "0.9"],
        "colocalisation.tsv": ["colocalise", *study, *gwas],
        "eqtls.tsv": ["fit", *study, "--predictdb"],
        "causal_genes.tsv": ["genes", "--model", tmp_path / "eqtls" / "predictdb.db", *gwas, "--no-direct-eqtls"],
    }
    for name, step in steps.items():
        done = cli(*step, "--out", out := tmp_path / name.removesuffix(".tsv"))
        assert done.status == 0, done.err
        assert len(table(out, name)) > 10
    assert table(out, "gwas_priors.tsv")["value"]["eqtl"] == 0
    assert "identical" in cli("genes", "--config", out).out


def test_a_network_without_modules_has_no_tables_of_them(cli, words, tmp_path):
    done = cli("network", *words[0], "--out", tmp_path)
    assert re.search(r"\nNetwork .*\n +The network has no module", done.out), done.err
    assert not list(tmp_path.glob("module*"))


def test_interactions_have_a_report(cli, words, folder, tmp_path):
    done = cli("scan", *words[0], "--traits", folder / "traits.csv", "--by", "age", "--out", tmp_path)
    assert "0 of 24 genes have an eQTL whose effect changes with age" in " ".join(done.out.split())
    assert "Which eQTLs change with age" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_faults_name_the_options(cli, words, tmp_path):
    study, gwas = words
    assert "720 matched" in " ".join(cli("check", *study, *gwas).out.split())
    assert "--gwas-columns beta=NAME" in " ".join(cli("run", *study, *gwas[:2], "--out", tmp_path).err.split())
    assert "--gwas needs positions, and the genes have none" in cli("check", *study[:4], *gwas).err
    assert "--ld is for a GWAS" in cli("run", *study, *gwas[-2:], "--out", tmp_path).err
